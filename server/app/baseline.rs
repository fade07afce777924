//! Leaves out the findings that an earlier state had too.

use rustc_hash::FxHashMap;

use super::{Project, Report, Scope, check};
use crate::{
    model::{Finding, Level},
    repo::{Repo, line_similarity},
    text::path::RepoPath,
    workspace::Workspace,
};

/// Today's path of the file, the rule, and one of the things that it names.
type FindingKey<'a> = (&'a RepoPath, &'static str, &'a str);

/// With this percentage of its lines, a file is one that went, under another name.
const RENAME_THRESHOLD: usize = 60;

/// The `earlier` states are judged by today's settings, so that a stricter setting makes no old
/// debt new.
pub fn check_since(project: &Project, scope: &Scope, earlier: Vec<Repo>) -> Report {
    let mut report = check(&project.workspace, scope);
    for repo in earlier {
        if !report.findings.is_empty() {
            let before = project.with_repo(repo, &scope.files).workspace;
            let mut is_old =
                match_baseline(&project.workspace, &report.findings, &before, scope).into_iter();
            let count = report.findings.len();
            report.findings.retain(|_| is_old.next() != Some(true));
            report.baseline_count += count - report.findings.len();
        }
    }
    report
}

fn match_baseline(
    now: &Workspace,
    findings: &[Finding],
    before: &Workspace,
    scope: &Scope,
) -> Vec<bool> {
    let mut paths: Vec<_> = findings.iter().map(|finding| &finding.location.path).collect();
    paths.dedup();
    let today: FxHashMap<_, _> = paths
        .into_iter()
        .filter_map(|path| Some((find_old_path(now, before, path)?, path)))
        .collect();
    // They are named, since one that is checked only for having been edited had its findings before.
    let old = check(
        before,
        &Scope { files: today.keys().cloned().collect(), folders: Vec::new(), ..*scope },
    )
    .findings;
    let mut debts: FxHashMap<FindingKey, Vec<(Level, &str)>> = FxHashMap::default();
    for finding in &old {
        for key in today
            .get(&finding.location.path)
            .into_iter()
            .flat_map(|path| finding_keys(path, finding))
        {
            debts.entry(key).or_default().push((finding.level, source_line(before, finding)));
        }
    }
    let mut is_old = vec![false; findings.len()];
    // Of two about one name, the one on an unchanged line is the old one.
    for needs_same_line in [true, false] {
        for (finding, is_old) in findings.iter().zip(&mut is_old).filter(|(_, is_old)| !**is_old) {
            let (text, own) =
                (source_line(now, finding), || finding_keys(&finding.location.path, finding));
            let covers = |(level, old): &(Level, &str)| {
                *level >= finding.level && (!needs_same_line || *old == text)
            };
            *is_old = own().all(|key| debts.get(&key).is_some_and(|it| it.iter().any(covers)));
            for key in own().filter(|_| *is_old) {
                let debts = debts.entry(key).or_default();
                debts.iter().position(covers).map(|at| debts.remove(at));
            }
        }
    }
    is_old
}

fn find_old_path(now: &Workspace, before: &Workspace, path: &RepoPath) -> Option<RepoPath> {
    if before.document(path).is_some() {
        return Some(path.clone());
    }
    let text = &now.document(path)?.text;
    let gone = before
        .all_entries()
        .flat_map(|it| &it.handoff().documents)
        .filter(|it| now.document(&it.path).is_none());
    let (share, old) = gone.map(|it| (line_similarity(text, &it.text), &it.path)).max()?;
    (share >= RENAME_THRESHOLD).then(|| old.clone())
}

/// Mending one of three missing sections does not make the other two new. A finding on the whole
/// file may have its name for a subject, which a move changes.
fn finding_keys<'a>(
    path: &'a RepoPath,
    finding: &'a Finding,
) -> impl Iterator<Item = FindingKey<'a>> {
    let is_whole = finding.subject.ends_with(finding.location.path.file_name());
    let subject = if is_whole { "" } else { &finding.subject };
    subject.split(", ").map(move |subject| (path, finding.rule, subject))
}

fn source_line<'a>(workspace: &'a Workspace, finding: &Finding) -> &'a str {
    let document = workspace.document(&finding.location.path);
    document.map_or("", |document| document.line_at(finding.location.span.start).trim())
}

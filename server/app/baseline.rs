//! Removes the findings that are not new since an earlier commit, for `--since` and `--staged`.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{Project, Report, Scope, check};
use crate::{
    model::{Finding, Level},
    repo::{Repo, line_similarity},
    text::path::RepoPath,
    workspace::Workspace,
};

/// Identifies a finding by its file's current path, its rule, and a name, path or section in it.
type FindingKey<'a> = (&'a RepoPath, &'static str, &'a str);

/// The level and the source line of each earlier finding that has not been matched yet.
type Unmatched<'a> = FxHashMap<FindingKey<'a>, Vec<(Level, &'a str)>>;

/// A new file counts as a rename if it shares this percentage of its lines with a deleted file.
const RENAME_THRESHOLD: usize = 60;

/// Checks `project`, and drops the findings that an `earlier` snapshot also has. Snapshots are
/// checked with the current settings, so that stricter settings do not make old findings look new.
pub fn check_since(project: &Project, scope: &Scope, earlier: Vec<Repo>) -> Report {
    let mut report = check(&project.workspace, scope);
    let total = report.findings.len();
    for repo in earlier {
        if report.findings.is_empty() {
            break;
        }
        let before = project.with_repo(repo, &scope.files).workspace;
        let mut is_old = mark_old(&project.workspace, &before, &report.findings).into_iter();
        report.findings.retain(|_| is_old.next() != Some(true));
    }
    Report { baseline_count: total - report.findings.len(), ..report }
}

/// Returns, for each of the current `findings`, whether it also occurs in the snapshot `before`.
fn mark_old(now: &Workspace, before: &Workspace, findings: &[Finding]) -> Vec<bool> {
    let paths = findings.iter().map(|finding| &finding.location.path).dedup();
    let current_paths: FxHashMap<_, _> =
        paths.filter_map(|path| Some((find_old_path(now, before, path)?, path))).collect();
    // Pass the files explicitly, or `check` would skip those that nobody is likely to resume.
    let scope = Scope { files: current_paths.keys().cloned().collect(), ..Scope::default() };
    let old_findings = check(before, &scope).findings;
    let mut unmatched = Unmatched::default();
    for finding in &old_findings {
        let Some(path) = current_paths.get(&finding.location.path) else { continue };
        for key in finding_keys(path, finding) {
            unmatched.entry(key).or_default().push((finding.level, source_line(before, finding)));
        }
    }
    let mut is_old = vec![false; findings.len()];
    // Of two findings with one key, the one whose source line is unchanged gets the earlier match.
    for needs_same_line in [true, false] {
        for (finding, is_old) in findings.iter().zip(&mut is_old).filter(|(_, is_old)| !**is_old) {
            let required_line = needs_same_line.then(|| source_line(now, finding));
            *is_old = take_match(&mut unmatched, finding, required_line);
        }
    }
    is_old
}

/// If each key of `finding` matches an earlier finding that is at least as severe, removes those
/// earlier findings from `unmatched` and returns true.
fn take_match<'a>(unmatched: &mut Unmatched<'a>, finding: &'a Finding, line: Option<&str>) -> bool {
    let keys = finding_keys(&finding.location.path, finding);
    let covers = |(level, old_line): &(Level, &str)| {
        *level >= finding.level && line.is_none_or(|line| line == *old_line)
    };
    if !keys.iter().all(|key| unmatched.get(key).is_some_and(|old| old.iter().any(covers))) {
        return false;
    }
    for key in keys {
        let candidates = unmatched.entry(key).or_default();
        if let Some(index) = candidates.iter().position(covers) {
            candidates.remove(index);
        }
    }
    true
}

/// Returns the path that the file at `path` had in the snapshot `before`, following a rename.
fn find_old_path(now: &Workspace, before: &Workspace, path: &RepoPath) -> Option<RepoPath> {
    if before.document(path).is_some() {
        return Some(path.clone());
    }
    let text = &now.document(path)?.text;
    let documents = before.all_entries().flat_map(|entry| &entry.handoff().documents);
    let deleted = documents.filter(|document| now.document(&document.path).is_none());
    let (similarity, old) = deleted.map(|it| (line_similarity(text, &it.text), &it.path)).max()?;
    (similarity >= RENAME_THRESHOLD).then(|| old.clone())
}

/// Returns a key for each subject (name, path or section) of `finding`. If it lists three missing
/// sections and the author adds one, the other two still match. A subject that is the file's name
/// is ignored, because a rename changes it.
fn finding_keys<'a>(path: &'a RepoPath, finding: &'a Finding) -> Vec<FindingKey<'a>> {
    let is_file_name = finding.subject.ends_with(finding.location.path.file_name());
    let subjects = if is_file_name { "" } else { &finding.subject };
    subjects.split(", ").map(|subject| (path, finding.rule, subject)).collect()
}

fn source_line<'a>(workspace: &'a Workspace, finding: &Finding) -> &'a str {
    let document = workspace.document(&finding.location.path);
    document.map_or("", |document| document.line_at(finding.location.span.start).trim())
}

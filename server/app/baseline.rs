//! Leaves out the findings that an earlier state had too.

use rustc_hash::FxHashMap;

use super::{Project, Report, Scope, check};
use crate::{
    model::{Finding, Level},
    repo::Repo,
    workspace::Workspace,
};

/// The file's name, since archiving moves it; the rule; and one of the things that it names.
type Key<'a> = (&'a str, &'static str, &'a str);

/// `earlier` is judged by today's settings, so that a stricter setting makes no old debt new.
pub fn check_since(project: &Project, scope: &Scope, earlier: Repo) -> Report {
    let mut report = check(&project.workspace, scope);
    if report.findings.is_empty() {
        return report;
    }
    let before = project.on(earlier, &scope.files).workspace;
    // One that is checked only because it was edited had its findings before the edit too.
    let is_checked = |name: &str| report.files.iter().any(|file| file.path.file_name() == name);
    let files =
        before.entries().map(|it| it.path().clone()).filter(|it| is_checked(it.file_name()));
    let old = check(&before, &Scope { files: files.collect(), ..scope.clone() }).findings;

    let mut debts: FxHashMap<Key, Vec<(Level, &str)>> = FxHashMap::default();
    for finding in &old {
        for key in keys(finding) {
            debts.entry(key).or_default().push((finding.level, line(&before, finding)));
        }
    }
    let findings = std::mem::take(&mut report.findings);
    let mut is_old = vec![false; findings.len()];
    // Of two about one name, the one on an unchanged line is the old one.
    for needs_same_line in [true, false] {
        for (finding, is_old) in findings.iter().zip(&mut is_old).filter(|(_, is_old)| !**is_old) {
            let text = line(&project.workspace, finding);
            let covers = |(level, old): &(Level, &str)| {
                *level >= finding.level && (!needs_same_line || *old == text)
            };
            *is_old =
                keys(finding).all(|key| debts.get(&key).is_some_and(|it| it.iter().any(covers)));
            for key in keys(finding).filter(|_| *is_old) {
                let own = debts.entry(key).or_default();
                own.iter().position(covers).map(|at| own.remove(at));
            }
        }
    }
    report.older = is_old.iter().filter(|it| **it).count();
    let new = findings.iter().zip(is_old).filter(|(_, is_old)| !is_old);
    report.findings = new.map(|(finding, _)| finding.clone()).collect();
    report
}

/// Mending one of three missing sections does not make the other two new.
fn keys(finding: &Finding) -> impl Iterator<Item = Key<'_>> {
    finding
        .subject
        .split(", ")
        .map(|subject| (finding.place.path.file_name(), finding.rule, subject))
}

fn line<'a>(workspace: &'a Workspace, finding: &Finding) -> &'a str {
    let document = workspace.document(&finding.place.path);
    document.map_or("", |document| document.line_around(finding.place.span.start).trim())
}

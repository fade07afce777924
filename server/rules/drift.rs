//! Describes what has changed since a handoff was written, for the rules and the briefing.

use itertools::Itertools;

use super::staleness::describe_commit;
use crate::{
    code::SymbolRef,
    evidence::{self, ActivitySince, MAX_COMMITS, StepEvidence},
    repo::BranchStatus,
    text::{
        markup::code_span,
        path::RepoPath,
        phrase::{join_truncated, pluralize},
    },
    workspace::Entry,
};

/// Explains why the handoff's branch does not match the checkout. Returns `None` if it does.
pub fn describe_branch(handoff: Entry, activity: &ActivitySince) -> Option<String> {
    let declared = evidence::declared_branch(handoff)?;
    let current = handoff.workspace.repo.branch.as_deref();
    let status = match &activity.branch_status {
        BranchStatus::Merged { into, by } => {
            format!("which was merged into {} as of {}", code_span(into), describe_commit(Some(by)))
        }
        _ if current == Some(declared) => return None,
        BranchStatus::Deleted => "a branch that this repository does not have".to_owned(),
        BranchStatus::Unreadable => "a branch that git cannot read here".to_owned(),
        BranchStatus::Open => format!("and you are on {}", code_span(current?)),
    };
    Some(format!("The handoff was written on {}, {status}", code_span(declared)))
}

/// Lists the names and files of a step that have been added, and then those that are still missing.
pub fn describe_progress(step: &StepEvidence) -> String {
    let added = step.added().take(3).map(|(target, addition)| {
        let location = match target {
            SymbolRef::Name(_) => format!("is in {}", code_span(addition.file.as_str())),
            SymbolRef::Path(_) => "exists".to_owned(),
        };
        let when = match &addition.commit {
            Some(commit) => format!(" as of {}", describe_commit(Some(commit))),
            None => ", but is not committed".to_owned(),
        };
        format!("{} {location}{when}", code_span(target.text()))
    });
    let mut parts = added.collect_vec();
    let missing = step.missing().map(|target| code_span(target.text())).collect_vec();
    if !missing.is_empty() {
        parts.push(format!("not in the code yet: {}", join_truncated(missing.iter(), 3)));
    }
    parts.join("; ")
}

/// Says how many commits have changed the files that the handoff names, if any have.
pub fn describe_commits(activity: &ActivitySince) -> Option<String> {
    let count = activity.commits.len();
    let at_least = if count == MAX_COMMITS { "at least " } else { "" };
    let commits = pluralize(count, "commit");
    (count > 0).then(|| format!("The mentioned files were changed by {at_least}{commits}"))
}

pub const NOT_UTF8_MESSAGE: &str =
    "the file is not valid UTF-8, so unreadable characters are shown as \u{fffd}; save it as UTF-8";

pub fn describe_unreadable(files: &[(RepoPath, String)]) -> String {
    let files = files.iter().map(|(path, why)| format!("{} ({why})", code_span(path.as_str())));
    let files = join_truncated(files, 3);
    format!("{files} could not be read, so names that may be defined there were not checked")
}

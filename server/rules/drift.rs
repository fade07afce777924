//! The words for how work has moved on, which the rules and the briefing share.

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

/// Why its branch is not the one to go on with here.
pub fn describe_branch(handoff: Entry, activity: &ActivitySince) -> Option<String> {
    let (theirs, ours) =
        (evidence::declared_branch(handoff)?, handoff.workspace.repo.branch.as_deref());
    let rest = match &activity.branch_status {
        BranchStatus::Merged { into, by: merge } => {
            format!(
                "which was merged into {} as of {}",
                code_span(into),
                describe_commit(Some(merge))
            )
        }
        _ if ours == Some(theirs) => return None,
        BranchStatus::Deleted => "a branch that this repository does not have".to_owned(),
        BranchStatus::Unreadable => "a branch that git cannot read here".to_owned(),
        BranchStatus::Open => format!("and you are on {}", code_span(ours?)),
    };
    Some(format!("It was written on {}, {rest}", code_span(theirs)))
}

/// "`a` is in src/a.rs since commit …; `b` is not there yet".
pub fn describe_progress(done: &StepEvidence) -> String {
    let made = done.added.iter().take(3).map(|(target, made)| {
        let location = match target {
            SymbolRef::Name(_) => format!("is in {}", code_span(made.file.as_str())),
            SymbolRef::Path(_) => "is there".to_owned(),
        };
        let when = made.commit.as_deref().map_or(", uncommitted".to_owned(), |it| {
            format!(" since {}", describe_commit(Some(it)))
        });
        format!("{} {location}{when}", code_span(target.text()))
    });
    let lacking = join_truncated(done.missing.iter().map(|target| code_span(target.text())), 3);
    let lacking = (!lacking.is_empty()).then(|| format!("not there yet: {lacking}"));
    made.chain(lacking).collect::<Vec<_>>().join("; ")
}

pub fn describe_commits(activity: &ActivitySince) -> Option<String> {
    let count = activity.commits.len();
    let at_least = if count == MAX_COMMITS { "At least " } else { "" };
    (count > 0)
        .then(|| format!("{at_least}{} changed files that it names", pluralize(count, "commit")))
}

pub const NOT_UTF8_MESSAGE: &str = "it is not in UTF-8, so \u{fffd} stands for each character that could not be read; save it as UTF-8";

pub fn describe_unreadable(files: &[(RepoPath, String)]) -> String {
    let files = files.iter().map(|(path, why)| format!("{} ({why})", code_span(path.as_str())));
    format!(
        "{} could not be read, so names that may be there were not checked",
        join_truncated(files, 3)
    )
}

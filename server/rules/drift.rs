//! The words for how work has moved on, which the rules and the briefing share.

use super::staleness::by;
use crate::{
    evidence::{self, Course, Done, MAX_TOUCHES},
    model::Target,
    repo::Fate,
    text::{
        markup::code,
        path::RepoPath,
        phrase::{counted, some_of},
    },
    workspace::Entry,
};

/// Why its branch is not the one to go on with here.
pub fn branch(handoff: Entry, course: &Course) -> Option<String> {
    let (theirs, ours) = (evidence::branch_of(handoff)?, handoff.workspace.repo.branch.as_deref());
    let rest = match &course.fate {
        Fate::Merged { into, by: merge } => {
            format!("which was merged into {} as of {}", code(into), by(Some(merge)))
        }
        _ if ours == Some(theirs) => return None,
        Fate::Deleted => "a branch that this repository does not have".to_owned(),
        Fate::Unreadable => "a branch that git cannot read here".to_owned(),
        Fate::Open => format!("and you are on {}", code(ours?)),
    };
    Some(format!("It was written on {}, {rest}", code(theirs)))
}

/// "`a` is in src/a.rs since commit …; `b` is not there yet".
pub fn made(done: &Done) -> String {
    let made = done.made.iter().take(3).map(|(target, made)| {
        let place = match target {
            Target::Name(_) => format!("is in {}", code(made.file.as_str())),
            Target::Path(_) => "is there".to_owned(),
        };
        let when = made
            .commit
            .as_deref()
            .map_or(", uncommitted".to_owned(), |it| format!(" since {}", by(Some(it))));
        format!("{} {place}{when}", code(target.text()))
    });
    let lacking = some_of(done.lacking.iter().map(|target| code(target.text())), 3);
    let lacking = (!lacking.is_empty()).then(|| format!("not there yet: {lacking}"));
    made.chain(lacking).collect::<Vec<_>>().join("; ")
}

pub fn touched(course: &Course) -> Option<String> {
    let count = course.touches.len();
    let at_least = if count == MAX_TOUCHES { "At least " } else { "" };
    (count > 0)
        .then(|| format!("{at_least}{} changed files that it names", counted(count, "commit")))
}

pub const UNDECODABLE: &str = "it is not in UTF-8, so \u{fffd} stands for each character that could not be read; save it as UTF-8";

pub fn unreadable_code(files: &[(RepoPath, String)]) -> String {
    let files = files.iter().map(|(path, why)| format!("{} ({why})", code(path.as_str())));
    format!("{} could not be read, so names that may be there were not checked", some_of(files, 3))
}

//! What could not be checked, and why.

use crate::{
    edit::Journal,
    evidence::{Doubt, Evidence},
    repo::Gap,
    rules::drift,
    text::path::RepoPath,
    workspace::{Entry, Workspace},
};

pub const INTERRUPTED: &str = "an action was interrupted, so files may disagree; `handoff check` or the next action finishes it";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Skipped {
    pub check: Check,
    /// `None` where it holds for every handoff.
    pub path: Option<RepoPath>,
    pub reason: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Check {
    /// All of a file.
    File,
    /// Whether names and paths have gone.
    History,
    /// Whether names are known.
    Names,
    /// Whether pointers, indexes and files agree.
    Bookkeeping,
}

impl Check {
    pub fn name(self) -> &'static str {
        match self {
            Self::File => "file",
            Self::History => "history",
            Self::Names => "names",
            Self::Bookkeeping => "bookkeeping",
        }
    }
}

impl Skipped {
    pub fn is_whole_file(&self) -> bool {
        self.check == Check::File
    }

    pub fn message(&self) -> String {
        self.path.as_ref().map_or(self.reason.clone(), |path| format!("{path}: {}", self.reason))
    }
}

pub fn skipped(
    workspace: &Workspace,
    checked: &[Entry],
    evidence: &Evidence,
    in_scope: &dyn Fn(&RepoPath) -> bool,
) -> Vec<Skipped> {
    let note =
        |check, path: Option<&RepoPath>, reason| Skipped { check, path: path.cloned(), reason };
    let unread = workspace
        .unread()
        .iter()
        .filter(|file| in_scope(&file.path) && !workspace.settings.exclude.matches(&file.path));
    let mut notes: Vec<_> = unread
        .map(|file| {
            note(Check::File, Some(&file.path), format!("could not be read: {}", file.reason))
        })
        .collect();

    let undecodable = checked.iter().filter_map(|entry| entry.undecodable_file());
    notes.extend(
        undecodable.map(|path| note(Check::Names, Some(path), drift::UNDECODABLE.to_owned())),
    );

    if Journal::is_open(&workspace.repo.private_folder) {
        notes.push(note(Check::Bookkeeping, None, INTERRUPTED.to_owned()));
    }

    let instead = "A name that was removed can show only as unknown-identifier";
    let gap = workspace
        .repo
        .gap
        .as_ref()
        .filter(|_| checked.iter().any(|entry| !entry.kind.is_register()))
        .map(|gap| match gap {
            Gap::NoGit => {
                format!("this folder is not in a git repository, so it has no history. {instead}")
            }
            Gap::NoCommit => {
                format!("this repository has no commit yet, so it has no history. {instead}")
            }
            Gap::Shallow => format!(
                "this is a shallow clone, and `git fetch --unshallow` gets the rest. \
         Before its first commit it has no history. {instead}"
            ),
            Gap::Unreadable(error) => format!("git history could not be read ({error}). {instead}"),
        });
    notes.extend(gap.map(|reason| note(Check::History, None, reason)));

    let doubts = evidence.doubts.iter().map(|doubt| match doubt {
        Doubt::HistoryUnreadable(error) => note(
            Check::History,
            None,
            format!(
                "git history could not be read ({error}), so names and paths were not \
             checked"
            ),
        ),
        Doubt::PartialClone => {
            let reason = "this clone lacks some old files, so a name that was removed from one of \
             those is not reported as stale";
            note(Check::History, None, reason.to_owned())
        }
        Doubt::UnreadableCode(files) => note(Check::Names, None, drift::unreadable_code(files)),
        Doubt::CodeElsewhere { handoff, unknown } => note(
            Check::Names,
            Some(handoff),
            format!(
                "most of its names ({unknown}) are in no file that git sees, so they may \
             be from ignored code or from a library. They are not reported one by one"
            ),
        ),
        Doubt::Undated(handoff) => note(
            Check::History,
            Some(handoff),
            "it is not committed, and no date or commit places it in the history, so \
             it was taken to describe HEAD"
                .to_owned(),
        ),
    });
    let is_checked = |path: &RepoPath| checked.iter().any(|entry| entry.owns(path));
    notes.extend(doubts.filter(|note| note.path.as_ref().is_none_or(is_checked)));
    notes
}

//! What could not be checked, and why.

use crate::{
    edit::Journal,
    evidence::{Evidence, SkipReason},
    repo::MissingHistory,
    rules::drift,
    text::path::RepoPath,
    workspace::{Entry, Workspace},
};

pub const INTERRUPTED_NOTE: &str = "an action was interrupted, so files may disagree; `handoff check` or the next action finishes it";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SkippedCheck {
    pub check: CheckKind,
    /// `None` where it holds for every handoff.
    pub path: Option<RepoPath>,
    pub reason: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CheckKind {
    /// All of a file.
    File,
    /// Whether names and paths have gone.
    History,
    /// Whether names are known.
    Names,
    /// Whether pointers, indexes and files agree.
    Bookkeeping,
}

impl CheckKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::File => "file",
            Self::History => "history",
            Self::Names => "names",
            Self::Bookkeeping => "bookkeeping",
        }
    }
}

impl SkippedCheck {
    pub fn is_whole_file(&self) -> bool {
        self.check == CheckKind::File
    }

    pub fn message(&self) -> String {
        self.path.as_ref().map_or(self.reason.clone(), |path| format!("{path}: {}", self.reason))
    }
}

pub fn collect_skipped(
    workspace: &Workspace,
    checked: &[Entry],
    evidence: &Evidence,
    in_scope: &dyn Fn(&RepoPath) -> bool,
) -> Vec<SkippedCheck> {
    let note = |check, path: Option<&RepoPath>, reason| SkippedCheck {
        check,
        path: path.cloned(),
        reason,
    };
    let unread = workspace
        .unreadable()
        .iter()
        .filter(|file| in_scope(&file.path) && !workspace.settings.exclude.matches(&file.path));
    let mut notes: Vec<_> = unread
        .map(|file| {
            note(CheckKind::File, Some(&file.path), format!("could not be read: {}", file.reason))
        })
        .collect();

    let undecodable = checked.iter().filter_map(|entry| entry.undecodable_file());
    notes.extend(
        undecodable
            .map(|path| note(CheckKind::Names, Some(path), drift::NOT_UTF8_MESSAGE.to_owned())),
    );

    if Journal::is_pending(&workspace.repo.state_dir) {
        notes.push(note(CheckKind::Bookkeeping, None, INTERRUPTED_NOTE.to_owned()));
    }

    let instead = "A name that was removed can show only as unknown-identifier";
    let gap = workspace
        .repo
        .missing_history
        .as_ref()
        .filter(|_| checked.iter().any(|entry| !entry.kind.is_pointer_or_index()))
        .map(|gap| match gap {
            MissingHistory::NoGit => {
                format!("this folder is not in a git repository, so it has no history. {instead}")
            }
            MissingHistory::NoCommit => {
                format!("this repository has no commit yet, so it has no history. {instead}")
            }
            MissingHistory::Shallow => format!(
                "this is a shallow clone, and `git fetch --unshallow` gets the rest. \
         Before its first commit it has no history. {instead}"
            ),
            MissingHistory::Unreadable(error) => {
                format!("git history could not be read ({error}). {instead}")
            }
        });
    notes.extend(gap.map(|reason| note(CheckKind::History, None, reason)));

    let doubts = evidence.skip_reasons.iter().map(|doubt| match doubt {
        SkipReason::HistoryUnreadable(error) => note(
            CheckKind::History,
            None,
            format!(
                "git history could not be read ({error}), so names and paths were not \
             checked"
            ),
        ),
        SkipReason::PartialClone => {
            let reason = "this clone lacks some old files, so a name that was removed from one of \
             those is not reported as stale";
            note(CheckKind::History, None, reason.to_owned())
        }
        SkipReason::UnreadableCode(files) => {
            note(CheckKind::Names, None, drift::describe_unreadable(files))
        }
        SkipReason::ExternalCode { handoff, unknown_count: unknown } => note(
            CheckKind::Names,
            Some(handoff),
            format!(
                "most of its names ({unknown}) are in no file that git sees, so they may \
             be from ignored code or from a library. They are not reported one by one"
            ),
        ),
        SkipReason::Undated(handoff) => note(
            CheckKind::History,
            Some(handoff),
            "it is not committed, and no date or commit places it in the history, so \
             it was taken to describe HEAD"
                .to_owned(),
        ),
    });
    let is_checked = |path: &RepoPath| checked.iter().any(|entry| entry.contains_file(path));
    notes.extend(doubts.filter(|note| note.path.as_ref().is_none_or(is_checked)));
    notes
}

//! Records what could not be checked, and why.

use schemars::JsonSchema;
use serde::Serialize;

use crate::{
    edit::Journal,
    evidence::{Evidence, SkipReason},
    repo::MissingHistory,
    rules::drift,
    text::path::RepoPath,
    workspace::{Entry, Workspace},
};

pub const INTERRUPTED_NOTE: &str = "an earlier action was interrupted, so the handoff files may be \
    inconsistent; the next action that writes, such as `handoff take-over`, finishes it";
const PARTIAL_CLONE_NOTE: &str = "this partial clone lacks some old files, so names that were \
    removed from those files are not reported as stale";
const UNDATED_NOTE: &str = "this handoff is not committed and has no usable date or commit, so \
    it is assumed to describe HEAD";

// This is part of the JSON report, so its fields must not change.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[schemars(rename = "Skipped")]
pub struct SkippedCheck {
    #[schemars(with = "String")]
    pub check: CheckKind,
    // `None` if the check was skipped for every handoff.
    #[schemars(with = "Option<String>")]
    pub path: Option<RepoPath>,
    pub reason: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum CheckKind {
    /// All checks of one file, which was skipped as a whole.
    File,
    /// The search of git history for identifiers and paths that were removed from the code.
    History,
    /// The check that the identifiers in a handoff exist in the code.
    Names,
    /// The check that pointer files and index files agree with the handoffs that they list.
    Bookkeeping,
}

impl SkippedCheck {
    pub fn is_whole_file(&self) -> bool {
        self.check == CheckKind::File
    }

    pub fn message(&self) -> String {
        self.path.as_ref().map_or(self.reason.clone(), |path| format!("{path}: {}", self.reason))
    }
}

/// Returns everything that limited the check of the handoffs in `checked`.
pub fn collect_skipped(
    workspace: &Workspace,
    checked: &[Entry],
    evidence: &Evidence,
    in_scope: &dyn Fn(&RepoPath) -> bool,
) -> Vec<SkippedCheck> {
    use CheckKind::{Bookkeeping, File, History, Names};
    let mut skipped = Vec::new();
    let mut skip = |check, path: Option<&RepoPath>, reason: &str| {
        skipped.push(SkippedCheck { check, path: path.cloned(), reason: reason.to_owned() });
    };
    for file in workspace.unreadable() {
        if in_scope(&file.path) && !workspace.settings.exclude.matches(&file.path) {
            skip(File, Some(&file.path), &format!("could not be read: {}", file.reason));
        }
    }
    for path in checked.iter().filter_map(|entry| entry.undecodable_file()) {
        skip(Names, Some(path), drift::NOT_UTF8_MESSAGE);
    }
    if Journal::was_interrupted(&workspace.repo.root, &workspace.repo.state_dir) {
        skip(Bookkeeping, None, INTERRUPTED_NOTE);
    }
    let has_handoff = checked.iter().any(|entry| !entry.kind.is_pointer_or_index());
    if has_handoff && let Some(missing) = &workspace.repo.missing_history {
        skip(History, None, &describe_missing_history(missing));
    }
    for reason in &evidence.skip_reasons {
        let (check, path, reason) = match reason {
            SkipReason::HistoryUnreadable(error) => {
                let problem = format!("git history could not be read ({error})");
                (History, None, problem + ", so names and paths were not checked")
            }
            SkipReason::PartialClone => (History, None, PARTIAL_CLONE_NOTE.to_owned()),
            SkipReason::UnreadableCode(files) => (Names, None, drift::describe_unreadable(files)),
            SkipReason::ExternalCode { handoff, unknown_count } => {
                let reason = format!(
                    "most names in this handoff ({unknown_count} names) were not found in the \
                     repository. They may be from ignored files or a library, so they are not reported"
                );
                (Names, Some(handoff), reason)
            }
            SkipReason::Undated(handoff) => (History, Some(handoff), UNDATED_NOTE.to_owned()),
        };
        if path.is_none_or(|path| checked.iter().any(|entry| entry.contains_file(path))) {
            skip(check, path, &reason);
        }
    }
    skipped
}

fn describe_missing_history(missing: &MissingHistory) -> String {
    let problem = match missing {
        MissingHistory::NoGit => "this folder is not in a git repository, so it has no history",
        MissingHistory::NoCommit => "this repository has no commit yet, so it has no history",
        MissingHistory::Shallow => "this shallow clone lacks commits; run `git fetch --unshallow`",
        MissingHistory::Unreadable(error) => &format!("git history could not be read ({error})"),
    };
    format!("{problem}. Names of deleted code may be reported as unknown-identifier, not as stale")
}

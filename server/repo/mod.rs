//! Facts about a repository: its files and names, now and then. It knows nothing of handoffs.

mod additions;
mod branches;
mod cancel;
mod clutter;
mod file_log;
mod history;
mod listing;
mod log;
mod moves;
mod pending;
mod quotes;
mod removals;
mod renames;
mod search;
mod snapshot;
mod status;
mod trunk;
mod work_tree;

use std::{
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
};

pub use additions::{Addition, TouchingCommit};
pub use branches::{BranchHints, BranchStatus};
pub use cancel::CancelToken;
pub use clutter::{Clutter, ClutterClassifier};
pub use file_log::Revision;
pub use history::{History, get_or_compute};
pub use listing::{FileEntry, FileStamp, Listing};
pub use moves::MoveDetector;
pub use pending::PendingText;
pub use quotes::{QuoteChange, QuoteQuery};
pub use removals::Removal;
pub use renames::{Rename, find_moved_line, line_similarity};
pub use work_tree::{Occurrence, WorkTree};

use self::{listing::IgnoredFilter, trunk::Trunk};
use crate::git::Git;

/// The repository at one moment. What it has worked out stays true of that moment.
pub struct Repo {
    pub root: PathBuf,
    pub work_tree: Arc<WorkTree>,
    /// `None` without git or without a commit.
    pub history: Option<Arc<History>>,
    pub missing_history: Option<MissingHistory>,
    /// `None` without git, or with a detached HEAD.
    pub branch: Option<String>,
    pub is_in_git: bool,
    /// Git's own folder for this work tree, or else the root.
    pub state_dir: PathBuf,
    trunk: OnceLock<Trunk>,
}

/// Why history is missing, or not all there.
#[derive(Clone, Debug)]
pub enum MissingHistory {
    NoGit,
    NoCommit,
    Shallow,
    Unreadable(String),
}

impl Repo {
    /// The root of the git work tree that holds `folder`.
    pub fn find_root(folder: &Path) -> Option<&Path> {
        folder.ancestors().find(|folder| folder.join(".git").exists())
    }

    /// The private folder of a repository that is not open yet.
    pub fn find_state_dir(root: &Path) -> PathBuf {
        git_dir_or_root(root, &Git::open(root))
    }

    /// The folders of git's own in which a commit, a checkout or a reset changes something.
    pub fn git_watch_dirs(&self) -> Vec<PathBuf> {
        let refs = self.history.iter().zip(&self.branch).filter_map(|(history, branch)| {
            Some(history.git.common_dir().join("refs/heads").join(branch).parent()?.to_owned())
        });
        let own = ["logs", "info"].map(|name| self.state_dir.join(name));
        refs.chain([self.state_dir.clone()]).chain(own).collect()
    }

    pub fn has_full_history(&self) -> bool {
        self.missing_history.is_none()
            && self.history.as_ref().is_some_and(|history| !history.is_partial())
    }

    /// Lists the files and opens git, but reads no code and no history. Whatever
    /// `previous` knew and is still true is kept.
    pub fn open(root: &Path, wanted_if_ignored: &IgnoredFilter, previous: Option<&Self>) -> Self {
        let git = Git::open(root);
        let private_folder = git_dir_or_root(root, &git);
        let opened = git.and_then(|git| Ok((git.head()?, git.index()?, git)));
        let (git, head, index, gap) = match opened {
            _ if !root.join(".git").exists() => (None, None, None, Some(MissingHistory::NoGit)),
            Err(error) => {
                (None, None, None, Some(MissingHistory::Unreadable(format!("{error:#}"))))
            }
            Ok((head, index, git)) => {
                let shallow = git.is_shallow().then_some(MissingHistory::Shallow);
                (
                    Some(git),
                    head,
                    Some(index),
                    head.map_or(Some(MissingHistory::NoCommit), |_| shallow),
                )
            }
        };
        let kept = previous.filter(|previous| previous.missing_history.is_some() == gap.is_some());
        let same_head =
            kept.filter(|kept| kept.history.as_ref().map(|history| history.head) == head);
        let history = match same_head {
            Some(previous) => previous.history.clone(),
            None => git.clone().zip(head).map(|(git, head)| Arc::new(History::new(git, head))),
        };
        let branch = git.as_ref().and_then(Git::branch);
        let listing = Listing::scan(root, git.as_ref().zip(index.as_deref()), wanted_if_ignored);
        let work_tree = match same_head.filter(|previous| previous.work_tree.listing == listing) {
            Some(previous) => previous.work_tree.clone(),
            None => Arc::new(WorkTree::new(root, listing, git)),
        };
        Self {
            root: root.to_owned(),
            work_tree,
            history,
            branch,
            state_dir: private_folder,
            is_in_git: !matches!(gap, Some(MissingHistory::NoGit)),
            missing_history: gap,
            trunk: OnceLock::new(),
        }
    }
}

fn git_dir_or_root(root: &Path, git: &anyhow::Result<Git>) -> PathBuf {
    let git = git.as_ref().ok().filter(|_| root.join(".git").exists());
    git.map_or(root, Git::git_dir).to_owned()
}

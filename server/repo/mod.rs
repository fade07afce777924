//! Facts about a repository: its files and names, now and then. It knows nothing of handoffs.

mod branches;
mod cancel;
mod clutter;
mod comments;
mod committing;
mod defining;
mod excludes;
mod file_log;
mod git;
mod history;
mod language;
mod listing;
mod log;
mod made;
mod matching;
mod moves;
mod pending;
mod probe;
mod program;
mod quotations;
mod removals;
mod renames;
pub mod scratch;
mod search;
mod status;
mod stored;
mod trunk;
mod vocabulary;
mod work_tree;
pub mod worktrees;

use std::{
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
};

pub use branches::{Fate, Traces};
pub use cancel::Cancel;
pub use clutter::{Clutter, ClutterFinder};
pub use committing::{CommitFiles, CommitSource, commit, push};
pub use file_log::Revision;
pub use git::{Commit, CommitId, digest};
pub use history::{History, remembered};
pub use language::is_code;
pub use listing::{File, Listing, Stamp};
pub use made::{Made, Touch};
#[cfg(any(test, fuzzing))]
pub use matching::Code;
pub use moves::Moves;
pub use pending::PendingText;
pub use quotations::{Asked, Changed};
pub use removals::Removal;
pub use renames::{Renamed, moved_line, share_of_lines};
pub use status::{Difference, Differences, StatusEntry};
pub use work_tree::{Occurrence, WorkTree};

use self::{git::Git, listing::Wanted, trunk::Trunk};

/// The repository at one moment. What it has worked out stays true of that moment.
pub struct Repo {
    pub root: PathBuf,
    pub work_tree: Arc<WorkTree>,
    /// `None` without git or without a commit.
    pub history: Option<Arc<History>>,
    pub gap: Option<Gap>,
    /// `None` without git, or with a detached HEAD.
    pub branch: Option<String>,
    pub is_in_git: bool,
    /// Git's own folder for this work tree, or else the root.
    pub private_folder: PathBuf,
    trunk: OnceLock<Trunk>,
}

/// Why history is missing, or not all there.
#[derive(Clone, Debug)]
pub enum Gap {
    NoGit,
    NoCommit,
    Shallow,
    Unreadable(String),
}

impl Repo {
    /// The root of the git work tree that holds `folder`.
    pub fn root_above(folder: &Path) -> Option<&Path> {
        folder.ancestors().find(|folder| folder.join(".git").exists())
    }

    /// The private folder of a repository that is not open yet.
    pub fn private_folder_of(root: &Path) -> PathBuf {
        private_folder(root, &Git::open(root))
    }

    /// The folders of git's own in which a commit, a checkout or a reset changes something.
    pub fn bookkeeping_folders(&self) -> Vec<PathBuf> {
        let refs = self.history.iter().zip(&self.branch).filter_map(|(history, branch)| {
            Some(history.git.common_folder().join("refs/heads").join(branch).parent()?.to_owned())
        });
        let own = ["logs", "info"].map(|name| self.private_folder.join(name));
        refs.chain([self.private_folder.clone()]).chain(own).collect()
    }

    pub fn has_whole_history(&self) -> bool {
        self.gap.is_none() && self.history.as_ref().is_some_and(|history| !history.is_partial())
    }

    /// Lists the files and opens git, but reads no code and no history. Whatever
    /// `previous` knew and is still true is kept.
    pub fn open(root: &Path, wanted_if_ignored: &Wanted, previous: Option<&Self>) -> Self {
        let git = Git::open(root);
        let private_folder = private_folder(root, &git);
        let opened = git.and_then(|git| Ok((git.head()?, git.index()?, git)));
        let (git, head, index, gap) = match opened {
            _ if !root.join(".git").exists() => (None, None, None, Some(Gap::NoGit)),
            Err(error) => (None, None, None, Some(Gap::Unreadable(format!("{error:#}")))),
            Ok((head, index, git)) => {
                let shallow = git.is_shallow().then_some(Gap::Shallow);
                (Some(git), head, Some(index), head.map_or(Some(Gap::NoCommit), |_| shallow))
            }
        };
        let kept = previous.filter(|previous| previous.gap.is_some() == gap.is_some());
        let same_head =
            kept.filter(|kept| kept.history.as_ref().map(|history| history.head) == head);
        let history = match same_head {
            Some(previous) => previous.history.clone(),
            None => git.clone().zip(head).map(|(git, head)| Arc::new(History::new(git, head))),
        };
        let branch = git.as_ref().and_then(Git::branch);
        let listing = Listing::of(root, git.as_ref().zip(index.as_deref()), wanted_if_ignored);
        let work_tree = match same_head.filter(|previous| previous.work_tree.listing == listing) {
            Some(previous) => previous.work_tree.clone(),
            None => Arc::new(WorkTree::new(root, listing, git)),
        };
        Self {
            root: root.to_owned(),
            work_tree,
            history,
            branch,
            private_folder,
            is_in_git: !matches!(gap, Some(Gap::NoGit)),
            gap,
            trunk: OnceLock::new(),
        }
    }
}

fn private_folder(root: &Path, git: &anyhow::Result<Git>) -> PathBuf {
    let git = git.as_ref().ok().filter(|_| root.join(".git").exists());
    git.map_or(root, Git::folder).to_owned()
}

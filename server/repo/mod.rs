//! Searches the files and the history of one repository.

mod additions;
mod branches;
mod cache;
mod cancel;
mod changes;
mod definitions;
mod disk_cache;
mod file_log;
mod history;
mod listing;
mod log;
mod mainline;
mod moves;
mod parallel;
mod pending;
mod quotes;
mod recall;
mod removals;
mod rename_evidence;
mod renames;
mod results;
mod scan;
mod scripts;
mod search;
mod snapshot;
mod stashes;
mod status;
mod stored;
mod trace;
mod trunk;
mod undone;
mod unwanted;
mod upstream;
mod versions;
mod walker;
mod work_tree;

use std::{
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
};

pub use additions::{Addition, TouchingCommit};
use anyhow::{Context, Result};
pub use branches::{BranchHints, BranchStatus};
pub use cache::get_or_compute;
pub use cancel::CancelToken;
pub use history::History;
pub use listing::{FileEntry, FileStamp, Listing};
pub use moves::MoveDetector;
pub use pending::PendingText;
pub use quotes::QuoteQuery;
pub use rename_evidence::{find_moved_line, line_similarity};
pub use renames::Rename;
pub use results::{Occurrence, QuoteChange, Removal, Revision};
pub use stashes::Stash;
pub use unwanted::{UnwantedFile, UnwantedFileClassifier};
pub use upstream::UpstreamChanges;
pub use versions::{FileVersion, MAX_SEARCHED_COMMITS};
pub use work_tree::WorkTree;

use self::{trunk::Trunk, walker::IgnoredFilter};
use crate::{
    code::CodeFilter,
    git::{CommitId, Git, Index, worktrees::Worktree},
};

/// A repository at one moment. To see later changes, open it again.
#[derive(Clone)]
pub struct Repo {
    pub root: PathBuf,
    pub work_tree: Arc<WorkTree>,
    /// `None` outside a readable git repository, or before the first commit.
    pub history: Option<Arc<History>>,
    pub missing_history: Option<MissingHistory>,
    /// The current branch. `None` outside a readable git repository, or with a detached HEAD.
    pub branch: Option<String>,
    pub is_in_git: bool,
    /// The git folder of this work tree, or `root` if there is no git folder.
    pub state_dir: PathBuf,
    trunk: OnceLock<Trunk>,
    other_worktrees: OnceLock<Vec<Worktree>>,
}

/// Why the history is missing or incomplete.
#[derive(Clone, Debug)]
pub enum MissingHistory {
    NoGit,
    NoCommit,
    Shallow,
    Unreadable(String),
}

impl Repo {
    /// Returns the root of the git work tree that contains `folder`.
    pub fn find_root(folder: &Path) -> Option<&Path> {
        folder.ancestors().find(|folder| folder.join(".git").exists())
    }

    /// Returns what `state_dir` would be, without listing the files.
    pub fn find_state_dir(root: &Path) -> PathBuf {
        state_dir(root, &Git::open_if_present(root))
    }

    /// Returns the folders inside `.git` to watch in order to notice a commit, checkout or reset.
    pub fn git_watch_dirs(&self) -> Vec<PathBuf> {
        let refs = self.history.iter().zip(&self.branch).filter_map(|(history, branch)| {
            Some(history.git.common_dir().join("refs/heads").join(branch).parent()?.to_owned())
        });
        let subfolders = ["logs", "info"].map(|name| self.state_dir.join(name));
        refs.chain([self.state_dir.clone()]).chain(subfolders).collect()
    }

    pub fn user_name(&self) -> Option<String> {
        self.work_tree.git.as_ref()?.user_name()
    }

    /// Returns the current branch, unless it is one that work is merged into, such as `main`.
    pub fn feature_branch(&self) -> Option<&str> {
        self.branch.as_deref().filter(|branch| !self.trunk().is_long_lived(branch))
    }

    pub fn has_full_history(&self) -> bool {
        self.missing_history.is_none()
            && self.history.as_ref().is_some_and(|history| !history.is_partial())
    }

    /// Opens git and lists the files, but reads no code and no history. The cached results of
    /// `previous` are reused where they are still valid.
    pub fn open(
        root: &Path,
        filter: &'static CodeFilter,
        include_ignored: &IgnoredFilter,
        previous: Option<&Self>,
    ) -> Self {
        let git = Git::open_if_present(root);
        let state_dir = state_dir(root, &git);
        let checkout = Checkout::read(git);
        let missing_history = match &checkout {
            Err(error) => Some(MissingHistory::Unreadable(format!("{error:#}"))),
            Ok(None) => Some(MissingHistory::NoGit),
            Ok(Some(Checkout { head: None, .. })) => Some(MissingHistory::NoCommit),
            Ok(Some(checkout)) => checkout.git.is_shallow().then_some(MissingHistory::Shallow),
        };
        let checkout = checkout.as_ref().ok().and_then(Option::as_ref);
        let git = checkout.map(|checkout| &checkout.git);

        let old_history = previous.and_then(|previous| previous.history.as_ref());
        let head = checkout.and_then(|checkout| checkout.head);
        let history =
            git.zip(head).map(|(git, head)| History::open(git, head, filter, old_history));
        let is_same_history = history.as_ref().map(Arc::as_ptr) == old_history.map(Arc::as_ptr);
        let index = checkout.map(|checkout| &checkout.index);
        let listing = Listing::scan(root, git, index, include_ignored, filter);
        // The listing is compared with the earlier one by these stamps.
        if previous.is_some() {
            listing.load_stamps(root);
        }
        let work_tree = match previous.map(|previous| &previous.work_tree) {
            Some(old) if is_same_history && old.listing == listing => old.clone(),
            _ => Arc::new(WorkTree::new(root, listing, git.cloned(), filter)),
        };
        Self {
            root: root.to_owned(),
            work_tree,
            history,
            branch: checkout.and_then(|checkout| checkout.branch.clone()),
            state_dir,
            is_in_git: !matches!(missing_history, Some(MissingHistory::NoGit)),
            missing_history,
            trunk: OnceLock::new(),
            other_worktrees: OnceLock::new(),
        }
    }

    /// Saves what was learned about the history, and frees the memory that reading it took. A process
    /// that keeps running calls this after a search.
    pub fn release_memory(&self) {
        self.save_cache();
        let of_history = self.history.iter().map(|history| &history.git);
        of_history.chain(&self.work_tree.git).for_each(Git::release_memory);
    }

    /// Writes the new facts about the history to the cache on disk.
    pub fn save_cache(&self) {
        self.history.iter().for_each(|history| history.save_cache());
    }

    /// Returns the git repository, or an error that says why there is none.
    fn require_git(&self) -> Result<&Git> {
        self.work_tree.git.as_ref().with_context(|| match &self.missing_history {
            Some(MissingHistory::Unreadable(error)) => format!("git could not be read: {error}"),
            _ => "this folder is not in a git repository".to_owned(),
        })
    }
}

/// The state of git that `Repo::open` needs. If any part is unreadable, git is not used at all.
struct Checkout {
    head: Option<CommitId>,
    branch: Option<String>,
    index: Index,
    git: Git,
}

impl Checkout {
    fn read(git: Result<Option<Git>>) -> Result<Option<Self>> {
        let Some(git) = git? else { return Ok(None) };
        Ok(Some(Self { head: git.head()?, branch: git.branch()?, index: git.index()?, git }))
    }
}

fn state_dir(root: &Path, git: &Result<Option<Git>>) -> PathBuf {
    match git {
        Ok(Some(git)) => git.git_dir().to_owned(),
        _ => root.to_owned(),
    }
}

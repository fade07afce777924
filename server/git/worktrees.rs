//! Finds the worktrees of a repository: the main checkout, and those from `git worktree add`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use itertools::{Itertools, chain};

use super::{CommitId, Git};

#[derive(Clone, Debug)]
pub struct Worktree {
    pub root: PathBuf,
    /// `None` if HEAD is detached or cannot be read.
    pub branch: Option<String>,
    pub head: Option<CommitId>,
}

impl Git {
    /// Returns the other worktrees that are on disk, with the main checkout first.
    pub fn other_worktrees(&self) -> Result<Vec<Worktree>> {
        if !self.common_dir().join("worktrees").is_dir() {
            return Ok(Vec::new());
        }
        let roots = self.with_repo(|git| {
            let main = git.main_repo()?.workdir().map(Path::to_owned);
            let linked = git.worktrees()?.into_iter().filter_map(|it| it.base().ok()).sorted();
            let own = git.workdir().and_then(|root| dunce::canonicalize(root).ok());
            let roots = chain(main, linked).filter_map(|root| dunce::canonicalize(root).ok());
            Ok(roots.filter(|root| Some(root) != own.as_ref()).collect_vec())
        })?;
        let shared = self.common_dir().canonicalize()?;
        let open = |root: PathBuf| {
            // The folder of a deleted worktree may have been used for another repository since.
            let git = Self::open_if_present(&root).ok()??;
            (git.common_dir().canonicalize().ok()? == shared).then(|| Worktree {
                branch: git.branch().ok().flatten(),
                head: git.head().ok().flatten(),
                root,
            })
        };
        Ok(roots.into_iter().filter_map(open).collect())
    }
}

/// Returns the root of the innermost worktree that contains `path` and belongs to the same
/// repository as the worktree at `root`.
pub fn find_containing(root: &Path, path: &Path) -> Option<PathBuf> {
    let is_worktree = |folder: &&Path| {
        *folder == root || common_dir(folder).is_some_and(|dir| Some(dir) == common_dir(root))
    };
    path.ancestors().find(is_worktree).map(Path::to_owned)
}

/// Returns whether the repository of the worktree at `root` has any linked worktree.
pub fn has_linked(root: &Path) -> bool {
    common_dir(root).is_some_and(|folder| folder.join("worktrees").is_dir())
}

/// Returns the git folder that all worktrees of a repository share, if `root` is one of them.
pub fn common_dir(root: &Path) -> Option<PathBuf> {
    dunce::canonicalize(Git::open_if_present(root).ok()??.common_dir()).ok()
}

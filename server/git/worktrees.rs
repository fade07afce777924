//! Finds the worktrees of a repository: the main checkout, and those from `git worktree add`.

use std::path::{Path, PathBuf};

use super::Git;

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
fn common_dir(root: &Path) -> Option<PathBuf> {
    Git::open_if_present(root).ok()??.common_dir().canonicalize().ok()
}

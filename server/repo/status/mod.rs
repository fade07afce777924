//! Reports the uncommitted changes.

#[cfg(test)]
#[cfg(unix)]
mod tests;

use anyhow::Result;

use super::Repo;
use crate::{
    git::{StatusEntry, status},
    text::path::RepoPath,
};

impl Repo {
    /// Returns the name of the git command in progress, such as `merge`.
    pub fn unfinished_operation(&self) -> Option<&'static str> {
        self.work_tree.git.as_ref()?.unfinished_operation()
    }

    /// Returns the status without running any program. A file with a clean filter, as with Git LFS,
    /// is therefore reported as modified as soon as it has been touched.
    pub fn status_without_filters(&self) -> Result<Vec<StatusEntry>> {
        status::without_filters(self.require_git()?)
    }

    /// Returns the status from the `git` program, or `status_without_filters` if that fails. Git
    /// may run filter programs that the repository configures, so only an action that the user asks
    /// for may call this, never a check, a briefing or a hook.
    pub fn status(&self) -> Result<Vec<StatusEntry>> {
        if !self.is_in_git {
            return Ok(Vec::new());
        }
        status::with_filters(&self.root).or_else(|error| {
            tracing::debug!("using the status without filters: {error:#}");
            self.status_without_filters()
        })
    }

    /// Returns whether a file may differ from HEAD. An ignored file never does.
    pub fn is_uncommitted(&self, path: &RepoPath) -> bool {
        let (Some(file), Some(git)) = (self.work_tree.listing.get(path), &self.work_tree.git)
        else {
            return false;
        };
        let Some(history) = &self.history else { return true };
        let Ok(Some(committed)) = history.blob_at(history.head, path) else { return true };
        if file.index_blob != Some(committed) {
            return true;
        }
        // Asking for the git status starts threads, so try the cheaper byte comparison first.
        let tree = &self.work_tree;
        file.known_blob(&self.root).is_none()
            && tree.blob(committed).is_none_or(|old| Some(old) != tree.bytes(path))
            && status::differs_from_index(git, path).unwrap_or(true)
    }
}

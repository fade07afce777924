//! Reports uncommitted changes, using gix or the `git` program.

#[cfg(test)]
#[cfg(unix)]
mod tests;

use anyhow::Result;

use super::Repo;
use crate::{
    git::{
        StatusEntry,
        status::{cli_backend, gix_backend},
    },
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
        gix_backend::status(self.require_git()?)
    }

    /// Returns the status from the `git` program, or from gix if that fails. Git may run the
    /// repository's filters, so only actions may call this, never a check, a briefing or a hook.
    pub fn status(&self) -> Result<Vec<StatusEntry>> {
        if !self.is_in_git {
            return Ok(Vec::new());
        }
        cli_backend::status(&self.root).or_else(|error| {
            tracing::debug!("using gix for the status: {error:#}");
            self.status_without_filters()
        })
    }

    /// Returns whether a file differs from HEAD, or may differ. Returns `false` for an ignored file.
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
        // A status in gix starts threads, so the bytes are compared first.
        let has_same_bytes = || {
            self.work_tree
                .blob(committed)
                .is_some_and(|old| Some(old) == self.work_tree.bytes(path))
        };
        !file.matches_index
            && !has_same_bytes()
            && gix_backend::differs_from_index(git, path).unwrap_or(true)
    }
}

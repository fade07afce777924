//! What `git status` says. We never work that out ourselves: gix or the `git` program does.

#[cfg(test)]
#[cfg(unix)]
mod tests;

use anyhow::{Context, Result};

use super::Repo;
use crate::{
    git::{
        StatusEntry,
        status::{cli_backend, gix_backend},
    },
    text::path::RepoPath,
};

impl Repo {
    /// The name of the git command that was started here and is not finished, if there is one.
    pub fn unfinished_operation(&self) -> Option<&'static str> {
        self.work_tree.git.as_ref()?.unfinished_operation()
    }

    /// The status, from gix. No program runs, so a file under a clean filter, as with Git LFS, is
    /// reported as modified as soon as it has been touched.
    pub fn status_without_filters(&self) -> Result<Vec<StatusEntry>> {
        let git = self.work_tree.git.as_ref().with_context(|| self.no_git_message())?;
        gix_backend::status(git)
    }

    /// The status, from the `git` program, or from gix if that is not installed or fails. Git may
    /// run the repository's filters, so only actions call this: never a check, a briefing or a hook.
    pub fn status(&self) -> Result<Vec<StatusEntry>> {
        if !self.is_in_git {
            return Ok(Vec::new());
        }
        cli_backend::status(&self.root).or_else(|_| self.status_without_filters())
    }

    /// Whether the file differs from HEAD. One that git ignores does not.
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
        // Asking gix starts threads, so it is asked only about a file whose bytes differ.
        let has_same_bytes = || self.work_tree.blob(committed) == self.work_tree.bytes(path);
        !file.matches_index
            && !has_same_bytes()
            && gix_backend::differs_from_index(git, path).unwrap_or(true)
    }
}

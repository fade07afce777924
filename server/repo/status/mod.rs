//! What `git status` says. We never work that out ourselves: gix or the `git` program does.

mod cli_backend;
mod gix_backend;
#[cfg(test)]
#[cfg(unix)]
mod tests;

use std::{collections::BTreeMap, fmt};

use anyhow::{Context, Result};

use super::Repo;
use crate::text::path::RepoPath;

/// How a file differs from an earlier state, whether or not the change is staged.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChangeKind {
    Untracked,
    Added,
    Modified,
    Deleted,
}

impl ChangeKind {
    pub fn label(self) -> &'static str {
        match self {
            Self::Untracked | Self::Added => "added",
            Self::Modified => "modified",
            Self::Deleted => "deleted",
        }
    }
}

pub type ChangedFiles = BTreeMap<RepoPath, ChangeKind>;

/// One line of `git status --porcelain --untracked-files=all --no-renames`.
///
/// After `git rm --cached` a path has two entries: a staged deletion, and an untracked file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StatusEntry {
    pub path: RepoPath,
    /// Git's letter for how the index differs from HEAD, or a space.
    pub index: char,
    /// Git's letter for how the disk differs from the index, or a space.
    pub disk: char,
    /// The path is a submodule that is still at its recorded commit, with changes of its own.
    pub is_dirty_submodule: bool,
}

impl StatusEntry {
    pub fn new(path: RepoPath, index: char, disk: char) -> Self {
        Self { path, index, disk, is_dirty_submodule: false }
    }

    pub fn is_untracked(&self) -> bool {
        self.index == '?'
    }

    pub fn is_unmerged(&self) -> bool {
        matches!((self.index, self.disk), ('U', _) | (_, 'U') | ('A', 'A') | ('D', 'D'))
    }

    /// Whether HEAD does not have the file.
    pub fn is_new(&self) -> bool {
        matches!(self.change_kind(), ChangeKind::Untracked | ChangeKind::Added)
    }

    pub fn change_kind(&self) -> ChangeKind {
        match (self.index, self.disk) {
            ('?', _) => ChangeKind::Untracked,
            _ if self.is_unmerged() => ChangeKind::Modified,
            ('D', _) | (_, 'D') => ChangeKind::Deleted,
            ('A', _) | (_, 'A') => ChangeKind::Added,
            _ => ChangeKind::Modified,
        }
    }
}

impl fmt::Display for StatusEntry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{} {}", self.index, self.disk, self.path)
    }
}

impl Repo {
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

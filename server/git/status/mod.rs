//! Gets the status from gix or from the `git` program. It is never computed in this crate.

mod cli_backend;
mod gix_backend;

use std::{collections::BTreeMap, fmt};

pub use cli_backend::status as with_filters;
pub use gix_backend::{differs_from_index, status as without_filters};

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
    /// Whether this is a submodule that is at its recorded commit but has uncommitted changes.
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

    /// Returns whether the file is missing from HEAD.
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

//! Pointers and indexes: files that say which handoff is in what state.

use super::{Location, Spanned};
use crate::text::path::RepoPath;

/// What a pointer holds, or a row of an index.
#[derive(Clone, Debug)]
pub struct IndexEntry {
    pub raw_path: Spanned<String>,
    /// `None` where it leads out of the repository.
    pub path: Option<RepoPath>,
    /// The whole line.
    pub line: Location,
    /// Of a row, by the lower-case name of the column.
    pub cells: Vec<(String, Spanned<String>)>,
}

impl IndexEntry {
    pub fn cell(&self, column: &str) -> Option<&Spanned<String>> {
        self.cells.iter().find(|(name, _)| name == column).map(|(_, cell)| cell)
    }
}

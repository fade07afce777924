//! Defines how a pointer or an index lists a handoff.

use super::{Location, Spanned};
use crate::text::path::RepoPath;

/// The path in a pointer file, or a row of an index.
#[derive(Clone, Debug)]
pub struct IndexEntry {
    pub raw_path: Spanned<String>,
    /// `None` if the path is outside the repository.
    pub path: Option<RepoPath>,
    pub line: Location,
    /// The cells of an index row, each with its column name in lower case.
    pub cells: Vec<(String, Spanned<String>)>,
}

impl IndexEntry {
    pub fn cell(&self, column: &str) -> Option<&Spanned<String>> {
        self.cells.iter().find(|(name, _)| name == column).map(|(_, cell)| cell)
    }
}

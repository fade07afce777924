//! Pointers and indexes: files that say which handoff is in what state.

use super::{Place, Stated};
use crate::text::path::RepoPath;

/// What a pointer holds, or a row of an index.
#[derive(Clone, Debug)]
pub struct Listed {
    pub written: Stated<String>,
    /// `None` where it leads out of the repository.
    pub path: Option<RepoPath>,
    /// The whole line.
    pub line: Place,
    /// Of a row, by the lower-case name of the column.
    pub cells: Vec<(String, Stated<String>)>,
}

impl Listed {
    pub fn cell(&self, column: &str) -> Option<&Stated<String>> {
        self.cells.iter().find(|(name, _)| name == column).map(|(_, cell)| cell)
    }
}

//! Defines references: from a pointer or an index to a handoff, and between the values of a JSON
//! handoff.

use super::{Handoff, Location, Spanned};
use crate::text::{Span, path::RepoPath};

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

/// A part of a JSON handoff, such as a step, that other values refer to by its id.
#[derive(Clone, Debug)]
pub struct Anchor {
    pub id: Spanned<String>,
    pub title: String,
    pub location: Location,
    /// The keys whose values may refer to this anchor.
    pub reference_keys: &'static [&'static str],
    /// The part of the file in which the id refers to this anchor.
    pub scope: Span,
}

impl Handoff {
    /// Returns the location of each id that refers to an anchor, with that anchor.
    pub fn anchor_references(&self) -> Vec<(Location, &Anchor)> {
        let values = self.json().into_iter().flat_map(|root| root.walk());
        let references = values.filter_map(|(key, node)| {
            let is_target = |anchor: &&Anchor| {
                anchor.reference_keys.contains(&key)
                    && node.as_scalar() == Some(&anchor.id.value)
                    && anchor.scope.contains(&node.span.start)
            };
            let anchor = self
                .anchors
                .iter()
                .find(is_target)
                .filter(|it| it.id.location.span != node.span)?;
            Some((self.main_document().location(node.span.clone()), anchor))
        });
        references.collect()
    }
}

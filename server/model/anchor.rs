//! Defines references between the values of a JSON handoff.

use super::{Location, Spanned};
use crate::text::{Span, json::Node};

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

impl Anchor {
    /// Returns whether `node`, which is the value of `key`, holds this anchor's id.
    pub(super) fn matches(&self, key: &str, node: &Node) -> bool {
        self.reference_keys.contains(&key)
            && node.as_scalar() == Some(&self.id.value)
            && self.scope.contains(&node.span.start)
    }
}

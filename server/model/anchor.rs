//! The things in a JSON handoff that its other values refer to by id.

use super::{Handoff, Location, Spanned};
use crate::text::Span;

/// A step, say.
#[derive(Clone, Debug)]
pub struct Anchor {
    pub id: Spanned<String>,
    pub title: String,
    pub location: Location,
    /// The keys under which an id means this one.
    pub reference_keys: &'static [&'static str],
    /// Where in the file it does so.
    pub scope: Span,
}

impl Handoff {
    /// Each id that refers to an anchor, with that anchor.
    pub fn anchor_references(&self) -> Vec<(Location, &Anchor)> {
        let values = self.json().into_iter().flat_map(|root| root.walk());
        let cited = values.filter_map(|(key, node)| {
            let is_meant = |anchor: &&Anchor| {
                anchor.reference_keys.contains(&key)
                    && node.as_scalar() == Some(&anchor.id.value)
                    && anchor.scope.contains(&node.span.start)
            };
            let anchor =
                self.anchors.iter().find(is_meant).filter(|it| it.id.location.span != node.span)?;
            Some((self.main_document().location(node.span.clone()), anchor))
        });
        cited.collect()
    }
}

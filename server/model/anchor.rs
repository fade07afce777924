//! The things in a JSON handoff that its other values refer to by id.

use super::{Handoff, Place, Stated};
use crate::text::Span;

/// A step, say.
#[derive(Clone, Debug)]
pub struct Anchor {
    pub id: Stated<String>,
    pub title: String,
    pub whole: Place,
    /// The keys under which an id means this one.
    pub cited_under: &'static [&'static str],
    /// Where in the file it does so.
    pub scope: Span,
}

impl Handoff {
    /// Each id that refers to an anchor, with that anchor.
    pub fn citations(&self) -> Vec<(Place, &Anchor)> {
        let values = self.json().into_iter().flat_map(|root| root.walk());
        let cited = values.filter_map(|(key, node)| {
            let is_meant = |anchor: &&Anchor| {
                anchor.cited_under.contains(&key)
                    && node.scalar() == Some(&anchor.id.value)
                    && anchor.scope.contains(&node.span.start)
            };
            let anchor =
                self.anchors.iter().find(is_meant).filter(|it| it.id.place.span != node.span)?;
            Some((self.first().place(node.span.clone()), anchor))
        });
        cited.collect()
    }
}

//! Finds the link, mention or id under the cursor.

use super::links::collect_links;
use crate::{
    model::{Anchor, Document, Location, Mention},
    parse::links::parent_field,
    text::Span,
    workspace::{Destination, Entry},
};

/// A position in one of a handoff's files.
#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    pub handoff: Entry<'a>,
    pub document: &'a Document,
    pub offset: usize,
}

pub enum CursorTarget<'a> {
    Link(Location, Destination<'a>),
    Mention(&'a Mention),
    /// The id of an anchor, or a reference to that id.
    Anchor(Location, &'a Anchor),
}

impl<'a> Cursor<'a> {
    pub fn line_prefix(self) -> &'a str {
        self.document.line_prefix(self.offset)
    }

    /// Returns the longest run of accepted characters that ends at the cursor.
    pub fn prefix_span(self, accepts: impl Fn(char) -> bool) -> Span {
        let line_start = self.document.lines.span_at(self.offset).start;
        line_start + self.line_prefix().trim_end_matches(accepts).len()..self.offset
    }

    pub fn is_in_code_span(self) -> bool {
        self.line_prefix().matches('`').count() % 2 == 1
    }

    pub fn is_on(self, location: &Location) -> bool {
        location.contains_cursor(&self.document.path, self.offset)
    }

    /// Returns what the cursor is on. A link takes priority over an id, and an id over a mention.
    pub fn target(self) -> Option<CursorTarget<'a>> {
        let handoff = self.handoff.handoff();
        if let Some(field) = parent_field(&handoff.fields).filter(|it| self.is_on(&it.location)) {
            let parent = self.handoff.parent_destination()?;
            return Some(CursorTarget::Link(field.location.clone(), parent));
        }
        // In an index, a cursor anywhere on a row counts as being on that row's link.
        let row = handoff.entries.iter().find(|row| self.is_on(&row.line));
        for link in collect_links(self.handoff) {
            let is_row_link = row.is_some_and(|row| row.raw_path.location == link.location);
            if is_row_link || self.is_on(&link.location) {
                let location = row.map_or(link.location, |row| row.line.clone());
                return Some(CursorTarget::Link(location, link.destination));
            }
        }
        let declared = handoff.anchors.iter().map(|anchor| (anchor.id.location.clone(), anchor));
        let mut ids = declared.chain(handoff.anchor_references());
        if let Some((location, anchor)) = ids.find(|(location, _)| self.is_on(location)) {
            return Some(CursorTarget::Anchor(location, anchor));
        }
        let mentions = handoff.mentions().iter().filter(|it| {
            self.is_on(&it.location) || it.line.iter().any(|line| self.is_on(&line.location))
        });
        mentions.min_by_key(|mention| mention.location.span.len()).map(CursorTarget::Mention)
    }
}

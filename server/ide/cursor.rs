//! Finds the link, mention or id under the cursor.

use crate::{
    app,
    model::{Anchor, Crumb, Document, Location, Mention},
    parse::links::{decode_path, find_markdown_names, parent_field},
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

pub struct Link<'a> {
    pub location: Location,
    pub destination: Destination<'a>,
    /// Whether the text at `location` is the file's name or path, rather than a description.
    pub is_explicit: bool,
}

/// Returns the text from the start of the line to `offset`.
pub fn line_prefix(document: &Document, offset: usize) -> &str {
    &document.text[document.lines.span_at(offset).start..offset]
}

impl<'a> Cursor<'a> {
    pub fn line_prefix(self) -> &'a str {
        line_prefix(self.document, self.offset)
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

    pub fn target(self) -> Option<CursorTarget<'a>> {
        let handoff = self.handoff.handoff();
        if let Some(field) = parent_field(&handoff.fields).filter(|it| self.is_on(&it.location)) {
            let parent = self.handoff.parent_destination()?;
            return Some(CursorTarget::Link(field.location.clone(), parent));
        }
        // In an index, the whole row counts as its link.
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
        let mentions = handoff.mentions.iter().filter(|it| {
            self.is_on(&it.location) || it.line.iter().any(|line| self.is_on(&line.location))
        });
        mentions.min_by_key(|mention| mention.location.span.len()).map(CursorTarget::Mention)
    }
}

/// Returns the links in a handoff: its parent, its breadcrumb, the rows of a pointer or an index,
/// the names of other handoffs in its text, and any links that its format implies.
pub fn collect_links(entry: Entry<'_>) -> Vec<Link<'_>> {
    let (handoff, workspace, mut links) = (entry.handoff(), entry.workspace, Vec::new());
    let link = |location, destination, is_explicit| Link { location, destination, is_explicit };
    if let Some((parent, destination)) = handoff.parent.as_ref().zip(entry.parent_destination()) {
        links.push(link(parent.location.clone(), destination, true));
    }
    for crumb in handoff.breadcrumb.iter().flat_map(|it| &it.crumbs).filter_map(Crumb::file) {
        links.push(link(crumb.location.clone(), entry.follow_breadcrumb(&crumb.value), true));
    }
    for row in &handoff.entries {
        let target = row.path.as_ref().and_then(|path| workspace.entry_for(path));
        let target = target.map_or(Destination::Missing, Destination::Handoff);
        links.push(link(row.raw_path.location.clone(), target, handoff.kind.is_pointer_or_index()));
    }
    let declared_count = links.len();
    for document in &handoff.documents {
        for span in find_markdown_names(&document.text) {
            let (written, location) = (decode_path(document.slice(&span)), document.location(span));
            if !links[..declared_count].iter().any(|link| link.location.contains(&location))
                && !written.starts_with('/')
                && workspace.has_handoff_named(written.rsplit('/').next().unwrap_or_default())
                && let destination @ Destination::Handoff(_) = entry.follow_link(&written)
            {
                links.push(link(location, destination, true));
            }
        }
    }
    for (location, file) in app::implicit_links(entry) {
        links.push(link(location, Destination::File(file), false));
    }
    links
}

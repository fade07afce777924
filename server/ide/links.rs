//! Collects the links from a handoff to other handoffs and files.

use crate::{
    app,
    model::{BreadcrumbPart, Location},
    parse::links::{decode_path, find_markdown_names},
    workspace::{Destination, Entry},
};

pub struct Link<'a> {
    pub location: Location,
    pub destination: Destination<'a>,
    /// Whether the text at `location` is the file's name or path, rather than a description.
    pub is_explicit: bool,
}

/// Returns a handoff's links: those from `declared_links`, the names of other handoffs in its text,
/// and text that its format ties to a file, such as the title of a work item that has a spec.
pub fn collect_links(entry: Entry<'_>) -> Vec<Link<'_>> {
    let mut links = declared_links(entry);
    let declared_count = links.len();
    for document in &entry.handoff().documents {
        for span in find_markdown_names(&document.text) {
            let written = decode_path(document.slice(&span));
            let file_name = written.rsplit('/').next().unwrap_or_default();
            let location = document.location(span);
            if !links[..declared_count].iter().any(|link| link.location.contains(&location))
                && !written.starts_with('/')
                && entry.workspace.has_handoff_named(file_name)
                && let destination @ Destination::Handoff(_) = entry.follow_link(&written)
            {
                links.push(Link { location, destination, is_explicit: true });
            }
        }
    }
    for (location, file) in app::implicit_links(entry) {
        links.push(Link { location, destination: Destination::File(file), is_explicit: false });
    }
    links
}

/// Returns the link to the parent, those in the breadcrumb, and the rows of a pointer or an index.
fn declared_links(entry: Entry<'_>) -> Vec<Link<'_>> {
    let handoff = entry.handoff();
    let mut links = Vec::new();
    if let Some((parent, destination)) = handoff.parent.as_ref().zip(entry.parent_destination()) {
        links.push(Link { location: parent.location.clone(), destination, is_explicit: true });
    }
    for part in handoff.breadcrumb.iter().flat_map(|it| &it.parts).filter_map(BreadcrumbPart::file)
    {
        let destination = entry.follow_breadcrumb(&part.value);
        links.push(Link { location: part.location.clone(), destination, is_explicit: true });
    }
    for row in &handoff.entries {
        let target = row.path.as_ref().and_then(|path| entry.workspace.entry_for(path));
        links.push(Link {
            location: row.raw_path.location.clone(),
            destination: target.map_or(Destination::Missing, Destination::Handoff),
            is_explicit: handoff.kind.is_pointer_or_index(),
        });
    }
    links
}

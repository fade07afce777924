//! Hover and navigation, in byte offsets. It knows no protocol.

mod definition;
mod excerpt;
mod hover;
mod preview;
mod whereabouts;

pub use definition::{Definition, definition};
pub use hover::hover;

use crate::{
    app,
    model::{Crumb, Mention, Place},
    text::path::RepoPath,
    workspace::{Destination, Entry, Workspace},
};

/// What the cursor is on.
enum Pointed<'a> {
    Link(Place, Destination<'a>),
    Mention(Entry<'a>, &'a Mention),
}

fn pointed<'a>(workspace: &'a Workspace, path: &RepoPath, offset: usize) -> Option<Pointed<'a>> {
    let entry = workspace.owner(path)?;
    let handoff = entry.handoff();
    let is_here = |place: &Place| place.covers(path, offset);
    if let Some(field) =
        crate::reading::links::parent_field(&handoff.fields).filter(|field| is_here(&field.place))
    {
        return Some(Pointed::Link(field.place.clone(), entry.parent_destination()?));
    }
    if let Some(listed) = handoff.listed.iter().find(|listed| is_here(&listed.line)) {
        let target = listed.path.as_ref().and_then(|path| workspace.owner(path));
        return Some(Pointed::Link(
            listed.line.clone(),
            target.map_or(Destination::Missing, Destination::Handoff),
        ));
    }
    if let Some((place, file)) = app::links(entry).into_iter().find(|(place, _)| is_here(place)) {
        return Some(Pointed::Link(place, Destination::File(file)));
    }
    let crumbs = handoff.breadcrumb.iter().flat_map(|trail| &trail.crumbs);
    if let Some(crumb) = crumbs.filter_map(Crumb::file).find(|crumb| is_here(&crumb.place)) {
        return Some(Pointed::Link(crumb.place.clone(), entry.follow_crumb(&crumb.value)));
    }
    let mention =
        handoff.mentions.iter().filter(|m| is_here(&m.place)).min_by_key(|m| m.place.span.len())?;
    Some(match entry.follow(mention.target.text()) {
        other @ Destination::Handoff(_) if mention.target.text().ends_with(".md") => {
            Pointed::Link(mention.place.clone(), other)
        }
        _ => Pointed::Mention(entry, mention),
    })
}

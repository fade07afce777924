//! What the places in a handoff stand for.

use crate::{
    app,
    model::{Anchor, Crumb, Location, Mention},
    parse::links::{decode_path, find_markdown_names, parent_field},
    text::path::RepoPath,
    workspace::{Destination, Entry, Workspace},
};

pub struct Link<'a> {
    pub location: Location,
    pub destination: Destination<'a>,
    /// Whether the place is the file's name or path, and not just about it.
    pub is_explicit: bool,
}

pub enum CursorTarget<'a> {
    Link(Location, Destination<'a>),
    Mention(Entry<'a>, &'a Mention),
    /// Its id, or one that refers to it.
    Anchor(Entry<'a>, Location, &'a Anchor),
}

/// The parent, the breadcrumb, what a pointer or an index lists, any other name of a handoff, and
/// what the format adds.
pub fn collect_links(entry: Entry<'_>) -> Vec<Link<'_>> {
    let (handoff, workspace) = (entry.handoff(), entry.workspace);
    let spelled = |location: &Location, to| Link {
        location: location.clone(),
        destination: to,
        is_explicit: true,
    };
    let parent = handoff.parent.as_ref().zip(entry.parent_destination());
    let mut links: Vec<_> =
        parent.map(|(link, to)| spelled(&link.location, to)).into_iter().collect();
    let crumbs = handoff.breadcrumb.iter().flat_map(|trail| &trail.crumbs).filter_map(Crumb::file);
    links.extend(
        crumbs.map(|crumb| spelled(&crumb.location, entry.follow_breadcrumb(&crumb.value))),
    );
    links.extend(handoff.entries.iter().map(|listed| {
        let target = listed.path.as_ref().and_then(|path| workspace.entry_for(path));
        let link = spelled(
            &listed.raw_path.location,
            target.map_or(Destination::Missing, Destination::Handoff),
        );
        Link { is_explicit: handoff.kind.is_pointer_or_index(), ..link }
    }));
    let known = links.len();
    for document in &handoff.documents {
        for span in find_markdown_names(&document.text) {
            let (written, location) = (decode_path(document.slice(&span)), document.location(span));
            let is_known = links[..known].iter().any(|link| link.location.contains(&location));
            let file_name = written.rsplit('/').next().unwrap_or_default();
            if !is_known
                && !written.starts_with('/')
                && workspace.has_handoff_named(file_name)
                && let to @ Destination::Handoff(_) = entry.follow_link(&written)
            {
                links.push(spelled(&location, to));
            }
        }
    }
    let implied = app::implicit_links(entry).into_iter();
    links.extend(implied.map(|(location, file)| Link {
        location,
        destination: Destination::File(file),
        is_explicit: false,
    }));
    links
}

pub fn target_at<'a>(
    workspace: &'a Workspace,
    path: &RepoPath,
    offset: usize,
) -> Option<CursorTarget<'a>> {
    let entry = workspace.entry_for(path)?;
    let handoff = entry.handoff();
    let is_here = |location: &Location| location.contains_cursor(path, offset);
    if let Some(field) = parent_field(&handoff.fields).filter(|field| is_here(&field.location)) {
        return Some(CursorTarget::Link(field.location.clone(), entry.parent_destination()?));
    }
    let row = handoff.entries.iter().find(|listed| is_here(&listed.line));
    let is_meant = |link: &Link| {
        is_here(&link.location) || row.is_some_and(|it| it.raw_path.location == link.location)
    };
    if let Some(link) = collect_links(entry).into_iter().find(is_meant) {
        return Some(CursorTarget::Link(
            row.map_or(link.location, |row| row.line.clone()),
            link.destination,
        ));
    }
    let own = handoff.anchors.iter().map(|anchor| (anchor.id.location.clone(), anchor));
    if let Some((location, anchor)) =
        own.chain(handoff.anchor_references()).find(|(location, _)| is_here(location))
    {
        return Some(CursorTarget::Anchor(entry, location, anchor));
    }
    let mentions = handoff.mentions.iter().filter(|it| {
        is_here(&it.location) || it.line.as_ref().is_some_and(|line| is_here(&line.location))
    });
    Some(CursorTarget::Mention(entry, mentions.min_by_key(|mention| mention.location.span.len())?))
}

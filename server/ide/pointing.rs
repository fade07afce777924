//! What the places in a handoff stand for.

use crate::{
    app,
    model::{Anchor, Crumb, Mention, Place},
    reading::links::{decoded, markdown_names, parent_field},
    text::path::RepoPath,
    workspace::{Destination, Entry, Workspace},
};

pub struct Link<'a> {
    pub place: Place,
    pub to: Destination<'a>,
    /// Whether the place is the file's name or path, and not just about it.
    pub is_spelled: bool,
}

pub enum Pointed<'a> {
    Link(Place, Destination<'a>),
    Mention(Entry<'a>, &'a Mention),
    /// Its id, or one that refers to it.
    Anchor(Entry<'a>, Place, &'a Anchor),
}

/// The parent, the breadcrumb, what a pointer or an index lists, any other name of a handoff, and
/// what the format adds.
pub fn links(entry: Entry<'_>) -> Vec<Link<'_>> {
    let (handoff, workspace) = (entry.handoff(), entry.workspace);
    let spelled = |place: &Place, to| Link { place: place.clone(), to, is_spelled: true };
    let parent = handoff.parent.as_ref().zip(entry.parent_destination());
    let mut links: Vec<_> = parent.map(|(link, to)| spelled(&link.place, to)).into_iter().collect();
    let crumbs = handoff.breadcrumb.iter().flat_map(|trail| &trail.crumbs).filter_map(Crumb::file);
    links.extend(crumbs.map(|crumb| spelled(&crumb.place, entry.follow_crumb(&crumb.value))));
    links.extend(handoff.listed.iter().map(|listed| {
        let target = listed.path.as_ref().and_then(|path| workspace.owner(path));
        let link = spelled(
            &listed.written.place,
            target.map_or(Destination::Missing, Destination::Handoff),
        );
        Link { is_spelled: handoff.kind.is_register(), ..link }
    }));
    let known = links.len();
    for document in &handoff.documents {
        for span in markdown_names(&document.text) {
            let (written, place) = (decoded(document.slice(&span)), document.place(span));
            let is_known = links[..known].iter().any(|link| link.place.contains(&place));
            let file_name = written.rsplit('/').next().unwrap_or_default();
            if !is_known
                && !written.starts_with('/')
                && workspace.has_handoff_called(file_name)
                && let to @ Destination::Handoff(_) = entry.follow(&written)
            {
                links.push(spelled(&place, to));
            }
        }
    }
    let implied = app::links(entry).into_iter();
    links.extend(implied.map(|(place, file)| Link {
        place,
        to: Destination::File(file),
        is_spelled: false,
    }));
    links
}

pub fn pointed<'a>(
    workspace: &'a Workspace,
    path: &RepoPath,
    offset: usize,
) -> Option<Pointed<'a>> {
    let entry = workspace.owner(path)?;
    let handoff = entry.handoff();
    let is_here = |place: &Place| place.covers(path, offset);
    if let Some(field) = parent_field(&handoff.fields).filter(|field| is_here(&field.place)) {
        return Some(Pointed::Link(field.place.clone(), entry.parent_destination()?));
    }
    let row = handoff.listed.iter().find(|listed| is_here(&listed.line));
    let is_meant =
        |link: &Link| is_here(&link.place) || row.is_some_and(|it| it.written.place == link.place);
    if let Some(link) = links(entry).into_iter().find(is_meant) {
        return Some(Pointed::Link(row.map_or(link.place, |row| row.line.clone()), link.to));
    }
    let own = handoff.anchors.iter().map(|anchor| (anchor.id.place.clone(), anchor));
    if let Some((place, anchor)) = own.chain(handoff.citations()).find(|(place, _)| is_here(place))
    {
        return Some(Pointed::Anchor(entry, place, anchor));
    }
    let mentions = handoff.mentions.iter().filter(|it| {
        is_here(&it.place) || it.line.as_ref().is_some_and(|line| is_here(&line.place))
    });
    Some(Pointed::Mention(entry, mentions.min_by_key(|mention| mention.place.span.len())?))
}

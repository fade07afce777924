//! Finds where a link, a path, a name or an id leads.

use super::{
    cursor::{Cursor, CursorTarget},
    links::collect_links,
};
use crate::{
    code::SymbolRef,
    model::{Anchor, Certainty, Location, Mention},
    repo::{CancelToken, Occurrence},
    text::{Span, path::RepoPath, regex},
    workspace::{Destination, Entry},
};

pub struct Definition {
    pub path: RepoPath,
    /// The zero-based line number.
    pub line: usize,
    /// The text before the definition on its line, from which the caller computes the column.
    pub line_prefix: String,
}

impl Definition {
    fn new(path: &RepoPath, line: usize, line_prefix: &str) -> Self {
        Self { path: path.clone(), line, line_prefix: line_prefix.to_owned() }
    }

    fn of_link(destination: Destination) -> Option<Self> {
        match destination {
            Destination::Handoff(handoff) => Some(Self::new(handoff.path(), 0, "")),
            Destination::File(file) => Some(Self::new(&file, 0, "")),
            Destination::Missing => None,
        }
    }

    fn of_anchor(handoff: Entry, anchor: &Anchor) -> Self {
        let (document, start) = (handoff.main_document(), anchor.id.location.span.start);
        Self::new(&document.path, document.lines.line_of(start), document.line_prefix(start))
    }

    fn of_mention(handoff: Entry, mention: &Mention) -> Option<Self> {
        let SymbolRef::Path(partial) = &mention.target else {
            let best = ranked_occurrences(handoff, mention).into_iter().next()?;
            return Some(Self::new(&best.path, best.line - 1, best.text.get(..best.column)?));
        };
        let work_tree = &handoff.workspace.repo.work_tree;
        let exists = |path: &RepoPath| work_tree.listing.get(path).is_some();
        let relative = || handoff.path().parent().join(partial).filter(exists);
        let line = mention.line.as_ref().map_or(0, |line| line.value.saturating_sub(1));
        Some(Self::new(&work_tree.unique_file(partial).or_else(relative)?, line, ""))
    }
}

pub fn definition(cursor: Cursor) -> Option<Definition> {
    match cursor.target()? {
        CursorTarget::Link(_, destination) => Definition::of_link(destination),
        CursorTarget::Mention(mention) => Definition::of_mention(cursor.handoff, mention),
        CursorTarget::Anchor(_, anchor) => Some(Definition::of_anchor(cursor.handoff, anchor)),
    }
}

/// Returns the occurrences of a name, best match first. It prefers the file that the handoff names,
/// then a file that defines the `Type` of `Type.name`, and then a definition.
pub fn ranked_occurrences(handoff: Entry, mention: &Mention) -> Vec<Occurrence> {
    let work_tree = &handoff.workspace.repo.work_tree;
    let prefix = handoff.document(&mention.location).line_prefix(mention.location.span.start);
    let owner = regex!(r"([A-Za-z0-9_]+)(?:\.|::|#|->)$").captures(prefix);
    let owners = owner.as_ref().map(|owner| work_tree.occurrences(&owner[1])).unwrap_or_default();
    let mut occurrences = work_tree.occurrences(mention.target.text());
    occurrences.sort_by_key(|Occurrence { path, is_definition, .. }| {
        let is_named_file = mention.claimed_file.iter().any(|file| path.match_end(file).is_some());
        let is_owner_file = owners.iter().any(|owner| owner.path == *path && owner.is_definition)
            || owner.as_ref().is_some_and(|owner| path.file_stem() == &owner[1]);
        (!is_named_file, !is_owner_file, !is_definition)
    });
    occurrences
}

/// Returns the clickable spans in one file of a handoff, with their targets. A code name gets
/// `None`, because finding it means searching all the code. Call [`definition`] when it is clicked.
pub fn document_links(
    handoff: Entry,
    path: &RepoPath,
    cancel: &CancelToken,
) -> Vec<(Span, Option<Definition>)> {
    let mut links: Vec<(Location, _)> = Vec::new();
    for link in collect_links(handoff).into_iter().filter(|link| link.is_explicit) {
        if let Some(definition) = Definition::of_link(link.destination) {
            links.push((link.location, Some(definition)));
        }
    }
    for (location, anchor) in handoff.anchor_references() {
        links.push((location, Some(Definition::of_anchor(handoff, anchor))));
    }
    let targets = handoff.mentions().iter().map(|mention| &mention.target);
    let names: Vec<_> = targets.filter(|it| it.is_name()).map(SymbolRef::text).collect();
    let work_tree = &handoff.workspace.repo.work_tree;
    let missing = work_tree.missing_from_code(&names, cancel).unwrap_or(names.clone());
    let link_count = links.len();
    for mention in handoff.mentions() {
        let mut location = mention.location.clone();
        if let Some(line) = &mention.line {
            location.span.end = line.location.span.end;
        }
        if links[..link_count].iter().any(|(link, _)| link.contains(&location)) {
            continue;
        }
        if !mention.target.is_name() {
            links.extend(Definition::of_mention(handoff, mention).map(|it| (location, Some(it))));
        } else if mention.certainty == Certainty::Explicit
            && !missing.contains(&mention.target.text())
        {
            links.push((location, None));
        }
    }
    links.retain(|(location, _)| location.path == *path);
    links.into_iter().map(|(location, definition)| (location.span, definition)).collect()
}

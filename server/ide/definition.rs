//! Where a link, a path, a name or an id leads.

use super::{
    occurrences::ranked_occurrences,
    targets::{CursorTarget, collect_links, target_at},
};
use crate::{
    code::SymbolRef,
    model::{Anchor, Certainty, Location, Mention},
    repo::CancelToken,
    text::{Span, path::RepoPath},
    workspace::{Destination, Entry, Workspace},
};

pub struct Definition {
    pub path: RepoPath,
    /// From 0.
    pub line: usize,
    /// The text of that line up to the place, for the protocol to count in its own units.
    pub line_prefix: String,
}

fn definition_at_line(path: RepoPath, line: usize) -> Definition {
    Definition { path, line, line_prefix: String::new() }
}

fn link_definition(to: Destination) -> Option<Definition> {
    match to {
        Destination::Handoff(other) => Some(definition_at_line(other.path().clone(), 0)),
        Destination::File(file) => Some(definition_at_line(file, 0)),
        Destination::Missing => None,
    }
}

fn anchor_definition(handoff: Entry, anchor: &Anchor) -> Definition {
    let (document, start) = (handoff.main_document(), anchor.id.location.span.start);
    let before = document.text[document.lines.span_at(start).start..start].to_owned();
    Definition {
        line_prefix: before,
        ..definition_at_line(document.path.clone(), document.lines.line_of(start))
    }
}

fn mention_definition(handoff: Entry, mention: &Mention) -> Option<Definition> {
    let work_tree = &handoff.workspace.repo.work_tree;
    match &mention.target {
        SymbolRef::Path(partial) => {
            let beside = || {
                handoff
                    .path()
                    .parent()
                    .join(partial)
                    .filter(|it| work_tree.listing.get(it).is_some())
            };
            let line = mention.line.as_ref().map_or(0, |line| line.value.saturating_sub(1));
            Some(definition_at_line(work_tree.unique_file(partial).or_else(beside)?, line))
        }
        SymbolRef::Name(_) => {
            let best = ranked_occurrences(work_tree, &handoff, mention).into_iter().next()?;
            let before = best.text.get(..best.column)?.to_owned();
            Some(Definition { line_prefix: before, ..definition_at_line(best.path, best.line - 1) })
        }
    }
}

pub fn definition(workspace: &Workspace, path: &RepoPath, offset: usize) -> Option<Definition> {
    match target_at(workspace, path, offset)? {
        CursorTarget::Link(_, to) => link_definition(to),
        CursorTarget::Mention(handoff, mention) => mention_definition(handoff, mention),
        CursorTarget::Anchor(handoff, _, anchor) => Some(anchor_definition(handoff, anchor)),
    }
}

/// What leads somewhere in one file of a handoff. Finding a name takes a search of all the code,
/// so where that leads is left to `definition`.
pub fn document_links(
    handoff: Entry,
    path: &RepoPath,
    cancel: &CancelToken,
) -> Vec<(Span, Option<Definition>)> {
    let spelled = collect_links(handoff).into_iter().filter(|link| link.is_explicit);
    let mut all: Vec<(Location, _)> = spelled
        .filter_map(|it| Some((it.location, Some(link_definition(it.destination)?))))
        .collect();
    all.extend(
        handoff
            .anchor_references()
            .into_iter()
            .map(|(location, it)| (location, Some(anchor_definition(handoff, it)))),
    );
    let is_name = |it: &&Mention| matches!(it.target, SymbolRef::Name(_));
    let names: Vec<_> =
        handoff.mentions.iter().filter(is_name).map(|it| it.target.text()).collect();
    let lacking =
        handoff.workspace.repo.work_tree.missing_from_code(&names, cancel).unwrap_or(names.clone());
    let known = all.len();
    for mention in &handoff.mentions {
        let mut location = mention.location.clone();
        location.span.end =
            mention.line.as_ref().map_or(location.span.end, |line| line.location.span.end);
        let is_there = || {
            mention.certainty == Certainty::Explicit && !lacking.contains(&mention.target.text())
        };
        match mention.target {
            _ if all[..known].iter().any(|(link, _)| link.contains(&location)) => {}
            SymbolRef::Name(_) => all.extend(is_there().then_some((location, None))),
            SymbolRef::Path(_) => {
                all.extend(mention_definition(handoff, mention).map(|to| (location, Some(to))))
            }
        }
    }
    all.into_iter()
        .filter(|(location, _)| location.path == *path)
        .map(|(location, to)| (location.span, to))
        .collect()
}

//! Where a link, a path, a name or an id leads.

use super::{
    pointing::{Pointed, links, pointed},
    whereabouts::occurrences,
};
use crate::{
    model::{Anchor, Certainty, Mention, Place, Target},
    text::{Span, path::RepoPath},
    workspace::{Destination, Entry, Workspace},
};

pub struct Definition {
    pub path: RepoPath,
    /// From 0.
    pub line: usize,
    /// The text of that line up to the place, for the protocol to count in its own units.
    pub before: String,
}

fn at_line(path: RepoPath, line: usize) -> Definition {
    Definition { path, line, before: String::new() }
}

fn of_link(to: Destination) -> Option<Definition> {
    match to {
        Destination::Handoff(other) => Some(at_line(other.path().clone(), 0)),
        Destination::File(file) => Some(at_line(file, 0)),
        Destination::Missing => None,
    }
}

fn of_anchor(handoff: Entry, anchor: &Anchor) -> Definition {
    let (document, start) = (handoff.first(), anchor.id.place.span.start);
    let before = document.text[document.lines.around(start).start..start].to_owned();
    Definition { before, ..at_line(document.path.clone(), document.lines.index_of(start)) }
}

fn of_mention(handoff: Entry, mention: &Mention) -> Option<Definition> {
    let work_tree = &handoff.workspace.repo.work_tree;
    match &mention.target {
        Target::Path(partial) => {
            let beside = || {
                handoff
                    .path()
                    .folder()
                    .join(partial)
                    .filter(|it| work_tree.listing.get(it).is_some())
            };
            let line = mention.line.as_ref().map_or(0, |line| line.value.saturating_sub(1));
            Some(at_line(work_tree.only_file(partial).or_else(beside)?, line))
        }
        Target::Name(_) => {
            let best = occurrences(work_tree, &handoff, mention).into_iter().next()?;
            let before = best.text.get(..best.column)?.to_owned();
            Some(Definition { before, ..at_line(best.path, best.line - 1) })
        }
    }
}

pub fn definition(workspace: &Workspace, path: &RepoPath, offset: usize) -> Option<Definition> {
    match pointed(workspace, path, offset)? {
        Pointed::Link(_, to) => of_link(to),
        Pointed::Mention(handoff, mention) => of_mention(handoff, mention),
        Pointed::Anchor(handoff, _, anchor) => Some(of_anchor(handoff, anchor)),
    }
}

/// What leads somewhere in one file of a handoff. Finding a name takes a search of all the code,
/// so where that leads is left to `definition`.
pub fn document_links(handoff: Entry, path: &RepoPath) -> Vec<(Span, Option<Definition>)> {
    let spelled = links(handoff).into_iter().filter(|link| link.is_spelled);
    let mut all: Vec<(Place, _)> =
        spelled.filter_map(|it| Some((it.place, Some(of_link(it.to)?)))).collect();
    all.extend(
        handoff.citations().into_iter().map(|(place, it)| (place, Some(of_anchor(handoff, it)))),
    );
    let is_name = |it: &&Mention| matches!(it.target, Target::Name(_));
    let names: Vec<_> =
        handoff.mentions.iter().filter(is_name).map(|it| it.target.text()).collect();
    let lacking = handoff.workspace.repo.work_tree.lacking(&names).unwrap_or(names.clone());
    let known = all.len();
    for mention in &handoff.mentions {
        let mut place = mention.place.clone();
        place.span.end = mention.line.as_ref().map_or(place.span.end, |line| line.place.span.end);
        let is_there = || {
            mention.certainty == Certainty::Deliberate && !lacking.contains(&mention.target.text())
        };
        match mention.target {
            _ if all[..known].iter().any(|(link, _)| link.contains(&place)) => {}
            Target::Name(_) => all.extend(is_there().then_some((place, None))),
            Target::Path(_) => all.extend(of_mention(handoff, mention).map(|to| (place, Some(to)))),
        }
    }
    all.into_iter()
        .filter(|(place, _)| place.path == *path)
        .map(|(place, to)| (place.span, to))
        .collect()
}

//! Where a link, a path or a name leads.

use super::{Pointed, pointed, whereabouts::occurrences};
use crate::{
    model::Target,
    text::path::RepoPath,
    workspace::{Destination, Workspace},
};

pub struct Definition {
    pub path: RepoPath,
    /// From 0.
    pub line: usize,
    /// The text of that line up to the place, for the protocol to count in its own units.
    pub before: String,
}

pub fn definition(workspace: &Workspace, path: &RepoPath, offset: usize) -> Option<Definition> {
    let at_line = |path, line| Definition { path, line, before: String::new() };
    let work_tree = &workspace.repo.work_tree;
    match pointed(workspace, path, offset)? {
        Pointed::Link(_, Destination::Handoff(other)) => Some(at_line(other.path().clone(), 0)),
        Pointed::Link(_, Destination::File(file)) => Some(at_line(file, 0)),
        Pointed::Link(_, Destination::Missing) => None,
        Pointed::Mention(handoff, mention) => match &mention.target {
            Target::Path(partial) => {
                let line = mention.line.as_ref().map_or(0, |line| line.value.saturating_sub(1));
                Some(at_line(work_tree.only_file(partial)?, line))
            }
            Target::Name(_) => {
                let best = occurrences(work_tree, &handoff, mention).into_iter().next()?;
                Some(Definition {
                    before: best.text.get(..best.column)?.to_owned(),
                    ..at_line(best.path, best.line - 1)
                })
            }
        },
    }
}

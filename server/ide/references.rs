//! Finds the references to a handoff, a path, a name or an id.

use super::{
    cursor::{Cursor, CursorTarget},
    links::collect_links,
};
use crate::{
    code::SymbolRef,
    model::{Location, Mention},
    workspace::{Destination, Entry, Workspace},
};

/// Returns the references to the target under the cursor, or to the handoff if there is no target.
pub fn references(cursor: Cursor, include_declaration: bool) -> Vec<Location> {
    let (handoff, workspace) = (cursor.handoff, cursor.handoff.workspace);
    let (declaration, uses) = match cursor.target() {
        Some(CursorTarget::Mention(mention)) => return mentions_of(workspace, &mention.target),
        Some(CursorTarget::Link(_, Destination::File(file))) => {
            return mentions_of(workspace, &SymbolRef::Path(file.to_string()));
        }
        Some(CursorTarget::Link(_, Destination::Missing)) => return Vec::new(),
        Some(CursorTarget::Anchor(_, anchor)) => {
            let uses = handoff.anchor_references().into_iter().filter(|(_, it)| it.id == anchor.id);
            (anchor.id.location.clone(), uses.map(|(location, _)| location).collect())
        }
        Some(CursorTarget::Link(_, Destination::Handoff(to))) => {
            (to.title_location(), links_to(to))
        }
        None => (handoff.title_location(), links_to(handoff)),
    };
    include_declaration.then_some(declaration).into_iter().chain(uses).collect()
}

fn links_to(handoff: Entry) -> Vec<Location> {
    let all_links = handoff.workspace.all_entries().flat_map(collect_links);
    all_links
        .filter(|link| matches!(link.destination, Destination::Handoff(to) if to == handoff))
        .map(|link| link.location)
        .collect()
}

/// Returns the mentions of `target` in all handoffs. Paths match if they resolve to the same file.
fn mentions_of(workspace: &Workspace, target: &SymbolRef) -> Vec<Location> {
    let resolve = |path: &str| workspace.repo.work_tree.unique_file(path);
    let file = if target.is_name() { None } else { resolve(target.text()) };
    let is_match = |mention: &&Mention| match (&mention.target, &file) {
        (SymbolRef::Path(partial), Some(path)) => {
            path.as_str().ends_with(partial) && resolve(partial) == file
        }
        (other, _) => other == target,
    };
    let mentions = workspace.entries().flat_map(|entry| entry.handoff().mentions());
    mentions.filter(is_match).map(|mention| mention.location.clone()).collect()
}

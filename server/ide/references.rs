//! Which handoffs mention a name, or lead to a handoff.

use super::targets::{CursorTarget, collect_links, target_at};
use crate::{
    code::SymbolRef,
    model::{Location, Mention},
    text::path::RepoPath,
    workspace::{Destination, Entry, Workspace},
};

/// Anywhere but on a name, a path, a link or an id, the handoff itself is meant.
pub fn references(
    workspace: &Workspace,
    path: &RepoPath,
    offset: usize,
    with_declaration: bool,
) -> Vec<Location> {
    let (declaration, uses) = match (target_at(workspace, path, offset), workspace.entry_for(path))
    {
        (Some(CursorTarget::Mention(_, mention)), _) => {
            (None, mentions_of(workspace, &mention.target))
        }
        (Some(CursorTarget::Link(_, Destination::File(file))), _) => {
            (None, mentions_of(workspace, &SymbolRef::Path(file.to_string())))
        }
        (Some(CursorTarget::Anchor(handoff, _, anchor)), _) => {
            let own = handoff.anchor_references().into_iter().filter(|(_, it)| it.id == anchor.id);
            (Some(anchor.id.location.clone()), own.map(|(location, _)| location).collect())
        }
        (Some(CursorTarget::Link(_, Destination::Handoff(handoff))), _) | (None, Some(handoff)) => {
            (Some(handoff.title_location()), links_to(handoff))
        }
        _ => (None, Vec::new()),
    };
    declaration.filter(|_| with_declaration).into_iter().chain(uses).collect()
}

fn links_to(handoff: Entry) -> Vec<Location> {
    let all = handoff.workspace.all_entries().flat_map(collect_links);
    all.filter(|link| matches!(link.destination, Destination::Handoff(to) if to == handoff))
        .map(|link| link.location)
        .collect()
}

/// A path counts however much of it is written.
fn mentions_of(workspace: &Workspace, target: &SymbolRef) -> Vec<Location> {
    let work_tree = &workspace.repo.work_tree;
    let file = matches!(target, SymbolRef::Path(_))
        .then(|| work_tree.unique_file(target.text()))
        .flatten();
    let is_same = |mention: &&Mention| match (&mention.target, &file) {
        (SymbolRef::Path(partial), Some(file)) => {
            file.as_str().ends_with(partial)
                && work_tree.unique_file(partial).as_ref() == Some(file)
        }
        (other, _) => other == target,
    };
    let all = workspace.entries().flat_map(|entry| &entry.handoff().mentions);
    all.filter(is_same).map(|mention| mention.location.clone()).collect()
}

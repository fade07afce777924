//! Which handoffs mention a name, or lead to a handoff.

use super::pointing::{Pointed, links, pointed};
use crate::{
    model::{Mention, Place, Target},
    text::path::RepoPath,
    workspace::{Destination, Entry, Workspace},
};

/// Anywhere but on a name, a path, a link or an id, the handoff itself is meant.
pub fn references(
    workspace: &Workspace,
    path: &RepoPath,
    offset: usize,
    with_declaration: bool,
) -> Vec<Place> {
    let (declaration, uses) = match (pointed(workspace, path, offset), workspace.owner(path)) {
        (Some(Pointed::Mention(_, mention)), _) => (None, mentions_of(workspace, &mention.target)),
        (Some(Pointed::Link(_, Destination::File(file))), _) => {
            (None, mentions_of(workspace, &Target::Path(file.to_string())))
        }
        (Some(Pointed::Anchor(handoff, _, anchor)), _) => {
            let own = handoff.citations().into_iter().filter(|(_, it)| it.id == anchor.id);
            (Some(anchor.id.place.clone()), own.map(|(place, _)| place).collect())
        }
        (Some(Pointed::Link(_, Destination::Handoff(handoff))), _) | (None, Some(handoff)) => {
            (Some(handoff.headline()), links_to(handoff))
        }
        _ => (None, Vec::new()),
    };
    declaration.filter(|_| with_declaration).into_iter().chain(uses).collect()
}

fn links_to(handoff: Entry) -> Vec<Place> {
    let all = handoff.workspace.everything().flat_map(links);
    all.filter(|link| matches!(link.to, Destination::Handoff(to) if to == handoff))
        .map(|link| link.place)
        .collect()
}

/// A path counts however much of it is written.
fn mentions_of(workspace: &Workspace, target: &Target) -> Vec<Place> {
    let work_tree = &workspace.repo.work_tree;
    let file =
        matches!(target, Target::Path(_)).then(|| work_tree.only_file(target.text())).flatten();
    let is_same = |mention: &&Mention| match (&mention.target, &file) {
        (Target::Path(partial), Some(file)) => {
            file.as_str().ends_with(partial) && work_tree.only_file(partial).as_ref() == Some(file)
        }
        (other, _) => other == target,
    };
    let all = workspace.entries().flat_map(|entry| &entry.handoff().mentions);
    all.filter(is_same).map(|mention| mention.place.clone()).collect()
}

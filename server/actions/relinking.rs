//! Keeps relative links true when handoffs move.

use std::collections::BTreeMap;

use crate::{
    edit::{Change, Splice, apply},
    model::{Document, Handoff},
    reading::links,
    text::{Span, markdown::InlineKind, path::RepoPath},
    workspace::Workspace,
};

/// The new path of each file that moves.
pub type Moves = BTreeMap<RepoPath, RepoPath>;

/// The moves, and then the edits to the handoffs that link to a moved file or were moved.
pub fn changes(workspace: &Workspace, moves: &Moves) -> Vec<Change> {
    let mut changes: Vec<_> = moves
        .iter()
        .map(|(from, to)| Change::Move { from: from.clone(), to: to.clone() })
        .collect();
    for handoff in workspace.entries() {
        for document in &handoff.documents {
            let splices = splices(workspace, &handoff, document, moves);
            if !splices.is_empty() {
                let path = moves.get(&document.path).unwrap_or(&document.path).clone();
                changes.push(Change::Edit {
                    path,
                    old: document.text.clone(),
                    new: apply(&document.text, &splices),
                });
            }
        }
    }
    changes
}

fn splices(
    workspace: &Workspace,
    handoff: &Handoff,
    document: &Document,
    moves: &Moves,
) -> Vec<Splice> {
    let inlines = document.outline.blocks.iter().flat_map(|block| &block.inlines);
    let mut paths: BTreeMap<usize, (Span, bool)> = BTreeMap::new();
    // A bare name is found wherever the file is, so only a path needs to change.
    let parent = handoff
        .parent
        .iter()
        .filter(|link| link.target.as_ref().is_some_and(|target| target.contains('/')))
        .map(|link| &link.place);
    let climbing = handoff
        .mentions
        .iter()
        .map(|mention| &mention.place)
        .filter(|place| handoff.text(place).starts_with("../"));
    for place in parent.chain(climbing).filter(|place| place.path == document.path) {
        paths.insert(place.span.start, (place.span.clone(), false));
    }
    for link in inlines.filter(|inline| inline.kind == InlineKind::Destination) {
        let length = document.slice(&link.span).find(['#', '?']).unwrap_or(link.span.len());
        paths.insert(link.span.start, (link.span.start..link.span.start + length, true));
    }
    let (old_folder, new_folder) =
        (document.path.folder(), moves.get(&document.path).unwrap_or(&document.path).folder());
    let splice = |(span, is_link): (Span, bool)| {
        let written = links::decoded(document.slice(&span));
        let is_there = |path: &RepoPath| {
            !written.is_empty()
                && !written.starts_with('/')
                && workspace.repo.work_tree.exists(path)
        };
        let new = match old_folder.join(&written).filter(is_there) {
            Some(target) => {
                let target = moves.get(&target).unwrap_or(&target);
                (new_folder.join(&written).as_ref() != Some(target))
                    .then(|| target.relative_to(&new_folder))?
            }
            None => moves.get(&RepoPath::default().join(&written)?)?.to_string(),
        };
        Some(Splice::replace(span, if is_link { links::encoded(&new) } else { new }))
    };
    paths.into_values().filter_map(splice).collect()
}

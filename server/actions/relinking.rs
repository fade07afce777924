//! Keeps links true when handoffs move.

use std::collections::BTreeMap;

use crate::{
    edit::{Change, Splice, apply},
    model::Document,
    reading::links,
    text::{Span, markdown::InlineKind, path::RepoPath, regex},
    workspace::Workspace,
};

/// The new path of each file that moves.
pub type Moves = BTreeMap<RepoPath, RepoPath>;

/// The moves, and then the edits to the Markdown files that link to a moved file or were moved.
pub fn changes(workspace: &Workspace, moves: &Moves) -> Vec<Change> {
    let mut changes: Vec<_> = moves
        .iter()
        .map(|(from, to)| Change::Move { from: from.clone(), to: to.clone() })
        .collect();
    let work_tree = &workspace.repo.work_tree;
    let others = work_tree
        .listing
        .files
        .iter()
        .map(|file| &file.path)
        .filter(|path| path.is_markdown() && workspace.owner(path).is_none());
    let names_one = |text: &String| {
        moves.keys().any(|path| {
            text.contains(&links::encoded(path.file_name())) || text.contains(path.file_name())
        })
    };
    let others: Vec<_> = others
        .filter_map(|path| {
            Some(Document::new(path.clone(), work_tree.text(path).filter(names_one)?))
        })
        .collect();
    let handoffs = workspace.entries().flat_map(|entry| &entry.handoff().documents);
    for document in handoffs.map(|document| &**document).chain(&others) {
        let splices = splices(workspace, document, moves);
        if !splices.is_empty() {
            let path = moves.get(&document.path).unwrap_or(&document.path).clone();
            changes.push(Change::Edit {
                path,
                old: document.text.clone(),
                new: apply(&document.text, &splices),
            });
        }
    }
    changes
}

/// For a report.
pub fn edited(changes: &[Change]) -> String {
    let edits = changes.iter().filter(|change| matches!(change, Change::Edit { .. }));
    edits.map(|change| format!("\nUpdated the links in {}", change.path())).collect()
}

/// Of links, images, link definitions and HTML attributes. What stands in code is no link.
fn destinations(document: &Document) -> impl Iterator<Item = Span> {
    let pattern = regex!(
        r#"(?xm)(?:\]\(|^\ {0,3}\[[^\]\n]+\]:[\ \t]*)(?:<([^<>\#?\n]+)|([^\s()<>\#?]+))
          |(?:href|src)=["']([^"'\#?\n]+)"#
    );
    let is_code = |at: usize| {
        let mut inlines = document
            .outline
            .blocks_in(&(0..at + 1))
            .last()
            .into_iter()
            .flat_map(|block| &block.inlines);
        document.outline.is_fenced(at)
            || inlines.any(|inline| inline.kind == InlineKind::Code && inline.span.contains(&at))
    };
    let found = pattern
        .captures_iter(&document.text)
        .filter_map(|found| Some(found.iter().skip(1).flatten().next()?.range()));
    found.filter(move |span| !is_code(span.start))
}

fn splices(workspace: &Workspace, document: &Document, moves: &Moves) -> Vec<Splice> {
    // A bare name is found wherever the file is, so only a parent that is a path needs to change.
    let parent = workspace.owner(&document.path).and_then(|entry| entry.handoff().parent.as_ref());
    let parent = parent.filter(|link| {
        link.place.path == document.path
            && link.target.as_ref().is_some_and(|target| target.contains('/'))
    });
    let mut paths: BTreeMap<_, _> = parent
        .iter()
        .map(|link| (link.place.span.start, (link.place.span.clone(), false)))
        .collect();
    paths.extend(destinations(document).map(|span| (span.start, (span, true))));

    let (old_folder, new_folder) =
        (document.path.folder(), moves.get(&document.path).unwrap_or(&document.path).folder());
    let splice = |(span, is_link): (Span, bool)| {
        let written = links::decoded(document.slice(&span));
        let is_there =
            |path: &RepoPath| !written.starts_with('/') && workspace.repo.work_tree.exists(path);
        let new = match old_folder.join(&written).filter(is_there) {
            Some(target) => {
                let target = moves.get(&target).unwrap_or(&target);
                let new = (new_folder.join(&written).as_ref() != Some(target))
                    .then(|| target.relative_to(&new_folder))?;
                new + if written.ends_with('/') { "/" } else { "" }
            }
            None => format!(
                "{}{}",
                if written.starts_with('/') { "/" } else { "" },
                moves.get(&RepoPath::default().join(&written)?)?
            ),
        };
        Some(Splice::replace(span, if is_link { links::encoded(&new) } else { new }))
    };
    paths.into_values().filter_map(splice).collect()
}

//! A handoff is renamed in the text, or in the editor's list of files.

use std::{collections::BTreeMap, path::PathBuf};

use anyhow::{Context, Result};
use tower_lsp::lsp_types::{FileRename, Position, PrepareRenameResponse, Url};

use super::{documents::file_path, edits::EditBuilder, session::Session, view::View};
use crate::{actions::relink::Moves, ide, text::path::RepoPath, workspace::absolutize};

pub fn prepare(view: &View, path: &RepoPath, position: Position) -> Option<PrepareRenameResponse> {
    let (location, handoff) =
        ide::rename_target(&view.project.workspace, path, view.offset(path, position)?)?;
    let placeholder = handoff.path().file_name().to_owned();
    Some(PrepareRenameResponse::RangeWithPlaceholder { range: view.range(&location)?, placeholder })
}

fn add_link_edits(edits: &mut EditBuilder, view: &View, moves: &Moves) {
    for (document, splices) in
        ide::relink_edits(&view.project.workspace, &view.snapshot.buffers(), moves)
    {
        edits.add(view, &document, &splices);
    }
}

/// `None` where the cursor is on nothing of ours.
pub fn rename(
    view: &View,
    path: &RepoPath,
    position: Position,
    name: &str,
) -> Option<Result<EditBuilder>> {
    let (_, handoff) =
        ide::rename_target(&view.project.workspace, path, view.offset(path, position)?)?;
    Some(ide::plan_rename(handoff, name).and_then(|moves| {
        let mut edits = EditBuilder::default();
        add_link_edits(&mut edits, view, &moves);
        let uris = moves.iter().map(|(from, to)| view.uri(from).zip(view.uri(to)));
        edits.renames = uris.collect::<Option<_>>().context("it has no URI")?;
        Ok(edits)
    }))
}

/// Blocks. The client moves the files itself.
pub fn will_rename(session: &Session, files: &[FileRename]) -> EditBuilder {
    let path_of = |uri: &str| absolutize(&file_path(&Url::parse(uri).ok()?)?).ok();
    let mut by_root: BTreeMap<PathBuf, Moves> = BTreeMap::new();
    for (from, to) in
        files.iter().filter_map(|file| path_of(&file.old_uri).zip(path_of(&file.new_uri)))
    {
        let root = session.find_root(&from);
        let both = RepoPath::from_absolute(&root, &from).zip(RepoPath::from_absolute(&root, &to));
        by_root.entry(root).or_default().extend(both);
    }
    let mut edits = EditBuilder::default();
    session.projects.invalidate();
    for (root, mut moves) in by_root {
        let view = session.load_view(session.documents.snapshot(&root));
        if session.features().renames_files {
            let parts = ide::sibling_moves(&view.project.workspace, &moves);
            edits
                .renames
                .extend(parts.iter().filter_map(|(from, to)| view.uri(from).zip(view.uri(to))));
            moves.extend(parts);
        }
        add_link_edits(&mut edits, &view, &moves);
    }
    edits
}

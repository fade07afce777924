//! A handoff is renamed in the text, or in the editor's list of files.

use std::{collections::BTreeMap, path::PathBuf};

use anyhow::{Context, Result};
use tower_lsp::lsp_types::{FileRename, Position, PrepareRenameResponse, Url};

use super::{documents::file_path, edits::Edits, session::Session, view::View};
use crate::{actions::relinking::Moves, ide, text::path::RepoPath, workspace::anchored};

pub fn prepare(view: &View, path: &RepoPath, position: Position) -> Option<PrepareRenameResponse> {
    let (place, handoff) =
        ide::renamable(&view.project.workspace, path, view.offset(path, position)?)?;
    let placeholder = handoff.path().file_name().to_owned();
    Some(PrepareRenameResponse::RangeWithPlaceholder { range: view.range(&place)?, placeholder })
}

fn relink(edits: &mut Edits, view: &View, moves: &Moves) {
    for (document, splices) in
        ide::relinked(&view.project.workspace, &view.snapshot.buffers(), moves)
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
) -> Option<Result<Edits>> {
    let (_, handoff) = ide::renamable(&view.project.workspace, path, view.offset(path, position)?)?;
    Some(ide::renamed(handoff, name).and_then(|moves| {
        let mut edits = Edits::default();
        relink(&mut edits, view, &moves);
        let uris = moves.iter().map(|(from, to)| view.uri(from).zip(view.uri(to)));
        edits.renames = uris.collect::<Option<_>>().context("it has no URI")?;
        Ok(edits)
    }))
}

/// Blocks. The client moves the files itself.
pub fn will_rename(session: &Session, files: &[FileRename]) -> Edits {
    let path_of = |uri: &str| anchored(&file_path(&Url::parse(uri).ok()?)?).ok();
    let mut by_root: BTreeMap<PathBuf, Moves> = BTreeMap::new();
    for (from, to) in
        files.iter().filter_map(|file| path_of(&file.old_uri).zip(path_of(&file.new_uri)))
    {
        let root = session.root_of(&from);
        let both = RepoPath::within(&root, &from).zip(RepoPath::within(&root, &to));
        by_root.entry(root).or_default().extend(both);
    }
    let mut edits = Edits::default();
    session.projects.disk_changed();
    for (root, mut moves) in by_root {
        let view = session.view_of_all(session.documents.snapshot(&root));
        if session.terms().renames_files {
            let parts = ide::other_parts(&view.project.workspace, &moves);
            edits
                .renames
                .extend(parts.iter().filter_map(|(from, to)| view.uri(from).zip(view.uri(to))));
            moves.extend(parts);
        }
        relink(&mut edits, &view, &moves);
    }
    edits
}

//! Handles the renaming of a handoff, either from its text or from the editor's file tree.

use std::{collections::BTreeMap, path::PathBuf};

use anyhow::{Context, Result, ensure};
use tower_lsp::lsp_types::{FileRename, PrepareRenameResponse, Url, WorkspaceEdit};

use super::{documents::file_path, edits::EditBuilder, session::Session, view::View};
use crate::{
    actions::relink::Moves,
    ide::{self, Cursor},
    text::path::RepoPath,
    workspace::{Entry, absolutize},
};

pub fn prepare(view: &View, cursor: Cursor) -> Option<PrepareRenameResponse> {
    let (location, handoff) = ide::rename_target(cursor)?;
    let (range, placeholder) = (view.location(&location)?.range, handoff.path().file_name().into());
    Some(PrepareRenameResponse::RangeWithPlaceholder { range, placeholder })
}

fn add_link_edits(edits: &mut EditBuilder, view: &View, moves: &Moves) {
    for (document, splices) in ide::link_edits(view.workspace(), &view.snapshot.buffers(), moves) {
        edits.add(view, &document, &splices);
    }
}

/// Returns an edit that renames the files of `handoff` and updates every link to them.
pub fn rename(view: &View, handoff: Entry, name: &str) -> Result<WorkspaceEdit> {
    ensure!(view.features.renames_files, "this editor does not let a language server rename files");
    let moves = ide::plan_rename(handoff, name)?;
    let mut edits = EditBuilder::default();
    add_link_edits(&mut edits, view, &moves);
    let uris = moves.iter().map(|(from, to)| view.uri(from).zip(view.uri(to)));
    edits.renames = uris.collect::<Option<_>>().context("the handoff's path is not a valid URI")?;
    Ok(edits.finish(&view.features))
}

/// Returns an edit that updates the links to files that the client is about to move. This blocks.
pub fn will_rename(session: &Session, files: &[FileRename]) -> Option<WorkspaceEdit> {
    let to_path = |uri: &str| absolutize(&file_path(&Url::parse(uri).ok()?)?).ok();
    let mut moves_by_root: BTreeMap<PathBuf, Moves> = BTreeMap::new();
    for (from, to) in files.iter().filter_map(|it| to_path(&it.old_uri).zip(to_path(&it.new_uri))) {
        let root = session.find_root(&from);
        let paths = RepoPath::from_absolute(&root, &from).zip(RepoPath::from_absolute(&root, &to));
        moves_by_root.entry(root).or_default().extend(paths);
    }
    let mut edits = EditBuilder::default();
    session.projects.invalidate();
    for (root, mut moves) in moves_by_root {
        let view = session.load_view(session.documents.snapshot(&root));
        if view.features.renames_files {
            for (from, to) in ide::sibling_moves(view.workspace(), &moves) {
                edits.renames.extend(view.uri(&from).zip(view.uri(&to)));
                moves.insert(from, to);
            }
        }
        add_link_edits(&mut edits, &view, &moves);
    }
    (!edits.is_empty()).then(|| edits.finish(session.features()))
}

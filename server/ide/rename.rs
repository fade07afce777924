//! Plans the renaming of a handoff, and the edits to the links that refer to it.

use std::sync::Arc;

use anyhow::{Result, bail, ensure};

use super::{
    cursor::{Cursor, CursorTarget},
    links::{Link, collect_links},
};
use crate::{
    actions::relink::{self, Moves},
    edit::{Splice, ensure_inside_repo},
    formats::{self, READERS},
    model::{Document, Location},
    parse::links::{decode_path, encode_path, find_markdown_names},
    text::path::RepoPath,
    workspace::{Buffers, Destination, Entry, Workspace},
};

/// Returns the link or the title under the cursor, and the handoff that it names.
pub fn rename_target(cursor: Cursor<'_>) -> Option<(Location, Entry<'_>)> {
    let (current, title) = (cursor.handoff, cursor.handoff.title_location());
    let (location, handoff) = match cursor.target() {
        Some(CursorTarget::Link(location, Destination::Handoff(handoff))) => (location, handoff),
        _ if cursor.is_on(&title) && !current.kind.is_pointer_or_index() => (title, current),
        _ => return None,
    };
    // A JSON handoff, or one listed in a state file, would no longer be found after a rename.
    (handoff.path().is_markdown() && handoff.state_file.is_none()).then_some((location, handoff))
}

/// Returns the new path of each file of `handoff`. The parts of a split handoff keep their numbers.
pub fn plan_rename(handoff: Entry, name: &str) -> Result<Moves> {
    let (workspace, name) = (handoff.workspace, name.trim());
    let extension = if RepoPath::new(name).is_markdown() { "" } else { ".md" };
    let requested = match handoff.path().parent().join(&format!("{name}{extension}")) {
        Some(path) if !name.is_empty() => path,
        _ => bail!("`{name}` is not a valid path inside the repository"),
    };
    let base_path = |path: &RepoPath| match formats::of(&handoff).reader.split_part(path) {
        Some(part) if handoff.documents.len() > 1 => part.base_path,
        _ => path.clone(),
    };
    let (old, new) = (base_path(handoff.path()), base_path(&requested));
    let mut moves = Moves::new();
    for document in &handoff.documents {
        let part = document.path.file_stem().strip_prefix(old.file_stem()).unwrap_or_default();
        let to = new.parent().child(&format!("{}{part}.{}", new.file_stem(), new.extension()));
        ensure_inside_repo(&workspace.repo.root, &to)?;
        ensure!(!workspace.repo.work_tree.exists(&to), "{to} already exists; choose another name");
        let origin = workspace.settings.origin(&to);
        ensure!(
            document.path != *handoff.path()
                || READERS.iter().any(|it| it.matches_file(&to, &document.text, origin)),
            "{to} would not be recognised as a handoff; keep the prefix of the current file name"
        );
        moves.insert(document.path.clone(), to);
    }
    Ok(moves)
}

/// Returns the moves for the other parts of a split handoff, when only some parts are being moved.
pub fn sibling_moves(workspace: &Workspace, requested: &Moves) -> Moves {
    let plans = requested.iter().filter_map(|(from, to)| {
        let handoff = workspace.entry_for(from).filter(|it| it.documents.len() > 1)?;
        plan_rename(handoff, &to.relative_to(&handoff.path().parent())).ok()
    });
    plans.flatten().filter(|(part, _)| !requested.contains_key(part)).collect()
}

/// Returns the edits that keep links working after the requested moves, which may include folders.
/// The edits apply to the files as they are before the moves.
pub fn link_edits(
    workspace: &Workspace,
    buffers: &Buffers,
    requested: &Moves,
) -> Vec<(Arc<Document>, Vec<Splice>)> {
    let documents = workspace.all_entries().flat_map(|entry| &entry.handoff().documents);
    let find_move = |path: &RepoPath| {
        let (from, to) = requested.iter().find(|(from, _)| path == *from || path.is_under(from))?;
        Some((path.clone(), to.join(&path.relative_to(from))?))
    };
    let moves: Moves = documents.filter_map(|document| find_move(&document.path)).collect();
    if moves.is_empty() {
        return Vec::new();
    }
    let mut edits = Vec::new();
    for document in relink::affected_documents(workspace, buffers, &moves) {
        let mut splices = relink::rewrite_links(workspace, &document, &moves, &Default::default());
        for splice in rewrite_names(workspace, &document, &moves) {
            if !splices.iter().any(|other| other.touches(&splice)) {
                splices.push(splice);
            }
        }
        if !splices.is_empty() {
            edits.push((document, splices));
        }
    }
    edits
}

/// Returns the edits that update the names of moved handoffs in `document`. If `document` is not a
/// handoff, only paths and file names that are unique in the repository are updated.
fn rewrite_names(workspace: &Workspace, document: &Document, moves: &Moves) -> Vec<Splice> {
    if let Some(entry) = workspace.entry_for(&document.path) {
        let mut links = collect_links(entry);
        links.retain(|link| link.is_explicit && link.location.path == document.path);
        return links.iter().filter_map(|link| rewrite_link(entry, link, moves)).collect();
    }
    let (folder, work_tree) = (document.path.parent(), &workspace.repo.work_tree);
    let splices = find_markdown_names(&document.text).filter_map(|span| {
        let written = document.slice(&span);
        if written.starts_with('/') {
            return None;
        }
        let by_path = |base: &RepoPath| Some(moves.get(&base.join(written)?)?.relative_to(base));
        let mut new = by_path(&folder).or_else(|| by_path(&RepoPath::default()));
        if new.is_none() && !written.contains('/') {
            new = Some(moves.get(&work_tree.unique_file(written)?)?.file_name().to_owned());
        }
        Some(Splice::replace(span, new?))
    });
    splices.collect()
}

/// Points a link at its target's new path. The link keeps its style: a bare file name, a path
/// relative to the linking file, or a path relative to `base_folder`.
fn rewrite_link(entry: Entry, link: &Link, moves: &Moves) -> Option<Splice> {
    let Destination::Handoff(target) = link.destination else { return None };
    let source = &link.location.path;
    let raw = entry.text(&link.location);
    let written = decode_path(raw).replace('\\', "/");
    let part = target.documents.iter().find(|it| written.ends_with(it.path.file_name()));
    let old = part.map_or(target.path(), |document| &document.path);
    let new = moves.get(old)?;
    let folder = moves.get(source).unwrap_or(source).parent();
    let has_folder = written.contains('/');
    // A handoff finds a linked file by name in any folder, but a pointer or an index does not.
    let text = if !has_folder && (!entry.kind.is_pointer_or_index() || new.parent() == folder) {
        new.file_name().to_owned()
    } else {
        let is_relative = has_folder && source.parent().join(&written).as_ref() == Some(old);
        new.relative_to(if is_relative { &folder } else { &entry.base_folder })
    };
    let text = quote_path(entry, &link.location, text);
    (text != raw).then(|| Splice::replace(link.location.span.clone(), text))
}

/// Encodes or quotes `path` if necessary, so that it is read as one path at `location`.
fn quote_path(entry: Entry, location: &Location, path: String) -> String {
    let document = entry.document(location);
    let before = &document.text[..location.span.start];
    if before.ends_with("](") {
        return encode_path(&path);
    }
    let is_unquoted = before.ends_with(' ') && !entry.kind.is_pointer_or_index();
    if !is_unquoted || !path.contains([' ', '(', ',', '\'']) {
        return path;
    }
    match &document.outline.front_matter {
        Some(header) if header.contains(&location.span.start) => format!("\"{path}\""),
        _ => format!("`{path}`"),
    }
}

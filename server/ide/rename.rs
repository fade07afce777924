//! Plans the renaming of a handoff, and the edits to the links that refer to it.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};

use super::cursor::{Cursor, CursorTarget, Link, collect_links};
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
    // JSON handoffs, and those that a state file lists, are found only under their fixed names.
    (handoff.path().is_markdown() && handoff.state_file.is_none()).then_some((location, handoff))
}

/// Returns the new path of each file of `handoff`. The parts of a split handoff keep their numbers.
pub fn plan_rename(handoff: Entry, name: &str) -> Result<Moves> {
    let (workspace, name) = (handoff.workspace, name.trim());
    let extension = if RepoPath::new(name).is_markdown() { "" } else { ".md" };
    let typed = handoff.path().parent().join(&format!("{name}{extension}"));
    let typed = typed.filter(|_| !name.is_empty());
    let typed = typed.with_context(|| format!("`{name}` names no file in the repository"))?;
    let base_path = |path: &RepoPath| match formats::of(&handoff).reader.split_part(path) {
        Some(part) if handoff.documents.len() > 1 => part.base_path,
        _ => path.clone(),
    };
    let (old, new, mut moves) = (base_path(handoff.path()), base_path(&typed), Moves::new());
    for document in &handoff.documents {
        let part = document.path.file_stem().strip_prefix(old.file_stem()).unwrap_or_default();
        let to = new.parent().child(&format!("{}{part}.{}", new.file_stem(), new.extension()));
        ensure_inside_repo(&workspace.repo.root, &to)?;
        ensure!(!workspace.repo.work_tree.exists(&to), "{to} is there already");
        let claim = workspace.settings.claim(&to);
        ensure!(
            document.path != *handoff.path()
                || READERS.iter().any(|it| it.matches_file(&to, &document.text, claim)),
            "{to} would no longer be found as a handoff; keep the way that its name starts"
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
    let edits =
        relink::affected_documents(workspace, buffers, &moves).into_iter().map(|document| {
            let mut splices =
                relink::rewrite_links(workspace, &document, &moves, &Default::default());
            for splice in rewrite_names(workspace, &document, &moves) {
                if !splices.iter().any(|other| other.touches(&splice)) {
                    splices.push(splice);
                }
            }
            (document, splices)
        });
    edits.filter(|(_, splices)| !splices.is_empty()).collect()
}

/// Rewrites the names of moved handoffs in a document. Outside a handoff, a name counts only if it
/// is the file's path or is unique in the repository.
fn rewrite_names(workspace: &Workspace, document: &Document, moves: &Moves) -> Vec<Splice> {
    if let Some(entry) = workspace.entry_for(&document.path) {
        let mut links = collect_links(entry);
        links.retain(|link| link.is_explicit && link.location.path == document.path);
        return links.iter().filter_map(|link| rewrite_link(entry, link, moves)).collect();
    }
    let (folder, work_tree) = (document.path.parent(), &workspace.repo.work_tree);
    let splices = find_markdown_names(&document.text).filter_map(|span| {
        let written = document.slice(&span);
        let by_path = |base: &RepoPath| Some(moves.get(&base.join(written)?)?.relative_to(base));
        let by_name = || Some(moves.get(&work_tree.unique_file(written)?)?.file_name().to_owned());
        let new = by_path(&folder).or_else(|| by_path(&RepoPath::default()));
        let new = new.or_else(|| by_name().filter(|_| !written.contains('/')))?;
        (!written.starts_with('/')).then(|| Splice::replace(span, new))
    });
    splices.collect()
}

/// Points a link at the new path, in the same style as before: bare, relative or from the base.
fn rewrite_link(entry: Entry, link: &Link, moves: &Moves) -> Option<Splice> {
    let Destination::Handoff(target) = link.destination else { return None };
    let (Location { path: source, span }, raw) = (&link.location, entry.text(&link.location));
    let written = decode_path(raw).replace('\\', "/");
    let part = target.documents.iter().find(|it| written.ends_with(it.path.file_name()));
    let old = part.map_or(target.path(), |document| &document.path);
    let (new, folder) = (moves.get(old)?, moves.get(source).unwrap_or(source).parent());
    let (has_folder, is_handoff) = (written.contains('/'), !entry.kind.is_pointer_or_index());
    // In a handoff, unlike a pointer or an index, a bare name resolves wherever the file is.
    let text = if !has_folder && (is_handoff || new.parent() == folder) {
        new.file_name().to_owned()
    } else {
        let is_relative = has_folder && source.parent().join(&written).as_ref() == Some(old);
        new.relative_to(if is_relative { &folder } else { &entry.base_folder })
    };
    let document = entry.document(&link.location);
    let before = &document.text[..span.start];
    let needs_quotes = is_handoff && before.ends_with(' ') && text.contains([' ', '(', ',', '\'']);
    let text = match &document.outline.front_matter {
        _ if before.ends_with("](") => encode_path(&text),
        Some(header) if needs_quotes && header.contains(&span.start) => format!("\"{text}\""),
        _ if needs_quotes => format!("`{text}`"),
        _ => text,
    };
    (text != raw).then(|| Splice::replace(span.clone(), text))
}

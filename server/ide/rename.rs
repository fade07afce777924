//! Renames a handoff, with all that names it.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};

use super::targets::{CursorTarget, Link, collect_links, target_at};
use crate::{
    actions::relink::{self, Moves},
    edit::{Splice, ensure_inside_repo},
    formats::{self, READERS},
    model::{Document, Location},
    parse::links::{decode_path, encode_path, find_markdown_names},
    text::path::RepoPath,
    workspace::{Buffers, Destination, Entry, Workspace},
};

/// The handoff that a link leads to, or whose title this is, and the place that says so.
pub fn rename_target<'a>(
    workspace: &'a Workspace,
    path: &RepoPath,
    offset: usize,
) -> Option<(Location, Entry<'a>)> {
    let own = workspace.entry_for(path).filter(|it| {
        !it.kind.is_pointer_or_index() && it.title_location().contains_cursor(path, offset)
    });
    let (location, handoff) = match target_at(workspace, path, offset) {
        Some(CursorTarget::Link(location, Destination::Handoff(handoff))) => (location, handoff),
        _ => (own?.title_location(), own?),
    };
    // These are found by their names alone.
    (handoff.path().is_markdown() && handoff.state_file.is_none()).then_some((location, handoff))
}

/// Where each of its files goes if it is called `name`. The parts of a split one keep their numbers.
pub fn plan_rename(handoff: Entry, name: &str) -> Result<Moves> {
    let (workspace, name) = (handoff.workspace, name.trim());
    let format = formats::of(&handoff).reader;
    let extension = if RepoPath::new(name).is_markdown() { "" } else { ".md" };
    let typed = handoff.path().parent().join(&format!("{name}{extension}"));
    let typed = typed
        .filter(|_| !name.is_empty())
        .with_context(|| format!("`{name}` names no file in the repository"))?;
    let whole = |path: &RepoPath| {
        format
            .split_part(path)
            .filter(|_| handoff.documents.len() > 1)
            .map_or(path.clone(), |it| it.base_path)
    };
    let (old, new) = (whole(handoff.path()), whole(&typed));
    let mut moves = Moves::new();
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

/// The parts that have to go along when some of a split handoff's files are moved.
pub fn sibling_moves(workspace: &Workspace, asked: &Moves) -> Moves {
    let mut moves = Moves::new();
    for (from, to) in asked {
        let handoff = workspace.entry_for(from).filter(|it| it.documents.len() > 1);
        let all = handoff.and_then(|it| plan_rename(it, &to.relative_to(&it.path().parent())).ok());
        moves.extend(all.into_iter().flatten().filter(|(part, _)| !asked.contains_key(part)));
    }
    moves
}

/// The edits that keep every link true, each to its file as it is before the move. A folder moves
/// the handoffs in it.
pub fn relink_edits(
    workspace: &Workspace,
    buffers: &Buffers,
    asked: &Moves,
) -> Vec<(Arc<Document>, Vec<Splice>)> {
    let files =
        workspace.all_entries().flat_map(|entry| &entry.handoff().documents).map(|it| &it.path);
    let moved = |path: &RepoPath| {
        let (from, to) = asked.iter().find(|(from, _)| path == *from || path.is_under(from))?;
        Some((path.clone(), to.join(&path.relative_to(from))?))
    };
    let moves: Moves = files.filter_map(moved).collect();
    if moves.is_empty() {
        return Vec::new();
    }
    let edits =
        relink::affected_documents(workspace, buffers, &moves).into_iter().map(|document| {
            let mut splices =
                relink::rewrite_links(workspace, &document, &moves, &Default::default());
            let entry = workspace.entry_for(&document.path);
            let own = entry
                .into_iter()
                .flat_map(|entry| collect_links(entry).into_iter().map(move |link| (entry, link)));
            let own =
                own.filter(|(_, link)| link.is_explicit && link.location.path == document.path);
            let own = own.filter_map(|(entry, link)| rewrite_link(entry, &link, &moves));
            let in_prose = entry.is_none().then(|| relink_prose(workspace, &document, &moves));
            for splice in own.chain(in_prose.into_iter().flatten()) {
                if !splices.iter().any(|other| other.touches(&splice)) {
                    splices.push(splice);
                }
            }
            (document, splices)
        });
    edits.filter(|(_, splices)| !splices.is_empty()).collect()
}

/// Where a file that is no handoff spells a moved one: by its path, or by a name that no other has.
fn relink_prose(workspace: &Workspace, document: &Document, moves: &Moves) -> Vec<Splice> {
    let (folder, work_tree) = (document.path.parent(), &workspace.repo.work_tree);
    let splices = find_markdown_names(&document.text).filter_map(|span| {
        let written = document.slice(&span);
        let from = |base: &RepoPath| Some(moves.get(&base.join(written)?)?.relative_to(base));
        let by_name = || Some(moves.get(&work_tree.unique_file(written)?)?.file_name().to_owned());
        let new = from(&folder).or_else(|| from(&RepoPath::default()));
        let new = new.or_else(|| by_name().filter(|_| !written.contains('/')))?;
        (!written.starts_with('/')).then(|| Splice::replace(span, new))
    });
    splices.collect()
}

/// The new path is written the way that the old one was.
fn rewrite_link(entry: Entry, link: &Link, moves: &Moves) -> Option<Splice> {
    let Destination::Handoff(target) = link.destination else { return None };
    let raw = entry.text(&link.location);
    let written = decode_path(raw).replace('\\', "/");
    let named = target.documents.iter().find(|it| written.ends_with(it.path.file_name()));
    let old = named.map_or(target.path(), |document| &document.path);
    let (new, home) =
        (moves.get(old)?, moves.get(&link.location.path).unwrap_or(&link.location.path).parent());
    let text = match () {
        // In a handoff a bare name is found wherever the file is.
        () if !written.contains('/')
            && (!entry.kind.is_pointer_or_index() || new.parent() == home) =>
        {
            new.file_name().to_owned()
        }
        () if link.location.path.parent().join(&written).as_ref() == Some(old)
            && written.contains('/') =>
        {
            new.relative_to(&home)
        }
        () => new.relative_to(&entry.base_folder),
    };
    let (document, start) = (entry.document(&link.location), link.location.span.start);
    let before = &document.text[..start];
    let is_bare = before.ends_with(' ')
        && !entry.kind.is_pointer_or_index()
        && text.contains([' ', '(', ',', '\'']);
    let text = match &document.outline.front_matter {
        _ if before.ends_with("](") => encode_path(&text),
        Some(header) if is_bare && header.contains(&start) => format!("\"{text}\""),
        _ if is_bare => format!("`{text}`"),
        _ => text,
    };
    (text != raw).then(|| Splice::replace(link.location.span.clone(), text))
}

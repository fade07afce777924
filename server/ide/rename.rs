//! Renames a handoff, with all that names it.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};

use super::pointing::{Link, Pointed, links, pointed};
use crate::{
    actions::relinking::{self, Moves},
    app::FORMATS,
    edit::{Splice, require_inside},
    model::{Document, Place},
    reading::links::{decoded, encoded, markdown_names},
    text::path::RepoPath,
    workspace::{Buffers, Destination, Entry, Workspace},
};

/// The handoff that a link leads to, or whose title this is, and the place that says so.
pub fn renamable<'a>(
    workspace: &'a Workspace,
    path: &RepoPath,
    offset: usize,
) -> Option<(Place, Entry<'a>)> {
    let own = workspace
        .owner(path)
        .filter(|it| !it.kind.is_register() && it.headline().covers(path, offset));
    let (place, handoff) = match pointed(workspace, path, offset) {
        Some(Pointed::Link(place, Destination::Handoff(handoff))) => (place, handoff),
        _ => (own?.headline(), own?),
    };
    // These are found by their names alone.
    (handoff.path().is_markdown() && handoff.keeper.is_none()).then_some((place, handoff))
}

/// Where each of its files goes if it is called `name`. The parts of a split one keep their numbers.
pub fn renamed(handoff: Entry, name: &str) -> Result<Moves> {
    let (workspace, name) = (handoff.workspace, name.trim());
    let format = FORMATS
        .iter()
        .find(|format| format.name() == handoff.format)
        .context("it has no format")?;
    let extension = if RepoPath::new(name).is_markdown() { "" } else { ".md" };
    let typed = handoff.path().folder().join(&format!("{name}{extension}"));
    let typed = typed
        .filter(|_| !name.is_empty())
        .with_context(|| format!("`{name}` names no file in the repository"))?;
    let whole = |path: &RepoPath| {
        format
            .part(path)
            .filter(|_| handoff.documents.len() > 1)
            .map_or(path.clone(), |it| it.whole)
    };
    let (old, new) = (whole(handoff.path()), whole(&typed));
    let mut moves = Moves::new();
    for document in &handoff.documents {
        let part = document.path.stem().strip_prefix(old.stem()).unwrap_or_default();
        let to = new.folder().child(&format!("{}{part}.{}", new.stem(), new.extension()));
        require_inside(&workspace.repo.root, &to)?;
        ensure!(!workspace.repo.work_tree.exists(&to), "{to} is there already");
        let claim = workspace.settings.claim(&to);
        ensure!(
            document.path != *handoff.path()
                || FORMATS.iter().any(|it| it.claims(&to, &document.text, claim)),
            "{to} would no longer be found as a handoff; keep the way that its name starts"
        );
        moves.insert(document.path.clone(), to);
    }
    Ok(moves)
}

/// The parts that have to go along when some of a split handoff's files are moved.
pub fn other_parts(workspace: &Workspace, asked: &Moves) -> Moves {
    let mut moves = Moves::new();
    for (from, to) in asked {
        let handoff = workspace.owner(from).filter(|it| it.documents.len() > 1);
        let all = handoff.and_then(|it| renamed(it, &to.relative_to(&it.path().folder())).ok());
        moves.extend(all.into_iter().flatten().filter(|(part, _)| !asked.contains_key(part)));
    }
    moves
}

/// The edits that keep every link true, each to its file as it is before the move. A folder moves
/// the handoffs in it.
pub fn relinked(
    workspace: &Workspace,
    buffers: &Buffers,
    asked: &Moves,
) -> Vec<(Arc<Document>, Vec<Splice>)> {
    let files =
        workspace.everything().flat_map(|entry| &entry.handoff().documents).map(|it| &it.path);
    let moved = |path: &RepoPath| {
        let (from, to) = asked.iter().find(|(from, _)| path == *from || path.is_under(from))?;
        Some((path.clone(), to.join(&path.relative_to(from))?))
    };
    let moves: Moves = files.filter_map(moved).collect();
    if moves.is_empty() {
        return Vec::new();
    }
    let edits = relinking::documents(workspace, buffers, &moves).into_iter().map(|document| {
        let mut splices = relinking::splices(workspace, &document, &moves, &Default::default());
        let entry = workspace.owner(&document.path);
        let own = entry
            .into_iter()
            .flat_map(|entry| links(entry).into_iter().map(move |link| (entry, link)));
        let own = own.filter(|(_, link)| link.is_spelled && link.place.path == document.path);
        let own = own.filter_map(|(entry, link)| respelled(entry, &link, &moves));
        let in_prose = entry.is_none().then(|| named_in_prose(workspace, &document, &moves));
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
fn named_in_prose(workspace: &Workspace, document: &Document, moves: &Moves) -> Vec<Splice> {
    let (folder, work_tree) = (document.path.folder(), &workspace.repo.work_tree);
    let splices = markdown_names(&document.text).filter_map(|span| {
        let written = document.slice(&span);
        let from = |base: &RepoPath| Some(moves.get(&base.join(written)?)?.relative_to(base));
        let by_name = || Some(moves.get(&work_tree.only_file(written)?)?.file_name().to_owned());
        let new = from(&folder).or_else(|| from(&RepoPath::default()));
        let new = new.or_else(|| by_name().filter(|_| !written.contains('/')))?;
        (!written.starts_with('/')).then(|| Splice::replace(span, new))
    });
    splices.collect()
}

/// The new path is written the way that the old one was.
fn respelled(entry: Entry, link: &Link, moves: &Moves) -> Option<Splice> {
    let Destination::Handoff(target) = link.to else { return None };
    let raw = entry.text(&link.place);
    let written = decoded(raw).replace('\\', "/");
    let named = target.documents.iter().find(|it| written.ends_with(it.path.file_name()));
    let old = named.map_or(target.path(), |document| &document.path);
    let (new, home) =
        (moves.get(old)?, moves.get(&link.place.path).unwrap_or(&link.place.path).folder());
    let text = match () {
        // In a handoff a bare name is found wherever the file is.
        () if !written.contains('/') && (!entry.kind.is_register() || new.folder() == home) => {
            new.file_name().to_owned()
        }
        () if link.place.path.folder().join(&written).as_ref() == Some(old)
            && written.contains('/') =>
        {
            new.relative_to(&home)
        }
        () => new.relative_to(&entry.base),
    };
    let (document, start) = (entry.document(&link.place), link.place.span.start);
    let before = &document.text[..start];
    let is_bare =
        before.ends_with(' ') && !entry.kind.is_register() && text.contains([' ', '(', ',', '\'']);
    let text = match &document.outline.front_matter {
        _ if before.ends_with("](") => encoded(&text),
        Some(header) if is_bare && header.contains(&start) => format!("\"{text}\""),
        _ if is_bare => format!("`{text}`"),
        _ => text,
    };
    (text != raw).then(|| Splice::replace(link.place.span.clone(), text))
}

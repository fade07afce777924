//! Renames a handoff, with all that names it.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};

use super::pointing::{Link, Pointed, links, pointed};
use crate::{
    actions::relinking::{self, Moves},
    app::FORMATS,
    edit::{Splice, require_inside},
    model::{Claim, Document, Place},
    reading::links::{decoded, encoded},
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
        let claim =
            if workspace.settings.include.matches(&to) { Claim::Named } else { Claim::Found };
        ensure!(
            document.path != *handoff.path()
                || FORMATS.iter().any(|it| it.claims(&to, &document.text, claim)),
            "{to} would no longer be found as a handoff; keep the way that its name starts"
        );
        moves.insert(document.path.clone(), to);
    }
    Ok(moves)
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
        for splice in own.filter_map(|(entry, link)| respelled(entry, &link, &moves)) {
            if !splices.iter().any(|other| other.touches(&splice)) {
                splices.push(splice);
            }
        }
        (document, splices)
    });
    edits.filter(|(_, splices)| !splices.is_empty()).collect()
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
    let is_destination = entry.document(&link.place).text[..link.place.span.start].ends_with("](");
    let text = if is_destination { encoded(&text) } else { text };
    (text != raw).then(|| Splice::replace(link.place.span.clone(), text))
}

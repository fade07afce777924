//! What the work tree says about the things that handoffs name.

use anyhow::Result;
use rustc_hash::FxHashSet;

use crate::{
    code::SymbolRef,
    model::Handoff,
    repo::{CancelToken, Removal},
    text::path::RepoPath,
    workspace::{Entry, Workspace},
};

/// The targets of these handoffs that the work tree lacks.
pub fn find_missing<'a>(
    workspace: &Workspace,
    entries: &[Entry<'a>],
    cancel: &CancelToken,
) -> Result<FxHashSet<&'a SymbolRef>> {
    let mut targets: FxHashSet<_> =
        entries.iter().flat_map(|entry| &entry.handoff().mentions).map(|m| &m.target).collect();
    let names: Vec<_> =
        targets.iter().filter(|t| matches!(t, SymbolRef::Name(_))).map(|t| t.text()).collect();
    let work_tree = &workspace.repo.work_tree;
    let lacking: FxHashSet<_> = work_tree.missing_from_code(&names, cancel)?.into_iter().collect();
    targets.retain(|target| match target {
        SymbolRef::Name(name) => lacking.contains(name.as_str()),
        SymbolRef::Path(partial) => {
            let path = RepoPath::default().join(partial).unwrap_or_default();
            // A handoff that was archived or split is still found by its name.
            work_tree.files_at(partial).next().is_none()
                && !work_tree.exists(&path)
                && !workspace.has_handoff_named(path.file_name())
        }
    });
    Ok(targets)
}

/// Whether a thing that the code lacks is there in another sense: a path from the handoff's own
/// folder, or the name of a file or module that did not lose it.
pub fn exists_indirectly(
    workspace: &Workspace,
    handoff: &Handoff,
    target: &SymbolRef,
    removal: Option<&Removal>,
) -> bool {
    let work_tree = &workspace.repo.work_tree;
    match target {
        SymbolRef::Path(partial) => {
            handoff.path().parent().join(partial).is_some_and(|path| work_tree.exists(&path))
        }
        SymbolRef::Name(name) => {
            let lost_it =
                |file: &RepoPath| removal.is_some_and(|removal| removal.files.contains(file));
            let modules: Vec<_> = work_tree.modules_named(name).collect();
            !modules.is_empty()
                && !modules.into_iter().any(|file| lost_it(file) && file.file_stem() == name)
        }
    }
}

/// Whether it may be there where git does not look.
pub fn is_hidden_from_git(
    workspace: &Workspace,
    target: &SymbolRef,
    removal: Option<&Removal>,
) -> bool {
    let hidden = |path: &RepoPath| workspace.repo.work_tree.is_hidden_from_git(path);
    match (removal, target) {
        (Some(removal), _) => removal.files.iter().any(hidden),
        (None, SymbolRef::Path(partial)) => {
            RepoPath::default().join(partial).is_none_or(|path| hidden(&path))
        }
        (None, SymbolRef::Name(_)) => false,
    }
}

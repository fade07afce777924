//! Looks for the symbols that handoffs mention in the current work tree.

use anyhow::Result;
use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::{
    code::SymbolRef,
    repo::{CancelToken, Removal, WorkTree},
    text::path::RepoPath,
    workspace::{Entry, Workspace},
};

pub type Symbols<'a> = FxHashSet<&'a SymbolRef>;

/// Returns the names that are not in the code, and the paths that are not in the file listing.
pub fn find_unlisted<'a>(
    work_tree: &WorkTree,
    mut symbols: Symbols<'a>,
    cancel: &CancelToken,
) -> Result<Symbols<'a>> {
    let names = symbols.iter().filter(|it| it.is_name()).map(|it| it.text()).collect_vec();
    let missing_names = FxHashSet::from_iter(work_tree.missing_from_code(&names, cancel)?);
    symbols.retain(|symbol| match symbol {
        SymbolRef::Name(name) => missing_names.contains(name.as_str()),
        SymbolRef::Path(partial) => work_tree.files_at(partial).next().is_none(),
    });
    Ok(symbols)
}

/// Returns the symbols that these handoffs mention and that are not in the work tree.
pub fn find_missing<'a>(
    workspace: &Workspace,
    entries: &[Entry<'a>],
    cancel: &CancelToken,
) -> Result<Symbols<'a>> {
    let work_tree = &workspace.repo.work_tree;
    entries.par_iter().for_each(|entry| _ = entry.mentions());
    let mentions = entries.iter().flat_map(|entry| entry.handoff().mentions());
    let symbols: Symbols = mentions.map(|it| &it.target).collect();
    // If a name was renamed, its new name will be looked for too. One pass can find both.
    let names = symbols.iter().filter(|it| it.is_name()).map(|it| it.text()).collect_vec();
    let later = workspace.repo.later_names(&names);
    work_tree.search_code(&names, &later.iter().map(String::as_str).collect_vec(), cancel)?;
    let mut missing = find_unlisted(work_tree, symbols, cancel)?;
    missing.retain(|symbol| {
        let SymbolRef::Path(partial) = symbol else { return true };
        let path = RepoPath::default().join(partial).unwrap_or_default();
        // A handoff that was archived or split is still found by its name.
        !work_tree.exists(&path) && !workspace.has_handoff_named(path.file_name())
    });
    Ok(missing)
}

/// Returns whether a missing symbol exists as a path relative to the handoff's folder, or as a
/// module's name. A module does not count if it once contained a symbol of that name, now removed.
pub fn exists_indirectly(entry: Entry, symbol: &SymbolRef, removal: Option<&Removal>) -> bool {
    let work_tree = &entry.workspace.repo.work_tree;
    match symbol {
        SymbolRef::Path(partial) => {
            entry.path().parent().join(partial).is_some_and(|path| work_tree.exists(&path))
        }
        SymbolRef::Name(name) => {
            let was_removed_from = |file: &RepoPath| {
                file.file_stem() == name && removal.is_some_and(|it| it.files.contains(file))
            };
            let modules = work_tree.modules_named(name).collect_vec();
            !modules.is_empty() && !modules.into_iter().any(was_removed_from)
        }
    }
}

/// Returns whether a missing symbol may be in a file that git does not see, such as an ignored one.
pub fn may_be_hidden(work_tree: &WorkTree, symbol: &SymbolRef, removal: Option<&Removal>) -> bool {
    match (removal, symbol) {
        (Some(removal), _) => removal.files.iter().any(|file| work_tree.is_hidden_from_git(file)),
        (None, SymbolRef::Path(partial)) => {
            RepoPath::default().join(partial).is_none_or(|path| work_tree.is_hidden_from_git(&path))
        }
        (None, SymbolRef::Name(_)) => false,
    }
}

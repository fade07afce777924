//! Reads git's index, and matches names on disk with its entries.

use std::{
    ffi::OsString,
    fs::FileType,
    io,
    path::{Path, PathBuf},
    time::SystemTime,
};

use anyhow::{Context, Result, ensure};
use gix::index::{
    AccelerateLookup, Entry, File, State,
    entry::{Flags, stat},
};

use super::{Change, ContentSource, Git, ObjectId};
use crate::text::path::RepoPath;

pub struct Index {
    state: gix::worktree::Index,
    /// The settings that say how git compares names on disk with names in the index.
    file_system: gix::fs::Capabilities,
}

/// Finds index entries by path, ignoring case if `core.ignoreCase` is set.
pub struct IndexLookup<'a> {
    index: &'a Index,
    ignoring_case: Option<AccelerateLookup<'a>>,
}

#[derive(Clone, Copy)]
pub struct IndexEntry<'a> {
    entry: &'a Entry,
    state: &'a State,
}

impl Git {
    pub fn index(&self) -> Result<Index> {
        let index =
            self.with_repo(|git| Ok(git.index_or_empty()?)).context("cannot read the index")?;
        ensure!(
            !index.is_sparse(),
            "a sparse index is not supported; run `git sparse-checkout reapply --no-sparse-index`"
        );
        let file_system = self.with_repo(|git| Ok(git.filesystem_options()?)).unwrap_or_default();
        Ok(Index { state: index, file_system })
    }

    /// Returns every file in the index as an addition. `index_path` selects another index file.
    pub fn staged_files(&self, index_path: Option<PathBuf>) -> Result<Vec<Change>> {
        let open = |path| {
            self.with_repo(|git| Ok(File::at(path, git.object_hash(), false, Default::default())?))
        };
        Ok(match index_path {
            Some(path) => list_as_additions(&open(path)?.into()),
            None => list_as_additions(&self.index()?.state),
        })
    }

    /// Returns every file of a tree as an addition. If the index says that it equals that tree, as it
    /// does after a commit, the files are taken from there, which is much faster.
    pub fn files_of(&self, tree: ObjectId) -> Result<Vec<Change>> {
        let is_same = |index: &Index| {
            index.state.tree().is_some_and(|root| root.id == tree && root.num_entries.is_some())
        };
        match self.index() {
            Ok(index) if is_same(&index) => Ok(list_as_additions(&index.state)),
            _ => self.diff(None, tree),
        }
    }
}

fn list_as_additions(state: &State) -> Vec<Change> {
    let entries = state.entries().iter().filter(|it| !it.flags.contains(Flags::INTENT_TO_ADD));
    let files = entries.filter_map(|entry| {
        let path = RepoPath::new(str::from_utf8(entry.path(state)).ok()?);
        let new = ContentSource::from_entry(entry.mode.to_tree_entry_mode()?, entry.id);
        Some(Change { path, old: None, new })
    });
    files.collect()
}

impl Index {
    pub fn entries(&self) -> impl Iterator<Item = IndexEntry<'_>> {
        self.state.entries().iter().map(|entry| IndexEntry { entry, state: &self.state })
    }

    pub fn lookup(&self) -> IndexLookup<'_> {
        let ignoring_case =
            self.file_system.ignore_case.then(|| self.state.prepare_icase_backing());
        IndexLookup { index: self, ignoring_case }
    }
}

impl<'a> IndexLookup<'a> {
    pub fn get(&self, path: &RepoPath) -> Option<IndexEntry<'a>> {
        let (state, path) = (&self.index.state, path.as_str().into());
        let entry = state
            .entry_by_path(path)
            // A file in conflict has several entries, and any of them shows that it is tracked.
            .or_else(|| state.entries().get(state.entry_range(path)?.start))
            .or_else(|| state.entry_by_path_icase(path, true, self.ignoring_case.as_ref()?))?;
        Some(IndexEntry { entry, state })
    }

    pub fn has_files_under(&self, folder: &RepoPath) -> bool {
        let (state, folder) = (&self.index.state, folder.as_str().into());
        match &self.ignoring_case {
            Some(names) => state.path_is_directory_icase(folder, true, names),
            None => state.path_is_directory(folder),
        }
    }
}

impl<'a> IndexEntry<'a> {
    /// Returns the path as the index spells it, or `None` if it is not UTF-8.
    pub fn path(self) -> Option<&'a str> {
        str::from_utf8(self.entry.path(self.state)).ok()
    }

    pub fn id(self) -> ObjectId {
        self.entry.id
    }

    pub fn is_submodule(self) -> bool {
        self.entry.mode.is_submodule()
    }

    /// Returns whether git uses this entry without looking at the file on disk.
    pub fn is_assumed_unchanged(self) -> bool {
        self.entry.flags.intersects(Flags::SKIP_WORKTREE | Flags::ASSUME_VALID)
    }

    /// Returns the size and the modification time that show a file to equal this entry, or `None` if
    /// the file was written too shortly before the index for them to show that.
    pub fn clean_stat(self) -> Option<(u64, SystemTime)> {
        let (stat, exact) =
            (self.entry.stat, stat::Options { use_nsec: true, ..Default::default() });
        (!stat.is_racy(self.state.timestamp(), exact))
            .then(|| (stat.size.into(), stat.mtime.into()))
    }
}

/// Lists a folder, with names in the Unicode form that `core.precomposeUnicode` asks for.
pub fn read_dir(
    folder: &Path,
    lookup: Option<&IndexLookup>,
) -> io::Result<Vec<(OsString, io::Result<FileType>)>> {
    let precompose = lookup.is_some_and(|lookup| lookup.index.file_system.precompose_unicode);
    gix::fs::read_dir(folder, precompose)?
        .map(|entry| entry.map(|entry| (entry.file_name().into_owned(), entry.file_type())))
        .collect()
}

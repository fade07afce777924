//! Which files the work tree has.

use std::{io, path::Path, time::SystemTime};

use gix::{
    ObjectId,
    index::{self, entry::Flags},
};
use rayon::prelude::*;

use super::{
    excludes::Excludes,
    git::{Content, Git},
    language::is_code,
};
use crate::text::path::RepoPath;

/// Git takes the index's word for an entry with one of these flags, whatever the disk holds.
const OVERLOOKED: Flags = Flags::SKIP_WORKTREE.union(Flags::ASSUME_VALID);

/// Whether an ignored file, or with `true` an ignored folder, is listed all the same.
pub type Wanted<'a> = dyn Fn(&RepoPath, bool) -> bool + 'a;

/// Changes when the file does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stamp {
    pub size: u64,
    modified: Option<SystemTime>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct File {
    pub path: RepoPath,
    pub stamp: Stamp,
    /// A blob where git overlooks the disk, as for a file that a sparse checkout leaves out.
    pub(super) content: Content,
    /// `None` for an untracked file.
    pub(super) index_blob: Option<ObjectId>,
    /// Whether the file is known to equal its entry in the index, without reading it.
    pub(super) matches_index: bool,
}

impl File {
    pub fn is_link(&self) -> bool {
        self.content == Content::Opaque
    }

    /// The blob that the file is known to equal, without reading it.
    pub(super) fn known_blob(&self) -> Option<ObjectId> {
        self.index_blob.filter(|_| self.matches_index)
    }
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Listing {
    /// Tracked files, and untracked ones that are not ignored. Sorted.
    pub files: Vec<File>,
    /// The ignored files that were wanted.
    pub ignored: Vec<File>,
    /// Those that were looked into.
    pub folders: Vec<RepoPath>,
    /// Clones, submodules and work trees inside this one that git does not ignore.
    pub repositories: Vec<RepoPath>,
    pub submodules: Vec<RepoPath>,
    /// Those whose names are not UTF-8, as near as they can be spelled. They are not read.
    pub misnamed: Vec<RepoPath>,
    /// Whether it is of a commit or the index, and not of the disk.
    pub(super) is_stored: bool,
    /// The folders that could not be listed and the files that could not be examined, with why.
    pub unreadable: Vec<(RepoPath, String)>,
}

impl Listing {
    pub(super) fn of(root: &Path, git: Option<(&Git, &index::State)>, wanted: &Wanted) -> Self {
        let (git, index) = git.unzip();
        let file_system = git.map(Git::file_system);
        let ignores_case = file_system.is_some_and(|it| it.ignore_case);
        let mut walk = Walk {
            root,
            index,
            names_in_any_case: index.filter(|_| ignores_case).map(|it| it.prepare_icase_backing()),
            precomposes_names: file_system.is_some_and(|it| it.precompose_unicode),
            wanted,
            excludes: Excludes::new(root, git),
            files: Vec::new(),
            listing: Self::default(),
        };
        walk.folder(&RepoPath::default(), false);
        let mut listing = walk.listing;
        let describe = |(path, entry)| {
            described(root, &path, Option::zip(entry, index)).map_err(|error| (path, error))
        };
        for file in walk.files.into_par_iter().map(describe).collect::<Vec<_>>() {
            match file {
                Ok(file) => listing.files.push(file),
                Err((_, error)) if error.kind() == io::ErrorKind::NotFound => {}
                Err((path, error)) => listing.unreadable.push((path, error.to_string())),
            }
        }
        listing.files.extend(
            index.into_iter().flat_map(|index| without_a_file(index, &mut listing.submodules)),
        );
        listing.files.par_sort_by(|a, b| a.path.cmp(&b.path));
        listing.files.dedup_by(|a, b| a.path == b.path);
        listing.folders.sort();
        listing.repositories.sort();
        listing.ignored.sort_by(|a, b| a.path.cmp(&b.path));
        listing
    }

    pub fn get(&self, path: &RepoPath) -> Option<&File> {
        self.files.binary_search_by(|file| file.path.cmp(path)).ok().map(|at| &self.files[at])
    }

    pub fn is_in_submodule(&self, path: &RepoPath) -> bool {
        self.submodules.iter().any(|submodule| path.is_under(submodule))
    }
}

/// The index entries that are there without a file on disk: submodules, and overlooked files.
fn without_a_file(index: &index::State, submodules: &mut Vec<RepoPath>) -> Vec<File> {
    let mut files = Vec::new();
    for entry in index.entries() {
        let content = match entry.mode {
            mode if mode.is_submodule() => Content::Opaque,
            _ if entry.flags.intersects(OVERLOOKED) => Content::Blob(entry.id),
            _ => continue,
        };
        let Ok(path) = std::str::from_utf8(entry.path(index)).map(RepoPath::new) else { continue };
        if content == Content::Opaque {
            submodules.push(path.clone());
        }
        files.push(File {
            path,
            stamp: Stamp::default(),
            content,
            index_blob: Some(entry.id),
            matches_index: true,
        });
    }
    files
}

struct Walk<'a> {
    root: &'a Path,
    index: Option<&'a index::State>,
    /// Present under `core.ignoreCase`.
    names_in_any_case: Option<index::AccelerateLookup<'a>>,
    /// `core.precomposeUnicode`.
    precomposes_names: bool,
    wanted: &'a Wanted<'a>,
    excludes: Excludes,
    /// Asking the disk about each is most of the cost, so that is left for all cores.
    files: Vec<(RepoPath, Option<&'a index::Entry>)>,
    listing: Listing,
}

impl<'a> Walk<'a> {
    fn folder(&mut self, folder: &RepoPath, is_ignored: bool) {
        if let Err(error) = self.try_folder(folder, is_ignored) {
            self.listing.unreadable.push((folder.clone(), error.to_string()));
        }
    }

    fn try_folder(&mut self, folder: &RepoPath, is_ignored: bool) -> io::Result<()> {
        let entries = gix::fs::read_dir(&folder.on_disk(self.root), self.precomposes_names)?;
        self.listing.folders.push(folder.clone());
        for entry in entries {
            let entry = entry?;
            let name = entry.file_name();
            match name.to_str() {
                None => self.listing.misnamed.push(folder.child(&name.to_string_lossy())),
                Some(".git") => {}
                Some(name) if entry.file_type()?.is_dir() => {
                    self.subfolder(folder.child(name), is_ignored);
                }
                Some(name) => self.file(folder.child(name), is_ignored),
            }
        }
        Ok(())
    }

    fn subfolder(&mut self, path: RepoPath, is_in_ignored_folder: bool) {
        let is_ignored = is_in_ignored_folder || self.excludes.matches(&path, true);
        let is_submodule = self.index_entry(&path).is_some_and(|entry| entry.mode.is_submodule());
        let has_tracked_files = !is_submodule && self.has_tracked_files(&path);
        // A clone, a submodule or a linked worktree holds another repository's files.
        if !has_tracked_files && path.on_disk(self.root).join(".git").exists() {
            self.listing.repositories.extend((!is_ignored).then_some(path));
        } else if !is_submodule && (!is_ignored || has_tracked_files || (self.wanted)(&path, true))
        {
            self.folder(&path, is_ignored);
        }
    }

    fn file(&mut self, path: RepoPath, is_in_ignored_folder: bool) {
        if let Some((entry, index)) = self.index_entry(&path).zip(self.index) {
            // Under `core.ignoreCase`, git goes by the index's spelling.
            let spelling = std::str::from_utf8(entry.path(index)).ok();
            let respelled = spelling.filter(|it| *it != path.as_str()).map(RepoPath::new);
            self.files.push((respelled.unwrap_or(path), Some(entry)));
        } else if !is_in_ignored_folder && !self.excludes.matches(&path, false) {
            self.files.push((path, None));
        } else if (self.wanted)(&path, false) {
            self.listing.ignored.extend(described(self.root, &path, None));
        }
    }

    fn index_entry(&self, path: &RepoPath) -> Option<&'a index::Entry> {
        let (index, path) = (self.index?, path.as_str().into());
        // A file in conflict has several entries, and any of them shows that it is tracked.
        let exact = index
            .entry_by_path(path)
            .or_else(|| index.entries().get(index.entry_range(path)?.start));
        exact.or_else(|| index.entry_by_path_icase(path, true, self.names_in_any_case.as_ref()?))
    }

    fn has_tracked_files(&self, folder: &RepoPath) -> bool {
        let (Some(index), folder) = (self.index, folder.as_str().into()) else { return false };
        match &self.names_in_any_case {
            Some(names) => index.path_is_directory_icase(folder, true, names),
            None => index.path_is_directory(folder),
        }
    }
}

/// `tracked` is the file's entry, with the index that holds it.
fn described(
    root: &Path,
    path: &RepoPath,
    tracked: Option<(&index::Entry, &index::State)>,
) -> io::Result<File> {
    let metadata = path.on_disk(root).symlink_metadata()?;
    let stamp = Stamp { size: metadata.len(), modified: metadata.modified().ok() };
    let overlooked = tracked.filter(|(entry, _)| entry.flags.intersects(OVERLOOKED));
    let content = match overlooked {
        _ if !metadata.is_file() => Content::Opaque,
        // Local edits to such code are not the project's. A handoff is read as its author left it.
        Some((entry, _)) if is_code(path) => Content::Blob(entry.id),
        _ => Content::Disk,
    };
    let is_untouched = |(entry, index): (&index::Entry, &index::State)| {
        let exact = index::entry::stat::Options { use_nsec: true, ..Default::default() };
        !entry.stat.is_racy(index.timestamp(), exact)
            && stamp.modified == Some(entry.stat.mtime.into())
            && stamp.size == u64::from(entry.stat.size)
    };
    Ok(File {
        path: path.clone(),
        stamp,
        content,
        index_blob: tracked.map(|(entry, _)| entry.id),
        matches_index: overlooked.is_some() || tracked.is_some_and(is_untouched),
    })
}

//! Which files the work tree has.

use std::{io, path::Path, time::SystemTime};

use gix::{
    ObjectId,
    index::{self, entry::Flags},
};
use rayon::prelude::*;

use crate::{
    code::language::is_code,
    git::{ContentSource, Excludes, Git},
    text::path::RepoPath,
};

/// Git takes the index's word for an entry with one of these flags, whatever the disk holds.
const INDEX_ONLY_FLAGS: Flags = Flags::SKIP_WORKTREE.union(Flags::ASSUME_VALID);

/// Whether an ignored file, or with `true` an ignored folder, is listed all the same.
pub type IgnoredFilter<'a> = dyn Fn(&RepoPath, bool) -> bool + 'a;

/// Changes when the file does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FileStamp {
    pub size: u64,
    modified: Option<SystemTime>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileEntry {
    pub path: RepoPath,
    pub stamp: FileStamp,
    /// A blob where git overlooks the disk, as for a file that a sparse checkout leaves out.
    pub(super) content: ContentSource,
    /// `None` for an untracked file.
    pub(super) index_blob: Option<ObjectId>,
    /// Whether the file is known to equal its entry in the index, without reading it.
    pub(super) matches_index: bool,
}

impl FileEntry {
    pub fn is_link(&self) -> bool {
        self.content == ContentSource::Opaque
    }

    /// The blob that the file is known to equal, without reading it.
    pub(super) fn known_blob(&self) -> Option<ObjectId> {
        self.index_blob.filter(|_| self.matches_index)
    }
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Listing {
    /// Tracked files, and untracked ones that are not ignored. Sorted.
    pub files: Vec<FileEntry>,
    /// The ignored files that were wanted.
    pub ignored: Vec<FileEntry>,
    /// Those that were looked into.
    pub folders: Vec<RepoPath>,
    /// Clones, submodules and work trees inside this one that git does not ignore.
    pub nested_repos: Vec<RepoPath>,
    pub submodules: Vec<RepoPath>,
    /// Those whose names are not UTF-8, as near as they can be spelled. They are not read.
    pub non_utf8_paths: Vec<RepoPath>,
    /// Whether it is of a commit or the index, and not of the disk.
    pub(super) is_snapshot: bool,
    /// The folders that could not be listed and the files that could not be examined, with why.
    pub unreadable: Vec<(RepoPath, String)>,
}

impl Listing {
    pub(super) fn scan(
        root: &Path,
        git: Option<(&Git, &index::State)>,
        wanted: &IgnoredFilter,
    ) -> Self {
        let (git, index) = git.unzip();
        let file_system = git.map(Git::fs_capabilities);
        let ignores_case = file_system.is_some_and(|it| it.ignore_case);
        let mut walk = Walker {
            root,
            index,
            icase_lookup: index.filter(|_| ignores_case).map(|it| it.prepare_icase_backing()),
            precompose_unicode: file_system.is_some_and(|it| it.precompose_unicode),
            include_ignored: wanted,
            excludes: Excludes::new(root, git),
            files: Vec::new(),
            listing: Self::default(),
        };
        walk.visit_folder(&RepoPath::default(), false);
        let mut listing = walk.listing;
        let describe = |(path, entry)| {
            stat_file(root, &path, Option::zip(entry, index)).map_err(|error| (path, error))
        };
        for file in walk.files.into_par_iter().map(describe).collect::<Vec<_>>() {
            match file {
                Ok(file) => listing.files.push(file),
                Err((_, error)) if error.kind() == io::ErrorKind::NotFound => {}
                Err((path, error)) => listing.unreadable.push((path, error.to_string())),
            }
        }
        listing.files.extend(
            index.into_iter().flat_map(|index| index_only_files(index, &mut listing.submodules)),
        );
        listing.files.par_sort_by(|a, b| a.path.cmp(&b.path));
        listing.files.dedup_by(|a, b| a.path == b.path);
        listing.folders.sort();
        listing.nested_repos.sort();
        listing.ignored.sort_by(|a, b| a.path.cmp(&b.path));
        listing
    }

    pub fn get(&self, path: &RepoPath) -> Option<&FileEntry> {
        self.files.binary_search_by(|file| file.path.cmp(path)).ok().map(|at| &self.files[at])
    }

    pub fn is_in_submodule(&self, path: &RepoPath) -> bool {
        self.submodules.iter().any(|submodule| path.is_under(submodule))
    }
}

/// The index entries that are there without a file on disk: submodules, and overlooked files.
fn index_only_files(index: &index::State, submodules: &mut Vec<RepoPath>) -> Vec<FileEntry> {
    let mut files = Vec::new();
    for entry in index.entries() {
        let content = match entry.mode {
            mode if mode.is_submodule() => ContentSource::Opaque,
            _ if entry.flags.intersects(INDEX_ONLY_FLAGS) => ContentSource::Blob(entry.id),
            _ => continue,
        };
        let Ok(path) = std::str::from_utf8(entry.path(index)).map(RepoPath::new) else { continue };
        if content == ContentSource::Opaque {
            submodules.push(path.clone());
        }
        files.push(FileEntry {
            path,
            stamp: FileStamp::default(),
            content,
            index_blob: Some(entry.id),
            matches_index: true,
        });
    }
    files
}

struct Walker<'a> {
    root: &'a Path,
    index: Option<&'a index::State>,
    /// Present under `core.ignoreCase`.
    icase_lookup: Option<index::AccelerateLookup<'a>>,
    /// `core.precomposeUnicode`.
    precompose_unicode: bool,
    include_ignored: &'a IgnoredFilter<'a>,
    excludes: Excludes,
    /// Asking the disk about each is most of the cost, so that is left for all cores.
    files: Vec<(RepoPath, Option<&'a index::Entry>)>,
    listing: Listing,
}

impl<'a> Walker<'a> {
    fn visit_folder(&mut self, folder: &RepoPath, is_ignored: bool) {
        if let Err(error) = self.try_visit_folder(folder, is_ignored) {
            self.listing.unreadable.push((folder.clone(), error.to_string()));
        }
    }

    fn try_visit_folder(&mut self, folder: &RepoPath, is_ignored: bool) -> io::Result<()> {
        let entries = gix::fs::read_dir(&folder.to_path(self.root), self.precompose_unicode)?;
        self.listing.folders.push(folder.clone());
        for entry in entries {
            let entry = entry?;
            let name = entry.file_name();
            match name.to_str() {
                None => self.listing.non_utf8_paths.push(folder.child(&name.to_string_lossy())),
                Some(".git") => {}
                Some(name) if entry.file_type()?.is_dir() => {
                    self.visit_subfolder(folder.child(name), is_ignored);
                }
                Some(name) => self.visit_file(folder.child(name), is_ignored),
            }
        }
        Ok(())
    }

    fn visit_subfolder(&mut self, path: RepoPath, is_in_ignored_folder: bool) {
        let is_ignored = is_in_ignored_folder || self.excludes.matches(&path, true);
        let is_submodule = self.index_entry(&path).is_some_and(|entry| entry.mode.is_submodule());
        let has_tracked_files = !is_submodule && self.has_tracked_files(&path);
        // A clone, a submodule or a linked worktree holds another repository's files.
        if !has_tracked_files && path.to_path(self.root).join(".git").exists() {
            self.listing.nested_repos.extend((!is_ignored).then_some(path));
        } else if !is_submodule
            && (!is_ignored || has_tracked_files || (self.include_ignored)(&path, true))
        {
            self.visit_folder(&path, is_ignored);
        }
    }

    fn visit_file(&mut self, path: RepoPath, is_in_ignored_folder: bool) {
        if let Some((entry, index)) = self.index_entry(&path).zip(self.index) {
            // Under `core.ignoreCase`, git goes by the index's spelling.
            let spelling = std::str::from_utf8(entry.path(index)).ok();
            let respelled = spelling.filter(|it| *it != path.as_str()).map(RepoPath::new);
            self.files.push((respelled.unwrap_or(path), Some(entry)));
        } else if !is_in_ignored_folder && !self.excludes.matches(&path, false) {
            self.files.push((path, None));
        } else if (self.include_ignored)(&path, false) {
            self.listing.ignored.extend(stat_file(self.root, &path, None));
        }
    }

    fn index_entry(&self, path: &RepoPath) -> Option<&'a index::Entry> {
        let (index, path) = (self.index?, path.as_str().into());
        // A file in conflict has several entries, and any of them shows that it is tracked.
        let exact = index
            .entry_by_path(path)
            .or_else(|| index.entries().get(index.entry_range(path)?.start));
        exact.or_else(|| index.entry_by_path_icase(path, true, self.icase_lookup.as_ref()?))
    }

    fn has_tracked_files(&self, folder: &RepoPath) -> bool {
        let (Some(index), folder) = (self.index, folder.as_str().into()) else { return false };
        match &self.icase_lookup {
            Some(names) => index.path_is_directory_icase(folder, true, names),
            None => index.path_is_directory(folder),
        }
    }
}

/// `tracked` is the file's entry, with the index that holds it.
fn stat_file(
    root: &Path,
    path: &RepoPath,
    tracked: Option<(&index::Entry, &index::State)>,
) -> io::Result<FileEntry> {
    let metadata = path.to_path(root).symlink_metadata()?;
    let stamp = FileStamp { size: metadata.len(), modified: metadata.modified().ok() };
    let overlooked = tracked.filter(|(entry, _)| entry.flags.intersects(INDEX_ONLY_FLAGS));
    let content = match overlooked {
        _ if !metadata.is_file() => ContentSource::Opaque,
        // Local edits to such code are not the project's. A handoff is read as its author left it.
        Some((entry, _)) if is_code(path) => ContentSource::Blob(entry.id),
        _ => ContentSource::Disk,
    };
    let is_untouched = |(entry, index): (&index::Entry, &index::State)| {
        let exact = index::entry::stat::Options { use_nsec: true, ..Default::default() };
        !entry.stat.is_racy(index.timestamp(), exact)
            && stamp.modified == Some(entry.stat.mtime.into())
            && stamp.size == u64::from(entry.stat.size)
    };
    Ok(FileEntry {
        path: path.clone(),
        stamp,
        content,
        index_blob: tracked.map(|(entry, _)| entry.id),
        matches_index: overlooked.is_some() || tracked.is_some_and(is_untouched),
    })
}

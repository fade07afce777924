//! Lists the files of the work tree.

use std::{io, path::Path, time::SystemTime};

use rayon::prelude::*;

use crate::{
    code::CodeFilter,
    git::{self, ContentSource, Excludes, Git, Index, IndexEntry, IndexLookup, ObjectId},
    text::path::RepoPath,
};

/// Decides whether to list a path that git ignores. The second argument is `true` for a folder.
pub type IgnoredFilter<'a> = dyn Fn(&RepoPath, bool) -> bool + 'a;

/// The metadata that is compared to detect a change to a file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FileStamp {
    pub size: u64,
    modified: Option<SystemTime>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileEntry {
    pub path: RepoPath,
    pub stamp: FileStamp,
    /// Where to read the file: a blob if git ignores the disk, as outside a sparse checkout.
    pub(super) content: ContentSource,
    /// The file's blob in the index, or `None` for an untracked file.
    pub(super) index_blob: Option<ObjectId>,
    /// Whether the file is known to equal its entry in the index, without reading it.
    pub(super) matches_index: bool,
}

impl FileEntry {
    /// Returns the entry for a file that is read from git instead of the disk.
    pub(super) fn from_git(path: RepoPath, content: ContentSource) -> Self {
        let index_blob = if let ContentSource::Blob(id) = content { Some(id) } else { None };
        Self { path, stamp: FileStamp::default(), content, index_blob, matches_index: true }
    }

    pub fn is_link(&self) -> bool {
        self.content == ContentSource::Opaque
    }

    /// Returns the blob that the file is known to equal, without reading it.
    pub(super) fn known_blob(&self) -> Option<ObjectId> {
        self.index_blob.filter(|_| self.matches_index)
    }
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Listing {
    /// The tracked files and the untracked files that are not ignored, sorted by path.
    pub files: Vec<FileEntry>,
    /// The ignored files that the `IgnoredFilter` accepted.
    pub ignored: Vec<FileEntry>,
    pub folders: Vec<RepoPath>,
    /// Clones, submodules and work trees inside this one that git does not ignore.
    pub nested_repos: Vec<RepoPath>,
    pub submodules: Vec<RepoPath>,
    /// The paths that are not UTF-8, converted lossily. These files are not read.
    pub non_utf8_paths: Vec<RepoPath>,
    /// Whether this lists a commit or the index instead of the disk.
    pub(super) is_snapshot: bool,
    /// The files and folders that could not be examined, each with its error.
    pub unreadable: Vec<(RepoPath, String)>,
}

impl Listing {
    pub(super) fn scan(
        root: &Path,
        git: Option<&Git>,
        index: Option<&Index>,
        include_ignored: &IgnoredFilter,
        filter: &CodeFilter,
    ) -> Self {
        let mut walker = Walker {
            root,
            index: index.map(Index::lookup),
            include_ignored,
            excludes: Excludes::new(root, git),
            files: Vec::new(),
            ignored: Vec::new(),
            listing: Self::default(),
        };
        walker.visit_folder(&RepoPath::default(), false);
        let mut listing = walker.listing;
        let stat = |(path, entry)| stat_file(root, &path, entry, filter).map_err(|it| (path, it));
        let lists = [(walker.files, &mut listing.files), (walker.ignored, &mut listing.ignored)];
        for (found, files) in lists {
            for result in found.into_par_iter().map(stat).collect::<Vec<_>>() {
                match result {
                    Ok(file) => files.push(file),
                    Err((path, error)) => listing.unreadable.extend(describe_error(path, &error)),
                }
            }
        }
        for entry in index.into_iter().flat_map(Index::entries) {
            listing.add_index_only(entry);
        }
        listing.files.par_sort_by(|a, b| a.path.cmp(&b.path));
        listing.files.dedup_by(|a, b| a.path == b.path);
        listing.folders.sort();
        listing.nested_repos.sort();
        listing.ignored.sort_by(|a, b| a.path.cmp(&b.path));
        listing.non_utf8_paths.sort();
        listing.unreadable.sort();
        listing
    }

    /// Lists an index entry that needs no file on disk: a submodule, or a file that is marked
    /// `assume-unchanged` or `skip-worktree`.
    fn add_index_only(&mut self, entry: IndexEntry) {
        if entry.is_submodule()
            && let Some(path) = entry.path().map(RepoPath::new)
        {
            self.submodules.push(path.clone());
            let file = FileEntry::from_git(path, ContentSource::Opaque);
            self.files.push(FileEntry { index_blob: Some(entry.id()), ..file });
        } else if entry.is_assumed_unchanged()
            && let Some(path) = entry.path().map(RepoPath::new)
        {
            self.files.push(FileEntry::from_git(path, ContentSource::Blob(entry.id())));
        }
    }

    /// Returns whether `path`, or a folder above it, could not be examined.
    pub(super) fn is_unreadable(&self, path: &RepoPath) -> bool {
        self.unreadable.iter().any(|(failed, _)| path == failed || path.is_under(failed))
    }

    pub fn get(&self, path: &RepoPath) -> Option<&FileEntry> {
        self.files.binary_search_by(|file| file.path.cmp(path)).ok().map(|at| &self.files[at])
    }

    pub fn is_in_submodule(&self, path: &RepoPath) -> bool {
        self.submodules.iter().any(|submodule| path.is_under(submodule))
    }
}

struct Walker<'a> {
    root: &'a Path,
    index: Option<IndexLookup<'a>>,
    include_ignored: &'a IgnoredFilter<'a>,
    excludes: Excludes,
    /// The files that were found. Reading their metadata is most of the cost of a scan, so that is
    /// done afterwards, in parallel.
    files: Vec<(RepoPath, Option<IndexEntry<'a>>)>,
    ignored: Vec<(RepoPath, Option<IndexEntry<'a>>)>,
    listing: Listing,
}

impl<'a> Walker<'a> {
    fn visit_folder(&mut self, folder: &RepoPath, is_ignored: bool) {
        let entries = match git::read_dir(&folder.to_path(self.root), self.index.as_ref()) {
            Ok(entries) => entries,
            Err(error) => return self.listing.unreadable.push((folder.clone(), error.to_string())),
        };
        self.listing.folders.push(folder.clone());
        for (name, file_type) in entries.into_iter().filter(|(name, _)| name != ".git") {
            let path = folder.child(&name.to_string_lossy());
            match file_type {
                _ if name.to_str().is_none() => self.listing.non_utf8_paths.push(path),
                Ok(file_type) if file_type.is_dir() => self.visit_subfolder(path, is_ignored),
                Ok(_) => self.visit_file(path, is_ignored),
                Err(error) => self.listing.unreadable.extend(describe_error(path, &error)),
            }
        }
    }

    fn visit_subfolder(&mut self, path: RepoPath, is_in_ignored_folder: bool) {
        let is_ignored = is_in_ignored_folder || self.excludes.matches(&path, true);
        let is_submodule = self.index_entry(&path).is_some_and(IndexEntry::is_submodule);
        let has_tracked_files =
            !is_submodule && self.index.as_ref().is_some_and(|index| index.has_files_under(&path));
        // A clone, a submodule or a linked worktree belongs to another repository.
        if !has_tracked_files && path.to_path(self.root).join(".git").exists() {
            if !is_ignored {
                self.listing.nested_repos.push(path);
            }
        } else if !is_submodule
            && (!is_ignored || has_tracked_files || (self.include_ignored)(&path, true))
        {
            self.visit_folder(&path, is_ignored);
        }
    }

    fn visit_file(&mut self, path: RepoPath, is_in_ignored_folder: bool) {
        if let Some(entry) = self.index_entry(&path) {
            // With `core.ignoreCase`, git uses the spelling in the index.
            let respelled = entry.path().filter(|spelling| *spelling != path.as_str());
            self.files.push((respelled.map_or(path, RepoPath::new), Some(entry)));
        } else if !is_in_ignored_folder && !self.excludes.matches(&path, false) {
            self.files.push((path, None));
        } else if (self.include_ignored)(&path, false) {
            self.ignored.push((path, None));
        }
    }

    fn index_entry(&self, path: &RepoPath) -> Option<IndexEntry<'a>> {
        self.index.as_ref()?.get(path)
    }
}

/// Pairs `path` with the error's message. Returns `None` if the file was deleted during the scan.
fn describe_error(path: RepoPath, error: &io::Error) -> Option<(RepoPath, String)> {
    (error.kind() != io::ErrorKind::NotFound).then(|| (path, error.to_string()))
}

/// Reads the metadata of a file. `entry` is its index entry, if it is tracked.
fn stat_file(
    root: &Path,
    path: &RepoPath,
    entry: Option<IndexEntry>,
    filter: &CodeFilter,
) -> io::Result<FileEntry> {
    let metadata = path.to_path(root).symlink_metadata()?;
    let stamp = FileStamp { size: metadata.len(), modified: metadata.modified().ok() };
    let content = match entry {
        _ if !metadata.is_file() => ContentSource::Opaque,
        // Read code from the index if git is told to ignore local edits to it.
        Some(entry) if entry.is_assumed_unchanged() && filter.is_code(path) => {
            ContentSource::Blob(entry.id())
        }
        _ => ContentSource::Disk,
    };
    let matches_index = entry.is_some_and(|entry| {
        entry.is_assumed_unchanged() || entry.matches_stat(stamp.size, stamp.modified)
    });
    let index_blob = entry.map(IndexEntry::id);
    Ok(FileEntry { path: path.clone(), stamp, content, index_blob, matches_index })
}

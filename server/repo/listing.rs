//! Lists the files of the work tree.

use std::{path::Path, sync::OnceLock, time::SystemTime};

use rayon::prelude::*;

use crate::{
    git::{ContentSource, IndexEntry, ObjectId},
    text::path::RepoPath,
};

/// The metadata that is compared to detect a change to a file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FileStamp {
    pub size: u64,
    modified: Option<SystemTime>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileEntry {
    pub path: RepoPath,
    /// Where to read the file: a blob if git ignores the disk, as outside a sparse checkout.
    pub(super) content: ContentSource,
    /// The file's blob in the index, or `None` for an untracked file.
    pub(super) index_blob: Option<ObjectId>,
    /// Whether git uses `index_blob` without looking at the disk.
    is_assumed_unchanged: bool,
    /// The stamp that the file has for as long as it equals `index_blob`.
    clean_stamp: Option<FileStamp>,
    /// Read on first use, because that takes a system call for each file, and is rarely needed.
    stamp: OnceLock<FileStamp>,
}

impl FileEntry {
    /// Returns the entry for a file on disk. `tracked` is its entry in the index.
    pub(super) fn new(path: RepoPath, content: ContentSource, tracked: Option<IndexEntry>) -> Self {
        let clean_stat = tracked.and_then(IndexEntry::clean_stat);
        Self {
            path,
            content,
            index_blob: tracked.map(IndexEntry::id),
            is_assumed_unchanged: tracked.is_some_and(IndexEntry::is_assumed_unchanged),
            clean_stamp: clean_stat.map(|(size, time)| FileStamp { size, modified: Some(time) }),
            stamp: OnceLock::new(),
        }
    }

    /// Returns the entry for a file that is read from git instead of the disk.
    pub(super) fn from_git(path: RepoPath, content: ContentSource) -> Self {
        let index_blob = if let ContentSource::Blob(id) = content { Some(id) } else { None };
        let stamp = FileStamp::default().into();
        Self { path, content, index_blob, is_assumed_unchanged: true, clean_stamp: None, stamp }
    }

    pub fn is_link(&self) -> bool {
        self.content == ContentSource::Opaque
    }

    /// Returns the file's stamp as it was when this was first called. It is empty if the file could
    /// not be examined.
    pub fn stamp(&self, root: &Path) -> FileStamp {
        *self.stamp.get_or_init(|| match self.path.to_path(root).symlink_metadata() {
            Ok(metadata) => FileStamp { size: metadata.len(), modified: metadata.modified().ok() },
            Err(_) => FileStamp::default(),
        })
    }

    /// Returns the blob that the file is known to equal, without reading it.
    pub(super) fn known_blob(&self, root: &Path) -> Option<ObjectId> {
        let is_clean = || self.clean_stamp.is_some_and(|clean| clean == self.stamp(root));
        self.index_blob.filter(|_| self.is_assumed_unchanged || is_clean())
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
    /// Reads the stamp of every file. Two listings can be compared only after this.
    pub fn load_stamps(&self, root: &Path) {
        self.files.par_iter().chain(&self.ignored).for_each(|file| {
            file.stamp(root);
        });
    }

    /// Lists an index entry that needs no file on disk: a submodule, or a file that is marked
    /// `assume-unchanged` or `skip-worktree`.
    pub(super) fn add_index_only(&mut self, entry: IndexEntry) {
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

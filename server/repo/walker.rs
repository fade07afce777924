//! Walks the folders of the work tree, and leaves out what git ignores.

use std::{
    fs::FileType,
    io::{self, ErrorKind},
    path::Path,
};

use rayon::prelude::*;

use super::{FileEntry, Listing};
use crate::{
    code::CodeFilter,
    git::{self, ContentSource, Excludes, Git, Index, IndexEntry, IndexLookup},
    text::path::RepoPath,
};

/// Decides whether to list a path that git ignores. The second argument is `true` for a folder.
pub type IgnoredFilter<'a> = dyn Fn(&RepoPath, bool) -> bool + 'a;

struct Folder {
    path: RepoPath,
    /// `None` for a folder with tracked files, which is listed whatever the ignore rules say.
    is_ignored: Option<bool>,
}

#[derive(Default)]
struct FolderContents {
    tracked_files: Vec<FileEntry>,
    /// The subfolders that have tracked files.
    tracked_folders: Vec<RepoPath>,
    untracked: Vec<(RepoPath, FileType)>,
    non_utf8_paths: Vec<RepoPath>,
    unreadable: Vec<(RepoPath, String)>,
}

impl Listing {
    /// Reads the folders of each depth in parallel. The ignore rules are then applied on one thread,
    /// and only to what is untracked.
    pub(super) fn scan(
        root: &Path,
        git: Option<&Git>,
        index: Option<&Index>,
        include_ignored: &IgnoredFilter,
        filter: &CodeFilter,
    ) -> Self {
        let reader = FolderReader { root, index: index.map(Index::lookup), filter };
        let mut walker = Walker {
            root,
            include_ignored,
            excludes: Excludes::new(root, git),
            pending: vec![Folder { path: RepoPath::default(), is_ignored: Some(false) }],
            listing: Self::default(),
        };
        while !walker.pending.is_empty() {
            let folders = std::mem::take(&mut walker.pending).into_par_iter();
            let read: Vec<_> = folders.map(|it| (reader.read(&it.path), it)).collect();
            for (contents, folder) in read {
                match contents {
                    Ok(contents) => walker.add(folder, contents, &reader),
                    Err(error) => walker.listing.unreadable.push((folder.path, error.to_string())),
                }
            }
        }
        let mut listing = walker.listing;
        for entry in index.into_iter().flat_map(Index::entries) {
            listing.add_index_only(entry);
        }
        listing.files.par_sort_by_cached_key(|file| file.path.clone());
        listing.files.dedup_by(|a, b| a.path == b.path);
        listing.folders.sort();
        listing.nested_repos.sort();
        listing.ignored.sort_by(|a, b| a.path.cmp(&b.path));
        listing.non_utf8_paths.sort();
        listing.unreadable.sort();
        listing
    }
}

struct FolderReader<'a> {
    root: &'a Path,
    index: Option<IndexLookup<'a>>,
    filter: &'a CodeFilter,
}

impl<'a> FolderReader<'a> {
    fn read(&self, folder: &RepoPath) -> io::Result<FolderContents> {
        let entries = git::read_dir(&folder.to_path(self.root), self.index.as_ref())?;
        let mut contents = FolderContents::default();
        // A folder may allow listing its files but not examining them. Its first file shows that.
        let mut is_searchable = false;
        for (name, file_type) in entries.into_iter().filter(|(name, _)| name != ".git") {
            let path = folder.child(&name.to_string_lossy());
            let file_type = file_type.and_then(|file_type| {
                if !is_searchable && !file_type.is_dir() {
                    path.to_path(self.root).symlink_metadata()?;
                    is_searchable = true;
                }
                Ok(file_type)
            });
            match file_type {
                _ if name.to_str().is_none() => contents.non_utf8_paths.push(path),
                Ok(file_type) => self.add(&mut contents, path, file_type),
                // The file was deleted during the scan.
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                Err(error) => contents.unreadable.push((path, error.to_string())),
            }
        }
        Ok(contents)
    }

    fn add(&self, contents: &mut FolderContents, path: RepoPath, file_type: FileType) {
        let has_tracked_files = || {
            !self.is_submodule(&path)
                && self.index.as_ref().is_some_and(|it| it.has_files_under(&path))
        };
        if file_type.is_dir() && has_tracked_files() {
            contents.tracked_folders.push(path);
        } else if !file_type.is_dir()
            && let Some(entry) = self.index_entry(&path)
        {
            // With `core.ignoreCase`, git uses the spelling in the index.
            let respelled = entry.path().filter(|spelling| *spelling != path.as_str());
            let path = respelled.map_or(path, RepoPath::new);
            contents.tracked_files.push(self.file_entry(path, file_type, Some(entry)));
        } else {
            contents.untracked.push((path, file_type));
        }
    }

    fn file_entry(
        &self,
        path: RepoPath,
        file_type: FileType,
        tracked: Option<IndexEntry>,
    ) -> FileEntry {
        let content = match tracked {
            _ if !file_type.is_file() => ContentSource::Opaque,
            // Read code from the index if git is told to ignore local edits to it.
            Some(entry) if entry.is_assumed_unchanged() && self.filter.is_code(&path) => {
                ContentSource::Blob(entry.id())
            }
            _ => ContentSource::Disk,
        };
        FileEntry::new(path, content, tracked)
    }

    fn is_submodule(&self, path: &RepoPath) -> bool {
        self.index_entry(path).is_some_and(IndexEntry::is_submodule)
    }

    fn index_entry(&self, path: &RepoPath) -> Option<IndexEntry<'a>> {
        self.index.as_ref()?.get(path)
    }
}

struct Walker<'a> {
    root: &'a Path,
    include_ignored: &'a IgnoredFilter<'a>,
    excludes: Excludes,
    /// The folders that are still to be read.
    pending: Vec<Folder>,
    listing: Listing,
}

impl Walker<'_> {
    fn add(&mut self, folder: Folder, contents: FolderContents, reader: &FolderReader) {
        self.listing.files.extend(contents.tracked_files);
        self.listing.non_utf8_paths.extend(contents.non_utf8_paths);
        self.listing.unreadable.extend(contents.unreadable);
        let tracked = contents.tracked_folders.into_iter();
        self.pending.extend(tracked.map(|path| Folder { path, is_ignored: None }));
        let mut is_folder_ignored = folder.is_ignored;
        for (path, file_type) in contents.untracked {
            let is_ignored = *is_folder_ignored
                .get_or_insert_with(|| path.ancestors().any(|it| self.excludes.matches(&it, true)))
                || self.excludes.matches(&path, file_type.is_dir());
            let is_listed = !is_ignored || (self.include_ignored)(&path, file_type.is_dir());
            if !file_type.is_dir() {
                let files =
                    if is_ignored { &mut self.listing.ignored } else { &mut self.listing.files };
                files.extend(is_listed.then(|| reader.file_entry(path, file_type, None)));
            } else if is_listed && path.to_path(self.root).join(".git").exists() {
                // A clone, a submodule or a linked worktree belongs to another repository.
                self.listing.nested_repos.extend((!is_ignored).then_some(path));
            } else if is_listed && !reader.is_submodule(&path) {
                self.pending.push(Folder { path, is_ignored: Some(is_ignored) });
            }
        }
        self.listing.folders.push(folder.path);
    }
}

//! Which files the work tree has.

use std::{fs, path::Path, time::SystemTime};

use gix::{
    ObjectId,
    index::{self, entry::Flags},
};
use ignore::{IncrementalIgnore, WalkBuilder};
use rayon::prelude::*;

use super::git::Content;
use crate::text::path::RepoPath;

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
    pub(super) is_tracked: bool,
    /// A blob for a file that a sparse checkout leaves out.
    pub(super) content: Content,
    /// The blob that the file is known to equal, without reading it.
    pub(super) unchanged_from: Option<ObjectId>,
}

impl File {
    pub fn is_link(&self) -> bool {
        self.content == Content::Opaque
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
    pub unreadable_folders: Vec<(RepoPath, String)>,
}

impl Listing {
    pub(super) fn of(root: &Path, index: Option<&index::State>, wanted: &Wanted) -> Self {
        let mut walk = Walk {
            root,
            index,
            wanted,
            rules: ignore_rules(root),
            files: Vec::new(),
            listing: Self::default(),
        };
        walk.folder(&RepoPath::default(), false);
        let mut listing = walk.listing;
        let describe = |path: RepoPath| {
            let tracked =
                index.and_then(|index| Some((index.entry_by_path(path.as_str().into())?, index)));
            described(root, path, tracked)
        };
        listing.files = walk.files.into_par_iter().filter_map(describe).collect();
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

/// Git's ignore rules and no others. Outside git, `.gitignore` still says what is not source.
pub(super) fn ignore_rules(root: &Path) -> Option<IncrementalIgnore> {
    let in_git = root.join(".git").exists();
    let mut builder = WalkBuilder::new(root);
    builder.hidden(false).ignore(false).parents(in_git).require_git(in_git).current_dir(root);
    builder.build_matchers().pop()
}

/// The index entries that are there without a file on disk: submodules, and sparse files.
fn without_a_file(index: &index::State, submodules: &mut Vec<RepoPath>) -> Vec<File> {
    let mut files = Vec::new();
    for entry in index.entries() {
        let content = match entry.mode {
            mode if mode.is_submodule() => Content::Opaque,
            _ if entry.flags.contains(Flags::SKIP_WORKTREE) => Content::Blob(entry.id),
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
            is_tracked: true,
            unchanged_from: Some(entry.id),
        });
    }
    files
}

struct Walk<'a> {
    root: &'a Path,
    index: Option<&'a index::State>,
    wanted: &'a Wanted<'a>,
    rules: Option<IncrementalIgnore>,
    /// Asking the disk about each is most of the cost, so that is left for all cores.
    files: Vec<RepoPath>,
    listing: Listing,
}

impl Walk<'_> {
    fn folder(&mut self, folder: &RepoPath, ignored: bool) {
        let entries = match fs::read_dir(folder.on_disk(self.root)) {
            Ok(entries) => entries,
            Err(error) => {
                return self.listing.unreadable_folders.push((folder.clone(), error.to_string()));
            }
        };
        self.listing.folders.push(folder.clone());
        for entry in entries.flatten() {
            let Ok(kind) = entry.file_type() else { continue };
            let Ok(name) = entry.file_name().into_string() else {
                self.listing.misnamed.push(folder.child(&entry.file_name().to_string_lossy()));
                continue;
            };
            if name == ".git" {
                continue;
            }
            let path = folder.child(&name);
            let ignored = ignored
                || self
                    .rules
                    .as_mut()
                    .is_some_and(|rules| rules.matched(path.as_str(), kind.is_dir()).is_ignore());
            let index = self.index;
            let is_tracked =
                || index.is_some_and(|index| index.entry_by_path(path.as_str().into()).is_some());
            if kind.is_dir() {
                let has_tracked =
                    self.index.is_some_and(|index| index.path_is_directory(path.as_str().into()));
                // A clone or a linked worktree in here is another repository's state of the code.
                let is_repository = !has_tracked && entry.path().join(".git").exists();
                self.listing.repositories.extend((is_repository && !ignored).then(|| path.clone()));
                let foreign = is_repository && !is_tracked();
                if !foreign && (!ignored || has_tracked || (self.wanted)(&path, true)) {
                    self.folder(&path, ignored);
                }
            } else if !ignored || is_tracked() {
                self.files.push(path);
            } else if (self.wanted)(&path, false) {
                self.listing.ignored.extend(described(self.root, path, None));
            }
        }
    }
}

/// `tracked` is its entry in the index, with when that was written.
fn described(
    root: &Path,
    path: RepoPath,
    tracked: Option<(&index::Entry, &index::State)>,
) -> Option<File> {
    let metadata = path.on_disk(root).symlink_metadata().ok()?;
    let stamp = Stamp { size: metadata.len(), modified: metadata.modified().ok() };
    let content = if metadata.is_file() { Content::Disk } else { Content::Opaque };
    let unchanged = |(tracked, index): &(&index::Entry, &index::State)| {
        let exact = index::entry::stat::Options { use_nsec: true, ..Default::default() };
        let same_time = stamp.modified == Some(tracked.stat.mtime.into());
        !tracked.stat.is_racy(index.timestamp(), exact)
            && same_time
            && u64::from(tracked.stat.size) == stamp.size
    };
    Some(File {
        path,
        stamp,
        content,
        is_tracked: tracked.is_some(),
        unchanged_from: tracked.filter(unchanged).map(|(entry, _)| entry.id),
    })
}

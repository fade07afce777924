//! The code as it is now: the work tree, with uncommitted and untracked files.

mod names;

use std::{
    fs,
    io::{self, Read},
    path::{Path, PathBuf},
    sync::{Arc, Mutex, OnceLock, PoisonError},
};

use anyhow::{Context, Result, bail};
use dashmap::DashMap;
pub use names::Occurrence;
use rustc_hash::FxHashSet;

use super::{
    QuoteChange, Removal,
    listing::{FileEntry, Listing},
};
use crate::{
    code::{
        Quote, SymbolRef,
        language::is_code,
        name_matcher::{MatchScope, decode_text},
        vocabulary::Vocabulary,
    },
    git::{Change, CommitId, ContentSource, Excludes, Git},
    text::{file::TextFile, limits::MAX_CODE_BYTES, path::RepoPath},
};

pub struct WorkTree {
    pub listing: Listing,
    root: PathBuf,
    pub(super) git: Option<Git>,
    excludes: OnceLock<Mutex<Excludes>>,
    /// The files that a search has failed to read, with why.
    failed_reads: DashMap<RepoPath, String>,
    /// Where in the listing the code is.
    code_indices: OnceLock<Vec<usize>>,
    pub(super) uncommitted: OnceLock<Arc<[Change]>>,
    /// Every file and folder name.
    path_names: OnceLock<FxHashSet<Box<str>>>,
    vocabulary: OnceLock<Vocabulary>,
    occurrences: DashMap<String, Vec<Occurrence>>,
    near_matches: DashMap<SymbolRef, Option<String>>,
    name_presence: DashMap<(MatchScope, String), bool>,
    pub(super) uncommitted_removals: DashMap<SymbolRef, Option<Removal>>,
    pub(super) changes_since: DashMap<CommitId, Arc<[Change]>>,
    pub(super) changed_quotes: DashMap<(CommitId, Quote), Option<Arc<QuoteChange>>>,
}

impl WorkTree {
    pub(super) fn new(root: &Path, listing: Listing, git: Option<Git>) -> Self {
        Self {
            listing,
            root: root.to_owned(),
            git,
            excludes: OnceLock::new(),
            failed_reads: DashMap::new(),
            code_indices: OnceLock::new(),
            uncommitted: OnceLock::new(),
            path_names: OnceLock::new(),
            vocabulary: OnceLock::new(),
            occurrences: DashMap::new(),
            name_presence: DashMap::new(),
            near_matches: DashMap::new(),
            uncommitted_removals: DashMap::new(),
            changes_since: DashMap::new(),
            changed_quotes: DashMap::new(),
        }
    }

    /// `None` for a file that is not there, too large or unreadable.
    pub fn text(&self, path: &RepoPath) -> Option<String> {
        self.with_text(self.listing.get(path)?, str::to_owned)
    }

    /// A handoff, which is read more strictly than code.
    pub fn read(&self, path: &RepoPath) -> Result<TextFile> {
        match self.listing.get(path) {
            Some(file) if matches!(file.content, ContentSource::Blob(_)) => TextFile::from_bytes(
                &self.read_bytes(file).context("git does not have its text here")?,
            ),
            _ if self.is_outside_snapshot(path) => bail!("git does not have it"),
            _ => TextFile::read(&path.to_path(&self.root)),
        }
    }

    pub(super) fn bytes(&self, path: &RepoPath) -> Option<Vec<u8>> {
        self.read_bytes(self.listing.get(path)?)
    }

    fn read_bytes(&self, file: &FileEntry) -> Option<Vec<u8>> {
        match file.content {
            ContentSource::Disk if file.stamp.size <= MAX_CODE_BYTES => {
                let error = match self.read_from_disk(file) {
                    Ok(bytes) => return Some(bytes),
                    Err(error) => error,
                };
                let copy_in_git = file.known_blob().and_then(|id| self.blob(id));
                if copy_in_git.is_none() && error.kind() != io::ErrorKind::NotFound {
                    self.failed_reads.insert(file.path.clone(), error.to_string());
                }
                copy_in_git
            }
            ContentSource::Blob(id) => self.blob(id),
            _ => None,
        }
    }

    fn read_from_disk(&self, file: &FileEntry) -> io::Result<Vec<u8>> {
        // `fs::read` would ask for the size again.
        let mut bytes = Vec::with_capacity(file.stamp.size as usize + 1);
        let opened = fs::File::open(file.path.to_path(&self.root))?;
        opened.take(MAX_CODE_BYTES).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    pub(super) fn blob(&self, id: gix::ObjectId) -> Option<Vec<u8>> {
        self.git.as_ref()?.blob(id).ok()?
    }

    /// The code that the searches so far could not read, with why, sorted by path. A name that they
    /// did not find may be in it.
    pub fn unreadable_code(&self) -> Vec<(RepoPath, String)> {
        let files = self.failed_reads.iter().map(|it| (it.key().clone(), it.value().clone()));
        let mut all: Vec<_> = files.chain(self.listing.unreadable.iter().cloned()).collect();
        all.retain(|(path, _)| is_code(path));
        all.sort();
        all
    }

    fn with_text<T>(&self, file: &FileEntry, work: impl FnOnce(&str) -> T) -> Option<T> {
        Some(work(&decode_text(&self.read_bytes(file)?)))
    }

    fn path_names(&self) -> &FxHashSet<Box<str>> {
        self.path_names.get_or_init(|| {
            self.listing
                .files
                .iter()
                .flat_map(|file| file.path.components())
                .map(Box::from)
                .collect()
        })
    }

    /// The files that `partial` names, or that lie in a folder that it names.
    pub fn files_at<'a>(&'a self, partial: &'a str) -> impl Iterator<Item = &'a RepoPath> {
        let possible = partial.split('/').all(|name| self.path_names().contains(name));
        let files = if possible { &self.listing.files[..] } else { &[] };
        files.iter().map(|file| &file.path).filter(move |path| path.match_end(partial).is_some())
    }

    /// The file that `partial` names, if it leaves no doubt.
    pub fn unique_file(&self, partial: &str) -> Option<RepoPath> {
        let files: Vec<_> =
            self.files_at(partial).filter(|path| path.as_str().ends_with(partial)).collect();
        let exact = files.iter().find(|path| path.as_str() == partial);
        exact.or(files.first().filter(|_| files.len() == 1)).map(|&path| path.clone())
    }

    /// The files and folders called `name`, with any extension.
    pub fn modules_named<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a RepoPath> {
        let paths = self.listing.files.iter().map(|file| &file.path);
        paths.filter(move |path| {
            path.as_str().contains(name)
                && (path.file_stem() == name || path.match_end(name).is_some())
        })
    }

    /// Whether something is there, be it ignored or an empty folder.
    pub fn exists(&self, path: &RepoPath) -> bool {
        self.is_in_snapshot(path)
            || !self.is_outside_snapshot(path)
                && path.to_path(&self.root).symlink_metadata().is_ok()
    }

    pub fn is_file(&self, path: &RepoPath) -> bool {
        self.listing.get(path).is_some_and(|file| matches!(file.content, ContentSource::Blob(_)))
            || !self.is_outside_snapshot(path) && path.to_path(&self.root).is_file()
    }

    fn is_in_snapshot(&self, path: &RepoPath) -> bool {
        self.listing.is_snapshot
            && self.listing.files.iter().any(|file| file.path == *path || file.path.is_under(path))
    }

    /// Whether a stored state leaves out whatever the disk has there.
    fn is_outside_snapshot(&self, path: &RepoPath) -> bool {
        self.listing.is_snapshot
            && self.listing.get(path).is_none()
            && !self.is_hidden_from_git(path)
    }

    /// Whether git would not see a file at `path`.
    pub fn is_hidden_from_git(&self, path: &RepoPath) -> bool {
        let excludes =
            self.excludes.get_or_init(|| Mutex::new(Excludes::new(&self.root, self.git.as_ref())));
        let is_folder = !path.file_name().contains('.');
        let ignored =
            excludes.lock().unwrap_or_else(PoisonError::into_inner).matches(path, is_folder);
        let locked = self.listing.unreadable.iter().any(|(it, _)| path == it || path.is_under(it));
        self.listing.get(path).is_none()
            && (ignored || locked || self.listing.is_in_submodule(path))
    }
}

//! Reads the current files, including uncommitted and untracked ones.

mod names;
mod presence;

use std::{
    cell::Cell,
    fs,
    hash::BuildHasher,
    io::{self, Read},
    path::{Path, PathBuf},
    sync::OnceLock,
};

use anyhow::{Context, Result, bail};
use dashmap::DashMap;
use itertools::Itertools;
use memchr::memmem;
use parking_lot::Mutex;
use rustc_hash::FxBuildHasher;

use super::{FileEntry, Listing, cache::WorkTreeCache};
use crate::{
    code::{CodeFilter, name_matcher::decode_text},
    git::{ContentSource, Excludes, Git, ObjectId},
    text::{file::TextFile, limits::MAX_CODE_BYTES, path::RepoPath},
};

const SMALL_FILE_BYTES: u64 = 256 << 10;

/// The files at one moment, with the cached results of searches in them.
pub struct WorkTree {
    pub listing: Listing,
    root: PathBuf,
    pub(super) git: Option<Git>,
    excludes: OnceLock<Mutex<Excludes>>,
    /// The files that a search failed to read, each with its error.
    failed_reads: DashMap<RepoPath, String>,
    pub filter: &'static CodeFilter,
    pub(super) cache: WorkTreeCache,
}

impl WorkTree {
    pub(super) fn new(
        root: &Path,
        listing: Listing,
        git: Option<Git>,
        filter: &'static CodeFilter,
    ) -> Self {
        let (excludes, failed_reads, cache) = Default::default();
        Self { listing, root: root.to_owned(), git, excludes, failed_reads, filter, cache }
    }

    /// Returns the text of a file, or `None` if it is missing, too large or unreadable.
    pub fn text(&self, path: &RepoPath) -> Option<String> {
        self.with_text(self.listing.get(path)?, str::to_owned)
    }

    /// Reads a document. Unlike `text`, this reports errors and keeps track of the encoding.
    pub fn read(&self, path: &RepoPath) -> Result<TextFile> {
        match self.listing.get(path) {
            Some(file) if matches!(file.content, ContentSource::Blob(_)) => TextFile::from_bytes(
                &self.read_bytes(file).context("the file's content cannot be read from git")?,
            ),
            _ if self.is_outside_snapshot(path) => {
                bail!("the file is not in the commit or index being checked")
            }
            _ => TextFile::read(&path.to_path(&self.root)),
        }
    }

    /// Returns when a file was last written, as a Unix timestamp.
    pub fn modified_time(&self, path: &RepoPath) -> Option<i64> {
        let modified = path.to_path(&self.root).metadata().ok()?.modified().ok()?;
        Some(jiff::Timestamp::try_from(modified).ok()?.as_second())
    }

    pub(super) fn bytes(&self, path: &RepoPath) -> Option<Vec<u8>> {
        self.read_bytes(self.listing.get(path)?)
    }

    fn read_bytes(&self, file: &FileEntry) -> Option<Vec<u8>> {
        let mut bytes = Vec::new();
        self.read_into(file, &mut bytes).then_some(bytes)
    }

    /// Replaces `bytes` with the file's content. Returns false if it is too large or unreadable.
    fn read_into(&self, file: &FileEntry, bytes: &mut Vec<u8>) -> bool {
        let from_git = match file.content {
            ContentSource::Disk => {
                let error = match self.read_from_disk(file, bytes) {
                    Ok(fits) => return fits,
                    Err(error) => error,
                };
                let copy_in_git = file.known_blob(&self.root).and_then(|id| self.blob(id));
                let is_small = || file.stamp(&self.root).size <= MAX_CODE_BYTES;
                if copy_in_git.is_none() && error.kind() != io::ErrorKind::NotFound && is_small() {
                    self.failed_reads.insert(file.path.clone(), error.to_string());
                }
                copy_in_git
            }
            ContentSource::Blob(id) => self.git.as_ref().and_then(|git| {
                git.blob(id).unwrap_or_else(|error| {
                    self.failed_reads.insert(file.path.clone(), format!("{error:#}"));
                    None
                })
            }),
            ContentSource::Opaque => None,
        };
        from_git.map(|content| *bytes = content).is_some()
    }

    /// Returns false if the file is too large. Its size is asked for only once it has proved not to
    /// be small, which saves a system call for most files.
    fn read_from_disk(&self, file: &FileEntry, bytes: &mut Vec<u8>) -> io::Result<bool> {
        let opened = fs::File::open(file.path.to_path(&self.root))?;
        bytes.clear();
        if (&opened).take(SMALL_FILE_BYTES).read_to_end(bytes)? as u64 == SMALL_FILE_BYTES {
            if opened.metadata()?.len() > MAX_CODE_BYTES {
                return Ok(false);
            }
            opened.take(MAX_CODE_BYTES).read_to_end(bytes)?;
        }
        Ok(true)
    }

    pub(super) fn blob(&self, id: ObjectId) -> Option<Vec<u8>> {
        self.git.as_ref()?.blob(id).inspect_err(|error| tracing::debug!(%id, "{error:#}")).ok()?
    }

    /// Returns the code files that could not be read so far, each with its error, sorted by path. A
    /// name that a search did not find may be in these files.
    pub fn unreadable_code(&self) -> Vec<(RepoPath, String)> {
        let failed = self.failed_reads.clone().into_iter().chain(self.listing.unreadable.clone());
        failed.filter(|(path, _)| self.filter.is_code(path)).sorted().collect()
    }

    fn with_text<T>(&self, file: &FileEntry, work: impl FnOnce(&str) -> T) -> Option<T> {
        thread_local! {
            /// Allocating a buffer for each file would take a good part of a search's time.
            static BUFFER: Cell<Vec<u8>> = const { Cell::new(Vec::new()) };
        }
        let mut bytes = BUFFER.take();
        bytes.reserve(SMALL_FILE_BYTES as usize - bytes.len().min(SMALL_FILE_BYTES as usize));
        let result = self.read_into(file, &mut bytes).then(|| work(&decode_text(&bytes)));
        if bytes.capacity() as u64 <= 4 * SMALL_FILE_BYTES {
            BUFFER.set(bytes);
        }
        result
    }

    /// Returns false if no file or folder has this name, with or without its extension.
    fn may_have_path_name(&self, name: &str) -> bool {
        let hash = |name: &str| FxBuildHasher.hash_one(name);
        let hashes = self.cache.path_name_hashes.get_or_init(|| {
            let paths = self.listing.files.iter().map(|file| &file.path);
            let of_files = paths.clone().flat_map(|path| [path.file_name(), path.file_stem()]);
            let folders = paths.filter_map(|path| Some(path.as_str().rsplit_once('/')?.0)).dedup();
            of_files.chain(folders.flat_map(|folder| folder.split('/'))).map(hash).collect()
        });
        hashes.contains(&hash(name))
    }

    /// Returns the files whose path ends with `partial`, or that are in a folder whose path does.
    pub fn files_at<'a>(&'a self, partial: &'a str) -> impl Iterator<Item = &'a RepoPath> {
        self.possible_paths(partial).filter(move |path| path.match_end(partial).is_some())
    }

    /// Returns the paths that contain `partial`. A name that no path has is ruled out quickly.
    fn possible_paths<'a>(&'a self, partial: &'a str) -> impl Iterator<Item = &'a RepoPath> {
        let is_possible = partial.split('/').all(|name| self.may_have_path_name(name));
        let files = if is_possible { &self.listing.files[..] } else { &[] };
        let finder = memmem::Finder::new(partial);
        files
            .iter()
            .map(|it| &it.path)
            .filter(move |it| finder.find(it.as_str().as_bytes()).is_some())
    }

    /// Returns the file whose path is `partial`, or else the only file whose path ends with it.
    pub fn unique_file(&self, partial: &str) -> Option<RepoPath> {
        let files = self.files_at(partial).filter(|path| path.as_str().ends_with(partial));
        let exact = self.listing.get(&RepoPath::new(partial)).map(|file| &file.path);
        exact.or_else(|| files.exactly_one().ok()).cloned()
    }

    /// Returns the files called `name` with any extension, and the files in folders called `name`.
    pub fn modules_named<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a RepoPath> {
        let candidates = self.possible_paths(name);
        candidates.filter(move |path| path.file_stem() == name || path.match_end(name).is_some())
    }

    /// Returns whether anything exists at `path`, including an ignored file or an empty folder.
    pub fn exists(&self, path: &RepoPath) -> bool {
        let is_on_disk = || path.to_path(&self.root).symlink_metadata().is_ok();
        self.listing.is_snapshot && self.is_listed(path)
            || !self.is_outside_snapshot(path) && is_on_disk()
    }

    /// Returns whether `path` is certainly gone. This is stricter than `!exists`: a path outside a
    /// sparse checkout, or in a folder that cannot be read, is not deleted.
    pub fn is_deleted(&self, path: &RepoPath) -> bool {
        !self.exists(path) && !self.listing.is_unreadable(path) && !self.is_listed(path)
    }

    /// Returns whether a listed file is at `path` or under it.
    fn is_listed(&self, path: &RepoPath) -> bool {
        self.listing.files.iter().any(|file| file.path == *path || file.path.is_under(path))
    }

    pub fn is_file(&self, path: &RepoPath) -> bool {
        self.listing.get(path).is_some_and(|file| matches!(file.content, ContentSource::Blob(_)))
            || !self.is_outside_snapshot(path) && path.to_path(&self.root).is_file()
    }

    /// Returns whether `path` is absent from the commit or index that this tree was built from.
    /// Such a path must not be read from the disk.
    fn is_outside_snapshot(&self, path: &RepoPath) -> bool {
        self.listing.is_snapshot
            && self.listing.get(path).is_none()
            && !self.is_hidden_from_git(path)
    }

    /// Returns whether a file at `path` would be ignored, unreadable or inside a submodule.
    pub fn is_hidden_from_git(&self, path: &RepoPath) -> bool {
        let excludes =
            self.excludes.get_or_init(|| Mutex::new(Excludes::new(&self.root, self.git.as_ref())));
        // The path may not exist on disk, so assume that a name without an extension is a folder.
        let is_folder = !path.file_name().trim_start_matches('.').contains('.');
        let ignored = excludes.lock().matches(path, is_folder);
        self.listing.get(path).is_none()
            && (ignored || self.listing.is_unreadable(path) || self.listing.is_in_submodule(path))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::Sandbox;

    #[test]
    fn a_rule_for_a_dot_folder_matches_the_folder_itself() {
        let repo = Sandbox::new();
        repo.write(".gitignore", ".venv/\n");
        assert!(
            repo.project().workspace.repo.work_tree.is_hidden_from_git(&RepoPath::new(".venv"))
        );
    }
}

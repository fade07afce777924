//! Pairs a new file with the deleted file that it was moved from, even if neither is staged.

use rustc_hash::FxHashMap;

use super::{Repo, line_similarity};
use crate::{
    code::name_matcher::decode_text,
    git::{ChangeKind, StatusEntry},
    text::{limits::MAX_CODE_BYTES, path::RepoPath},
};

/// The maximum number of deleted files that a new file is compared with, line by line.
const MAX_COMPARED: usize = 20;

/// The percentage of lines that two files must share, which is also git's default.
const MIN_SIMILARITY: usize = 50;

pub struct MoveDetector<'a> {
    repo: &'a Repo,
    /// The deleted files by file name, each with its content in HEAD.
    deleted: FxHashMap<&'a str, Vec<(&'a RepoPath, Vec<u8>)>>,
}

impl<'a> MoveDetector<'a> {
    pub fn new(repo: &'a Repo, status: &'a [StatusEntry]) -> Self {
        let mut deleted: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for entry in status.iter().filter(|entry| entry.change_kind() == ChangeKind::Deleted) {
            // Skip empty files, because any new empty file would look like a move of one.
            if let Some(bytes) = repo.committed_bytes(&entry.path).filter(|old| !old.is_empty()) {
                deleted.entry(entry.path.file_name()).or_default().push((&entry.path, bytes));
            }
        }
        Self { repo, deleted }
    }

    /// Returns whether the file was moved from another folder and kept its name.
    pub fn has_changed_folder(&self, path: &RepoPath) -> bool {
        let same_name = self.deleted.get(path.file_name());
        same_name.is_some_and(|files| self.find_similar(path, files.iter()).is_some())
    }

    /// Returns the deleted file that `path` was moved from, even if the file name changed.
    pub fn find_origin(&self, path: &RepoPath) -> Option<&'a RepoPath> {
        let same_name = self.deleted.get(path.file_name()).into_iter().flatten();
        self.find_similar(path, same_name.chain(self.deleted.values().flatten()))
    }

    /// Returns the concatenated text of all deleted files.
    pub fn deleted_text(&self) -> String {
        self.deleted.values().flatten().map(|(_, bytes)| decode_text(bytes)).collect()
    }

    fn find_similar<'b>(
        &'b self,
        path: &RepoPath,
        files: impl Iterator<Item = &'b (&'a RepoPath, Vec<u8>)> + Clone,
    ) -> Option<&'a RepoPath> {
        let others = files.filter(|(other, _)| *other != path);
        // Return before reading the file if there is no deleted file to compare it with.
        others.clone().next()?;
        let work_tree = &self.repo.work_tree;
        work_tree
            .listing
            .get(path)
            .filter(|file| file.stamp(&self.repo.root).size <= MAX_CODE_BYTES)?;
        let bytes = work_tree.bytes(path)?;
        let text = decode_text(&bytes);
        let is_similar = |old: &[u8]| line_similarity(&decode_text(old), &text) >= MIN_SIMILARITY;
        let identical = others.clone().find(|(_, old)| *old == bytes);
        let found =
            identical.or_else(|| others.take(MAX_COMPARED).find(|(_, old)| is_similar(old)));
        found.map(|(other, _)| *other)
    }
}

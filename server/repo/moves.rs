//! Pairs a new file with the deleted file that it was moved from. Git does that only once both are staged.

use rustc_hash::FxHashMap;

use super::{Repo, line_similarity};
use crate::{
    code::name_matcher::decode_text,
    git::{ChangeKind, StatusEntry},
    text::{limits::MAX_CODE_BYTES, path::RepoPath},
};

/// A file that was changed on the way is compared with at most this many deleted ones.
const MAX_COMPARED: usize = 20;

/// The percentage of lines that two files must share, which is also git's default.
const MIN_SIMILARITY: usize = 50;

pub struct MoveDetector<'a> {
    repo: &'a Repo,
    /// The deleted files by their names, each with what HEAD has of it.
    deleted: FxHashMap<&'a str, Vec<(&'a RepoPath, Vec<u8>)>>,
}

impl<'a> MoveDetector<'a> {
    pub fn new(repo: &'a Repo, status: &'a [StatusEntry]) -> Self {
        let mut deleted: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for entry in status.iter().filter(|entry| entry.change_kind() == ChangeKind::Deleted) {
            // An empty file resembles every other empty file.
            if let Some(bytes) = repo.committed_bytes(&entry.path).filter(|it| !it.is_empty()) {
                deleted.entry(entry.path.file_name()).or_default().push((&entry.path, bytes));
            }
        }
        Self { repo, deleted }
    }

    /// Whether the file came from another folder, under the same name.
    pub fn has_changed_folder(&self, path: &RepoPath) -> bool {
        let namesakes = self.deleted.get(path.file_name());
        namesakes.is_some_and(|files| self.find_similar(path, files.iter()).is_some())
    }

    /// The deleted file that this one was moved from, whatever it was called.
    pub fn find_origin(&self, path: &RepoPath) -> Option<&'a RepoPath> {
        let namesakes = self.deleted.get(path.file_name()).into_iter().flatten();
        self.find_similar(path, namesakes.chain(self.deleted.values().flatten()))
    }

    /// The text of all the deleted files together.
    pub fn deleted_text(&self) -> String {
        self.deleted.values().flatten().map(|(_, bytes)| decode_text(bytes)).collect()
    }

    fn find_similar<'b>(
        &self,
        path: &RepoPath,
        files: impl Iterator<Item = &'b (&'a RepoPath, Vec<u8>)> + Clone,
    ) -> Option<&'a RepoPath>
    where
        'a: 'b,
    {
        let others = files.filter(|(other, _)| *other != path);
        others.clone().next()?;
        let work_tree = &self.repo.work_tree;
        work_tree.listing.get(path).filter(|file| file.stamp.size <= MAX_CODE_BYTES)?;
        let bytes = work_tree.bytes(path)?;
        let text = decode_text(&bytes);
        let is_similar = |old: &[u8]| line_similarity(&decode_text(old), &text) >= MIN_SIMILARITY;
        let identical = others.clone().find(|(_, old)| *old == bytes);
        let found =
            identical.or_else(|| others.take(MAX_COMPARED).find(|(_, old)| is_similar(old)));
        found.map(|(other, _)| *other)
    }
}

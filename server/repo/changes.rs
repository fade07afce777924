//! Compares the work tree with a commit.

use std::{collections::BTreeMap, sync::Arc};

use anyhow::Result;
use itertools::{EitherOrBoth, Itertools};
use rayon::prelude::*;
use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::{Repo, cache::get_or_compute};
use crate::{
    code::filter::is_binary,
    git::{Change, CommitId, ContentSource},
    text::path::RepoPath,
};

const MAX_COMPARED_LINES: usize = 20_000;

impl Repo {
    /// Returns the files whose text may differ from HEAD. Unlike git's status, this includes files
    /// whose modification time changed but whose content did not.
    pub(super) fn uncommitted_changes(&self) -> Result<Arc<[Change]>> {
        let Some(history) = &self.history else { return Ok(Arc::default()) };
        get_or_compute(&self.work_tree.cache.changes_since, history.head, || {
            let (listing, committed) = (&self.work_tree.listing, history.head_files()?);
            let changed = listing.files.par_iter().filter_map(|file| {
                let position = committed.binary_search_by(|it| it.path.cmp(&file.path));
                let old = position.ok().and_then(|at| committed[at].new);
                (old.is_none() || old != file.known_blob(&self.root).map(ContentSource::Blob))
                    .then(|| Change { path: file.path.clone(), old, new: Some(file.content) })
            });
            let mut changes: Vec<_> = changed.collect();
            changes.extend_from_slice(&self.deleted_files()?);
            changes.sort_by(|a, b| a.path.cmp(&b.path));
            Ok(changes.into())
        })
    }

    /// Returns the files of HEAD that are no longer in the work tree, sorted by path.
    pub(super) fn deleted_files(&self) -> Result<Arc<[Change]>> {
        let Some(history) = &self.history else { return Ok(Arc::default()) };
        let committed = history.head_files()?;
        let find = || {
            let listed = &self.work_tree.listing.files;
            let pairs = committed.iter().merge_join_by(listed, |old, new| old.path.cmp(&new.path));
            let deleted = pairs.filter(EitherOrBoth::is_left).filter_map(EitherOrBoth::left);
            deleted
                .map(|file| Change { path: file.path.clone(), old: file.new, new: None })
                .collect()
        };
        Ok(self.work_tree.cache.deleted_files.get_or_init(find).clone())
    }

    /// Like `uncommitted_changes`, but compares the work tree with `base`.
    pub(super) fn changes_since(&self, base: CommitId) -> Result<Arc<[Change]>> {
        let Some(history) = self.history.as_ref().filter(|history| history.head != base) else {
            return self.uncommitted_changes();
        };
        get_or_compute(&self.work_tree.cache.changes_since, base, || {
            let committed = history.diff(base, history.head)?.into_iter();
            let mut changes: BTreeMap<_, _> =
                committed.map(|change| (change.path.clone(), change)).collect();
            for later in self.uncommitted_changes()?.iter() {
                changes.entry(later.path.clone()).or_insert(later.clone()).new = later.new;
            }
            Ok(changes.into_values().collect())
        })
    }

    /// Returns the existing files that may differ from `base`, each with whether it is new.
    pub fn files_changed_since(&self, base: CommitId) -> Result<Vec<(RepoPath, bool)>> {
        let changes = self.changes_since(base)?;
        let existing = changes.iter().filter(|change| change.new.is_some());
        Ok(existing.map(|change| (change.path.clone(), change.old.is_none())).collect())
    }

    /// Counts the lines that a file has gained and lost since `base`. Returns `None` if either
    /// version is not text, or cannot be read.
    pub fn count_changed_lines(
        &self,
        base: Option<CommitId>,
        path: &RepoPath,
    ) -> Option<(usize, usize)> {
        let committed =
            self.history.as_ref().zip(base).map(|(history, base)| history.text_at(base, path));
        let old = committed.transpose().ok()?.flatten().unwrap_or_default();
        let new = if self.work_tree.is_deleted(path) {
            String::new()
        } else {
            self.work_tree.text(path)?
        };
        let (old, new) = (old.lines().collect_vec(), new.lines().collect_vec());
        // Comparing very long files line by line could take minutes.
        if old.len().min(new.len()) > MAX_COMPARED_LINES || is_binary(path) {
            return None;
        }
        let changes = capture_diff_slices(Algorithm::Myers, &old, &new)
            .into_iter()
            .filter(|op| op.tag() != DiffTag::Equal);
        let counts = changes.fold((0, 0), |(added, removed), op| {
            (added + op.new_range().len(), removed + op.old_range().len())
        });
        (counts != (0, 0)).then_some(counts)
    }

    /// Returns whether the file may still exist after a change, with text that cannot be read.
    pub(super) fn is_new_side_unknown(&self, change: &Change) -> bool {
        match change.new {
            None => self.work_tree.listing.is_unreadable(&change.path),
            Some(ContentSource::Opaque) => false,
            Some(_) => self.work_tree.bytes(&change.path).is_none(),
        }
    }

    /// Returns the text of one side of a change, or an empty string if no text is available.
    pub(super) fn read_side(&self, path: &RepoPath, side: Option<ContentSource>) -> Result<String> {
        match (side, &self.history) {
            (Some(ContentSource::Blob(id)), Some(history)) => history.blob_text(id),
            (Some(ContentSource::Disk), _) => Ok(self.work_tree.text(path).unwrap_or_default()),
            _ => Ok(String::new()),
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::{
        testing::Sandbox,
        text::{limits::MAX_CODE_BYTES, path::RepoPath},
    };

    fn oversized(start: &str) -> String {
        start.to_owned() + &"\n".repeat(MAX_CODE_BYTES as usize)
    }

    #[test]
    fn quoted_code_in_a_file_that_cannot_be_read_is_not_stale() {
        let (repo, code) = (Sandbox::new(), "parser.add_argument('--force')\nforce()\n");
        repo.write("a.py", code);
        repo.write("HANDOFF.md", "Run `tool --force`.\n");
        repo.commit("Start");
        repo.write("a.py", "force()\n");
        assert_eq!(repo.finding_summaries("stale-snippet").len(), 1);
        repo.write("a.py", oversized(code));
        assert_eq!(repo.finding_summaries("stale-snippet").len(), 0);
    }

    #[test]
    fn two_versions_that_cannot_be_read_are_not_equal() {
        let repo = Sandbox::new();
        repo.write("a.py", oversized("old"));
        repo.commit("Start");
        repo.write("a.py", oversized("newer"));
        assert!(repo.project().workspace.repo.is_uncommitted(&RepoPath::new("a.py")));
    }
}

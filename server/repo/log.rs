//! Lists and compares ranges of commits, as `git log` and `git diff` do.

use std::sync::Arc;

use anyhow::Result;
use itertools::Itertools;
use rayon::prelude::*;

use super::{CancelToken, History};
use crate::git::{Change, ChangeKind, ChangedFiles, Commit, CommitId};

/// Some changes, with the commit that made them. The commit is `None` for uncommitted changes.
pub type CommitDiff = (Arc<[Change]>, Option<Arc<Commit>>);

impl History {
    /// Returns up to `limit` commits, newest first. With a `base`, only those after it.
    pub fn recent_commits(&self, base: Option<CommitId>, limit: usize) -> Result<Vec<Arc<Commit>>> {
        let Some(base) = base else { return self.walk().take(limit).collect() };
        let since = self.commits_since(base)?;
        let commits = self.walk().filter_ok(|commit| since.contains(&commit.id));
        commits.take(since.len().min(limit)).collect()
    }

    /// Returns the commits after `base` with their changes, oldest first.
    pub(super) fn commit_diffs_since(
        &self,
        base: CommitId,
        cancel: &CancelToken,
    ) -> Result<Vec<CommitDiff>> {
        // Git stores an older tree as a delta of a newer one, so reading newest first is faster.
        let diffs = self.recent_commits(Some(base), usize::MAX)?.into_par_iter().map(|commit| {
            cancel.check()?;
            Ok((self.changes(&commit)?, Some(commit)))
        });
        Ok(diffs.collect::<Result<Vec<_>>>()?.into_iter().rev().collect())
    }

    /// Returns the last first-parent ancestor of HEAD that was made before the Unix time `time`,
    /// but goes no further back than `floor`.
    pub fn last_commit_before(&self, time: i64, floor: CommitId) -> Result<CommitId> {
        let (later, mut commit) = (self.commits_since(floor)?, self.commit(self.head)?);
        while later.contains(&commit.id) {
            match commit.parents.first() {
                Some(parent) if commit.time >= time => commit = self.commit(*parent)?,
                _ => return Ok(commit.id),
            }
        }
        Ok(floor)
    }

    pub fn count_since(&self, base: CommitId) -> Result<usize> {
        Ok(self.commits_since(base)?.len())
    }

    /// Returns the files in which HEAD differs from `base`.
    pub fn diff_since(&self, base: CommitId) -> Result<ChangedFiles> {
        let with_kind = |change: Change| match (change.old, change.new) {
            (None, _) => (change.path, ChangeKind::Added),
            (_, None) => (change.path, ChangeKind::Deleted),
            _ => (change.path, ChangeKind::Modified),
        };
        Ok(self.diff(base, self.head)?.into_iter().map(with_kind).collect())
    }
}

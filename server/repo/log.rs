//! What `git log` and `git diff` would say of a range of commits.

use std::sync::Arc;

use anyhow::Result;

use super::History;
use crate::git::{Change, ChangeKind, ChangedFiles, Commit, CommitId};

impl History {
    /// Newest first: those after `base`, or else any.
    pub fn recent_commits(&self, base: Option<CommitId>, limit: usize) -> Result<Vec<Arc<Commit>>> {
        let since = base.map(|base| self.commits_since(base)).transpose()?;
        let wanted = |commit: &Result<Arc<Commit>>| {
            since.as_ref().zip(commit.as_ref().ok()).is_none_or(|(since, c)| since.contains(&c.id))
        };
        self.walk()
            .filter(wanted)
            .take(since.as_ref().map_or(limit, |since| since.len().min(limit)))
            .collect()
    }

    /// The latest commit of this branch from before that second, unless `floor` is later.
    pub fn last_commit_before(&self, second: i64, floor: CommitId) -> Result<CommitId> {
        let (later, mut commit) = (self.commits_since(floor)?, self.commit(self.head)?);
        while later.contains(&commit.id) {
            match commit.parents.first() {
                Some(parent) if commit.time >= second => commit = self.commit(*parent)?,
                _ => return Ok(commit.id),
            }
        }
        Ok(floor)
    }

    pub fn count_since(&self, base: CommitId) -> Result<usize> {
        Ok(self.commits_since(base)?.len())
    }

    /// How HEAD differs from `base`.
    pub fn diff_since(&self, base: CommitId) -> Result<ChangedFiles> {
        let changes = self.git.diff(Some(self.commit(base)?.tree), self.commit(self.head)?.tree)?;
        Ok(changes.iter().map(|change| (change.path.clone(), change_kind(change))).collect())
    }
}

fn change_kind(change: &Change) -> ChangeKind {
    match (change.old, change.new) {
        (None, _) => ChangeKind::Added,
        (_, None) => ChangeKind::Deleted,
        _ => ChangeKind::Modified,
    }
}

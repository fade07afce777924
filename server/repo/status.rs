//! What `git status` and `git log` would say.

use std::{collections::BTreeMap, sync::Arc};

use anyhow::Result;

use super::{
    Commit, CommitId, Gap, History, Repo,
    git::{Change, Content},
};
use crate::text::path::RepoPath;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Difference {
    Untracked,
    Added,
    Modified,
    Deleted,
}

impl Difference {
    /// As `git status --short` has it for a change that is not staged.
    pub fn code(self) -> &'static str {
        match self {
            Self::Untracked => "??",
            Self::Added => "A ",
            Self::Modified => " M",
            Self::Deleted => " D",
        }
    }

    pub fn word(self) -> &'static str {
        match self {
            Self::Untracked | Self::Added => "added",
            Self::Modified => "modified",
            Self::Deleted => "deleted",
        }
    }

    fn of(change: &Change) -> Self {
        match (change.old, change.new) {
            (None, _) => Self::Added,
            (_, None) => Self::Deleted,
            _ => Self::Modified,
        }
    }
}

pub type Differences = BTreeMap<RepoPath, Difference>;

impl Repo {
    /// How the work tree differs from HEAD. Line ends alone make no difference.
    pub fn status(&self) -> Result<Differences> {
        let listing = &self.work_tree.listing;
        let new = |path: &RepoPath| {
            if listing.get(path).is_some_and(|file| file.is_tracked) {
                Difference::Added
            } else {
                Difference::Untracked
            }
        };
        let Some(history) = &self.history else {
            let files = listing.files.iter().filter(|_| matches!(self.gap, Some(Gap::NoCommit)));
            return Ok(files.map(|file| (file.path.clone(), new(&file.path))).collect());
        };
        let mut status = Differences::new();
        for change in self.uncommitted_changes()?.iter().cloned() {
            let is_same = match (change.old, change.new) {
                (Some(Content::Blob(old)), Some(Content::Disk)) => {
                    let both = history.git.blob(old)?.zip(self.work_tree.bytes(&change.path));
                    both.is_some_and(|(a, b)| {
                        a == b
                            || a.iter()
                                .filter(|c| **c != b'\r')
                                .eq(b.iter().filter(|c| **c != b'\r'))
                    })
                }
                (old, new) => old == new,
            };
            let difference =
                if change.old.is_none() { new(&change.path) } else { Difference::of(&change) };
            status.extend((!is_same).then_some((change.path, difference)));
        }
        Ok(status)
    }
}

impl History {
    /// Newest first: those after `base`, or else any.
    pub fn commits(&self, base: Option<CommitId>, limit: usize) -> Result<Vec<Arc<Commit>>> {
        let since = base.map(|base| self.since(base)).transpose()?;
        let wanted = |commit: &Result<Arc<Commit>>| {
            since.as_ref().zip(commit.as_ref().ok()).is_none_or(|(since, c)| since.contains(&c.id))
        };
        self.walk()
            .filter(wanted)
            .take(since.as_ref().map_or(limit, |since| since.len().min(limit)))
            .collect()
    }

    /// The latest commit of this branch from before that second, unless `floor` is later.
    pub fn last_before(&self, second: i64, floor: CommitId) -> Result<CommitId> {
        let (later, mut commit) = (self.since(floor)?, self.commit(self.head)?);
        while later.contains(&commit.id) {
            match commit.parents.first() {
                Some(parent) if commit.time >= second => commit = self.commit(*parent)?,
                _ => return Ok(commit.id),
            }
        }
        Ok(floor)
    }

    pub fn count_since(&self, base: CommitId) -> Result<usize> {
        Ok(self.since(base)?.len())
    }

    /// How HEAD differs from `base`.
    pub fn differences_since(&self, base: CommitId) -> Result<Differences> {
        let changes = self.git.diff(Some(self.commit(base)?.tree), self.commit(self.head)?.tree)?;
        Ok(changes.iter().map(|change| (change.path.clone(), Difference::of(change))).collect())
    }

    /// Whether the commit is on this branch and not on the main one.
    pub fn is_own(&self, commit: CommitId) -> bool {
        let trunk = ["refs/heads/main", "refs/heads/master", "refs/remotes/origin/HEAD"]
            .iter()
            .find_map(|name| self.git.resolve(name));
        trunk.is_some_and(|trunk| self.since(trunk).is_ok_and(|own| own.contains(&commit)))
    }
}

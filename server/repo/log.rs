//! Lists and compares ranges of commits, as `git log` and `git diff` do.

use std::{cmp::Reverse, sync::Arc};

use anyhow::Result;
use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{CancelToken, History};
use crate::{
    git::{Change, ChangeKind, ChangedFiles, Commit, CommitId},
    text::path::RepoPath,
};

/// Some changes, with the commit that made them. The commit is `None` for uncommitted changes.
pub type CommitDiff = (Arc<[Change]>, Option<Arc<Commit>>);

/// A rebase is looked for among this many ancestors of a commit.
const MAX_REBASED_COMMITS: usize = 100;

/// A commit is compared with this many newer ones to find one that it is an ancestor of.
const MAX_NEWER_BASES: usize = 8;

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
        self.commit_diffs(self.recent_commits(Some(base), usize::MAX)?, cancel)
    }

    /// Takes commits that are ordered newest first, and returns them with their changes, oldest first.
    pub(super) fn commit_diffs(
        &self,
        commits: Vec<Arc<Commit>>,
        cancel: &CancelToken,
    ) -> Result<Vec<CommitDiff>> {
        // Git stores an older tree as a delta of a newer one, so reading newest first is faster.
        let diffs = commits.into_par_iter().map(|commit| {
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

    /// Returns the commit that the branch was at at the Unix time `time`, or else its first commit.
    pub fn commit_at(&self, time: i64) -> Result<CommitId> {
        let mut commit = self.commit(self.head)?;
        while let Some(parent) = commit.parents.first().filter(|_| commit.time > time) {
            commit = self.commit(*parent)?;
        }
        Ok(commit.id)
    }

    /// Returns `tip` and its first-parent ancestors, up to `limit` commits.
    pub fn first_parents(&self, tip: CommitId, limit: usize) -> Result<Vec<Arc<Commit>>> {
        let parent = |commit: &Result<Arc<Commit>>| {
            Some(self.commit(*commit.as_ref().ok()?.parents.first()?))
        };
        std::iter::successors(Some(self.commit(tip)), parent).take(limit).collect()
    }

    /// Returns the ancestors of a commit that its author cannot have seen, because a rebase put
    /// them under it later. `seen` is the commit that the author was at, if that is known.
    pub fn rebased_under(
        &self,
        commit: &Commit,
        seen: Option<CommitId>,
    ) -> Result<Vec<Arc<Commit>>> {
        let Some(&parent) = commit.parents.first().filter(|_| commit.time != commit.author_time)
        else {
            return Ok(Vec::new());
        };
        let Some(seen) = seen.filter(|seen| !self.contains(parent, *seen).unwrap_or(true)) else {
            let earlier = self.first_parents(parent, MAX_REBASED_COMMITS)?.into_iter();
            return Ok(earlier.filter(|it| it.author_time > commit.author_time).collect());
        };
        let read = |from, to| {
            self.git.commits_between(from, to)?.into_iter().map(|id| self.commit(id)).collect()
        };
        let (own, new): (Result<Vec<_>>, Result<Vec<_>>) = (read(parent, seen), read(seen, parent));
        let (own, mut new) = (own?, new?);
        new.retain(|it| {
            it.author_time != commit.author_time
                && own.iter().all(|old| old.author_time != it.author_time)
        });
        new.sort_by_key(|it| Reverse((it.time, it.id)));
        Ok(new)
    }

    pub fn count_since(&self, base: CommitId) -> Result<usize> {
        Ok(self.commits_since(base)?.len())
    }

    /// Works like `count_since` for many ancestors of HEAD, without walking from HEAD to each of them.
    pub fn count_since_each(&self, bases: &[CommitId]) -> Result<FxHashMap<CommitId, usize>> {
        let mut bases: Vec<_> = bases.iter().unique().map(|id| self.commit(*id)).try_collect()?;
        bases.sort_by_key(|commit| Reverse(commit.time));
        // If a base is an ancestor of a newer one, only the commits between the two are counted.
        let find_newer = |(index, base): (usize, &Arc<Commit>)| {
            for newer in bases[..index].iter().rev().take(MAX_NEWER_BASES) {
                if newer.parents == [base.id] {
                    return Ok((newer.id, 1));
                }
                if let (between, true) = self.git.commits_after(base.id, newer.id)? {
                    return Ok((newer.id, between.len()));
                }
            }
            Ok((self.head, self.count_since(base.id)?))
        };
        let steps = bases.par_iter().enumerate().map(find_newer).collect::<Result<Vec<_>>>()?;
        let mut counts = FxHashMap::from_iter([(self.head, 0)]);
        for (base, (newer, between)) in bases.iter().zip(steps) {
            counts.insert(base.id, counts[&newer] + between);
        }
        Ok(counts)
    }

    pub fn files_changed_between(&self, old: CommitId, new: CommitId) -> Result<Vec<RepoPath>> {
        Ok(self.diff(old, new)?.into_iter().map(|change| change.path).collect())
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::Sandbox;

    #[test]
    fn counting_for_many_commits_agrees_with_git() {
        let sandbox = Sandbox::new();
        sandbox.commit("Start");
        for round in 0..4 {
            sandbox.git(&["switch", "--create", &format!("side-{round}")]);
            (0..=round).for_each(|_| drop(sandbox.commit("On a branch")));
            sandbox.git(&["switch", "main"]);
            sandbox.commit("On main");
            sandbox.git(&["merge", "--no-ff", "-"]);
        }
        let history = sandbox.project().workspace.repo.history.clone().unwrap();
        let all = history.walk().map(|commit| commit.unwrap().id).collect_vec();
        for step in [1, 3] {
            let bases = all.iter().copied().step_by(step).collect_vec();
            let counts = history.count_since_each(&bases).unwrap();
            for base in bases {
                let expected = sandbox.git(&["rev-list", "--count", &format!("{base}..HEAD")]);
                assert_eq!(counts[&base].to_string(), expected);
            }
        }
    }
}

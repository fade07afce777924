//! Finds out whether a branch still exists, and whether its work was merged.

use std::{hash::BuildHasher, sync::Arc};

use anyhow::Result;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;
use similar::{ChangeTag, TextDiff};

use super::{History, Repo, cache::get_or_compute, mainline::MergePoint};
use crate::git::{Change, Commit, CommitId, ContentSource};

#[derive(Clone, Debug)]
pub enum BranchStatus {
    Open,
    Deleted,
    /// The branch exists, but cannot be read.
    Unreadable,
    Merged {
        into: String,
        by: Arc<Commit>,
    },
}

/// Commits that help to find the work of a branch that may have been deleted.
#[derive(Clone, Copy)]
pub struct BranchHints {
    /// The commit that the handoff says the branch was at.
    pub cited_commit: Option<CommitId>,
    /// The commit that added the handoff which names the branch.
    pub written_in: Option<CommitId>,
}

impl Repo {
    pub fn branch_status(&self, branch: &str, hints: BranchHints) -> Result<BranchStatus> {
        let Some(history) = &self.history else { return Ok(BranchStatus::Open) };
        let Ok(tips) = history.git.branch_tips(branch) else { return Ok(BranchStatus::Unreadable) };
        if !self.trunk().is_long_lived(branch) {
            for into in self.trunk().long_lived_branches() {
                // A checked-out branch at the same commit as the trunk is in use, not merged.
                let is_at_head = |trunk: &CommitId| {
                    *trunk == history.head && self.branch.as_deref() == Some(branch)
                };
                let Ok(targets) = history.git.branch_tips(into) else { continue };
                for trunk in targets.into_iter().filter(|trunk| !is_at_head(trunk)) {
                    if let Some(by) = history.find_merge(tips.first().copied(), hints, trunk)? {
                        return Ok(BranchStatus::Merged { into: into.to_owned(), by });
                    }
                }
            }
        }
        // A shallow or detached checkout often has no branches.
        let has_all_branches = self.missing_history.is_none() && self.branch.is_some();
        let is_deleted = tips.is_empty() && has_all_branches;
        Ok(if is_deleted { BranchStatus::Deleted } else { BranchStatus::Open })
    }
}

impl History {
    /// Returns whether HEAD lacks commits of `branch`. An unreadable branch also gives `true`.
    pub fn is_behind(&self, branch: &str) -> bool {
        let is_merged = |tip: &CommitId| self.contains(self.head, *tip).unwrap_or(false);
        !self.git.branch_tips(branch).is_ok_and(|tips| tips.iter().all(is_merged))
    }

    /// Returns the commit of `trunk` that merged the branch after the handoff was written.
    fn find_merge(
        &self,
        tip: Option<CommitId>,
        hints: BranchHints,
        trunk: CommitId,
    ) -> Result<Option<Arc<Commit>>> {
        // The commit that brought the handoff into the trunk.
        let arrival = hints.written_in.map_or(Ok(None), |id| self.find_merge_point(id, trunk))?;
        let work = tip.or(hints.cited_commit);
        let merge = match (work, work.map_or(Ok(None), |id| self.find_merge_point(id, trunk))?) {
            (Some(work), None) => {
                let find = || self.find_equivalent(work, trunk);
                get_or_compute(&self.objects.equivalents, (work, trunk), find)?
            }
            // A fast-forwarded branch looks like a new one with no commits, so require a separate
            // merge commit, or that the branch contains the commit that added the handoff.
            (Some(work), Some(MergePoint { commit: by, .. })) if tip.is_some() => {
                let has_handoff = |written| self.contains(work, written);
                (by.id != work || hints.written_in.map_or(Ok(false), has_handoff)?).then_some(by)
            }
            _ => None,
        };
        match (merge, arrival) {
            // Ignore a merge from before the handoff reached the trunk: its author knew about it.
            (Some(by), Some(arrival)) if by.id != arrival.commit.id => {
                let is_later =
                    self.find_merge_point(by.id, trunk)?.is_none_or(|it| it.depth < arrival.depth);
                Ok(is_later.then_some(by))
            }
            // A deleted branch counts as merged if its handoff reached the trunk in a merge commit,
            // or in a commit that also changed code.
            (None, Some(MergePoint { commit: arrival, .. })) if tip.is_none() => {
                let changes = self.changes(&arrival)?;
                let has_code = changes.iter().any(|change| self.filter.is_code(&change.path));
                Ok((has_code || arrival.is_merge()).then_some(arrival))
            }
            (by, _) => Ok(by),
        }
    }

    /// Returns the commit on `trunk` that is a squash merge of the branch at `tip`. If the branch
    /// was rebased onto `trunk` instead, returns the rebased copy of its last commit.
    fn find_equivalent(&self, tip: CommitId, trunk: CommitId) -> Result<Option<Arc<Commit>>> {
        let Some(base) = self.git.merge_base(tip, trunk)? else { return Ok(None) };
        let candidates = self.non_merges_between(tip, trunk)?;
        if let Some(squashed) = self.find_copy(&self.diff(base, tip)?, &candidates)? {
            return Ok(Some(squashed));
        }
        let mut last = None;
        for commit in self.non_merges_between(trunk, tip)? {
            let changes = self.changes(&commit)?;
            match self.find_copy(&changes, &candidates)? {
                None if changes.is_empty() => {}
                None => return Ok(None),
                found => last = found,
            }
        }
        Ok(last)
    }

    /// Returns the commits with one parent that only `tip` has, oldest first.
    fn non_merges_between(&self, base: CommitId, tip: CommitId) -> Result<Vec<Arc<Commit>>> {
        let ids = self.git.commits_between(base, tip)?;
        let mut commits: Vec<_> = ids.into_iter().map(|id| self.commit(id)).try_collect()?;
        commits.retain(|commit| commit.parents.len() == 1);
        commits.sort_by_key(|commit| (commit.time, commit.id));
        Ok(commits)
    }

    /// Returns the first commit in `among` whose diff is the same as `changes`.
    fn find_copy(&self, changes: &[Change], among: &[Arc<Commit>]) -> Result<Option<Arc<Commit>>> {
        if changes.is_empty() {
            return Ok(None);
        }
        for commit in among {
            let other = self.changes(commit)?;
            let same_files = other.iter().map(|it| &it.path).eq(changes.iter().map(|it| &it.path));
            if same_files && self.patch_id(&other)? == self.patch_id(changes)? {
                return Ok(Some(commit.clone()));
            }
        }
        Ok(None)
    }

    /// Hashes the added and removed lines, ignoring their positions in their files.
    fn patch_id(&self, changes: &[Change]) -> Result<u64> {
        let text = |side| match side {
            Some(ContentSource::Blob(id)) => {
                self.blob_text(id).map(|text| if text.is_empty() { id.to_string() } else { text })
            }
            _ => Ok(String::new()),
        };
        let mut lines = Vec::new();
        for change in changes {
            let (old, new) = (text(change.old)?, text(change.new)?);
            let diff = TextDiff::from_lines(&old, &new);
            let changed = diff.iter_all_changes().filter(|line| line.tag() != ChangeTag::Equal);
            let keys = changed.map(|line| (&change.path, line.tag(), line.value().trim()));
            lines.extend(keys.map(|key| FxBuildHasher.hash_one(key)));
        }
        lines.sort_unstable();
        Ok(FxBuildHasher.hash_one(lines))
    }
}

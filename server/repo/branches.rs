//! What became of a branch: whether it is still there, and whether its work was merged.

use std::{
    hash::{BuildHasher, Hash},
    sync::Arc,
};

use anyhow::Result;
use similar::{ChangeTag, TextDiff};

use super::{History, Repo, history::get_or_compute};
use crate::{
    code::language::is_code,
    git::{Change, Commit, CommitId, ContentSource},
};

#[derive(Clone, Debug)]
pub enum BranchStatus {
    Open,
    Deleted,
    /// Git has the branch, and it cannot be read.
    Unreadable,
    Merged {
        into: String,
        by: Arc<Commit>,
    },
}

/// What a text says of its branch, beside the name.
#[derive(Clone, Copy)]
pub struct BranchHints {
    /// A commit that was on the branch.
    pub cited_commit: Option<CommitId>,
    /// The commit that wrote the text.
    pub written_in: Option<CommitId>,
}

impl Repo {
    pub fn branch_status(&self, branch: &str, traces: BranchHints) -> Result<BranchStatus> {
        let Some(history) = &self.history else { return Ok(BranchStatus::Open) };
        let Ok(tips) = history.git.branch_tips(branch) else { return Ok(BranchStatus::Unreadable) };
        if !self.trunk().long_lived_branches().any(|name| name == branch) {
            for into in self.trunk().long_lived_branches() {
                // A branch that is checked out and level with the trunk is being worked on.
                let is_level = |trunk: &CommitId| {
                    *trunk == history.head && self.branch.as_deref() == Some(branch)
                };
                let Ok(targets) = history.git.branch_tips(into) else { continue };
                for trunk in targets.into_iter().filter(|it| !is_level(it)) {
                    if let Some(by) = history.find_merge(tips.first().copied(), traces, trunk)? {
                        return Ok(BranchStatus::Merged { into: into.to_owned(), by });
                    }
                }
            }
        }
        // A shallow or detached checkout is commonly made without the branches.
        let has_all = self.missing_history.is_none() && self.branch.is_some();
        Ok(if tips.is_empty() && has_all { BranchStatus::Deleted } else { BranchStatus::Open })
    }
}

impl History {
    /// The commit with this full or shortened id, on any branch or none.
    pub fn resolve_commit(&self, id: &str) -> Option<CommitId> {
        self.git.resolve(id)
    }

    /// Whether no object at all has an id that starts so.
    pub fn is_missing_object(&self, id: &str) -> bool {
        self.git.has_prefix(id).is_ok_and(|has| !has)
    }

    /// Whether the branch has commits that HEAD has not, or may have.
    pub fn is_behind(&self, branch: &str) -> bool {
        let is_merged = |tip: &CommitId| self.contains(self.head, *tip).unwrap_or(false);
        !self.git.branch_tips(branch).is_ok_and(|tips| tips.iter().all(is_merged))
    }

    pub(super) fn contains(&self, tip: CommitId, commit: CommitId) -> Result<bool> {
        get_or_compute(&self.ancestry, (tip, commit), || {
            Ok(self.git.commits_between(tip, commit)?.is_empty())
        })
    }

    /// The commit of `trunk` that brought the work in, after the text was written.
    fn find_merge(
        &self,
        tip: Option<CommitId>,
        BranchHints { cited_commit: cited, written_in: written }: BranchHints,
        trunk: CommitId,
    ) -> Result<Option<Arc<Commit>>> {
        let arrival = written.map(|id| self.find_merge_point(id, trunk)).transpose()?.flatten();
        let by = match tip.or(cited) {
            Some(work) if !self.contains(trunk, work)? => {
                get_or_compute(&self.equivalents, (work, trunk), || {
                    self.find_equivalent(work, trunk)
                })?
            }
            // Without a merge commit, a branch that was fast-forwarded looks like one not yet begun.
            Some(work) => match (self.find_merge_point(work, trunk)?, written) {
                (Some(by), _) if by.id != work && tip.is_some() => Some(by),
                (by, Some(written)) if tip.is_some() && self.contains(work, written)? => by,
                _ => None,
            },
            None => None,
        };
        match (by, arrival) {
            // It was written on the trunk, when the merge was known.
            (Some(by), Some(arrival))
                if by.id != arrival.id && self.contains(arrival.id, by.id)? =>
            {
                Ok(None)
            }
            (None, Some(arrival)) if tip.is_none() => {
                let has_code = self.changes(&arrival)?.iter().any(|change| is_code(&change.path));
                Ok(Some(arrival).filter(|it| has_code || it.parents.len() > 1))
            }
            (by, _) => Ok(by),
        }
    }

    /// The oldest commit on the line of `trunk` itself that has `commit`.
    fn find_merge_point(&self, commit: CommitId, trunk: CommitId) -> Result<Option<Arc<Commit>>> {
        if !self.contains(trunk, commit)? {
            return Ok(None);
        }
        let (later, mut line) =
            (self.git.commits_between(commit, trunk)?, vec![self.commit(trunk)?]);
        while let Some(parent) =
            line.last().filter(|it| later.contains(&it.id)).and_then(|it| it.parents.first())
        {
            line.push(self.commit(*parent)?);
        }
        let having = line.partition_point(|it| self.contains(it.id, commit).unwrap_or(false));
        Ok(line[..having].last().cloned())
    }

    /// The commit of `trunk` that is the branch squashed, or the last of its commits rebased.
    fn find_equivalent(&self, tip: CommitId, trunk: CommitId) -> Result<Option<Arc<Commit>>> {
        let Some(base) = self.git.merge_base(tip, trunk) else { return Ok(None) };
        let plain = |base, tip| -> Result<Vec<Arc<Commit>>> {
            let ids = self.git.commits_between(base, tip)?.into_iter();
            let mut commits = ids.map(|id| self.commit(id)).collect::<Result<Vec<_>>>()?;
            commits.retain(|commit| commit.parents.len() == 1);
            commits.sort_by_key(|commit| (commit.time, commit.id));
            Ok(commits)
        };
        let theirs = plain(tip, trunk)?;
        let copy = |changes: &[Change]| -> Result<Option<Arc<Commit>>> {
            for commit in theirs.iter().filter(|_| !changes.is_empty()) {
                let own = self.changes(commit)?;
                let same_files =
                    own.iter().map(|it| &it.path).eq(changes.iter().map(|it| &it.path));
                if same_files && self.patch_id(&own)? == self.patch_id(changes)? {
                    return Ok(Some(commit.clone()));
                }
            }
            Ok(None)
        };
        let whole = self.git.diff(Some(self.commit(base)?.tree), self.commit(tip)?.tree)?;
        let mut last = copy(&whole)?;
        if last.is_none() {
            for commit in plain(trunk, tip)? {
                let changes = self.changes(&commit)?;
                match copy(&changes)? {
                    None if changes.is_empty() => {}
                    None => return Ok(None),
                    found => last = found,
                }
            }
        }
        Ok(last)
    }

    /// The same for two changes that add and remove the same lines, wherever in their files.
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
            lines.extend(changed.map(|line| hash((&change.path, line.tag(), line.value().trim()))));
        }
        lines.sort_unstable();
        Ok(hash(lines))
    }
}

fn hash(value: impl Hash) -> u64 {
    rustc_hash::FxBuildHasher.hash_one(value)
}

//! Looks at the work that goes on in the repository's other worktrees and branches.

use std::sync::Arc;

use anyhow::Result;

use super::{History, Repo};
use crate::{
    git::worktrees::Worktree,
    text::{file::TextFile, path::RepoPath},
};

/// A branch whose last commit is this much older than HEAD is taken to be abandoned.
const ABANDONED_SECONDS: i64 = 30 * 24 * 3600;

impl Repo {
    pub fn other_worktrees(&self) -> &[Worktree] {
        let list = || self.work_tree.git.as_ref()?.other_worktrees().ok();
        self.other_worktrees.get_or_init(|| list().unwrap_or_default())
    }

    /// Returns the other worktree that has `branch` checked out.
    pub fn worktree_on(&self, branch: &str) -> Option<&Worktree> {
        self.other_worktrees().iter().find(|it| it.branch.as_deref() == Some(branch))
    }

    /// Returns whether another worktree or branch has a file at `path` that HEAD lacks. A new file
    /// there would conflict with it in a merge.
    pub fn exists_elsewhere(&self, path: &RepoPath) -> bool {
        let is_on_disk = |it: &Worktree| path.to_path(&it.root).exists();
        let is_committed = |history: &Arc<History>| {
            let mut tips = history.git.local_tips().unwrap_or_default().into_iter();
            tips.any(|tip| {
                matches!(history.blob_at(tip, path), Ok(Some(_)))
                    && !history.contains(history.head, tip).unwrap_or(false)
            })
        };
        self.other_worktrees().iter().any(is_on_disk)
            || self.history.as_ref().is_some_and(is_committed)
    }

    /// Returns whether another worktree or branch has a version of the file that this branch has
    /// never had. A change to the file here would conflict with it in a merge.
    pub fn is_changed_elsewhere(&self, path: &RepoPath) -> Result<bool> {
        let Some(history) = &self.history else { return Ok(false) };
        let log = self.file_log(path, "")?;
        let oldest = history.commit(history.head)?.time - ABANDONED_SECONDS;
        for tip in history.git.local_tips()? {
            if let Some(blob) = history.blob_at(tip, path)?
                && log.iter().all(|revision| revision.blob != blob)
                && history.commit(tip)?.time > oldest
                && !history.contains(history.head, tip)?
            {
                return Ok(true);
            }
        }
        for worktree in self.other_worktrees() {
            let Ok(file) = TextFile::read(&path.to_path(&worktree.root)) else { continue };
            let committed = worktree.head.map_or(Ok(None), |head| history.text_at(head, path))?;
            if committed.is_none_or(|text| text.lines().ne(file.text.lines())) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

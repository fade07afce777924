//! Lists the stashes, with the files that each holds.

use anyhow::Result;

use super::Repo;
use crate::text::path::RepoPath;

/// Older stashes are seldom about the work at hand.
const MAX_STASHES: usize = 20;

pub struct Stash {
    /// A name such as `stash@{0}`.
    pub name: String,
    pub message: String,
    pub files: Vec<RepoPath>,
}

impl Repo {
    /// Returns the latest stashes, newest first.
    pub fn stashes(&self) -> Result<Vec<Stash>> {
        let Some(history) = &self.history else { return Ok(Vec::new()) };
        let read = |(number, (id, message))| {
            let commit = history.commit(id)?;
            let mut changes = history.changes(&commit)?.to_vec();
            // The third parent holds the untracked files.
            if let Some(untracked) = commit.parents.get(2) {
                changes.extend(history.git.diff(None, history.commit(*untracked)?.tree)?);
            }
            let files = changes.into_iter().map(|change| change.path).collect();
            Ok(Stash { name: format!("stash@{{{number}}}"), message, files })
        };
        history.git.stashes()?.into_iter().take(MAX_STASHES).enumerate().map(read).collect()
    }
}

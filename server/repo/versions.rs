//! Finds the versions of documents that the history has, on any branch.

use std::{cmp::Reverse, sync::Arc};

use anyhow::Result;
use itertools::Itertools;
use rayon::prelude::*;

use super::History;
use crate::{
    git::{Commit, ContentSource},
    text::path::RepoPath,
};
/// No more commits than this are read, so that a search takes seconds at most.
pub const MAX_SEARCHED_COMMITS: usize = 10_000;

pub struct FileVersion {
    pub path: RepoPath,
    /// The commit that wrote this text.
    pub commit: Arc<Commit>,
    pub text: String,
}

impl History {
    /// Returns each version of the files that `is_wanted` accepts whose text `matches`, newest
    /// first, and whether the whole history was read.
    pub fn find_versions(
        &self,
        is_wanted: &(dyn Fn(&RepoPath) -> bool + Sync),
        matches: &(dyn Fn(&str) -> bool + Sync),
    ) -> Result<(Vec<FileVersion>, bool)> {
        let mut commits: Vec<_> = self.walk().take(MAX_SEARCHED_COMMITS + 1).try_collect()?;
        let unmerged = self.git.commits_not_in(&self.git.local_tips()?, &[self.head])?;
        commits.extend(unmerged.into_iter().map(|id| self.commit(id)).collect::<Result<Vec<_>>>()?);
        let is_whole = commits.len() <= MAX_SEARCHED_COMMITS && !self.git.is_shallow();
        commits.sort_by_key(|commit| Reverse(commit.time));
        commits.truncate(MAX_SEARCHED_COMMITS);
        let written_by = |commit: &Arc<Commit>| {
            let parent = commit.parents.first().map(|id| self.commit(*id)).transpose()?;
            let changes = self.git.diff(parent.map(|parent| parent.tree), commit.tree)?;
            let blobs = changes.into_iter().filter_map(|change| match change.new {
                Some(ContentSource::Blob(id)) if is_wanted(&change.path) => {
                    Some((id, change.path, commit.clone()))
                }
                _ => None,
            });
            Ok(blobs.collect_vec())
        };
        let blobs: Vec<_> = commits.par_iter().map(written_by).collect::<Result<_>>()?;
        // A merge or a move brings the same text again, so only its first commit counts.
        let blobs = blobs.into_iter().flatten().rev().unique_by(|(id, ..)| *id).collect_vec();
        let read = |(id, path, commit)| {
            let text = self.blob_text(id)?;
            Ok(matches(&text).then_some(FileVersion { path, commit, text }))
        };
        let versions: Vec<_> = blobs.into_par_iter().map(read).collect::<Result<_>>()?;
        Ok((versions.into_iter().flatten().rev().collect(), is_whole && !self.is_partial()))
    }
}

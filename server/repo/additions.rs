//! Finds what has been added or changed since a commit.

use std::sync::Arc;

use anyhow::Result;
use rustc_hash::FxHashSet;

use super::{
    CancelToken, History, Repo,
    search::{Search, Side},
};
use crate::{
    code::{SymbolRef, name_matcher::MatchScope},
    git::{Commit, CommitId},
    text::path::RepoPath,
};

/// A commit, with those of its changed files that the caller asked about.
#[derive(Clone, Debug)]
pub struct TouchingCommit {
    pub commit: Arc<Commit>,
    pub files: Vec<RepoPath>,
}

/// The change that added a name or a file.
#[derive(Clone, Debug)]
pub struct Addition {
    /// The commit that made the addition, or `None` if the addition is uncommitted.
    pub commit: Option<Arc<Commit>>,
    pub file: RepoPath,
}

impl History {
    /// Returns the commits after `base` that changed a wanted file, newest first. Merges are left
    /// out, because they only repeat other commits.
    pub fn commits_touching(
        &self,
        base: CommitId,
        is_wanted: &dyn Fn(&RepoPath) -> bool,
        limit: usize,
        cancel: &CancelToken,
    ) -> Result<Vec<TouchingCommit>> {
        self.select_touching(self.recent_commits(Some(base), usize::MAX)?, is_wanted, limit, cancel)
    }

    /// Keeps the first `limit` of `commits` that changed a wanted file and are not merges.
    pub fn select_touching(
        &self,
        commits: Vec<Arc<Commit>>,
        is_wanted: &dyn Fn(&RepoPath) -> bool,
        limit: usize,
        cancel: &CancelToken,
    ) -> Result<Vec<TouchingCommit>> {
        let mut touches = Vec::new();
        for commit in commits {
            cancel.check()?;
            if commit.parents.len() == 1 && touches.len() < limit {
                let changes = self.changes(&commit)?;
                let files: Vec<_> =
                    changes.iter().map(|change| change.path.clone()).filter(is_wanted).collect();
                if !files.is_empty() {
                    touches.push(TouchingCommit { commit, files });
                }
            }
        }
        Ok(touches)
    }
}

impl Repo {
    /// Returns the change that added each target, or `None` if the target is missing now or `base`
    /// already had it.
    pub fn additions_since(
        &self,
        base: CommitId,
        targets: &[&SymbolRef],
        cancel: &CancelToken,
    ) -> Result<Vec<Option<Addition>>> {
        let Some(history) = &self.history else { return Ok(vec![None; targets.len()]) };
        let (work_tree, changes) = (&self.work_tree, self.changes_since(base)?);
        let search = Search::new(history, targets, MatchScope::Code, cancel);
        let changed: FxHashSet<_> = changes.iter().map(|change| &change.path).collect();
        let is_unchanged = |path: &RepoPath| !changed.contains(path);
        let find_file = |target: &&SymbolRef| {
            cancel.check()?;
            // A target that is in an unchanged file existed at `base` too.
            Ok(match target {
                SymbolRef::Name(name)
                    if !work_tree.files_with(name).iter().any(|it| is_unchanged(&it.path)) =>
                {
                    work_tree.occurrences(name).into_iter().next().map(|found| found.path)
                }
                SymbolRef::Path(partial) if !work_tree.files_at(partial).any(is_unchanged) => {
                    work_tree.files_at(partial).next().cloned()
                }
                _ => None,
            })
        };
        let files = targets.iter().map(find_file).collect::<Result<Vec<_>>>()?;
        if targets.iter().zip(&files).any(|(target, file)| target.is_name() && file.is_some()) {
            search.prefetch(changes.iter())?;
        }
        let find_addition = |(target, file): (&&SymbolRef, Option<RepoPath>)| {
            let Some(file) = file else { return Ok(None) };
            if !search.matching_files(target, &changes, Side::Old)?.is_empty() {
                return Ok(None);
            }
            for (changes, commit) in history.commit_diffs_since(base, cancel)? {
                if !search.matching_files(target, &changes, Side::New)?.is_empty() {
                    return Ok(Some(Addition { commit, file }));
                }
            }
            Ok(Some(Addition { commit: None, file }))
        };
        targets.iter().zip(files).map(find_addition).collect()
    }
}

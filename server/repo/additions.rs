//! What has been made and touched since a commit.

use std::sync::Arc;

use anyhow::Result;
use rustc_hash::FxHashSet;

use super::{
    History, Repo, cancel,
    search::{Search, Side},
};
use crate::{
    code::SymbolRef,
    git::{Commit, CommitId},
    text::path::RepoPath,
};

#[derive(Clone, Debug)]
pub struct TouchingCommit {
    pub commit: Arc<Commit>,
    pub files: Vec<RepoPath>,
}

/// A name or a file that is there, and was not.
#[derive(Clone, Debug)]
pub struct Addition {
    /// `None` for an uncommitted change.
    pub commit: Option<Arc<Commit>>,
    pub file: RepoPath,
}

impl History {
    /// The commits after `base` that changed a wanted file, newest first. A merge only repeats them.
    pub fn commits_touching(
        &self,
        base: CommitId,
        is_wanted: &dyn Fn(&RepoPath) -> bool,
        limit: usize,
    ) -> Result<Vec<TouchingCommit>> {
        let mut touches = Vec::new();
        for commit in self.recent_commits(Some(base), usize::MAX)? {
            cancel::check()?;
            if commit.parents.len() == 1 && touches.len() < limit {
                let changes = self.changes(&commit)?;
                let files: Vec<_> =
                    changes.iter().map(|it| it.path.clone()).filter(is_wanted).collect();
                touches.extend((!files.is_empty()).then_some(TouchingCommit { commit, files }));
            }
        }
        Ok(touches)
    }
}

impl Repo {
    /// For each target that is there now, how it came, if `base` had nothing of that name.
    pub fn additions_since(
        &self,
        base: CommitId,
        targets: &[&SymbolRef],
    ) -> Result<Vec<Option<Addition>>> {
        let Some(history) = &self.history else { return Ok(vec![None; targets.len()]) };
        let (changes, search) = (self.changes_since(base)?, Search::with_strings(history, targets));
        let changed: FxHashSet<_> = changes.iter().map(|change| &change.path).collect();
        let made = |target: &&SymbolRef| {
            let files = match target {
                SymbolRef::Name(name) => {
                    self.work_tree.files_with_or_first(name, &|it| !changed.contains(it))?
                }
                SymbolRef::Path(partial) => self.work_tree.files_at(partial).cloned().collect(),
            };
            let is_new = !files.is_empty()
                && files.iter().all(|file| changed.contains(file))
                && search.matching_files(target, &changes, Side::Old)?.is_empty();
            if !is_new {
                return Ok(None);
            }
            let defined = match target {
                SymbolRef::Name(name) => self.work_tree.occurrences(name)?.into_iter().next(),
                SymbolRef::Path(_) => None,
            };
            let file = defined.map_or_else(|| files[0].clone(), |it| it.path);
            for (changes, commit) in history.commit_diffs_since(base)? {
                if !search.matching_files(target, &changes, Side::New)?.is_empty() {
                    return Ok(Some(Addition { commit: Some(commit), file }));
                }
            }
            Ok(Some(Addition { commit: None, file }))
        };
        targets.iter().map(made).collect()
    }
}

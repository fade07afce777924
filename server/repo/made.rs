//! What has been made and touched since a commit.

use std::sync::Arc;

use anyhow::Result;
use rustc_hash::FxHashSet;

use super::{
    Commit, CommitId, History, Repo, cancel,
    search::{Search, Side},
};
use crate::{model::Target, text::path::RepoPath};

#[derive(Clone, Debug)]
pub struct Touch {
    pub commit: Arc<Commit>,
    pub files: Vec<RepoPath>,
}

/// A name or a file that is there, and was not.
#[derive(Clone, Debug)]
pub struct Made {
    /// `None` for an uncommitted change.
    pub commit: Option<Arc<Commit>>,
    pub file: RepoPath,
}

impl History {
    /// The commits after `base` that changed a wanted file, newest first. A merge only repeats them.
    pub fn touching(
        &self,
        base: CommitId,
        is_wanted: &dyn Fn(&RepoPath) -> bool,
        limit: usize,
    ) -> Result<Vec<Touch>> {
        let mut touches = Vec::new();
        for commit in self.commits(Some(base), usize::MAX)? {
            cancel::check()?;
            if commit.parents.len() == 1 && touches.len() < limit {
                let changes = self.changes(&commit)?;
                let files: Vec<_> =
                    changes.iter().map(|it| it.path.clone()).filter(is_wanted).collect();
                touches.extend((!files.is_empty()).then_some(Touch { commit, files }));
            }
        }
        Ok(touches)
    }
}

impl Repo {
    /// For each target that is there now, how it came, if `base` had nothing of that name.
    pub fn made_since(&self, base: CommitId, targets: &[&Target]) -> Result<Vec<Option<Made>>> {
        let Some(history) = &self.history else { return Ok(vec![None; targets.len()]) };
        let (changes, search) = (self.changes_since(base)?, Search::with_strings(history, targets));
        let changed: FxHashSet<_> = changes.iter().map(|change| &change.path).collect();
        let made = |target: &&Target| {
            let files = match target {
                Target::Name(name) => {
                    self.work_tree.files_with_unless(name, &|it| !changed.contains(it))?
                }
                Target::Path(partial) => self.work_tree.files_at(partial).cloned().collect(),
            };
            let is_new = !files.is_empty()
                && files.iter().all(|file| changed.contains(file))
                && search.holders(target, &changes, Side::Old)?.is_empty();
            if !is_new {
                return Ok(None);
            }
            let defined = match target {
                Target::Name(name) => self.work_tree.occurrences(name)?.into_iter().next(),
                Target::Path(_) => None,
            };
            let file = defined.map_or_else(|| files[0].clone(), |it| it.path);
            for (changes, commit) in history.steps_since(base)? {
                if !search.holders(target, &changes, Side::New)?.is_empty() {
                    return Ok(Some(Made { commit: Some(commit), file }));
                }
            }
            Ok(Some(Made { commit: None, file }))
        };
        targets.iter().map(made).collect()
    }
}

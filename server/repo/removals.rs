//! Finds the change that removed a name or a path.
//!
//! A thing that is gone can only be on the old side of a changed file, so nothing else is read.
//! Recent commits are swept in full. Further back, only the files that held the thing are followed.

use std::sync::{Arc, atomic::Ordering::Relaxed};

use anyhow::Result;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    History, Repo, cancel,
    history::get_or_compute,
    search::{CommitDiff, Search, Side},
};
use crate::{
    code::{SymbolRef, language::is_code},
    git::{Change, Commit, CommitId, ContentSource},
    text::path::RepoPath,
};

/// The sweep ends at whichever comes first. Neither is a time, so a result is the same everywhere.
const SWEEP_COMMITS: usize = 512;
const SWEEP_BYTES: usize = 64 << 20;
const SWEEP_BATCH: usize = 32;

#[derive(Clone, Debug)]
pub struct Removal {
    /// `None` for an uncommitted change.
    pub commit: Option<Arc<Commit>>,
    /// The files that it was last in.
    pub files: Vec<RepoPath>,
}

/// What the sweep of recent commits found out about one thing.
#[derive(Clone, Debug, Default)]
pub(super) struct SweepResult {
    removal: Option<Removal>,
    /// How many commits from HEAD it is known to have been absent for.
    absent_for: usize,
    /// How far the sweep was asked to go.
    depth: usize,
}

impl Repo {
    /// The files whose text may differ from HEAD, and which a search therefore has to compare.
    /// This is not git's status: it includes files that were only touched.
    pub(super) fn uncommitted_changes(&self) -> Result<Arc<[Change]>> {
        let Some(history) = &self.history else { return Ok(Arc::default()) };
        if let Some(known) = self.work_tree.uncommitted.get() {
            return Ok(known.clone());
        }
        let committed = history.git.diff(None, history.commit(history.head)?.tree)?;
        let mut committed: FxHashMap<_, _> =
            committed.into_iter().map(|file| (file.path, file.new)).collect();
        let mut changes = Vec::new();
        for file in &self.work_tree.listing.files {
            let old = committed.remove(&file.path).flatten();
            if old.is_none() || old != file.known_blob().map(ContentSource::Blob) {
                changes.push(Change { path: file.path.clone(), old, new: Some(file.content) });
            }
        }
        changes.extend(committed.into_iter().map(|(path, old)| Change { path, old, new: None }));
        changes.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(self.work_tree.uncommitted.get_or_init(|| changes.into()).clone())
    }

    /// For things that are not there now: the latest removal of each, if it is a recent one
    /// and at most `depth` commits back.
    pub fn recent_removals(
        &self,
        gone: &[&SymbolRef],
        depth: usize,
    ) -> Result<FxHashMap<SymbolRef, Removal>> {
        let Some(history) = &self.history else { return Ok(FxHashMap::default()) };
        let memory = &self.work_tree.uncommitted_removals;
        let sought: Vec<_> =
            gone.iter().copied().filter(|target| !memory.contains_key(*target)).collect();
        if !sought.is_empty() {
            let mut changes = self.uncommitted_changes()?.to_vec();
            // A file that cannot be read now has not thereby lost anything.
            changes.retain(|c| {
                c.new.is_none() || is_code(&c.path) && self.work_tree.text(&c.path).is_some()
            });
            let search = Search::new(history, &sought);
            search.prefetch(&changes)?;
            for target in sought {
                let files = search.matching_files(target, &changes, Side::Old)?;
                memory.insert(
                    target.clone(),
                    (!files.is_empty()).then_some(Removal { commit: None, files }),
                );
            }
        }
        let uncommitted =
            |target: &SymbolRef| memory.get(target).and_then(|removal| removal.clone());
        history.sweep(
            gone.iter().copied().filter(|target| uncommitted(target).is_none()).collect(),
            depth,
        )?;
        let removal = |target: &SymbolRef| {
            uncommitted(target).or_else(|| history.sweeps.get(target)?.removal.clone())
        };
        Ok(gone.iter().filter_map(|&target| Some((target.clone(), removal(target)?))).collect())
    }
}

impl History {
    /// How many commits from HEAD it takes to pass all of these, if a sweep would go so far.
    pub fn depth_to_reach(&self, mut commits: FxHashSet<CommitId>) -> Result<Option<usize>> {
        for (depth, commit) in self.walk().take(SWEEP_COMMITS).enumerate() {
            commits.remove(&commit?.id);
            if commits.is_empty() {
                return Ok(Some(depth + 1));
            }
        }
        Ok(None)
    }

    fn sweep(&self, mut sought: Vec<&SymbolRef>, depth: usize) -> Result<()> {
        let depth = depth.min(SWEEP_COMMITS);
        sought.retain(|target| {
            self.sweeps
                .get(*target)
                .is_none_or(|sweep| sweep.removal.is_none() && sweep.depth < depth)
        });
        if sought.is_empty() {
            return Ok(());
        }
        let search = Search::new(self, &sought);
        let (mut walk, mut passed) = (self.walk().take(depth), 0);
        while !sought.is_empty() {
            let batch: Vec<_> = walk.by_ref().take(SWEEP_BATCH).collect::<Result<_>>()?;
            let spent = search.bytes_read.load(Relaxed) > SWEEP_BYTES;
            for target in sought
                .extract_if(.., |t| batch.is_empty() || spent && matches!(t, SymbolRef::Name(_)))
            {
                self.sweeps.insert(
                    target.clone(),
                    SweepResult { removal: None, absent_for: passed, depth },
                );
            }
            // A merge repeats the changes of its commits, which are the better evidence.
            let own_changes = |c: &Arc<Commit>| {
                if c.parents.len() == 1 { self.changes(c) } else { Ok(Arc::default()) }
            };
            let changes: Vec<_> = batch.par_iter().map(own_changes).collect::<Result<_>>()?;
            if sought.iter().any(|target| matches!(target, SymbolRef::Name(_))) {
                search.prefetch(changes.iter().flat_map(|changes| changes.iter()))?;
            }
            for (commit, changes) in batch.iter().zip(&changes) {
                let mut remaining = Vec::new();
                for (target, files) in
                    sought.iter().copied().zip(search.old_files_by_target(&sought, changes)?)
                {
                    if files.is_empty()
                        || !search.matching_files(target, changes, Side::New)?.is_empty()
                    {
                        remaining.push(target);
                    } else {
                        let removal = Some(Removal { commit: Some(commit.clone()), files });
                        self.sweeps.insert(
                            target.clone(),
                            SweepResult { removal, absent_for: passed + 1, depth },
                        );
                    }
                }
                (sought, passed) = (remaining, passed + 1);
            }
        }
        Ok(())
    }

    /// For things that HEAD lacks, each with an earlier commit: the removal of those that the
    /// commit had, however long ago.
    pub fn removals_since(&self, asked: &[(CommitId, &SymbolRef)]) -> Result<Vec<Option<Removal>>> {
        let mut by_base: FxHashMap<CommitId, Vec<&SymbolRef>> = FxHashMap::default();
        for &(base, target) in asked {
            if !self.traced_removals.contains_key(&(base, target.clone()))
                && !self.sweep_rules_out(base, target)?
            {
                by_base.entry(base).or_default().push(target);
            }
        }
        let search = Search::new(self, &by_base.values().flatten().copied().collect::<Vec<_>>());
        for (base, targets) in by_base {
            let difference =
                self.git.diff(Some(self.commit(base)?.tree), self.commit(self.head)?.tree)?;
            search.prefetch(&difference)?;
            let holders = search.old_files_by_target(&targets, &difference)?;
            let any = holders.iter().any(|files| !files.is_empty());
            let steps = if any { self.commit_diffs_since(base)? } else { Vec::new() };
            targets.par_iter().zip(holders).try_for_each(|(&target, files)| {
                let removal = if files.is_empty() {
                    None
                } else {
                    search.trace_removal(target, files, &steps)?
                };
                self.traced_removals.insert((base, target.clone()), removal);
                anyhow::Ok(())
            })?;
        }
        Ok(asked
            .iter()
            .map(|&(base, target)| self.traced_removals.get(&(base, target.clone()))?.clone())
            .collect())
    }

    /// Whether `base` had a thing that `removal` took away later.
    pub fn existed_at(
        &self,
        base: CommitId,
        target: &SymbolRef,
        removal: &Removal,
    ) -> Result<bool> {
        get_or_compute(&self.existed_at, (base, target.clone()), || {
            let (search, tree) = (Search::new(self, &[target]), self.commit(base)?.tree);
            for path in &removal.files {
                let old = self.git.blob_id(tree, path)?.map(ContentSource::Blob);
                if search.contains(
                    target,
                    &Change { path: path.clone(), old, new: None },
                    Side::Old,
                )? {
                    return Ok(true);
                }
            }
            // It may have been in another file then.
            let last_seen = removal.commit.as_ref().and_then(|commit| commit.parents.first());
            let last_seen = self.commit(*last_seen.unwrap_or(&self.head))?;
            let difference = self.git.diff(Some(tree), last_seen.tree)?;
            search.prefetch(&difference)?;
            Ok(!search.matching_files(target, &difference, Side::Old)?.is_empty())
        })
    }

    /// Whether `removal` came after `base`.
    pub fn is_removed_after(&self, removal: &Removal, base: CommitId) -> Result<bool> {
        removal
            .commit
            .as_ref()
            .map_or(Ok(true), |commit| Ok(self.commits_since(base)?.contains(&commit.id)))
    }

    /// Whether the sweep passed `base` without finding the thing, with no merge to have hidden it.
    fn sweep_rules_out(&self, base: CommitId, target: &SymbolRef) -> Result<bool> {
        let absent_for = self.sweeps.get(target).map_or(0, |sweep| sweep.absent_for);
        let mut commit = self.commit(self.head)?;
        for _ in 0..absent_for {
            match commit.parents[..] {
                _ if commit.id == base => return Ok(true),
                [parent] => commit = self.commit(parent)?,
                _ => break,
            }
        }
        Ok(false)
    }

    /// The commits after `base`, oldest first, with their changes.
    pub(super) fn commit_diffs_since(&self, base: CommitId) -> Result<Vec<CommitDiff>> {
        let since = self.commits_since(base)?;
        let wanted =
            self.walk().filter(|commit| commit.as_ref().map_or(true, |c| since.contains(&c.id)));
        let commits: Vec<_> = wanted.take(since.len()).collect::<Result<_>>()?;
        // Git stores an older tree as a change to a newer one, so they are read newest first.
        let step = |commit: Arc<Commit>| {
            cancel::check().and_then(|()| Ok((self.changes(&commit)?, commit)))
        };
        let steps: Vec<_> = commits.into_par_iter().map(step).collect::<Result<_>>()?;
        Ok(steps.into_iter().rev().collect())
    }
}

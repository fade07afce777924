//! Finds the change that removed a name or a path.
//!
//! A removed target can only be in the old version of a changed file, so nothing else is read. A
//! *scan* reads every change of the recent commits. For older commits, a *trace* follows only the
//! files that contained the target.

use std::sync::{Arc, atomic::Ordering::Relaxed};

use anyhow::Result;
use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    CancelToken, History, Repo,
    cache::get_or_compute,
    results::{Removal, ScanResult},
    search::{Search, Side, trace_removal},
};
use crate::{
    code::{SymbolRef, name_matcher::MatchScope::Strict},
    git::{Change, Commit, CommitId, ContentSource},
};

/// A scan (a search of the recent commits) stops after this many commits or `SCAN_BYTES` bytes.
/// There is no time limit, so every machine gets the same result.
const SCAN_COMMITS: usize = 512;
const SCAN_BYTES: usize = 64 << 20;
/// The number of commits that are read in parallel during a search for removals.
const SCAN_BATCH: usize = 32;

impl Repo {
    /// Returns the latest removal of each `missing` target, if the removal is uncommitted or at
    /// most `depth` commits back. `SCAN_COMMITS` and `SCAN_BYTES` also limit the search.
    pub fn recent_removals(
        &self,
        missing: &[&SymbolRef],
        depth: usize,
        cancel: &CancelToken,
    ) -> Result<FxHashMap<SymbolRef, Removal>> {
        let Some(history) = &self.history else { return Ok(FxHashMap::default()) };
        let cache = &self.work_tree.cache.uncommitted_removals;
        let targets = || missing.iter().copied();
        let uncached = targets().filter(|target| !cache.contains_key(*target)).collect_vec();
        if !uncached.is_empty() {
            let mut changes = self.uncommitted_changes()?.to_vec();
            // A file that cannot be read now may still contain the target.
            changes.retain(|Change { path, new, .. }| {
                new.is_none() || history.filter.is_code(path) && self.work_tree.text(path).is_some()
            });
            let search = Search::new(history, &uncached, Strict, cancel);
            search.prefetch(&changes)?;
            for target in uncached {
                let files = search.matching_files(target, &changes, Side::Old)?;
                let removal = (!files.is_empty()).then_some(Removal { commit: None, files });
                cache.insert(target.clone(), removal);
            }
        }
        let uncommitted = |target: &SymbolRef| cache.get(target)?.clone();
        let committed = |target: &SymbolRef| history.cache.scans.get(target)?.removal.clone();
        let remaining = targets().filter(|target| uncommitted(target).is_none()).collect();
        history.search_recent(remaining, depth.min(SCAN_COMMITS), cancel)?;
        let removal = |target| uncommitted(target).or_else(|| committed(target));
        Ok(targets().filter_map(|target| Some((target.clone(), removal(target)?))).collect())
    }
}

impl History {
    /// Returns how many commits a scan (a search back from HEAD) must read to cover all of
    /// `commits`, or `None` if it would stop before that.
    pub fn depth_to_reach(&self, mut commits: FxHashSet<CommitId>) -> Result<Option<usize>> {
        for (depth, commit) in self.walk().take(SCAN_COMMITS).enumerate() {
            commits.remove(&commit?.id);
            if commits.is_empty() {
                return Ok(Some(depth + 1));
            }
        }
        Ok(None)
    }

    /// Searches the last `depth` commits for removals of `targets`. Caches the results.
    fn search_recent(
        &self,
        mut targets: Vec<&SymbolRef>,
        depth: usize,
        cancel: &CancelToken,
    ) -> Result<()> {
        let scans = &self.cache.scans;
        targets.retain(|target| {
            scans.get(*target).is_none_or(|scan| scan.removal.is_none() && scan.depth < depth)
        });
        if targets.is_empty() {
            return Ok(());
        }
        let _span = tracing::debug_span!("scan", targets = targets.len(), depth).entered();
        let record = |target: &SymbolRef, removal, absent_for| {
            scans.insert(target.clone(), ScanResult { removal, absent_for, depth });
        };
        let search = Search::new(self, &targets, Strict, cancel);
        let (mut walk, mut commits_read) = (self.walk().take(depth), 0);
        while !targets.is_empty() {
            cancel.check()?;
            let batch: Vec<_> = walk.by_ref().take(SCAN_BATCH).try_collect()?;
            // `SCAN_BYTES` only stops the search for names. Paths are found without reading blobs.
            let is_over_limit = search.bytes_read.load(Relaxed) > SCAN_BYTES;
            let is_done = |it: &mut &SymbolRef| batch.is_empty() || is_over_limit && it.is_name();
            for target in targets.extract_if(.., is_done) {
                record(target, None, commits_read);
            }
            // Skip merges. They repeat the changes of the merged commits, which are searched too.
            let changes_of = |commit: &Arc<Commit>| {
                if commit.parents.len() == 1 { self.changes(commit) } else { Ok(Arc::default()) }
            };
            let changes: Vec<_> = batch.par_iter().map(changes_of).collect::<Result<_>>()?;
            if targets.iter().any(|target| target.is_name()) {
                search.prefetch(changes.iter().flat_map(|changes| changes.iter()))?;
            }
            for (commit, changes) in batch.iter().zip(&changes) {
                commits_read += 1;
                let old_files = search.old_files_by_target(&targets, changes)?;
                for (target, files) in std::mem::take(&mut targets).into_iter().zip(old_files) {
                    let is_removed = !files.is_empty()
                        && search.matching_files(target, changes, Side::New)?.is_empty();
                    if is_removed {
                        let commit = Some(commit.clone());
                        record(target, Some(Removal { commit, files }), commits_read);
                    } else {
                        targets.push(target);
                    }
                }
            }
        }
        Ok(())
    }

    /// Finds removals, however old they are. Each query is a base commit and a target that is
    /// missing from HEAD. Its result is `None` if the base did not contain the target either.
    pub fn removals_since(
        &self,
        queries: &[(CommitId, &SymbolRef)],
        cancel: &CancelToken,
    ) -> Result<Vec<Option<Removal>>> {
        let cache = &self.cache.traced_removals;
        let mut by_base: FxHashMap<CommitId, Vec<&SymbolRef>> = FxHashMap::default();
        for &(base, target) in queries {
            let is_cached = cache.contains_key(&(base, target.clone()));
            if !is_cached && !self.is_known_not_removed(base, target)? {
                by_base.entry(base).or_default().push(target);
            }
        }
        let all_targets = by_base.values().flatten().copied().collect_vec();
        let search = Search::new(self, &all_targets, Strict, cancel);
        for (base, targets) in by_base {
            let _span = tracing::debug_span!("trace", targets = targets.len(), %base).entered();
            let changes = self.diff(base, self.head)?;
            search.prefetch(&changes)?;
            let old_files = search.old_files_by_target(&targets, &changes)?;
            let has_any = old_files.iter().any(|files| !files.is_empty());
            let diffs = if has_any { self.commit_diffs_since(base, cancel)? } else { Vec::new() };
            targets.par_iter().zip(old_files).try_for_each(|(&target, files)| {
                let diffs = if files.is_empty() { &[] } else { &diffs[..] };
                let contains = |change: &Change, side| search.contains(target, change, side);
                cache.insert((base, target.clone()), trace_removal(&files, diffs, contains)?);
                anyhow::Ok(())
            })?;
        }
        Ok(queries.iter().map(|&(base, it)| cache.get(&(base, it.clone()))?.clone()).collect())
    }

    /// Returns whether `base` contained `target`, which `removal` removed later.
    pub fn existed_at(
        &self,
        base: CommitId,
        target: &SymbolRef,
        removal: &Removal,
        cancel: &CancelToken,
    ) -> Result<bool> {
        get_or_compute(&self.cache.existed_at, (base, target.clone()), || {
            let search = Search::new(self, &[target], Strict, cancel);
            for path in &removal.files {
                let old = self.blob_at(base, path)?.map(ContentSource::Blob);
                let change = Change { path: path.clone(), old, new: None };
                if search.contains(target, &change, Side::Old)? {
                    return Ok(true);
                }
            }
            // At `base`, the target may have been in a file other than those it was removed from.
            let last_seen = removal.commit.as_ref().and_then(|commit| commit.parents.first());
            let changes = self.diff(base, *last_seen.unwrap_or(&self.head))?;
            search.prefetch(&changes)?;
            Ok(!search.matching_files(target, &changes, Side::Old)?.is_empty())
        })
    }

    pub fn is_removed_after(&self, removal: &Removal, base: CommitId) -> Result<bool> {
        let Some(commit) = &removal.commit else { return Ok(true) };
        Ok(self.commits_since(base)?.contains(&commit.id))
    }

    /// Returns whether an earlier search back from HEAD reached `base` without finding `target`,
    /// and without passing a merge, which could have hidden a removal.
    fn is_known_not_removed(&self, base: CommitId, target: &SymbolRef) -> Result<bool> {
        let absent_for = self.cache.scans.get(target).map_or(0, |scan| scan.absent_for);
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
}

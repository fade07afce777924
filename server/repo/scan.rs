//! Finds removals by reading every change of the recent commits.

use std::sync::Arc;

use anyhow::Result;
use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::{
    CancelToken, History, Repo,
    results::{Removal, ScanResult},
    search::{Search, Side},
    stored::{Key, Recalled, StoredRemoval},
};
use crate::{
    code::{SymbolRef, name_matcher::MatchScope::Strict},
    git::{Change, Commit, CommitId},
};

/// A scan (a search of the recent commits) stops after this many commits or `SCAN_BYTES` bytes.
/// There is no time limit, so every machine gets the same result.
const SCAN_COMMITS: usize = 512;
const SCAN_BYTES: usize = 64 << 20;
/// The number of commits that are read in parallel during a search for removals.
const SCAN_BATCH: usize = 32;

/// A `ScanResult` in the cache on disk.
#[derive(Serialize, Deserialize)]
struct StoredScan {
    removal: Option<StoredRemoval>,
    absent_for: usize,
    depth: usize,
    /// How many bytes the scan had read before it came to the removal.
    bytes: usize,
}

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
        targets.retain(|target| {
            let scan = self.cache.scans.get(*target);
            depth > 0 && scan.is_none_or(|scan| scan.removal.is_none() && scan.depth < depth)
        });
        if targets.is_empty() {
            return Ok(());
        }
        let _span = tracing::debug_span!("scan", targets = targets.len(), depth).entered();
        let search = Search::new(self, &targets, Strict, cancel);
        let mut unknown = Vec::new();
        for target in targets {
            if !self.recall_scan(target, depth, &search)? {
                unknown.push(target);
            }
        }
        self.scan(unknown, depth, &search, cancel)
    }

    fn scan(
        &self,
        mut targets: Vec<&SymbolRef>,
        depth: usize,
        search: &Search,
        cancel: &CancelToken,
    ) -> Result<()> {
        let record = |target: &SymbolRef, removal: Option<Removal>, absent_for, bytes| {
            let stored = removal.as_ref().and_then(StoredRemoval::new);
            self.remember(
                &Key::Scan(target),
                &StoredScan { removal: stored, absent_for, depth, bytes },
            );
            self.cache.scans.insert(target.clone(), ScanResult { removal, absent_for, depth });
        };
        let (mut walk, mut commits_read, mut bytes) = (self.walk().take(depth), 0, 0);
        while !targets.is_empty() {
            cancel.check()?;
            let batch: Vec<_> = walk.by_ref().take(SCAN_BATCH).try_collect()?;
            if batch.is_empty() {
                break;
            }
            // Skip merges. They repeat the changes of the merged commits, which are searched too.
            let changes_of = |commit: &Arc<Commit>| {
                if commit.parents.len() == 1 { self.changes(commit) } else { Ok(Arc::default()) }
            };
            let changes: Vec<_> = batch.par_iter().map(changes_of).collect::<Result<_>>()?;
            let has_name = |targets: &[&SymbolRef]| targets.iter().any(|target| target.is_name());
            if has_name(&targets) {
                search.prefetch(changes.iter().flat_map(|changes| changes.iter()))?;
            }
            for (commit, changes) in batch.iter().zip(&changes) {
                commits_read += 1;
                let old_files = search.old_files_by_target(&targets, changes)?;
                for (target, files) in std::mem::take(&mut targets).into_iter().zip(old_files) {
                    if !search.is_removal(target, &files, changes)? {
                        targets.push(target);
                    } else {
                        let removal = Removal { commit: Some(commit.clone()), files };
                        record(target, Some(removal), commits_read, bytes);
                    }
                }
                bytes += if has_name(&targets) { search.old_size(changes)? } else { 0 };
                // `SCAN_BYTES` only stops the search for names. Paths are found without reading blobs.
                for target in targets.extract_if(.., |it| bytes > SCAN_BYTES && it.is_name()) {
                    record(target, None, commits_read, bytes);
                }
            }
        }
        targets.into_iter().for_each(|target| record(target, None, commits_read, bytes));
        Ok(())
    }

    /// Takes the result of an earlier scan from the disk, if a scan of `depth` commits would give the
    /// same result now. Returns whether it did.
    fn recall_scan(&self, target: &SymbolRef, depth: usize, search: &Search) -> Result<bool> {
        let key = Key::Scan(target);
        let Some(Recalled { value: old, newer }) = self.recall::<StoredScan>(&key) else {
            return Ok(false);
        };
        let changes = self.newer_changes(newer)?;
        search.prefetch(changes.iter())?;
        let scan = StoredScan {
            absent_for: old.absent_for + newer.len(),
            depth: old.depth + newer.len(),
            bytes: old.bytes + search.old_size(&changes)?,
            ..old
        };
        let is_same = match scan.removal {
            Some(_) => scan.absent_for <= depth && (scan.bytes <= SCAN_BYTES || !target.is_name()),
            None => scan.depth >= depth,
        };
        if !is_same || search.is_touched(target, &changes)? {
            return Ok(false);
        }
        if !newer.is_empty() {
            self.remember(&key, &scan);
        }
        let removal = scan.removal.map(|it| self.load_removal(it)).transpose()?;
        self.cache
            .scans
            .insert(target.clone(), ScanResult { removal, absent_for: scan.absent_for, depth });
        Ok(true)
    }

    /// Returns whether an earlier search back from HEAD reached `base` without finding `target`,
    /// and without passing a merge, which could have hidden a removal.
    pub(super) fn is_known_not_removed(&self, base: CommitId, target: &SymbolRef) -> Result<bool> {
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

//! Finds the change that removed a name or a path, however long ago that was.
//!
//! A removed target can only be in the old version of a changed file, so nothing else is read. A
//! *scan* reads every change of the recent commits. A *trace* starts from a commit that had the
//! target. It reads every change since then if there are few, and otherwise follows only the files
//! that contained the target.

use anyhow::Result;
use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    CancelToken, History,
    cache::{Cache, get_or_compute},
    results::Removal,
    search::{Search, Side},
    stored::{Key, Recalled, StoredRemoval},
    trace::{FEW_CHANGES, Traced, Tracer, Trail},
};
use crate::{
    code::{SymbolRef, name_matcher::MatchScope::Strict},
    git::{Change, CommitId, ContentSource, StoredId},
};

/// A commit to start from, and a target that is missing from HEAD.
type Query<'a> = (CommitId, &'a SymbolRef);

impl History {
    /// Returns the removal of each target after its commit, or `None` if the commit lacked it too.
    pub fn removals_since(
        &self,
        queries: &[Query],
        cancel: &CancelToken,
    ) -> Result<Vec<Option<Removal>>> {
        let (cache, key) = (&self.cache.traced_removals, Key::RemovalSince);
        self.find_cached(queries, cache, key, cancel, |queries, search| {
            let mut removals = vec![Traced::default(); queries.len()];
            let mut by_base = FxHashMap::<_, Vec<_>>::default();
            for (index, &(base, target)) in queries.iter().enumerate() {
                if !self.is_known_not_removed(base, target)? {
                    by_base.entry(base).or_default().push(index);
                }
            }
            for (base, indices) in by_base {
                let targets = indices.iter().map(|index| queries[*index].1).collect_vec();
                for (index, removal) in
                    indices.into_iter().zip(self.trace_since(base, &targets, search, cancel)?)
                {
                    removals[index] = removal;
                }
            }
            Ok(removals)
        })
    }

    fn trace_since(
        &self,
        base: CommitId,
        targets: &[&SymbolRef],
        search: &Search,
        cancel: &CancelToken,
    ) -> Result<Vec<Traced>> {
        let _span = tracing::debug_span!("trace", targets = targets.len(), %base).entered();
        let changes = self.diff(base, self.head)?;
        if targets.iter().any(|target| target.is_name()) {
            search.prefetch(&changes)?;
        }
        let old_files = search.old_files_by_target(targets, &changes)?;
        let has_any = old_files.iter().any(|files| !files.is_empty());
        let diffs = if has_any { self.commit_diffs_since(base, cancel)? } else { Vec::new() };
        let trails =
            targets.iter().zip(old_files).map(|(target, files)| Trail { target, files, start: 0 });
        Tracer { history: self, search, diffs: &diffs, cancel }.trace(&trails.collect_vec())
    }

    /// Works like `removals_since`, for targets that their commits added. Only the files of those
    /// commits have to be read to learn where the targets were.
    pub(super) fn removals_of_additions(
        &self,
        queries: &[Query],
        cancel: &CancelToken,
    ) -> Result<Vec<Option<Removal>>> {
        let (cache, key) = (&self.cache.removals_of_additions, Key::RemovalOfAddition);
        self.find_cached(queries, cache, key, cancel, |queries, search| {
            let mut unseen: FxHashSet<_> = queries.iter().map(|(id, _)| *id).collect();
            let commits = self.walk().take_while_inclusive(|commit| {
                commit.as_ref().is_ok_and(|it| !(unseen.remove(&it.id) && unseen.is_empty()))
            });
            let diffs = self.commit_diffs(commits.try_collect()?, cancel)?;
            let trail = |&(id, target): &(CommitId, _)| {
                let position =
                    diffs.iter().position(|(_, it)| it.as_ref().is_some_and(|it| it.id == id));
                let Some(at) = position else {
                    return Ok(Trail { target, files: Vec::new(), start: 0 });
                };
                let files = search.matching_files(target, &diffs[at].0, Side::New)?;
                Ok(Trail { target, files, start: at + 1 })
            };
            let trails = queries.par_iter().map(trail).collect::<Result<Vec<_>>>()?;
            Tracer { history: self, search, diffs: &diffs, cancel }.trace(&trails)
        })
    }

    /// Answers each query from `cache` or from the disk, and passes the others to `compute`.
    fn find_cached<'q>(
        &self,
        queries: &[Query<'q>],
        cache: &Cache<(CommitId, SymbolRef), Option<Removal>>,
        key: fn(StoredId, &'q SymbolRef) -> Key<'q>,
        cancel: &CancelToken,
        compute: impl FnOnce(&[Query], &Search) -> Result<Vec<Traced>>,
    ) -> Result<Vec<Option<Removal>>> {
        let is_new = |&(id, target): &Query| !cache.contains_key(&(id, target.clone()));
        let new = queries.iter().copied().filter(is_new).unique().collect_vec();
        let search =
            Search::new(self, &new.iter().map(|(_, it)| *it).collect_vec(), Strict, cancel);
        let mut unknown = Vec::new();
        for (id, target) in new {
            match self.recall_trace(&key(StoredId(id), target), target, &search)? {
                Some(traced) => drop(cache.insert((id, target.clone()), traced.removal)),
                None => unknown.push((id, target)),
            }
        }
        if !unknown.is_empty() {
            for (&(id, target), traced) in unknown.iter().zip(compute(&unknown, &search)?) {
                self.remember_trace(&key(StoredId(id), target), &traced);
                cache.insert((id, target.clone()), traced.removal);
            }
        }
        Ok(queries.iter().map(|&(id, it)| cache.get(&(id, it.clone()))?.clone()).collect())
    }

    fn remember_trace(&self, key: &Key, traced: &Traced) {
        self.remember(
            key,
            &(traced.removal.as_ref().and_then(StoredRemoval::new), traced.change_count),
        );
    }

    /// Returns the result of an earlier trace, if a trace would give the same result now.
    fn recall_trace(
        &self,
        key: &Key,
        target: &SymbolRef,
        search: &Search,
    ) -> Result<Option<Traced>> {
        let Some(Recalled { value: (removal, old_count), newer }) =
            self.recall::<(Option<StoredRemoval>, usize)>(key)
        else {
            return Ok(None);
        };
        let changes = self.newer_changes(newer)?;
        let change_count = old_count + self.count_code_changes(&changes);
        let is_same_method =
            removal.is_none() || (old_count > FEW_CHANGES) == (change_count > FEW_CHANGES);
        if !is_same_method || search.is_touched(target, &changes)? {
            return Ok(None);
        }
        let traced =
            Traced { removal: removal.map(|it| self.load_removal(it)).transpose()?, change_count };
        if !newer.is_empty() {
            self.remember_trace(key, &traced);
        }
        Ok(Some(traced))
    }

    /// Returns whether `base` contained `target`, which `removal` removed later.
    pub fn existed_at(
        &self,
        base: CommitId,
        target: &SymbolRef,
        removal: &Removal,
        cancel: &CancelToken,
    ) -> Result<bool> {
        let search_base = || {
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
        };
        get_or_compute(&self.cache.existed_at, (base, target.clone()), || match StoredRemoval::new(
            removal,
        ) {
            Some(stored) => {
                self.load_or_compute(&Key::ExistedAt(StoredId(base), target, &stored), search_base)
            }
            None => search_base(),
        })
    }

    pub fn is_removed_after(&self, removal: &Removal, base: CommitId) -> Result<bool> {
        let Some(commit) = &removal.commit else { return Ok(true) };
        Ok(self.commits_since(base)?.contains(&commit.id))
    }
}

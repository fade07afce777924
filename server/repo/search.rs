//! Finds the changed files whose old or new version contains a name or a path.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering::Relaxed},
};

use anyhow::Result;
use dashmap::DashMap;
use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::{CancelToken, History, Removal, cache::get_or_compute, log::CommitDiff};
use crate::{
    code::{
        SymbolRef,
        name_matcher::{MatchScope, NameMatcher, decode_text},
    },
    git::{Change, ContentSource, ObjectId},
    text::path::RepoPath,
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Old,
    New,
}

impl Side {
    pub fn of(self, change: &Change) -> Option<ContentSource> {
        if self == Self::Old { change.old } else { change.new }
    }
}

/// A search for several targets that reads each blob only once.
pub struct Search<'a> {
    history: &'a History,
    cancel: &'a CancelToken,
    names: Vec<&'a str>,
    matcher: NameMatcher,
    /// For each blob, the indices of the `names` in it, or `None` if it is too large or missing.
    cache: DashMap<(ObjectId, RepoPath), Option<Arc<[usize]>>>,
    /// The total size of the old versions that were read.
    pub bytes_read: AtomicUsize,
}

impl<'a> Search<'a> {
    pub fn new(
        history: &'a History,
        targets: &[&'a SymbolRef],
        scope: MatchScope,
        cancel: &'a CancelToken,
    ) -> Self {
        let names = targets.iter().filter(|target| target.is_name()).map(|target| target.text());
        let names = names.sorted_unstable().dedup().collect_vec();
        let matcher = NameMatcher::new(&names, scope, history.filter);
        Self { history, cancel, names, matcher, cache: DashMap::new(), bytes_read: 0.into() }
    }

    /// Searches the old versions in parallel, and caches the results.
    pub fn prefetch<'c>(&self, changes: impl IntoIterator<Item = &'c Change>) -> Result<()> {
        let mut changes = changes.into_iter().unique_by(|it| (it.old, &it.path)).collect_vec();
        // Git packs the versions of a file together, so reading them together is faster.
        changes.sort_by_key(|change| &change.path);
        changes.par_iter().try_for_each(|change| self.find_names(change, Side::Old).map(drop))
    }

    fn find_names(&self, change: &Change, side: Side) -> Result<Option<Arc<[usize]>>> {
        let is_searched = !self.names.is_empty() && self.history.filter.is_code(&change.path);
        let id = match side.of(change) {
            Some(ContentSource::Blob(id)) if is_searched => id,
            _ => return Ok(Some(Arc::default())),
        };
        get_or_compute(&self.cache, (id, change.path.clone()), || {
            self.cancel.check()?;
            let Some(bytes) = self.history.git.blob(id)? else { return Ok(None) };
            if side == Side::Old {
                self.bytes_read.fetch_add(bytes.len(), Relaxed);
            }
            Ok(Some(self.matcher.find_names(&change.path, &decode_text(&bytes)).into()))
        })
    }

    /// Returns whether the file on one `side` of `change` has the name or path that `target` gives.
    pub fn contains(&self, target: &SymbolRef, change: &Change, side: Side) -> Result<bool> {
        Ok(match target {
            SymbolRef::Path(partial) => {
                side.of(change).is_some() && change.path.match_end(partial).is_some()
            }
            SymbolRef::Name(name) => match self.find_names(change, side)? {
                Some(found) => found.iter().any(|index| self.names[*index] == name),
                // Assume that an unreadable version has the name only if it is the new version, so
                // that it never looks like a removal.
                None => side == Side::New,
            },
        })
    }

    /// Returns the paths of the changes whose `side` contains `target`.
    pub fn matching_files(
        &self,
        target: &SymbolRef,
        changes: &[Change],
        side: Side,
    ) -> Result<Vec<RepoPath>> {
        filter_paths(changes, |change| self.contains(target, change, side))
    }

    /// Returns, for each target, the changed files whose old version contained it. Most changes
    /// contain no target, so they are filtered out once instead of once for each target.
    pub fn old_files_by_target(
        &self,
        targets: &[&SymbolRef],
        changes: &[Change],
    ) -> Result<Vec<Vec<RepoPath>>> {
        let mut with_names = Vec::new();
        if targets.iter().any(|target| target.is_name()) {
            for change in changes {
                if self.find_names(change, Side::Old)?.is_some_and(|names| !names.is_empty()) {
                    with_names.push(change.clone());
                }
            }
        }
        let deleted = changes.iter().filter(|change| change.new.is_none()).cloned().collect_vec();
        let deleted_names: FxHashSet<_> =
            deleted.iter().flat_map(|change| change.path.components()).collect();
        let may_be_deleted = |path: &str| path.split('/').all(|name| deleted_names.contains(name));
        let old_files = |target: &&SymbolRef| match target {
            SymbolRef::Name(_) => self.matching_files(target, &with_names, Side::Old),
            SymbolRef::Path(path) if may_be_deleted(path) => {
                self.matching_files(target, &deleted, Side::Old)
            }
            SymbolRef::Path(_) => Ok(Vec::new()),
        };
        targets.iter().map(old_files).collect()
    }
}

fn filter_paths(
    changes: &[Change],
    keep: impl Fn(&Change) -> Result<bool>,
) -> Result<Vec<RepoPath>> {
    let mut paths = Vec::new();
    for change in changes {
        if keep(change)? {
            paths.push(change.path.clone());
        }
    }
    Ok(paths)
}

/// Follows the code that `contains` detects, starting in `files` and through any moves, and returns
/// the last change that removed it. A merge is returned only if no other change removed it.
pub fn trace_removal(
    files: &[RepoPath],
    diffs: &[CommitDiff],
    contains: impl Fn(&Change, Side) -> Result<bool>,
) -> Result<Option<Removal>> {
    let mut watched: FxHashSet<_> = files.iter().cloned().collect();
    let (mut by_commit, mut by_merge) = (None, None);
    for (changes, commit) in diffs {
        let files = filter_paths(changes, |it| {
            Ok(watched.contains(&it.path) && contains(it, Side::Old)? && !contains(it, Side::New)?)
        })?;
        if files.is_empty() {
            continue;
        }
        let moved_to = filter_paths(changes, |change| contains(change, Side::New))?;
        if moved_to.is_empty() {
            let is_merge = commit.as_ref().is_some_and(|commit| commit.parents.len() > 1);
            let last = if is_merge { &mut by_merge } else { &mut by_commit };
            *last = Some(Removal { commit: commit.clone(), files });
        }
        watched.extend(moved_to);
    }
    Ok(by_commit.or(by_merge))
}

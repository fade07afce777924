//! Finds the changed files whose old or new version contains a name or a path.

use std::sync::Arc;

use anyhow::Result;
use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::{
    CancelToken, History,
    cache::{Cache, get_or_compute},
};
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
    /// The value is `None` for a blob that is too large or missing.
    cache: Cache<(ObjectId, RepoPath), Option<SearchedBlob>>,
}

#[derive(Clone, Default)]
struct SearchedBlob {
    /// The indices of the names that it contains.
    names: Arc<[usize]>,
    size: usize,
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
        Self { history, cancel, names, matcher, cache: Cache::default() }
    }

    /// Searches the old versions in parallel, and caches the results.
    pub fn prefetch<'c>(&self, changes: impl IntoIterator<Item = &'c Change>) -> Result<()> {
        self.prefetch_side(changes, Side::Old)
    }

    pub fn prefetch_side<'c>(
        &self,
        changes: impl IntoIterator<Item = &'c Change>,
        side: Side,
    ) -> Result<()> {
        if self.names.is_empty() {
            return Ok(());
        }
        let mut changes = changes.into_iter().unique_by(|it| (side.of(it), &it.path)).collect_vec();
        // Git packs the versions of a file together, so reading them together is faster.
        changes.sort_by_key(|change| &change.path);
        changes.par_iter().try_for_each(|change| self.find_names(change, side).map(drop))
    }

    fn find_names(&self, change: &Change, side: Side) -> Result<Option<SearchedBlob>> {
        let id = match side.of(change) {
            Some(ContentSource::Blob(id)) if !self.names.is_empty() => id,
            _ => return Ok(Some(SearchedBlob::default())),
        };
        get_or_compute(&self.cache, (id, change.path.clone()), || {
            self.cancel.check()?;
            if !self.history.filter.is_code(&change.path) {
                return Ok(Some(SearchedBlob::default()));
            }
            let Some(bytes) = self.history.git.blob(id)? else { return Ok(None) };
            let names = self.matcher.find_names(&change.path, &decode_text(&bytes)).into();
            Ok(Some(SearchedBlob { names, size: bytes.len() }))
        })
    }

    /// Returns the total size of the old versions that are searched for names.
    pub fn old_size(&self, changes: &[Change]) -> Result<usize> {
        changes.iter().map(|it| Ok(self.find_names(it, Side::Old)?.map_or(0, |it| it.size))).sum()
    }

    /// Returns whether a commit removed `target`. `old_files` are its files that contained it before.
    pub fn is_removal(
        &self,
        target: &SymbolRef,
        old_files: &[RepoPath],
        changes: &[Change],
    ) -> Result<bool> {
        Ok(!old_files.is_empty() && self.matching_files(target, changes, Side::New)?.is_empty())
    }

    /// Returns whether either side of any of the changes contains `target`.
    pub fn is_touched(&self, target: &SymbolRef, changes: &[Change]) -> Result<bool> {
        let has = |side| anyhow::Ok(!self.matching_files(target, changes, side)?.is_empty());
        Ok(has(Side::Old)? || has(Side::New)?)
    }

    /// Returns whether the file on one `side` of `change` has the name or path that `target` gives.
    pub fn contains(&self, target: &SymbolRef, change: &Change, side: Side) -> Result<bool> {
        Ok(match target {
            SymbolRef::Path(partial) => {
                side.of(change).is_some() && change.path.match_end(partial).is_some()
            }
            SymbolRef::Name(name) => match self.find_names(change, side)? {
                Some(found) => found.names.iter().any(|index| self.names[*index] == name),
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
                if self.find_names(change, Side::Old)?.is_some_and(|it| !it.names.is_empty()) {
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

pub fn filter_paths(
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

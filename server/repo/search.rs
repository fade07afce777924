//! Which sides of which changes hold a name or a path.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering::Relaxed},
};

use anyhow::Result;
use dashmap::DashMap;
use gix::ObjectId;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::{History, Removal, cancel, history::get_or_compute};
use crate::{
    code::{
        SymbolRef,
        language::is_code,
        name_matcher::{MatchScope, NameMatcher, decode_text},
    },
    git::{Change, Commit, ContentSource},
    text::path::RepoPath,
};

pub type CommitDiff = (Arc<[Change]>, Arc<Commit>);

#[derive(Clone, Copy)]
pub enum Side {
    Old,
    New,
}

/// Reads each blob once, for all names.
pub struct Search<'a> {
    history: &'a History,
    names: Vec<&'a str>,
    matcher: NameMatcher,
    /// `None` for a blob too large to read.
    cache: DashMap<(ObjectId, RepoPath), Option<Arc<[usize]>>>,
    pub bytes_read: AtomicUsize,
}

impl<'a> Search<'a> {
    pub fn new(history: &'a History, targets: &[&'a SymbolRef]) -> Self {
        Self::with_scope(history, targets, MatchScope::Strict)
    }

    /// An everyday word counts in a string too.
    pub fn with_strings(history: &'a History, targets: &[&'a SymbolRef]) -> Self {
        Self::with_scope(history, targets, MatchScope::Code)
    }

    fn with_scope(history: &'a History, targets: &[&'a SymbolRef], scope: MatchScope) -> Self {
        let mut names: Vec<_> =
            targets.iter().filter(|t| matches!(t, SymbolRef::Name(_))).map(|t| t.text()).collect();
        names.sort_unstable();
        names.dedup();
        let probe = NameMatcher::new(&names, scope);
        Self {
            history,
            names,
            matcher: probe,
            cache: DashMap::new(),
            bytes_read: AtomicUsize::new(0),
        }
    }

    /// Reads the old sides on all cores. Versions of one file go together, as git packs them so.
    pub fn prefetch<'c>(&self, changes: impl IntoIterator<Item = &'c Change>) -> Result<()> {
        let mut seen = FxHashSet::default();
        let mut changes: Vec<_> =
            changes.into_iter().filter(|c| seen.insert((c.old, &c.path))).collect();
        changes.sort_by_key(|change| &change.path);
        changes.par_iter().try_for_each(|change| self.find_names(change, Side::Old).map(drop))
    }

    fn find_names(&self, change: &Change, side: Side) -> Result<Option<Arc<[usize]>>> {
        let content = match side {
            Side::Old => change.old,
            Side::New => change.new,
        };
        let Some(ContentSource::Blob(id)) =
            content.filter(|_| !self.names.is_empty() && is_code(&change.path))
        else {
            return Ok(Some(Arc::default()));
        };
        get_or_compute(&self.cache, (id, change.path.clone()), || {
            cancel::check()?;
            let Some(bytes) = self.history.git.blob(id)? else { return Ok(None) };
            if matches!(side, Side::Old) {
                self.bytes_read.fetch_add(bytes.len(), Relaxed);
            }
            Ok(Some(self.matcher.find_names(&change.path, &decode_text(&bytes)).into()))
        })
    }

    pub fn contains(&self, target: &SymbolRef, change: &Change, side: Side) -> Result<bool> {
        Ok(match (target, side) {
            (SymbolRef::Path(partial), Side::Old) => {
                change.old.is_some() && change.path.match_end(partial).is_some()
            }
            (SymbolRef::Path(partial), Side::New) => {
                change.new.is_some() && change.path.match_end(partial).is_some()
            }
            // A file that grew past the limit is not known to have lost anything.
            (SymbolRef::Name(name), _) => {
                self.find_names(change, side)?.map_or(matches!(side, Side::New), |found| {
                    found.iter().any(|index| self.names[*index] == name)
                })
            }
        })
    }

    pub fn matching_files(
        &self,
        target: &SymbolRef,
        changes: &[Change],
        side: Side,
    ) -> Result<Vec<RepoPath>> {
        let holder = |change: &Change| {
            self.contains(target, change, side).map(|holds| holds.then(|| change.path.clone()))
        };
        changes.iter().map(holder).filter_map(Result::transpose).collect()
    }

    /// The old holders of each target. Most changes hold none, and are passed over once for all.
    pub fn old_files_by_target(
        &self,
        targets: &[&SymbolRef],
        changes: &[Change],
    ) -> Result<Vec<Vec<RepoPath>>> {
        let mut with_names = Vec::new();
        if targets.iter().any(|target| matches!(target, SymbolRef::Name(_))) {
            for change in changes {
                if self.find_names(change, Side::Old)?.is_some_and(|names| !names.is_empty()) {
                    with_names.push(change.clone());
                }
            }
        }
        let deleted: Vec<_> =
            changes.iter().filter(|change| change.new.is_none()).cloned().collect();
        let deleted_names: FxHashSet<_> =
            deleted.iter().flat_map(|change| change.path.components()).collect();
        let telling = |target: &SymbolRef| match target {
            SymbolRef::Name(_) => &with_names[..],
            SymbolRef::Path(partial)
                if partial.split('/').all(|name| deleted_names.contains(name)) =>
            {
                &deleted
            }
            SymbolRef::Path(_) => &[],
        };
        targets
            .iter()
            .map(|target| self.matching_files(target, telling(target), Side::Old))
            .collect()
    }

    /// Follows a thing from the files that held it, through moves, to the last commit that lost it.
    pub fn trace_removal(
        &self,
        target: &SymbolRef,
        files: Vec<RepoPath>,
        steps: &[CommitDiff],
    ) -> Result<Option<Removal>> {
        let mut watched: FxHashSet<_> = files.into_iter().collect();
        let (mut by_commit, mut by_merge) = (None, None);
        for (changes, commit) in steps {
            let mut files = Vec::new();
            for change in changes.iter().filter(|change| watched.contains(&change.path)) {
                if self.contains(target, change, Side::Old)?
                    && !self.contains(target, change, Side::New)?
                {
                    files.push(change.path.clone());
                }
            }
            if files.is_empty() {
                continue;
            }
            let moved_to = self.matching_files(target, changes, Side::New)?;
            if moved_to.is_empty() {
                let last = if commit.parents.len() == 1 { &mut by_commit } else { &mut by_merge };
                *last = Some(Removal { commit: Some(commit.clone()), files });
            }
            watched.extend(moved_to);
        }
        Ok(by_commit.or(by_merge))
    }
}

//! Finds the change that made a quotation untrue.
//!
//! What was true and is not can only be on the old side of a changed file, so today's code is
//! searched only for the few quotations that are found there.

use std::{collections::BTreeMap, sync::Arc};

use anyhow::Result;
use dashmap::DashMap;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::{
    History, Removal, Repo,
    history::get_or_compute,
    search::{Search, Side},
};
use crate::{
    code::{
        Quote, SymbolRef,
        language::is_code,
        quote_match::{ClosestMatch, StrippedCode},
    },
    git::{Change, CommitId, ContentSource},
    text::path::RepoPath,
};

/// Below this, a line is other code and no later form of the quoted one.
const MIN_SIMILARITY: usize = 50;

#[derive(Debug)]
pub struct QuoteChange {
    pub removal: Removal,
    pub closest_match: Option<ClosestMatch>,
}

/// A quotation, as it is written, and a state that it may describe.
pub struct QuoteQuery<'a> {
    pub base: CommitId,
    pub quote: &'a Quote,
    pub text: &'a str,
}

struct QuoteTracker<'a> {
    repo: &'a Repo,
    history: &'a History,
    cache: DashMap<(RepoPath, ContentSource), Arc<StrippedCode>>,
}

impl Repo {
    /// For each, how it came to be untrue, if its state had it and today's code has not.
    pub fn changed_quotes(&self, asked: &[QuoteQuery]) -> Result<Vec<Option<Arc<QuoteChange>>>> {
        let Some(history) = &self.history else { return Ok(vec![None; asked.len()]) };
        let (memory, key) =
            (&self.work_tree.changed_quotes, |it: &QuoteQuery| (it.base, it.quote.clone()));
        let mut by_base: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for one in asked.iter().filter(|it| !memory.contains_key(&key(it))) {
            by_base
                .entry(one.base)
                .or_default()
                .push((one, SymbolRef::Name(one.quote.search_word().to_owned())));
        }
        let anchors: Vec<_> = by_base.values().flatten().map(|(_, anchor)| anchor).collect();
        let search = Search::with_strings(history, &anchors);
        let reader = QuoteTracker { repo: self, history, cache: DashMap::new() };
        for (base, own) in &by_base {
            let changes = self.changes_since(*base)?;
            search.prefetch(changes.iter())?;
            own.par_iter().try_for_each(|(one, anchor)| {
                let holders = search.matching_files(anchor, &changes, Side::Old)?;
                let changes: Vec<_> =
                    changes.iter().filter(|change| holders.contains(&change.path)).collect();
                memory.insert(key(one), reader.find_change(one, &changes)?.map(Arc::new));
                anyhow::Ok(())
            })?;
        }
        Ok(asked.iter().map(|one| memory.get(&key(one))?.clone()).collect())
    }

    /// How the work tree differs from `base`. May include files that were touched and not changed.
    pub(super) fn changes_since(&self, base: CommitId) -> Result<Arc<[Change]>> {
        let Some(history) = &self.history else { return Ok(Arc::default()) };
        get_or_compute(&self.work_tree.changes_since, base, || {
            if base == history.head {
                return self.uncommitted_changes();
            }
            let committed = history
                .git
                .diff(Some(history.commit(base)?.tree), history.commit(history.head)?.tree)?;
            let mut all: BTreeMap<_, _> =
                committed.into_iter().map(|it| (it.path.clone(), it)).collect();
            for later in self.changes_since(history.head)?.iter() {
                all.entry(later.path.clone())
                    .and_modify(|it| it.new = later.new)
                    .or_insert(later.clone());
            }
            Ok(all.into_values().collect())
        })
    }
}

impl QuoteTracker<'_> {
    fn load_code(
        &self,
        path: &RepoPath,
        content: Option<ContentSource>,
    ) -> Result<Arc<StrippedCode>> {
        let content = content.filter(|_| is_code(path)).unwrap_or(ContentSource::Opaque);
        get_or_compute(&self.cache, (path.clone(), content), || {
            Ok(Arc::new(StrippedCode::new(path, &self.repo.read_content(path, Some(content))?)))
        })
    }

    /// Today's files that have `word`.
    fn current_files_with(&self, word: &str) -> Result<Vec<Arc<StrippedCode>>> {
        self.repo
            .work_tree
            .files_with(word)?
            .iter()
            .map(|path| self.load_code(path, Some(ContentSource::Disk)))
            .collect()
    }

    fn find_change(&self, asked: &QuoteQuery, changes: &[&Change]) -> Result<Option<QuoteChange>> {
        let (quote, mut files) = (asked.quote, Vec::new());
        for change in changes {
            if self.load_code(&change.path, change.old)?.definitely_matches(quote) {
                if self.load_code(&change.path, change.new)?.may_match(quote) {
                    return Ok(None);
                }
                files.push(change.path.clone());
            }
        }
        let today = if files.is_empty() {
            return Ok(None);
        } else {
            self.current_files_with(quote.search_word())?
        };
        if today.iter().any(|code| code.may_match(quote)) || self.is_inherited(quote, &today)? {
            return Ok(None);
        }
        let nearest = today.iter().filter_map(|code| code.closest_match(quote, asked.text));
        let nearest = nearest.max_by_key(|it| (files.contains(&it.path), it.similarity));
        let instead = match (quote, nearest) {
            (Quote::Line { .. }, nearest) => {
                nearest.filter(|it| it.similarity >= MIN_SIMILARITY && files.contains(&it.path))
            }
            (Quote::Flag(_), _) => None,
            // Nothing shows that it changed: it may be built by a macro now, or from another value.
            (_, None) => return Ok(None),
            (Quote::Value { .. }, Some(other))
                if !files.contains(&other.path)
                    && files.iter().any(|it| today.iter().any(|code| code.path == *it)) =>
            {
                return Ok(None);
            }
            (_, nearest) => nearest,
        };
        Ok(Some(QuoteChange { removal: self.find_removal(asked, files)?, closest_match: instead }))
    }

    /// Whether the member went to a type that its owner is declared with.
    fn is_inherited(&self, quote: &Quote, holders: &[Arc<StrippedCode>]) -> Result<bool> {
        let Quote::Member { owner, .. } = quote else { return Ok(false) };
        let owners = self.current_files_with(owner)?;
        let mut bases = owners.iter().flat_map(|code| code.supertype_candidates(owner));
        Ok(owners.is_empty() || bases.any(|base| holders.iter().any(|code| code.declares(base))))
    }

    /// Follows it from the files that had it, through moves, to the last change that lost it.
    fn find_removal(&self, asked: &QuoteQuery, files: Vec<RepoPath>) -> Result<Removal> {
        let mut watched: FxHashSet<_> = files.iter().cloned().collect();
        let (mut by_commit, mut by_merge) = (None, None);
        let holds = |change: &Change, side| {
            Ok::<_, anyhow::Error>(self.load_code(&change.path, side)?.may_match(asked.quote))
        };
        let steps = self
            .history
            .commit_diffs_since(asked.base)?
            .into_iter()
            .map(|(changes, commit)| (changes, Some(commit)));
        for (changes, commit) in steps.chain([(self.repo.changes_since(self.history.head)?, None)])
        {
            let mut is_lost = false;
            for change in changes.iter().filter(|change| watched.contains(&change.path)) {
                is_lost |= holds(change, change.old)? && !holds(change, change.new)?;
            }
            for change in changes.iter().filter(|_| is_lost).collect::<Vec<_>>() {
                if holds(change, change.new)? {
                    watched.insert(change.path.clone());
                    is_lost = false;
                }
            }
            let is_merge = commit.as_ref().is_some_and(|it| it.parents.len() > 1);
            if is_lost {
                *(if is_merge { &mut by_merge } else { &mut by_commit }) = Some(commit);
            }
        }
        Ok(Removal { commit: by_commit.or(by_merge).flatten(), files })
    }
}

//! Finds the change after which a quotation no longer matched the code.
//!
//! Such a quotation can only be in the old version of a changed file, so the current code is
//! searched only for the few quotations that are found there.

use std::sync::Arc;

use anyhow::Result;
use dashmap::DashMap;
use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::{
    CancelToken, History, QuoteChange, Removal, Repo,
    cache::get_or_compute,
    search::{Search, Side},
    stored::{Key, Recalled},
    trace::trace_removal,
};
use crate::{
    code::{Quote, SymbolRef, name_matcher::MatchScope, quote_match::StrippedCode},
    git::{Change, CommitId, ContentSource, StoredId},
    text::path::RepoPath,
};

/// A line that is less similar than this percentage is not a later version of the quoted line.
const MIN_SIMILARITY: usize = 50;

/// A quotation, and a commit that it may have been taken from.
pub struct QuoteQuery<'a> {
    pub base: CommitId,
    pub quote: &'a Quote,
    /// The quotation as it was written.
    pub text: &'a str,
}

/// The changes that an earlier run did not rule out for a quotation.
struct Candidates {
    changes: Vec<Change>,
    /// Whether that run was at an earlier commit.
    is_outdated: bool,
}

struct QuoteTracker<'a> {
    repo: &'a Repo,
    history: &'a History,
    cancel: &'a CancelToken,
    cache: DashMap<(RepoPath, ContentSource), Arc<StrippedCode>>,
}

impl Repo {
    /// Returns a change for each quotation that matched its base commit and does not match now.
    pub fn changed_quotes<'q>(
        &self,
        queries: &'q [QuoteQuery<'q>],
        cancel: &CancelToken,
    ) -> Result<Vec<Option<Arc<QuoteChange>>>> {
        let Some(history) = &self.history else { return Ok(vec![None; queries.len()]) };
        let cache = &self.work_tree.cache.changed_quotes;
        let key = |query: &QuoteQuery| (query.base, query.quote.clone());
        let by_base = queries
            .iter()
            .filter(|query| !cache.contains_key(&key(query)))
            .map(|query| (query, SymbolRef::Name(query.quote.search_word().to_owned())))
            .into_group_map_by(|(query, _)| query.base);
        let words = by_base.values().flatten().map(|(_, word)| word).collect_vec();
        let search = Search::new(history, &words, MatchScope::Code, cancel);
        let tracker = QuoteTracker { repo: self, history, cancel, cache: DashMap::new() };
        let mut changed = Vec::new();
        for (base, group) in by_base.iter().sorted_by_key(|(base, _)| **base) {
            let changes = self.changes_since(*base)?;
            let candidates =
                group.iter().map(|(query, _)| tracker.recall_candidates(query, &changes));
            let candidates = candidates.collect::<Result<Vec<_>>>()?;
            if candidates.iter().any(Option::is_none) {
                search.prefetch(changes.iter())?;
            }
            let compare = |((query, word), candidates): (
                &(&'q QuoteQuery<'q>, SymbolRef),
                Option<Candidates>,
            )| {
                let matched = tracker.find_old_matches(
                    query,
                    word,
                    &changes,
                    candidates.as_ref(),
                    &search,
                )?;
                Ok((*query, tracker.find_changed_files(query, &matched)?))
            };
            changed
                .extend(group.par_iter().zip(candidates).map(compare).collect::<Result<Vec<_>>>()?);
        }
        let quotes = changed.iter().filter(|(_, files)| !files.is_empty()).map(|(it, _)| it.quote);
        self.work_tree.locate(&quotes.flat_map(sought_words).collect_vec());
        changed.into_par_iter().try_for_each(|(query, files)| {
            cache.insert(key(query), tracker.find_change(query, files)?.map(Arc::new));
            anyhow::Ok(())
        })?;
        Ok(queries.iter().map(|query| cache.get(&key(query))?.clone()).collect())
    }
}

/// Returns the words that `QuoteTracker::find_change` searches the current code for.
fn sought_words(quote: &Quote) -> impl Iterator<Item = &str> {
    let owner = if let Quote::Member { owner, .. } = quote { Some(owner.as_str()) } else { None };
    owner.into_iter().chain([quote.search_word()])
}

impl QuoteTracker<'_> {
    /// Loads one side of a change. A file that is not code is loaded as empty.
    fn load_code(&self, path: &RepoPath, side: Option<ContentSource>) -> Result<Arc<StrippedCode>> {
        let content = match side {
            Some(content) if self.history.filter.is_code(path) => content,
            _ => ContentSource::Opaque,
        };
        get_or_compute(&self.cache, (path.clone(), content), || {
            Ok(Arc::new(StrippedCode::new(path, &self.repo.read_side(path, Some(content))?)))
        })
    }

    fn current_files_with(&self, word: &str) -> Result<Vec<Arc<StrippedCode>>> {
        self.cancel.check()?;
        let files = self.repo.work_tree.files_with(word);
        files.iter().map(|file| self.load_code(&file.path, Some(ContentSource::Disk))).collect()
    }

    /// If an earlier run has found the files that matched at the base commit, returns the changes to
    /// those, and to the files that it may not have looked at.
    fn recall_candidates(
        &self,
        query: &QuoteQuery,
        changes: &[Change],
    ) -> Result<Option<Candidates>> {
        let key = Key::FilesWithQuote(StoredId(query.base), query.quote);
        let Some(Recalled { mut value, newer }) = self.history.recall::<FxHashSet<RepoPath>>(&key)
        else {
            return Ok(None);
        };
        let is_outdated = !newer.is_empty();
        let (newer, uncommitted) =
            (self.history.newer_changes(newer)?, self.repo.uncommitted_changes()?);
        value.extend(newer.iter().chain(&*uncommitted).map(|change| change.path.clone()));
        let changes = changes.iter().filter(|it| value.contains(&it.path)).cloned().collect();
        Ok(Some(Candidates { changes, is_outdated }))
    }

    /// Returns the changes to the files that matched the quotation at its base commit.
    fn find_old_matches(
        &self,
        query: &QuoteQuery,
        word: &SymbolRef,
        changes: &[Change],
        candidates: Option<&Candidates>,
        search: &Search,
    ) -> Result<Vec<Change>> {
        let mut matched = Vec::new();
        for change in candidates.map_or(changes, |it| &it.changes) {
            if search.contains(word, change, Side::Old)?
                && self.load_code(&change.path, change.old)?.definitely_matches(query.quote)
            {
                matched.push(change.clone());
            }
        }
        if candidates.is_none_or(|it| it.is_outdated) {
            let key = Key::FilesWithQuote(StoredId(query.base), query.quote);
            self.history.remember(&key, &matched.iter().map(|it| &it.path).collect_vec());
        }
        Ok(matched)
    }

    /// Returns the files of `matched`, or none if one of them may still match.
    fn find_changed_files(&self, query: &QuoteQuery, matched: &[Change]) -> Result<Vec<RepoPath>> {
        for change in matched {
            if self.load_code(&change.path, change.new)?.may_match(query.quote)
                || self.repo.is_new_side_unknown(change)
            {
                return Ok(Vec::new());
            }
        }
        Ok(matched.iter().map(|change| change.path.clone()).collect())
    }

    fn find_change(&self, query: &QuoteQuery, files: Vec<RepoPath>) -> Result<Option<QuoteChange>> {
        if files.is_empty() {
            return Ok(None);
        }
        let quote = query.quote;
        let current = self.current_files_with(quote.search_word())?;
        if current.iter().any(|code| code.may_match(quote)) || self.is_inherited(quote, &current)? {
            return Ok(None);
        }
        let closest = current
            .iter()
            .filter_map(|code| code.closest_match(quote, query.text))
            .max_by_key(|found| (files.contains(&found.path), found.similarity));
        let is_still_in_files = current.iter().any(|code| files.contains(&code.path));
        let is_elsewhere = closest.as_ref().is_some_and(|found| !files.contains(&found.path));
        let closest_match = match quote {
            Quote::Line { .. } => {
                closest.filter(|it| it.similarity >= MIN_SIMILARITY && !is_elsewhere)
            }
            Quote::Flag(_) => None,
            // If no similar code remains, a macro or an expression may now supply the quoted item.
            _ if closest.is_none() => return Ok(None),
            Quote::Value { .. } if is_still_in_files && is_elsewhere => return Ok(None),
            _ => closest,
        };
        Ok(Some(QuoteChange { removal: self.find_removal(query, files)?, closest_match }))
    }

    /// Returns whether a quoted member may have moved to a supertype that one of `files` declares.
    fn is_inherited(&self, quote: &Quote, files: &[Arc<StrippedCode>]) -> Result<bool> {
        let Quote::Member { owner, .. } = quote else { return Ok(false) };
        let owners = self.current_files_with(owner)?;
        let mut bases = owners.iter().flat_map(|code| code.supertype_candidates(owner));
        Ok(owners.is_empty() || bases.any(|base| files.iter().any(|code| code.declares(base))))
    }

    fn find_removal(&self, query: &QuoteQuery, files: Vec<RepoPath>) -> Result<Removal> {
        let mut diffs = self.history.commit_diffs_since(query.base, self.cancel)?;
        diffs.push((self.repo.uncommitted_changes()?, None));
        let removal = trace_removal(&files, &diffs, |change, side| {
            Ok(self.load_code(&change.path, side.of(change))?.may_match(query.quote))
        })?;
        Ok(Removal { commit: removal.and_then(|removal| removal.commit), files })
    }
}

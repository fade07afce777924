//! Finds out which of many names the current files contain, in one pass that stops as early as it can.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use anyhow::Result;
use dashmap::DashMap;
use itertools::{Itertools, chain};
use rayon::prelude::*;

use super::WorkTree;
use crate::{
    code::{
        filter::is_binary,
        name_matcher::{MatchScope, NameMatcher},
    },
    repo::{CancelToken, FileEntry, results::NamePresence},
    text::path::RepoPath,
};

impl WorkTree {
    /// Returns whether the code contains `name`.
    pub fn contains_name(&self, name: &str, cancel: &CancelToken) -> Result<bool> {
        Ok(self.missing_from_code(&[name], cancel)?.is_empty())
    }

    /// Returns whether the code of one of these files contains `name`.
    pub fn is_in_files(&self, name: &str, paths: &[RepoPath]) -> bool {
        let matcher = NameMatcher::new(&[name], MatchScope::Code, self.filter);
        let code = paths.iter().filter(|path| self.filter.is_code(path));
        code.filter_map(|path| self.listing.get(path)).any(|file| {
            self.with_text(file, |text| matcher.find_matches(&file.path, text).next().is_some())
                == Some(true)
        })
    }

    /// Returns the `names` that are not in the code.
    pub fn missing_from_code<'a>(
        &self,
        names: &[&'a str],
        cancel: &CancelToken,
    ) -> Result<Vec<&'a str>> {
        self.search_code(names, &[], cancel)?;
        let is_missing =
            |name: &&str| self.cache.name_presence.get(*name).is_some_and(|it| it.is_missing());
        Ok(names.iter().copied().filter(is_missing).collect())
    }

    /// Searches the code for `names`, and caches the results. It also looks for the `expected` names,
    /// which are likely to be asked for later, but reads no further file for their sake.
    pub fn search_code(
        &self,
        names: &[&str],
        expected: &[&str],
        cancel: &CancelToken,
    ) -> Result<()> {
        let cache = &self.cache.name_presence;
        let is_new = |name: &&str| !cache.contains_key(*name);
        let needed = names.iter().copied().filter(is_new).unique().count();
        if needed == 0 {
            return Ok(());
        }
        let all = chain(names, expected).copied().filter(is_new).unique().collect_vec();
        let found = self.search_files(&all, needed, MatchScope::Code, self.code_files(), cancel)?;
        for (index, name) in all.iter().enumerate() {
            if found.contains(index) {
                cache.insert((*name).to_owned(), NamePresence::InCode);
            } else if found.is_exhaustive() {
                let comments = found.out_of_scope.get(&index).map(|files| files.clone());
                cache.insert(
                    (*name).to_owned(),
                    NamePresence::InComments(comments.unwrap_or_default()),
                );
            }
        }
        Ok(())
    }

    /// Returns the `names` that are in no code, comment or document, apart from excluded files.
    pub fn missing_everywhere<'a>(
        &self,
        names: &[&'a str],
        is_excluded: &dyn Fn(&RepoPath) -> bool,
        cancel: &CancelToken,
    ) -> Result<Vec<&'a str>> {
        let mut missing = self.missing_from_code(names, cancel)?;
        missing.retain(|name| match self.cache.name_presence.get(*name).as_deref() {
            Some(NamePresence::InComments(files)) => files.iter().all(is_excluded),
            _ => false,
        });
        let cache = &self.cache.is_in_documents;
        let new =
            missing.iter().copied().filter(|it| !cache.contains_key(*it)).unique().collect_vec();
        if !new.is_empty() {
            let is_searched =
                |file: &&FileEntry| !is_binary(&file.path) && !is_excluded(&file.path);
            let files = self.other_files().filter(is_searched).collect_vec().into_iter();
            let found = self.search_files(&new, new.len(), MatchScope::Anywhere, files, cancel)?;
            for (index, name) in new.iter().enumerate() {
                cache.insert((*name).to_owned(), found.contains(index));
            }
        }
        missing.retain(|name| cache.get(*name).is_some_and(|is_found| !*is_found));
        Ok(missing)
    }

    /// Reads `files` in order, until the first `needed` of the `names` have been found.
    fn search_files<'f>(
        &self,
        names: &[&str],
        needed: usize,
        scope: MatchScope,
        files: impl Iterator<Item = &'f FileEntry> + Send,
        cancel: &CancelToken,
    ) -> Result<FoundNames> {
        let matcher = NameMatcher::new(names, scope, self.filter);
        let found = FoundNames {
            is_found: names.iter().map(|_| AtomicBool::new(false)).collect(),
            remaining: needed.into(),
            out_of_scope: DashMap::new(),
        };
        let search = |file: &FileEntry, text: &str| {
            for hit in matcher.find_hits(&file.path, text, |name| !found.contains(name)) {
                if !hit.is_in_scope {
                    let mut files = found.out_of_scope.entry(hit.name).or_default();
                    if files.last() != Some(&file.path) {
                        files.push(file.path.clone());
                    }
                } else if !found.is_found[hit.name].swap(true, Relaxed) && hit.name < needed {
                    found.remaining.fetch_sub(1, Relaxed);
                }
            }
        };
        let files = files.take_while(|_| found.remaining.load(Relaxed) > 0);
        files.par_bridge().try_for_each(|file| {
            self.with_text(file, |text| search(file, text));
            cancel.check()
        })?;
        Ok(found)
    }
}

/// The progress of a search for several names, which are known by their indices.
struct FoundNames {
    is_found: Vec<AtomicBool>,
    /// How many of the needed names have not been found.
    remaining: AtomicUsize,
    /// The files that have a name only where it does not count, as in a comment.
    out_of_scope: DashMap<usize, Vec<RepoPath>>,
}

impl FoundNames {
    fn contains(&self, name: usize) -> bool {
        self.is_found[name].load(Relaxed)
    }

    /// Returns whether every file was read.
    fn is_exhaustive(&self) -> bool {
        self.remaining.load(Relaxed) > 0
    }
}

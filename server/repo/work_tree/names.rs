//! Searches the current code for names.

use anyhow::Result;
use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::WorkTree;
use crate::{
    code::{
        FileFacts, SymbolRef,
        filter::is_binary,
        name_matcher::{MatchScope, NameMatcher},
        vocabulary::{Vocabulary, extract_names},
    },
    repo::{CancelToken, FileEntry, Occurrence, cache::get_or_compute},
    text::{
        path::RepoPath,
        word::{find_similar, is_identifier_like},
    },
};

impl WorkTree {
    fn code_files(&self) -> Vec<&FileEntry> {
        let files = &self.listing.files;
        let find = || files.iter().positions(|file| self.filter.is_code(&file.path)).collect();
        self.cache.code_indices.get_or_init(find).iter().map(|at| &files[*at]).collect()
    }

    /// Returns a predicate that tests whether the code of a file contains `name`.
    fn has_name(&self, name: &str) -> impl Fn(&FileEntry) -> bool {
        let matcher = NameMatcher::new(&[name], MatchScope::Code, self.filter);
        move |file| {
            self.with_text(file, |text| matcher.find_matches(&file.path, text).next().is_some())
                == Some(true)
        }
    }

    /// Returns whether the code contains `name`. The `likely` files are searched first.
    pub fn contains_name(
        &self,
        name: &str,
        likely: &[RepoPath],
        cancel: &CancelToken,
    ) -> Result<bool> {
        let likely = likely.iter().filter(|path| self.filter.is_code(path));
        Ok(likely.filter_map(|path| self.listing.get(path)).any(self.has_name(name))
            || self.missing_from_code(&[name], cancel)?.is_empty())
    }

    /// Returns the `names` that are not in the code.
    pub fn missing_from_code<'a>(
        &self,
        names: &[&'a str],
        cancel: &CancelToken,
    ) -> Result<Vec<&'a str>> {
        self.find_missing(names, MatchScope::Code, || self.code_files(), cancel)
    }

    /// Returns the `names` that are in no code, comment or document, apart from excluded files.
    pub fn missing_everywhere<'a>(
        &self,
        names: &[&'a str],
        is_excluded: &dyn Fn(&RepoPath) -> bool,
        cancel: &CancelToken,
    ) -> Result<Vec<&'a str>> {
        let is_searched = |file: &&FileEntry| !is_binary(&file.path) && !is_excluded(&file.path);
        let files = || self.listing.files.iter().filter(is_searched).collect();
        self.find_missing(names, MatchScope::Anywhere, files, cancel)
    }

    /// Searches the files in batches, and stops looking for a name after the batch that has it.
    fn find_missing<'a, 'f>(
        &self,
        names: &[&'a str],
        scope: MatchScope,
        files: impl FnOnce() -> Vec<&'f FileEntry>,
        cancel: &CancelToken,
    ) -> Result<Vec<&'a str>> {
        let cache = &self.cache.name_presence;
        let cached = |name: &str| cache.get(&(scope, name.to_owned())).map(|found| *found);
        let mut pending = names.iter().copied().filter(|name| cached(name).is_none()).collect_vec();
        let files = if pending.is_empty() { Vec::new() } else { files() };
        for batch in files.chunks(files.len().div_ceil(8).max(64)) {
            cancel.check()?;
            let matcher = NameMatcher::new(&pending, scope, self.filter);
            let search =
                |file: &&FileEntry| self.with_text(file, |it| matcher.find_names(&file.path, it));
            let indices = batch.par_iter().filter_map(search).flatten_iter();
            let found: FxHashSet<_> = indices.map(|index| pending[index]).collect();
            for name in pending.extract_if(.., |name| found.contains(name)) {
                cache.insert((scope, name.to_owned()), true);
            }
            if pending.is_empty() {
                break;
            }
        }
        for name in pending {
            cache.insert((scope, name.to_owned()), false);
        }
        Ok(names.iter().copied().filter(|name| cached(name) == Some(false)).collect())
    }

    pub fn files_with(&self, name: &str) -> Vec<&RepoPath> {
        let (files, has_name) = (self.code_files(), self.has_name(name));
        files.into_par_iter().filter(|file| has_name(file)).map(|file| &file.path).collect()
    }

    /// Returns whether the code of any wanted file contains `name`.
    pub fn any_file_with(&self, name: &str, is_wanted: impl Fn(&RepoPath) -> bool + Sync) -> bool {
        let has_name = self.has_name(name);
        self.code_files().par_iter().any(|file| is_wanted(&file.path) && has_name(file))
    }

    /// Returns one line from each file that contains `name`, with the definitions first.
    pub fn occurrences(&self, name: &str) -> Vec<Occurrence> {
        let search = || {
            let matcher = NameMatcher::new(&[name], MatchScope::Code, self.filter);
            let in_file = |file: &&FileEntry| {
                self.with_text(file, |text| find_occurrence(&matcher, name, &file.path, text))?
            };
            let mut found: Vec<_> = self.code_files().par_iter().filter_map(in_file).collect();
            found.sort_by_key(|occurrence| !occurrence.is_definition);
            Ok(found)
        };
        get_or_compute(&self.cache.occurrences, name.to_owned(), search).unwrap_or_default()
    }

    /// Returns an existing name or path of which `target` may be a misspelling.
    pub fn near_match(&self, target: &SymbolRef) -> Option<String> {
        let search = || match target {
            SymbolRef::Name(name) => Ok(self.similar_name(name)),
            SymbolRef::Path(partial) => Ok(self.similar_path(partial)),
        };
        get_or_compute(&self.cache.near_matches, target.clone(), search).ok()?
    }

    fn similar_name(&self, name: &str) -> Option<String> {
        let candidates = self.vocabulary().names().filter(|word| {
            word.len().abs_diff(name.len()) <= 5 && *word != name && is_identifier_like(word)
        });
        find_similar(name, candidates).map(str::to_owned)
    }

    fn similar_path(&self, partial: &str) -> Option<String> {
        let written = RepoPath::new(partial);
        let name = find_similar(written.file_name(), self.path_names().iter().map(|name| &**name))?;
        let paths = self.files_at(name).filter(|path| path.file_name() == name);
        let best = paths.min_by_key(|path| strsim::levenshtein(path.as_str(), partial))?;
        Some(if partial.contains('/') { best.to_string() } else { name.to_owned() })
    }

    pub fn vocabulary(&self) -> &Vocabulary {
        if let Some(vocabulary) = self.cache.vocabulary.get() {
            return vocabulary;
        }
        // This must run outside `get_or_init`. A rayon worker that waits for the other workers can
        // pick up a job that calls this function again, which would deadlock.
        let names_in =
            |file: &&FileEntry| self.with_text(file, |text| extract_names(&file.path, text));
        let mut names = FxHashSet::default();
        // Most names are in many files, so merging after each batch saves memory.
        for batch in self.code_files().chunks(256) {
            names.extend(batch.par_iter().filter_map(names_in).flatten_iter().collect::<Vec<_>>());
        }
        self.cache.vocabulary.get_or_init(|| Vocabulary::new(names))
    }
}

/// Returns the first definition of `name` in a file, or else its first use.
fn find_occurrence(
    matcher: &NameMatcher,
    name: &str,
    path: &RepoPath,
    text: &str,
) -> Option<Occurrence> {
    let offsets = matcher.find_matches(path, text).map(|(_, at)| at).take(200).collect_vec();
    let first = *offsets.first()?;
    let facts = FileFacts::new(path, text);
    let definition = offsets.into_iter().find(|&at| facts.is_definition(at..at + name.len()));
    let at = definition.unwrap_or(first);
    let column = facts.line_before(at).len();
    Some(Occurrence {
        path: path.clone(),
        line: memchr::memchr_iter(b'\n', &text.as_bytes()[..at]).count() + 1,
        text: text[at - column..].lines().next()?.to_owned(),
        column,
        is_definition: definition.is_some(),
    })
}

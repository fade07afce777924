//! Finds where a name is in the current code, and which names resemble it.

use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::WorkTree;
use crate::{
    code::{
        FileFacts, SymbolRef,
        name_matcher::{MatchScope, NameMatcher},
        vocabulary::{Vocabulary, extract_names},
    },
    repo::{
        FileEntry, Occurrence,
        cache::{FileClasses, get_or_compute, get_or_init_parallel},
    },
    text::{
        path::RepoPath,
        word::{find_similar, is_identifier_like},
    },
};

impl WorkTree {
    /// Returns the code files, starting with those that are the most likely to contain a name.
    pub(super) fn code_files(&self) -> impl Iterator<Item = &FileEntry> + Send {
        self.file_classes().code.iter().map(|at| &self.listing.files[*at])
    }

    pub(super) fn other_files(&self) -> impl Iterator<Item = &FileEntry> {
        self.file_classes().other.iter().map(|at| &self.listing.files[*at])
    }

    fn file_classes(&self) -> &FileClasses {
        get_or_init_parallel(&self.cache.file_classes, || {
            let rank = |file: &FileEntry| self.filter.search_rank(&file.path);
            let ranks: Vec<_> = self.listing.files.par_iter().map(rank).collect();
            let (mut code, other): (Vec<_>, _) =
                (0..ranks.len()).partition(|at| ranks[*at].is_some());
            code.sort_by_key(|at| ranks[*at]);
            FileClasses { code, other }
        })
    }

    /// Finds the code files that contain each of `names`, in one pass, and caches the results.
    pub fn locate(&self, names: &[&str]) {
        let cache = &self.cache.files_by_name;
        let is_missing =
            |name: &str| self.cache.name_presence.get(name).is_some_and(|it| it.is_missing());
        let is_new = |name: &&str| !cache.contains_key(*name) && !is_missing(name);
        let names = names.iter().copied().filter(is_new).unique().collect_vec();
        if names.is_empty() {
            return;
        }
        let matcher = NameMatcher::new(&names, MatchScope::Code, self.filter);
        let hits = self.file_classes().code.par_iter().flat_map_iter(|&at| {
            let file = &self.listing.files[at];
            let found = self.with_text(file, |text| matcher.find_names(&file.path, text));
            found.into_iter().flatten().map(move |name| (name, at))
        });
        let mut by_name = hits.collect::<Vec<_>>().into_iter().sorted_unstable().into_group_map();
        for (index, name) in names.iter().enumerate() {
            cache.insert((*name).to_owned(), by_name.remove(&index).unwrap_or_default());
        }
    }

    /// Returns the files whose code contains `name`, sorted by path. To ask about several names, call
    /// `locate` first.
    pub fn files_with(&self, name: &str) -> Vec<&FileEntry> {
        self.locate(&[name]);
        let positions = self.cache.files_by_name.get(name);
        positions.iter().flat_map(|all| all.iter()).map(|at| &self.listing.files[*at]).collect()
    }

    /// Returns one line from each file that contains `name`, with the definitions first.
    pub fn occurrences(&self, name: &str) -> Vec<Occurrence> {
        let search = || {
            let matcher = NameMatcher::new(&[name], MatchScope::Code, self.filter);
            let in_file = |file: &&FileEntry| {
                self.with_text(file, |text| find_occurrence(&matcher, name, &file.path, text))?
            };
            let mut found: Vec<_> = self.files_with(name).par_iter().filter_map(in_file).collect();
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
        let names = self.listing.files.iter().flat_map(|file| file.path.components()).unique();
        let name = find_similar(written.file_name(), names)?;
        let paths = self.files_at(name).filter(|path| path.file_name() == name);
        let best = paths.min_by_key(|path| strsim::levenshtein(path.as_str(), partial))?;
        Some(if partial.contains('/') { best.to_string() } else { name.to_owned() })
    }

    pub fn vocabulary(&self) -> &Vocabulary {
        get_or_init_parallel(&self.cache.vocabulary, || {
            let names_in =
                |file: &&FileEntry| self.with_text(file, |text| extract_names(&file.path, text));
            let mut names = FxHashSet::default();
            // Most names are in many files, so merging after each batch saves memory.
            for batch in self.code_files().collect_vec().chunks(256) {
                names.extend(
                    batch.par_iter().filter_map(names_in).flatten_iter().collect::<Vec<_>>(),
                );
            }
            Vocabulary::new(names)
        })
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

//! Which names today's code has, and where.

use anyhow::Result;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::WorkTree;
use crate::{
    code::{
        SymbolRef,
        definition::looks_like_definition,
        language::{is_binary, is_code},
        name_matcher::{MatchScope, NameMatcher},
        vocabulary::{self, Vocabulary},
    },
    repo::{cancel, history::get_or_compute, listing::FileEntry},
    text::{
        path::RepoPath,
        word::{find_similar, is_identifier_like},
    },
};

/// A line of today's code.
#[derive(Clone, Debug)]
pub struct Occurrence {
    pub path: RepoPath,
    /// From 1.
    pub line: usize,
    pub text: String,
    /// Of the name, in bytes from the start of the line.
    pub column: usize,
    pub is_definition: bool,
}

impl WorkTree {
    fn code_files(&self) -> Vec<&FileEntry> {
        let files = &self.listing.files;
        let code = self
            .code_indices
            .get_or_init(|| (0..files.len()).filter(|at| is_code(&files[*at].path)).collect());
        code.iter().map(|at| &files[*at]).collect()
    }

    fn has_match(&self, probe: &NameMatcher, file: &FileEntry) -> bool {
        self.with_text(file, |text| probe.find_matches(&file.path, text).next().is_some())
            == Some(true)
    }

    /// Whether the code has `name`, which is `likely` to be in one of these files.
    pub fn contains_name(&self, name: &str, likely: &[RepoPath]) -> Result<bool> {
        let probe = NameMatcher::new(&[name], MatchScope::Code);
        let mut files =
            likely.iter().filter(|path| is_code(path)).filter_map(|path| self.listing.get(path));
        Ok(files.any(|file| self.has_match(&probe, file))
            || self.missing_from_code(&[name])?.is_empty())
    }

    /// Those of `names` that are not in the code.
    pub fn missing_from_code<'a>(&self, names: &[&'a str]) -> Result<Vec<&'a str>> {
        self.find_missing(names, MatchScope::Code, &|| self.code_files())
    }

    /// Those of `names` that no comment and no document has either, the `left_out` files aside.
    pub fn missing_everywhere<'a>(
        &self,
        names: &[&'a str],
        left_out: &dyn Fn(&RepoPath) -> bool,
    ) -> Result<Vec<&'a str>> {
        let wanted = |file: &&FileEntry| !is_binary(&file.path) && !left_out(&file.path);
        self.find_missing(names, MatchScope::Anywhere, &|| {
            self.listing.files.iter().filter(wanted).collect()
        })
    }

    /// The search for a name ends with the batch of files that has its first hit.
    fn find_missing<'a, 'f>(
        &self,
        names: &[&'a str],
        scope: MatchScope,
        files: &dyn Fn() -> Vec<&'f FileEntry>,
    ) -> Result<Vec<&'a str>> {
        let known = |name: &str| self.name_presence.get(&(scope, name.to_owned())).map(|has| *has);
        let mut sought: Vec<_> =
            names.iter().copied().filter(|name| known(name).is_none()).collect();
        let files = if sought.is_empty() { Vec::new() } else { files() };
        for batch in files.chunks(files.len().div_ceil(8).max(64)) {
            cancel::check()?;
            let probe = NameMatcher::new(&sought, scope);
            let names_in =
                |file: &&FileEntry| self.with_text(file, |text| probe.find_names(&file.path, text));
            let found: FxHashSet<_> = batch
                .par_iter()
                .filter_map(names_in)
                .flatten_iter()
                .map(|name| sought[name])
                .collect();
            for name in sought.extract_if(.., |name| found.contains(name)) {
                self.name_presence.insert((scope, name.to_owned()), true);
            }
            if sought.is_empty() {
                break;
            }
        }
        for name in sought {
            self.name_presence.insert((scope, name.to_owned()), false);
        }
        Ok(names.iter().copied().filter(|name| known(name) == Some(false)).collect())
    }

    /// The files that have `name` in their code.
    pub fn files_with(&self, name: &str) -> Result<Vec<RepoPath>> {
        cancel::check()?;
        let (probe, files) = (NameMatcher::new(&[name], MatchScope::Code), self.code_files());
        let has_it = |file: &&&FileEntry| self.has_match(&probe, file);
        Ok(files.par_iter().filter(has_it).map(|file| file.path.clone()).collect())
    }

    /// As `files_with`, or else only one of them if `is_enough` says so of any.
    pub fn files_with_or_first(
        &self,
        name: &str,
        is_enough: &(dyn Fn(&RepoPath) -> bool + Sync),
    ) -> Result<Vec<RepoPath>> {
        let (probe, files) = (NameMatcher::new(&[name], MatchScope::Code), self.code_files());
        let has_it = |file: &&&FileEntry| is_enough(&file.path) && self.has_match(&probe, file);
        files
            .par_iter()
            .find_any(has_it)
            .map_or_else(|| self.files_with(name), |file| Ok(vec![file.path.clone()]))
    }

    /// The best line of each file that has `name`, definitions first.
    pub fn occurrences(&self, name: &str) -> Result<Vec<Occurrence>> {
        get_or_compute(&self.occurrences, name.to_owned(), || Ok(self.find_occurrences(name)))
    }

    fn find_occurrences(&self, name: &str) -> Vec<Occurrence> {
        let probe = NameMatcher::new(&[name], MatchScope::Code);
        let in_file = |file: &&FileEntry| {
            self.with_text(file, |text| {
                let start_of_line = |at: usize| text[..at].rfind('\n').map_or(0, |n| n + 1);
                let defines = |at: &usize| {
                    looks_like_definition(&text[start_of_line(*at)..*at], &text[at + name.len()..])
                };
                let hits: Vec<_> =
                    probe.find_matches(&file.path, text).map(|(_, at)| at).take(200).collect();
                let at = hits.iter().copied().find(defines).or(hits.first().copied())?;
                Some(Occurrence {
                    path: file.path.clone(),
                    line: memchr::memchr_iter(b'\n', &text.as_bytes()[..at]).count() + 1,
                    text: text[start_of_line(at)..].lines().next()?.to_owned(),
                    column: at - start_of_line(at),
                    is_definition: defines(&at),
                })
            })?
        };
        let mut found: Vec<_> = self.code_files().par_iter().filter_map(in_file).collect();
        found.sort_by_key(|occurrence| !occurrence.is_definition);
        found
    }

    /// A name or a path of today's that `target` may be a slip for.
    pub fn near_match(&self, target: &SymbolRef) -> Option<String> {
        get_or_compute(&self.near_matches, target.clone(), || Ok(self.find_near_match(target)))
            .ok()?
    }

    fn find_near_match(&self, target: &SymbolRef) -> Option<String> {
        match target {
            SymbolRef::Name(name) => {
                let words = self.vocabulary()?.names();
                let others = words.filter(|word| {
                    word.len().abs_diff(name.len()) <= 5 && word != name && is_identifier_like(word)
                });
                find_similar(name, others).map(str::to_owned)
            }
            SymbolRef::Path(partial) => {
                let written = RepoPath::new(partial);
                let name = find_similar(
                    written.file_name(),
                    self.path_names().iter().map(|name| &**name),
                )?;
                let paths = self.files_at(name).filter(|path| path.file_name() == name);
                let best = paths.min_by_key(|path| strsim::levenshtein(path.as_str(), partial))?;
                Some(if partial.contains('/') { best.to_string() } else { name.to_owned() })
            }
        }
    }

    pub fn vocabulary(&self) -> Option<&Vocabulary> {
        // Not `get_or_init`: a worker that waits for the others may be handed a job that asks again.
        if self.vocabulary.get().is_none() {
            let names_in = |file: &&FileEntry| {
                self.with_text(file, |text| vocabulary::extract_names(&file.path, text))
            };
            let mut names = FxHashSet::default();
            // In batches, since most names are in many files.
            for batch in self.code_files().chunks(256) {
                names.extend(
                    batch.par_iter().filter_map(names_in).flatten_iter().collect::<Vec<_>>(),
                );
            }
            self.vocabulary.set(Vocabulary::new(names)).ok();
        }
        self.vocabulary.get()
    }
}

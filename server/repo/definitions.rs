//! Finds how definitions have changed since a commit.

use anyhow::Result;
use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{CancelToken, History, Repo, cache::get_or_compute, stored::Key};
use crate::{
    code::{
        FileFacts,
        definition::{defined_names, definition_at},
        name_matcher::{MatchScope, NameMatcher},
    },
    git::{Change, Commit, CommitId, ContentSource, StoredId},
    text::{path::RepoPath, phrase::collapse_whitespace},
};

/// Only this many files of a commit are read for new definitions.
const MAX_FILES_PER_COMMIT: usize = 12;

impl History {
    /// Returns the names of the functions and types that a commit added.
    pub fn new_definitions(&self, commit: &Commit) -> Result<Vec<String>> {
        get_or_compute(&self.objects.new_definitions, commit.id, || {
            self.load_or_compute(&Key::NewDefinitions(StoredId(commit.id)), || {
                self.read_new_definitions(commit)
            })
        })
    }

    fn read_new_definitions(&self, commit: &Commit) -> Result<Vec<String>> {
        let text = |side| match side {
            Some(ContentSource::Blob(id)) => self.blob_text(id),
            _ => Ok(String::new()),
        };
        let (mut names, changes) = (Vec::new(), self.changes(commit)?);
        let code = changes.iter().filter(|it| it.new.is_some() && self.filter.is_program(&it.path));
        for change in code.take(MAX_FILES_PER_COMMIT) {
            let (old, new) = (text(change.old)?, text(change.new)?);
            // Comparing lines first leaves only a few of them to search for definitions.
            let old_lines: FxHashSet<_> = old.lines().collect();
            let added =
                new.lines().filter(|line| !old_lines.contains(line)).flat_map(defined_names);
            names.extend(added.filter(|name| !old.contains(name)).map(str::to_owned));
        }
        Ok(names)
    }
}

impl Repo {
    /// Returns each of `names` whose definition differs from that at `base`, with its file.
    pub fn changed_definitions(
        &self,
        base: CommitId,
        names: &[&str],
        cancel: &CancelToken,
    ) -> Result<Vec<(String, RepoPath)>> {
        let (cache, key) =
            (&self.work_tree.cache.changed_definitions, |name: &str| (base, name.to_owned()));
        let new =
            names.iter().copied().filter(|name| !cache.contains_key(&key(name))).collect_vec();
        if !new.is_empty() {
            let mut files = self.find_changed_definitions(base, &new, cancel)?;
            for (index, name) in new.iter().enumerate() {
                cache.insert(key(name), files.remove(&index));
            }
        }
        let with_file = |name: &&str| Some(((*name).to_owned(), cache.get(&key(name))?.clone()?));
        Ok(names.iter().filter_map(with_file).collect())
    }

    /// Maps the index of each name whose definition has changed to the first file in which it has.
    fn find_changed_definitions(
        &self,
        base: CommitId,
        names: &[&str],
        cancel: &CancelToken,
    ) -> Result<FxHashMap<usize, RepoPath>> {
        let matcher = NameMatcher::new(names, MatchScope::Strict, self.work_tree.filter);
        let in_file = |change: &Change| {
            cancel.check()?;
            let definitions = |side| {
                let text = self.read_side(&change.path, side)?;
                let facts = FileFacts::new(&change.path, &text);
                let found = matcher.find_matches(&change.path, &text);
                let defined =
                    found.filter(|&(name, at)| is_named_definition(&facts, at, names[name]));
                anyhow::Ok(
                    defined
                        .map(|(name, at)| (name, collapse_whitespace(definition_at(&text, at))))
                        .into_group_map(),
                )
            };
            let new = definitions(change.new)?;
            let old = if new.is_empty() { Default::default() } else { definitions(change.old)? };
            let changed =
                new.into_iter().filter(|(name, now)| old.get(name).is_some_and(|then| then != now));
            anyhow::Ok(changed.map(|(name, _)| (name, change.path.clone())).collect_vec())
        };
        let changes = self.changes_since(base)?;
        let edited = changes
            .par_iter()
            .filter(|it| it.old.is_some() && self.work_tree.filter.is_program(&it.path));
        let found: Vec<_> = edited.map(in_file).collect::<Result<_>>()?;
        Ok(found.into_iter().flatten().sorted().unique_by(|(name, _)| *name).collect())
    }
}

/// Returns false for a local variable, whose name says little about which code is meant.
fn is_named_definition(facts: &FileFacts, at: usize, name: &str) -> bool {
    let before = facts.line_before(at);
    let is_local = before.starts_with([' ', '\t'])
        && matches!(before.trim(), "let" | "let mut" | "const" | "var" | "val");
    !is_local && facts.is_definition(at..at + name.len())
}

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
    CommitId, History, Removal, Repo,
    git::{Change, Content},
    history::remembered,
    language::is_code,
    matching::{Code, Instead},
    search::{Search, Side},
};
use crate::{
    model::{Quote, Target},
    text::path::RepoPath,
};

/// Below this, a line is other code and no later form of the quoted one.
const ALIKE: usize = 50;

#[derive(Debug)]
pub struct Changed {
    pub removal: Removal,
    pub instead: Option<Instead>,
}

/// A quotation, as it is written, and a state that it may describe.
pub struct Asked<'a> {
    pub base: CommitId,
    pub quote: &'a Quote,
    pub text: &'a str,
}

struct Reader<'a> {
    repo: &'a Repo,
    history: &'a History,
    read: DashMap<(RepoPath, Content), Arc<Code>>,
}

impl Repo {
    /// For each, how it came to be untrue, if its state had it and today's code has not.
    pub fn changed_quotes(&self, asked: &[Asked]) -> Result<Vec<Option<Arc<Changed>>>> {
        let Some(history) = &self.history else { return Ok(vec![None; asked.len()]) };
        let (memory, key) =
            (&self.work_tree.changed_quotes, |it: &Asked| (it.base, it.quote.clone()));
        let mut by_base: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for one in asked.iter().filter(|it| !memory.contains_key(&key(it))) {
            by_base
                .entry(one.base)
                .or_default()
                .push((one, Target::Name(one.quote.anchor().to_owned())));
        }
        let anchors: Vec<_> = by_base.values().flatten().map(|(_, anchor)| anchor).collect();
        let search = Search::with_strings(history, &anchors);
        let reader = Reader { repo: self, history, read: DashMap::new() };
        for (base, own) in &by_base {
            let changes = self.changes_since(*base)?;
            search.read_ahead(changes.iter())?;
            own.par_iter().try_for_each(|(one, anchor)| {
                let holders = search.holders(anchor, &changes, Side::Old)?;
                let changes: Vec<_> =
                    changes.iter().filter(|change| holders.contains(&change.path)).collect();
                memory.insert(key(one), reader.changed(one, &changes)?.map(Arc::new));
                anyhow::Ok(())
            })?;
        }
        Ok(asked.iter().map(|one| memory.get(&key(one))?.clone()).collect())
    }

    /// How the work tree differs from `base`. May include files that were touched and not changed.
    pub(super) fn changes_since(&self, base: CommitId) -> Result<Arc<[Change]>> {
        let Some(history) = &self.history else { return Ok(Arc::default()) };
        remembered(&self.work_tree.changes_since, base, || {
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

impl Reader<'_> {
    fn code(&self, path: &RepoPath, content: Option<Content>) -> Result<Arc<Code>> {
        let content = content.filter(|_| is_code(path)).unwrap_or(Content::Opaque);
        remembered(&self.read, (path.clone(), content), || {
            Ok(Arc::new(Code::new(path, &self.repo.side(path, Some(content))?)))
        })
    }

    /// Today's files that have `word`.
    fn today(&self, word: &str) -> Result<Vec<Arc<Code>>> {
        self.repo
            .work_tree
            .files_with(word)?
            .iter()
            .map(|path| self.code(path, Some(Content::Disk)))
            .collect()
    }

    fn changed(&self, asked: &Asked, changes: &[&Change]) -> Result<Option<Changed>> {
        let (quote, mut files) = (asked.quote, Vec::new());
        for change in changes {
            if self.code(&change.path, change.old)?.proves(quote) {
                if self.code(&change.path, change.new)?.allows(quote) {
                    return Ok(None);
                }
                files.push(change.path.clone());
            }
        }
        let today = if files.is_empty() { return Ok(None) } else { self.today(quote.anchor())? };
        if today.iter().any(|code| code.allows(quote)) || self.is_inherited(quote, &today)? {
            return Ok(None);
        }
        let nearest = today.iter().filter_map(|code| code.instead(quote, asked.text));
        let nearest = nearest.max_by_key(|it| (files.contains(&it.path), it.likeness));
        let instead = match (quote, nearest) {
            (Quote::Line { .. }, nearest) => {
                nearest.filter(|it| it.likeness >= ALIKE && files.contains(&it.path))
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
        Ok(Some(Changed { removal: self.removal(asked, files)?, instead }))
    }

    /// Whether the member went to a type that its owner is declared with.
    fn is_inherited(&self, quote: &Quote, holders: &[Arc<Code>]) -> Result<bool> {
        let Quote::Member { owner, .. } = quote else { return Ok(false) };
        let owners = self.today(owner)?;
        let mut bases = owners.iter().flat_map(|code| code.names_beside(owner));
        Ok(owners.is_empty() || bases.any(|base| holders.iter().any(|code| code.declares(base))))
    }

    /// Follows it from the files that had it, through moves, to the last change that lost it.
    fn removal(&self, asked: &Asked, files: Vec<RepoPath>) -> Result<Removal> {
        let mut watched: FxHashSet<_> = files.iter().cloned().collect();
        let (mut by_commit, mut by_merge) = (None, None);
        let holds = |change: &Change, side| {
            Ok::<_, anyhow::Error>(self.code(&change.path, side)?.allows(asked.quote))
        };
        let steps = self
            .history
            .steps_since(asked.base)?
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

//! Decides whether a mention of something that is gone was true when it was written.

use std::collections::BTreeSet;

use anyhow::Result;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::origin::{Origin, Versions};
use crate::{
    code::SymbolRef,
    git::CommitId,
    model::{Certainty, MentionIntent, Role},
    repo::{CancelToken, History, Removal},
    text::path::RepoPath,
    workspace::{Entry, Workspace},
};

/// When the removal came, as the author saw it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Timing {
    /// After the mention was written.
    Later,
    /// In the author's own session, or before the name was copied from an earlier text.
    AlreadyGone,
    /// Before any state that the handoff describes.
    LongBefore,
    /// The line is about the removal, or about another thing of that name.
    Irrelevant,
}

/// How far back removals are looked for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SearchDepth {
    Full,
    /// No removal from before that can make a mention stale.
    SinceWritten,
}

pub struct Timeline<'a> {
    pub history: &'a History,
    cancel: &'a CancelToken,
    /// By the path of the handoff.
    pub origins: FxHashMap<&'a RepoPath, HandoffOrigins>,
    removals: FxHashMap<SymbolRef, Removal>,
}

pub struct HandoffOrigins {
    pub handoff: Origin,
    /// By the index of the mention: those that are lacking, or that cite a line.
    pub mentions: FxHashMap<usize, Origin>,
    /// The states of all mentions of a target.
    candidates: FxHashMap<SymbolRef, BTreeSet<CommitId>>,
}

impl<'a> Timeline<'a> {
    pub fn load(
        workspace: &'a Workspace,
        history: &'a History,
        entries: &[Entry<'a>],
        lacking: &FxHashSet<&SymbolRef>,
        reach: SearchDepth,
        cancel: &'a CancelToken,
    ) -> Result<Self> {
        let mut lineage: FxHashMap<_, _> = FxHashMap::default();
        for entry in entries {
            let upwards = std::iter::once(*entry).chain(entry.ancestors());
            for entry in upwards {
                if lineage.insert(entry.handoff().path(), entry.handoff()).is_some() {
                    break;
                }
            }
        }
        let written = lineage.into_par_iter().map(|(path, handoff)| {
            let versions = Versions::load(handoff, &workspace.repo, history)?;
            let all = handoff.mentions.iter().enumerate();
            let cited =
                all.clone().filter(|(_, it)| it.line.is_some() && !lacking.contains(&it.target));
            let mut mentions = versions.citation_origins(cited)?;
            mentions.extend(
                versions.mention_origins(all.filter(|(_, it)| lacking.contains(&it.target)))?,
            );
            let mut states: FxHashMap<_, BTreeSet<_>> = FxHashMap::default();
            for (index, origin) in &mentions {
                states
                    .entry(handoff.mentions[*index].target.clone())
                    .or_default()
                    .extend(&origin.candidates);
            }
            Ok((
                path,
                HandoffOrigins { handoff: versions.handoff_origin(), mentions, candidates: states },
            ))
        });
        let written: FxHashMap<_, HandoffOrigins> = written.collect::<Result<_>>()?;
        let states = written
            .values()
            .flat_map(|one| one.candidates.values().flatten().chain(&one.handoff.candidates));
        let within = history.depth_to_reach(states.copied().collect())?;
        let depth = within.filter(|_| reach == SearchDepth::SinceWritten).unwrap_or(usize::MAX);
        let mut past = Self { history, cancel, origins: written, removals: FxHashMap::default() };
        // What a handoff from beyond the sweep's reach names is found sooner by following it from there.
        past.scan_recent_removals(workspace, lacking, if within.is_some() { depth } else { 0 })?;
        past.trace_removals(entries, lacking)?;
        past.scan_recent_removals(workspace, lacking, depth)?;
        Ok(past)
    }

    fn scan_recent_removals(
        &mut self,
        workspace: &Workspace,
        lacking: &FxHashSet<&SymbolRef>,
        depth: usize,
    ) -> Result<()> {
        let sought: Vec<_> =
            lacking.iter().copied().filter(|it| self.removal(it).is_none()).collect();
        self.removals.extend(workspace.repo.recent_removals(&sought, depth, self.cancel)?);
        Ok(())
    }

    /// Follows each thing from the states that its mentions may describe.
    fn trace_removals(&mut self, entries: &[Entry], lacking: &FxHashSet<&SymbolRef>) -> Result<()> {
        let mut asked = FxHashSet::default();
        for &entry in entries {
            for (index, mention) in entry.handoff().mentions.iter().enumerate() {
                if lacking.contains(&mention.target) && !self.removals.contains_key(&mention.target)
                {
                    asked.extend(
                        self.candidate_commits(entry, index)
                            .into_iter()
                            .map(|state| (state, &mention.target)),
                    );
                }
            }
        }
        let asked: Vec<_> = asked.into_iter().collect();
        for ((_, target), removal) in
            asked.iter().zip(self.history.removals_since(&asked, self.cancel)?)
        {
            let order =
                |removal: &Removal| removal.commit.as_ref().map(|commit| (commit.time, commit.id));
            if let Some(removal) =
                removal.filter(|new| self.removal(target).is_none_or(|old| order(old) < order(new)))
            {
                self.removals.insert((*target).clone(), removal);
            }
        }
        Ok(())
    }

    pub fn removal(&self, target: &SymbolRef) -> Option<&Removal> {
        self.removals.get(target)
    }

    pub fn origin(&self, entry: Entry, mention: usize) -> &Origin {
        &self.origins[entry.path()].mentions[&mention]
    }

    /// The states that a mention may describe: its own, then those of the texts that it may have
    /// been copied from.
    fn candidate_commits(&self, entry: Entry, index: usize) -> Vec<CommitId> {
        let mut states = self.origin(entry, index).candidates.clone();
        states
            .extend(entry.parent().map(|parent| self.origins[parent.path()].handoff.base_commit()));
        for source in std::iter::once(entry).chain(entry.ancestors()) {
            states.extend(
                self.origins[source.path()]
                    .candidates
                    .get(&entry.mentions[index].target)
                    .into_iter()
                    .flatten(),
            );
        }
        let mut seen = FxHashSet::default();
        states.retain(|state| seen.insert(*state));
        states
    }

    pub fn timing(&self, entry: Entry, index: usize, removal: &Removal) -> Result<Timing> {
        let (mention, origin) = (&entry.mentions[index], self.origin(entry, index));
        let had = |state| {
            Ok(self.history.is_removed_after(removal, state)?
                && self.history.existed_at(state, &mention.target, removal, self.cancel)?)
        };
        let any_had = |states: &[CommitId]| {
            states
                .iter()
                .map(|state| had(*state))
                .find(|had: &Result<bool>| !matches!(had, Ok(false)))
                .unwrap_or(Ok(false))
        };
        if is_removed_after(self.history, removal, origin)? {
            // A handoff is often committed before the code that it describes.
            let is_claim = mention.certainty == Certainty::Explicit
                && mention.intent == MentionIntent::Existing
                && !matches!(mention.role, Role::NextSteps | Role::Questions);
            let states = match mention.intent {
                MentionIntent::Proposed => vec![origin.base_commit()],
                _ => self.candidate_commits(entry, index),
            };
            return Ok(if is_claim || any_had(&states)? {
                Timing::Later
            } else {
                Timing::Irrelevant
            });
        }
        let by_the_remover =
            origin.commit.as_ref().zip(removal.commit.as_ref()).is_some_and(|(a, b)| a.id == b.id);
        Ok(match () {
            () if mention.intent == MentionIntent::Proposed
                || origin.appended && by_the_remover =>
            {
                Timing::Irrelevant
            }
            () if any_had(&self.candidate_commits(entry, index))? => Timing::AlreadyGone,
            () => Timing::LongBefore,
        })
    }
}

pub fn is_removed_after(history: &History, removal: &Removal, origin: &Origin) -> Result<bool> {
    if let Some(commit) = &origin.commit
        && history.is_removed_after(removal, commit.id)?
    {
        return Ok(true);
    }
    // Within the handoff's own day, the removal may as well have come first.
    let day = removal
        .commit
        .as_ref()
        .map_or(history.commit(history.head)?.commit_date, |commit| commit.commit_date);
    let own_commit = origin.commit.as_ref().map(|c| c.id) == removal.commit.as_ref().map(|c| c.id);
    match origin.declared_commit {
        Some(stated) if origin.date.map_or(!own_commit, |date| day > date) => {
            history.is_removed_after(removal, stated)
        }
        _ => Ok(false),
    }
}

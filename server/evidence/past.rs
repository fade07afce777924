//! Decides whether a mention of something that is gone was true when it was written.

use std::collections::BTreeSet;

use anyhow::Result;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::origin::{Origin, Versions};
use crate::{
    model::{Certainty, Role, Stance, Target},
    repo::{CommitId, History, Removal},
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
pub enum Reach {
    Everything,
    /// No removal from before that can make a mention stale.
    SinceWritten,
}

pub struct Past<'a> {
    pub history: &'a History,
    /// By the path of the handoff.
    pub written: FxHashMap<&'a RepoPath, Written>,
    removals: FxHashMap<Target, Removal>,
}

pub struct Written {
    pub whole: Origin,
    /// By the index of the mention: those that are lacking, or that cite a line.
    pub mentions: FxHashMap<usize, Origin>,
    /// The states of all mentions of a target.
    states: FxHashMap<Target, BTreeSet<CommitId>>,
}

impl<'a> Past<'a> {
    pub fn read(
        workspace: &'a Workspace,
        history: &'a History,
        entries: &[Entry<'a>],
        lacking: &FxHashSet<&Target>,
        reach: Reach,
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
            let versions = Versions::of(handoff, &workspace.repo, history)?;
            let all = handoff.mentions.iter().enumerate();
            let cited =
                all.clone().filter(|(_, it)| it.line.is_some() && !lacking.contains(&it.target));
            let mut mentions = versions.citations(cited)?;
            mentions.extend(versions.origins(all.filter(|(_, it)| lacking.contains(&it.target)))?);
            let mut states: FxHashMap<_, BTreeSet<_>> = FxHashMap::default();
            for (index, origin) in &mentions {
                states
                    .entry(handoff.mentions[*index].target.clone())
                    .or_default()
                    .extend(&origin.states);
            }
            Ok((path, Written { whole: versions.first(), mentions, states }))
        });
        let written: FxHashMap<_, Written> = written.collect::<Result<_>>()?;
        let states =
            written.values().flat_map(|one| one.states.values().flatten().chain(&one.whole.states));
        let within = history.depth_of(states.copied().collect())?;
        let depth = within.filter(|_| reach == Reach::SinceWritten).unwrap_or(usize::MAX);
        let mut past = Self { history, written, removals: FxHashMap::default() };
        // What a handoff from beyond the sweep's reach names is found sooner by following it from there.
        past.sweep(workspace, lacking, if within.is_some() { depth } else { 0 })?;
        past.trace(entries, lacking)?;
        past.sweep(workspace, lacking, depth)?;
        Ok(past)
    }

    fn sweep(
        &mut self,
        workspace: &Workspace,
        lacking: &FxHashSet<&Target>,
        depth: usize,
    ) -> Result<()> {
        let sought: Vec<_> =
            lacking.iter().copied().filter(|it| self.removal(it).is_none()).collect();
        self.removals.extend(workspace.repo.recent_removals(&sought, depth)?);
        Ok(())
    }

    /// Follows each thing from the states that its mentions may describe.
    fn trace(&mut self, entries: &[Entry], lacking: &FxHashSet<&Target>) -> Result<()> {
        let mut asked = FxHashSet::default();
        for &entry in entries {
            for (index, mention) in entry.handoff().mentions.iter().enumerate() {
                if lacking.contains(&mention.target) && !self.removals.contains_key(&mention.target)
                {
                    asked.extend(
                        self.states(entry, index).into_iter().map(|state| (state, &mention.target)),
                    );
                }
            }
        }
        let asked: Vec<_> = asked.into_iter().collect();
        for ((_, target), removal) in asked.iter().zip(self.history.removals_since(&asked)?) {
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

    pub fn removal(&self, target: &Target) -> Option<&Removal> {
        self.removals.get(target)
    }

    pub fn origin(&self, entry: Entry, mention: usize) -> &Origin {
        &self.written[entry.path()].mentions[&mention]
    }

    /// The states that a mention may describe: its own, then those of the texts that it may have
    /// been copied from.
    fn states(&self, entry: Entry, index: usize) -> Vec<CommitId> {
        let mut states = self.origin(entry, index).states.clone();
        states.extend(entry.parent().map(|parent| self.written[parent.path()].whole.then()));
        for source in std::iter::once(entry).chain(entry.ancestors()) {
            states.extend(
                self.written[source.path()]
                    .states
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
            Ok(self.history.follows(removal, state)?
                && self.history.had(state, &mention.target, removal)?)
        };
        let any_had = |states: &[CommitId]| {
            states
                .iter()
                .map(|state| had(*state))
                .find(|had: &Result<bool>| !matches!(had, Ok(false)))
                .unwrap_or(Ok(false))
        };
        if came_later(self.history, removal, origin)? {
            // A handoff is often committed before the code that it describes.
            let is_claim = mention.certainty == Certainty::Deliberate
                && mention.stance == Stance::Asserts
                && !matches!(mention.role, Role::NextSteps | Role::Questions);
            let states = match mention.stance {
                Stance::Proposes => vec![origin.then()],
                _ => self.states(entry, index),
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
            () if mention.stance == Stance::Proposes || origin.appended && by_the_remover => {
                Timing::Irrelevant
            }
            () if any_had(&self.states(entry, index))? => Timing::AlreadyGone,
            () => Timing::LongBefore,
        })
    }
}

pub fn came_later(history: &History, removal: &Removal, origin: &Origin) -> Result<bool> {
    if let Some(commit) = &origin.commit
        && history.follows(removal, commit.id)?
    {
        return Ok(true);
    }
    // Within the handoff's own day, the removal may as well have come first.
    let day =
        removal.commit.as_ref().map_or(history.commit(history.head)?.day, |commit| commit.day);
    let own_commit = origin.commit.as_ref().map(|c| c.id) == removal.commit.as_ref().map(|c| c.id);
    match origin.stated {
        Some(stated) if origin.date.map_or(!own_commit, |date| day > date) => {
            history.follows(removal, stated)
        }
        _ => Ok(false),
    }
}

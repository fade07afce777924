//! Decides whether a missing symbol still existed when it was mentioned.

use std::collections::BTreeSet;

use anyhow::Result;
use itertools::{Itertools, chain};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    mention_age::MatchBy,
    origin::{Origin, Versions},
    work_tree::Symbols,
};
use crate::{
    code::SymbolRef,
    git::CommitId,
    model::{Certainty, Handoff, MentionIntent, Role},
    repo::{CancelToken, History, Removal, Repo},
    text::{path::RepoPath, word::words, word_matcher::WordMatcher},
    workspace::Entry,
};

/// See `select_sources`.
const SOURCES_AT_EACH_END: usize = 10;

/// When a symbol was removed, relative to a mention of it.
pub enum Timing {
    /// The symbol was removed after the mention was written.
    Later,
    /// It was removed in the author's session, or before the mention was copied from older text.
    AlreadyGone,
    /// It was already gone at the earliest commit at which the handoff can have been written.
    LongBefore,
    /// The mention is about the removal itself, or about something else with the same name.
    Irrelevant,
}

/// How far back the history is searched for removals.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SearchDepth {
    Full,
    /// Back to when the handoffs were written. An older removal cannot make a mention stale.
    SinceWritten,
}

/// When each mention was written, and when each missing symbol was removed.
pub struct Timeline<'a> {
    pub history: &'a History,
    cancel: &'a CancelToken,
    /// Keyed by the path of the handoff.
    origins: FxHashMap<&'a RepoPath, HandoffOrigins<'a>>,
    pub removals: FxHashMap<SymbolRef, Removal>,
}

struct HandoffOrigins<'a> {
    handoff: Origin,
    /// Keyed by the mention's index. Holds only those that cite a line or whose symbol is missing.
    mentions: FxHashMap<usize, Origin>,
    /// For each symbol, the `Origin::candidates` of all its entries in `mentions`.
    candidates: FxHashMap<&'a SymbolRef, BTreeSet<CommitId>>,
}

impl<'a> HandoffOrigins<'a> {
    fn trace(versions: &Versions<'a>, missing: &Symbols) -> Result<Self> {
        let all = versions.handoff.mentions();
        let (absent, mut cited): (Vec<_>, Vec<_>) =
            all.iter().enumerate().partition(|(_, mention)| missing.contains(&mention.target));
        cited.retain(|(_, mention)| mention.line.is_some());
        let mut mentions = versions.trace(cited, MatchBy::LineNumber)?;
        mentions.extend(versions.trace(absent, MatchBy::Text)?);
        let mut candidates: FxHashMap<_, BTreeSet<_>> = FxHashMap::default();
        for (index, origin) in &mentions {
            candidates.entry(&all[*index].target).or_default().extend(&origin.candidates);
        }
        Ok(Self { handoff: versions.handoff_origin(), mentions, candidates })
    }
}

impl<'a> Timeline<'a> {
    /// Finds the removals of the `missing` symbols. Returns `None` if there is no history.
    pub fn load(
        repo: &'a Repo,
        entries: &[Entry<'a>],
        missing: &Symbols,
        depth: SearchDepth,
        cancel: &'a CancelToken,
    ) -> Result<Option<Self>> {
        let Some(history) = &repo.history else { return Ok(None) };
        let mut with_ancestors = FxHashMap::default();
        for entry in entries {
            with_ancestors.insert(entry.handoff().path(), entry.handoff());
        }
        for entry in entries {
            let ancestors = entry.ancestors().map(Entry::handoff);
            let ancestors = ancestors.take_while(|it| !with_ancestors.contains_key(it.path()));
            let sources = select_sources(ancestors.collect(), missing);
            with_ancestors.extend(sources.into_iter().map(|handoff| (handoff.path(), handoff)));
        }
        let origins = with_ancestors.into_par_iter().map(|(path, handoff)| {
            Ok((path, HandoffOrigins::trace(&Versions::load(handoff, repo, history)?, missing)?))
        });
        let origins: FxHashMap<_, _> = origins.collect::<Result<_>>()?;
        let commits = origins.values().flat_map(|origins| {
            origins.candidates.values().flatten().chain(&origins.handoff.candidates)
        });
        // The number of recent commits to scan, or `None` if a handoff is too old for the scan.
        let needed_depth = history.depth_to_reach(commits.copied().collect())?;
        let depth = match depth {
            SearchDepth::SinceWritten => needed_depth.unwrap_or(usize::MAX),
            SearchDepth::Full => usize::MAX,
        };
        // If a handoff is too old for the scan, it is faster to run `trace_removals` first.
        let first_depth = if needed_depth.is_some() { depth } else { 0 };
        let mut timeline = Self { history, cancel, origins, removals: FxHashMap::default() };
        timeline.scan_recent_removals(repo, missing, first_depth)?;
        timeline.trace_removals(entries, missing)?;
        timeline.scan_recent_removals(repo, missing, depth)?;
        Ok(Some(timeline))
    }

    fn scan_recent_removals(&mut self, repo: &Repo, missing: &Symbols, depth: usize) -> Result<()> {
        let sought = missing.iter().copied().filter(|symbol| !self.removals.contains_key(symbol));
        self.removals.extend(repo.recent_removals(&sought.collect_vec(), depth, self.cancel)?);
        Ok(())
    }

    /// Follows each missing symbol forward from its candidate commits, to its latest removal.
    fn trace_removals(&mut self, entries: &[Entry], missing: &Symbols) -> Result<()> {
        let mut queries = FxHashSet::default();
        for &entry in entries {
            for (index, mention) in entry.handoff().mentions().iter().enumerate() {
                let symbol = &mention.target;
                if missing.contains(symbol) && !self.removals.contains_key(symbol) {
                    queries.extend(self.candidates(entry, index).iter().map(|id| (*id, symbol)));
                }
            }
        }
        let queries = Vec::from_iter(queries);
        let removals = self.history.removals_since(&queries, self.cancel)?;
        let order = |removal: &Removal| removal.commit.as_ref().map(|it| (it.time, it.id));
        for ((_, symbol), removal) in queries.into_iter().zip(removals) {
            if let Some(new) = removal
                && self.removals.get(symbol).is_none_or(|old| order(old) < order(&new))
            {
                self.removals.insert(symbol.clone(), new);
            }
        }
        Ok(())
    }

    pub fn handoff_origin(&self, handoff: &Handoff) -> &Origin {
        &self.origins[handoff.path()].handoff
    }

    pub fn mention_origin(&self, entry: Entry, index: usize) -> &Origin {
        &self.origins[entry.path()].mentions[&index]
    }

    /// Returns the commits that a mention may describe: first its own candidates, and then those of
    /// the texts that it may have been copied from.
    fn candidates(&self, entry: Entry, index: usize) -> Vec<CommitId> {
        let own = self.mention_origin(entry, index).candidates.iter().copied();
        let parent = entry.parent().map(|parent| self.handoff_origin(&parent).base_commit());
        let sources =
            chain([entry], entry.ancestors()).filter_map(|it| self.origins.get(it.path()));
        let copied = sources.filter_map(|it| it.candidates.get(&entry.mentions()[index].target));
        chain!(own, parent, copied.flatten().copied()).unique().collect()
    }

    /// Relates `removal` to the time at which the mention at `index` was written.
    pub fn timing(&self, entry: Entry, index: usize, removal: &Removal) -> Result<Timing> {
        let (mention, origin) = (&entry.mentions()[index], self.mention_origin(entry, index));
        let existed_in_any = |commits: Vec<CommitId>| {
            for commit in commits {
                if self.history.is_removed_after(removal, commit)?
                    && self.history.existed_at(commit, &mention.target, removal, self.cancel)?
                {
                    return Ok(true);
                }
            }
            anyhow::Ok(false)
        };
        let is_proposed = mention.intent == MentionIntent::Proposed;
        let commits =
            if is_proposed { vec![origin.base_commit()] } else { self.candidates(entry, index) };
        if origin.precedes(removal, self.history)? {
            // If the mention clearly says that the symbol exists, believe it without checking the
            // history, because a handoff is often committed before the code that it describes.
            let is_claim = mention.certainty == Certainty::Explicit
                && mention.intent == MentionIntent::Existing
                && !matches!(mention.role, Role::NextSteps | Role::Questions);
            let existed = is_claim || existed_in_any(commits)?;
            return Ok(if existed { Timing::Later } else { Timing::Irrelevant });
        }
        let is_added_by_removal = origin.commit.is_some() && origin.has_same_commit(removal);
        if is_proposed || (origin.is_appended && is_added_by_removal) {
            return Ok(Timing::Irrelevant);
        }
        Ok(if existed_in_any(commits)? { Timing::AlreadyGone } else { Timing::LongBefore })
    }
}

/// Returns the ancestors that a mention of a missing symbol may have been copied from. Of a long chain,
/// these are the nearest ones, and for each symbol the nearest and the oldest few that seem to have it.
fn select_sources<'a>(ancestors: Vec<&'a Handoff>, missing: &Symbols) -> Vec<&'a Handoff> {
    if ancestors.len() <= 3 * SOURCES_AT_EACH_END {
        return ancestors;
    }
    // A path may be written with escapes or `../`, so only the start of its file name is sought.
    let sought = missing.iter().filter_map(|symbol| {
        let name = symbol.text().rsplit('/').next()?;
        Some(&name[words(name).next()?])
    });
    let matcher = WordMatcher::new(&sought.unique().collect_vec());
    let hits = ancestors.par_iter().enumerate().flat_map_iter(|(position, handoff)| {
        let found = handoff.documents.iter().flat_map(|it| matcher.find_all(&it.text));
        found.map(move |(_, word)| (word, position)).unique()
    });
    let mut selected = BTreeSet::from_iter(0..SOURCES_AT_EACH_END);
    for positions in hits.collect::<Vec<_>>().into_iter().into_group_map().into_values() {
        selected.extend(positions.iter().take(SOURCES_AT_EACH_END));
        selected.extend(positions.iter().rev().take(SOURCES_AT_EACH_END));
    }
    selected.into_iter().map(|position| ancestors[position]).collect()
}

#[cfg(test)]
mod tests {
    use crate::testing::Sandbox;

    #[test]
    fn a_name_that_was_copied_along_a_long_chain_is_stale() {
        let repo = Sandbox::new();
        let write = |number: usize| {
            let state = if number >= 15 { "- `warm_up` works." } else { "- It works." };
            let text = format!("# Work\n\nParent: `h{}.md`\n\n## State\n\n{state}\n", number - 1);
            repo.write(&format!("handoffs/h{number}.md"), text);
        };
        (1..15).for_each(write);
        repo.commit("Start");
        repo.write("a.py", "def warm_up(): pass\n");
        write(15);
        repo.commit("Add it");
        repo.remove("a.py");
        repo.commit("Drop it");
        repo.commit("Other work");
        (16..60).for_each(write);
        repo.commit("Hand off");
        let report =
            crate::app::check(&repo.project().workspace, &crate::app::Scope::whole_repo(false));
        let about_name = report.findings.iter().filter(|it| it.subject.contains("warm_up"));
        assert_eq!(about_name.map(|it| it.rule).collect::<Vec<_>>(), ["stale-identifier"]);
    }
}

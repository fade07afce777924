//! One verdict for each mention: present, gone, never there, or undecidable. What a verdict is
//! worth saying is for the rules.

mod activity;
mod classify;
mod gather;
mod origin;
mod presence;
mod progress;
mod snippets;
mod timeline;

use std::{collections::BTreeMap, sync::Arc};

pub use activity::{ActivitySince, MAX_COMMITS, branch_status, declared_branch};
pub use gather::{base_commit, gather, gather_stale};
pub use progress::{StepEvidence, StepState};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{
    code::{Quote, SymbolRef},
    model::{Handoff, Mention},
    repo::{CancelToken, QuoteChange, Removal, Rename},
    text::path::RepoPath,
    workspace::{Entry, Workspace},
};

/// Whether the name or path of one mention is in the repository.
#[derive(Clone, Debug)]
pub enum Presence {
    Present {
        moved: Option<LineMove>,
    },
    /// True when it was written, or copied from where it was, and false now.
    Stale {
        gone: Arc<GoneSymbol>,
        since_written: bool,
    },
    /// Gone, and the line does not mislead about that.
    Gone(Removal),
    /// The line says that it is there, and it is not, nor was it then.
    Never(Absence),
    Unknown,
}

/// The line that a `path:line` cites is now elsewhere in its file.
#[derive(Clone, Copy, Debug)]
pub struct LineMove {
    pub from: usize,
    pub to: usize,
    pub is_committed: bool,
}

#[derive(Debug)]
pub struct GoneSymbol {
    pub removal: Removal,
    pub renamed: Option<Rename>,
}

#[derive(Clone, Debug)]
pub struct Absence {
    /// A removal from long before the handoff.
    pub old_removal: Option<Removal>,
    /// The file that the line puts it in, if that is there and history was there to be read.
    pub absent_from: Option<RepoPath>,
}

/// Why some mentions could not be decided.
#[derive(Clone, Debug)]
pub enum SkipReason {
    HistoryUnreadable(String),
    PartialClone,
    /// These files and folders could not be read, each for this reason.
    UnreadableCode(Vec<(RepoPath, String)>),
    /// So many of its names are unknown that it must be about code that git does not have.
    ExternalCode {
        handoff: RepoPath,
        unknown_count: usize,
    },
    /// Nothing says when it was written.
    Undated(RepoPath),
}

/// Verdicts outlast edits: a mention gets that of the nearest one with the same target.
#[derive(Debug, Default)]
pub struct Evidence {
    handoffs: FxHashMap<RepoPath, HandoffEvidence>,
    pub skip_reasons: Vec<SkipReason>,
}

#[derive(Debug, Default)]
struct HandoffEvidence {
    /// With the offset of the mention.
    presences: FxHashMap<(RepoPath, SymbolRef), BTreeMap<usize, Presence>>,
    /// Those of its parent's stale targets that were gone when it was written.
    gone_before: FxHashSet<SymbolRef>,
    changed_quotes: FxHashMap<Quote, Arc<QuoteChange>>,
    activity: Option<ActivitySince>,
}

impl Evidence {
    pub fn presence(&self, handoff: &Handoff, mention: &Mention) -> &Presence {
        let key = (mention.location.path.clone(), mention.target.clone());
        let verdicts =
            self.handoffs.get(handoff.path()).and_then(|judged| judged.presences.get(&key));
        let start = mention.location.span.start;
        let around = verdicts.into_iter().flat_map(|all| {
            all.range(..start).next_back().into_iter().chain(all.range(start..).next())
        });
        let nearest = around.min_by_key(|(at, _)| at.abs_diff(start));
        nearest.map_or(&Presence::Unknown, |(_, verdict)| verdict)
    }

    /// All that the rules can ask about these handoffs.
    pub fn gather_all(workspace: &Workspace, entries: &[Entry], cancel: &CancelToken) -> Self {
        let is_resumed = |it: &&Entry| {
            it.is_live(true)
                && !it.is_archived()
                && !it.kind.is_pointer_or_index()
                && (entries.len() == 1 || it.is_live(false))
        };
        let activities = || {
            entries
                .iter()
                .filter(is_resumed)
                .map(|it| (it.handoff().path(), ActivitySince::compute(*it, cancel)))
                .collect::<Vec<_>>()
        };
        let (mut evidence, activities) = rayon::join(
            || gather(workspace, entries, cancel).with_snippets(workspace, entries, cancel),
            activities,
        );
        for (path, activity) in activities {
            match activity {
                Ok(activity) => {
                    evidence.handoffs.entry(path.clone()).or_default().activity = activity
                }
                Err(error) => evidence.record_error(&error),
            }
        }
        evidence
    }

    /// Adds what a hover has no use for: the quotations of `entries`.
    pub fn with_snippets(
        mut self,
        workspace: &Workspace,
        entries: &[Entry],
        cancel: &CancelToken,
    ) -> Self {
        if let Err(error) = self.add_snippets(workspace, entries, cancel) {
            self.record_error(&error);
        }
        self
    }

    fn record_error(&mut self, error: &anyhow::Error) {
        tracing::debug!("a history search failed: {error:#}");
        if !self.has_history_error() {
            self.skip_reasons.push(SkipReason::HistoryUnreadable(format!("{error:#}")));
        }
    }

    pub fn activity(&self, handoff: &Handoff) -> Option<&ActivitySince> {
        self.handoffs.get(handoff.path())?.activity.as_ref()
    }

    pub fn has_history_error(&self) -> bool {
        self.skip_reasons.iter().any(|doubt| matches!(doubt, SkipReason::HistoryUnreadable(_)))
    }

    /// In the order of the text.
    pub fn stale_mentions<'a>(
        &'a self,
        handoff: &'a Handoff,
    ) -> impl Iterator<Item = (&'a Mention, &'a GoneSymbol)> {
        handoff.mentions.iter().filter_map(|mention| match self.presence(handoff, mention) {
            Presence::Stale { gone, .. } if !mention.reports_removal() => Some((mention, &**gone)),
            _ => None,
        })
    }

    /// Whether something that its parent names was already gone when `child` was written.
    pub fn was_gone_before(&self, child: &Handoff, target: &SymbolRef) -> bool {
        self.handoffs.get(child.path()).is_some_and(|judged| judged.gone_before.contains(target))
    }
}

#[cfg(test)]
mod tests;

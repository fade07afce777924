//! Works out whether the code that a handoff mentions exists, was removed, or never existed. The
//! rules decide which of these facts are worth reporting.

mod activity;
mod claims;
mod classify;
mod gather;
mod mention_age;
mod origin;
mod references;
mod session;
mod session_start;
mod snippets;
pub mod steps;
mod timeline;
mod work_tree;

use std::{collections::BTreeMap, sync::Arc};

pub use activity::{ActivitySince, MAX_COMMITS, branch_status, declared_branch, find_lost_files};
pub use claims::{find_removed, find_unfounded_claims};
pub use gather::{gather, gather_stale};
pub use origin::base_commit;
pub use references::Undoing;
use rustc_hash::{FxHashMap, FxHashSet};
pub use session::{changed_code, last_written};
pub use session_start::{find_session_files, guess_session_start};

use crate::{
    code::{Quote, SymbolRef},
    model::{Handoff, Mention},
    repo::{QuoteChange, Removal, Rename},
    text::path::RepoPath,
    transcript::Session,
};

/// Whether the name or path of one mention is in the repository.
#[derive(Clone, Debug)]
pub enum Presence {
    Present {
        moved: Option<LineMove>,
    },
    /// The symbol was removed, but the mention treats it as existing.
    Stale {
        gone: Arc<GoneSymbol>,
        /// False if the symbol was removed shortly before the mention was written or copied.
        since_written: bool,
    },
    /// The symbol was removed, and the mention does not claim otherwise.
    Gone(Removal),
    /// The mention treats the symbol as existing, but it did not exist at the time of writing.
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
    /// A removal from long before the handoff was written.
    pub old_removal: Option<Removal>,
    /// The file that the handoff wrongly says contains the name. Set only if that file exists and
    /// the full history is available.
    pub absent_from: Option<RepoPath>,
}

/// Why some mentions could not be checked.
#[derive(Clone, Debug)]
pub enum SkipReason {
    HistoryUnreadable(String),
    PartialClone,
    /// The files and folders that could not be read, each with its error.
    UnreadableCode(Vec<(RepoPath, String)>),
    /// So many names are unknown that the handoff must be about code outside this repository.
    ExternalCode {
        handoff: RepoPath,
        unknown_count: usize,
    },
    /// Neither git nor the header shows when this handoff was written.
    Undated(RepoPath),
}

/// The results of searching the repository for what some handoffs mention.
#[derive(Debug, Default)]
pub struct Evidence {
    handoffs: FxHashMap<RepoPath, HandoffEvidence>,
    pub skip_reasons: Vec<SkipReason>,
}

/// A map that is keyed by a file and a `K` in that file, and then by the offset of each occurrence.
type ByLocation<K, V> = FxHashMap<(RepoPath, K), BTreeMap<usize, V>>;

#[derive(Debug, Default)]
struct HandoffEvidence {
    presences: ByLocation<SymbolRef, Presence>,
    /// Symbols that the parent handoff mentions, and that were gone before this one was written.
    gone_before: FxHashSet<SymbolRef>,
    /// The value is `None` for a snippet that is not outdated.
    snippets: ByLocation<Quote, Option<Arc<QuoteChange>>>,
    activity: Option<ActivitySince>,
    /// The session to check the handoff against, if one was given.
    session: Option<Arc<Session>>,
}

impl Evidence {
    pub fn presence(&self, handoff: &Handoff, mention: &Mention) -> &Presence {
        let key = (mention.location.path.clone(), mention.target.clone());
        let by_offset = self.handoffs.get(handoff.path()).and_then(|own| own.presences.get(&key));
        by_offset.and_then(|all| find_nearest(all, mention)).unwrap_or(&Presence::Unknown)
    }

    pub fn activity(&self, handoff: &Handoff) -> Option<&ActivitySince> {
        self.handoffs.get(handoff.path())?.activity.as_ref()
    }

    pub fn session(&self, handoff: &Handoff) -> Option<&Session> {
        self.handoffs.get(handoff.path())?.session.as_deref()
    }

    pub fn set_session(&mut self, handoff: &Handoff, session: Option<Arc<Session>>) {
        self.for_handoff(handoff).session = session;
    }

    pub fn has_history_error(&self) -> bool {
        self.skip_reasons.iter().any(|reason| matches!(reason, SkipReason::HistoryUnreadable(_)))
    }

    /// Returns the stale mentions in the order of the text.
    pub fn stale_mentions<'a>(
        &'a self,
        handoff: &'a Handoff,
    ) -> impl Iterator<Item = (&'a Mention, &'a GoneSymbol)> {
        handoff.mentions().iter().filter_map(|mention| match self.presence(handoff, mention) {
            Presence::Stale { gone, .. } if !mention.reports_removal() => Some((mention, &**gone)),
            _ => None,
        })
    }

    /// Returns whether a symbol in `child`'s parent was removed before `child` was written.
    pub fn was_gone_before(&self, child: &Handoff, target: &SymbolRef) -> bool {
        self.handoffs.get(child.path()).is_some_and(|own| own.gone_before.contains(target))
    }

    fn for_handoff(&mut self, handoff: &Handoff) -> &mut HandoffEvidence {
        self.handoffs.entry(handoff.path().clone()).or_default()
    }
}

/// Returns the value whose offset is nearest to `mention`. The offsets may not match exactly,
/// because an editor keeps using the evidence while the handoff is being edited.
fn find_nearest<'a, T>(by_offset: &'a BTreeMap<usize, T>, mention: &Mention) -> Option<&'a T> {
    let start = mention.location.span.start;
    let neighbors = [by_offset.range(..start).next_back(), by_offset.range(start..).next()];
    Some(neighbors.into_iter().flatten().min_by_key(|(offset, _)| offset.abs_diff(start))?.1)
}

#[cfg(test)]
mod tests;

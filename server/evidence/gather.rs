//! Runs the searches that produce `Evidence`.

use anyhow::Result;
use itertools::Itertools;

use super::{
    ActivitySince, Evidence, SkipReason, classify::Classifier, snippets, timeline::SearchDepth,
};
use crate::{
    repo::CancelToken,
    workspace::{Entry, Workspace},
};

/// Classifies the mentions in these handoffs and in their parents.
pub fn gather(workspace: &Workspace, entries: &[Entry], cancel: &CancelToken) -> Evidence {
    let parents = entries.iter().filter_map(|entry| entry.parent());
    let all = entries.iter().copied().chain(parents).unique_by(|entry| entry.handoff().path());
    try_gather(workspace, &all.collect_vec(), SearchDepth::Full, cancel)
        .unwrap_or_else(Evidence::from_error)
}

/// Finds the stale mentions of these handoffs. This is faster than `gather`, but the result for
/// any other mention is not reliable.
pub fn gather_stale(workspace: &Workspace, entries: &[Entry]) -> Evidence {
    try_gather(workspace, entries, SearchDepth::SinceWritten, &CancelToken::default())
        .unwrap_or_else(Evidence::from_error)
}

impl Evidence {
    /// Gathers everything that the rules can ask about these handoffs.
    pub fn gather_all(workspace: &Workspace, entries: &[Entry], cancel: &CancelToken) -> Self {
        // Activity is computed only for the handoffs that someone may resume.
        let resumable = entries.iter().filter(|entry| {
            let is_live = entry.is_live(true) && (entries.len() == 1 || entry.is_live(false));
            is_live && !entry.is_archived() && !entry.kind.is_pointer_or_index()
        });
        let (mut evidence, activities) = rayon::join(
            || gather(workspace, entries, cancel).with_snippets(workspace, entries, cancel),
            || resumable.map(|entry| (entry, ActivitySince::compute(*entry, cancel))).collect_vec(),
        );
        for (entry, activity) in activities {
            match activity {
                Ok(activity) => evidence.for_handoff(entry).activity = activity,
                Err(error) => evidence = evidence.with_error(error),
            }
        }
        evidence
    }

    /// Adds the quoted code that has changed. This is separate because editor hovers skip it.
    pub fn with_snippets(
        mut self,
        workspace: &Workspace,
        entries: &[Entry],
        cancel: &CancelToken,
    ) -> Self {
        match snippets::add_changes(&mut self, &workspace.repo, entries, cancel) {
            Ok(()) => self,
            Err(error) => self.with_error(error),
        }
    }

    fn from_error(error: anyhow::Error) -> Self {
        Self::default().with_error(error)
    }

    fn with_error(mut self, error: anyhow::Error) -> Self {
        tracing::debug!("a history search failed: {error:#}");
        if !self.has_history_error() {
            self.skip_reasons.push(SkipReason::HistoryUnreadable(format!("{error:#}")));
        }
        self
    }
}

fn try_gather(
    workspace: &Workspace,
    entries: &[Entry],
    depth: SearchDepth,
    cancel: &CancelToken,
) -> Result<Evidence> {
    let _span = tracing::debug_span!("search_history", handoffs = entries.len()).entered();
    let classifier = Classifier::new(workspace, entries, depth, cancel)?;
    let results = classifier.classify(entries)?;

    let mut evidence = Evidence::default();
    if workspace.repo.history.as_ref().is_some_and(|history| history.is_partial()) {
        evidence.skip_reasons.push(SkipReason::PartialClone);
    }
    if !classifier.unreadable_code.is_empty() {
        evidence.skip_reasons.push(SkipReason::UnreadableCode(classifier.unreadable_code));
    }
    for (entry, (result, skip_reasons)) in entries.iter().zip(results) {
        *evidence.for_handoff(entry) = result;
        evidence.skip_reasons.extend(skip_reasons);
    }
    // Record which of each parent's stale symbols were removed before its child was written.
    for entry in entries {
        let (Some(timeline), Some(parent)) = (&classifier.timeline, entry.parent()) else {
            continue;
        };
        let (origin, mut gone_before) = (timeline.handoff_origin(entry), Vec::new());
        for (mention, gone) in evidence.stale_mentions(&parent) {
            if !origin.precedes(&gone.removal, timeline.history)? {
                gone_before.push(mention.target.clone());
            }
        }
        evidence.for_handoff(entry).gone_before.extend(gone_before);
    }
    Ok(evidence)
}

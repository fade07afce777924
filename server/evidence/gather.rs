//! Collects the facts on some handoffs, and has each judged.

use anyhow::Result;
use dashmap::DashMap;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::{
    Evidence, SkipReason,
    classify::{Classifier, is_claim},
    origin::Versions,
    presence,
    timeline::{SearchDepth, Timeline, is_removed_after},
};
use crate::{
    code::SymbolRef,
    git::CommitId,
    repo::CancelToken,
    workspace::{Entry, Workspace},
};

/// The evidence on these handoffs and on their parents.
pub fn gather(workspace: &Workspace, entries: &[Entry], cancel: &CancelToken) -> Evidence {
    let mut seen = FxHashSet::default();
    let with_parents =
        entries.iter().copied().chain(entries.iter().filter_map(|entry| entry.parent()));
    let entries: Vec<_> =
        with_parents.filter(|entry| seen.insert(entry.handoff().path())).collect();
    try_gather(workspace, &entries, SearchDepth::Full, cancel).unwrap_or_else(error_evidence)
}

/// Quicker, and good only for what is stale in these handoffs themselves.
pub fn gather_stale(workspace: &Workspace, entries: &[Entry]) -> Evidence {
    try_gather(workspace, entries, SearchDepth::SinceWritten, &CancelToken::default())
        .unwrap_or_else(error_evidence)
}

/// The commit that a handoff as a whole was written at.
pub fn base_commit(handoff: Entry) -> Option<CommitId> {
    let repo = &handoff.workspace.repo;
    let origin = Versions::load(&handoff, repo, repo.history.as_ref()?).ok()?.handoff_origin();
    origin.commit.map(|commit| commit.id).or(origin.declared_commit)
}

fn error_evidence(error: anyhow::Error) -> Evidence {
    tracing::debug!("a history search failed: {error:#}");
    Evidence {
        skip_reasons: vec![SkipReason::HistoryUnreadable(format!("{error:#}"))],
        ..Evidence::default()
    }
}

fn try_gather(
    workspace: &Workspace,
    entries: &[Entry],
    reach: SearchDepth,
    cancel: &CancelToken,
) -> Result<Evidence> {
    let _span = tracing::debug_span!("search_history", handoffs = entries.len()).entered();
    let lacking = presence::find_missing(workspace, entries, cancel)?;
    let history = workspace.repo.history.as_deref();
    let past = history
        .map(|history| Timeline::load(workspace, history, entries, &lacking, reach, cancel))
        .transpose()?;
    let is_a_name_missing = lacking.iter().any(|target| matches!(target, SymbolRef::Name(_)));
    let unreadable_code =
        if is_a_name_missing { workspace.repo.work_tree.unreadable_code() } else { Vec::new() };
    let judge = Classifier {
        workspace,
        cancel,
        has_unreadable_code: !unreadable_code.is_empty(),
        documented_names: if reach == SearchDepth::Full {
            find_documented_names(workspace, entries, &lacking, cancel)?
        } else {
            FxHashSet::default()
        },
        missing: lacking,
        timeline: past,
        gone_cache: DashMap::new(),
    };
    let all: Vec<_> =
        entries.par_iter().map(|entry| judge.classify_handoff(*entry)).collect::<Result<_>>()?;

    let mut evidence = Evidence::default();
    evidence
        .skip_reasons
        .extend(history.filter(|history| history.is_partial()).map(|_| SkipReason::PartialClone));
    if !unreadable_code.is_empty() {
        evidence.skip_reasons.push(SkipReason::UnreadableCode(unreadable_code));
    }
    for (entry, (judged, doubts)) in entries.iter().zip(all) {
        evidence.handoffs.insert(entry.path().clone(), judged);
        evidence.skip_reasons.extend(doubts);
    }
    for entry in entries {
        let (Some(past), Some(parent)) = (&judge.timeline, entry.parent()) else { continue };
        let mut gone_before = FxHashSet::default();
        for (mention, gone) in evidence.stale_mentions(&parent) {
            if !is_removed_after(past.history, &gone.removal, &past.origins[entry.path()].handoff)?
            {
                gone_before.insert(mention.target.clone());
            }
        }
        evidence.handoffs.entry(entry.path().clone()).or_default().gone_before = gone_before;
    }
    Ok(evidence)
}

/// The lacking names that a comment or a document has. They are real, and belong to something
/// outside. Without history they may as well be dead, so then none counts.
fn find_documented_names<'a>(
    workspace: &Workspace,
    entries: &[Entry<'a>],
    lacking: &FxHashSet<&SymbolRef>,
    cancel: &CancelToken,
) -> Result<FxHashSet<&'a str>> {
    let mentions = entries.iter().flat_map(|entry| &entry.handoff().mentions);
    let doubtful = mentions.filter(|m| {
        is_claim(m) && matches!(m.target, SymbolRef::Name(_)) && lacking.contains(&m.target)
    });
    let mut names: FxHashSet<_> = doubtful
        .filter(|_| workspace.repo.missing_history.is_none())
        .map(|m| m.target.text())
        .collect();
    let sought: Vec<_> = names.iter().copied().collect();
    for name in workspace.repo.work_tree.missing_everywhere(
        &sought,
        &|path| workspace.entry_for(path).is_some(),
        cancel,
    )? {
        names.remove(name);
    }
    Ok(names)
}

//! Collects the facts on some handoffs, and has each judged.

use anyhow::Result;
use dashmap::DashMap;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::{
    Doubt, Evidence,
    judge::{Judge, is_claim},
    origin::Versions,
    past::{Past, Reach, came_later},
    presence,
};
use crate::{
    model::Target,
    repo::CommitId,
    workspace::{Entry, Workspace},
};

/// The evidence on these handoffs and on their parents.
pub fn gather(workspace: &Workspace, entries: &[Entry]) -> Evidence {
    let mut seen = FxHashSet::default();
    let with_parents =
        entries.iter().copied().chain(entries.iter().filter_map(|entry| entry.parent()));
    let entries: Vec<_> =
        with_parents.filter(|entry| seen.insert(entry.handoff().path())).collect();
    try_gather(workspace, &entries, Reach::Everything).unwrap_or_else(unreadable)
}

/// Quicker, and good only for what is stale in these handoffs themselves.
pub fn gather_stale(workspace: &Workspace, entries: &[Entry]) -> Evidence {
    try_gather(workspace, entries, Reach::SinceWritten).unwrap_or_else(unreadable)
}

/// The commit that a handoff as a whole was written at.
pub fn written_at(handoff: Entry) -> Option<CommitId> {
    let repo = &handoff.workspace.repo;
    let origin = Versions::of(&handoff, repo, repo.history.as_ref()?).ok()?.first();
    origin.commit.map(|commit| commit.id).or(origin.stated)
}

fn unreadable(error: anyhow::Error) -> Evidence {
    Evidence { doubts: vec![Doubt::HistoryUnreadable(format!("{error:#}"))], ..Evidence::default() }
}

fn try_gather(workspace: &Workspace, entries: &[Entry], reach: Reach) -> Result<Evidence> {
    let lacking = presence::lacking(workspace, entries)?;
    let history = workspace.repo.history.as_deref();
    let past = history
        .map(|history| Past::read(workspace, history, entries, &lacking, reach))
        .transpose()?;
    let is_a_name_missing = lacking.iter().any(|target| matches!(target, Target::Name(_)));
    let unreadable_code =
        if is_a_name_missing { workspace.repo.work_tree.unreadable_code() } else { Vec::new() };
    let judge = Judge {
        workspace,
        has_unreadable_code: !unreadable_code.is_empty(),
        spoken_of: if reach == Reach::Everything {
            spoken_of(workspace, entries, &lacking)?
        } else {
            FxHashSet::default()
        },
        lacking,
        past,
        gone: DashMap::new(),
    };
    let all: Vec<_> =
        entries.par_iter().map(|entry| judge.handoff(*entry)).collect::<Result<_>>()?;

    let mut evidence = Evidence::default();
    evidence
        .doubts
        .extend(history.filter(|history| history.is_partial()).map(|_| Doubt::PartialClone));
    if !unreadable_code.is_empty() {
        evidence.doubts.push(Doubt::UnreadableCode(unreadable_code));
    }
    for (entry, (judged, doubts)) in entries.iter().zip(all) {
        evidence.handoffs.insert(entry.path().clone(), judged);
        evidence.doubts.extend(doubts);
    }
    for entry in entries {
        let (Some(past), Some(parent)) = (&judge.past, entry.parent()) else { continue };
        let mut gone_before = FxHashSet::default();
        for (mention, gone) in evidence.stale(&parent) {
            if !came_later(past.history, &gone.removal, &past.written[entry.path()].whole)? {
                gone_before.insert(mention.target.clone());
            }
        }
        evidence.handoffs.entry(entry.path().clone()).or_default().gone_before = gone_before;
    }
    Ok(evidence)
}

/// The lacking names that a comment or a document has. They are real, and belong to something
/// outside. Without history they may as well be dead, so then none counts.
fn spoken_of<'a>(
    workspace: &Workspace,
    entries: &[Entry<'a>],
    lacking: &FxHashSet<&Target>,
) -> Result<FxHashSet<&'a str>> {
    let mentions = entries.iter().flat_map(|entry| &entry.handoff().mentions);
    let doubtful = mentions.filter(|m| {
        is_claim(m) && matches!(m.target, Target::Name(_)) && lacking.contains(&m.target)
    });
    let mut names: FxHashSet<_> =
        doubtful.filter(|_| workspace.repo.gap.is_none()).map(|m| m.target.text()).collect();
    let sought: Vec<_> = names.iter().copied().collect();
    for name in workspace
        .repo
        .work_tree
        .never_spoken_of(&sought, &|path| workspace.owner(path).is_some())?
    {
        names.remove(name);
    }
    Ok(names)
}

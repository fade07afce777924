//! Weighs each step of a handoff: is it open, begun or done?

mod agreement;
pub(super) mod code;
mod records;
mod requests;
mod signal;
mod wording;

use anyhow::Result;
use itertools::Itertools;
pub(super) use requests::asks_to_remove;
pub use signal::{Placeholder, Signal, StepEvidence, StepState, Strength};
pub use wording::CommitIndex;

use crate::{
    git::CommitId,
    model::{Handoff, Step},
    repo::{CancelToken, TouchingCommit},
    text::path::RepoPath,
    workspace::Entry,
};

/// What has been found out about the time since a handoff was written.
pub struct StepContext<'a> {
    pub base: CommitId,
    /// The result of `code::collect_since`.
    pub from_code: &'a [StepEvidence],
    pub commits: &'a CommitIndex,
    pub file_commits: &'a [TouchingCommit],
    /// The mentioned files that were edited since, and not committed.
    pub edited_files: &'a [RepoPath],
}

/// Returns the evidence that the handoff itself has for each of its steps, in the same order.
pub fn read_marks(handoff: &Handoff) -> Vec<StepEvidence> {
    let read = |step: &Step| {
        let signals = Vec::from_iter(step.item.is_done().then_some(Signal::Marked));
        StepEvidence { item: step.item.clone(), is_step: true, signals }
    };
    handoff.steps().iter().map(read).collect()
}

/// Returns all the evidence for each of the handoff's steps, in the same order.
pub fn weigh(
    handoff: Entry,
    context: &StepContext,
    cancel: &CancelToken,
) -> Result<Vec<StepEvidence>> {
    let mut evidence = read_marks(&handoff);
    let open = handoff.open_steps().collect_vec();
    let recorded = records::find_signals(handoff, &open, context.base, context.commits.commits())?;
    let worded = context.commits.match_steps(handoff, &open, cancel)?;
    let slots = evidence.iter_mut().filter(|it| it.item.is_open());
    for (((slot, step), recorded), worded) in slots.zip(&open).zip(recorded).zip(worded) {
        let from_code =
            context.from_code.iter().filter(|it| it.item.location == step.item.location);
        slot.signals.extend(recorded);
        slot.signals.extend(from_code.flat_map(|it| it.signals.iter().cloned()));
        // If what the step asks for is missing, a commit on a similar subject did something else.
        let is_untouched = !slot.signals.is_empty() && slot.state() == StepState::Open;
        let worded = match worded {
            // A planning tool records the end of each of its stages, and has not recorded this one.
            Some(Signal::MatchingCommit(commit)) if records::is_recorded_by_tool(handoff, step) => {
                Some(Signal::RelatedCommit(commit))
            }
            other => other,
        };
        slot.signals.extend(worded.filter(|it| !is_untouched || it.strength() > Strength::Weak));
        if slot.signals.is_empty() {
            slot.signals.extend(find_changed_file(handoff, step, context));
        }
    }
    Ok(evidence)
}

/// Finds a change to a file that the step itself names, rather than its details.
fn find_changed_file(handoff: Entry, step: &Step, context: &StepContext) -> Option<Signal> {
    let mentions = handoff
        .mentions()
        .iter()
        .filter(|it| !it.target.is_name() && step.item.location.contains(&it.location));
    let named = mentions.map(|it| it.target.text()).filter(|path| step.title.contains(path));
    named.filter_map(|path| handoff.workspace.repo.work_tree.unique_file(path)).find_map(|file| {
        let commit = context.file_commits.iter().find(|it| it.files.contains(&file));
        let is_changed = commit.is_some() || context.edited_files.contains(&file);
        is_changed.then(|| Signal::FileChanged(file, commit.map(|it| it.commit.clone())))
    })
}

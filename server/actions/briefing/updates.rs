//! Collects what has happened since a handoff was written.

use std::sync::Arc;

use anyhow::Result;
use itertools::{Itertools, chain};

use super::statements::Statements;
use crate::{
    actions::predecessors::{self, Predecessor},
    evidence::{
        self, ActivitySince, SkipReason,
        steps::{self, CommitIndex, StepContext, StepEvidence},
    },
    git::Commit,
    model::Role,
    parse::{self, lookalikes},
    progress,
    repo::{CancelToken, UpstreamChanges},
    rules::drift,
    sources::beads::Bead,
    text::path::RepoPath,
    workspace::Entry,
};

/// Only this many of the mentioned names are compared with their earlier definitions.
const MAX_NAMES: usize = 200;

pub struct Updates<'a> {
    pub handoff: Entry<'a>,
    /// The handoff whose steps are shown: `handoff`, or an earlier one if it has no open step.
    pub steps_source: Entry<'a>,
    /// Another file about the same session.
    pub companion: Option<Entry<'a>>,
    /// The evidence for each of `steps_source.steps()`.
    pub steps: Vec<StepEvidence>,
    /// `None` if there is no history, or it could not be read.
    pub activity: Option<ActivitySince>,
    pub since: ChangesSince,
    pub statements: Statements,
    /// The beads issues that the handoff mentions and that were closed after it was written.
    pub closed_beads: Vec<Bead>,
    /// The open steps of the previous version, if text without any content has overwritten it.
    pub overwritten_steps: Vec<String>,
    /// Whether reading the history failed, so that these updates may be incomplete.
    pub has_read_error: bool,
    /// Says which code could not be read, if a mentioned name may be in that code.
    pub unreadable_code: Option<String>,
}

/// The changes that only the briefing looks for, because `check` has no finding for them.
#[derive(Default)]
pub struct ChangesSince {
    pub commits: CommitIndex,
    /// The mentioned files that were edited after the handoff, and not committed.
    pub edited_files: Vec<RepoPath>,
    /// The mentioned names whose definitions have changed, each with its file.
    pub changed_definitions: Vec<(String, RepoPath)>,
    /// Whether the handoff had open steps when it was written, and all have been ticked since.
    pub was_finished: bool,
    /// The newer handoffs that the upstream branch has.
    pub upstream: Option<UpstreamChanges>,
}

impl<'a> Updates<'a> {
    pub fn collect(
        handoff: Entry<'a>,
        fallback: Option<Entry<'a>>,
        closed_beads: Vec<Bead>,
        cancel: &CancelToken,
    ) -> Self {
        let _activity = progress::working("Searching the code and its history");
        let (workspace, all) = (handoff.workspace, chain([handoff], fallback).collect_vec());

        let steps_source = fallback.filter(|_| !handoff.has_open_step()).unwrap_or(handoff);
        let companion = all.iter().copied().find(|other| other.is_same_session_as(&steps_source));
        let (evidence, history) = rayon::join(
            || evidence::gather_stale(workspace, &all).with_snippets(workspace, &all, cancel),
            || read_history(steps_source, companion, cancel),
        );
        let has_read_error = evidence.has_history_error() || history.is_err();
        let (activity, since, steps) = match history {
            Ok(Some((activity, since, steps))) => (Some(activity), since, steps),
            _ => (None, ChangesSince::default(), steps::read_marks(&steps_source)),
        };
        let written_at = activity.as_ref().map_or(i64::MAX, |activity| activity.written_at);
        let unreadable_code = evidence.skip_reasons.iter().find_map(|reason| match reason {
            SkipReason::UnreadableCode(files) => Some(drift::describe_unreadable(files)),
            _ => None,
        });
        Self {
            statements: Statements::collect(
                &all,
                &evidence,
                steps_source,
                activity.as_ref(),
                cancel,
            ),
            closed_beads: select_beads(closed_beads, steps_source, written_at),
            overwritten_steps: find_overwritten_steps(handoff),
            handoff,
            steps_source,
            companion,
            steps,
            activity,
            since,
            has_read_error,
            unreadable_code,
        }
    }

    /// Returns the commits since the handoff that are not merges, newest first.
    pub fn non_merge_commits(&self) -> impl Iterator<Item = &Commit> {
        self.since.commits.commits().iter().map(Arc::as_ref).filter(|commit| !commit.is_merge())
    }
}

/// Returns `None` if the repository has no history.
fn read_history(
    handoff: Entry,
    companion: Option<Entry>,
    cancel: &CancelToken,
) -> Result<Option<(ActivitySince, ChangesSince, Vec<StepEvidence>)>> {
    let repo = &handoff.workspace.repo;
    let (Some(history), Some(mut activity)) =
        (&repo.history, ActivitySince::compute(handoff, cancel)?)
    else {
        return Ok(None);
    };
    // A second file about the same session may list other uncommitted files.
    if let Some(companion) = companion {
        activity.lost_files.extend(evidence::find_lost_files(companion, history, cancel)?);
    }
    let is_later_edit = |file: &&RepoPath| {
        !handoff.uncommitted_files.contains(file)
            && repo.work_tree.listing.get(file).is_some_and(|entry| !entry.is_link())
            && repo.work_tree.modified_time(file) > Some(activity.written_at)
            && repo.is_uncommitted(file)
    };
    let mentions =
        handoff.mentions().iter().filter(|it| it.target.is_name() && it.role != Role::Computed);
    let names = mentions.map(|it| it.target.text());
    let was_finished = !handoff.has_open_step()
        && history.text_at(activity.base, handoff.path())?.is_some_and(|text| {
            text != handoff.main_document().text
                && parse::parse_version(&handoff, text).has_open_step()
        });
    let mut since = ChangesSince {
        commits: CommitIndex::build(handoff, history, activity.base)?,
        edited_files: activity
            .mentioned_files
            .iter()
            .filter(is_later_edit)
            .cloned()
            .sorted()
            .collect(),
        changed_definitions: repo.changed_definitions(
            activity.base,
            &names.unique().take(MAX_NAMES).collect_vec(),
            cancel,
        )?,
        was_finished,
        upstream: repo
            .upstream_changes(&|path| could_replace(path, handoff))?
            .filter(|it| !it.files.is_empty()),
    };
    // The author's own uncommitted work also differs from the base commit.
    since.changed_definitions.retain(|(_, file)| {
        !handoff.uncommitted_files.contains(file)
            && (!repo.is_uncommitted(file) || is_later_edit(&file))
    });
    let context = StepContext {
        base: activity.base,
        from_code: &activity.progress,
        commits: &since.commits,
        file_commits: &activity.commits,
        edited_files: &since.edited_files,
    };
    let steps = steps::weigh(handoff, &context, cancel)?;
    Ok(Some((activity, since, steps)))
}

/// Returns whether a file at `path` would be another version of the handoff, or a later handoff.
fn could_replace(path: &RepoPath, handoff: Entry) -> bool {
    let is_new = handoff.workspace.repo.work_tree.listing.get(path).is_none();
    let is_named_so = path.as_str().to_lowercase().contains("hando")
        && path.extension() == handoff.path().extension()
        && !lookalikes::matches_path(path)
        && !lookalikes::is_folder_doc(path);
    handoff.contains_file(path) || is_new && is_named_so
}

/// Keeps the closed beads issues that the author mentions and that were closed after `written_at`.
fn select_beads(mut beads: Vec<Bead>, handoff: Entry, written_at: i64) -> Vec<Bead> {
    let mut text: String = handoff.documents.iter().map(|it| it.text.as_str()).collect();
    for computed in handoff.sections.iter().filter(|section| section.role == Role::Computed) {
        text = text.replacen(handoff.text(&computed.body), "", 1);
    }
    beads.retain(|bead| bead.closed_timestamp() > Some(written_at) && bead.is_mentioned_in(&text));
    beads
}

fn find_overwritten_steps(handoff: Entry) -> Vec<String> {
    let earlier = if handoff.is_blank() { predecessors::find(handoff) } else { Vec::new() };
    let Some(Predecessor::Version(previous, _)) = earlier.first() else { return Vec::new() };
    previous.open_steps().map(|step| step.title.clone()).collect()
}

//! Judges whether a handoff is still accurate, and gives the reasons.

use std::{cmp::Reverse, fmt};

use super::updates::Updates;
use crate::{
    evidence::ActivitySince,
    model::DeclaredStatus,
    repo::BranchStatus,
    rules::drift,
    text::phrase::{join_list, pluralize},
    workspace::Entry,
};

/// If this many steps look done, and so do all that can be checked, the rest are assumed done too.
const MIN_DONE_STEPS: usize = 3;

/// After this many commits, a handoff has drifted even if nothing that it mentions has changed.
const DRIFT_COMMIT_COUNT: usize = 20;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Grade {
    Current,
    /// The handoff is still the one to resume, but needs corrections.
    Drifted,
    /// The work has moved on, so the handoff should not be resumed.
    Overtaken,
}

pub struct Verdict {
    pub grade: Grade,
    /// The most serious reason comes first.
    pub reasons: Vec<String>,
}

impl Verdict {
    pub fn from_updates(updates: &Updates) -> Self {
        let mut graded = find_reasons(updates);
        graded.sort_by_key(|(grade, _)| Reverse(*grade));
        let grade = graded.first().map_or(Grade::Current, |(grade, _)| *grade);
        let mut reasons: Vec<_> = graded.into_iter().map(|(_, reason)| reason).collect();
        reasons.extend(updates.unreadable_code.clone());
        let remark = if !updates.handoff.workspace.repo.has_full_history() {
            Some("Without the full git history, not every change can be seen")
        } else if updates.has_read_error {
            Some("As part of the repository could not be read, not every change can be seen")
        } else {
            reasons.is_empty().then_some(NOTHING_CHANGED)
        };
        reasons.extend(remark.map(str::to_owned));
        Self { grade, reasons }
    }
}

const NOTHING_CHANGED: &str =
    "Nothing that it names has gone, and no commit has changed a file that it names";

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Verdict: {}", self.grade)?;
        self.reasons.iter().try_for_each(|reason| write!(f, "\n- {reason}."))
    }
}

/// Returns each reason why the handoff is not current, with the grade that it implies.
fn find_reasons(updates: &Updates) -> Vec<(Grade, String)> {
    use Grade::{Drifted, Overtaken};
    let (handoff, document) = (updates.handoff, updates.handoff.main_document());
    let mut reasons = Vec::new();
    let mut add = |grade, reason: Option<String>| reasons.extend(reason.map(|text| (grade, text)));
    let counted = |label: &str, count: usize, noun: &str| {
        (count > 0).then(|| format!("{label}: {}", pluralize(count, noun)))
    };
    add(Overtaken, describe_end(handoff));
    if let Some(activity) = &updates.activity {
        let is_merged = matches!(activity.branch_status, BranchStatus::Merged { .. });
        let branch = drift::describe_branch(updates.steps_source, activity);
        add(if is_merged { Overtaken } else { Drifted }, branch);
        if let Some((grade, reason)) = describe_done_steps(activity) {
            add(grade, Some(reason));
        }
        let begun = activity.started().count() - activity.steps_done();
        add(Drifted, counted("Begun or built since", begun, "thing"));
        add(Drifted, counted("Uncommitted work is gone", activity.lost_files.len(), "file"));
    }
    let tags = handoff.chain.as_ref().map_or(&[][..], |chain| &chain.tags);
    let is_closed = |tag: &String| updates.closed_beads.iter().any(|bead| bead.id == *tag);
    if !tags.is_empty() && tags.iter().all(is_closed) {
        add(Overtaken, Some(format!("Its work, {}, was closed", join_list(tags, "and"))));
    } else {
        add(Drifted, counted("Closed since", updates.closed_beads.len(), "bead"));
    }
    add(Drifted, counted("No longer true", updates.stale_lines.len(), "statement"));
    add(Drifted, updates.activity.as_ref().and_then(drift::describe_commits));
    add(Drifted, document.text.trim().is_empty().then(|| "It is empty".to_owned()));
    if let Some(Err(_)) = document.outline.json {
        add(Drifted, Some("It is not valid JSON, and `handoff check` says where".to_owned()));
    }
    if let count @ DRIFT_COMMIT_COUNT.. = updates.commits.len() {
        add(Drifted, Some(format!("{count} commits have been made since")));
    }
    reasons
}

fn describe_done_steps(activity: &ActivitySince) -> Option<(Grade, String)> {
    let (done, open) = (activity.steps_done(), activity.open_steps);
    let checked = activity.progress.iter().filter(|item| item.is_step).count();
    let mut reason = match (done, open) {
        (0, _) => return None,
        (_, 1) => "Its only open step looks done".to_owned(),
        (1, _) => format!("1 of its {open} open steps looks done"),
        _ => format!("{done} of its {open} open steps look done"),
    };
    if open > checked {
        reason += &format!("; no new name or file was recognised in {}", open - checked);
    }
    let is_mostly_done = done * 2 > open || done >= MIN_DONE_STEPS && done == checked;
    Some((if is_mostly_done { Grade::Overtaken } else { Grade::Drifted }, reason))
}

/// Says why the handoff is no longer in use, if it was continued, archived or closed.
fn describe_end(handoff: Entry) -> Option<String> {
    if !handoff.is_live(true) {
        Some(match handoff.latest_descendant() {
            Some(latest) => format!("A later handoff continues it: {}", latest.path()),
            None => "A later handoff has taken its place".to_owned(),
        })
    } else if handoff.is_archived() {
        Some("It is archived".to_owned())
    } else {
        (handoff.status == DeclaredStatus::Closed).then(|| "Its work is marked as over".to_owned())
    }
}

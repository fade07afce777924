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

/// A handoff is `Overtaken` if it has at least this many checkable steps and all of them look done.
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
            Some("The git history is incomplete, so some changes may have been missed")
        } else if updates.has_read_error {
            Some("Part of the repository could not be read, so some changes may have been missed")
        } else if reasons.is_empty() {
            Some("Nothing that the handoff mentions was removed, or changed by a later commit")
        } else {
            None
        };
        reasons.extend(remark.map(str::to_owned));
        Self { grade, reasons }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Verdict: {}", self.grade)?;
        self.reasons.iter().try_for_each(|reason| write!(f, "\n- {reason}."))
    }
}

/// A sentence on why the handoff is not current, with the grade that it implies.
type Reason = (Grade, String);

fn find_reasons(updates: &Updates) -> Vec<Reason> {
    let mut reasons = Vec::new();
    reasons.extend(describe_end(updates.handoff).map(|text| (Grade::Overtaken, text)));
    if let Some(activity) = &updates.activity {
        reasons.extend(activity_reasons(updates.steps_source, activity));
    }
    reasons.extend(describe_closed_beads(updates));
    reasons.extend(drift_reasons(updates).into_iter().map(|text| (Grade::Drifted, text)));
    reasons
}

/// Returns the reasons that concern the handoff's branch, its steps and its uncommitted files.
fn activity_reasons(handoff: Entry, activity: &ActivitySince) -> Vec<Reason> {
    let mut reasons = Vec::new();
    if let Some(text) = drift::describe_branch(handoff, activity) {
        let is_merged = matches!(activity.branch_status, BranchStatus::Merged { .. });
        reasons.push((if is_merged { Grade::Overtaken } else { Grade::Drifted }, text));
    }
    reasons.extend(describe_done_steps(activity));
    let begun = activity.started().count() - activity.steps_done();
    if begun > 0 {
        let items = pluralize(begun, "unfinished item");
        reasons.push((Grade::Drifted, format!("Code has been added for {items}")));
    }
    if !activity.lost_files.is_empty() {
        let files = pluralize(activity.lost_files.len(), "file");
        reasons.push((Grade::Drifted, format!("The uncommitted changes to {files} are missing")));
    }
    reasons
}

/// Reports closed beads issues. A chain is `Overtaken` if each of its tags names a closed issue.
fn describe_closed_beads(updates: &Updates) -> Option<Reason> {
    let closed = &updates.closed_beads;
    if let Some(chain) = &updates.handoff.chain
        && !chain.tags.is_empty()
        && chain.tags.iter().all(|tag| closed.iter().any(|bead| bead.id == *tag))
    {
        let tags = join_list(&chain.tags, "and");
        return Some((
            Grade::Overtaken,
            format!("This chain's beads issues are all closed: {tags}"),
        ));
    }
    let beads = pluralize(closed.len(), "beads issue");
    (!closed.is_empty()).then(|| {
        (Grade::Drifted, format!("The handoff mentions {beads} that someone has since closed"))
    })
}

/// Returns the reasons that can make a handoff `Drifted`, but never `Overtaken`.
fn drift_reasons(updates: &Updates) -> Vec<String> {
    let document = updates.handoff.main_document();
    let mut reasons = Vec::new();
    if !updates.stale_lines.is_empty() {
        let statements = pluralize(updates.stale_lines.len(), "statement");
        let verb = if updates.stale_lines.len() == 1 { "is" } else { "are" };
        reasons.push(format!("{statements} {verb} no longer true"));
    }
    reasons.extend(updates.activity.as_ref().and_then(drift::describe_commits));
    if document.text.trim().is_empty() {
        reasons.push("The handoff is empty".to_owned());
    }
    if let Some(Err(_)) = document.outline.json {
        reasons.push("The handoff is not valid JSON; run `handoff check` for details".to_owned());
    }
    if updates.commits.len() >= DRIFT_COMMIT_COUNT {
        reasons.push(format!("The handoff was written {} commits ago", updates.commits.len()));
    }
    reasons
}

fn describe_done_steps(activity: &ActivitySince) -> Option<Reason> {
    let (done, open) = (activity.steps_done(), activity.open_steps);
    let checked = activity.progress.iter().filter(|item| item.is_step).count();
    let mut reason = match (done, open) {
        (0, _) => return None,
        (_, 1) => "The only open step looks done".to_owned(),
        (1, _) => format!("1 of the {open} open steps looks done"),
        _ => format!("{done} of the {open} open steps look done"),
    };
    if open > checked {
        let unchecked = pluralize(open - checked, "step");
        reason += &format!("; {unchecked} could not be checked against the code");
    }
    let is_mostly_done = done * 2 > open || (done >= MIN_DONE_STEPS && done == checked);
    Some((if is_mostly_done { Grade::Overtaken } else { Grade::Drifted }, reason))
}

/// Says why the handoff is no longer in use, if it was continued, archived or closed.
fn describe_end(handoff: Entry) -> Option<String> {
    if !handoff.is_live(true) {
        return Some(match handoff.latest_descendant() {
            Some(latest) => format!("A later handoff continues this one: {}", latest.path()),
            None => "A later handoff has replaced this one".to_owned(),
        });
    }
    if handoff.is_archived() {
        return Some("The handoff is archived".to_owned());
    }
    (handoff.status == DeclaredStatus::Closed).then(|| "The handoff is marked as closed".to_owned())
}

//! Adds to the list of handoffs what an editor needs to put the important ones first.

use std::sync::Arc;

use serde_json::{Value, json};

use super::{list::Listing, redaction::Redactor};
use crate::{
    actions::briefing::Assessment,
    evidence::steps::StepState,
    model::EndStatus,
    text::{path::RepoPath, plain_text},
    workspace::Entry,
};

/// Returns the JSON of `listing` with `resume`, and with the `section` and `under` of each handoff.
pub fn overview(listing: Listing, assess: impl FnOnce(Entry) -> Option<Arc<Assessment>>) -> Value {
    let workspace = listing.workspace;
    let mut list = listing.with_repeats_merged().to_json();
    let entry_at = |path: &Value| workspace.entry_for(&RepoPath::new(path.as_str()?));
    let resumed = entry_at(&list["suggested"]);
    // A handoff that reads as completed is put with the finished ones, even if it lists more steps.
    let is_open = |entry: Entry| {
        let is_ongoing = entry.is_live(false) && entry.end_status != EndStatus::Reported;
        !entry.is_finished() && (is_ongoing || entry.is_draft())
    };
    for row in list["handoffs"].as_array_mut().into_iter().flatten() {
        let Some(entry) = entry_at(&row["path"]) else { continue };
        let later = entry.latest_descendant().filter(|it| *it != entry && !it.is_archived());
        let continued = resumed.filter(|it| it.ancestors().any(|other| other == entry));
        // The handoff to resume may itself have a successor, if that is still a draft.
        let top = continued.or(later).filter(|_| Some(entry) != resumed);
        row["under"] = json!(top.map(|it| it.path().clone()));
        row["section"] = json!(match top.unwrap_or(entry) {
            top if Some(top) == resumed => "resume",
            top if is_open(top) => "open",
            _ => "finished",
        });
    }
    list["resume"] = json!(resumed.and_then(|it| Some(describe(it, &*assess(it)?))));
    list
}

fn describe(handoff: Entry, Assessment { verdict, steps }: &Assessment) -> Value {
    let next = steps.iter().find(|it| it.item.is_open() && it.state() != StepState::Done);
    let next = next.and_then(|step| {
        let location = &step.item.location;
        let line = handoff.workspace.document(&location.path)?.line_and_column(location.span.start).0;
        Some(json!({"path": location.path, "line": line, "text": plain_text::from_markdown(&step.item.text)}))
    });
    let mut json = json!({
        "path": handoff.path(),
        "verdict": verdict.grade.to_string(),
        "reasons": verdict.reasons,
        "next_step": next,
    });
    Redactor::new(handoff.workspace.entries().map(Entry::handoff)).redact_json(&mut json);
    json
}

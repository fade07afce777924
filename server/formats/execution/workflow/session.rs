//! Places the notes from an agent's session in the lists of an execution handoff.

use itertools::Itertools;
use serde_json::{Value, json};

use crate::{
    actions::session_notes::{NoteKind, SessionNotes},
    formats::execution::template::PLAN,
};

/// Returns each note that `handoff` does not have yet, as the key of a list and a new item for it.
/// An item of the plan is only its title.
pub fn new_items(notes: &SessionNotes, handoff: &Value) -> Vec<(&'static str, Value)> {
    let known = strings(handoff).join("\n");
    let mut items = Vec::new();
    for kind in NoteKind::ALL {
        items.extend(notes.lines(kind, &known).into_iter().map(|line| match kind {
            NoteKind::Tasks => (PLAN, json!(line)),
            NoteKind::Attempts => (
                "similar_bugs_or_earlier_fixes",
                json!({"issue": line, "fix_or_learning": "Not recorded."}),
            ),
            _ => ("important_context", json!(line)),
        }));
    }
    items
}

fn strings(value: &Value) -> Vec<&str> {
    match value {
        Value::Array(items) => items.iter().flat_map(strings).collect(),
        Value::Object(members) => members.values().flat_map(strings).collect(),
        other => other.as_str().into_iter().collect_vec(),
    }
}

//! Keeps secrets out of all that a check or an action gives.

use serde_json::Value;

use crate::{
    actions::{Action, Effect, Plan, Question},
    edit::Change,
    model::Finding,
    text::secret::{REDACTED, redacted, redacted_unless},
};

fn redact<'a>(texts: impl IntoIterator<Item = &'a mut String>) {
    for text in texts {
        *text = redacted(text).into_owned();
    }
}

fn of_json(value: &mut Value) {
    match value {
        Value::String(text) => redact([text]),
        Value::Array(items) => items.iter_mut().for_each(of_json),
        Value::Object(members) => members.values_mut().for_each(of_json),
        _ => {}
    }
}

pub fn of_finding(finding: &mut Finding) {
    redact([&mut finding.subject, &mut finding.problem, &mut finding.advice]);
    redact(finding.related.iter_mut().map(|related| &mut related.note));
    redact(finding.fixes.iter_mut().map(|fix| &mut fix.title));
}

pub fn of_question(mut question: Question) -> Question {
    redact(question.options.iter_mut().map(|option| &mut option.label).chain([&mut question.text]));
    question
}

/// A secret that a file has already is its author's to remove, and a split only moves it. Gives a
/// note for each file that one was kept out of.
pub fn of_plan(action: Option<Action>, plan: &mut Plan) -> Vec<String> {
    redact([&mut plan.report]);
    plan.details.iter_mut().for_each(|(_, value)| of_json(value));
    redact(plan.effects.iter_mut().filter_map(|effect| match effect {
        Effect::Commit { message: text, .. }
        | Effect::BeadNote { note: text, .. }
        | Effect::Memory { text, .. } => Some(text),
        Effect::Push => None,
    }));
    let changes = plan.changes.iter_mut().filter(|_| action != Some(Action::Split));
    let notes = changes.filter_map(|change| {
        let (path, old, new) = match change {
            Change::Create { path, text } => (path, "", text),
            Change::Edit { path, old, new } => (path, old.as_str(), new),
            Change::Delete { .. } | Change::Move { .. } => return None,
        };
        let clean = redacted_unless(new, |secret| old.contains(secret)).into_owned();
        let was_clean = std::mem::replace(new, clean) == *new;
        (!was_clean).then(|| format!("{path} has {REDACTED} in the place of a credential"))
    });
    notes.collect()
}

pub fn of_notes(mut notes: Vec<String>) -> Vec<String> {
    redact(&mut notes);
    notes
}

//! Keeps secrets out of all that a check or an action gives.

use serde_json::Value;

use crate::{
    actions::{Effect, Plan, Question},
    edit::Change,
    model::{Finding, Handoff},
    text::secret::{MAX_KNOWN_VALUES, REDACTED, redact_unless},
};

/// Knows the credentials of some handoffs, and so finds them even where they are quoted without
/// the name that gave them away.
pub struct Redactor<'a> {
    secrets: Vec<&'a str>,
}

impl<'a> Redactor<'a> {
    pub fn new(handoffs: impl IntoIterator<Item = &'a Handoff>) -> Self {
        let documents = handoffs.into_iter().flat_map(|handoff| &handoff.documents);
        let mut known: Vec<_> = documents
            .flat_map(|document| document.secrets.iter().map(|it| document.slice(&it.span)))
            .collect();
        known.sort_unstable();
        known.dedup();
        known.truncate(MAX_KNOWN_VALUES);
        Self { secrets: known }
    }

    pub fn redact<'t>(&self, texts: impl IntoIterator<Item = &'t mut String>) {
        for text in texts {
            *text = redact_unless(text, &self.secrets, |_| false).into_owned();
        }
    }

    fn redact_json(&self, value: &mut Value) {
        match value {
            Value::String(text) => self.redact([text]),
            Value::Array(items) => items.iter_mut().for_each(|item| self.redact_json(item)),
            Value::Object(members) => members.values_mut().for_each(|it| self.redact_json(it)),
            _ => {}
        }
    }

    pub fn redact_finding(&self, finding: &mut Finding) {
        self.redact([&mut finding.subject, &mut finding.problem, &mut finding.advice]);
        self.redact(finding.related.iter_mut().map(|related| &mut related.note));
        self.redact(finding.fixes.iter_mut().map(|fix| &mut fix.title));
    }

    pub fn redact_question(&self, question: &mut Question) {
        let labels = question.options.iter_mut().map(|option| &mut option.label);
        self.redact(labels.chain([&mut question.text]));
    }

    /// A secret that a file has already is its author's to remove, and a split only moves it.
    /// Returns a note for each file that one was kept out of.
    pub fn redact_plan(&self, plan: &mut Plan) -> Vec<String> {
        self.redact([&mut plan.report]);
        plan.details.iter_mut().for_each(|(_, value)| self.redact_json(value));
        self.redact(plan.effects.iter_mut().filter_map(|effect| match effect {
            Effect::Commit { message: text, .. }
            | Effect::BeadNote { note: text, .. }
            | Effect::BeadMemory { text, .. } => Some(text),
            Effect::Push => None,
        }));
        if plan.only_moves_text {
            return Vec::new();
        }
        let notes = plan.changes.iter_mut().filter_map(|change| {
            let (path, old, new) = match change {
                Change::Create { path, text } => (path, "", text),
                Change::Edit { path, old, new } => (path, old.as_str(), new),
                Change::Delete { .. } | Change::Move { .. } => return None,
            };
            let clean = redact_unless(new, &self.secrets, |it| old.contains(it)).into_owned();
            let was_clean = std::mem::replace(new, clean) == *new;
            (!was_clean).then(|| format!("{path} has {REDACTED} in the place of a credential"))
        });
        notes.collect()
    }
}

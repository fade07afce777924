//! Removes secrets from the output of checks and actions.

use itertools::Itertools;
use serde_json::Value;

use crate::{
    actions::{Effect, Plan, Question},
    edit::Change,
    model::{Finding, Handoff},
    text::secret::{MAX_KNOWN_VALUES, REDACTED, redact_unless},
};

/// Holds the credentials found in some handoffs, so that it can redact them even where they are
/// repeated without the label that identified them.
pub struct Redactor<'a> {
    secrets: Vec<&'a str>,
}

impl<'a> Redactor<'a> {
    pub fn new(handoffs: impl IntoIterator<Item = &'a Handoff>) -> Self {
        let documents = handoffs.into_iter().flat_map(|handoff| &handoff.documents);
        let secrets = documents.flat_map(|file| file.secrets.iter().map(|it| file.slice(&it.span)));
        Self { secrets: secrets.sorted_unstable().dedup().take(MAX_KNOWN_VALUES).collect() }
    }

    pub fn redact<'t>(&self, texts: impl IntoIterator<Item = &'t mut String>) {
        for text in texts {
            *text = redact_unless(text, &self.secrets, |_| false).into_owned();
        }
    }

    pub fn redact_json(&self, value: &mut Value) {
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

    /// Returns `error` itself if it has no secret, so that callers can still downcast it.
    pub fn redact_error(&self, error: anyhow::Error) -> anyhow::Error {
        let mut message = format!("{error:#}");
        self.redact([&mut message]);
        if message == format!("{error:#}") { error } else { anyhow::anyhow!(message) }
    }

    /// Redacts everything that `plan` would print or write, and returns a note for each redacted
    /// file. A secret that is already in a file is left for the author to remove.
    pub fn redact_plan(&self, plan: &mut Plan) -> Vec<String> {
        self.redact([&mut plan.report]);
        plan.details.iter_mut().for_each(|(_, value)| self.redact_json(value));
        self.redact(plan.effects.iter_mut().filter_map(|effect| match effect {
            Effect::Commit { message: text, .. }
            | Effect::BeadNote { note: text, .. }
            | Effect::BeadMemory { text, .. } => Some(text),
            Effect::Push => None,
        }));
        // Do not redact files if the plan only moves existing text, as when it splits a handoff.
        if plan.only_moves_text {
            return Vec::new();
        }
        let mut notes = Vec::new();
        for change in &mut plan.changes {
            let (path, old, new) = match change {
                Change::Create { path, .. } if plan.verbatim_copy.as_ref() == Some(path) => {
                    continue;
                }
                Change::Create { path, text } => (path, "", text),
                Change::Edit { path, old, new } => (path, old.as_str(), new),
                Change::Delete { .. } | Change::Move { .. } => continue,
            };
            let redacted = redact_unless(new, &self.secrets, |it| old.contains(it)).into_owned();
            if redacted != *new {
                *new = redacted;
                notes.push(format!("replaced a credential with {REDACTED} in {path}"));
            }
        }
        notes
    }
}

//! Defines the outcome of an action and its JSON form. Scripts and editors rely on the JSON, so
//! fields may be added but not changed.

use std::sync::Arc;

use itertools::Itertools;
use serde_json::{Value, json};

use super::selection::NoHandoffError;
use crate::{
    actions::{Effect, Question, Selection, UnsavedError},
    edit::Change,
    text::{path::RepoPath, secret::redact},
    transcript::Session,
};

/// How an action ended, unless it ended in an error.
pub enum Outcome {
    Done(ActionResult),
    Question(Question),
}

pub struct ActionResult {
    /// The session that the new text was taken from.
    pub session: Option<Arc<Session>>,
    pub report: String,
    pub notes: Vec<String>,
    pub handoff: Option<RepoPath>,
    /// Extra fields for the JSON result.
    pub details: Vec<(&'static str, Value)>,
    /// The prompt at which the author should start writing.
    pub selection: Option<Selection>,
    pub changes: Vec<Change>,
    pub effects: Vec<EffectResult>,
    pub is_dry_run: bool,
    /// Whether the action was called off, and so did nothing.
    pub is_declined: bool,
    /// Whether the action did only part of its work, which counts as a failure.
    pub is_incomplete: bool,
}

pub struct EffectResult {
    pub effect: Effect,
    pub error: Option<String>,
}

impl EffectResult {
    /// Returns whether this effect failed in a way that fails the whole action.
    pub fn is_fatal(&self) -> bool {
        self.error.is_some() && self.effect.is_essential()
    }

    pub fn message(&self, is_dry_run: bool) -> String {
        match (&self.error, self.effect.description()) {
            (Some(error), what) if self.effect.is_essential() => format!(
                "could not {what}. The handoff is saved; fix this error and run the command again: {error}"
            ),
            (Some(error), what) => format!("still to do: {what} ({error})"),
            (None, what) if is_dry_run => format!("would {what}"),
            (None, what) => format!("done: {what}"),
        }
    }
}

impl ActionResult {
    /// Returns the extra JSON field `name`, or null if the action did not set it.
    pub fn detail(&self, name: &str) -> &Value {
        self.details.iter().find(|(key, _)| *key == name).map_or(&Value::Null, |(_, value)| value)
    }

    pub fn has_failed(&self) -> bool {
        self.is_incomplete || self.has_failed_effect()
    }

    pub fn has_failed_effect(&self) -> bool {
        self.effects.iter().any(EffectResult::is_fatal)
    }

    /// Appends the result of a request that ran after this one.
    pub fn merge(mut self, rest: Self) -> Self {
        self.report += &format!("\n{}", rest.report);
        self.notes.extend(rest.notes);
        self.details.extend(rest.details);
        self.changes.extend(rest.changes);
        self.effects.extend(rest.effects);
        self
    }
}

impl Outcome {
    pub fn to_json(&self) -> Value {
        let done = match self {
            Self::Question(question) => {
                return json!({"version": 1, "status": "question", "question": question});
            }
            Self::Done(done) => done,
        };
        let change = |change: &Change| {
            let mut fields = json!({"path": change.path(), "action": change.verb()});
            if let Change::Move { from, .. } = change {
                fields["from"] = json!(from);
            }
            if done.is_dry_run {
                fields["diff"] = json!(change.diff());
            }
            fields
        };
        let effect = |result: &EffectResult| {
            let is_done = result.error.is_none() && !done.is_dry_run;
            let message = result.message(done.is_dry_run);
            json!({"kind": result.effect.kind(), "done": is_done, "message": message})
        };
        let mut result = json!({
            "version": 1,
            "status": if done.has_failed() { "failed" } else { "done" },
            "report": done.report,
            "handoff": done.handoff,
            "changes": done.changes.iter().map(change).collect_vec(),
            "effects": done.effects.iter().map(effect).collect_vec(),
            "notes": done.notes,
            "dry_run": done.is_dry_run,
        });
        for (name, value) in &done.details {
            result[name] = value.clone();
        }
        result
    }
}

/// Returns the JSON result of an action that ended in `error`.
pub fn error_json(error: &anyhow::Error) -> Value {
    let mut fields =
        json!({"version": 1, "status": "error", "message": redact(&format!("{error:#}"))});
    if let Some(UnsavedError(path)) = error.downcast_ref() {
        fields["unsaved"] = json!(path);
    }
    if let Some(NoHandoffError { problem, .. }) = error.downcast_ref() {
        fields["no_handoff"] = json!(redact(problem));
    }
    fields
}

//! Defines the outcome of an action and its JSON form. Scripts and editors rely on the JSON, so
//! fields may be added but not changed.

use itertools::Itertools;
use serde_json::{Value, json};

use crate::{
    actions::{Effect, Question, UnsavedError},
    edit::Change,
    text::{path::RepoPath, secret::redact},
};

pub enum Outcome {
    Done(ActionResult),
    Question(Question),
}

pub struct ActionResult {
    pub report: String,
    pub notes: Vec<String>,
    pub handoff: Option<RepoPath>,
    pub details: Vec<(&'static str, Value)>,
    /// The zero-based line of a new handoff at which the author should start writing.
    pub first_prompt_line: Option<usize>,
    pub changes: Vec<Change>,
    pub effects: Vec<EffectResult>,
    pub is_dry_run: bool,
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
            (Some(why), what) if self.effect.is_essential() => format!(
                "could not {what}. The handoff is in place; mend this, and run the command again: {why}"
            ),
            (Some(why), what) => format!("still to do: {what} ({why})"),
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

    pub fn merge(mut self, rest: Self) -> Self {
        self.report += &format!("\n{}", rest.report);
        self.notes.extend(rest.notes);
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
        done.details.iter().for_each(|(name, value)| result[name] = value.clone());
        result
    }
}

pub fn error_json(error: &anyhow::Error) -> Value {
    let mut fields =
        json!({"version": 1, "status": "error", "message": redact(&format!("{error:#}"))});
    if let Some(UnsavedError(path)) = error.downcast_ref() {
        fields["unsaved"] = json!(path);
    }
    fields
}

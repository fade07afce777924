//! What an action came to, and its JSON. Scripts and editors rely on these fields: add to them,
//! and never change one.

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
    /// For a new handoff: the line to start writing at, from 0.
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
    /// Null where the action gave none of that name.
    pub fn detail(&self, name: &str) -> &Value {
        self.details.iter().find(|(own, _)| *own == name).map_or(&Value::Null, |(_, value)| value)
    }

    pub fn has_failed(&self) -> bool {
        self.is_incomplete || self.has_failed_effect()
    }

    pub fn has_failed_effect(&self) -> bool {
        self.effects.iter().any(|had| had.error.is_some() && had.effect.is_essential())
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
        let effect = |had: &EffectResult| {
            json!({
                "kind": had.effect.kind(),
                "done": had.error.is_none() && !done.is_dry_run,
                "message": had.message(done.is_dry_run),
            })
        };
        let mut result = json!({ "version": 1, "status": if done.has_failed() { "failed" } else { "done" },
            "report": done.report,
            "handoff": done.handoff,
            "changes": done.changes.iter().map(change).collect::<Vec<_>>(),
            "effects": done.effects.iter().map(effect).collect::<Vec<_>>(),
            "notes": done.notes,
            "dry_run": done.is_dry_run, });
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

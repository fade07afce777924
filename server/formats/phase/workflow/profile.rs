//! Merges what discovery learned about the user into the user's profile.

use anyhow::{Context as _, Result};
use serde_json::{Value, json};

use crate::{
    actions::{ActionContext, FileOverlay},
    edit::JsonEditor,
    formats::phase::state::Context,
    text::json,
};

const PROFILE_PATH: &str = ".claude/USER_PROFILE.json";
const CONFIDENCE_KEY: &str = "discovery_confidence";

struct ProfileMerger {
    editor: JsonEditor,
    is_confident: bool,
    /// A line for each value that was set or rejected.
    messages: Vec<String>,
    has_changed: bool,
}

fn is_blank(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::String(text) => text.trim().is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(members) => members.values().all(is_blank),
        _ => false,
    }
}

/// Merges the discovery JSON `data` into the profile, if there is one. Returns the lines to report.
pub fn merge(
    ctx: &ActionContext,
    overlay: &mut FileOverlay,
    context: &Context,
    data: &Value,
) -> Result<Vec<String>> {
    let Some(learnings) = data["user_profile_learnings"].as_object() else { return Ok(Vec::new()) };
    let path = context.project_dir().child(PROFILE_PATH);
    let Some(text) = overlay.read(&path)? else { return Ok(Vec::new()) };
    let failure = || format!("cannot merge into {path}; fix the file and try again");
    let profile = json::parse_unique_keys(&text).with_context(failure)?;
    let confidence = learnings.get(CONFIDENCE_KEY).unwrap_or(&data[CONFIDENCE_KEY]).as_str();
    let is_confident = confidence.is_some_and(|word| word.trim().eq_ignore_ascii_case("high"));
    let (editor, messages) = (JsonEditor::new(&text)?, Vec::new());
    let mut merger = ProfileMerger { editor, is_confident, messages, has_changed: false };
    for (key, value) in learnings.iter().filter(|(key, _)| *key != CONFIDENCE_KEY) {
        let (parent_path, parent): (&[&str], _) = match key.as_str() {
            "role" | "seniority_level" | "organization" => (&["user"], &profile["user"]),
            "technical_environment" => (&["constraints"], &profile["constraints"]),
            _ => (&[], &profile),
        };
        merger.merge_value(parent_path, key, &parent[key], value).with_context(failure)?;
    }
    if merger.has_changed {
        let now = json!(ctx.timestamp());
        merger.editor.set(&["metadata"], "last_updated", &now).with_context(failure)?;
        overlay.write(&path, merger.editor.finish())?;
    }
    if !merger.messages.is_empty() {
        merger.messages.insert(0, format!("Merged into {path}:"));
    }
    Ok(merger.messages)
}

impl ProfileMerger {
    /// Sets a blank profile value to `new`. Replaces an existing value only if the discovery JSON
    /// rates its own confidence as high.
    fn merge_value(&mut self, path: &[&str], key: &str, old: &Value, new: &Value) -> Result<()> {
        let inner = [path, &[key]].concat();
        let name = inner.join(".");
        match (old, new) {
            _ if is_blank(new) || old == new => {}
            (Value::Object(_), Value::Object(members)) => {
                for (key, value) in members {
                    self.merge_value(&inner, key, &old[key], value)?;
                }
            }
            (Value::Object(members), Value::String(_)) if members.contains_key("name") => {
                self.merge_value(&inner, "name", &old["name"], new)?;
            }
            _ if is_blank(old) || self.is_confident && !old.is_object() => {
                self.editor.set(path, key, new)?;
                self.has_changed = true;
                let was = if is_blank(old) { String::new() } else { format!(" (was {old})") };
                self.messages.push(format!("  set {name} to {new}{was}"));
            }
            _ => self.messages.push(format!("  kept {name} as {old} instead of {new}")),
        }
        Ok(())
    }
}

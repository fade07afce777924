//! Merges what discovery learnt about the user into their profile.

use anyhow::{Context as _, Result};
use serde_json::{Value, json};

use super::PhaseEditor;
use crate::{
    edit::JsonEditor,
    formats::phase::{outputs::Discovery, state::Context},
    text::json,
};

const PROFILE_PATH: &str = ".claude/USER_PROFILE.json";
const CONFIDENCE_KEY: &str = "discovery_confidence";

struct ProfileMerger {
    editor: JsonEditor,
    is_confident: bool,
    /// A line for each value that was set or held back.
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

pub fn merge(editor: &mut PhaseEditor, context: &Context, discovery: &Discovery) -> Result<()> {
    let Some(learnings) = discovery.data["user_profile_learnings"].as_object() else {
        return Ok(());
    };
    let path = context.project_dir().child(PROFILE_PATH);
    let Some(text) = editor.overlay.read(&path)? else { return Ok(()) };
    let cannot = || format!("cannot merge into {path}; mend it, and run this again");
    let profile = json::parse_strict(&text).with_context(cannot)?;
    let confidence = learnings.get(CONFIDENCE_KEY).unwrap_or(&discovery.data[CONFIDENCE_KEY]);
    let mut merge = ProfileMerger {
        editor: JsonEditor::new(&text)?,
        is_confident: confidence
            .as_str()
            .is_some_and(|word| word.trim().eq_ignore_ascii_case("high")),
        messages: Vec::new(),
        has_changed: false,
    };
    for (key, value) in learnings.iter().filter(|(key, _)| *key != CONFIDENCE_KEY) {
        let home: &[&str] = match key.as_str() {
            "role" | "seniority_level" | "organization" => &["user"],
            "technical_environment" => &["constraints"],
            _ => &[],
        };
        let holder = home.iter().fold(&profile, |holder, key| &holder[key]);
        merge.merge_value(home, key, &holder[key], value).with_context(cannot)?;
    }
    if merge.has_changed {
        merge
            .editor
            .set(&["metadata"], "last_updated", &json!(editor.ctx.timestamp()))
            .with_context(cannot)?;
        editor.overlay.write(&path, merge.editor.finish())?;
    }
    if !merge.messages.is_empty() {
        editor.messages.push(format!("Merged into {path}:"));
        editor.messages.extend(merge.messages);
    }
    Ok(())
}

impl ProfileMerger {
    /// A blank value is filled in. Another gives way only to one of high confidence.
    fn merge_value(&mut self, path: &[&str], key: &str, old: &Value, new: &Value) -> Result<()> {
        let inner = [path, &[key]].concat();
        let name = inner.join(".");
        match (old, new) {
            _ if is_blank(new) || old == new => {}
            (Value::Object(_), Value::Object(members)) => {
                members
                    .iter()
                    .try_for_each(|(key, new)| self.merge_value(&inner, key, &old[key], new))?;
            }
            (Value::Object(members), Value::String(_)) if members.contains_key("name") => {
                self.merge_value(&inner, "name", &old["name"], new)?;
            }
            _ if is_blank(old) || self.is_confident && !old.is_object() => {
                self.editor.set(path, key, new)?;
                self.has_changed = true;
                let was = if is_blank(old) { String::new() } else { format!(" (was {old})") };
                self.messages.push(format!("  {name} is {new}{was}"));
            }
            _ => self.messages.push(format!("  {name} stays {old}, not {new}")),
        }
        Ok(())
    }
}

//! Writes a context to the state file. Only the values that have changed are edited.

use anyhow::Result;
use serde_json::{Value, json};

use crate::{
    actions::FileOverlay,
    edit::JsonEditor,
    formats::phase::{
        stage::{DISCOVERY_BRIEF, DISCOVERY_DATA, Stage},
        state::{Context, DesignItem, State, TRUNK, parse_json},
        version::CURRENT,
    },
    text::json::{self, Node},
};

pub fn initial_phase() -> Value {
    json!({"started": false, "completed": false, "completed_at": null})
}

fn initial_workflow() -> Value {
    json!({
        "prompt": {
            "started": false, "completed": false, "started_at": null, "completed_at": null,
            "output_files": [],
        },
        "planning": {"started": false, "completed": false, "completed_at": null, "approved": false},
        "design": {
            "started": false, "completed": false, "completed_at": null,
            "items": [], "current_item": null,
        },
        "engineering": initial_phase(),
        "build": initial_phase(),
    })
}

pub fn initial_state(title: Option<&str>) -> String {
    let mut trunk = json!({"status": "none", "workflow": initial_workflow()});
    if let Some(title) = title {
        trunk["display_name"] = json!(title);
    }
    let state = json!({
        "initialized": true,
        "version": CURRENT,
        "active_context": TRUNK,
        "trunk": trunk,
        "branches": {},
        "last_handoff": null,
        "last_handoff_transition": null,
    });
    format!("{state:#}\n")
}

/// Returns `text` with the context `new` added or updated, and made the active context.
pub fn write_context(
    text: &str,
    new: &Context,
    overlay: &FileOverlay,
    transition: &str,
    now: &str,
) -> Result<String> {
    let (root, editor) = (parse_json(text)?, JsonEditor::new(text)?);
    let state = State::read(&root, &new.notes_dir)?;
    let Some(old) = state.get(&new.key) else {
        add_branch(&editor, &root, new, now)?;
        return write_context(&editor.finish(), new, overlay, transition, now);
    };
    editor.set(&new.json_path(), "status", &json!(new.status.to_string()))?;
    for stage in Stage::ALL {
        let path = [new.json_path(), vec!["workflow", stage.name()]].concat();
        let (before, after, phase) = (old.flags(stage), new.flags(stage), root.get_path(&path));
        let get = |key| phase?.get(key);
        let set = |key, value| editor.set(&path, key, &value);
        if before != after {
            set("started", json!(after.started))?;
            set("completed", json!(after.completed))?;
        }
        if before.started != after.started && get("started_at").is_some() {
            set("started_at", json!(after.started.then_some(now)))?;
        }
        let has_toggled = before.completed != after.completed;
        let has_just_ended = after.completed && (has_toggled || old.status.stage() == Some(stage));
        let has_no_time = get("completed_at").and_then(Node::as_scalar).is_none_or(str::is_empty);
        if has_toggled || has_just_ended && has_no_time {
            set("completed_at", json!(after.completed.then_some(now)))?;
        }
        let lists_no_files = get("output_files").is_none_or(|files| files.items().is_empty());
        match stage {
            Stage::Prompt if has_just_ended && lists_no_files => {
                let files = [DISCOVERY_BRIEF, DISCOVERY_DATA].into_iter();
                set("output_files", files.filter(|it| overlay.exists(&new.file(it))).collect())?;
            }
            Stage::Planning if has_just_ended || has_toggled => {
                set("approved", json!(after.completed))?
            }
            Stage::Design => {
                let is_null = get("items").is_some_and(|it| matches!(it.value, json::Value::Null));
                if is_null && !new.items.is_empty() {
                    set("items", json!([]))?;
                }
                write_queue(&editor, &path, old, new)?;
            }
            _ => {}
        }
    }
    editor.set(&[], "active_context", &json!(new.key))?;
    editor.set(&[], "last_handoff", &json!(now))?;
    editor.set(&[], "last_handoff_transition", &json!(transition))?;
    Ok(editor.finish())
}

fn add_branch(editor: &JsonEditor, root: &Node, new: &Context, now: &str) -> Result<()> {
    // `branches` may be null, and then cannot take a member.
    if root.get("branches").is_some_and(|branches| branches.members().is_empty()) {
        editor.set(&[], "branches", &json!({}))?;
    }
    let branch = json!({
        "display_name": new.display_name,
        "created_from": new.created_from,
        "created_at": now,
        "purpose": new.purpose,
        "status": "none",
        "workflow": initial_workflow(),
    });
    editor.append_key(&["branches"], &new.key, &branch)
}

fn item_json(item: &DesignItem) -> Value {
    json!({
        "name": item.name,
        "display_name": item.display_name,
        "status": item.progress.name(),
        "plan_tasks": item.tasks,
        "spec_file": item.spec_file,
        "flagged_reason": item.reason,
    })
}

/// Edits the design queue at `path`. An existing item keeps its position and any unknown fields.
fn write_queue(editor: &JsonEditor, path: &[&str], old: &Context, new: &Context) -> Result<()> {
    for (index, old_item) in old.items.iter().enumerate().rev() {
        let Some(new_item) = new.items.iter().find(|item| item.span == old_item.span) else {
            editor.remove_item(path, "items", index)?;
            continue;
        };
        let (index, before) = (index.to_string(), item_json(old_item));
        for (key, value) in item_json(new_item).as_object().into_iter().flatten() {
            if before[key] != *value {
                editor.set(&[path, &["items", &index]].concat(), key, value)?;
            }
        }
    }
    for item in new.items.iter().filter(|item| item.span.is_empty()) {
        editor.push(path, "items", &item_json(item))?;
    }
    if old.current_item != new.current_item {
        editor.set(path, "current_item", &json!(new.current_item))?;
    }
    if old.plan_digest != new.plan_digest {
        editor.set(path, "plan_digest", &json!(new.plan_digest))?;
    }
    Ok(())
}

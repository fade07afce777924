//! Writes a context into the state. Only the values that differ are touched.

use anyhow::{Context as _, Result, anyhow};
use serde_json::{Value, json};

use crate::{
    actions::FileOverlay,
    edit::JsonEditor,
    formats::phase::{
        stage::{DISCOVERY_BRIEF, DISCOVERY_DATA, Stage},
        state::{Context, DesignItem, State, TRUNK},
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
            "started": false,
            "completed": false,
            "started_at": null,
            "completed_at": null,
            "output_files": [],
        },
        "planning": {"started": false, "completed": false, "completed_at": null, "approved": false},
        "design": {
            "started": false,
            "completed": false,
            "completed_at": null,
            "items": [],
            "current_item": null,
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

pub fn parse(text: &str) -> Result<Node> {
    json::parse(text).map_err(|error| anyhow!("{}", error.message))
}

pub fn write_context(
    text: &str,
    new: &Context,
    overlay: &FileOverlay,
    transition: &str,
    now: &str,
) -> Result<String> {
    let (root, editor) = (parse(text)?, JsonEditor::new(text)?);
    let state = State::read(&root, &new.notes_dir)?;
    let Some(old) = state.get(&new.key) else {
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
        editor.append_key(&["branches"], &new.key, &branch)?;
        return write_context(&editor.finish(), new, overlay, transition, now);
    };
    let (home, node) = (new.json_path(), new.node(&root).context("the context is not there")?);
    editor.set(&home, "status", &json!(new.status.name()))?;
    for stage in Stage::ALL {
        let path = [&home[..], &["workflow", stage.name()]].concat();
        let (was, is, phase) = (old.flags(stage), new.flags(stage), root.get_path(&path));
        let set = |key, value| editor.set(&path, key, &value);
        let time = |is_set: bool| json!(is_set.then_some(now));
        let is_timed = |key| phase.is_some_and(|phase| !phase.get_str(key).is_empty());
        if was != is {
            set("started", json!(is.started))?;
            set("completed", json!(is.completed))?;
        }
        if was.started != is.started && phase.and_then(|phase| phase.get("started_at")).is_some() {
            set("started_at", time(is.started))?;
        }
        let has_just_ended = is.completed && (!was.completed || old.status.stage() == Some(stage));
        if was.completed != is.completed || has_just_ended && !is_timed("completed_at") {
            set("completed_at", time(is.completed))?;
        }
        match stage {
            Stage::Prompt
                if has_just_ended
                    && phase.is_none_or(|it| it.get_array("output_files").is_empty()) =>
            {
                let files = [DISCOVERY_BRIEF, DISCOVERY_DATA].into_iter();
                set(
                    "output_files",
                    files.filter(|name| overlay.exists(&new.file(name))).collect(),
                )?;
            }
            Stage::Planning if has_just_ended || was.completed != is.completed => {
                set("approved", json!(is.completed))?
            }
            Stage::Design => write_queue(&editor, &path, node, old, new)?,
            _ => {}
        }
    }
    editor.set(&[], "active_context", &json!(new.key))?;
    editor.set(&[], "last_handoff", &json!(now))?;
    editor.set(&[], "last_handoff_transition", &json!(transition))?;
    Ok(editor.finish())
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

/// An item that stays keeps its place and the fields that we do not know.
fn write_queue(
    editor: &JsonEditor,
    path: &[&str],
    node: &Node,
    old: &Context,
    new: &Context,
) -> Result<()> {
    for (index, was) in old.items.iter().enumerate().rev() {
        let Some(is) = new.items.iter().find(|item| item.span == was.span) else {
            editor.remove_item(path, "items", index)?;
            continue;
        };
        let (index, before) = (index.to_string(), item_json(was));
        let path = [path, &["items", &index]].concat();
        for (key, value) in item_json(is).as_object().into_iter().flatten() {
            if before[key] != *value {
                editor.set(&path, key, value)?;
            }
        }
    }
    let is_null = |items: &Node| matches!(items.value, json::Value::Null);
    if !new.items.is_empty() && node.get_path(&["workflow", "design", "items"]).is_some_and(is_null)
    {
        editor.set(path, "items", &json!([]))?;
    }
    for item in new.items.iter().filter(|item| item.span.is_empty()) {
        editor.push(path, "items", &item_json(item))?;
    }
    let values = [
        ("current_item", &old.current_item, &new.current_item),
        ("plan_digest", &old.plan_digest, &new.plan_digest),
    ];
    values
        .iter()
        .filter(|(_, was, is)| was != is)
        .try_for_each(|(key, _, is)| editor.set(path, key, &json!(is)))
}

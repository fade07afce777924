//! Adds a note, or what `advance --from` gives, to the lists of an execution handoff.

use anyhow::{Context, Result, anyhow, bail, ensure};
use itertools::Itertools;
use serde_json::{Map, Value, json};

use super::starter;
use crate::{
    actions::{ActionContext, PlanResult, note, note::Note, options::NoteCategory, prose},
    edit::{Change, JsonEditor},
    formats::execution::{
        plan::{self, Progress},
        template::{CONTEXT, DECISIONS, FIXES, KEYS, LOG, METADATA, PLAN, RULES, STATE},
    },
    model::{Importance, Property, Schema},
    text::{
        json::{self, Node},
        phrase::join_list,
    },
    workspace::Entry,
};
pub fn add_note(handoff: Entry, root: &Node, note: &Note) -> PlanResult {
    let text = &note.text;
    let (key, item) = match note.category {
        Some(NoteCategory::Tried) => (FIXES, json!(text)),
        Some(NoteCategory::Decision) => (DECISIONS, json!(text)),
        Some(NoteCategory::Constraint) => (RULES, json!(text)),
        Some(NoteCategory::Question) => ("risks", json!(format!("Open question: {text}"))),
        None => (CONTEXT, json!(text)),
    };
    let (path, old) = (handoff.path().clone(), handoff.main_document().text.clone());
    let editor = JsonEditor::new(&old)?;
    push_new(&editor, root, key, &item)?;
    let new = editor.finish();
    let new = if new == old { new } else { starter::update(&new)? };
    Ok(note::report(Change::Edit { path, old, new }, key))
}

/// Returns the properties of the objects in the list `key`, or nothing for a list of texts.
fn item_properties(key: &str) -> &'static [Property] {
    match KEYS.iter().find(|it| it.name == key).and_then(|it| it.schema.child(key)) {
        Some(Schema::Object(properties)) => properties,
        _ => &[],
    }
}

/// Returns an item for the list `key`. A text stands for an object with that as its first key.
pub fn complete_item(key: &str, item: &Value) -> Value {
    let properties = item_properties(key);
    let (Some(first), false) = (properties.first(), item.is_object()) else { return item.clone() };
    let expected = properties.iter().filter(|it| it.importance == Importance::Expected);
    let mut members: Map<_, _> = expected.map(|it| (it.name.to_owned(), json!(""))).collect();
    members.shift_insert(0, first.name.to_owned(), item.clone());
    members.into()
}

/// Appends an item unless the list has it.
fn push_new(editor: &JsonEditor, root: &Node, key: &str, item: &Value) -> Result<()> {
    let item = complete_item(key, item);
    let name = item_properties(key).first().map_or("", |it| it.name);
    let values = |node: &Node| {
        node.walk().filter_map(|(_, it)| it.as_scalar().map(str::to_owned)).collect_vec()
    };
    let given = json::parse(&item.to_string()).map_err(|error| anyhow!("{}", error.message))?;
    let is_same = |known: &Node| {
        plan::entry_text(known, name) == plan::entry_text(&given, name)
            && values(&given).iter().all(|it| it.is_empty() || values(known).contains(it))
    };
    if root.get_array(key).iter().any(is_same) { Ok(()) } else { editor.push(&[], key, &item) }
}

/// Returns `text` with what `--from` gives: a text replaces the old one, and a list is added to.
pub fn add_given(ctx: &ActionContext, text: &str) -> Result<String> {
    let Some(given) = prose::input_object(ctx)? else { return Ok(text.to_owned()) };
    let root = json::parse(text).map_err(|error| anyhow!("{}", error.message))?;
    let editor = JsonEditor::new(text)?;
    let keys = KEYS.iter().filter(|key| ![METADATA, STATE].contains(&key.name));
    for (name, value) in given.iter().filter(|(_, value)| !value.is_null()) {
        let Some(key) = keys.clone().find(|key| key.name == name) else {
            bail!(
                "`advance` does not take `{name}` in --from; the valid keys are {}",
                join_list(keys.map(|it| it.name), "and")
            );
        };
        let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        match (&key.schema, root.get_str(name)) {
            _ if name == PLAN => add_steps(&editor, &root, items)?,
            (Schema::Array(_), _) => {
                items.iter().try_for_each(|item| push_new(&editor, &root, name, item))?
            }
            (_, old) => {
                ensure!(value.is_string(), "`{name}` in --from must be a string");
                // The log keeps the old words, which git may not have.
                if !old.is_empty() && !plan::is_placeholder(old) && value != old {
                    let item = format!("The {name} until {}", ctx.now.date());
                    editor.push(
                        &[],
                        LOG,
                        &json!({"status": "done", "item": item, "notes": old}),
                    )?;
                }
                editor.set(&[], name, value)?;
            }
        }
    }
    Ok(editor.finish())
}

/// Appends the steps that are not open in the plan already. Each gets the next free id.
pub fn add_steps(editor: &JsonEditor, root: &Node, given: &[Value]) -> Result<()> {
    let steps = plan::parse_steps(root);
    let mut ids = steps.iter().map(|step| step.id.clone()).collect_vec();
    for item in given {
        let last_id = ids.iter().filter_map(|id| id.parse().ok()).fold(ids.len(), usize::max);
        let step = normalize_step((last_id + 1, item.clone()));
        let title = step["title"]
            .as_str()
            .filter(|it| !it.is_empty())
            .context("a step in --from has no title")?;
        if item.is_string() && steps.iter().any(|it| it.title == title && !it.is_done()) {
            continue;
        }
        let id = step["step_id"].to_string().trim_matches('"').to_owned();
        ensure!(
            !ids.contains(&id),
            "the plan has a step {id} already; leave out `step_id` to add a new one"
        );
        ids.push(id);
        editor.push(&[STATE], Progress::Pending.state_key(), &step["title"])?;
        editor.push(&[], PLAN, &step)?;
    }
    Ok(())
}

/// Adds the missing keys to a step, which may be given as just a title.
pub fn normalize_step((number, given): (usize, Value)) -> Value {
    let mut step = json!({
        "step_id": number, "title": "", "goal": "", "depends_on": [], "files": [], "notes": "",
    });
    match given {
        Value::Object(members) => members.into_iter().for_each(|(key, value)| step[key] = value),
        title => step["title"] = title,
    }
    step
}

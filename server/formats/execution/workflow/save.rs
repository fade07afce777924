//! Writes a new execution handoff from the author's input and facts from git.

use anyhow::{Result, ensure};
use rustc_hash::FxHashSet;
use serde_json::{Map, Value, json};

use super::{
    additions::{complete_item, normalize_step},
    exists,
    session::new_items,
    starter, summarize,
};
use crate::{
    actions::{
        ActionContext, Plan, PlanResult, fail,
        file_names::{Numbering, branch_variant, unique_path},
        prose,
        session_changes::{SessionChanges, UNKNOWN_STATUS},
        session_notes::{NoteKind, SessionNotes},
    },
    edit::Change,
    formats::execution::{
        plan::{Progress, is_placeholder},
        template::{FILES, KEYS, LOG, METADATA, PLAN, STARTER, STATE, TEMPLATE},
    },
    git::ChangeKind,
    model::Schema,
    text::{self, path::RepoPath, word::find_similar},
};

const PATH: &str = "handoff/execution-handoff.json";

pub fn run(ctx: &ActionContext) -> PlanResult {
    let (workspace, path) = (ctx.workspace, RepoPath::new(PATH));
    let path = branch_variant(workspace, &path, true)?.unwrap_or(path);
    let old = workspace.entry_for(&path);
    ctx.offer_session()?;
    let session = SessionChanges::since_handoff(workspace, old)?.with_edits(ctx);
    let handoff = build_handoff(ctx, &session, &path)?;
    let mut changes = Vec::new();
    if workspace.repo.work_tree.exists(&path) {
        let Some(old) = old else {
            fail!("{path} exists but is not an execution handoff; move or delete it first");
        };
        let stem = format!("execution-handoff_{}", old.date.unwrap_or(ctx.now.date()));
        let archive = RepoPath::new("handoff/archive");
        let to = unique_path(workspace, &archive, &stem, "json", Numbering::PerFolder);
        ctx.note(format!("the previous handoff is kept as {to}"));
        changes.push(Change::Move { from: path.clone(), to });
    }
    add_quality_notes(ctx, &handoff, &session);
    let [done, partial, remaining] =
        Progress::ALL.map(|it| items(&handoff[STATE][it.state_key()]).len());
    let count = format!("{} files", session.uncommitted.len());
    let report = format!(
        "Handoff saved to {path}\n- Objective: {}\n- Done: {done} items | Partial: \
         {partial} items | Remaining: {remaining} items\n\
         - Execution plan: {} steps\n- Branch: {} | Uncommitted: {}\n\n\
         Next session: paste the starter_prompt or use handoff take-over",
        summarize(handoff["objective"].as_str().unwrap_or("not written yet"), 300),
        items(&handoff[PLAN]).len(),
        workspace.repo.branch.as_deref().unwrap_or("none"),
        if session.is_status_known() { &count } else { UNKNOWN_STATUS },
    );
    changes.push(Change::Create { path: path.clone(), text: format!("{handoff:#}\n") });
    Ok(Plan::new(&path, report).with_changes(changes))
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn strings_for<'a>(list: &'a Value, key: &'a str) -> impl Iterator<Item = &'a str> {
    items(list).iter().filter_map(move |item| item[key].as_str())
}

fn placeholder(key: &str) -> Value {
    json!(TEMPLATE.section_index(key).map(|spec| TEMPLATE.sections[spec].placeholder()))
}

/// Builds the JSON, with the schema's keys in order and then any keys that the author added.
fn build_handoff(ctx: &ActionContext, session: &SessionChanges, path: &RepoPath) -> Result<Value> {
    let mut given = prose::input_object(ctx)?.cloned().unwrap_or_default();
    given.retain(|_, value| !value.is_null());
    let names = || KEYS.iter().map(|key| key.name);
    for key in given.keys().filter(|key| !names().any(|name| name == *key)) {
        let hint = find_similar(key, names()).map(|similar| format!("; did you mean `{similar}`?"));
        ctx.note(format!("`{key}` is not in the schema, but was kept{}", hint.unwrap_or_default()));
    }
    if let Some(title) = ctx.request.title() {
        let is_consistent = given.get("objective").is_none_or(|objective| objective == title);
        ensure!(is_consistent, "the title argument differs from `objective` in --from; give one");
        given.insert("objective".to_owned(), json!(title));
    }
    add_session_notes(ctx, &mut given);
    let mut handoff = Map::new();
    for key in KEYS {
        let value = match (key.name, given.shift_remove(key.name), &key.schema) {
            (METADATA, value, _) => build_metadata(ctx, session, value),
            (PLAN, Some(Value::Array(steps)), _) => (1..).zip(steps).map(normalize_step).collect(),
            (PLAN, None, _) => json!([normalize_step((1, placeholder(PLAN)))]),
            (FILES, None, _) => merge_modified_files(session, Vec::new()),
            (FILES, Some(Value::Array(files)), _) => merge_modified_files(session, files),
            (STATE, None, _) => json!({}),
            (name, Some(Value::Array(items)), Schema::Array(_)) => {
                items.iter().map(|item| complete_item(name, item)).collect()
            }
            (_, Some(value), _) => value,
            (_, None, Schema::Array(_)) => json!([]),
            (name, None, _) => placeholder(name),
        };
        handoff.insert(key.name.to_owned(), value);
    }
    handoff.extend(given);
    let mut handoff = Value::Object(handoff);
    fill_state_lists(&mut handoff);
    if handoff[STARTER] == placeholder(STARTER)
        && let Ok(root) = text::json::parse(&handoff.to_string())
        && let Some(prompt) = starter::derive(&root, path)
    {
        handoff[STARTER] = json!(prompt);
    }
    Ok(handoff)
}

fn add_session_notes(ctx: &ActionContext, given: &mut Map<String, Value>) {
    let notes = SessionNotes::new(ctx, None);
    if let Some(goal) = notes.lines(NoteKind::Goal, "").pop() {
        given.entry("objective").or_insert(json!(goal));
    }
    for (key, item) in new_items(&notes, &Value::Object(given.clone())) {
        if let Value::Array(list) = given.entry(key).or_insert(json!([])) {
            list.push(item);
        }
    }
}

fn build_metadata(ctx: &ActionContext, session: &SessionChanges, given: Option<Value>) -> Value {
    let head = session.head.as_ref().map(|head| format!("{} {}", head.short_id(), head.subject));
    let files = session.uncommitted_rows().into_iter().map(|row| row.path).collect();
    let mut metadata = json!({
        "created_at": ctx.timestamp(),
        "branch": ctx.workspace.repo.branch.as_deref().unwrap_or(""),
        "uncommitted_changes": if session.is_status_known() { files } else { json!([UNKNOWN_STATUS]) },
        "last_commit": head.unwrap_or_default(),
    });
    match ctx.workspace.repo.stashes() {
        Ok(stashes) if stashes.is_empty() => {}
        Ok(stashes) => {
            metadata["stashes"] =
                stashes.iter().map(|it| format!("{}: {}", it.name, it.message)).collect()
        }
        Err(error) => ctx.note(format!("the stashes could not be read: {error:#}")),
    }
    for (key, value) in given.iter().filter_map(Value::as_object).flatten() {
        match metadata.get(key) {
            Some(computed) if computed != value => {
                ctx.note(format!("`{key}` in --from was ignored, because it is set automatically"))
            }
            _ => metadata[key] = value.clone(),
        }
    }
    metadata
}

fn merge_modified_files(session: &SessionChanges, given: Vec<Value>) -> Value {
    let entry =
        |file: Value| if file.is_string() { json!({"file": file, "changes": ""}) } else { file };
    let mut files: Vec<_> = given.into_iter().map(entry).collect();
    for row in session.changed_rows() {
        if !files.iter().any(|file| file["file"] == row.path) {
            files.push(json!({"file": row.path, "changes": row.change}));
        }
    }
    files.into()
}

/// Adds the missing lists to `current_state`. If no progress is given, every step is not started.
fn fill_state_lists(handoff: &mut Value) {
    let titles = strings_for(&handoff[PLAN], "title").filter(|title| !is_placeholder(title));
    let (titles, has_log) = (titles.collect::<Value>(), !items(&handoff[LOG]).is_empty());
    let Some(state) = handoff[STATE].as_object_mut() else { return };
    let not_started = if state.is_empty() && !has_log { titles } else { json!([]) };
    for (list, items) in Progress::ALL.into_iter().zip([json!([]), json!([]), not_started]) {
        state.entry(list.state_key()).or_insert(items);
    }
}

/// Warns about listed files that do not exist and about repeated titles, which no rule checks.
fn add_quality_notes(ctx: &ActionContext, handoff: &Value, session: &SessionChanges) {
    for file in strings_for(&handoff[FILES], "file") {
        if session.changed.get(file) != Some(&ChangeKind::Deleted) && !exists(ctx.workspace, file) {
            ctx.note(format!("modified_files names {file}, which does not exist"));
        }
    }
    let mut seen = FxHashSet::default();
    for title in strings_for(&handoff[PLAN], "title").filter(|it| !seen.insert(it.to_lowercase())) {
        ctx.note(format!("two steps are called \"{title}\"; merge them"));
    }
}

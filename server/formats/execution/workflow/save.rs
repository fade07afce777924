//! Writes the whole schema, with what git knows.

use anyhow::Result;
use serde_json::{Map, Value, json};

use super::state_counts;
use crate::{
    actions::{
        ActionContext, Plan, PlanResult, fail, file_names, prose,
        session::{Session, UNKNOWN_STATUS},
    },
    edit::Change,
    formats::execution::{
        plan,
        template::{KEYS, LOG, METADATA, PLAN, STATE, TEMPLATE},
    },
    git::ChangeKind,
    model::Schema,
    text::{self, path::RepoPath, phrase::truncate, word::find_similar},
};

const PATH: &str = "handoff/execution-handoff.json";

pub fn save(ctx: &ActionContext) -> PlanResult {
    let (workspace, path) = (ctx.workspace, RepoPath::new(PATH));
    let old = workspace.entry_for(&path);
    let session = Session::since_handoff(workspace, old)?;
    let handoff = build_handoff(ctx, &session)?;
    let text = format!("{handoff:#}\n");

    let mut changes = Vec::new();
    if workspace.repo.work_tree.exists(&path) {
        if old.is_none() {
            fail!("{PATH} is there already, and is no execution handoff; move it away first");
        }
        let stem =
            format!("execution-handoff_{}", old.and_then(|old| old.date).unwrap_or(ctx.now.date()));
        let to = file_names::unique_path(
            workspace,
            &RepoPath::new("handoff/archive"),
            &stem,
            "json",
            file_names::Numbering::PerFolder,
        );
        ctx.note(format!("the handoff before it is kept as {to}"));
        changes.push(Change::Move { from: path.clone(), to });
    }
    add_quality_notes(ctx, &handoff, &session);
    let [done, partial, remaining] =
        text::json::parse(&text).map_or([0; 3], |root| state_counts(&root));
    let objective = handoff["objective"].as_str().filter(|objective| !is_placeholder(objective));
    let report = format!(
        "Handoff saved to {PATH}\n- Objective: {}\n- Done: {done} items | Partial: \
         {partial} items | Remaining: {remaining} items\n\
         - Execution plan: {} steps\n- Branch: {} | Uncommitted: {}\n\n\
         Next session: paste the starter_prompt or use handoff take-over",
        objective.map_or("not written yet".to_owned(), |objective| truncate(objective, 300)),
        handoff[PLAN].as_array().map_or(0, Vec::len),
        workspace.repo.branch.as_deref().unwrap_or("none"),
        if session.is_status_known() {
            format!("{} files", session.uncommitted.len())
        } else {
            UNKNOWN_STATUS.to_owned()
        },
    );
    changes.push(Change::Create { path: path.clone(), text });
    Ok(Plan::new(&path, report).with_changes(changes))
}

fn is_placeholder(text: &str) -> bool {
    text.starts_with("<!--")
}

fn placeholder(key: &str) -> Value {
    json!(TEMPLATE.section_index(key).map(|spec| TEMPLATE.sections[spec].placeholder()))
}

/// The schema's keys in their order, then the author's own.
fn build_handoff(ctx: &ActionContext, session: &Session) -> Result<Value> {
    let mut given = prose::input_object(ctx)?.cloned().unwrap_or_default();
    given.retain(|_, value| !value.is_null());
    let names = || KEYS.iter().map(|key| key.name);
    for key in given.keys().filter(|key| !names().any(|name| name == *key)) {
        ctx.note(match find_similar(key, names()) {
            Some(near) => {
                format!("`{key}` is not in the schema, and was kept; did you mean `{near}`?")
            }
            None => format!("`{key}` is not in the schema, and was kept"),
        });
    }
    if let Some(title) = ctx.request.title() {
        anyhow::ensure!(
            given.get("objective").is_none_or(|given| given == title),
            "the title is the objective, and --from gives another"
        );
        given.insert("objective".to_owned(), json!(title));
    }
    let mut handoff = Map::new();
    for key in KEYS {
        let value = match (key.name, given.shift_remove(key.name), &key.schema) {
            (METADATA, own, _) => build_metadata(ctx, session, own),
            (PLAN, Some(Value::Array(steps)), _) => (1..).zip(steps).map(normalize_step).collect(),
            (PLAN, None, _) => json!([normalize_step((1, placeholder(PLAN)))]),
            ("modified_files", None, _) => merge_modified_files(session, Vec::new()),
            ("modified_files", Some(Value::Array(files)), _) => {
                merge_modified_files(session, files)
            }
            (STATE, None, _) => json!({}),
            (_, Some(value), _) => value,
            (_, None, Schema::Array(_)) => json!([]),
            (name, None, _) => placeholder(name),
        };
        handoff.insert(key.name.to_owned(), value);
    }
    handoff.extend(given);
    let mut handoff = Value::Object(handoff);
    fill_derived_fields(&mut handoff);
    Ok(handoff)
}

fn build_metadata(ctx: &ActionContext, session: &Session, given: Option<Value>) -> Value {
    let last_commit =
        session.head.as_ref().map(|head| format!("{} {}", head.short_id(), head.subject));
    let mut metadata = json!({
        "created_at": ctx.timestamp(),
        "branch": ctx.workspace.repo.branch.as_deref().unwrap_or(""),
        "uncommitted_changes": session.uncommitted_rows().into_iter().map(|row| row.path).collect::<Vec<_>>(),
        "last_commit": last_commit.unwrap_or_default(),
    });
    if !session.is_status_known() {
        metadata["uncommitted_changes"] = json!([UNKNOWN_STATUS]);
    }
    for (key, value) in given.iter().filter_map(Value::as_object).flatten() {
        match metadata.get(key) {
            Some(own) if own != value => ctx.note(format!(
                "`{key}` comes from the clock and git, so the one in --from was not used"
            )),
            _ => metadata[key] = value.clone(),
        }
    }
    metadata
}

/// A step may be given as its title alone.
fn normalize_step((number, given): (usize, Value)) -> Value {
    let mut step = json!({
        "step_id": number,
        "title": "",
        "goal": "",
        "depends_on": [],
        "files": [],
        "notes": "",
    });
    match given {
        Value::Object(members) => members.into_iter().for_each(|(key, value)| step[key] = value),
        title => step["title"] = title,
    }
    step
}

fn merge_modified_files(session: &Session, given: Vec<Value>) -> Value {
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

/// Fills in what follows from the author's own words.
fn fill_derived_fields(handoff: &mut Value) {
    let titles =
        handoff[PLAN].as_array().into_iter().flatten().filter_map(|step| step["title"].as_str());
    let titles: Vec<_> = titles.filter(|title| !is_placeholder(title)).map(str::to_owned).collect();
    let has_progress = handoff[LOG].as_array().is_some_and(|log| !log.is_empty());
    if let Some(state) = handoff[STATE].as_object_mut() {
        let not_started =
            if state.is_empty() && !has_progress { titles.clone() } else { Vec::new() };
        for (list, items) in
            [("done", Vec::new()), ("partial", Vec::new()), ("not_started", not_started)]
        {
            state.entry(list).or_insert(json!(items));
        }
    }
    let root = text::json::parse(&handoff.to_string()).ok();
    let first = root
        .as_ref()
        .and_then(plan::next_step)
        .map(|step| step.title)
        .filter(|title| !is_placeholder(title));
    if let (Some(objective), Some(first), true) = (
        handoff["objective"].as_str().filter(|o| !is_placeholder(o)),
        first,
        handoff["starter_prompt"] == placeholder("starter_prompt"),
    ) {
        let rules = handoff["next_session_rules"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(Value::as_str);
        let lines = [format!("Objective: {objective}"), format!("Start with: {first}")]
            .into_iter()
            .chain(rules.map(|rule| format!("Rule: {rule}")));
        handoff["starter_prompt"] =
            json!(lines.chain([format!("Details: {PATH}")]).collect::<Vec<_>>().join("\n"));
    }
}

/// The checks that no rule makes.
fn add_quality_notes(ctx: &ActionContext, handoff: &Value, session: &Session) {
    let each = |list: &str, key: &'static str| {
        handoff[list].as_array().into_iter().flatten().filter_map(move |item| item[key].as_str())
    };
    for file in each("modified_files", "file")
        .filter(|file| session.changed.get(*file) != Some(&ChangeKind::Deleted))
    {
        if !RepoPath::default()
            .join(file)
            .is_some_and(|path| ctx.workspace.repo.work_tree.exists(&path))
        {
            ctx.note(format!("modified_files names {file}, which does not exist"));
        }
    }
    let mut seen = rustc_hash::FxHashSet::default();
    for title in each(PLAN, "title").filter(|title| !seen.insert(title.to_lowercase())) {
        ctx.note(format!("two steps are called \"{title}\"; merge them"));
    }
}

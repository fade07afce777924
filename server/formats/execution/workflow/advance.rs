//! Records the progress of a step.

use anyhow::{Context, Result, anyhow, ensure};
use itertools::Itertools;
use serde_json::json;

use super::{additions, session::new_items, starter};
use crate::{
    actions::{
        ActionContext, Plan, PlanError, PlanResult, Question, fail, options::AdvanceOptions,
        session_changes::SessionChanges, session_notes::SessionNotes,
    },
    edit::{Change, JsonEditor, Splice, apply},
    formats::execution::{
        plan::{self, Progress, Step},
        template::{FILES, FINISHED, LOG, METADATA, PLAN, STARTER, STATE},
    },
    text::{
        json::{self, Node, Value},
        path::RepoPath,
        phrase::{join_list, truncate},
    },
    workspace::Entry,
};

pub fn run(ctx: &ActionContext, handoff: Entry, options: &AdvanceOptions) -> PlanResult {
    let (path, root) = (handoff.path(), super::validated_root(handoff)?);
    ctx.allow_only_flags(
        &["--step", "--status", "--note", "--from"],
        "advancing an execution handoff",
    )?;
    let old = &handoff.main_document().text;
    let has_additions = ctx.session().is_some() || options.from.is_some();
    if has_additions && options.step.is_none() && options.status.is_none() && options.note.is_none()
    {
        let new = add_updates(ctx, old, handoff).with_context(|| format!("cannot edit {path}"))?;
        if new == *old {
            return Ok(Plan::new(path, "There is nothing new to add."));
        }
        let change = Change::Edit { path: path.clone(), old: old.clone(), new };
        return Ok(Plan::new(path, format!("Updated {path}")).with_changes(vec![change]));
    }
    let status = options.status.as_deref().map(parse_status).transpose()?;
    // A note without other flags is a remark on the current step, and does not complete it.
    let is_only_note = options.note.is_some() && options.step.is_none() && status.is_none();
    let step = match &options.step {
        Some(id) => find_step(root, id)?,
        None => match plan::next_step(root) {
            Ok(step) => step,
            Err(reason) if is_only_note => {
                fail!("{reason} Use --step to say which step the note is about");
            }
            Err(reason) if plan::parse_steps(root).iter().all(Step::is_done) => {
                return Ok(Plan::new(path, reason));
            }
            Err(reason) => fail!("{reason}"),
        },
    };
    let id = &step.id;
    if plan::is_placeholder(step.title) {
        fail!("step {id} of {path} is not written yet; give it a title first");
    }
    let progress = status.unwrap_or(if is_only_note { step.progress() } else { Progress::Done });
    if progress != Progress::Pending && !confirm_order(ctx, &step, progress)? {
        return Ok(Plan::declined(path, "Nothing was changed."));
    }
    let (mut new, mut changes) = (old.clone(), Vec::new());
    if step.progress() != progress || options.note.is_some() || has_additions {
        new = record_progress(old, &step, progress, options.note.as_deref())
            .and_then(|text| add_updates(ctx, &text, handoff))
            .with_context(|| format!("cannot edit {path}"))?;
        changes.push(Change::Edit { path: path.clone(), old: old.clone(), new: new.clone() });
    }
    let root =
        json::parse(&new).map_err(|error| anyhow!("cannot edit {path}: {}", error.message))?;
    let next = match plan::next_step(&root) {
        Ok(next) => format!("Next is step {}: {}", next.id, truncate(next.title, 200)),
        Err(reason) => super::describe_end(&root, reason),
    };
    let report = format!("Step {id} is {progress}: {}\n{next}", truncate(step.title, 200));
    Ok(Plan::new(path, report).with_changes(changes))
}

/// Returns whether the step's dependencies are done, or else whether the user wants to go on.
fn confirm_order(ctx: &ActionContext, step: &Step, new: Progress) -> Result<bool, PlanError> {
    let unmet = step.unmet_dependencies();
    if unmet.is_empty() {
        return Ok(true);
    }
    let (id, unmet) = (&step.id, join_list(unmet, "and"));
    let text = format!("Step {id} depends on unfinished steps: {unmet}. Mark it {new} anyway?");
    let question = Question::new("dependencies", text).with_option("anyway", "Yes, mark it");
    Ok(ctx.ask(question.with_option("stop", "No, change nothing"))? == "anyway")
}

fn parse_status(word: &str) -> Result<Progress> {
    word.parse()
        .map_err(|_| anyhow!("`{word}` is not a valid step status; use done, partial or pending"))
}

fn find_step<'a>(root: &'a Node, id: &str) -> Result<Step<'a>> {
    let mut steps = plan::parse_steps(root);
    let ids = join_list(steps.iter().map(|step| &step.id), "and");
    steps.retain(|step| step.id == id);
    ensure!(steps.len() < 2, "several steps have the id {id}; give each step a unique id");
    steps.pop().with_context(|| format!("step {id} does not exist; the steps are {ids}"))
}

/// Moves the step to its new list in `current_state`, in the author's wording, and logs the change.
fn record_progress(text: &str, step: &Step, new: Progress, note: Option<&str>) -> Result<String> {
    let editor = JsonEditor::new(text)?;
    let mut lists = [step.progress()].into_iter().chain(Progress::ALL);
    let reworded =
        || [Progress::Partial, Progress::Pending].into_iter().find_map(|it| step.find_reworded(it));
    match lists.find_map(|list| step.find_in(list)).or_else(reworded) {
        Some(entry) if entry.list == new => {}
        Some(entry) => {
            editor.remove_item(&[STATE], entry.list.state_key(), entry.index)?;
            editor.push(&[STATE], new.state_key(), &json!(entry.text))?;
        }
        None => editor.push(&[STATE], new.state_key(), &json!(step.title))?,
    }
    let is_number = step.node.get("step_id").is_none_or(|id| matches!(id.value, Value::Number(_)));
    let id = if is_number { serde_json::from_str(&step.id)? } else { json!(step.id) };
    let (status, notes) = (new.to_string(), note.unwrap_or_default());
    let entry = json!({"status": status, "item": step.title, "notes": notes, "step_id": id});
    editor.push(&[], LOG, &entry)?;
    Ok(editor.finish())
}

/// Adds the text of `--from` and what the session did, and brings the starter prompt up to date.
fn add_updates(ctx: &ActionContext, text: &str, handoff: Entry) -> Result<String> {
    let text = add_session(ctx, &additions::add_given(ctx, text)?, handoff)?;
    let editor = JsonEditor::new(&text)?;
    if handoff.is_declared_finished() {
        editor.remove_key(&[METADATA], FINISHED)?;
        ctx.note("the work was finished, and is now open again");
    }
    let text = editor.finish();
    let has_new_prompt = ctx.request.prose().is_some_and(|given| given[STARTER].is_string());
    if has_new_prompt { Ok(text) } else { starter::update(&text) }
}

/// Adds what the session did: its changed files and, if the user asked for them, its notes.
fn add_session(ctx: &ActionContext, text: &str, handoff: Entry) -> Result<String> {
    let mut text = update_modified_files(ctx, text, handoff)?;
    if ctx.session().is_none() {
        return Ok(text);
    }
    let notes = SessionNotes::new(ctx, handoff.json().map(|root| root.get_str("objective")));
    for task in &notes.done_tasks {
        let root = json::parse(&text).map_err(|error| anyhow!("{}", error.message))?;
        if let Some(step) =
            plan::parse_steps(&root).iter().find(|it| it.title == task && !it.is_done())
        {
            text = record_progress(&text, step, Progress::Done, None)?;
        }
    }
    let (editor, known) =
        (JsonEditor::new(&text)?, json::parse_lossy(text.trim_start_matches('\u{feff}'))?);
    let (steps, others): (Vec<_>, Vec<_>) =
        new_items(&notes, &known).into_iter().partition(|(key, _)| *key == PLAN);
    let root = json::parse(&text).map_err(|error| anyhow!("{}", error.message))?;
    additions::add_steps(&editor, &root, &steps.into_iter().map(|(_, title)| title).collect_vec())?;
    others.iter().try_for_each(|(key, item)| editor.push(&[], key, item))?;
    Ok(editor.finish())
}

/// Adds the files that changed since the handoff was written. A generated entry whose file no
/// longer exists becomes "deleted". An entry that the author wrote is left alone.
fn update_modified_files(ctx: &ActionContext, text: &str, handoff: Entry) -> Result<String> {
    let root = json::parse(text).map_err(|error| anyhow!("{}", error.message))?;
    let (files, work_tree) = (root.get_array(FILES), &handoff.workspace.repo.work_tree);
    let mark_deleted = |file: &Node| {
        let (changes, path) =
            (file.get("changes")?, RepoPath::default().join(file.get_str("file"))?);
        let is_outdated =
            matches!(changes.as_scalar()?, "added" | "modified") && work_tree.is_deleted(&path);
        is_outdated.then(|| Splice::replace(changes.span.clone(), "\"deleted\""))
    };
    let deletions: Vec<_> = files.iter().filter_map(mark_deleted).collect();
    let editor = JsonEditor::new(&apply(text, &deletions))?;
    for row in SessionChanges::since_handoff(handoff.workspace, Some(handoff))?
        .with_edits(ctx)
        .changed_rows()
    {
        if files.iter().all(|file| plan::entry_text(file, "file") != row.path) {
            editor.push(&[], FILES, &json!({"file": row.path, "changes": row.change}))?;
        }
    }
    Ok(editor.finish())
}

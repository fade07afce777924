//! Records how far a step has come.

use anyhow::{Context, Result, anyhow};
use serde_json::json;

use crate::{
    actions::{
        ActionContext, Plan, PlanResult, Question, fail, options::AdvanceOptions, session::Session,
    },
    edit::{Change, JsonEditor, Splice, apply},
    formats::execution::{
        plan::{self, Progress, Step},
        template::{LOG, STATE},
    },
    text::{
        json::{self, Node},
        path::RepoPath,
        phrase::{join_list, truncate},
    },
    workspace::Entry,
};

pub fn advance(
    ctx: &ActionContext,
    handoff: Entry,
    root: &Node,
    options: &AdvanceOptions,
) -> PlanResult {
    ctx.allow_only_flags(&["--step", "--status", "--note"], "advancing an execution handoff")?;
    let path = handoff.path();
    let named = |word| {
        Progress::parse(word).with_context(|| {
            format!("`{word}` is no status of a step; give done, partial or pending")
        })
    };
    let status = options.status.as_deref().map(named).transpose()?;
    let is_note_alone = options.note.is_some() && options.step.is_none() && status.is_none();
    let step = match &options.step {
        Some(id) => find_step(root, id)?,
        None => match plan::next_step(root) {
            Some(step) => step,
            None if is_note_alone => {
                let advice = "Give --step to say which step the note is about";
                fail!("{} {advice}", plan::no_step_reason(root));
            }
            None if plan::parse_steps(root)
                .iter()
                .all(|step| step.progress(root) == Progress::Done) =>
            {
                return Ok(Plan::new(path, plan::no_step_reason(root)));
            }
            None => return Err(anyhow!("{}", plan::no_step_reason(root)).into()),
        },
    };
    if step.title.starts_with("<!--") {
        fail!("step {} of {path} is not written yet; give it a title first", step.id);
    }
    // A note alone is a remark on the step in hand, which stays as it is.
    let progress =
        status.unwrap_or(if is_note_alone { step.progress(root) } else { Progress::Done });
    let waits_for = step.unmet_dependencies(root);
    if progress != Progress::Pending && !waits_for.is_empty() {
        let text = format!(
            "Step {} depends on step {}, which is not done. Mark it {} all the same?",
            step.id,
            join_list(waits_for, "and"),
            progress.name()
        );
        if ctx.ask(
            Question::new("dependencies", text)
                .with_option("anyway", "Yes, mark it")
                .with_option("stop", "No, change nothing"),
        )? == "stop"
        {
            return Ok(Plan::new(path, "Nothing was changed."));
        }
    }
    let old = handoff.main_document().text.clone();
    let is_news = step.progress(root) != progress || options.note.is_some();
    let new = if is_news {
        record_progress(&old, root, &step, progress, options.note.as_deref())
            .and_then(|text| update_modified_files(&text, root, handoff))
            .with_context(|| format!("cannot edit {path}"))?
    } else {
        old.clone()
    };

    let now =
        json::parse(&new).map_err(|error| anyhow!("cannot edit {path}: {}", error.message))?;
    let next = plan::next_step(&now).map_or(plan::no_step_reason(&now).to_owned(), |next| {
        format!("Next is step {}: {}", next.id, truncate(next.title, 200))
    });
    let report =
        format!("Step {} is {}: {}\n{next}", step.id, progress.name(), truncate(step.title, 200));
    Ok(Plan::new(path, report).with_changes(
        is_news.then(|| Change::Edit { path: path.clone(), old, new }).into_iter().collect(),
    ))
}

fn find_step<'a>(root: &'a Node, id: &str) -> Result<Step<'a>> {
    let (mut with_id, others): (Vec<_>, Vec<_>) =
        plan::parse_steps(root).into_iter().partition(|step| step.id == id);
    anyhow::ensure!(with_id.len() < 2, "several steps have the id {id}; give each its own");
    with_id.pop().with_context(|| {
        format!(
            "there is no step {id}; the steps are {}",
            join_list(others.iter().map(|step| &step.id), "and")
        )
    })
}

/// The step's item moves to its new list in the author's own wording, and the log gets an entry.
fn record_progress(
    text: &str,
    root: &Node,
    step: &Step,
    progress: Progress,
    note: Option<&str>,
) -> Result<String> {
    let editor = JsonEditor::new(text)?;
    let found = |list: Progress| {
        let items = root
            .get(STATE)
            .map_or(&[][..], |state| state.get_array(list.state_key()))
            .iter()
            .enumerate();
        items
            .filter_map(|(index, item)| Some((list, index, item.as_scalar()?)))
            .find(|(.., item)| step.matches_title(item))
    };
    let item = [step.progress(root)].into_iter().chain(Progress::ALL).find_map(found);
    if item.is_none_or(|(list, ..)| list != progress) {
        item.map(|(list, index, _)| editor.remove_item(&[STATE], list.state_key(), index))
            .transpose()?;
        editor.push(
            &[STATE],
            progress.state_key(),
            &json!(item.map_or(step.title, |(.., words)| words)),
        )?;
    }
    let is_number =
        matches!(step.node.get("step_id").map(|id| &id.value), None | Some(json::Value::Number(_)));
    let id = if is_number { serde_json::from_str(&step.id)? } else { json!(step.id) };
    editor.push(
        &[],
        LOG,
        &json!({
            "status": progress.name(),
            "item": step.title,
            "notes": note.unwrap_or(""),
            "step_id": id,
        }),
    )?;
    Ok(editor.finish())
}

/// Adds the files that have changed since it was written, and that it does not list. Those that we
/// listed and that have been deleted since say so.
fn update_modified_files(text: &str, root: &Node, handoff: Entry) -> Result<String> {
    let now = json::parse(text).map_err(|error| anyhow!("{}", error.message))?;
    let is_ours = |file: &&Node| matches!(file.get_str("changes"), "added" | "modified");
    let is_gone = |file: &&Node| {
        RepoPath::default()
            .join(file.get_str("file"))
            .is_some_and(|path| !handoff.workspace.repo.work_tree.exists(&path))
    };
    let gone = now
        .get_array("modified_files")
        .iter()
        .filter(is_ours)
        .filter(is_gone)
        .filter_map(|file| file.get("changes"));
    let deletions: Vec<_> =
        gone.map(|changes| Splice::replace(changes.span.clone(), "\"deleted\"")).collect();
    let editor = JsonEditor::new(&apply(text, &deletions))?;
    let is_listed = |path: &str| {
        root.get_array("modified_files")
            .iter()
            .any(|file| file.as_scalar().unwrap_or(file.get_str("file")) == path)
    };
    for row in Session::since_handoff(handoff.workspace, Some(handoff))?.changed_rows() {
        if !is_listed(&row.path) {
            editor.push(
                &[],
                "modified_files",
                &json!({"file": row.path, "changes": row.change}),
            )?;
        }
    }
    Ok(editor.finish())
}

//! Transition 0: a new branch of the workflow, or a switch to one that is there.

use anyhow::{Context as _, Result, ensure};
use serde_json::json;

use super::{PhaseEditor, overview};
use crate::{
    actions::{PlanError, PlanResult, Question, fail, options::BranchOptions},
    edit::JsonEditor,
    formats::phase::{
        stage::Stage,
        state::{Context, State},
    },
    text::phrase::{collapse_whitespace, join_list},
};

const MAX_KEY_BYTES: usize = 100;

/// In kebab case.
fn branch_key(name: &str) -> Result<String> {
    let key = collapse_whitespace(&name.to_lowercase().replace(['_', '-'], " ")).replace(' ', "-");
    ensure!(
        !key.is_empty()
            && key.len() <= MAX_KEY_BYTES
            && key.chars().all(|c| c.is_alphanumeric() || c == '-'),
        "`{name}` cannot name a branch; use up to {MAX_KEY_BYTES} letters, digits, spaces and hyphens"
    );
    Ok(key)
}

fn find_context<'a>(state: &'a State, name: &str) -> Result<&'a Context> {
    state.get(name).or_else(|| state.get(&branch_key(name).ok()?)).with_context(|| {
        let keys = join_list(state.contexts.iter().map(|context| &context.key), "and");
        format!("there is no context `{name}`; there are {keys}")
    })
}

pub fn run(mut editor: PhaseEditor, state: &State, options: &BranchOptions) -> PlanResult {
    let ctx = editor.ctx;
    if options.switch {
        ctx.allow_only_flags(&["--name", "--switch"], "switching")?;
        return switch(editor, state, options.name.as_deref());
    }
    ctx.allow_only_flags(&["--name", "--purpose", "--parent"], "a branch")?;
    let given = |value: &Option<String>, id, text: &str| -> Result<String, PlanError> {
        let value = value.clone().filter(|value| !value.trim().is_empty());
        Ok(collapse_whitespace(&value.map_or_else(|| ctx.ask(Question::new(id, text)), Ok)?))
    };
    let name = given(&options.name, "name", "What is the branch called?")?;
    let key = branch_key(&name)?;
    if state.contexts.iter().any(|context| context.key.eq_ignore_ascii_case(&key)) {
        fail!(
            "there is a context `{key}` already; pick a different name, or go to it with --switch"
        );
    }
    let parent = match &options.parent {
        Some(parent) => find_context(state, parent)?,
        None => editor.resolve_active(state)?,
    };
    let context = Context {
        purpose: Some(given(
            &options.purpose,
            "purpose",
            "What is this branch to accomplish, in a sentence?",
        )?),
        display_name: name,
        created_from: Some(parent.key.clone()),
        ..Context::new(&key, &parent.notes_dir)
    };
    if editor.overlay.list(&context.folder()).is_empty() {
        editor.overlay.write(&context.file(".gitkeep"), String::new())?;
    }
    editor.record(&context, "branch_creation")?;
    editor.messages.push(format!(
        "{} is active, with its files in {}/",
        context.description(),
        context.folder()
    ));
    let (name, skill) = (&context.display_name, Stage::Prompt.skill());
    editor.finish(
        None,
        &format!(
            "Branch **{name}** created. Run {skill} to define what this branch will accomplish."
        ),
    )
}

fn switch(mut editor: PhaseEditor, state: &State, name: Option<&str>) -> PlanResult {
    let context = match name {
        Some(name) => find_context(state, name)?,
        None => editor.ask_context(state, "No context was named.")?,
    };
    let json_editor = JsonEditor::new(&editor.read_text()?)?;
    json_editor.set(&[], "active_context", &json!(context.key))?;
    editor.overlay.write(&editor.path, json_editor.finish())?;
    editor.messages.push(format!("{} is active.", context.description()));
    let next = overview::next_step(&editor.overlay, context);
    editor.finish(None, &next)
}

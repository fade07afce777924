//! Creates a branch of the workflow, or switches to an existing context.

use anyhow::{Context as _, Result, ensure};
use serde_json::json;

use super::{PhaseEditor, overview};
use crate::{
    actions::{PlanResult, Question, fail, options::BranchOptions},
    edit::JsonEditor,
    formats::phase::{
        stage::Stage,
        state::{Context, State},
    },
    text::phrase::{collapse_whitespace, join_list},
};

const MAX_KEY_BYTES: usize = 100;

/// Converts a name to a key in kebab case.
fn branch_key(name: &str) -> Result<String> {
    let key = collapse_whitespace(&name.to_lowercase().replace(['_', '-'], " ")).replace(' ', "-");
    let is_allowed = |c: char| c.is_alphanumeric() || c == '-';
    ensure!(
        (1..=MAX_KEY_BYTES).contains(&key.len()) && key.chars().all(is_allowed),
        "`{name}` is not a valid branch name; use up to {MAX_KEY_BYTES} letters, digits, spaces and hyphens"
    );
    Ok(key)
}

fn find_context<'a>(state: &'a State, name: &str) -> Result<&'a Context> {
    state.get(name).or_else(|| state.get(&branch_key(name).ok()?)).with_context(|| {
        let keys = join_list(state.contexts.iter().map(|context| &context.key), "and");
        format!("the state file has no branch called `{name}`; it has {keys}")
    })
}

pub fn run(mut editor: PhaseEditor, state: &State, options: &BranchOptions) -> PlanResult {
    let ctx = editor.ctx;
    if options.switch {
        ctx.allow_only_flags(&["--name", "--switch"], "switching contexts")?;
        return switch(editor, state, options.name.as_deref());
    }
    ctx.allow_only_flags(&["--name", "--purpose", "--parent"], "creating a branch")?;
    let given_or_ask = |value: &Option<String>, id, text: &str| match value {
        Some(value) if !value.trim().is_empty() => Ok(collapse_whitespace(value)),
        _ => ctx.ask(Question::new(id, text)).map(|answer| collapse_whitespace(&answer)),
    };
    let name = given_or_ask(&options.name, "name", "What is the branch called?")?;
    let key = branch_key(&name)?;
    if state.contexts.iter().any(|context| context.key.eq_ignore_ascii_case(&key)) {
        fail!("context `{key}` already exists; choose another name, or use --switch");
    }
    let parent = match &options.parent {
        Some(parent) => find_context(state, parent)?,
        None => editor.resolve_active(state)?,
    };
    let question = "In one sentence, what should this branch accomplish?";
    let context = Context {
        purpose: Some(given_or_ask(&options.purpose, "purpose", question)?),
        display_name: name.clone(),
        created_from: Some(parent.key.clone()),
        ..Context::new(&key, &parent.notes_dir)
    };
    let (folder, skill) = (context.folder(), Stage::Prompt.skill());
    editor.keep_folder(&folder)?;
    editor.save_context(&context, "branch_creation")?;
    let description = context.description();
    editor.messages.push(format!("{description} is active, with its files in {folder}/"));
    let advice = format!("Run {skill} to define what this branch will accomplish.");
    editor.finish(&format!("Branch **{name}** created. {advice}"))
}

fn switch(mut editor: PhaseEditor, state: &State, name: Option<&str>) -> PlanResult {
    let context = match name {
        Some(name) => find_context(state, name)?,
        None => editor.ask_context(state, "No context name was given.")?,
    };
    let json_editor = JsonEditor::new(&editor.read_text()?)?;
    json_editor.set(&[], "active_context", &json!(context.key))?;
    editor.overlay.write(&editor.path, json_editor.finish())?;
    editor.messages.push(format!("{} is active.", context.description()));
    overview::finish_with_next_step(editor, context)
}

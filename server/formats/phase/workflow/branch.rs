//! Transition 0: a new branch of the workflow, or a switch to one that is there.

use anyhow::{Context as _, Result, anyhow, ensure};
use serde_json::json;

use super::{
    super::{
        stage::Stage,
        state::{Context, State},
    },
    Sitting, overview,
};
use crate::{
    actions::{Planned, Question, Stop},
    edit::JsonEditor,
    text::phrase::{listed, unwrapped},
};

const MAX_KEY_BYTES: usize = 100;

/// In kebab case.
fn key_of(name: &str) -> Result<String> {
    let key = unwrapped(&name.to_lowercase().replace(['_', '-'], " ")).replace(' ', "-");
    ensure!(
        !key.is_empty()
            && key.len() <= MAX_KEY_BYTES
            && key.chars().all(|c| c.is_alphanumeric() || c == '-'),
        "`{name}` cannot name a branch; use up to {MAX_KEY_BYTES} letters, digits, spaces and hyphens"
    );
    Ok(key)
}

fn find<'a>(state: &'a State, name: &str) -> Result<&'a Context> {
    state.get(name).or_else(|| state.get(&key_of(name).ok()?)).with_context(|| {
        let keys = listed(state.contexts.iter().map(|context| &context.key), "and");
        format!("there is no context `{name}`; there are {keys}")
    })
}

pub fn branch(mut sitting: Sitting, state: &State) -> Planned {
    let (situation, arguments) = (sitting.situation, sitting.situation.arguments);
    if arguments.switch {
        situation.takes_only(&["--name", "--switch"], "switching")?;
        return switch(sitting, state);
    }
    situation.takes_only(&["--name", "--purpose"], "a branch")?;
    let given = |value: &Option<String>, id, text: &str| -> Result<String, Stop> {
        let value = value.clone().filter(|value| !value.trim().is_empty());
        Ok(unwrapped(&value.map_or_else(|| situation.ask(Question::new(id, text)), Ok)?))
    };
    let name = given(&arguments.name, "name", "What is the branch called?")?;
    let key = key_of(&name)?;
    if state.contexts.iter().any(|context| context.key.eq_ignore_ascii_case(&key)) {
        return Err(anyhow!(
            "there is a context `{key}` already; pick a different name, or go to it with --switch"
        )
        .into());
    }
    let parent = match &arguments.parent_context {
        Some(parent) => find(state, parent)?,
        None => sitting.active(state)?,
    };
    let context = Context {
        purpose: Some(given(
            &arguments.purpose,
            "purpose",
            "What is this branch to accomplish, in a sentence?",
        )?),
        display_name: name,
        created_from: Some(parent.key.clone()),
        ..Context::new(&key, &parent.notes)
    };
    if sitting.desk.list(&context.folder()).is_empty() {
        sitting.desk.write(&context.file(".gitkeep"), String::new())?;
    }
    sitting.record(&context, "branch_creation")?;
    sitting.lines.push(format!(
        "{} is active, with its files in {}/",
        context.description(),
        context.folder()
    ));
    let (name, skill) = (&context.display_name, Stage::Prompt.skill());
    sitting.finish(
        None,
        &format!(
            "Branch **{name}** created. Run {skill} to define what this branch will accomplish."
        ),
    )
}

fn switch(mut sitting: Sitting, state: &State) -> Planned {
    let context = match &sitting.situation.arguments.name {
        Some(name) => find(state, name)?,
        None => sitting.ask_context(state, "No context was named.")?,
    };
    let editor = JsonEditor::new(&sitting.text()?)?;
    editor.set(&[], "active_context", &json!(context.key))?;
    sitting.desk.write(&sitting.path, editor.finish())?;
    sitting.lines.push(format!("{} is active.", context.description()));
    let next = overview::next(&sitting.desk, context);
    sitting.finish(None, &next)
}

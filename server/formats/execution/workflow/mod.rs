//! Implements the actions on an execution handoff.

mod additions;
mod advance;
mod load;
mod save;
mod session;
mod starter;

use anyhow::{Result, bail, ensure};
use serde_json::json;

use super::{
    Execution,
    plan::{self, Progress},
    template::{FINISHED, KEYS, METADATA},
};
use crate::{
    actions::{
        Action, ActionContext, EditorAction, PlanError, PlanResult, Request, Workflow,
        archive::Archive, note::Note, options::GenerateOptions,
    },
    edit::{Change, JsonEditor},
    model::Importance,
    text::{
        json::Node,
        path::RepoPath,
        phrase::{join_list, join_truncated, truncate},
    },
    workspace::{Entry, Workspace},
};

impl Workflow for Execution {
    fn editor_actions(&self, handoff: Entry, offset: usize) -> Vec<EditorAction> {
        let Some(root) = handoff.json() else { return Vec::new() };
        let at_cursor =
            plan::parse_steps(root).into_iter().find(|it| it.node.span.contains(&offset));
        let Some(step) = at_cursor.or_else(|| plan::next_step(root).ok()) else {
            return Vec::new();
        };
        let to_action = |status: Progress| {
            let flags = json!({"step": step.id, "status": status.to_string()});
            EditorAction::new(format!("Mark step {} {status}", step.id), Action::Advance, flags)
        };
        Progress::ALL.into_iter().filter(|it| *it != step.progress()).map(to_action).collect()
    }

    fn generate(&self, ctx: &ActionContext, _options: &GenerateOptions) -> PlanResult {
        ctx.allow_only_flags(&["--title", "--from"], "an execution handoff")?;
        save::run(ctx)
    }

    fn add_note(&self, _ctx: &ActionContext, handoff: Entry, note: &Note) -> PlanResult {
        additions::add_note(handoff, validated_root(handoff)?, note)
    }

    fn finish(&self, ctx: &ActionContext, handoff: Entry) -> Result<Vec<Change>, PlanError> {
        validated_root(handoff)?;
        let (path, old) = (handoff.path().clone(), handoff.main_document().text.clone());
        let editor = JsonEditor::new(&old)?;
        editor.set(&[METADATA], FINISHED, &json!(ctx.now.date().to_string()))?;
        Ok(vec![Change::Edit { path, new: editor.finish(), old }])
    }

    fn archive(&self, handoffs: &[Entry], archive: &mut Archive) -> Result<()> {
        handoffs.iter().try_for_each(|handoff| archive.add(*handoff))
    }

    fn plan_action(&self, ctx: &ActionContext, handoff: Entry) -> PlanResult {
        match ctx.request {
            Request::Advance(options) => advance::run(ctx, handoff, options),
            _ => load::run(ctx, handoff),
        }
    }
}

/// Returns the parsed JSON. Fails instead of guessing if it is invalid or lacks a required key.
fn validated_root(handoff: Entry<'_>) -> Result<&Node> {
    let (document, path) = (handoff.handoff().main_document(), handoff.path());
    let root = match &document.outline.json {
        Some(Ok(root)) => root,
        Some(Err(error)) => {
            let (line, column) = document.line_and_column(error.offset);
            bail!("{path}:{line}:{column} is not valid JSON: {}", error.message)
        }
        None => bail!("{path} is not JSON"),
    };
    let required = KEYS.iter().filter(|key| key.importance == Importance::Required);
    let unusable =
        required.filter(|key| root.get(key.name).is_none_or(|it| !key.schema.accepts(it)));
    let unusable = join_list(unusable.map(|key| format!("`{}`", key.name)), "or");
    ensure!(unusable.is_empty(), "{path} has no valid {unusable}; run `handoff check` for details");
    Ok(root)
}

/// Returns `text` cut to `limit` characters, or a remark if it is still a placeholder.
fn summarize(text: &str, limit: usize) -> String {
    if plan::is_placeholder(text) { "not written yet".to_owned() } else { truncate(text, limit) }
}

fn exists(workspace: &Workspace, path: &str) -> bool {
    RepoPath::default().join(path).is_some_and(|path| workspace.repo.work_tree.exists(&path))
}

/// Adds to the `reason` why no step is next what is left to do.
fn describe_end(root: &Node, reason: &str) -> String {
    let unplanned = plan::unplanned_items(root);
    let items =
        join_truncated(unplanned.iter().map(|item| format!("\"{}\"", truncate(item, 80))), 3);
    if plan::is_complete(root) {
        format!("{reason} `handoff finish` ends the work, and `handoff advance --from` adds steps.")
    } else if unplanned.is_empty() {
        reason.to_owned()
    } else {
        format!("{reason} `current_state` still lists work that no step covers: {items}.")
    }
}

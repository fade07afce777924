//! The actions on an execution handoff.

mod advance;
mod load;
mod save;

use anyhow::{Result, bail, ensure};
use serde_json::json;

use super::{
    Execution,
    plan::{self, Progress},
    template::{KEYS, STATE},
};
use crate::{
    actions::{
        Action, ActionContext, EditorAction, PlanResult, Request, Workflow,
        options::GenerateOptions,
    },
    model::{Importance, Property},
    text::{json::Node, phrase::join_list},
    workspace::Entry,
};

impl Workflow for Execution {
    fn editor_actions(&self, handoff: Entry, offset: usize) -> Vec<EditorAction> {
        let Some(root) = handoff.json() else { return Vec::new() };
        let here =
            plan::parse_steps(root).into_iter().find(|step| step.node.span.contains(&offset));
        let Some(step) = here.or_else(|| plan::next_step(root)) else { return Vec::new() };
        let others = Progress::ALL.into_iter().filter(|progress| *progress != step.progress(root));
        let offer = |name| {
            EditorAction::new(
                format!("Mark step {} {name}", step.id),
                Action::Advance,
                json!({"step": step.id, "status": name}),
            )
        };
        others.map(|progress| offer(progress.name())).collect()
    }

    fn generate(&self, ctx: &ActionContext, _options: &GenerateOptions) -> PlanResult {
        ctx.allow_only_flags(&["--title", "--from"], "an execution handoff")?;
        save::save(ctx)
    }

    fn plan_action(&self, ctx: &ActionContext, handoff: Entry) -> PlanResult {
        let root = validated_root(handoff)?;
        match ctx.request {
            Request::Advance(options) => advance::advance(ctx, handoff, root, options),
            _ => load::load(ctx, handoff, root),
        }
    }
}

/// Nothing is guessed from a file that does not parse, or lacks what loading needs.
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
    let is_unusable =
        |key: &&Property| root.get(key.name).is_none_or(|node| !key.schema.accepts(node));
    let lacking: Vec<_> = KEYS
        .iter()
        .filter(|key| key.importance == Importance::Required)
        .filter(is_unusable)
        .map(|key| format!("`{}`", key.name))
        .collect();
    ensure!(
        lacking.is_empty(),
        "{path} has no usable {}; `handoff check` says more",
        join_list(lacking, "or")
    );
    Ok(root)
}

/// How many items are done, partial and not started.
fn state_counts(root: &Node) -> [usize; 3] {
    ["done", "partial", "not_started"]
        .map(|list| root.get(STATE).map_or(0, |state| state.get_array(list).len()))
}

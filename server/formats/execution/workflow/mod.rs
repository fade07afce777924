//! The actions on an execution handoff.

mod advance;
mod load;
mod save;

use anyhow::{Result, bail, ensure};

use serde_json::json;

use super::{
    Execution, NAME,
    plan::{self, Progress},
    template::{KEYS, STATE},
};
use crate::{
    actions::{Action, Offer, Planned, Situation, Workflow},
    model::{Key, Weight},
    text::{json::Node, phrase::listed},
    workspace::Entry,
};

impl Workflow for Execution {
    fn format(&self) -> &'static str {
        NAME
    }

    fn offers(&self, handoff: Entry, offset: usize) -> Vec<Offer> {
        let Some(root) = handoff.json() else { return Vec::new() };
        let here = plan::steps(root).into_iter().find(|step| step.node.span.contains(&offset));
        let Some(step) = here.or_else(|| plan::next(root)) else { return Vec::new() };
        let others = Progress::ALL.into_iter().filter(|progress| *progress != step.progress(root));
        let offer = |name| {
            Offer::new(
                format!("Mark step {} {name}", step.id),
                Action::Advance,
                json!({"step": step.id, "status": name}),
            )
        };
        others.map(|progress| offer(progress.name())).collect()
    }

    fn generate(&self, situation: &Situation) -> Planned {
        situation.takes_only(&["--title", "--from"], "an execution handoff")?;
        save::save(situation)
    }

    fn act(&self, action: Action, situation: &Situation, handoff: Entry) -> Planned {
        match action {
            Action::TakeOver => load::load(situation, handoff, loadable(handoff)?),
            _ => advance::advance(situation, handoff, loadable(handoff)?),
        }
    }
}

/// Nothing is guessed from a file that does not parse, or lacks what loading needs.
fn loadable(handoff: Entry<'_>) -> Result<&Node> {
    let (document, path) = (handoff.handoff().first(), handoff.path());
    let root = match &document.outline.json {
        Some(Ok(root)) => root,
        Some(Err(error)) => {
            let (line, column) = document.line_and_column(error.offset);
            bail!("{path}:{line}:{column} is not valid JSON: {}", error.message)
        }
        None => bail!("{path} is not JSON"),
    };
    let is_unusable = |key: &&Key| root.get(key.name).is_none_or(|node| !key.shape.admits(node));
    let lacking: Vec<_> = KEYS
        .iter()
        .filter(|key| key.weight == Weight::Essential)
        .filter(is_unusable)
        .map(|key| format!("`{}`", key.name))
        .collect();
    ensure!(
        lacking.is_empty(),
        "{path} has no usable {}; `handoff check` says more",
        listed(lacking, "or")
    );
    Ok(root)
}

/// How many items are done, partial and not started.
fn counts(root: &Node) -> [usize; 3] {
    ["done", "partial", "not_started"]
        .map(|list| root.get(STATE).map_or(0, |state| state.list(list).len()))
}

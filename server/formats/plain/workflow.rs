//! A plain handoff can be taken over, which writes nothing.

use super::Plain;
use crate::{
    actions::{Action, ActionContext, PlanResult, Workflow, briefing},
    model::Format,
    workspace::Entry,
};

impl Workflow for Plain {
    fn format(&self) -> &'static str {
        self.name()
    }

    fn supported_actions(&self) -> &'static [Action] {
        &[Action::TakeOver]
    }

    fn plan_action(&self, _action: Action, ctx: &ActionContext, handoff: Entry) -> PlanResult {
        briefing::take_over(ctx, handoff, find_companion(handoff))
    }

    fn brief(&self, ctx: &ActionContext, handoff: Entry) -> PlanResult {
        briefing::brief(ctx, "", handoff, find_companion(handoff))
    }
}

/// GSD writes two files at once, and each has something that the other lacks.
fn find_companion(handoff: Entry) -> Option<Entry> {
    handoff.workspace.entries().find(|it| handoff.is_twin_of(it))
}

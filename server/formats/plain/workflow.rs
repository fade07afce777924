//! A plain handoff can be taken over, which writes nothing.

use super::Plain;
use crate::{
    actions::{ActionContext, PlanResult, Workflow, briefing, fail, options::GenerateOptions},
    workspace::Entry,
};

impl Workflow for Plain {
    fn generate(&self, _ctx: &ActionContext, _options: &GenerateOptions) -> PlanResult {
        fail!("there is no template for plain handoffs")
    }

    fn plan_action(&self, ctx: &ActionContext, handoff: Entry) -> PlanResult {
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

//! Routes each action on a chain handoff to the module that plans it.

mod archive;
mod close;
mod closing_commit;
mod generate;
mod lineage;
mod listed_files;
mod render;
mod split;

use serde_json::json;

use super::Chain;
use crate::{
    actions::{
        Action, ActionContext, EditorAction, PlanResult, Request, Workflow, briefing,
        options::GenerateOptions,
    },
    model::HandoffKind,
    workspace::Entry,
};

impl Workflow for Chain {
    fn editor_actions(&self, handoff: Entry, _offset: usize) -> Vec<EditorAction> {
        let is_tip = handoff.kind == HandoffKind::Regular && handoff.children().next().is_none();
        let offer = |title: &str, action| EditorAction::new(title, action, json!({}));
        let mut actions = Vec::new();
        if is_tip {
            actions.push(offer("Advance: write the next handoff", Action::Advance));
            actions.push(offer("Close the session", Action::Close));
        }
        actions.push(offer("Archive this chain", Action::Archive));
        actions
    }

    fn generate(&self, ctx: &ActionContext, options: &GenerateOptions) -> PlanResult {
        let flags = ["--title", "--parent", "--from", "--tag", "--status"];
        ctx.allow_only_flags(&flags, "a chain handoff")?;
        let parent = ctx.request.parent().map(|path| ctx.resolve_handoff(&path)).transpose()?;
        generate::write_handoff(ctx, parent, options.status.as_deref())
    }

    fn plan_action(&self, ctx: &ActionContext, handoff: Entry) -> PlanResult {
        match ctx.request {
            Request::Advance(options) => {
                ctx.allow_only_flags(&["--title", "--from", "--status"], "advancing a chain")?;
                generate::write_handoff(ctx, Some(handoff), options.status.as_deref())
            }
            Request::Close(options) => close::close(ctx, handoff, options),
            Request::Archive(_) => archive::archive(ctx, handoff),
            Request::Split(_) => split::split(ctx, handoff),
            _ => take_over(ctx, handoff),
        }
    }
}

fn take_over(ctx: &ActionContext, handoff: Entry) -> PlanResult {
    let plans =
        ctx.workspace.entries().filter(|it| it.kind == HandoffKind::Companion && *it != handoff);
    for plan in plans.filter(|plan| plan.is_same_chain(&handoff) && plan.seq() == handoff.seq()) {
        ctx.note(format!("this handoff has a plan: {}", plan.path()));
    }
    briefing::take_over(ctx, handoff, handoff.valid_parent())
}

//! The actions on a chain.

mod archive;
mod close;
mod closing_commit;
mod generate;
mod lineage;
mod listed_files;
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
        let offers = [
            ("Advance: write the next handoff", Action::Advance, is_tip),
            ("Close the session", Action::Close, is_tip),
            ("Archive this chain", Action::Archive, true),
        ];
        offers
            .into_iter()
            .filter(|(.., applies)| *applies)
            .map(|(title, action, _)| EditorAction::new(title, action, json!({})))
            .collect()
    }

    fn generate(&self, ctx: &ActionContext, options: &GenerateOptions) -> PlanResult {
        ctx.allow_only_flags(
            &["--title", "--parent", "--from", "--tag", "--status"],
            "a chain handoff",
        )?;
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
    let is_its_plan = |other: &Entry| {
        other.kind == HandoffKind::Companion
            && other.is_same_chain(&handoff)
            && other.seq() == handoff.seq()
            && *other != handoff
    };
    for plan in ctx.workspace.entries().filter(is_its_plan) {
        ctx.note(format!("a plan goes with it: {}", plan.path()));
    }
    briefing::take_over(ctx, handoff, handoff.valid_parent())
}

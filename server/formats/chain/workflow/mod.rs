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
    actions::{Action, ActionContext, EditorAction, PlanResult, Workflow, briefing},
    model::{Format, HandoffKind},
    workspace::Entry,
};

impl Workflow for Chain {
    fn format(&self) -> &'static str {
        self.name()
    }

    fn supported_actions(&self) -> &'static [Action] {
        &[Action::TakeOver, Action::Advance, Action::Close, Action::Archive, Action::Split]
    }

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

    fn generate(&self, ctx: &ActionContext) -> PlanResult {
        ctx.allow_only_flags(
            &["--title", "--parent", "--from", "--tag", "--status"],
            "a chain handoff",
        )?;
        let parent =
            ctx.arguments.parent.as_ref().map(|path| ctx.resolve_handoff(path)).transpose()?;
        generate::write_handoff(ctx, parent)
    }

    fn plan_action(&self, action: Action, ctx: &ActionContext, handoff: Entry) -> PlanResult {
        match action {
            Action::TakeOver => take_over(ctx, handoff),
            Action::Close => close::close(ctx, handoff),
            Action::Archive => archive::archive(ctx, handoff),
            Action::Split => split::split(ctx, handoff),
            _ => {
                ctx.allow_only_flags(&["--title", "--from", "--status"], "advancing a chain")?;
                generate::write_handoff(ctx, Some(handoff))
            }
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

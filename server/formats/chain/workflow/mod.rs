//! Routes each action on a chain handoff to the module that plans it.

mod close;
mod closing_commit;
mod confirm_close;
mod generate;
mod lineage;
mod listed_files;
mod quick_start;
mod render;
mod split;

use serde_json::json;

use super::{Chain, template::STATUSES};
use crate::{
    actions::{
        Action, ActionContext, EditorAction, PlanError, PlanResult, Request, Workflow, briefing,
        finish, options::GenerateOptions,
    },
    edit::{Change, Splice},
    model::HandoffKind,
    text::{regex, shift_span},
    workspace::Entry,
};

impl Workflow for Chain {
    fn writes_next_handoff(&self) -> bool {
        true
    }

    fn editor_actions(&self, handoff: Entry, _offset: usize) -> Vec<EditorAction> {
        let is_tip = handoff.kind == HandoffKind::Regular && handoff.children().next().is_none();
        let offer = |title: &str, action| EditorAction::new(title, action, json!({}));
        let mut actions = Vec::new();
        if is_tip {
            actions.push(offer("Advance: write the next handoff", Action::Advance));
            actions.push(offer("Close the session", Action::Close));
        }
        actions
    }

    fn generate(&self, ctx: &ActionContext, options: &GenerateOptions) -> PlanResult {
        let flags = ["--title", "--parent", "--from", "--tag", "--status"];
        ctx.allow_only_flags(&flags, "a chain handoff")?;
        let parent = ctx.request.parent().map(|path| ctx.resolve_handoff(&path)).transpose()?;
        generate::write_handoff(ctx, parent, options.status.as_deref())
    }

    fn finish(&self, ctx: &ActionContext, handoff: Entry) -> Result<Vec<Change>, PlanError> {
        let [completed, ..] = STATUSES;
        // Only the keyword is replaced, so that a remark after it is kept.
        let status = handoff.field("status").and_then(|field| {
            let keyword = regex!(r"(?i-u)in[ _-]progress|blocked").find(&field.value.value)?;
            Some(Splice::replace(
                shift_span(keyword.range(), field.value.location.span.start),
                completed,
            ))
        });
        Ok(vec![finish::add_mark(ctx, &handoff, Vec::from_iter(status))?])
    }

    fn plan_action(&self, ctx: &ActionContext, handoff: Entry) -> PlanResult {
        match ctx.request {
            Request::Advance(options) => {
                ctx.allow_only_flags(&["--title", "--from", "--status"], "advancing a chain")?;
                let status = options.status.as_deref().map(generate::parse_status).transpose()?;
                // With nothing to write, a new handoff would only be an empty draft.
                let has_text =
                    ctx.request.format_specific_flags().len() > 1 || ctx.session().is_some();
                if status.as_deref() == Some(STATUSES[0]) && !has_text {
                    let is_new = !handoff.is_declared_finished();
                    let changes = is_new.then(|| self.finish(ctx, handoff)).transpose()?;
                    return Ok(finish::plan(handoff, changes.unwrap_or_default()));
                }
                generate::write_handoff(ctx, Some(handoff), status.as_deref())
            }
            Request::Close(options) => close::close(ctx, handoff, options),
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

//! Keeps the claims in step with the actions, and asks before one worker displaces another.

use super::{
    ActionContext, Plan, PlanError, Question, Request,
    claims::{Claim, Claims},
};
use crate::workspace::Entry;

pub const NOT_TAKEN_OVER: &str = "Nothing was taken over.";

/// Returns whether the handoff may be taken over. Asks if another worker has a fresh claim on it.
pub fn confirm(ctx: &ActionContext, handoff: Entry) -> Result<bool, PlanError> {
    let root = &ctx.workspace.repo.root;
    let is_other_worker = |claim: &Claim| {
        claim.is_elsewhere(root) || claim.by.is_some() && !claim.is_by(ctx.request.author())
    };
    let claim = Claims::read(root).find(handoff);
    let Some(claim) = claim.filter(|it| it.is_fresh(&ctx.now) && is_other_worker(it)) else {
        return Ok(true);
    };
    let text = format!(
        "{} is held by {}. Take it over anyway?",
        handoff.path(),
        claim.describe(root, &ctx.now)
    );
    let question = Question::new("claimed", text)
        .with_option("take", "Yes, I work on it now")
        .with_option("stop", "No, leave it with them");
    Ok(ctx.ask(question)? == "take")
}

/// Returns the claims as they are after `plan`, an action on `handoff`, if it changes them.
pub fn update_claims(ctx: &ActionContext, handoff: Entry, plan: &Plan) -> Option<Claims> {
    // A worker who writes the next handoff, or pauses this one, hands the work over.
    let hands_over = match ctx.request {
        _ if plan.is_declined => return None,
        Request::TakeOver(_) => false,
        Request::Finish(_) | Request::Close(_) | Request::Archive(_) => true,
        Request::Advance(_) if plan.ends_session || plan.new_handoff().is_some() => true,
        _ => return None,
    };
    let old = Claims::read(&ctx.workspace.repo.root);
    let mut new = old.clone();
    if hands_over {
        new.release(handoff);
    } else {
        let chosen = plan.handoff.as_ref().and_then(|path| handoff.workspace.entry_for(path));
        new.add(chosen.unwrap_or(handoff), ctx);
    }
    (new != old).then_some(new)
}

//! Builds the briefing: a verdict on whether a handoff is still accurate, excerpts from it, and
//! what has happened since it was written.

mod budget;
mod excerpts;
pub mod forgotten;
mod keywords;
mod updates;
mod verdict;

pub use excerpts::first_action;
use itertools::Itertools;
use serde_json::json;

use self::{excerpts::Excerpts, updates::Updates, verdict::Verdict};
use super::{ActionContext, Plan, PlanResult};
use crate::{model::Role, text::secret::redact, workspace::Entry};

/// Builds a briefing that starts with `opening`. Missing sections are quoted from `earlier` if the
/// handoff is a draft, or if the two describe the same session.
pub fn brief(
    ctx: &ActionContext,
    opening: &str,
    handoff: Entry,
    earlier: Option<Entry>,
) -> PlanResult {
    let fallback =
        earlier.filter(|earlier| handoff.is_draft() || handoff.is_same_session_as(earlier));
    let excerpts = Excerpts { handoff, fallback };
    let updates = Updates::collect(ctx, handoff, fallback);
    let verdict = Verdict::from_updates(&updates);
    // The most important parts come first, because a budget drops parts from the end. The titles are
    // also values in the JSON field `dropped`, so they must not change.
    let parts = [
        ("Goal", excerpts.goal()),
        ("Next action", updates.render_next_action()),
        ("Constraints", excerpts.section(Role::Constraints)),
        ("Looks done already", updates.render_started_steps()),
        ("No longer true", updates.render_stale()),
        ("Uncommitted work that is gone", updates.render_lost_files()),
        ("User preferences", excerpts.section(Role::Preferences)),
        ("Beads closed since", updates.render_closed_beads()),
        ("Commits that sound like its steps", updates.render_step_commits()),
        ("Commits to its files", updates.render_file_commits()),
        ("Next steps", excerpts.section(Role::NextSteps)),
        ("Left behind by earlier handoffs", forgotten::render(handoff)),
        ("Where we are", excerpts.section(Role::State)),
        ("Decisions", excerpts.section(Role::Decisions)),
        ("Risks", excerpts.section(Role::Blockers)),
        ("Open questions", excerpts.section(Role::Questions)),
        ("Good to know", excerpts.section(Role::Context)),
        ("How it begins", excerpts.opening_lines()),
        ("Other commits since", updates.render_other_commits()),
    ];
    // Redact before measuring, because redaction changes the length.
    let parts = parts.into_iter().filter_map(|(title, body)| Some((title, redact(&body?).into())));
    let head = format!("{opening}\n\n{verdict}\n\n{}", updates.render_header());
    let (report, dropped) =
        budget::fit(&redact(head.trim_start()), &parts.collect_vec(), ctx.request)?;
    let details = vec![
        ("verdict", json!(verdict.grade.to_string())),
        ("reasons", json!(verdict.reasons)),
        ("dropped", json!(dropped)),
    ];
    Ok(Plan { details, ..Plan::new(handoff.path(), report) })
}

/// Implements `take-over` for a format that has nothing to add to the briefing.
pub fn take_over(ctx: &ActionContext, handoff: Entry, earlier: Option<Entry>) -> PlanResult {
    brief(ctx, &format!("Taking over {}", handoff.path()), handoff, earlier)
}

//! What the next worker needs from a handoff: whether to believe it, its own words, and what has
//! happened since.

mod budget;
mod excerpts;
pub mod forgotten;
mod keywords;
mod updates;
mod verdict;

pub use excerpts::first_action;
use serde_json::json;

use self::{budget::Part, excerpts::Excerpts, updates::Updates, verdict::Verdict};
use super::{ActionContext, Plan, PlanResult};
use crate::{model::Role, workspace::Entry};

/// `opening` stands before the briefing. `earlier` fills in for what a draft does not say yet,
/// or is its twin.
pub fn brief(
    ctx: &ActionContext,
    opening: &str,
    handoff: Entry,
    earlier: Option<Entry>,
) -> PlanResult {
    let earlier = earlier.filter(|it| handoff.is_draft() || handoff.is_twin_of(it));
    let (own, news) =
        (Excerpts { handoff, fallback: earlier }, Updates::collect(ctx, handoff, earlier));
    let verdict = Verdict::from_updates(&news);
    // The most important first, since a budget drops from the end.
    let parts = [
        Part::new("Goal", own.section(Role::Goal)),
        Part::new("Next action", own.next_action(&news)),
        Part::new("Constraints", own.section(Role::Constraints)),
        Part::new("Looks done already", news.render_done()),
        Part::new("No longer true", news.render_stale()),
        Part::new("Uncommitted work that is gone", news.render_lost()),
        Part::new("User preferences", own.section(Role::Preferences)),
        Part::new("Beads closed since", news.render_closed_beads()),
        Part::new("Commits that sound like its steps", news.render_step_commits()),
        Part::new("Commits to its files", news.render_file_commits()),
        Part::new("Next steps", own.section(Role::NextSteps)),
        Part::new("Left behind by earlier handoffs", forgotten::render(handoff)),
        Part::new("Where we are", own.section(Role::State)),
        Part::new("Decisions", own.section(Role::Decisions)),
        Part::new("Risks", own.section(Role::Blockers)),
        Part::new("Open questions", own.section(Role::Questions)),
        Part::new("Good to know", own.section(Role::Context)),
        Part::new("How it begins", own.opening_lines()),
        Part::new("Other commits since", news.render_other_commits()),
    ];
    let head = format!("{opening}\n\n{}\n\n{}", verdict.render(), news.render_header());
    let parts = parts.into_iter().flatten().collect();
    let (report, dropped) = budget::fit(head.trim_start(), parts, ctx.request)?;
    let details = [
        ("verdict", json!(verdict.name())),
        ("reasons", json!(verdict.reasons)),
        ("dropped", json!(dropped)),
    ];
    Ok(Plan { details: details.into(), ..Plan::new(handoff.path(), report) })
}

/// For a format with no report of its own.
pub fn take_over(ctx: &ActionContext, handoff: Entry, earlier: Option<Entry>) -> PlanResult {
    brief(ctx, &format!("Taking over {}", handoff.path()), handoff, earlier)
}

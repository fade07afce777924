//! What the next worker needs from a handoff: whether to believe it, its own words, and what has
//! happened since.

mod budget;
pub mod forgotten;
mod news;
mod quoting;
mod verdict;
mod words;

pub use quoting::first_action;
use serde_json::json;

use self::{budget::Part, news::News, quoting::Quoting, verdict::Verdict};
use super::{Plan, Planned, Situation};
use crate::{model::Role, workspace::Entry};

/// `opening` stands before the briefing. `earlier` fills in for what a draft does not say yet,
/// or is its twin.
pub fn brief(
    situation: &Situation,
    opening: &str,
    handoff: Entry,
    earlier: Option<Entry>,
) -> Planned {
    let earlier = earlier.filter(|it| handoff.is_draft() || handoff.is_twin_of(it));
    let (own, news) = (Quoting { handoff, earlier }, News::gather(situation, handoff, earlier));
    let verdict = Verdict::of(&news);
    // The most important first, since a budget drops from the end.
    let parts = [
        Part::new("Goal", own.section(Role::Goal)),
        Part::new("Next action", own.next_action(&news)),
        Part::new("Constraints", own.section(Role::Constraints)),
        Part::new("Looks done already", news.done()),
        Part::new("No longer true", news.stale()),
        Part::new("Uncommitted work that is gone", news.lost()),
        Part::new("User preferences", own.section(Role::Preferences)),
        Part::new("Beads closed since", news.closed_beads()),
        Part::new("Commits that sound like its steps", news.like_steps()),
        Part::new("Commits to its files", news.touches()),
        Part::new("Next steps", own.section(Role::NextSteps)),
        Part::new("Left behind by earlier handoffs", forgotten::part(handoff)),
        Part::new("Where we are", own.section(Role::State)),
        Part::new("Decisions", own.section(Role::Decisions)),
        Part::new("Risks", own.section(Role::Blockers)),
        Part::new("Open questions", own.section(Role::Questions)),
        Part::new("Good to know", own.section(Role::Context)),
        Part::new("How it begins", own.beginning()),
        Part::new("Other commits since", news.other_commits()),
    ];
    let head = format!("{opening}\n\n{}\n\n{}", verdict.text(), news.facts());
    let parts = parts.into_iter().flatten().collect();
    let (report, dropped) = budget::fit(head.trim_start(), parts, situation.arguments)?;
    let details = [
        ("verdict", json!(verdict.name())),
        ("reasons", json!(verdict.reasons)),
        ("dropped", json!(dropped)),
    ];
    Ok(Plan { details: details.into(), ..Plan::about(handoff.path(), report) })
}

/// For a format with no report of its own.
pub fn take_over(situation: &Situation, handoff: Entry, earlier: Option<Entry>) -> Planned {
    brief(situation, &format!("Taking over {}", handoff.path()), handoff, earlier)
}

//! Builds the briefing: a verdict on whether a handoff is still accurate, excerpts from it, and
//! what has happened since it was written.

mod budget;
mod changes;
mod excerpts;
pub mod forgotten;
mod statements;
mod steps;
mod updates;
mod verdict;

use itertools::{Itertools, chain};
use serde_json::json;
pub use verdict::{Grade, Verdict};

use self::{budget::Part, excerpts::Excerpts, updates::Updates};
use super::{
    Action, ActionContext, Plan, PlanResult,
    claims::{Claim, Claims},
};
use crate::{
    evidence::steps::{StepEvidence, StepState},
    model::Role,
    repo::CancelToken,
    sources::beads::Beads,
    text::{markup::escape, secret::redact},
    workspace::Entry,
};

/// The verdict and the steps of a briefing, which an editor shows inside the handoff.
pub struct Assessment {
    pub verdict: Verdict,
    pub steps: Vec<StepEvidence>,
}

/// Judges a handoff as `brief` does, but runs no other program.
pub fn assess(handoff: Entry, earlier: Option<Entry>, cancel: &CancelToken) -> Assessment {
    let beads = Beads::read_closed_from_export(&handoff.workspace.repo.root);
    let updates = Updates::collect(handoff, select_fallback(handoff, earlier), beads, cancel);
    Assessment { verdict: Verdict::from_updates(&updates), steps: updates.steps }
}

/// Returns the evidence for each step of a handoff that a new one is about to continue.
pub fn weigh_steps(handoff: Entry) -> Vec<StepEvidence> {
    assess(handoff, None, &CancelToken::default()).steps
}

/// Builds a briefing that starts with `opening`.
pub fn brief(
    ctx: &ActionContext,
    opening: &str,
    handoff: Entry,
    earlier: Option<Entry>,
) -> PlanResult {
    Briefing::collect(ctx, handoff, earlier).render(ctx, opening)
}

/// The facts of a briefing, for a format that says some of them in an opening of its own.
pub struct Briefing<'a> {
    excerpts: Excerpts<'a>,
    updates: Updates<'a>,
    /// The work to do, if the format describes that better than a goal and steps do.
    pub work: Option<String>,
    /// Whether the opening has already said which steps look done.
    pub omits_done_steps: bool,
}

impl<'a> Briefing<'a> {
    /// Missing sections are quoted from `earlier` if the handoff is a draft, or if the two describe
    /// the same session.
    pub fn collect(ctx: &ActionContext, handoff: Entry<'a>, earlier: Option<Entry<'a>>) -> Self {
        let fallback = select_fallback(handoff, earlier);
        let updates =
            Updates::collect(handoff, fallback, ctx.closed_beads(), &CancelToken::default());
        Self {
            excerpts: Excerpts { handoff, fallback },
            updates,
            work: None,
            omits_done_steps: false,
        }
    }

    pub fn steps(&self) -> &[StepEvidence] {
        &self.updates.steps
    }

    pub fn render(self, ctx: &ActionContext, opening: &str) -> PlanResult {
        let Self { excerpts, updates, work, omits_done_steps } = self;
        let (handoff, verdict) = (updates.handoff, Verdict::from_updates(&updates));
        let (goal, next_action) = (excerpts.goal(), updates.render_next_action());
        // The most important parts come first, because a budget drops parts from the end. The titles are
        // also values in the JSON field `dropped`, so they must not change.
        let essential = [
            ("Goal", goal.clone()),
            ("The work to do", work),
            ("Next action", next_action.clone()),
            ("Constraints", excerpts.constraints()),
        ];
        let others = [
            ("Steps that were overwritten", updates.render_overwritten_steps()),
            (
                "Looks done already",
                updates.render_steps_in(StepState::Done).filter(|_| !omits_done_steps),
            ),
            ("Looks begun", updates.render_steps_in(StepState::Begun)),
            ("No longer true", updates.render_stale()),
            ("Uncommitted work that is gone", updates.render_lost_files()),
            ("User preferences", excerpts.section(Role::Preferences)),
            (
                "Next steps",
                excerpts.section(Role::NextSteps).or_else(|| updates.render_remaining_steps(false)),
            ),
            ("Steps for a person", updates.render_remaining_steps(true)),
            ("Tried before", excerpts.with_earlier(Role::FailedAttempts)),
            ("Rejected options", excerpts.section(Role::Rejected)),
            ("How to verify", excerpts.commands()),
            ("Beads closed since", updates.render_closed_beads()),
            ("Definitions that changed", updates.render_changed_definitions()),
            ("Uncommitted changes to its files", updates.render_edited_files()),
            ("Commits to its files", updates.render_file_commits()),
            ("Left behind by earlier handoffs", forgotten::render_rules(handoff)),
            ("Where we are", excerpts.section(Role::State)),
            ("Decisions", excerpts.with_earlier(Role::Decisions)),
            ("Risks", excerpts.section(Role::Blockers)),
            ("Open questions", excerpts.section(Role::Questions)),
            ("Good to know", excerpts.with_earlier(Role::Context)),
            ("How it begins", excerpts.opening_lines()),
            ("Also in the handoff", excerpts.other_titles()),
            ("Other commits since", updates.render_other_commits()),
        ];
        // Redact before measuring, because redaction changes the length.
        let essential_count = essential.len();
        let parts =
            essential.into_iter().chain(others).enumerate().filter_map(|(index, (title, body))| {
                Some(Part {
                    title,
                    body: redact(&body?).into(),
                    is_essential: index < essential_count,
                })
            });
        let root = &ctx.workspace.repo.root;
        let claim = Claims::read(root).find(handoff);
        let mut head = format!("{opening}\n\n{verdict}\n\n{}", updates.render_header());
        let verb =
            if ctx.request.action() == Action::TakeOver { "Held until now by" } else { "Held by" };
        let holder = claim.iter().filter(|claim| claim.is_notable(root));
        head.extend(holder.map(|it| format!("\n{verb} {}.", escape(&it.describe(root, &ctx.now)))));
        let (report, dropped) =
            budget::fit(&redact(head.trim_start()), &parts.collect_vec(), ctx.request)?;
        let details = vec![
            ("verdict", json!(verdict.grade.to_string())),
            ("reasons", json!(verdict.reasons.iter().map(|it| redact(it)).collect_vec())),
            ("ended", json!(verdict.is_ended)),
            ("goal", json!(goal.as_deref().map(redact))),
            ("next_action", json!(next_action.as_deref().map(redact))),
            ("steps", updates.steps_to_json()),
            ("holder", json!(claim.as_ref().map(Claim::to_json))),
            ("dropped", json!(dropped)),
        ];
        Ok(Plan { details, ..Plan::new(handoff.path(), report) })
    }
}

/// Implements `take-over` for a format that has nothing to add to the briefing.
pub fn take_over(ctx: &ActionContext, handoff: Entry, earlier: Option<Entry>) -> PlanResult {
    brief(ctx, &format!("Taking over {}", handoff.path()), handoff, earlier)
}

fn select_fallback<'a>(handoff: Entry, earlier: Option<Entry<'a>>) -> Option<Entry<'a>> {
    let earlier = earlier.filter(|it| handoff.is_draft() || handoff.is_same_session_as(it))?;
    // A draft without steps has nothing to add to the next draft, so an ancestor takes its place.
    let has_content = |it: &Entry| !it.is_draft() || it.has_open_step();
    chain([earlier], earlier.ancestors()).find(has_content).or(Some(earlier))
}

//! The actions on a plain handoff. A new one takes its place, its headings and its language from
//! the last.

use anyhow::Result;
use itertools::Itertools;
use serde_json::json;

use super::{NAME, Plain};
use crate::{
    actions::{
        Action, ActionContext, EditorAction, PlanResult, Workflow, archive::Archive, briefing,
        fail, options::GenerateOptions, select,
    },
    model::NameKind,
    workspace::Entry,
};
mod header;
mod layout;
mod place;
mod sections;
mod slots;
mod stamp;
mod write;

impl Workflow for Plain {
    fn is_fallback(&self) -> bool {
        true
    }

    /// A planning tool writes its own files, and a document that is merely recommended is no model.
    fn is_habit(&self, handoff: Entry) -> bool {
        let settings = &handoff.workspace.settings;
        !handoff.records_position
            && !settings.exclude.matches(handoff.path())
            && (handoff.name_kind != NameKind::Other || !settings.origin(handoff.path()).is_guess())
    }

    fn writes_next_handoff(&self) -> bool {
        true
    }

    fn editor_actions(&self, handoff: Entry, _offset: usize) -> Vec<EditorAction> {
        let advance =
            EditorAction::new("Advance: write the next handoff", Action::Advance, json!({}));
        Vec::from_iter((handoff.json().is_none() && handoff.is_live(true)).then_some(advance))
    }

    fn generate(&self, ctx: &ActionContext, _options: &GenerateOptions) -> PlanResult {
        ctx.allow_only_flags(&["--title", "--from"], "a plain handoff")?;
        write::run(ctx, self.find_model(ctx), false)
    }

    fn plan_action(&self, ctx: &ActionContext, handoff: Entry) -> PlanResult {
        if ctx.request.action() == Action::TakeOver {
            return briefing::take_over(ctx, handoff, self.earlier_handoff(handoff));
        }
        ctx.allow_only_flags(&["--title", "--from"], "advancing a plain handoff")?;
        if handoff.json().is_some() {
            fail!(
                "only GSD can write the next {}; use `handoff note` to add to it",
                handoff.path()
            );
        }
        write::run(ctx, Some(handoff), true)
    }

    /// Running notes and a planning tool's files stay, because a tool expects them where they are.
    fn archive(&self, handoffs: &[Entry], archive: &mut Archive) -> Result<()> {
        for handoff in handoffs {
            let is_notes = match handoff.name_kind {
                NameKind::Handoff => false,
                NameKind::State | NameKind::Progress => true,
                NameKind::Other => handoff.workspace.settings.is_recommended(handoff.path()),
            };
            if handoff.records_position || is_notes {
                archive.context().note(format!(
                    "{} stays where it is, because it holds running notes",
                    handoff.path()
                ));
            } else {
                archive.add_work(*handoff)?;
            }
        }
        Ok(())
    }

    /// GSD writes both Markdown and JSON, and each file has information that the other lacks.
    fn earlier_handoff<'a>(&self, handoff: Entry<'a>) -> Option<Entry<'a>> {
        let same_session = handoff.workspace.entries().find(|it| handoff.is_same_session_as(it));
        same_session.or_else(|| handoff.valid_parent().filter(|_| handoff.is_draft()))
    }
}

impl Plain {
    /// Returns the handoff whose shape a new one should have: the one that would be resumed here, or
    /// else the newest.
    fn find_model<'a>(&self, ctx: &ActionContext<'a>) -> Option<Entry<'a>> {
        let all = ctx.workspace.entries().filter(|it| it.format == NAME && self.is_habit(*it));
        let is_used = |it: &Entry| it.is_live(false) || it.is_resting();
        let rank = |it: &Entry| (it.name_kind == NameKind::Handoff, is_used(it));
        let best = all.max_set_by_key(rank);
        let (repo, nearest) =
            (&ctx.workspace.repo, select::find_nearest(&best, &ctx.request.working_folder()));
        let best = if nearest.is_empty() { best } else { nearest };
        let is_own = |it: &Entry| {
            repo.feature_branch().is_some_and(|branch| it.branch.as_deref() == Some(branch))
        };
        best.into_iter().max_by_key(|it| (is_own(it), it.written_order()))
    }
}

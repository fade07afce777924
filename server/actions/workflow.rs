//! The trait through which a format provides its actions.

use anyhow::Result;
use serde_json::Value;

use super::{
    Action, ActionContext, Candidate, PlanError, PlanResult, archive, archive::Archive, briefing,
    finish, note, note::Note, options::GenerateOptions,
};
use crate::{edit::Change, model::Location, text::path::RepoPath, workspace::Entry};

/// The actions of one format.
pub trait Workflow: Sync {
    /// Plans a new handoff.
    fn generate(&self, ctx: &ActionContext, options: &GenerateOptions) -> PlanResult;

    /// Plans `ctx.request` on an existing handoff. The request is `take-over`, `advance`, or one of
    /// the format's `actions`.
    fn plan_action(&self, ctx: &ActionContext, handoff: Entry) -> PlanResult;

    fn brief(&self, ctx: &ActionContext, handoff: Entry) -> PlanResult {
        briefing::brief(ctx, "", handoff, self.earlier_handoff(handoff))
    }

    /// Returns whether `advance` writes the next handoff, and does not record progress in this one.
    fn writes_next_handoff(&self) -> bool {
        false
    }

    fn add_note(&self, _ctx: &ActionContext, handoff: Entry, note: &Note) -> PlanResult {
        note::plan(handoff, note)
    }

    /// Returns the changes that mark the work as finished.
    fn finish(&self, ctx: &ActionContext, handoff: Entry) -> Result<Vec<Change>, PlanError> {
        Ok(vec![finish::add_mark(ctx, &handoff, Vec::new())?])
    }

    /// Returns the files with notes on this handoff that no handoff repeats yet.
    fn note_files(&self, _handoff: Entry) -> Vec<RepoPath> {
        Vec::new()
    }

    /// Returns whether `archive --finished` is for this handoff. A chain that has forked waits
    /// until each of its branches is finished.
    fn has_finished_work(&self, handoff: Entry) -> bool {
        handoff.is_finished() && archive::find_work(handoff).iter().all(|it| !it.is_live(false))
    }

    /// Returns whether `archive` leaves unfinished work alone, so that there is nothing to ask.
    fn archives_only_finished(&self) -> bool {
        false
    }

    /// Adds to `archive` the work that ends with each of these handoffs.
    fn archive(&self, handoffs: &[Entry], archive: &mut Archive) -> Result<()> {
        handoffs.iter().try_for_each(|handoff| archive.add_work(*handoff))
    }

    /// Returns whether new handoffs get this format only if the repository uses no other.
    fn is_fallback(&self) -> bool {
        false
    }

    /// Returns whether a handoff shows that new ones should be in this format too.
    fn is_habit(&self, _handoff: Entry) -> bool {
        true
    }

    /// Returns the handoff that a briefing may quote where this one has a gap.
    fn earlier_handoff<'a>(&self, handoff: Entry<'a>) -> Option<Entry<'a>> {
        handoff.valid_parent()
    }

    /// Returns whether the repository is set up for this format, even if it has no handoff yet.
    fn is_set_up(&self, _ctx: &ActionContext) -> bool {
        false
    }

    /// Returns whether the settings choose this format for new handoffs.
    fn is_preferred(&self, _ctx: &ActionContext) -> bool {
        false
    }

    /// Returns the handoffs to choose from when the user names none. `tips` are this format's
    /// handoffs that are likely to be resumed and that no other handoff continues.
    fn candidates<'a>(
        &self,
        _ctx: &ActionContext<'a>,
        tips: Vec<Entry<'a>>,
    ) -> Result<Vec<Candidate<'a>>, PlanError> {
        Ok(tips.into_iter().map(Candidate::new).collect())
    }

    /// Returns the question that `take-over` asks when there is no candidate, instead of failing.
    fn path_question(&self) -> Option<&'static str> {
        None
    }

    /// Returns whether the format's pointer file or state file says to resume this handoff.
    fn is_current(&self, handoff: Entry) -> bool {
        handoff.is_current()
    }

    /// Returns the actions that an editor offers in this handoff, with the cursor at `offset`.
    fn editor_actions(&self, _handoff: Entry, _offset: usize) -> Vec<EditorAction> {
        Vec::new()
    }

    /// Returns the editor action that starts new work, if the format does not use `generate`.
    fn new_work_action(&self) -> Option<Action> {
        None
    }

    /// Returns the locations in this handoff that refer to a file without spelling its path.
    fn implicit_links(&self, _handoff: Entry) -> Vec<(Location, RepoPath)> {
        Vec::new()
    }

    /// Returns the details that `handoff list` shows under this handoff's row.
    fn overview(&self, _handoff: Entry) -> Option<Overview> {
        None
    }
}

pub struct Overview {
    pub lines: Vec<String>,
    pub json: Value,
}

/// An action with its options as JSON, under the title that an editor shows.
pub struct EditorAction {
    pub title: String,
    pub action: Action,
    pub flags: Value,
}

impl EditorAction {
    pub fn new(title: impl Into<String>, action: Action, flags: Value) -> Self {
        Self { title: title.into(), action, flags }
    }
}

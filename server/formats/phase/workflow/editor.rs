//! One action on a phase state: the changes that it has planned so far, and what it will report.

use anyhow::{Context as _, Result, anyhow};

use super::state_json;
use crate::{
    actions::{
        ActionContext, FileOverlay, Plan, PlanError, PlanResult, Question, prose::join_paragraphs,
    },
    formats::phase::state::{Context, State},
    text::path::RepoPath,
};

pub struct PhaseEditor<'a> {
    pub ctx: &'a ActionContext<'a>,
    pub overlay: FileOverlay<'a>,
    /// Of the state.
    pub path: RepoPath,
    pub messages: Vec<String>,
}

impl<'a> PhaseEditor<'a> {
    pub fn new(ctx: &'a ActionContext<'a>, path: RepoPath) -> Self {
        Self { ctx, overlay: FileOverlay::new(ctx.workspace), path, messages: Vec::new() }
    }

    pub fn read_text(&self) -> Result<String> {
        self.overlay.read(&self.path)?.with_context(|| format!("there is no {}", self.path))
    }

    pub fn read_state(&self) -> Result<State> {
        State::read(&state_json::parse(&self.read_text()?)?, &self.path.parent())
    }

    /// Drops what was planned, a migration too.
    pub fn discard(self) -> Plan {
        Plan::new(&self.path, "Nothing was changed.")
    }

    pub fn resolve_active<'s>(&self, state: &'s State) -> Result<&'s Context, PlanError> {
        let only = state
            .contexts
            .first()
            .filter(|_| state.contexts.len() == 1 && state.active_key.is_none());
        state
            .active()
            .or(only)
            .map_or_else(|| self.ask_context(state, "`active_context` names no context."), Ok)
    }

    pub fn ask_context<'s>(&self, state: &'s State, why: &str) -> Result<&'s Context, PlanError> {
        let options = state
            .contexts
            .iter()
            .map(|it| (it.key.clone(), format!("{}: {}", it.description(), it.status.name())));
        let key = self.ctx.ask(
            Question::new("context", format!("{why} Which one is active?")).with_options(options),
        )?;
        Ok(state.get(&key).ok_or_else(|| anyhow!("there is no context {key}"))?)
    }

    /// Puts `context` in the state, and makes it the active one.
    pub fn record(&mut self, context: &Context, transition: &str) -> Result<()> {
        let text = state_json::write_context(
            &self.read_text()?,
            context,
            &self.overlay,
            transition,
            &self.ctx.timestamp(),
        )
        .with_context(|| format!("cannot edit {}", self.path))?;
        self.overlay.write(&self.path, text)
    }

    /// `routing` says what to do next. The plan is about `brief`, or else the state.
    pub fn finish(self, brief: Option<RepoPath>, routing: &str) -> PlanResult {
        let report = join_paragraphs([Some(self.messages.join("\n")), Some(routing.to_owned())]);
        let plan = Plan::new(&brief.unwrap_or(self.path), report.unwrap_or_default());
        Ok(plan.with_changes(self.overlay.into_changes(self.ctx.unsaved)?))
    }
}

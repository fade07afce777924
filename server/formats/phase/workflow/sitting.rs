//! One action on a phase state: the changes that it has planned so far, and what it will report.

use anyhow::{Context as _, Result, anyhow};

use super::{
    super::state::{Context, State},
    ledger,
};
use crate::{
    actions::{Desk, Plan, Planned, Question, Situation, Stop, prose::joined},
    text::path::RepoPath,
};

pub struct Sitting<'a> {
    pub situation: &'a Situation<'a>,
    pub desk: Desk<'a>,
    /// Of the state.
    pub path: RepoPath,
    pub lines: Vec<String>,
}

impl<'a> Sitting<'a> {
    pub fn new(situation: &'a Situation<'a>, path: RepoPath) -> Self {
        Self { situation, desk: Desk::new(situation.workspace), path, lines: Vec::new() }
    }

    pub fn text(&self) -> Result<String> {
        self.desk.read(&self.path)?.with_context(|| format!("there is no {}", self.path))
    }

    pub fn state(&self) -> Result<State> {
        State::read(&ledger::parsed(&self.text()?)?, &self.path.folder())
    }

    /// Drops what was planned, a migration too.
    pub fn unchanged(self) -> Plan {
        Plan::about(&self.path, "Nothing was changed.")
    }

    pub fn active<'s>(&self, state: &'s State) -> Result<&'s Context, Stop> {
        let only = state
            .contexts
            .first()
            .filter(|_| state.contexts.len() == 1 && state.active_key.is_none());
        state
            .active()
            .or(only)
            .map_or_else(|| self.ask_context(state, "`active_context` names no context."), Ok)
    }

    pub fn ask_context<'s>(&self, state: &'s State, why: &str) -> Result<&'s Context, Stop> {
        let options = state
            .contexts
            .iter()
            .map(|it| (it.key.clone(), format!("{}: {}", it.description(), it.status.name())));
        let key = self.situation.ask(
            Question::new("context", format!("{why} Which one is active?")).options(options),
        )?;
        Ok(state.get(&key).ok_or_else(|| anyhow!("there is no context {key}"))?)
    }

    /// Puts `context` in the state, and makes it the active one.
    pub fn record(&mut self, context: &Context, transition: &str) -> Result<()> {
        let text = ledger::recorded(
            &self.text()?,
            context,
            &self.desk,
            transition,
            &self.situation.timestamp(),
        )
        .with_context(|| format!("cannot edit {}", self.path))?;
        self.desk.write(&self.path, text)
    }

    /// `routing` says what to do next. The plan is about `brief`, or else the state.
    pub fn finish(self, brief: Option<RepoPath>, routing: &str) -> Planned {
        let report = joined([Some(self.lines.join("\n")), Some(routing.to_owned())]);
        let plan = Plan::about(&brief.unwrap_or(self.path), report.unwrap_or_default());
        Ok(plan.changing(self.desk.into_changes(self.situation)?))
    }
}

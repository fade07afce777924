//! Collects the changes and messages of one action on a phase state, and applies transitions.

use anyhow::{Context as _, Result};

use super::{profile, state_json};
use crate::{
    actions::{
        ActionContext, FileOverlay, Plan, PlanError, PlanResult, Question, prose::join_paragraphs,
    },
    formats::phase::{
        briefs,
        memory::{self, MemoryWriter},
        outputs::{BuildReport, Outputs},
        session,
        stage::{Stage, Status},
        state::{Context, State},
        transition,
    },
    text::{path::RepoPath, phrase::collapse_whitespace},
};

pub struct PhaseEditor<'a> {
    pub ctx: &'a ActionContext<'a>,
    pub overlay: FileOverlay<'a>,
    /// The path of the state file.
    pub path: RepoPath,
    /// The lines of the report.
    pub messages: Vec<String>,
}

impl<'a> PhaseEditor<'a> {
    pub fn new(ctx: &'a ActionContext<'a>, path: RepoPath) -> Self {
        Self { ctx, overlay: FileOverlay::new(ctx.workspace), path, messages: Vec::new() }
    }

    pub fn read_text(&self) -> Result<String> {
        self.overlay.read(&self.path)?.with_context(|| format!("{} does not exist", self.path))
    }

    fn read_state(&self) -> Result<State> {
        State::parse(&self.read_text()?, &self.path.parent())
    }

    /// Adds a `.gitkeep` file to `folder` if it is empty, because git does not store empty folders.
    pub fn keep_folder(&mut self, folder: &RepoPath) -> Result<()> {
        if self.overlay.list(folder).is_empty() {
            self.overlay.write(&folder.child(".gitkeep"), String::new())?;
        }
        Ok(())
    }

    /// Adds the notes from the agent's session to `context`, if the user asked for that.
    pub fn add_session_notes(&mut self, context: &Context) -> Result<()> {
        let path = session::append_notes(self.ctx, &mut self.overlay, context)?;
        self.messages.extend(path.map(|path| format!("Added the session's notes to {path}")));
        Ok(())
    }

    /// Returns the active context. Asks the user if the state does not make that clear.
    pub fn resolve_active<'s>(&self, state: &'s State) -> Result<&'s Context, PlanError> {
        match (state.active(), &state.active_key, &state.contexts[..]) {
            (Some(context), ..) | (None, None, [context]) => Ok(context),
            _ => self.ask_context(state, "`active_context` names neither the trunk nor a branch."),
        }
    }

    pub fn ask_context<'s>(&self, state: &'s State, why: &str) -> Result<&'s Context, PlanError> {
        let options = state.contexts.iter().map(|it| (it.key.clone(), it.summary()));
        let question = Question::new("context", format!("{why} Which context should be active?"));
        let key = self.ctx.ask(question.with_options(options))?;
        Ok(state.get(&key).with_context(|| format!("context `{key}` does not exist"))?)
    }

    /// Writes `context` to the state file, and makes it the active context.
    pub fn save_context(&mut self, context: &Context, transition: &str) -> Result<()> {
        let (old, now) = (self.read_text()?, self.ctx.timestamp());
        let new = state_json::write_context(&old, context, &self.overlay, transition, &now);
        self.overlay.write(&self.path, new.with_context(|| format!("cannot edit {}", self.path))?)
    }

    /// Ends the phase `finished` and moves `context` to `status`: updates the memory files, writes
    /// the next brief and updates the state. The report ends with `outcome` and what to run next.
    pub fn apply_transition(
        mut self,
        outputs: &Outputs,
        context: &Context,
        finished: Stage,
        status: Status,
        outcome: &str,
    ) -> PlanResult {
        let context = context.clone().move_to(status, &self.overlay);
        self.messages.push(format!("{}: {finished} → {status}", context.description()));
        if self.read_state()?.active_key.as_ref() != Some(&context.key) {
            self.messages.push(format!("Made {} the active context", context.key));
        }
        self.update_memory(outputs, &context, finished)?;
        let (ctx, overlay) = (self.ctx, &mut self.overlay);
        if finished == Stage::Prompt {
            self.messages.extend(profile::merge(ctx, overlay, &context, &outputs.discovery.data)?);
        }
        let brief = briefs::write(ctx, overlay, &context, outputs)?;
        self.save_context(&context, &transition::name(finished, status))?;
        self.messages.extend(brief.iter().map(|path| format!("Wrote {path}")));
        self.messages.push(format!("Updated {}", self.path));
        if !context.items.is_empty() && matches!(finished, Stage::Planning | Stage::Design) {
            let queue = briefs::render_queue(&context).join("\n  ");
            self.messages.push(format!("Design queue:\n  {queue}"));
        }
        let next = next_step_message(status, brief.as_ref()).unwrap_or_default();
        // `finish` reports `self.path` as the file to open next, so point it at the new brief.
        self.path = brief.unwrap_or(self.path);
        self.finish(&collapse_whitespace(&format!("{outcome} {next}")))
    }

    /// Adds the results of the phase `finished` to the project's memory files.
    pub fn update_memory(
        &mut self,
        outputs: &Outputs,
        context: &Context,
        finished: Stage,
    ) -> Result<()> {
        let report = BuildReport::read(&self.overlay, context);
        let (title, state) = (outputs.title(context), self.read_state()?);
        let mut memory = MemoryWriter::new(&mut self.overlay, context, self.ctx.now.date());
        match finished {
            Stage::Prompt => memory::record_discovery(&mut memory, &title, &outputs.discovery)?,
            Stage::Planning => memory::record_plan(&mut memory, &title, &outputs.plan)?,
            Stage::Design => {
                let before = state.get(&context.key).cloned().unwrap_or_default();
                memory::record_specs(&mut memory, &outputs.specs, &before, context)?;
            }
            Stage::Engineering => memory::record_code_specs(&mut memory, &outputs.code_specs)?,
            Stage::Build => memory::record_build(&mut memory, &title, &report?)?,
        }
        self.messages.extend(memory.into_report());
        Ok(())
    }

    /// Returns the planned file changes, with a report of `self.messages` followed by `advice`.
    pub fn finish(self, advice: &str) -> PlanResult {
        let report = join_paragraphs([Some(self.messages.join("\n")), Some(advice.to_owned())]);
        let plan = Plan::new(&self.path, report.unwrap_or_default());
        Ok(plan.with_changes(self.overlay.into_changes(self.ctx.frontend.unsaved)?))
    }

    /// Returns an empty plan. This drops every planned change, including a migration.
    pub fn discard(self) -> Plan {
        Plan::new(&self.path, "Nothing was changed.")
    }
}

/// Says which skill to run on a new brief. The design loop writes its own message instead.
fn next_step_message(status: Status, brief: Option<&RepoPath>) -> Option<String> {
    let (stage, brief) = (status.stage()?, brief?);
    let (kind, aim) = match stage {
        Stage::Planning => ("Planning", "create a structured plan"),
        Stage::Engineering => ("Engineering", "create code specs"),
        Stage::Build => ("Build", "begin implementation"),
        Stage::Prompt | Stage::Design => return None,
    };
    Some(format!("{kind} brief saved to `{brief}`. Run {} to {aim}.", stage.skill()))
}

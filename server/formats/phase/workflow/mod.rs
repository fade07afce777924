//! Implements the actions on a phase state.

mod advance;
mod branch;
mod design;
mod editor;
mod finish;
mod migrate;
mod overview;
mod profile;
mod restore;
mod state_json;

use anyhow::{Result, anyhow};
use serde_json::json;

use self::{editor::PhaseEditor, migrate::LoadedState};
use super::{
    NOTES_DIR, Phase, STATE_FILE, notes,
    outputs::{Outputs, Specs},
    stage::{Stage, Status},
    state::{Context, State, TRUNK},
    transition,
    version::{CURRENT, Version},
};
use crate::{
    actions::{
        Action, ActionContext, Candidate, EditorAction, FileOverlay, Overview, PlanError,
        PlanResult, Request, Workflow,
        archive::Archive,
        fail,
        note::{self, Note},
        options::GenerateOptions,
    },
    edit::Change,
    model::Location,
    text::path::RepoPath,
    workspace::{ARCHIVE_FOLDER, Entry},
};

/// Loads the state for a state file or a brief. Returns `None` if the state is invalid or outdated.
pub(super) fn load_state(handoff: Entry) -> Option<State> {
    let file = handoff.state_entry().unwrap_or(handoff);
    // Return `None` for an old state file: only the current version is given a schema.
    file.template.schema?;
    State::read(file.json()?, &file.path().parent()).ok()
}

fn needs_migration(handoff: Entry) -> bool {
    let file = handoff.state_entry().unwrap_or(handoff);
    matches!(Version::detect(&file.main_document().text), Ok(Version::V3 | Version::V4))
}

fn context_for_brief<'a>(state: &'a State, handoff: Entry) -> Option<&'a Context> {
    state.contexts.iter().find(|context| context.folder() == handoff.path().parent())
}

/// Returns an editor for the state, and the context that the handoff belongs to.
fn open_context<'a>(
    ctx: &'a ActionContext<'a>,
    handoff: Entry,
) -> Result<(PhaseEditor<'a>, Context), PlanError> {
    let path = handoff.state_file.as_ref().unwrap_or(handoff.path());
    let mut editor = PhaseEditor::new(ctx, path.clone());
    let state = match migrate::load_and_migrate(&mut editor)? {
        LoadedState::Valid(state) => state,
        LoadedState::Corrupt(error) => return Err(unusable(path, &error).into()),
    };
    let context =
        context_for_brief(&state, handoff).map_or_else(|| editor.resolve_active(&state), Ok)?;
    Ok((editor, context.clone()))
}

fn unusable(path: &RepoPath, error: &anyhow::Error) -> anyhow::Error {
    anyhow!(
        "{path} cannot be used: {error:#}. Run `handoff advance` to restore it from the workflow's files"
    )
}

impl Workflow for Phase {
    /// Returns whether the workflow's files exist without a state file.
    fn is_set_up(&self, ctx: &ActionContext) -> bool {
        let has = |name| ctx.workspace.repo.work_tree.exists(&RepoPath::new(NOTES_DIR).child(name));
        has(TRUNK) && !has(STATE_FILE)
    }

    fn candidates<'a>(
        &self,
        _ctx: &ActionContext<'a>,
        tips: Vec<Entry<'a>>,
    ) -> Result<Vec<Candidate<'a>>, PlanError> {
        let states = tips.into_iter().filter(|handoff| handoff.state_file.is_none());
        Ok(states.map(Candidate::new).collect())
    }

    fn editor_actions(&self, handoff: Entry, _offset: usize) -> Vec<EditorAction> {
        let advance = |title: &str, flags| EditorAction::new(title, Action::Advance, flags);
        let Some(state) = load_state(handoff) else {
            if needs_migration(handoff) {
                let title = format!("Migrate the state to {CURRENT}");
                return vec![EditorAction::new(title, Action::Migrate, json!({}))];
            }
            return vec![advance("Restore the state from the workflow's files", json!({}))];
        };
        let context = context_for_brief(&state, handoff).or(state.active());
        let (Some(context), true) = (context, handoff.is_live(true)) else { return Vec::new() };
        let mut actions = Vec::new();
        if let Some(transition) = overview::next_transition(context) {
            actions.push(advance(&format!("Advance: {transition}"), json!({})));
        }
        if let Some(item) = context.current_design_item()
            && context.is_designing()
            && item.progress.is_open()
        {
            let title = format!("Skip the design of {}", item.display_name);
            actions.push(advance(&title, json!({"step": item.name, "status": "skipped"})));
        }
        actions
    }

    fn new_work_action(&self) -> Option<Action> {
        Some(Action::Branch)
    }

    /// Links each design item to its spec, both in the state file and in a brief.
    fn implicit_links(&self, handoff: Entry) -> Vec<(Location, RepoPath)> {
        let Some(state) = load_state(handoff) else { return Vec::new() };
        let (overlay, document) = (FileOverlay::new(handoff.workspace), handoff.main_document());
        let brief_context = context_for_brief(&state, handoff);
        let mut links = Vec::new();
        for context in brief_context.map_or(&state.contexts[..], std::slice::from_ref) {
            let Ok(specs) = Specs::read(&overlay, context) else { continue };
            for item in &context.items {
                let Some(spec) = specs.for_item(item) else { continue };
                let titles = document.text.match_indices(&item.display_name);
                let spans = match brief_context {
                    Some(_) => titles.map(|(at, title)| at..at + title.len()).collect(),
                    None => vec![item.span.clone()],
                };
                for span in spans {
                    links.push((document.location(span), spec.path.clone()));
                }
            }
        }
        links
    }

    fn overview(&self, handoff: Entry) -> Option<Overview> {
        handoff.state_file.is_none().then(|| overview::build(handoff))
    }

    fn generate(&self, ctx: &ActionContext, _options: &GenerateOptions) -> PlanResult {
        ctx.allow_only_flags(&["--title"], "a phase state")?;
        let path = RepoPath::new(NOTES_DIR).child(STATE_FILE);
        let is_usable = |file: Entry| {
            file.json().is_some() && (file.template.schema.is_none() || load_state(file).is_some())
        };
        if ctx.workspace.entry_for(&path).is_some_and(is_usable) {
            fail!(
                "{path} already exists; run `handoff advance` to continue, `handoff branch` to \
                 start another cycle, or pass `--format chain` to write another kind of handoff"
            );
        }
        restore::create_or_restore(PhaseEditor::new(ctx, path))
    }

    /// Adds the note to the current brief, and keeps it for the later ones.
    fn add_note(&self, ctx: &ActionContext, handoff: Entry, note: &Note) -> PlanResult {
        let (mut editor, context) = open_context(ctx, handoff)?;
        notes::append(&mut editor.overlay, &context, note)?;
        let mut report =
            format!("Added the note to {}, for the later briefs", notes::path(&context));
        if let Some(brief) = overview::find_brief(&editor.overlay, &context)
            .and_then(|it| ctx.workspace.entry_for(&it))
        {
            let (change, title) = note::insert(&brief, note)?;
            editor.overlay.write(brief.path(), change.new_text().unwrap_or_default().to_owned())?;
            report += &format!("\nAdded it to \"{title}\" in {}", brief.path());
            editor.path = brief.path().clone();
        }
        editor.finish(&report)
    }

    /// Completes the cycle, whichever phase it is in. A build that has a report is logged as usual.
    fn finish(&self, ctx: &ActionContext, handoff: Entry) -> Result<Vec<Change>, PlanError> {
        let (mut editor, context) = open_context(ctx, handoff)?;
        let Some(stage) = context.status.stage() else { return Ok(Vec::new()) };
        if context.has_output(&editor.overlay, stage) && stage == Stage::Build {
            editor.update_memory(&Outputs::read(&editor.overlay, &context)?, &context, stage)?;
        }
        let context = context.move_to(Status::Complete, &editor.overlay);
        editor.save_context(&context, &transition::name(stage, Status::Complete))?;
        Ok(editor.finish("")?.changes)
    }

    fn note_files(&self, handoff: Entry) -> Vec<RepoPath> {
        let overlay = FileOverlay::new(handoff.workspace);
        let state = handoff.state_file.is_none().then(|| load_state(handoff)).flatten();
        let contexts = state.into_iter().flat_map(|state| state.contexts);
        let unbriefed = contexts.filter(|it| {
            overview::find_brief(&overlay, it).is_none()
                && overlay.list(&it.file(ARCHIVE_FOLDER)).is_empty()
        });
        unbriefed.map(|context| notes::path(&context)).collect()
    }

    fn archives_only_finished(&self) -> bool {
        true
    }

    fn has_finished_work(&self, handoff: Entry) -> bool {
        handoff.state_file.is_none()
    }

    /// Moves the briefs of the completed cycles. The state and the outputs stay, because later cycles
    /// build on them.
    fn archive(&self, handoffs: &[Entry], archive: &mut Archive) -> Result<()> {
        let (workspace, overlay) =
            (archive.context().workspace, FileOverlay::new(archive.context().workspace));
        let contexts =
            handoffs.iter().filter_map(|it| load_state(*it)).flat_map(|state| state.contexts);
        for context in contexts.filter(|context| context.status == Status::Complete) {
            let files = overlay.list(&context.folder());
            let briefs = files.iter().filter_map(|path| workspace.entry_for(path));
            briefs.filter(|it| it.state_file.is_some()).try_for_each(|brief| archive.add(brief))?;
        }
        Ok(())
    }

    /// Builds the briefing with the `take-over` action, which writes nothing in this format.
    fn brief(&self, ctx: &ActionContext, handoff: Entry) -> PlanResult {
        self.plan_action(ctx, handoff)
    }

    fn plan_action(&self, ctx: &ActionContext, handoff: Entry) -> PlanResult {
        let path = handoff.state_file.as_ref().unwrap_or(handoff.path());
        let mut editor = PhaseEditor::new(ctx, path.clone());
        let state = match (migrate::load_and_migrate(&mut editor)?, ctx.request) {
            (LoadedState::Valid(state), _) => state,
            (LoadedState::Corrupt(error), Request::TakeOver(_) | Request::Brief(_)) => {
                return Err(unusable(path, &error).into());
            }
            (LoadedState::Corrupt(error), _) => return restore::offer(editor, &error),
        };
        let select_context =
            || context_for_brief(&state, handoff).map_or_else(|| editor.resolve_active(&state), Ok);
        match ctx.request {
            Request::Migrate(_) if editor.messages.is_empty() => {
                editor.finish(&format!("The state file is already at version {CURRENT}."))
            }
            Request::Migrate(_) => editor.finish(""),
            Request::Branch(options) => branch::run(editor, &state, options),
            Request::Advance(options) => {
                let context = select_context()?;
                editor.add_session_notes(context)?;
                advance::run(editor, context, options)
            }
            _ => overview::take_over(&editor, &state, select_context()?),
        }
    }
}

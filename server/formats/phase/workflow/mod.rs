//! The actions on a phase state.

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

use serde_json::json;

use self::editor::PhaseEditor;
use super::{
    NOTES_DIR, Phase, STATE_FILE,
    outputs::Specs,
    stage::{Stage, Status},
    state::{Context, State, TRUNK},
    version::{CURRENT, Version},
};
use crate::{
    actions::{
        Action, ActionContext, Candidate, EditorAction, FileOverlay, Overview, PlanError,
        PlanResult, Request, Workflow, fail, options::GenerateOptions,
    },
    model::Location,
    text::path::RepoPath,
    workspace::Entry,
};

/// The state that `handoff` is or belongs to, if that is usable and of today's version.
pub(super) fn load_state(handoff: Entry) -> Option<State> {
    let file = handoff.state_entry().unwrap_or(handoff);
    file.template.schema.and(State::read(file.json()?, &file.path().parent()).ok())
}

/// The context that a brief is of.
fn context_for_brief<'a>(state: &'a State, handoff: Entry) -> Option<&'a Context> {
    state.contexts.iter().find(|context| context.folder() == handoff.path().parent())
}

impl Workflow for Phase {
    /// Its files are there, and the state is not.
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
            return vec![match Version::detect(
                &handoff.state_entry().unwrap_or(handoff).main_document().text,
            ) {
                Ok(Version::V3 | Version::V4) => EditorAction::new(
                    format!("Migrate the state to {CURRENT}"),
                    Action::Migrate,
                    json!({}),
                ),
                _ => advance("Restore the state from the files", json!({})),
            }];
        };
        let context = context_for_brief(&state, handoff).or(state.active());
        let Some(context) = context.filter(|_| handoff.is_live(true)) else { return Vec::new() };
        let next = overview::next_transition(context)
            .map(|it| advance(&format!("Advance: {it}"), json!({})));
        let item = context.current_index().filter(|_| context.status == Status::In(Stage::Design));
        let skip =
            item.map(|at| &context.items[at]).filter(|item| item.progress.is_open()).map(|item| {
                let title = format!("Skip the design of {}", item.display_name);
                advance(&title, json!({"step": item.name, "status": "skipped"}))
            });
        next.into_iter().chain(skip).collect()
    }

    fn new_work_action(&self) -> Option<Action> {
        Some(Action::Branch)
    }

    /// A design item stands for its spec, in the state and in a brief's queue.
    fn implicit_links(&self, handoff: Entry) -> Vec<(Location, RepoPath)> {
        let Some(state) = load_state(handoff) else { return Vec::new() };
        let (overlay, document) = (FileOverlay::new(handoff.workspace), handoff.main_document());
        let own = context_for_brief(&state, handoff);
        let mut links = Vec::new();
        for context in own.map_or(&state.contexts[..], std::slice::from_ref) {
            let Ok(specs) = Specs::read(&overlay, context) else { continue };
            for (item, spec) in
                context.items.iter().filter_map(|it| Some((it, specs.for_item(it)?)))
            {
                let named = document.text.match_indices(&item.display_name);
                let spans = match own {
                    Some(_) => named.map(|(at, name)| at..at + name.len()).collect(),
                    None => vec![item.span.clone()],
                };
                links.extend(
                    spans.into_iter().map(|span| (document.location(span), spec.0.path.clone())),
                );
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
                "{path} is there already; `handoff advance` moves it on, `handoff branch` starts \
                 another cycle, and `--format chain` writes a handoff of another kind"
            );
        }
        restore::create_or_restore(PhaseEditor::new(ctx, path))
    }

    /// Taking over writes nothing here.
    fn brief(&self, ctx: &ActionContext, handoff: Entry) -> PlanResult {
        self.plan_action(ctx, handoff)
    }

    fn plan_action(&self, ctx: &ActionContext, handoff: Entry) -> PlanResult {
        let path = handoff.state_file.as_ref().unwrap_or(handoff.path());
        let mut editor = PhaseEditor::new(ctx, path.clone());
        let state = match (migrate::load_and_migrate(&mut editor)?, ctx.request) {
            (Ok(state), _) => state,
            (Err(fault), Request::TakeOver(_) | Request::Brief(_)) => {
                fail!(
                    "{path} cannot be used: {fault:#}. `handoff advance` offers to restore it from the files"
                );
            }
            (Err(fault), _) => return restore::offer(editor, &fault),
        };
        let select_context = |editor: &PhaseEditor| {
            context_for_brief(&state, handoff).map_or_else(|| editor.resolve_active(&state), Ok)
        };
        match ctx.request {
            Request::Migrate(_) if editor.messages.is_empty() => {
                editor.finish(None, &format!("The state is at {CURRENT} already."))
            }
            Request::Migrate(_) => editor.finish(None, ""),
            Request::Branch(options) => branch::run(editor, &state, options),
            Request::Advance(options) => {
                let context = select_context(&editor)?;
                advance::advance(editor, context, options)
            }
            _ => overview::take_over(&editor, &state, select_context(&editor)?),
        }
    }
}

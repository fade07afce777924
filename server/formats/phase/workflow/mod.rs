//! The actions on a phase state.

mod advance;
mod branch;
mod closing;
mod design;
mod ledger;
mod migrate;
mod overview;
mod profile;
mod restore;
mod sitting;

use anyhow::anyhow;
use serde_json::json;

use self::sitting::Sitting;
use super::{
    NAME, NOTES, Phase, STATE_FILE,
    outputs::Specs,
    stage::{Stage, Status},
    state::{Context, State, TRUNK},
    version::{CURRENT, Version},
};
use crate::{
    actions::{
        Action, Candidate, Desk, Offer, Overview, Planned, Situation, Stop, Workflow, choosing,
    },
    model::Place,
    text::path::RepoPath,
    workspace::Entry,
};

/// The state that `handoff` is or belongs to, if that is usable and of today's version.
pub(super) fn state_of(handoff: Entry) -> Option<State> {
    let file = handoff.keeper().unwrap_or(handoff);
    file.template.shape.and(State::read(file.json()?, &file.path().folder()).ok())
}

/// The context that a brief is of.
fn context_of<'a>(state: &'a State, handoff: Entry) -> Option<&'a Context> {
    state.contexts.iter().find(|context| context.folder() == handoff.path().folder())
}

impl Workflow for Phase {
    fn format(&self) -> &'static str {
        NAME
    }

    /// Its files are there, and the state is not.
    fn is_set_up(&self, situation: &Situation) -> bool {
        let has =
            |name| situation.workspace.repo.work_tree.exists(&RepoPath::new(NOTES).child(name));
        has(TRUNK) && !has(STATE_FILE)
    }

    fn candidates<'a>(&self, situation: &Situation<'a>) -> Result<Vec<Candidate<'a>>, Stop> {
        let states = choosing::tips(situation.workspace, NAME).filter(|it| it.keeper.is_none());
        Ok(states.map(Candidate::new).collect())
    }

    fn actions(&self) -> &'static [Action] {
        &[Action::TakeOver, Action::Advance, Action::Branch, Action::Migrate]
    }

    fn offers(&self, handoff: Entry, _offset: usize) -> Vec<Offer> {
        let advance = |title: &str, flags| Offer::new(title, Action::Advance, flags);
        let Some(state) = state_of(handoff) else {
            return vec![match Version::of(&handoff.keeper().unwrap_or(handoff).first().text) {
                Ok(Version::Three | Version::Four) => Offer::new(
                    format!("Migrate the state to {CURRENT}"),
                    Action::Migrate,
                    json!({}),
                ),
                _ => advance("Restore the state from the files", json!({})),
            }];
        };
        let context = context_of(&state, handoff).or(state.active());
        let Some(context) = context.filter(|_| handoff.is_live(true)) else { return Vec::new() };
        let next = overview::next_transition(context)
            .map(|it| advance(&format!("Advance: {it}"), json!({})));
        let item = context.current().filter(|_| context.status == Status::In(Stage::Design));
        let skip =
            item.map(|at| &context.items[at]).filter(|item| item.progress.is_open()).map(|item| {
                let title = format!("Skip the design of {}", item.display_name);
                advance(&title, json!({"step": item.name, "status": "skipped"}))
            });
        next.into_iter().chain(skip).collect()
    }

    fn fresh_start(&self) -> Offer {
        Offer::new(Action::Branch.title(), Action::Branch, json!({}))
    }

    /// A design item stands for its spec, in the state and in a brief's queue.
    fn links(&self, handoff: Entry) -> Vec<(Place, RepoPath)> {
        let Some(state) = state_of(handoff) else { return Vec::new() };
        let (desk, document) = (Desk::new(handoff.workspace), handoff.first());
        let own = context_of(&state, handoff);
        let mut links = Vec::new();
        for context in own.map_or(&state.contexts[..], std::slice::from_ref) {
            let Ok(specs) = Specs::read(&desk, context) else { continue };
            for (item, spec) in context.items.iter().filter_map(|it| Some((it, specs.of(it)?))) {
                let named = document.text.match_indices(&item.display_name);
                let spans = match own {
                    Some(_) => named.map(|(at, name)| at..at + name.len()).collect(),
                    None => vec![item.span.clone()],
                };
                links.extend(
                    spans.into_iter().map(|span| (document.place(span), spec.0.path.clone())),
                );
            }
        }
        links
    }

    fn overview(&self, handoff: Entry) -> Option<Overview> {
        handoff.keeper.is_none().then(|| overview::of(handoff))
    }

    fn generate(&self, situation: &Situation) -> Planned {
        situation.takes_only(&["--title"], "a phase state")?;
        let path = RepoPath::new(NOTES).child(STATE_FILE);
        let is_usable = |file: Entry| {
            file.json().is_some() && (file.template.shape.is_none() || state_of(file).is_some())
        };
        if situation.workspace.owner(&path).is_some_and(is_usable) {
            return Err(anyhow!(
                "{path} is there already; `handoff advance` moves it on, `handoff branch` starts \
                 another cycle, and `--format chain` writes a handoff of another kind"
            )
            .into());
        }
        restore::start(Sitting::new(situation, path))
    }

    /// Taking over writes nothing here.
    fn brief(&self, situation: &Situation, handoff: Entry) -> Planned {
        self.act(Action::TakeOver, situation, handoff)
    }

    fn act(&self, action: Action, situation: &Situation, handoff: Entry) -> Planned {
        let path = handoff.keeper.as_ref().unwrap_or(handoff.path());
        let mut sitting = Sitting::new(situation, path.clone());
        let state = match (migrate::if_needed(&mut sitting)?, action) {
            (Ok(state), _) => state,
            (Err(fault), Action::TakeOver) => {
                return Err(anyhow!("{path} cannot be used: {fault:#}. `handoff advance` offers to restore it from the files").into());
            }
            (Err(fault), _) => return restore::offer(sitting, &fault),
        };
        match action {
            Action::Migrate if sitting.lines.is_empty() => {
                sitting.finish(None, &format!("The state is at {CURRENT} already."))
            }
            Action::Migrate => sitting.finish(None, ""),
            Action::Branch => branch::branch(sitting, &state),
            _ => {
                let context =
                    context_of(&state, handoff).map_or_else(|| sitting.active(&state), Ok)?;
                match action {
                    Action::TakeOver => overview::take_over(&sitting, &state, context),
                    _ => advance::advance(sitting, context),
                }
            }
        }
    }
}

//! A plain handoff can be taken over, which writes nothing.

use super::Plain;
use crate::{
    actions::{Action, Planned, Situation, Workflow, briefing},
    model::Format,
    workspace::Entry,
};

impl Workflow for Plain {
    fn format(&self) -> &'static str {
        self.name()
    }

    fn actions(&self) -> &'static [Action] {
        &[Action::TakeOver]
    }

    fn act(&self, _action: Action, situation: &Situation, handoff: Entry) -> Planned {
        briefing::take_over(situation, handoff, twin(handoff))
    }

    fn brief(&self, situation: &Situation, handoff: Entry) -> Planned {
        briefing::brief(situation, "", handoff, twin(handoff))
    }
}

/// GSD writes two files at once, and each has something that the other lacks.
fn twin(handoff: Entry) -> Option<Entry> {
    handoff.workspace.entries().find(|it| handoff.is_twin_of(it))
}

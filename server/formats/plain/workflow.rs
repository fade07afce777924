//! A plain handoff can be taken over, which writes nothing.

use super::Plain;
use crate::{
    actions::{Action, Plan, Planned, Situation, Workflow, briefing::briefing},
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
        Ok(Plan::about(handoff.path(), briefing(situation, handoff, None)))
    }
}

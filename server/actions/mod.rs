//! What the actions of all formats share. An action reads a snapshot and returns a plan or a
//! question; it writes nothing.

mod arguments;
pub mod briefing;
pub mod choosing;
pub mod comparing;
mod desk;
mod earlier;
mod file_rows;
pub mod naming;
mod plan;
pub mod prose;
mod question;
pub mod relinking;
pub mod screening;
pub mod session;
mod situation;

use anyhow::anyhow;
pub use arguments::{Action, Arguments, CommitResult, Offer};
pub use choosing::Candidate;
pub use desk::Desk;
pub use plan::{Effect, Plan};
pub use question::{Choice, Question, Stop};
use serde_json::{Value, json};
pub use situation::{Situation, Unsaved};

use crate::{model::Place, text::path::RepoPath, workspace::Entry};

pub type Planned = Result<Plan, Stop>;

pub struct Overview {
    pub lines: Vec<String>,
    pub json: Value,
}

/// The actions of one format.
pub trait Workflow: Sync {
    fn format(&self) -> &'static str;

    /// Whether the repository is set up for this format, though it may have no handoff yet.
    fn is_set_up(&self, _situation: &Situation) -> bool {
        false
    }

    /// Whether the settings ask for this format.
    fn is_chosen(&self, _situation: &Situation) -> bool {
        false
    }

    /// Its handoffs that someone might mean when they name none.
    fn candidates<'a>(&self, situation: &Situation<'a>) -> Result<Vec<Candidate<'a>>, Stop> {
        Ok(choosing::tips(situation.workspace, self.format()).map(Candidate::new).collect())
    }

    /// Whether the format's pointer or state file says to resume this handoff.
    fn is_current(&self, handoff: Entry) -> bool {
        handoff.is_current()
    }

    /// What it can do with one of its handoffs.
    fn actions(&self) -> &'static [Action] {
        &[Action::TakeOver, Action::Advance]
    }

    /// What an editor offers in this handoff, with the cursor at `offset`.
    fn offers(&self, _handoff: Entry, _offset: usize) -> Vec<Offer> {
        Vec::new()
    }

    /// What an editor offers for starting on other work.
    fn fresh_start(&self) -> Offer {
        let format = self.actions().contains(&Action::Advance).then_some(self.format());
        Offer::new(Action::Generate.title(), Action::Generate, json!({"format": format}))
    }

    /// The places in this handoff that stand for a file, though they do not spell its path.
    fn links(&self, _handoff: Entry) -> Vec<(Place, RepoPath)> {
        Vec::new()
    }

    /// What a list says of this handoff beside its row.
    fn overview(&self, _handoff: Entry) -> Option<Overview> {
        None
    }

    fn generate(&self, _situation: &Situation) -> Planned {
        Err(anyhow!("there is no template for {} handoffs", self.format()).into())
    }

    /// The briefing alone, which writes nothing.
    fn brief(&self, situation: &Situation, handoff: Entry) -> Planned {
        briefing::brief(situation, "", handoff, handoff.sound_parent())
    }

    /// `action` is one of its `actions`.
    fn act(&self, action: Action, situation: &Situation, handoff: Entry) -> Planned;
}

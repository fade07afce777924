//! What the actions of all formats share. An action reads a snapshot and returns a plan or a
//! question; it writes nothing.

mod arguments;
pub mod briefing;
pub mod choosing;
pub mod naming;
mod plan;
pub mod prose;
mod question;
pub mod relinking;
pub mod session;
mod situation;

use anyhow::anyhow;
pub use arguments::{Action, Arguments, Committed, Offer};
pub use choosing::Candidate;
pub use plan::{Effect, Plan};
pub use question::{Choice, Question, Stop};
pub use situation::Situation;

use crate::workspace::Entry;

pub type Planned = Result<Plan, Stop>;

/// The actions of one format.
pub trait Workflow: Sync {
    fn format(&self) -> &'static str;

    /// Whether the repository is set up for this format, though it may have no handoff yet.
    fn is_set_up(&self, _situation: &Situation) -> bool {
        false
    }

    /// Its handoffs that someone might mean when they name none.
    fn candidates<'a>(&self, situation: &Situation<'a>) -> Result<Vec<Candidate<'a>>, Stop> {
        Ok(choosing::tips(situation.workspace, self.format()).map(Candidate::new).collect())
    }

    /// What it can do with one of its handoffs.
    fn actions(&self) -> &'static [Action] {
        &[Action::TakeOver, Action::Advance]
    }

    /// What an editor offers in this handoff, with the cursor at `offset`.
    fn offers(&self, _handoff: Entry, _offset: usize) -> Vec<Offer> {
        Vec::new()
    }

    fn generate(&self, _situation: &Situation) -> Planned {
        Err(anyhow!("there is no template for {} handoffs", self.format()).into())
    }

    /// `action` is one of its `actions`.
    fn act(&self, action: Action, situation: &Situation, handoff: Entry) -> Planned;
}

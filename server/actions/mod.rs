//! What the actions of all formats share. An action reads a snapshot and returns a plan or a
//! question; it writes nothing.

mod arguments;
pub mod briefing;
pub mod commit_filter;
pub mod compare;
mod context;
pub mod file_names;
mod file_rows;
mod overlay;
mod plan;
mod predecessors;
pub mod prose;
mod question;
pub mod relink;
pub mod select;
pub mod session;

use anyhow::anyhow;
pub use arguments::{Action, Arguments, CommitResult, EditorAction};
pub use context::{ActionContext, UnsavedError};
pub use overlay::FileOverlay;
pub use plan::{Effect, Plan};
pub use question::{Choice, PlanError, Question};
pub use select::Candidate;
use serde_json::{Value, json};

use crate::{model::Location, text::path::RepoPath, workspace::Entry};

pub type PlanResult = Result<Plan, PlanError>;

pub struct Overview {
    pub lines: Vec<String>,
    pub json: Value,
}

/// The actions of one format.
pub trait Workflow: Sync {
    fn format(&self) -> &'static str;

    /// Whether the repository is set up for this format, though it may have no handoff yet.
    fn is_set_up(&self, _ctx: &ActionContext) -> bool {
        false
    }

    /// Whether the settings ask for this format.
    fn is_preferred(&self, _ctx: &ActionContext) -> bool {
        false
    }

    /// Its handoffs that someone might mean when they name none.
    fn candidates<'a>(&self, ctx: &ActionContext<'a>) -> Result<Vec<Candidate<'a>>, PlanError> {
        Ok(select::live_tips(ctx.workspace, self.format()).map(Candidate::new).collect())
    }

    /// Whether the format's pointer or state file says to resume this handoff.
    fn is_current(&self, handoff: Entry) -> bool {
        handoff.is_current()
    }

    /// What it can do with one of its handoffs.
    fn supported_actions(&self) -> &'static [Action] {
        &[Action::TakeOver, Action::Advance]
    }

    /// What an editor offers in this handoff, with the cursor at `offset`.
    fn editor_actions(&self, _handoff: Entry, _offset: usize) -> Vec<EditorAction> {
        Vec::new()
    }

    /// What an editor offers for starting on other work.
    fn generate_action(&self) -> EditorAction {
        let format = self.supported_actions().contains(&Action::Advance).then_some(self.format());
        EditorAction::new(Action::Generate.title(), Action::Generate, json!({"format": format}))
    }

    /// The places in this handoff that stand for a file, though they do not spell its path.
    fn implicit_links(&self, _handoff: Entry) -> Vec<(Location, RepoPath)> {
        Vec::new()
    }

    /// What a list says of this handoff beside its row.
    fn overview(&self, _handoff: Entry) -> Option<Overview> {
        None
    }

    fn generate(&self, _ctx: &ActionContext) -> PlanResult {
        Err(anyhow!("there is no template for {} handoffs", self.format()).into())
    }

    /// The briefing alone, which writes nothing.
    fn brief(&self, ctx: &ActionContext, handoff: Entry) -> PlanResult {
        briefing::brief(ctx, "", handoff, handoff.valid_parent())
    }

    /// `action` is one of its `actions`.
    fn plan_action(&self, action: Action, ctx: &ActionContext, handoff: Entry) -> PlanResult;
}

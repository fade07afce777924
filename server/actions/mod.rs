//! Defines requests and plans, and the code that the actions of all formats share. An action reads
//! a snapshot of the repository and returns a plan or a question. It writes nothing itself.

pub mod briefing;
pub mod commit_filter;
pub mod compare;
mod context;
pub mod file_names;
pub mod options;
mod overlay;
mod plan;
mod predecessors;
pub mod prose;
pub mod relink;
mod request;
pub mod select;
pub mod session;
mod workflow;

pub use context::{ActionContext, Answers, UnsavedError};
pub use overlay::FileOverlay;
pub(crate) use plan::fail;
pub use plan::{Choice, Effect, Plan, PlanError, PlanResult, Question};
pub use request::{Action, COMMON_OPTIONS, Request};
pub use select::Candidate;
pub use workflow::{EditorAction, Overview, Workflow};

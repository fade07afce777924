//! Defines requests and plans, and the code that the actions of all formats share. An action reads
//! a snapshot of the repository and returns a plan or a question. It writes nothing itself.

pub mod archive;
pub mod briefing;
pub mod claims;
pub mod commit_filter;
pub mod compare;
mod context;
pub mod draft;
pub mod file_names;
mod file_rows;
pub mod finish;
mod frontend;
pub mod note;
pub mod options;
mod overlay;
mod plan;
mod predecessors;
pub mod prose;
mod question;
pub mod relink;
mod request;
pub mod select;
pub mod session_changes;
mod session_input;
pub mod session_notes;
pub mod take_over;
mod text_selection;
mod workflow;

pub use context::{ActionContext, Answers, UnsavedError, require_merged, require_resolved};
pub use frontend::Frontend;
pub use overlay::FileOverlay;
pub use plan::{Effect, Plan, PlanResult};
pub(crate) use question::fail;
pub use question::{Choice, PlanError, Question};
pub use request::{Action, Request};
pub use select::Candidate;
pub use text_selection::Selection;
pub use workflow::{EditorAction, Overview, Workflow};

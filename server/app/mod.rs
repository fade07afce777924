//! Runs a check, a fix or an action. This layer knows no protocol and no particular format.

mod action;
mod archiving;
mod baseline;
mod check;
pub mod commit_report;
pub mod demo;
mod dispatch;
mod fix;
mod list;
mod list_worktrees;
mod outcome;
mod overview;
mod project;
mod redaction;
pub mod repeats;
pub mod report_json;
pub mod search;
mod selection;
mod self_check;
pub mod session_report;
mod skipped;
#[cfg(test)]
mod syntaxes;
mod validation;
mod worktrees;

pub use action::{Runner, recover_interrupted, run_action};
pub use baseline::check_since;
pub use check::{Report, Scope, check, gather_evidence, run_rules, summarize_levels};
pub use dispatch::{assess, editor_actions, implicit_links, plan_action};
pub use fix::{fix, fix_buffer};
pub use list::list;
pub use outcome::{ActionResult, Outcome, error_json};
pub use overview::overview;
pub use project::Project;
pub use skipped::{SkippedCheck, collect_skipped};

pub use crate::formats::all_rules;

pub fn rule_names() -> Vec<&'static str> {
    all_rules().map(|rule| rule.name).collect()
}

//! The list of formats and rules, and the runs that use them. It knows no protocol.

mod action;
mod baseline;
mod check;
pub mod demo;
mod dispatch;
mod encoding;
mod fix;
mod list;
mod outcome;
mod project;
mod redaction;
pub mod report_json;
pub mod rule_docs;
mod skipped;
#[cfg(test)]
mod syntaxes;

pub use action::{recover_interrupted, run_action, run_planner};
pub use baseline::check_since;
pub use check::{Report, Scope, check, gather_evidence, run_rules};
pub use dispatch::{editor_actions, implicit_links};
pub use fix::{FixSummary, fix, fix_buffer};
pub use list::list;
pub use outcome::{ActionResult, Outcome, error_json};
pub use project::Project;
pub use skipped::{SkippedCheck, collect_skipped};

use crate::{
    actions::Workflow,
    formats::{chain, execution, phase, plain, stream, team, wai},
    model::Format,
    rules::{self, Rule},
};

/// The first that claims a file has it.
pub static FORMATS: &[&dyn Format] = &[
    &team::Team,
    &phase::Phase,
    &execution::Execution,
    &wai::Wai,
    &chain::Chain,
    &stream::Stream,
    &plain::Plain,
];

static WORKFLOWS: &[&dyn Workflow] = &[
    &chain::Chain,
    &stream::Stream,
    &execution::Execution,
    &wai::Wai,
    &phase::Phase,
    &team::Team,
    &plain::Plain,
];

pub fn all_rules() -> impl Iterator<Item = &'static Rule> {
    [
        rules::SHARED_RULES,
        chain::rules::RULES,
        stream::rules::RULES,
        execution::RULES,
        phase::rules::RULES,
    ]
    .into_iter()
    .flatten()
    .copied()
}

pub fn rule_names() -> Vec<&'static str> {
    all_rules().map(|rule| rule.name).collect()
}

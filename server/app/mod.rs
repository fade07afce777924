//! The list of formats and rules, and the runs that use them. It knows no protocol.

mod acting;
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
pub mod reference;
pub mod report_json;
mod skipped;
#[cfg(test)]
mod syntaxes;

pub use acting::{act, carry_out, finish_interrupted};
pub use baseline::check_since;
pub use check::{Report, Scope, check, findings, gather};
pub use dispatch::{links, offers};
pub use fix::{Fixed, fix, fixed_text};
pub use list::list;
pub use outcome::{Done, Outcome, error_json};
pub use project::Project;
pub use skipped::{Skipped, skipped};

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
    [rules::SHARED, chain::rules::OWN, stream::rules::OWN, execution::RULES, phase::rules::OWN]
        .into_iter()
        .flatten()
        .copied()
}

pub fn rule_names() -> Vec<&'static str> {
    all_rules().map(|rule| rule.name).collect()
}

//! Defines the rules that all formats share. Each rule is one file, with its check, fix and tests.

mod branch_mismatch;
mod dangling_pointer;
mod invalid_field;
mod invalid_ignore;
mod invalid_json;
mod long_handoff;
mod missing_field;
mod missing_section;
mod plain_statement;
mod schema;
mod stale_command;
mod stale_commit;
mod stale_identifier;
mod stale_path;
mod stale_snippet;
mod stale_stash;
mod thin_handoff;
mod thin_section;
mod unknown_commit;
mod unknown_identifier;

pub mod conflict_marker;
pub mod drift;
pub mod empty_section;
pub mod insert;
pub mod invalid_parent;
pub mod outdated_handoff;
pub mod secret;
pub mod staleness;
pub mod suppression;
pub mod unsupported_claim;

use crate::{
    evidence::{ActivitySince, Evidence},
    model::{Finding, Level, Location},
    workspace::Entry,
};

/// The rules for every format. A format lists its own rules in its `Format` value.
pub const SHARED_RULES: &[&Rule] = &[
    &missing_section::RULE,
    &empty_section::RULE,
    &missing_field::RULE,
    &invalid_field::RULE,
    &invalid_json::RULE,
    &conflict_marker::RULE,
    &thin_handoff::RULE,
    &thin_section::RULE,
    &long_handoff::RULE,
    &invalid_parent::RULE,
    &dangling_pointer::RULE,
    &stale_identifier::RULE,
    &stale_path::RULE,
    &stale_snippet::RULE,
    &stale_command::RULE,
    &stale_commit::RULE,
    &stale_stash::RULE,
    &unknown_identifier::RULE,
    &unknown_commit::RULE,
    &branch_mismatch::RULE,
    &outdated_handoff::RULE,
    &unsupported_claim::RULE,
    &secret::RULE,
    &invalid_ignore::RULE,
];

pub struct Rule {
    pub name: &'static str,
    /// The default level of the rule's findings.
    pub level: Level,
    pub input: RuleInput,
    pub summary: &'static str,
    /// The Markdown that `handoff explain` and the rule reference show.
    pub explanation: &'static str,
    pub check: fn(&RuleContext) -> Vec<Finding>,
}

/// The data that a rule needs. The code and its git history are searched for `Evidence` only if a
/// `Code` or `History` rule is enabled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RuleInput {
    Text,
    Workspace,
    Code,
    History,
}

pub struct RuleContext<'a> {
    pub handoff: Entry<'a>,
    /// Whether someone would resume this handoff, as opposed to a finished or superseded one.
    pub is_live: bool,
    pub evidence: &'a Evidence,
    /// The names of all rules, including those of the formats.
    pub rule_names: &'a [&'static str],
}

impl RuleContext<'_> {
    /// Returns what has happened since the handoff was written, if someone would resume it.
    fn live_activity(&self) -> Option<&ActivitySince> {
        self.evidence.activity(&self.handoff).filter(|_| self.is_live)
    }
}

impl Rule {
    /// Starts a finding at this rule's default level, without a message or fixes.
    pub fn finding(&self, location: &Location, subject: impl Into<String>) -> Finding {
        Finding {
            rule: self.name,
            level: self.level,
            location: location.clone(),
            subject: subject.into(),
            problem: String::new(),
            advice: String::new(),
            commit: None,
            related: Vec::new(),
            fixes: Vec::new(),
            action: None,
        }
    }
}

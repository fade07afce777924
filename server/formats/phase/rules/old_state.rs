//! Reports a phase state that needs to be migrated.

use crate::{
    formats::phase::{
        NAME,
        version::{CURRENT, Version},
    },
    model::{Finding, Level},
    rules::{Rule, RuleContext, RuleInput},
};

pub static RULE: Rule = Rule {
    name: "old-state",
    level: Level::Warning,
    input: RuleInput::Text,
    summary: "A phase state file uses the outdated version 3.0 or 4.0.",
    explanation: "\
Version 4.0 has no engineering phase, and version 3.0 has no branches either. No other rule checks
such a file until it is migrated. A file with an unsupported version, or with no version, is never
changed and is listed as not checked.

**Fix:** run `handoff migrate`. `handoff advance` also migrates the file when necessary.",
    check: |context| check(context).into_iter().collect(),
};

fn check(context: &RuleContext) -> Option<Finding> {
    let (handoff, document) = (context.handoff, context.handoff.main_document());
    if handoff.format != NAME {
        return None;
    }
    let node = handoff.json()?.get("version")?;
    let version = Version::detect(&document.text).ok().filter(|it| *it != Version::Current)?;
    let problem = if node.as_scalar()?.starts_with('5') {
        "This state file still has the `execution` phase of version 4.0".to_owned()
    } else {
        format!("This state file has version {version}, but the current version is {CURRENT}")
    };
    let finding = RULE.finding(&document.location(node.span.clone()), version.to_string());
    Some(finding.with_message(problem, "Run `handoff migrate`").with_action("migrate"))
}

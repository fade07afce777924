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
    summary: "A phase state is of version 3.0 or 4.0.",
    explanation: "\
Before 5.0 there was no engineering phase, and before 4.0 no branches. Nothing else is checked in
such a state until it is migrated. One of any other version, or of none, is left alone and listed
as not checked.

**Fix:** `handoff migrate`, which `handoff advance` also runs when it has to.",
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
        "This state has the `execution` phase of version 4.0, and no `engineering`".to_owned()
    } else {
        format!("This state is of version {version}, and today's is {CURRENT}")
    };
    let finding = RULE.finding(&document.location(node.span.clone()), &version.to_string());
    Some(finding.with_message(problem, "Run `handoff migrate`").with_action("migrate"))
}

//! Reports `handoff-ignore` comments that name no rule or an unknown rule.

use super::{Rule, RuleContext, RuleInput};
use crate::{
    model::{Finding, Level, Safety},
    text::word::{find_closest, find_similar},
};

pub static RULE: Rule = Rule {
    name: "invalid-ignore",
    level: Level::Error,
    input: RuleInput::Text,
    summary: "A `handoff-ignore` comment names no rule, or one that does not exist.",
    explanation: "\
Such a comment suppresses no finding. Write `<!-- handoff-ignore RULE -->`, with commas between
several rules. You may add a reason after the rule names.

**Fix:** the editor offers the closest rule name.",
    check,
};

fn check(context: &RuleContext) -> Vec<Finding> {
    let rules = || context.rule_names.iter().copied();
    let mut findings = Vec::new();
    for suppression in &context.handoff.suppressions {
        if suppression.rules.is_empty() {
            let finding = RULE.finding(&suppression.comment, "handoff-ignore");
            findings.push(finding.with_message(
                "This `handoff-ignore` comment names no rule, so it has no effect",
                "Add a rule name, such as `stale-identifier`",
            ));
        }
        for (index, name) in suppression.rules.iter().enumerate() {
            let before = &context.handoff.document(&name.location).text[..name.location.span.start];
            // Words after the first may be a free-text reason, so check only rule-like ones.
            let is_rule_name = index == 0
                || before.trim_end().ends_with(',') && name.value.contains(['-', '_'])
                || find_similar(&name.value, rules()).is_some();
            if is_rule_name
                && let Some(closest) = find_closest(&name.value, rules())
                && closest != name.value
            {
                let problem = format!("There is no rule named `{}`", name.value);
                let finding = RULE
                    .finding(&name.location, &name.value)
                    .with_message(problem, format!("Did you mean `{closest}`?"));
                findings.push(finding.with_replacement(closest, Safety::Suggested));
            }
        }
    }
    findings
}

#[cfg(test)]
mod tests {
    use crate::testing::Sandbox;

    #[test]
    fn suggests_the_closest_rule_and_ignores_the_reason() {
        let repo = Sandbox::new();
        repo.write(
            "HANDOFF.md",
            "# A\n\n<!-- handoff-ignore stale-path, stale-identifer as it is \
         third-party -->\nText\n",
        );
        assert_eq!(
            repo.single_finding("invalid-ignore").advice,
            "Did you mean `stale-identifier`?"
        );
    }
}

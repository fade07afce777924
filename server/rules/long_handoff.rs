//! Reports a file that is long enough to be split.

use super::{Rule, RuleContext, RuleInput};
use crate::model::{Finding, HandoffKind, Level};

pub static RULE: Rule = Rule {
    name: "long-handoff",
    level: Level::Hint,
    input: RuleInput::Text,
    summary: "A file is long enough to be split.",
    explanation: "\
A reader is most likely to miss what stands in the middle of a long file. Above 400 lines, or
800 from the `extended` tier up, split a chain handoff into `NAME_part1.md` and `NAME_part2.md`.
The parts are checked as one handoff and count as one link of the chain; the header goes in the
first.",
    check,
};

fn check(context: &RuleContext) -> Vec<Finding> {
    let handoff = context.handoff;
    let tier = handoff.workspace.settings.tier;
    let findings = handoff.documents.iter().filter_map(|document| {
        let limit = handoff.template.length_limits.get(&tier)?.split_above;
        let (lines, tier) = (document.line_count(), tier.name());
        if lines <= limit || handoff.kind != HandoffKind::Regular {
            return None;
        }
        let location = if document.path == *handoff.path() {
            handoff.title_location()
        } else {
            document.location(document.lines.span_at(0))
        };
        let problem =
            format!("This file has {lines} lines, and the {tier} tier splits above {limit}");
        let finding = RULE.finding(&location, document.path.file_name()).with_action("split");
        Some(finding.with_message(problem, "Run `handoff split`, or set a larger `tier`"))
    });
    findings.collect()
}

#[cfg(test)]
mod tests {
    use crate::testing::{Link, Sandbox};

    #[test]
    fn the_parts_of_a_long_handoff_are_one_handoff_and_one_link() {
        let long = Link::first().of_length(401);
        let repo = Sandbox::new().with(&long);
        assert_eq!(repo.single_finding("long-handoff").level.name(), "hint");

        repo.remove(&long.path);
        let (first, second) = long.text.split_at(long.text.find("## Files Changed").unwrap());
        repo.write(&long.path.replace(".md", "_part1.md"), first);
        repo.write(&long.path.replace(".md", "_part2.md"), second);
        let report = repo.with(&long.next()).check_all();
        assert!(report.findings.is_empty(), "{:?}", report.findings);
        assert_eq!(report.files.len(), 3);
    }
}

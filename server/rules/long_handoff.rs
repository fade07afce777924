//! Reports a file that is long enough to be split.

use super::{Rule, RuleContext, RuleInput};
use crate::model::{Finding, HandoffKind, Level};

pub static RULE: Rule = Rule {
    name: "long-handoff",
    level: Level::Hint,
    input: RuleInput::Text,
    summary: "A file is long enough to be split.",
    explanation: "\
Readers tend to miss the middle of a long file. Split a chain handoff into `NAME_part1.md` and
`NAME_part2.md` when it exceeds 400 lines, or 800 lines if the `tier` setting is `extended` or
larger. The parts are checked together as one handoff, and only the first has a header.",
    check,
};

fn check(context: &RuleContext) -> Vec<Finding> {
    let handoff = context.handoff;
    let tier = handoff.tier();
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
            format!("This file has {lines} lines, but the {tier} tier's limit is {limit} lines");
        let finding = RULE.finding(&location, document.path.file_name()).with_action("split");
        Some(finding.with_message(problem, "Run `handoff split`, or raise the `tier` setting"))
    });
    findings.collect()
}

#[cfg(test)]
mod tests {
    use crate::testing::{Link, Sandbox};

    #[test]
    fn the_parts_of_a_split_handoff_are_checked_as_one_handoff() {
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

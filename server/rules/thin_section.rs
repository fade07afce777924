use super::{Rule, RuleContext, RuleInput};
use crate::{
    model::{
        Expectation, Finding, Handoff, HandoffKind, Level, Location, Section, SectionContent, Tier,
    },
    parse::{links::means_none, next_action},
    text::{
        markdown::{Block, BlockKind},
        phrase::{pluralize, truncate},
        regex,
    },
};

pub static RULE: Rule = Rule {
    name: "thin-section",
    level: Level::Info,
    input: RuleInput::Text,
    summary: "A section lacks the detail that makes it useful.",
    explanation: "\
This is as much of an author's self-check as a program can judge:

| Section | Asks for |
|---|---|
| Where We Are | 10 points, and a file or a name from the code |
| What We Tried | 3 entries |
| Key Decisions | 2 entries |
| Evidence & Data | A number; 3 tables at `tier3` |
| Quick Start for Next Session | A next action other than the likes of \"continue working\" |

List items, table rows, paragraphs and subsections all count as entries. The `light` tier asks
for half as many.",
    check,
};

fn check(context: &RuleContext) -> Vec<Finding> {
    let handoff = context.handoff;
    let mut findings = Vec::new();
    if handoff.kind != HandoffKind::Regular || handoff.is_draft() {
        return findings;
    }
    for (index, spec) in handoff.template.sections.iter().enumerate() {
        let sections: Vec<_> =
            handoff.sections_for(index).filter(|s| s.content == SectionContent::Written).collect();
        let Some(first) = sections.first() else { continue };
        let part = SectionGroup {
            handoff: &handoff,
            sections: &sections,
            tier: handoff.workspace.settings.tier,
        };
        // One remark a section is enough to send the author back to it.
        let lack = spec.expectations.iter().find_map(|wants| part.find_problem(*wants));
        findings.extend(lack.map(|(location, lack, advice)| {
            RULE.finding(location.as_ref().unwrap_or(&first.heading), &spec.title)
                .with_message(format!("\"{}\" {lack}", spec.title), advice)
        }));
    }
    findings
}

/// One section of the template, which a split handoff may have in several pieces.
struct SectionGroup<'a> {
    handoff: &'a Handoff,
    sections: &'a [&'a Section],
    tier: Tier,
}

impl SectionGroup<'_> {
    fn blocks(&self) -> impl Iterator<Item = (&str, &Block)> {
        self.sections.iter().flat_map(|section| {
            let document = self.handoff.document(&section.body);
            document
                .outline
                .blocks_in(&section.body.span)
                .iter()
                .map(|block| (document.slice(&block.span), block))
        })
    }

    fn count_blocks(&self, wanted: impl Fn(&BlockKind) -> bool) -> usize {
        self.blocks().filter(|(_, block)| wanted(&block.kind)).count()
    }

    fn count_entries(&self) -> usize {
        let is_entry = |(text, block): &(&str, &Block)| match block.kind {
            BlockKind::Item { .. } | BlockKind::TableRow => true,
            BlockKind::Paragraph => !text.trim_end_matches(['*', '_']).ends_with(':'),
            _ => false,
        };
        self.blocks()
            .filter(is_entry)
            .count()
            .max(self.count_blocks(|kind| *kind == BlockKind::Heading))
    }

    fn find_problem(&self, wants: Expectation) -> Option<(Option<Location>, String, &'static str)> {
        let says_none =
            self.blocks().count() == 1 && self.blocks().all(|(text, _)| means_none(text));
        let (lack, advice) = match wants {
            Expectation::Items(full) => {
                let (has, wanted) = (
                    self.count_entries(),
                    if self.tier == Tier::Light { full.div_ceil(2) } else { full },
                );
                let lack =
                    format!("has {}, where {wanted} or more are expected", pluralize(has, "point"));
                (has < wanted && !says_none)
                    .then_some((lack, "Add what the next worker would have to find out again"))?
            }
            Expectation::Code => {
                let is_here =
                    |location| self.sections.iter().any(|section| section.body.contains(location));
                let in_prose = |(text, _): (&str, _)| {
                    regex!(r"(?-u)`|\w\.[a-z]{1,5}\b|[a-z](?:_[a-z]|[A-Z][a-z])").is_match(text)
                };
                let has_code = self.handoff.mentions.iter().any(|m| is_here(&m.location))
                    || self.blocks().any(in_prose);
                (!has_code).then_some((
                    "names no file or function".to_owned(),
                    "Say where in the code the work is",
                ))?
            }
            Expectation::Numbers => {
                let has_number = self.blocks().any(|(text, block)| {
                    block.kind != BlockKind::Heading && text.contains(char::is_numeric)
                });
                (!has_number && !says_none).then_some((
                    "has no number in it".to_owned(),
                    "Give the figures, before and after",
                ))?
            }
            Expectation::Tables(wanted, tier) => {
                let has = self.count_blocks(|kind| *kind == BlockKind::TableHead);
                let lack = format!(
                    "has {}, and the {} tier asks for {wanted}",
                    pluralize(has, "table"),
                    tier.name()
                );
                (self.tier >= tier && has < wanted)
                    .then_some((lack, "Add the comparisons that the session made"))?
            }
            Expectation::ConcreteAction => {
                let action = self.sections.iter().find_map(|s| {
                    next_action::find(self.handoff.document(&s.body), &s.body.span)
                })?;
                let lack = format!(
                    "gives \"{}\" as the next action, which names nothing to do",
                    truncate(&action.value, 60)
                );
                return is_vague(&action.value).then_some((
                    Some(action.location),
                    lack,
                    "Name the file, command or step to start with",
                ));
            }
        };
        Some((None, lack, advice))
    }
}

/// Whether nothing is left once the words for "go on" are taken out.
fn is_vague(action: &str) -> bool {
    let filler = regex!(
        r"(?xi)^(?:continue|continuing|keep|carry|resume|proceed|finish|pick|go|going|on|up|work
            |working|where|we|i|you|left|off
            |from|here|there|with|the|this|that|it|task|tasks|implementation|implementing
            |development|rest|remaining|as|before|planned
            |just|please|and|tbd|todo)$"
    );
    action
        .split(|c: char| !c.is_alphanumeric())
        .all(|word| word.is_empty() || filler.is_match(word))
}

#[cfg(test)]
mod tests {
    use crate::testing::{Link, Sandbox};

    fn problems(section: &str, body: &str) -> Vec<String> {
        let report = Sandbox::new().with(&Link::first().with_body(section, body)).check();
        report
            .findings
            .into_iter()
            .filter(|f| f.rule == "thin-section")
            .map(|f| f.problem)
            .collect()
    }

    #[test]
    fn what_is_thin() {
        let quick_start = "Quick Start for Next Session";
        for (section, body, says) in [
            ("Where We Are", "- `a.rs` works\n".repeat(9), "9 points"),
            ("Where We Are", "- It works\n".repeat(10), "no file or function"),
            ("What We Tried", "1. A lock\n2. A queue".into(), "2 points"),
            ("Key Decisions", "We use a queue.".into(), "1 point"),
            ("Evidence & Data", "1. It got much faster.".into(), "no number"),
            (
                quick_start,
                "```bash\n# Next action\nContinue working\n```".into(),
                "Continue working",
            ),
            (quick_start, "**Next action:** pick up where we left off.".into(), "pick up"),
            (quick_start, "Keep going.".into(), "Keep going"),
        ] {
            let [problem] = &problems(section, &body)[..] else { panic!("{body}") };
            assert!(problem.contains(says), "{problem}");
        }
    }

    #[test]
    fn what_is_enough() {
        for (section, body) in [
            ("What We Tried", "### A lock\nSlow.\n### A queue\nBetter.\n### Both\nBest."),
            ("Key Decisions", "| What | Why |\n|-|-|\n| Queue | Order |\n| No lock | Speed |"),
            (
                "Quick Start for Next Session",
                "```bash\n# Next action\n# Continue with the eviction test\n```",
            ),
        ] {
            assert_eq!(problems(section, body), [""; 0], "{body}");
        }
    }
}

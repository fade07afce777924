//! Reports sections that have less detail than the template expects.

use itertools::Itertools;

use super::{Rule, RuleContext, RuleInput};
use crate::{
    model::{
        Expectation, Finding, Handoff, HandoffKind, Level, Role, Section, SectionContent, Tier,
    },
    parse::{next_action, none, substance, verification},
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
These sections of a chain handoff are expected to have a minimum of detail:

| Section | Expected |
|---|---|
| Where We Are | 10 items, and a file or a name from the code |
| What We Tried | 3 items |
| Key Decisions | 2 items. A hint, if none names an option that was turned down |
| Evidence & Data | A number in the author's own words; 3 tables at `tier3` |
| Quick Start for Next Session | A next action that is more specific than \"continue working\", and the test command where `generate` asked for it |

List entries, table rows, paragraphs and subsections all count as items. The `light` tier expects
half as many, and the `minimal` tier expects only the Quick Start.",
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
        if sections.is_empty() {
            continue;
        }
        let tier = handoff.tier();
        let group =
            SectionGroup { handoff: &handoff, title: &spec.title, sections: &sections, tier };
        // One finding per section is enough to make the author revisit it.
        findings.extend(spec.expectations.iter().find_map(|expected| group.check(*expected)));
    }
    findings
}

/// All parts of one template section. A split handoff may have a part in each file.
struct SectionGroup<'a> {
    handoff: &'a Handoff,
    title: &'a str,
    sections: &'a [&'a Section],
    tier: Tier,
}

impl SectionGroup<'_> {
    fn blocks(&self) -> impl Iterator<Item = (&str, &Block)> {
        self.sections.iter().flat_map(|section| {
            let document = self.handoff.document(&section.body);
            let blocks = document.outline.blocks_in(&section.body.span);
            blocks.iter().map(|block| (document.slice(&block.span), block))
        })
    }

    fn count_blocks(&self, kind: BlockKind) -> usize {
        self.blocks().filter(|(_, block)| block.kind == kind).count()
    }

    /// Counts the list items, table rows and paragraphs, or the subsections if there are more.
    fn count_entries(&self) -> usize {
        let entries = self.blocks().filter(|(text, block)| match block.kind {
            _ if !text.contains(char::is_alphanumeric) => false,
            BlockKind::Item { .. } | BlockKind::TableRow => true,
            BlockKind::Paragraph => !text.trim_end_matches(['*', '_']).ends_with(':'),
            _ => false,
        });
        entries.count().max(self.count_blocks(BlockKind::Heading))
    }

    fn mentions_code(&self) -> bool {
        let is_here = |location| self.sections.iter().any(|part| part.body.contains(location));
        let code_like = regex!(r"(?-u)`|\w\.[a-z]{1,5}\b|[a-z](?:_[a-z]|[A-Z][a-z])");
        self.handoff.mentions().iter().any(|mention| is_here(&mention.location))
            || self.blocks().any(|(text, _)| code_like.is_match(text))
    }

    fn has_number(&self) -> bool {
        self.sections.iter().any(|section| {
            let document = self.handoff.document(&section.body);
            let mut blocks = substance::authored_blocks(document, &section.body.span).into_iter();
            blocks.any(|it| {
                it.kind != BlockKind::Heading && document.slice(&it.span).contains(char::is_numeric)
            })
        })
    }

    /// The words are English, so a text in another language gets the benefit of the doubt.
    fn names_rejected_option(&self) -> bool {
        let rejection = regex!(
            r"(?i-u)\b(?:instead|rather than|over|versus|vs|not|no|never|without|reject\w*|alternatives?|considered|turned down|ruled out|against|dropped|abandon\w*|discard\w*|avoid\w*|replac\w*|lost|beat|than|unlike|deferred|skip\w*)\b|n't"
        );
        let text = self.blocks().map(|(text, _)| text).join("\n");
        let is_english =
            regex!(r"(?i-u)\b(?:the|and|we|is|of|to|for|because|use)\b").is_match(&text);
        !is_english || rejection.is_match(&text) || self.handoff.section(Role::Rejected).is_some()
    }

    fn check(&self, expectation: Expectation) -> Option<Finding> {
        let authored = self.sections.iter().flat_map(|section| {
            let document = self.handoff.document(&section.body);
            substance::authored_blocks(document, &section.body.span)
                .into_iter()
                .map(|it| document.slice(&it.span))
        });
        let says_none = authored.exactly_one().is_ok_and(none::may_be_none);
        let report = |problem: &str, advice: &str| {
            RULE.finding(&self.sections[0].heading, self.title)
                .with_message(format!("The section \"{}\" {problem}", self.title), advice)
        };
        match expectation {
            Expectation::Items(_)
            | Expectation::Code
            | Expectation::Numbers
            | Expectation::RejectedOption
                if self.tier == Tier::Minimal =>
            {
                None
            }
            Expectation::Items(usual) => {
                let count = self.count_entries();
                let minimum = if self.tier == Tier::Light { usual.div_ceil(2) } else { usual };
                let (actual, expected) = (pluralize(count, "item"), pluralize(minimum, "item"));
                let problem = format!("has {actual}, but should have at least {expected}");
                let advice = "Add what the next worker would otherwise have to rediscover";
                (count < minimum && !says_none).then(|| report(&problem, advice))
            }
            Expectation::Code if !self.mentions_code() => {
                Some(report("names no file or function", "Name the code that is being worked on"))
            }
            Expectation::Numbers if !self.has_number() && !says_none => Some(report(
                "contains no numbers",
                "Add measurements from before and after the change",
            )),
            Expectation::Tables(minimum, tier) if self.tier >= tier => {
                let count = self.count_blocks(BlockKind::TableHead);
                let (tables, tier) = (pluralize(count, "table"), tier.name());
                let problem =
                    format!("has {tables}, but the {tier} tier asks for {minimum} tables");
                let advice = "Add tables of the results that you compared";
                (count < minimum).then(|| report(&problem, advice))
            }
            Expectation::ConcreteAction => {
                let action = self.sections.iter().find_map(|section| {
                    next_action::find(self.handoff.document(&section.body), &section.body.span)
                })?;
                let text = truncate(&action.value, 60);
                let problem = format!("gives \"{text}\" as the next action, which is too vague");
                let finding = report(&problem, "Name the file, command or step to start with");
                is_vague(&action.value).then_some(Finding { location: action.location, ..finding })
            }
            Expectation::RejectedOption if !says_none && !self.names_rejected_option() => {
                let advice = "Say what lost and why, so that nobody proposes it again";
                Some(report("names no option that was turned down", advice).with_level(Level::Hint))
            }
            Expectation::VerifyCommand => {
                let is_asked =
                    self.blocks().any(|(text, _)| text.contains(verification::COMMAND_PROMPT));
                let advice =
                    "Put it under \"Verify current state\", or give it as `verify` in --from";
                (is_asked && verification::quick_start_commands(self.handoff).is_empty())
                    .then(|| report("gives no command that tests the work", advice))
            }
            Expectation::Code
            | Expectation::Numbers
            | Expectation::Tables(..)
            | Expectation::RejectedOption => None,
        }
    }
}

/// Returns whether `action` consists only of filler words, as "continue working" does.
fn is_vague(action: &str) -> bool {
    let filler = regex!(
        r"(?xi)^(?:continue|continuing|keep|carry|resume|proceed|finish|pick|go|going|on|up|work
            |working|where|we|i|you|left|off
            |from|here|there|with|the|this|that|it|task|tasks|implementation|implementing
            |development|rest|remaining|as|before|planned
            |just|please|and|tbd|todo)$"
    );
    let mut words = action.split(|c: char| !c.is_alphanumeric());
    words.all(|word| word.is_empty() || filler.is_match(word))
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
    fn thin_sections_are_reported() {
        let quick_start = "Quick Start for Next Session";
        for (section, body, expected) in [
            ("Where We Are", "- `a.rs` works\n".repeat(9), "9 items"),
            ("Where We Are", "- It works\n".repeat(10), "no file or function"),
            ("What We Tried", "1. A lock\n2. A queue".into(), "2 items"),
            ("Key Decisions", "We use a queue.".into(), "1 item"),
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
            assert!(problem.contains(expected), "{problem}");
        }
    }

    #[test]
    fn sections_with_enough_detail_are_not_reported() {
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

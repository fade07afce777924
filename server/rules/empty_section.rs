//! Reports sections that are empty or hold only the template's prompt.

use super::{Rule, RuleContext, RuleInput};
use crate::{
    model::{Finding, HandoffKind, Level},
    text::phrase::{join_list, truncate},
};

pub static RULE: Rule = Rule {
    name: "empty-section",
    level: Level::Warning,
    input: RuleInput::Text,
    summary: "A section is empty, or contains only the template's prompt.",
    explanation: "\
A reader cannot tell whether there was nothing to report or the section was forgotten. If there is
nothing to report, write \"None\".

A handoff is a draft while a required section still has its prompt. A draft gets one finding, at
its first prompt, that lists the unwritten sections. The `thin-*` rules skip a draft, and the draft's
parent remains the handoff to resume.",
    check,
};

fn check(context: &RuleContext) -> Vec<Finding> {
    let handoff = context.handoff;
    if handoff.kind != HandoffKind::Regular {
        return Vec::new();
    }
    let unwritten: Vec<_> = handoff.unwritten_sections().collect();
    if handoff.is_draft()
        && let [first, others @ ..] = &handoff.prompts()[..]
    {
        let titles = handoff.unwritten_titles();
        let quoted = join_list(titles.iter().map(|title| format!("\"{title}\"")), "and");
        let problem = format!("This handoff is a draft, with {quoted} left to write");
        let mut finding = RULE.finding(&first.location, titles.join(", "));
        for prompt in others {
            let question =
                Some(truncate(handoff.prompt_text(prompt), 100)).filter(|it| !it.is_empty());
            let note = format!(
                "{}: {}",
                prompt.title,
                question.as_deref().unwrap_or("the section is empty")
            );
            finding = finding.with_related(prompt.location.clone(), note);
        }
        return vec![finding.with_message(problem, "Replace each prompt with your text")];
    }
    let findings = unwritten.iter().map(|(spec, section)| {
        let otherwise = if handoff.requires(spec) { "write \"None\"" } else { "delete it" };
        let problem = format!("The section \"{}\" is empty", spec.title);
        RULE.finding(&section.heading, &spec.title)
            .with_message(problem, format!("Fill it in, or {otherwise}"))
    });
    findings.collect()
}

#[cfg(test)]
mod tests {
    use crate::testing::{Link, Sandbox};

    #[test]
    fn a_bare_bullet_is_empty_but_none_is_not() {
        let link = Link::first()
            .with_body("Open Questions", "None")
            .with_body("Risks & Blockers", "- \n\n---");
        assert_eq!(
            Sandbox::new().with(&link).finding_summaries("empty-section"),
            ["warning Risks & Blockers"]
        );
    }

    #[test]
    fn a_draft_gets_one_finding_and_leaves_its_parent_live() {
        let draft = Link::first()
            .next()
            .with_body("Where We Are", "<!-- ? -->")
            .with_body("Open Questions", "");
        let repo = Sandbox::new().with(&Link::first()).with(&draft);
        repo.commit("Hand off");
        let report = repo.check();
        assert_eq!(
            report.findings.iter().map(|f| &*f.subject).collect::<Vec<_>>(),
            ["Where We Are, Open Questions"]
        );
        assert_eq!(report.files.iter().filter(|file| file.live).count(), 2);
    }
}

use super::{Rule, RuleContext, RuleInput};
use crate::{
    model::{Finding, HandoffKind, Level, Role},
    text::phrase::{join_list, pluralize},
};

pub static RULE: Rule = Rule {
    name: "thin-handoff",
    level: Level::Warning,
    input: RuleInput::Text,
    summary: "The handoff has fewer lines than its format asks for.",
    explanation: "\
What a short handoff leaves out, the next worker has to find out again. The finding names the
thinnest of the sections that carry the detail. Comments do not count, a run of blank lines
counts once, and the parts of a split handoff count together.

A file does not say how large its session was, so set `tier` in `handoff.toml` or pass `--tier`:

| Tier | Minimum | Split above |
|---|---|---|
| `light` | 80 | 400 |
| `standard` (default) | 150 | 400 |
| `extended` | 250 | 800 |
| `tier2` | 300 | 800 |
| `tier3` | 500 | 800 |",
    check,
};

fn check(context: &RuleContext) -> Vec<Finding> {
    let handoff = context.handoff;
    let tier = handoff.workspace.settings.tier;
    let Some(length) = handoff.template.length_limits.get(&tier) else { return Vec::new() };
    let lines = handoff.line_count();
    if lines >= length.minimum || handoff.kind != HandoffKind::Regular || handoff.is_draft() {
        return Vec::new();
    }
    let mut sections = Vec::new();
    for (index, spec) in handoff.template.sections.iter().enumerate() {
        // The goal, the risks and the questions are short in the best of handoffs.
        let carries_detail = matches!(
            spec.role,
            Role::State
                | Role::History
                | Role::Decisions
                | Role::Evidence
                | Role::Files
                | Role::Preferences
        );
        if let Some(first) =
            handoff.sections_for(index).next().filter(|_| carries_detail && handoff.requires(spec))
        {
            let bodies = handoff
                .sections_for(index)
                .map(|s| handoff.document(&s.body).strip_comments(&s.body.span));
            let written: usize = bodies
                .map(|body| body.split(['\n', '\r']).filter(|line| !line.trim().is_empty()).count())
                .sum();
            sections.push((written, index, first));
        }
    }
    sections.sort_by_key(|(written, index, _)| (*written, *index));
    sections.truncate(3);
    let title = |index: usize| &handoff.template.sections[index].title;
    let thinnest = join_list(
        sections.iter().map(|(written, index, _)| {
            format!("\"{}\" ({})", title(*index), pluralize(*written, "line"))
        }),
        "and",
    );
    let has_tiers =
        handoff.template.length_limits.values().any(|other| other.minimum != length.minimum);
    let asker =
        if has_tiers { format!("the {} tier", tier.name()) } else { "its template".to_owned() };
    let problem = format!(
        "This handoff has {}, and {asker} asks for {}",
        pluralize(lines, "line"),
        length.minimum
    );
    let advice = if sections.is_empty() {
        "Add what the next worker needs".to_owned()
    } else {
        format!("Add to the thinnest sections: {thinnest}")
    };
    let finding = RULE
        .finding(&handoff.title_location(), handoff.path().file_name())
        .with_message(problem, advice);
    vec![sections.iter().fold(finding, |f, (written, _, section)| {
        f.with_related(section.heading.clone(), pluralize(*written, "line"))
    })]
}

#[cfg(test)]
mod tests {
    use crate::testing::{Link, Sandbox};

    #[test]
    fn the_minimum_is_enough_and_one_line_less_is_not() {
        assert_eq!(
            Sandbox::new().with(&Link::first().of_length(150)).finding_summaries("thin-handoff"),
            [""; 0]
        );
        let finding =
            Sandbox::new().with(&Link::first().of_length(149)).single_finding("thin-handoff");
        assert!(
            finding.problem.contains("149 lines")
                && finding.advice.contains("\"Files Changed\" (1 line)"),
            "{finding:?}"
        );
    }

    #[test]
    fn padding_does_not_count() {
        let padded = Link::first().of_length(149).replace(
            "## Open Questions",
            &format!("{}## Open Questions", "\n<!-- x -->\n\n".repeat(9)),
        );
        assert!(
            Sandbox::new()
                .with(&padded)
                .single_finding("thin-handoff")
                .problem
                .contains("149 lines")
        );
    }

    #[test]
    fn the_tier_is_a_setting() {
        let repo = Sandbox::new().with(&Link::first().of_length(100));
        repo.write("handoff.toml", "tier = 'light'");
        assert_eq!(repo.finding_summaries("thin-handoff"), [""; 0]);
        repo.write("handoff.toml", "tier = 3");
        assert!(repo.single_finding("thin-handoff").problem.ends_with("asks for 500"));
    }
}

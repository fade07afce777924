//! Runs `handoff explain`. Its test generates docs/rules.md from the same text.

use anyhow::{Context, Result};

use crate::{app, rules::Rule, workspace::unknown_name_message};

/// Returns the explanation of the rule `name`, or a list of all rules if there is no name.
pub fn run(name: Option<&str>) -> Result<String> {
    let row = |rule: &Rule| format!("{:26}{:9}{}\n", rule.name, rule.level.name(), rule.summary);
    let Some(name) = name else { return Ok(app::all_rules().map(row).collect()) };
    let rule = app::all_rules().find(|rule| rule.name == name);
    let rule = rule.with_context(|| unknown_name_message("rule", name, &app::rule_names()))?;
    Ok(format!("# {}", render_rule(rule)))
}

/// Returns a rule's documentation in Markdown, without the `#` marks of its heading.
fn render_rule(Rule { name, summary, level, explanation, .. }: &Rule) -> String {
    format!("{name}\n\n{summary} Default level: {level}.\n\n{explanation}\n")
}

#[cfg(test)]
mod tests {
    use std::fmt::Write;

    use super::*;
    use crate::testing::assert_generated;

    #[test]
    fn generated_rule_reference_is_up_to_date() {
        let mut page = "# Rules\n\n\
            <!-- Generated from the rules' source: UPDATE_DOCS=1 cargo test generated -->\n\n\
            ```sh\nhandoff explain stale-identifier\n```\n\n\
            That prints one rule from this page. [Settings](settings.md) says how to \
            change a rule's level or silence it.\n\n| Rule | Level | Finds |\n|---|---|---|\n"
            .to_owned();
        for Rule { name, level, summary, .. } in app::all_rules() {
            writeln!(page, "| [`{name}`](#{name}) | {level} | {summary} |").unwrap();
        }
        page.extend(app::all_rules().map(|rule| format!("\n## {}", render_rule(rule))));
        assert_generated("docs/rules.md", &page);
    }
}

//! The rules, explained.

use crate::rules::Rule;

/// Markdown, without a heading.
pub fn render_rule(rule: &Rule) -> String {
    format!("{} Default level: {}.\n\n{}\n", rule.summary, rule.level, rule.explanation)
}

#[cfg(test)]
mod tests {
    use std::fmt::Write;

    use super::*;
    use crate::{app::all_rules, testing::assert_generated};

    fn render_page() -> String {
        let mut page = "# Rules\n\n<!-- Generated from the rules' source: UPDATE_DOCS=1 cargo \
         test generated -->\n\n\
            `handoff explain RULE` prints the same text. [Settings](settings.md) says how to change a \
            rule's level or silence it.\n\n| Rule | Level | Finds |\n|---|---|---|\n"
            .to_owned();
        for Rule { name, level, summary, .. } in all_rules() {
            writeln!(page, "| [`{name}`](#{name}) | {level} | {summary} |").unwrap();
        }
        for rule in all_rules() {
            write!(page, "\n## {}\n\n{}", rule.name, render_rule(rule)).unwrap();
        }
        page
    }

    #[test]
    fn the_reference_is_generated() {
        assert_generated("docs/rules.md", &render_page());
    }
}

//! Generates the built-in documentation: rule explanations, shell completions and the man page.

use anyhow::{Context, Result};
use clap_complete::Shell;
use clap_mangen::{
    Man,
    roff::{Roff, roman},
};

use super::command;
use crate::{app, rules::Rule, workspace::unknown_name_message};

/// Returns the explanation of the rule `name`, or a list of all rules if there is no name.
pub fn explain(name: Option<&str>) -> Result<String> {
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

pub fn completions(shell: Shell) -> Result<String> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command(), "handoff", &mut script);
    Ok(String::from_utf8(script)?)
}

/// Returns a single man page with a section for each command.
pub fn man_page() -> Result<String> {
    let mut program = command().disable_help_subcommand(true);
    program.build();
    let (top, mut page) = (Man::new(program.clone()), Vec::new());
    top.render_title(&mut page)?;
    top.render_name_section(&mut page)?;
    top.render_synopsis_section(&mut page)?;
    top.render_options_section(&mut page)?;
    for subcommand in program.get_subcommands() {
        let (manual, mut section) = (Man::new(subcommand.clone()), Vec::new());
        manual.render_synopsis_section(&mut section)?;
        manual.render_description_section(&mut section)?;
        manual.render_options_section(&mut section)?;
        let title = format!("HANDOFF {}", subcommand.get_name().to_uppercase());
        Roff::new().control("SH", [title.as_str()]).to_writer(&mut page)?;
        page.extend(String::from_utf8(section)?.replace("\n.SH ", "\n.SS ").bytes());
    }
    let codes =
        "0 when done, 1 for findings, 2 when it could not do the work, and 3 for an open question.";
    Roff::new().control("SH", ["EXIT STATUS"]).text([roman(codes)]).to_writer(&mut page)?;
    Ok(String::from_utf8(page)?)
}

#[cfg(test)]
mod tests {
    use std::fmt::Write;

    use super::*;
    use crate::testing::assert_generated;

    #[test]
    fn the_rule_reference_is_generated() {
        let mut page = "# Rules\n\n\
            <!-- Generated from the rules' source: UPDATE_DOCS=1 cargo test generated -->\n\n\
            `handoff explain RULE` prints the same text. [Settings](settings.md) says how to \
            change a rule's level or silence it.\n\n| Rule | Level | Finds |\n|---|---|---|\n"
            .to_owned();
        for Rule { name, level, summary, .. } in app::all_rules() {
            writeln!(page, "| [`{name}`](#{name}) | {level} | {summary} |").unwrap();
        }
        page.extend(app::all_rules().map(|rule| format!("\n## {}", render_rule(rule))));
        assert_generated("docs/rules.md", &page);
    }
}

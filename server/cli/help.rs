//! Groups the commands by task, and gives each its examples, for `--help` and the man page.

use std::fmt::Write;

use clap::Command;
use itertools::Itertools;

/// A heading, and the commands under it. Each command is given as its examples, one on a line.
type Group = (&'static str, &'static [&'static str]);

const GROUPS: [Group; 5] = [
    (
        "Everyday work",
        &[
            "brief\nbrief notes/HANDOFF.md --budget 2000",
            "take-over\ntake-over --by codex",
            "generate \"Token expiry\" --format plain\ngenerate \"Token expiry\" --session",
            "check\ncheck --fix\ncheck --since origin/main",
            "note \"A retry repeats the upload\" --kind tried",
            "advance --title \"Renew tokens early\"\nadvance --format stream --step 2",
            "finish",
        ],
    ),
    (
        "Look things up",
        &[
            "list\nlist --all --json",
            "search token margin\nsearch --file shop/tokens.py",
            "diff",
            "session",
            "explain stale-identifier",
        ],
    ),
    (
        "Commit and tidy",
        &[
            "close --dry-run",
            "archive --finished",
            "split",
            "branch dark-mode --purpose \"Add a dark theme\"",
            "migrate --dry-run",
        ],
    ),
    (
        "Try it and set it up",
        &[
            "demo",
            "init --agent claude\ninit --agent codex,cursor --dry-run",
            "completions bash > handoff.bash",
            "man > handoff.1",
        ],
    ),
    ("Run by editors and agents", &["lsp", "mcp", "hook --agent claude < event.json"]),
];

const GETTING_STARTED: &str = "  \
  handoff demo                               See a briefing and a check
  handoff generate \"A title\" --format plain  Write a short handoff of your own
  handoff help COMMAND                       See its options and examples";

/// Returns each command's name and its examples, in the order of the groups.
pub fn commands() -> impl Iterator<Item = (&'static str, Vec<String>)> {
    let in_full = |examples: &str| examples.lines().map(|it| format!("handoff {it}")).collect();
    GROUPS.iter().flat_map(|(_, group)| *group).map(move |it| (command_name(it), in_full(it)))
}

fn command_name(examples: &str) -> &str {
    examples.split_whitespace().next().unwrap_or_default()
}

/// Adds the groups and the examples to the help of `program`.
pub fn add_to(mut program: Command) -> Command {
    let header = *program.get_styles().get_header();
    let literal = *program.get_styles().get_literal();
    for (name, examples) in commands() {
        program = program.mut_subcommand(name, |command| {
            let remarks = command.get_after_help().map(|text| format!("\n\n{text}"));
            let (examples, remarks) = (examples.iter().join("\n  "), remarks.unwrap_or_default());
            command.after_help(format!("{header}Examples:{header:#}\n  {examples}{remarks}"))
        });
    }
    // Clap lists all commands under one heading, so the list is a part of the template.
    let mut template = "{about}\n\n{usage-heading} {usage}\n".to_owned();
    for (heading, group) in GROUPS {
        writeln!(template, "\n{header}{heading}:{header:#}").ok();
        for name in group.iter().copied().map(command_name) {
            let about = program.find_subcommand(name).and_then(Command::get_about);
            writeln!(
                template,
                "  {literal}{name:13}{literal:#}{}",
                about.cloned().unwrap_or_default()
            )
            .ok();
        }
    }
    program.help_template(format!(
        "{template}\n{header}Options:{header:#}\n{{options}}\n\n\
         {header}New here?{header:#}\n{GETTING_STARTED}\n"
    ))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{cli::command, text::regex};

    #[test]
    fn each_command_is_in_one_group() {
        let program = command();
        let defined = program.get_subcommands().map(Command::get_name).sorted();
        assert_eq!(commands().map(|(name, _)| name).sorted().collect_vec(), defined.collect_vec());
    }

    #[test]
    fn each_example_is_a_valid_use_of_its_command() {
        for (name, examples) in commands() {
            for example in examples {
                let words = regex!(r#""[^"]*"|\S+"#).find_iter(&example).map(|it| it.as_str());
                let words = words.take_while(|word| !["<", ">"].contains(word));
                assert_eq!(
                    command().try_get_matches_from(words).unwrap().subcommand_name(),
                    Some(name)
                );
            }
        }
    }

    #[test]
    fn the_list_fits_a_narrow_terminal() {
        let help = add_to(command()).render_help().to_string();
        assert_eq!(help.lines().find(|line| line.len() > 80), None);
    }
}

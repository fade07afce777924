//! Generates the shell completions and the man page from the definition of the command line.

use anyhow::{Context, Result};
use clap::{Arg, ArgAction, Command};
use clap_complete::Shell;
use clap_mangen::{
    Man,
    roff::{Inline, Roff, bold, italic, roman},
};
use itertools::Itertools;

use super::{command, help};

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
    // Hyphenating or justifying would break up the options and their values.
    Roff::new().control("nh", []).control("ad", ["l"]).to_writer(&mut page)?;
    top.render_name_section(&mut page)?;
    top.render_synopsis_section(&mut page)?;
    top.render_options_section(&mut page)?;
    for (name, examples) in help::commands() {
        let subcommand = program.find_subcommand(name).context("a command is not defined")?;
        let (manual, mut section) = (Man::new(subcommand.clone()), Vec::new());
        Roff::new()
            .control("SH", ["SYNOPSIS"])
            .text(synopsis(subcommand))
            .to_writer(&mut section)?;
        manual.render_description_section(&mut section)?;
        Roff::new()
            .control("SH", ["EXAMPLES"])
            .control("nf", [])
            .text([roman(examples.join("\n"))])
            .control("fi", [])
            .to_writer(&mut section)?;
        manual.render_options_section(&mut section)?;
        let title = format!("HANDOFF {}", name.to_uppercase());
        Roff::new().control("SH", [title.as_str()]).to_writer(&mut page)?;
        page.extend(String::from_utf8(section)?.replace("\n.SH ", "\n.SS ").bytes());
    }
    let codes =
        "0 on success, 1 if the check has findings, 2 on an error, and 3 if an answer is needed.";
    Roff::new().control("SH", ["EXIT STATUS"]).text([roman(codes)]).to_writer(&mut page)?;
    Ok(String::from_utf8(page)?)
}

/// Returns a command with its options and their values, which clap's own synopsis leaves out.
fn synopsis(command: &Command) -> Vec<Inline> {
    let mut parts = vec![bold(format!("handoff {}", command.get_name()))];
    let arguments = command.get_arguments().filter(|argument| argument.get_id() != "help");
    for argument in arguments.sorted_by_key(|argument| argument.is_positional()) {
        let (open, close) = if argument.is_required_set() { (" ", "") } else { (" [", "]") };
        let flag = argument.get_long().map(|long| bold(format!("--{long}")));
        let value = value_name(argument).map(italic);
        let space = (flag.is_some() && value.is_some()).then(|| roman(" "));
        parts.push(roman(open));
        parts.extend([flag, space, value].into_iter().flatten());
        parts.push(roman(close));
        parts.extend(matches!(argument.get_action(), ArgAction::Append).then(|| roman("...")));
    }
    parts
}

fn value_name(argument: &Arg) -> Option<String> {
    let count = argument.get_num_args().filter(|count| count.takes_values())?;
    let name = argument.get_value_names()?.first()?;
    Some(if count.min_values() == 0 { format!("[{name}]") } else { name.to_string() })
}

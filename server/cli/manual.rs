//! Generates the shell completions and the man page from the definition of the command line.

use anyhow::Result;
use clap_complete::Shell;
use clap_mangen::{
    Man,
    roff::{Roff, roman},
};

use super::command;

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
        "0 on success, 1 if the check has findings, 2 on an error, and 3 if an answer is needed.";
    Roff::new().control("SH", ["EXIT STATUS"]).text([roman(codes)]).to_writer(&mut page)?;
    Ok(String::from_utf8(page)?)
}

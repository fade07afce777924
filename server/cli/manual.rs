//! The man page and the shells' completions, both made from the flags.

use anyhow::Result;
use clap_complete::Shell;
use clap_mangen::{
    Man,
    roff::{Roff, roman},
};

use super::{ExitStatus, command, print};

pub fn print_completions(shell: Shell) -> Result<ExitStatus> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command(), "handoff", &mut script);
    print(&String::from_utf8(script)?).map(|()| ExitStatus::Success)
}

/// One page, with a section for each command.
pub fn print_man_page() -> Result<ExitStatus> {
    let mut whole = command().disable_help_subcommand(true);
    whole.build();
    let (top, mut page) = (Man::new(whole.clone()), Vec::new());
    top.render_title(&mut page)?;
    top.render_name_section(&mut page)?;
    top.render_synopsis_section(&mut page)?;
    top.render_options_section(&mut page)?;
    for subcommand in whole.get_subcommands() {
        let (own, mut section) = (Man::new(subcommand.clone()), Vec::new());
        own.render_synopsis_section(&mut section)?;
        own.render_description_section(&mut section)?;
        own.render_options_section(&mut section)?;
        let title = format!("HANDOFF {}", subcommand.get_name().to_uppercase());
        Roff::new().control("SH", [title.as_str()]).to_writer(&mut page)?;
        page.extend(String::from_utf8(section)?.replace("\n.SH ", "\n.SS ").bytes());
    }
    let codes =
        "0 when done, 1 for findings, 2 when it could not do the work, and 3 for an open question.";
    Roff::new().control("SH", ["EXIT STATUS"]).text([roman(codes)]).to_writer(&mut page)?;
    print(&String::from_utf8(page)?).map(|()| ExitStatus::Success)
}

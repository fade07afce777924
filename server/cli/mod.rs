//! The command line: arguments in, text or JSON out.

mod action;
mod agents;
mod annotations;
mod check;
mod demo;
mod explain;
mod list;
mod logging;
mod manual;
mod progress;
mod terminal;

use std::{
    io,
    path::{Path, PathBuf},
    process::ExitCode,
};

use anyhow::Result;
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand, builder::PossibleValuesParser};

use crate::{
    actions::{Action, Request},
    formats,
    text::phrase::is_unsafe_control,
};

/// Checks handoff documents against the git repository, and does their bookkeeping.
#[derive(Parser)]
#[command(name = "handoff", version, after_help = "New here? Run `handoff demo`.")]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Report what is missing, thin, mislinked or no longer true
    Check(check::CheckOptions),
    #[command(flatten)]
    Action(Box<Request>),
    /// Show the handoffs, with their status, age and findings
    List {
        /// Add the archived ones, and check every one
        #[arg(long)]
        all: bool,
        /// Print them as JSON
        #[arg(long)]
        json: bool,
    },
    /// Say what a rule finds and why, or list the rules
    Explain { rule: Option<String> },
    /// Make a small repository with a faulty handoff, and check it
    Demo {
        /// A new or empty folder [default: a temporary one]
        dir: Option<PathBuf>,
    },
    #[command(flatten)]
    Agent(agents::AgentCommand),
    /// Print the script that completes this command in a shell
    Completions { shell: clap_complete::Shell },
    /// Print the man page
    Man,
    /// Run the language server on standard input and output
    Lsp {
        /// Accepted for the editors that pass it
        #[arg(long)]
        stdio: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum ExitStatus {
    Success = 0,
    Findings = 1,
    Error = 2,
    Question = 3,
}

/// Returns the definition of the command line, with the registry's formats as values of `--format`.
fn command() -> clap::Command {
    Cli::command().mut_subcommands(|subcommand| {
        let Ok(action) = subcommand.get_name().parse::<Action>() else { return subcommand };
        subcommand.mut_args(|argument| match argument.get_long() {
            Some("format") => {
                argument.value_parser(PossibleValuesParser::new(formats::names_for(action)))
            }
            _ => argument,
        })
    })
}

/// `serve` runs the language server, which this layer does not know.
pub fn main(serve: fn() -> Result<ExitCode>) -> ExitCode {
    logging::init();
    let parsed = command().try_get_matches().and_then(|it| Cli::from_arg_matches(&it));
    let arguments = match parsed {
        Ok(arguments) => arguments,
        // An agent takes the usual exit code for an order to stop.
        Err(error) if std::env::args_os().nth(1).is_some_and(|it| it == "hook") => {
            error.print().ok();
            return ExitCode::SUCCESS;
        }
        // It would repeat the argument as it is.
        Err(error)
            if std::env::args_os().any(|it| it.to_string_lossy().contains(is_unsafe_control)) =>
        {
            terminal::error(error.to_string().trim_start_matches("error: ").trim_end());
            return ExitCode::from(ExitStatus::Error as u8);
        }
        Err(error) => error.exit(),
    };
    let result = match arguments.command {
        Command::Check(options) => check::run(&options),
        Command::Action(request) => action::run(*request),
        Command::Agent(command) => agents::run(command),
        Command::List { all, json } => list::run(all, json),
        Command::Explain { rule } => explain::run(rule.as_deref()),
        Command::Completions { shell } => manual::print_completions(shell),
        Command::Man => manual::print_man_page(),
        Command::Demo { dir } => demo::run(dir),
        Command::Lsp { .. } => match serve() {
            Ok(code) => return code,
            Err(error) => Err(error),
        },
    };
    let exit = result.unwrap_or_else(|error| {
        terminal::error(&format!("{error:#}"));
        ExitStatus::Error
    });
    ExitCode::from(exit as u8)
}

/// Where that cannot be done, as on a disk that is read-only, the files are still worth reading.
fn recover_interrupted(root: &Path) {
    let notes =
        crate::app::recover_interrupted(root).unwrap_or_else(|error| vec![format!("{error:#}")]);
    notes.iter().for_each(|note| terminal::note(note));
}

/// JSON allows some characters that steer a terminal, so those are escaped too.
fn print_json(value: &impl serde::Serialize) -> Result<()> {
    let mut text = String::new();
    for c in serde_json::to_string_pretty(value)?.chars().chain(['\n']) {
        match c != '\n' && is_unsafe_control(c) {
            true => text += &format!("\\u{:04x}", u32::from(c)),
            false => text.push(c),
        }
    }
    print(&text)
}

/// Writes to standard output. A reader that has had enough, as `head` does, is no failure.
fn print(text: &str) -> Result<()> {
    match io::Write::write_all(&mut anstream::stdout(), text.as_bytes()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

//! The command line: arguments in, text or JSON out.

mod acting;
mod agents;
mod annotations;
mod check;
mod demo;
mod explain;
mod flags;
mod terminal;

use std::{io, path::PathBuf, process::ExitCode};

use anyhow::Result;
use clap::{Parser, Subcommand};

/// Checks handoff documents against the git repository, and does their bookkeeping.
#[derive(Parser)]
#[command(name = "handoff", version, after_help = "New here? Run `handoff demo`.")]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Report what is missing, thin, mislinked or no longer true
    Check(check::Options),
    #[command(flatten)]
    Action(Box<flags::ActionCommand>),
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
    /// Run the language server on standard input and output
    Lsp {
        /// Accepted for the editors that pass it
        #[arg(long)]
        stdio: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Exit {
    Done = 0,
    Findings = 1,
    CouldNot = 2,
    Question = 3,
}

/// `serve` runs the language server, which this layer does not know.
pub fn main(serve: fn() -> Result<ExitCode>) -> ExitCode {
    let result = match Arguments::parse().command {
        Command::Check(options) => check::run(&options),
        Command::Action(command) => acting::run(*command),
        Command::Agent(command) => agents::run(command),
        Command::List { all, json } => acting::list(all, json),
        Command::Explain { rule } => explain::run(rule.as_deref()),
        Command::Demo { dir } => demo::run(dir),
        Command::Lsp { .. } => match serve() {
            Ok(code) => return code,
            Err(error) => Err(error),
        },
    };
    let exit = result.unwrap_or_else(|error| {
        terminal::error(&format!("{error:#}"));
        Exit::CouldNot
    });
    ExitCode::from(exit as u8)
}

/// Writes to standard output. A reader that has had enough, as `head` does, is no failure.
fn print(text: &str) -> Result<()> {
    match io::Write::write_all(&mut anstream::stdout(), text.as_bytes()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

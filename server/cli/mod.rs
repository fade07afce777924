//! Parses the command line, runs the command, and prints the result as text or JSON.

mod action;
mod agents;
mod annotations;
mod check;
mod demo;
mod explain;
mod help;
mod list;
mod logging;
mod manual;
mod progress;
mod search;
mod session;
mod terminal;

use std::{
    env,
    fmt::Write,
    io,
    path::{Path, PathBuf},
    process::ExitCode,
};

use anyhow::{Context, Result};
use clap::{
    CommandFactory, FromArgMatches, Parser, Subcommand,
    builder::{PossibleValuesParser, TypedValueParser},
};

use crate::{
    actions::{Request, options::SearchOptions},
    app, formats,
    text::phrase::is_unsafe_control,
};

/// Checks handoff documents against the git repository, and briefs the next worker.
#[derive(Parser)]
#[command(name = "handoff", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Find what is missing, mislinked or no longer true in handoffs
    Check(check::CheckOptions),
    #[command(flatten)]
    Action(Box<Request>),
    /// Show the handoffs, with their status, age and findings
    List {
        /// Also list archived handoffs, and check even the handoffs unlikely to be resumed
        #[arg(long)]
        all: bool,
        /// Print the list as JSON
        #[arg(long)]
        json: bool,
    },
    /// Find what any handoff has said, even an archived or deleted one
    Search {
        #[command(flatten)]
        options: SearchOptions,
        /// Print the results as JSON
        #[arg(long)]
        json: bool,
    },
    /// Show a coding agent's session: requests, edits, commands and plan
    Session {
        /// A transcript of Claude Code, Codex or Gemini CLI [default: this worktree's latest session]
        file: Option<PathBuf>,
        /// Print the whole session as JSON
        #[arg(long)]
        json: bool,
    },
    /// Explain a rule, or list all rules
    Explain { rule: Option<String> },
    /// Create an example repository, and show its briefing and findings
    Demo {
        /// A new or empty folder [default: a temporary one]
        dir: Option<PathBuf>,
    },
    #[command(flatten)]
    Agent(agents::AgentCommand),
    /// Print a shell completion script
    Completions { shell: clap_complete::Shell },
    /// Print the man page
    Man,
    /// Run the language server on standard input and output
    Lsp {
        /// Has no effect; accepted because some editors pass it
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
        let formats = || PossibleValuesParser::new(formats::names());
        subcommand.mut_args(|argument| match argument.get_long() {
            Some("format") => argument.value_parser(formats()),
            _ => argument,
        })
    })
}

/// Returns a parser that accepts `names`, for an enum whose module must not depend on clap.
fn enum_parser<T: Clone + Send + Sync + 'static, const N: usize>(
    names: [&'static str; N],
    from_name: fn(&str) -> Option<T>,
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(names)
        .try_map(move |name| from_name(&name.to_lowercase()).ok_or("unknown name"))
}

/// Runs the program. `serve` starts the language server, which this layer may not import.
pub fn main(serve: fn() -> Result<ExitCode>) -> ExitCode {
    logging::init();
    let parsed =
        help::add_to(command()).try_get_matches().and_then(|it| Cli::from_arg_matches(&it));
    let show = |text: String| print(&text).map(|()| ExitStatus::Success);
    let result = match parsed.map(|arguments| arguments.command) {
        Ok(Command::Check(options)) => check::run(&options),
        Ok(Command::Action(request)) => action::run(*request),
        Ok(Command::Agent(command)) => agents::run(command),
        Ok(Command::List { all, json }) => list::run(all, json),
        Ok(Command::Search { options, json }) => search::run(&options, json),
        Ok(Command::Session { file, json }) => session::run(file.as_deref(), json),
        Ok(Command::Explain { rule }) => explain::run(rule.as_deref()).and_then(show),
        Ok(Command::Completions { shell }) => manual::completions(shell).and_then(show),
        Ok(Command::Man) => manual::man_page().and_then(show),
        Ok(Command::Demo { dir }) => demo::run(dir).and_then(show),
        Ok(Command::Lsp { .. }) => return serve().unwrap_or_else(exit_with_error),
        Err(error) => handle_usage_error(&error),
    };
    result.map_or_else(exit_with_error, |status| ExitCode::from(status as u8))
}

fn handle_usage_error(error: &clap::Error) -> Result<ExitStatus> {
    // Exit with 0: an agent treats a hook's exit code 2, which clap uses, as an order to stop.
    if env::args_os().nth(1).is_some_and(|command| command == "hook") {
        error.print().ok();
        return Ok(ExitStatus::Success);
    }
    // Clap would echo the control characters in an argument to the terminal.
    if env::args_os().any(|argument| argument.to_string_lossy().contains(is_unsafe_control)) {
        anyhow::bail!("{}", error.to_string().trim_start_matches("error: ").trim_end());
    }
    error.exit()
}

fn exit_with_error(error: anyhow::Error) -> ExitCode {
    terminal::error(&format!("{error:#}"));
    ExitCode::from(ExitStatus::Error as u8)
}

/// Finishes an interrupted action. If that fails, as on a read-only disk, it only prints a note,
/// because the handoffs can still be read.
fn recover_interrupted(root: &Path) {
    let notes = progress::with_timer(|| app::recover_interrupted(root))
        .unwrap_or_else(|error| vec![format!("{error:#}")]);
    notes.iter().for_each(|note| terminal::note(note));
}

fn current_dir() -> Result<PathBuf> {
    env::current_dir().context("cannot determine the current folder")
}

/// Prints `value`, and also escapes the terminal control characters that JSON would allow.
fn print_json(value: &impl serde::Serialize) -> Result<()> {
    let mut escaped = String::new();
    for c in serde_json::to_string_pretty(value)?.chars() {
        if is_unsafe_control(c) && c != '\n' {
            write!(escaped, "\\u{:04x}", u32::from(c))?;
        } else {
            escaped.push(c);
        }
    }
    write(io::stdout(), &(escaped + "\n"))
}

/// Writes to standard output, with colours only if it is a terminal.
fn print(text: &str) -> Result<()> {
    write(anstream::stdout(), text)
}

/// A closed pipe, as when piping into `head`, is not an error.
fn write(mut output: impl io::Write, text: &str) -> Result<()> {
    match output.write_all(text.as_bytes()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

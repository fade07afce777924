//! Runs `handoff init`, `handoff hook` and `handoff mcp`.

use std::{
    io::{self, IsTerminal, Read},
    panic,
    path::PathBuf,
};

use anyhow::{Result, ensure};
use clap::Subcommand;

use super::{ExitStatus, action, current_dir, enum_parser, print, progress::with_timer, terminal};
use crate::{
    agent::{self, Agent, hook::SessionAccess},
    text::json,
    workspace::{absolutize, find_project_root},
};

/// The limit is high because a hook event can hold the whole text of a file that the agent wrote.
const MAX_EVENT_BYTES: u64 = 64 << 20;

#[derive(Subcommand)]
pub enum AgentCommand {
    /// Write handoff.toml, and set up a coding agent in this project
    Init {
        /// Add the hook, the MCP server and the skill for this agent. May be repeated
        #[arg(long, value_name = "NAME", value_delimiter = ',', ignore_case = true)]
        #[arg(value_parser = enum_parser(Agent::ALL.map(Agent::name), |name| name.parse::<Agent>().ok()))]
        agent: Vec<Agent>,
        /// Show the changes as a diff without writing them
        #[arg(long)]
        dry_run: bool,
        /// Print the result as JSON
        #[arg(long)]
        json: bool,
    },
    /// Answer the hook event on standard input. Always exits with 0
    Hook {
        /// The calling agent (claude, codex, gemini or cursor), which sets the answer's length
        /// limit and quoting style [default: use the smallest limit of any agent]
        #[arg(long, value_name = "NAME")]
        agent: Option<String>,
        /// Whose transcripts of this worktree to read: none, the calling agent's own, or those of all
        /// agents. What is read goes to the calling agent's model
        #[arg(long, value_name = "WHOSE", default_value = "own")]
        #[arg(value_parser = enum_parser(["none", "own", "all"], |name| name.parse::<SessionAccess>().ok()))]
        sessions: SessionAccess,
    },
    /// Run the MCP server on standard input and output
    Mcp {
        /// A folder in the repository [default: the current folder]
        dir: Option<PathBuf>,
    },
}

pub fn run(command: AgentCommand) -> Result<ExitStatus> {
    match command {
        AgentCommand::Init { agent, dry_run, json } => {
            let root = find_project_root(&current_dir()?, None);
            return action::print_outcome(
                with_timer(|| agent::init::init(&root, &agent, dry_run)),
                json,
            );
        }
        // Failures are ignored, because a nonzero exit code would block or disturb the agent.
        AgentCommand::Hook { agent, sessions } => {
            drop(panic::catch_unwind(|| run_hook(agent, sessions)))
        }
        AgentCommand::Mcp { dir } => {
            let folder = absolutize(&dir.clone().map_or_else(current_dir, Ok)?)?;
            ensure!(folder.is_dir(), "{} is not a folder", folder.display());
            agent::mcp::serve(find_project_root(&folder, None), dir.is_none())?;
        }
    }
    Ok(ExitStatus::Success)
}

fn run_hook(agent_name: Option<String>, access: SessionAccess) -> Result<()> {
    if io::stdin().is_terminal() {
        terminal::note("this command is for coding agents; see `handoff init --agent NAME`");
        return Ok(());
    }
    let text = io::read_to_string(io::stdin().take(MAX_EVENT_BYTES))?;
    let event = json::parse_lossy(text.trim_start_matches('\u{feff}'))?;
    let agent = agent_name.and_then(|name| name.parse().ok());
    let Some(answer) = agent::hook::handle_event(&event, agent, access) else { return Ok(()) };
    print(&format!("{answer}\n"))
}

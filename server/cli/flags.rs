//! The flags of the actions.

use std::path::PathBuf;

use clap::{Args, Subcommand};

#[derive(Subcommand)]
pub enum ActionCommand {
    /// Write a new handoff, with all that git and the trackers know
    Generate {
        /// What the work is, in a few words
        title: Option<String>,
        /// [default: the one that the repository uses, else chain]
        #[arg(long, value_parser = ["chain", "stream", "execution", "wai", "phase", "team"])]
        format: Option<String>,
        /// The author's prose, as JSON; - reads standard input
        #[arg(long, value_name = "FILE")]
        from: Option<PathBuf>,
        /// chain: the handoff to continue [default: the latest with the tag]
        #[arg(long, value_name = "PATH")]
        parent: Option<PathBuf>,
        /// chain: the tag [default: the epic or the beads in progress, else a random id]
        #[arg(long)]
        tag: Option<String>,
        /// chain: COMPLETED, IN PROGRESS or BLOCKED
        #[arg(long)]
        status: Option<String>,
        /// wai: the project [default: WAI_PROJECT, else the only one]
        #[arg(long)]
        project: Option<String>,
        /// wai: the agent that writes it
        #[arg(long, value_name = "NAME")]
        by: Option<String>,
        #[command(flatten)]
        manner: WriteOptions,
    },
    /// Say whether a handoff still holds, what to do next, and what happened since. Writes nothing
    Brief {
        #[command(flatten)]
        which: HandoffSelector,
        /// Drop the least important parts until it has at most this many characters
        #[arg(long, value_name = "CHARACTERS")]
        budget: Option<usize>,
        #[command(flatten)]
        reply: OutputOptions,
    },
    /// Compare a handoff with its parent, or else with its previous version, by section
    Diff {
        #[command(flatten)]
        which: HandoffSelector,
        #[command(flatten)]
        reply: OutputOptions,
    },
    /// Resume the work: the goal, the next step, and what has gone stale
    TakeOver {
        #[command(flatten)]
        which: HandoffSelector,
        /// stream: who takes over [default: handoff-receiver]
        #[arg(long, value_name = "NAME")]
        by: Option<String>,
        #[command(flatten)]
        manner: WriteOptions,
    },
    /// Record progress, or write the next handoff
    Advance {
        #[command(flatten)]
        which: HandoffSelector,
        /// stream, execution: the step [default: the first open one]. phase: the design item
        #[arg(long, value_name = "N")]
        step: Option<String>,
        /// stream: paused, done or superseded. execution: done, partial or pending. chain: of the
        /// new link. phase: skipped, for a design item
        #[arg(long)]
        status: Option<String>,
        /// stream: adds to Current State. execution: goes in the log
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        note: Option<String>,
        /// stream: adds to Errors Encountered
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        error: Vec<String>,
        /// stream: adds "COMMAND => OUTCOME" to Commands Run. It is not run
        #[arg(long, value_name = "TEXT")]
        command: Vec<String>,
        /// Of the new handoff
        #[arg(long)]
        title: Option<String>,
        /// The author's prose, as JSON; - reads standard input
        #[arg(long, value_name = "FILE")]
        from: Option<PathBuf>,
        /// stream, wai: who is working
        #[arg(long, value_name = "NAME")]
        by: Option<String>,
        #[command(flatten)]
        manner: WriteOptions,
    },
    /// End a chain's session: commit its files, and print the prompt for the next one
    Close {
        #[command(flatten)]
        link: TargetOptions,
        /// Leave the changes uncommitted
        #[arg(long)]
        no_commit: bool,
    },
    /// Move a chain and its plans to archive/
    Archive {
        #[command(flatten)]
        link: TargetOptions,
        /// The chain with this tag
        #[arg(long, conflicts_with = "path")]
        tag: Option<String>,
    },
    /// Split a long chain handoff into parts
    Split(TargetOptions),
    /// Start another cycle of the phase workflow, with its own outputs. Git is not touched
    Branch {
        /// Letters, digits, spaces and hyphens
        name: Option<String>,
        /// What it is to accomplish, in a sentence
        #[arg(long, value_name = "TEXT")]
        purpose: Option<String>,
        /// trunk, or the branch that it builds on [default: the active one]
        #[arg(long, value_name = "NAME")]
        parent: Option<String>,
        /// Make trunk or an existing branch the active one
        #[arg(long, conflicts_with_all = ["purpose", "parent"])]
        switch: bool,
        #[command(flatten)]
        manner: WriteOptions,
    },
    /// Bring a phase state of version 3.0 or 4.0 to 5.0
    Migrate(TargetOptions),
}

#[derive(Args)]
pub struct HandoffSelector {
    /// [default: the live handoff of this branch]
    pub path: Option<PathBuf>,
    /// Only a handoff of this format
    #[arg(long, value_parser = ["chain", "stream", "execution", "wai", "phase", "team", "plain"])]
    pub format: Option<String>,
    /// wai: the project [default: WAI_PROJECT, else the only one]
    #[arg(long)]
    pub project: Option<String>,
}

#[derive(Args)]
pub struct TargetOptions {
    /// [default: the live handoff of this branch]
    pub path: Option<PathBuf>,
    #[command(flatten)]
    pub manner: WriteOptions,
}

#[derive(Args)]
#[command(next_help_heading = "Every action")]
pub struct WriteOptions {
    /// Show the changes as a diff, and make none
    #[arg(long)]
    pub dry_run: bool,
    #[command(flatten)]
    pub reply: OutputOptions,
}

#[derive(Args)]
pub struct OutputOptions {
    /// Print the result or the question as JSON
    #[arg(long)]
    pub json: bool,
    /// Answer a question. Without a terminal, one that is open exits with 3
    #[arg(long, value_name = "ID=OPTION", value_parser = parse_answer)]
    pub answer: Vec<(String, String)>,
}

fn parse_answer(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=')
        .map(|(id, option)| (id.to_owned(), option.to_owned()))
        .ok_or("expected ID=OPTION")
}

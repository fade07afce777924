//! `handoff`: checks handoff documents against the git repository. docs/architecture.md has the
//! map.

#![warn(clippy::unwrap_used)]

mod actions;
mod agent;
mod app;
mod cli;
mod edit;
mod evidence;
mod formats;
mod ide;
mod lsp;
mod model;
mod reading;
mod repo;
mod rules;
#[cfg(test)]
mod testing;
mod text;
mod trackers;
mod workspace;

fn main() -> std::process::ExitCode {
    cli::main(lsp::serve)
}

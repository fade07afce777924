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
#[cfg(any(test, fuzzing))]
pub mod fuzzing;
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

pub fn main() -> std::process::ExitCode {
    cli::main(lsp::serve)
}

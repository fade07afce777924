//! Checks handoff documents against a git repository. See docs/architecture.md for an overview.

#![warn(clippy::unwrap_used)]

mod actions;
mod agent;
mod app;
mod cli;
mod code;
mod edit;
mod evidence;
mod formats;
#[cfg(any(test, fuzzing))]
pub mod fuzzing;
mod git;
mod ide;
mod lsp;
mod model;
mod parse;
mod progress;
mod repo;
mod rules;
mod sources;
#[cfg(test)]
mod testing;
mod text;
mod transcript;
mod workspace;

pub fn main() -> std::process::ExitCode {
    cli::main(lsp::serve)
}

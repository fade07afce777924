//! Snapshots of the binary's complete output, with one transcript for each scenario.
//!
//! They record current behaviour, whether it is right or wrong. After a deliberate change, run
//! `INSTA_UPDATE=always cargo test --test snapshots` and review the difference.

// The transcripts contain Unix paths and the wording of Unix errors.
#![cfg(unix)]

#[allow(dead_code, reason = "the other test targets use the rest")]
#[path = "../support/mod.rs"]
mod support;

use support::{execution, link, phase, sandbox, stream};

mod agents;
mod edge_cases;
mod fixtures;
mod formats;
mod help;
mod lsp;
mod rpc;
mod transcript;

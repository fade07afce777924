//! Tests of the real binary, on real git repositories.

#[allow(dead_code, reason = "the unit tests use the rest")]
#[path = "../support/mod.rs"]
mod support;

use support::{execution, link, phase, sandbox, stream};

mod acting;
mod bad_input;
mod briefing;
mod capabilities;
mod chain;
mod check;
mod client;
#[cfg(unix)]
mod closing;
mod commands;
mod completing;
mod demo;
mod editing;
mod executing;
mod families;
mod fix;
#[cfg(unix)]
mod git_state;
mod hooks;
mod hover;
mod init;
#[cfg(target_os = "linux")]
mod interruptions;
mod limits;
mod mcp;
mod navigating;
mod phase_edges;
mod phase_states;
mod phases;
#[cfg(unix)]
mod preserving;
mod prohibitions;
mod protocol;
mod repositories;
mod run;
mod safety;
mod saved_forms;
mod secrets;
mod settings;
mod since;
mod streams;
mod team;
mod trackers;
mod wai;
mod watching;

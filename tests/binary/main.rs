//! Tests of the real binary, on real git repositories.

#[allow(dead_code, reason = "the unit tests use the rest")]
#[path = "../support/mod.rs"]
mod support;

use support::{execution, link, phase, sandbox, stream, transcript};

mod actions;
mod bad_input;
mod beads;
mod brief;
mod cache;
mod capabilities;
mod carrying;
mod chain;
mod check;
mod client;
#[cfg(unix)]
mod close;
mod commands;
mod completion;
mod demo;
mod diagnostics;
mod docs;
mod drafts;
mod execution_plan;
#[cfg(unix)]
mod file_metadata;
mod file_watch;
mod fix;
#[cfg(unix)]
mod git_state;
mod hooks;
mod hover;
mod init;
#[cfg(target_os = "linux")]
mod interruptions;
mod lifecycle;
mod limits;
mod mcp;
mod navigation;
mod pages;
mod phase_edges;
mod phase_states;
mod phases;
mod plain_dialects;
mod plain_writing;
#[cfg(target_os = "linux")]
mod progress;
mod prohibitions;
mod protocol;
mod repositories;
mod run;
mod safety;
mod saved_forms;
mod secrets;
mod sessions;
mod settings;
mod since;
mod steps;
mod streams;
mod team;
mod verdicts;
mod wai;
mod worktrees;

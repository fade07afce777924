//! Tests of the real binary, on real git repositories.

#[allow(dead_code, reason = "the unit tests use the rest")]
#[path = "../support/mod.rs"]
mod support;

use support::{execution, link, sandbox, stream};

mod bad_input;
mod check;
mod client;
mod demo;
mod editing;
mod fix;
mod hover;
mod protocol;
mod run;
mod settings;

//! Tests of the real binary, on real git repositories.

#[allow(dead_code, reason = "the unit tests use the rest")]
#[path = "../support/link.rs"]
mod link;
#[allow(dead_code, reason = "the unit tests use the rest")]
#[path = "../support/sandbox.rs"]
mod sandbox;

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

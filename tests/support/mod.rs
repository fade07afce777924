//! Fixtures for the unit tests and the tests of the binary.

pub mod execution;
pub mod link;
pub mod phase;
pub mod sandbox;
pub mod stream;

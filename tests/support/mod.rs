//! Fixtures that the unit tests and the integration tests share.

pub mod execution;
pub mod link;
pub mod phase;
pub mod sandbox;
pub mod stream;
pub mod transcript;

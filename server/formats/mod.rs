//! A folder a format: its reader, its template and its own rules. No format knows another.

pub mod chain;
pub mod execution;
pub mod phase;
pub mod plain;
pub mod stream;
pub mod team;
pub mod wai;

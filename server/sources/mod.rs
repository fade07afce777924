//! Reads the records of other tools. Each tool is optional, and this code knows no handoffs.

pub mod beads;
pub mod openspec;

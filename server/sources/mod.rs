//! Issue trackers. Both are optional, and neither knows of handoffs.

pub mod beads;
pub mod openspec;

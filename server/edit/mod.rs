//! File changes as values, and the one place that writes them.

mod change;
mod journal;
mod json;
mod other_writers;
mod splice;
mod write;

pub use change::{Change, require_inside};
pub use journal::Journal;
pub use json::JsonEditor;
pub use splice::{Splice, apply};
pub use write::{ChangedMeanwhile, ModifiedTime, create_file, replace_text};

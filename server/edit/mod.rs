//! File changes as values, and the one place that writes them.

mod change;
mod journal;
mod json;
mod splice;
mod write;

pub use change::{Change, require_inside};
pub use journal::Journal;
pub use json::JsonEditor;
pub use splice::{Splice, apply};
pub use write::{create_file, replace_text};

//! File changes as values, and the one place that writes them.

mod json;
mod splice;
mod write;

pub use json::JsonEditor;
pub use splice::{Splice, apply};
pub use write::{create_file, replace_text};

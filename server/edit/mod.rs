//! Represents file changes as values, and writes them to disk.

mod change;
mod journal;
mod json;
mod other_writers;
mod splice;
mod write;

pub use change::{Change, ensure_inside_repo};
pub use journal::Journal;
pub use json::JsonEditor;
pub use splice::{Splice, apply};
pub use write::{FileChangedError, ModifiedTime, create_file, replace_text};

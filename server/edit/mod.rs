//! Represents file changes as values, and writes them to disk.

mod change;
mod containment;
mod journal;
mod json;
mod other_writers;
mod splice;
mod write;

pub use change::Change;
pub use containment::{ensure_inside_repo, resolve_links};
pub use journal::{Journal, lock_folder};
pub use json::JsonEditor;
pub use splice::{Splice, apply};
pub use write::{FileChangedError, ModifiedTime, create_file, overwrite_file, replace_text};

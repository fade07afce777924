//! Represents file changes as values, and writes them to disk.

mod change;
mod containment;
mod journal;
mod json;
mod lock;
mod other_writers;
mod splice;
mod write;

pub use change::Change;
pub use containment::{ensure_inside_repo, resolve_links};
pub use journal::Journal;
pub use json::JsonEditor;
pub use lock::lock_folder;
pub use splice::{Splice, apply};
pub use write::{
    FileChangedError, ModifiedTime, anonymous_file, create_file, install_program, overwrite_file,
    replace_text,
};

//! Reads git's objects, refs and index, and commits and pushes. Only this layer uses gix.

pub mod builder;
mod commit;
mod excludes;
mod program;
mod repository;
pub mod status;
pub mod worktrees;

pub use commit::{CommitFiles, CommitSource, commit, push};
pub use excludes::Excludes;
pub use repository::{Change, Commit, CommitId, ContentSource, Git, digest};
pub use status::{ChangeKind, ChangedFiles, StatusEntry};

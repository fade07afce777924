//! Reads git's objects, refs and index, and commits and pushes. Only this layer uses gix.

pub mod builder;
mod commit;
mod excludes;
mod handles;
mod index;
mod objects;
mod program;
mod refs;
mod repository;
mod serialize;
pub mod status;
pub mod worktrees;

pub use commit::{CommitFiles, CommitSource, commit, push};
pub use excludes::Excludes;
pub use index::{Index, IndexEntry, IndexLookup, read_dir};
pub use objects::{Change, Commit, CommitId, ContentSource, ObjectId, digest};
pub use repository::Git;
pub use serialize::StoredId;
pub use status::{ChangeKind, ChangedFiles, StatusEntry};

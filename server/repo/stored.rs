//! Defines the facts that the cache on disk holds.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::results::Removal;
use crate::{
    code::{Quote, SymbolRef},
    git::{Commit, StoredId},
    text::path::RepoPath,
};

#[derive(Serialize)]
pub(super) enum Key<'a> {
    Changes(StoredId),
    NewDefinitions(StoredId),
    /// What a commit renamed a symbol to, when it removed the symbol from these files.
    NextName(StoredId, &'a SymbolRef, &'a [RepoPath]),
    /// The names that a name has had since. This is a hint, on which no result depends.
    LaterNames(&'a str),
    ExistedAt(StoredId, &'a SymbolRef, &'a StoredRemoval),
    // The remaining facts depend on HEAD.
    CommitsSince(StoredId),
    FileLog(&'a RepoPath),
    Scan(&'a SymbolRef),
    RemovalSince(StoredId, &'a SymbolRef),
    RemovalOfAddition(StoredId, &'a SymbolRef),
    FilesWithQuote(StoredId, &'a Quote),
}

/// A removal by a commit.
#[derive(Serialize, Deserialize)]
pub(super) struct StoredRemoval {
    pub commit: StoredId,
    pub files: Vec<RepoPath>,
}

impl StoredRemoval {
    /// Returns `None` if the removal is uncommitted.
    pub fn new(removal: &Removal) -> Option<Self> {
        Some(Self { commit: StoredId(removal.commit.as_ref()?.id), files: removal.files.clone() })
    }
}

/// A fact that was true at HEAD or at one of its ancestors.
pub(super) struct Recalled<'a, V> {
    pub value: V,
    /// The commits that were made since, newest first. None of them is a merge.
    pub newer: &'a [Arc<Commit>],
}

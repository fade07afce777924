//! Defines the results of searches, which the caches store.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::{
    code::quote_match::ClosestMatch,
    git::{Commit, CommitId, ObjectId},
    text::path::RepoPath,
};

/// The change that removed a name, a path or a piece of quoted code.
#[derive(Clone, Debug)]
pub struct Removal {
    /// The commit that made the removal, or `None` if the removal is uncommitted.
    pub commit: Option<Arc<Commit>>,
    /// The files that contained the name, path or code just before its removal.
    pub files: Vec<RepoPath>,
}

impl Removal {
    pub(super) fn is_by_merge(&self) -> bool {
        self.commit.as_ref().is_some_and(|commit| commit.is_merge())
    }
}

/// What a scan (a search of the recent commits) found out about one name or path.
#[derive(Clone, Debug)]
pub struct ScanResult {
    pub removal: Option<Removal>,
    /// How many commits, counted back from HEAD, are known not to contain the name or path.
    pub absent_for: usize,
    /// The number of commits that the search was asked to read.
    pub depth: usize,
}

/// A commit that changed a file, and the content that the file had afterwards.
#[derive(Clone, Debug)]
pub struct Revision {
    pub commit: Arc<Commit>,
    pub(super) blob: ObjectId,
}

/// What one commit did to the files that are directly in one folder.
pub struct FolderStep {
    pub commit: Arc<Commit>,
    /// For each parent, the names of the files that differ there, each with the blob it has there.
    pub changed: Vec<FxHashMap<Box<str>, Option<ObjectId>>>,
}

/// The first-parent ancestors of a trunk, as far back as they have been needed.
#[derive(Default)]
pub struct Mainline {
    /// Newest first.
    pub commits: Vec<Arc<Commit>>,
    /// For every commit that those brought into the trunk, the position of the one that did.
    pub arrivals: FxHashMap<CommitId, usize>,
}

/// The change after which a quotation no longer matched the code.
#[derive(Debug)]
pub struct QuoteChange {
    pub removal: Removal,
    pub closest_match: Option<ClosestMatch>,
}

/// Where the current code has a name.
pub enum NamePresence {
    InCode,
    /// The name is not in the code itself. Only the comments of these files have it, if any do.
    InComments(Vec<RepoPath>),
}

impl NamePresence {
    pub fn is_missing(&self) -> bool {
        matches!(self, Self::InComments(_))
    }
}

/// A line of the current code that contains a name.
#[derive(Clone, Debug)]
pub struct Occurrence {
    pub path: RepoPath,
    /// The line number, starting at 1.
    pub line: usize,
    pub text: String,
    /// The byte offset of the name in the line.
    pub column: usize,
    pub is_definition: bool,
}

//! Defines the caches of a repository, which are grouped by what invalidates them.
//!
//! An entry is never updated. `Repo::open` replaces a whole cache when its inputs have changed.

use std::{
    hash::{BuildHasher, Hash},
    sync::{Arc, OnceLock},
};

use anyhow::Result;
use parking_lot::Mutex;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::results::{
    FolderStep, Mainline, NamePresence, Occurrence, QuoteChange, Removal, Revision, ScanResult,
};
use crate::{
    code::{Quote, SymbolRef, vocabulary::Vocabulary},
    git::{Change, Commit, CommitId},
    text::path::RepoPath,
};

pub type Cache<K, V> = dashmap::DashMap<K, V, FxBuildHasher>;

/// A larger `ObjectCache` (some tens of megabytes) is dropped when HEAD moves.
const MAX_KEPT_ENTRIES: usize = 200_000;

/// Results that depend only on object ids, and so remain valid when HEAD moves.
#[derive(Default)]
pub struct ObjectCache {
    pub commits: Cache<CommitId, Arc<Commit>>,
    pub changes: Cache<CommitId, Arc<[Change]>>,
    pub new_definitions: Cache<CommitId, Vec<String>>,
    /// Whether the second commit is reachable from the first.
    pub ancestry: Cache<(CommitId, CommitId), bool>,
    /// The squashed or rebased copy of the first commit among the ancestors of the second.
    pub equivalents: Cache<(CommitId, CommitId), Option<Arc<Commit>>>,
}

impl ObjectCache {
    pub fn is_too_large(&self) -> bool {
        let changes: usize = self.changes.iter().map(|changes| changes.len()).sum();
        changes + self.commits.len() + self.ancestry.len() + self.equivalents.len()
            > MAX_KEPT_ENTRIES
    }
}

/// Results that are valid for one HEAD commit.
#[derive(Default)]
pub struct HeadCache {
    pub commits_since: Cache<CommitId, Arc<FxHashSet<CommitId>>>,
    pub head_files: OnceLock<Vec<Change>>,
    /// The latest commits, newest first, back to the latest merge.
    pub latest_line: OnceLock<Vec<Arc<Commit>>>,
    /// The changes of the first commits of `latest_line`, keyed by the number of those commits.
    pub latest_changes: Cache<usize, Arc<[Change]>>,
    /// Keyed by a folder and a commit.
    pub folder_steps: Cache<RepoPath, Arc<Cache<CommitId, Arc<FolderStep>>>>,
    pub mainlines: Cache<CommitId, Arc<Mutex<Mainline>>>,
    pub file_logs: Cache<RepoPath, Arc<[Revision]>>,
    pub scans: Cache<SymbolRef, ScanResult>,
    pub traced_removals: Cache<(CommitId, SymbolRef), Option<Removal>>,
    pub removals_of_additions: Cache<(CommitId, SymbolRef), Option<Removal>>,
    pub existed_at: Cache<(CommitId, SymbolRef), bool>,
}

/// Results that are valid for one HEAD commit and one state of the files.
#[derive(Default)]
pub struct WorkTreeCache {
    pub file_classes: OnceLock<FileClasses>,
    /// The hash of the name of every file and folder, and of each file's name without its extension.
    pub path_name_hashes: OnceLock<FxHashSet<u64>>,
    /// The positions in the listing of the code files that contain a name.
    pub files_by_name: Cache<String, Vec<usize>>,
    pub vocabulary: OnceLock<Vocabulary>,
    pub occurrences: Cache<String, Vec<Occurrence>>,
    pub near_matches: Cache<SymbolRef, Option<String>>,
    pub name_presence: Cache<String, NamePresence>,
    /// Whether a name is in a file that is neither code nor a handoff.
    pub is_in_documents: Cache<String, bool>,
    /// The files of HEAD that are no longer in the work tree.
    pub deleted_files: OnceLock<Arc<[Change]>>,
    pub uncommitted_removals: Cache<SymbolRef, Option<Removal>>,
    pub changes_since: Cache<CommitId, Arc<[Change]>>,
    /// The file in which the definition of a name has changed since a commit, if there is one.
    pub changed_definitions: Cache<(CommitId, String), Option<RepoPath>>,
    pub changed_quotes: Cache<(CommitId, Quote), Option<Arc<QuoteChange>>>,
}

/// The positions of files in the listing.
pub struct FileClasses {
    pub code: Vec<usize>,
    pub other: Vec<usize>,
}

/// Works like `OnceLock::get_or_init`, for a computation that uses rayon. A worker that waits for the
/// other workers can pick up a job that asks for the same value, which would deadlock inside the lock.
pub fn get_or_init_parallel<V>(cell: &OnceLock<V>, compute: impl FnOnce() -> V) -> &V {
    cell.get().unwrap_or_else(|| {
        let value = compute();
        cell.get_or_init(|| value)
    })
}

/// Returns the cached value for `key`, or computes and stores it. The map is not locked during the
/// computation, and an error is not stored.
pub fn get_or_compute<K: Eq + Hash, V: Clone>(
    cache: &dashmap::DashMap<K, V, impl BuildHasher + Clone>,
    key: K,
    compute: impl FnOnce() -> Result<V>,
) -> Result<V> {
    if let Some(value) = cache.get(&key) {
        return Ok(value.clone());
    }
    let value = compute()?;
    cache.insert(key, value.clone());
    Ok(value)
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;
    use crate::{
        formats::CODE_FILTER,
        repo::{CancelToken, Repo},
        testing::Sandbox,
    };

    fn open(root: &Path, previous: Option<&Repo>) -> Repo {
        Repo::open(root, &CODE_FILTER, &|_, _| false, previous)
    }

    fn commit(sandbox: &Sandbox, text: &str) {
        sandbox.write("a.py", text);
        sandbox.commit(text);
    }

    #[test]
    fn only_results_keyed_by_object_ids_survive_a_commit() {
        let sandbox = Sandbox::new();
        commit(&sandbox, "one");
        let before = open(&sandbox.root, None);
        let history = before.history.as_ref().unwrap();
        let first = history.commit(history.head).unwrap();
        assert_eq!(history.count_since(first.id).unwrap(), 0);

        commit(&sandbox, "two");
        let history = open(&sandbox.root, Some(&before)).history.unwrap();
        assert!(Arc::ptr_eq(&first, &history.commit(first.id).unwrap()));
        assert_eq!(history.count_since(first.id).unwrap(), 1);
    }

    #[test]
    fn nothing_survives_when_a_shallow_clone_is_deepened() {
        let sandbox = Sandbox::new();
        ["one", "two", "three"].iter().for_each(|text| commit(&sandbox, text));
        sandbox.git(&["clone", "--no-local", "--depth=1", ".", "copy"]);
        let root = sandbox.root.join("copy");
        let count = |repo: &Repo| repo.history.as_ref().unwrap().walk().count();
        let before = open(&root, None);
        assert_eq!(count(&before), 1);

        sandbox.git_in(&root, &["fetch", "--deepen=1"]);
        assert_eq!(count(&open(&root, Some(&before))), 2);
    }

    #[test]
    fn cached_commits_are_dropped_after_git_replace() {
        let sandbox = Sandbox::new();
        ["one", "two", "three"].iter().for_each(|text| commit(&sandbox, text));
        let count = |repo: &Repo| repo.history.as_ref().unwrap().walk().count();
        let before = open(&sandbox.root, None);
        assert_eq!(count(&before), 3);

        sandbox.git(&["replace", "--graft", "HEAD~"]);
        let replaced = open(&sandbox.root, Some(&before));
        assert_eq!(count(&replaced), 2);

        sandbox.git(&["replace", "--delete", "HEAD~"]);
        assert_eq!(count(&open(&sandbox.root, Some(&replaced))), 3);
    }

    #[test]
    fn a_search_is_repeated_when_the_missing_blobs_of_a_partial_clone_arrive() {
        let sandbox = Sandbox::new();
        ["def warm_up(): pass", "pass"].iter().for_each(|text| commit(&sandbox, text));
        sandbox.git(&["config", "uploadpack.allowFilter", "true"]);
        sandbox.git(&["clone", "--no-local", "--filter=blob:none", ".", "copy"]);
        let root = sandbox.root.join("copy");
        let name = SymbolRef::Name("warm_up".to_owned());
        let finds_removal = |repo: &Repo| {
            !repo.recent_removals(&[&name], 10, &CancelToken::default()).unwrap().is_empty()
        };
        let before = open(&root, None);
        assert!(!finds_removal(&before) && !before.has_full_history());

        // Reading the old version makes git fetch it.
        sandbox.git_in(&root, &["show", "HEAD~:a.py"]);
        let after = open(&root, Some(&before));
        assert!(finds_removal(&after) && after.has_full_history());
    }
}

//! The commits that lead to HEAD. Everything here is keyed by object id, so it cannot go stale.

use std::{collections::BinaryHeap, hash::Hash, sync::Arc};

use anyhow::Result;
use dashmap::DashMap;
use gix::ObjectId;
use jiff::civil::Date;
use rustc_hash::FxHashSet;

use super::{Removal, Revision, removals::SweepResult};
use crate::{
    code::{SymbolRef, name_matcher::decode_text},
    git::{Change, Commit, CommitId, Git},
    text::path::RepoPath,
};

pub struct History {
    pub head: CommitId,
    pub(super) git: Git,
    commits: DashMap<CommitId, Arc<Commit>>,
    changes: DashMap<CommitId, Arc<[Change]>>,
    commits_since: DashMap<CommitId, Arc<FxHashSet<CommitId>>>,
    pub(super) file_logs: DashMap<RepoPath, Arc<[Revision]>>,
    pub(super) sweeps: DashMap<SymbolRef, SweepResult>,
    pub(super) traced_removals: DashMap<(CommitId, SymbolRef), Option<Removal>>,
    pub(super) existed_at: DashMap<(CommitId, SymbolRef), bool>,
    pub(super) ancestry: DashMap<(CommitId, CommitId), bool>,
    pub(super) equivalents: DashMap<(CommitId, CommitId), Option<Arc<Commit>>>,
}

/// The value for `key`, worked out on first use. No lock is held meanwhile.
pub fn get_or_compute<K: Eq + Hash, V: Clone>(
    memory: &DashMap<K, V>,
    key: K,
    work: impl FnOnce() -> Result<V>,
) -> Result<V> {
    if let Some(value) = memory.get(&key).map(|value| value.clone()) {
        return Ok(value);
    }
    let value = work()?;
    memory.insert(key, value.clone());
    Ok(value)
}

impl History {
    pub(super) fn new(git: Git, head: CommitId) -> Self {
        Self {
            head,
            git,
            commits: DashMap::new(),
            changes: DashMap::new(),
            commits_since: DashMap::new(),
            file_logs: DashMap::new(),
            sweeps: DashMap::new(),
            traced_removals: DashMap::new(),
            existed_at: DashMap::new(),
            ancestry: DashMap::new(),
            equivalents: DashMap::new(),
        }
    }

    pub fn commit(&self, id: CommitId) -> Result<Arc<Commit>> {
        get_or_compute(&self.commits, id, || Ok(Arc::new(self.git.commit(id)?)))
    }

    /// Whether old files that were needed are not in this clone.
    pub fn is_partial(&self) -> bool {
        self.git.has_missing_blobs()
    }

    /// From HEAD back, newest first.
    pub(super) fn walk(&self) -> impl Iterator<Item = Result<Arc<Commit>>> + '_ {
        let mut seen = FxHashSet::default();
        let mut queue = BinaryHeap::from([(i64::MAX, 0, self.head)]);
        let mut step = move || {
            let Some((.., id)) = queue.pop() else { return Ok(None) };
            let commit = self.commit(id)?;
            for parent in &commit.parents {
                if seen.insert(*parent) {
                    // Among commits of one second, the one that was reached first is the newer.
                    queue.push((self.commit(*parent)?.time, usize::MAX - seen.len(), *parent));
                }
            }
            Ok(Some(commit))
        };
        std::iter::from_fn(move || step().transpose())
    }

    /// What a commit changed against its first parent. Nothing, for a first commit.
    pub(super) fn changes(&self, commit: &Commit) -> Result<Arc<[Change]>> {
        get_or_compute(&self.changes, commit.id, || match commit.parents.first() {
            Some(parent) => {
                Ok(self.git.diff(Some(self.commit(*parent)?.tree), commit.tree)?.into())
            }
            None => Ok(Arc::default()),
        })
    }

    /// The commits that HEAD has and `base` had not.
    pub(super) fn commits_since(&self, base: CommitId) -> Result<Arc<FxHashSet<CommitId>>> {
        get_or_compute(&self.commits_since, base, || {
            Ok(Arc::new(self.git.commits_between(base, self.head)?))
        })
    }

    /// The commit with this full or shortened id, if HEAD descends from it.
    pub fn resolve_ancestor(&self, id: &str) -> Option<CommitId> {
        self.git.resolve(id).filter(|id| self.contains(self.head, *id).unwrap_or(false))
    }

    /// Where this branch stood before `day` and at its end. `None` if it began later.
    pub fn commits_around(&self, day: Date) -> Result<Option<(CommitId, CommitId)>> {
        let (mut commit, mut at_end) = (self.commit(self.head)?, None);
        loop {
            if commit.commit_date <= day {
                at_end.get_or_insert(commit.id);
            }
            match commit.parents.first() {
                Some(parent) if commit.commit_date >= day => commit = self.commit(*parent)?,
                _ => return Ok(at_end.map(|at_end| (commit.id, at_end))),
            }
        }
    }

    /// Empty for a binary or oversized blob.
    pub(super) fn blob_text(&self, id: ObjectId) -> Result<String> {
        Ok(self.git.blob(id)?.map_or_else(String::new, |bytes| decode_text(&bytes).into_owned()))
    }

    /// Whether HEAD has a file or a folder at this path.
    pub(super) fn exists_in_head(&self, path: &RepoPath) -> bool {
        let look_up = |git: &gix::Repository| {
            Ok(git
                .find_tree(self.commit(self.head)?.tree)?
                .peel_to_entry(path.components())?
                .is_some())
        };
        self.git.with_repo(look_up).unwrap_or(false)
    }

    pub(super) fn blob_at(&self, commit: CommitId, path: &RepoPath) -> Result<Option<ObjectId>> {
        self.git.blob_id(self.commit(commit)?.tree, path)
    }

    pub fn text_at(&self, commit: CommitId, path: &RepoPath) -> Result<Option<String>> {
        self.blob_at(commit, path)?.map(|id| self.blob_text(id)).transpose()
    }
}

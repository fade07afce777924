//! The commits that lead to HEAD. Everything here is keyed by object id, so it cannot go stale.

use std::{collections::BinaryHeap, hash::Hash, sync::Arc};

use anyhow::Result;
use dashmap::DashMap;
use gix::ObjectId;
use jiff::civil::Date;
use rustc_hash::FxHashSet;

use super::{
    Removal, Revision,
    git::{Change, Commit, CommitId, Git},
    probe::text_of,
    removals::Sweep,
};
use crate::{model::Target, text::path::RepoPath};

pub struct History {
    pub head: CommitId,
    pub(super) git: Git,
    commits: DashMap<CommitId, Arc<Commit>>,
    changes: DashMap<CommitId, Arc<[Change]>>,
    later: DashMap<CommitId, Arc<FxHashSet<CommitId>>>,
    pub(super) logs: DashMap<RepoPath, Arc<[Revision]>>,
    pub(super) swept: DashMap<Target, Sweep>,
    pub(super) traced: DashMap<(CommitId, Target), Option<Removal>>,
    pub(super) held: DashMap<(CommitId, Target), bool>,
    pub(super) contained: DashMap<(CommitId, CommitId), bool>,
    pub(super) copies: DashMap<(CommitId, CommitId), Option<Arc<Commit>>>,
}

/// The value for `key`, worked out on first use. No lock is held meanwhile.
pub fn remembered<K: Eq + Hash, V: Clone>(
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
            later: DashMap::new(),
            logs: DashMap::new(),
            swept: DashMap::new(),
            traced: DashMap::new(),
            held: DashMap::new(),
            contained: DashMap::new(),
            copies: DashMap::new(),
        }
    }

    pub fn commit(&self, id: CommitId) -> Result<Arc<Commit>> {
        remembered(&self.commits, id, || Ok(Arc::new(self.git.commit(id)?)))
    }

    /// Whether old files that were needed are not in this clone.
    pub fn is_partial(&self) -> bool {
        self.git.lacks_blobs()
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
        remembered(&self.changes, commit.id, || match commit.parents.first() {
            Some(parent) => {
                Ok(self.git.diff(Some(self.commit(*parent)?.tree), commit.tree)?.into())
            }
            None => Ok(Arc::default()),
        })
    }

    /// The commits that HEAD has and `base` had not.
    pub(super) fn since(&self, base: CommitId) -> Result<Arc<FxHashSet<CommitId>>> {
        remembered(&self.later, base, || Ok(Arc::new(self.git.commits_between(base, self.head)?)))
    }

    /// The commit with this full or shortened id, if HEAD descends from it.
    pub fn ancestor(&self, id: &str) -> Option<CommitId> {
        self.git.resolve(id).filter(|id| self.contains(self.head, *id).unwrap_or(false))
    }

    /// Where this branch stood before `day` and at its end. `None` if it began later.
    pub fn states_around(&self, day: Date) -> Result<Option<(CommitId, CommitId)>> {
        let (mut commit, mut at_end) = (self.commit(self.head)?, None);
        loop {
            if commit.day <= day {
                at_end.get_or_insert(commit.id);
            }
            match commit.parents.first() {
                Some(parent) if commit.day >= day => commit = self.commit(*parent)?,
                _ => return Ok(at_end.map(|at_end| (commit.id, at_end))),
            }
        }
    }

    /// Empty for a binary or oversized blob.
    pub(super) fn blob_text(&self, id: ObjectId) -> Result<String> {
        Ok(self.git.blob(id)?.map_or_else(String::new, |bytes| text_of(&bytes).into_owned()))
    }

    /// Whether HEAD has a file or a folder at this path.
    pub(super) fn head_has(&self, path: &RepoPath) -> bool {
        let look_up = |git: &gix::Repository| {
            Ok(git.find_tree(self.commit(self.head)?.tree)?.peel_to_entry(path.names())?.is_some())
        };
        self.git.with(look_up).unwrap_or(false)
    }

    pub(super) fn blob_at(&self, commit: CommitId, path: &RepoPath) -> Result<Option<ObjectId>> {
        self.git.file(self.commit(commit)?.tree, path)
    }

    pub fn text_at(&self, commit: CommitId, path: &RepoPath) -> Result<Option<String>> {
        self.blob_at(commit, path)?.map(|id| self.blob_text(id)).transpose()
    }
}

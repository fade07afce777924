//! Reads and writes a history's facts in the cache on disk.
//!
//! Some facts depend only on the objects in their key. The others were found by a search back from
//! some HEAD, and are stored with that commit. Such a fact can be recalled from a later commit. The
//! caller then reads only the commits in between, to see whether they change it.

use std::sync::Arc;

use anyhow::Result;
use itertools::Itertools;
use serde::{Serialize, de::DeserializeOwned};

use super::{
    History, Removal,
    cache::get_or_compute,
    stored::{Key, Recalled, StoredRemoval},
};
use crate::git::{Change, Commit, StoredId};

/// A fact that was stored more commits ago than this is computed again.
const MAX_NEWER_COMMITS: usize = 64;

impl History {
    /// Returns a fact that depends only on its key, from the disk or else from `compute`.
    pub(super) fn load_or_compute<V: Serialize + DeserializeOwned>(
        &self,
        key: &Key,
        compute: impl FnOnce() -> Result<V>,
    ) -> Result<V> {
        if let Some(value) = self.disk.get(key).next() {
            return Ok(value);
        }
        compute().inspect(|value| self.disk.insert(key, value))
    }

    /// Stores a fact that is true at HEAD.
    pub(super) fn remember(&self, key: &Key, value: &impl Serialize) {
        self.disk.insert(key, &(StoredId(self.head), value));
    }

    /// Returns a fact that was remembered at HEAD, or at an ancestor with no merge after it. A merge
    /// can change the order in which older commits are walked, and so what a search finds first.
    pub(super) fn recall<V: DeserializeOwned>(&self, key: &Key) -> Option<Recalled<'_, V>> {
        self.disk.get(key).find_map(|(StoredId(head), value)| {
            if head == self.head {
                return Some(Recalled { value, newer: &[] });
            }
            let line = self.cache.latest_line.get_or_init(|| {
                let commits = self.first_parents(self.head, MAX_NEWER_COMMITS).unwrap_or_default();
                commits.into_iter().take_while(|commit| commit.parents.len() == 1).collect()
            });
            let oldest = line.iter().position(|commit| commit.parents[0] == head)?;
            Some(Recalled { value, newer: &line[..=oldest] })
        })
    }

    pub(super) fn load_removal(&self, stored: StoredRemoval) -> Result<Removal> {
        Ok(Removal { commit: Some(self.commit(stored.commit.0)?), files: stored.files })
    }

    /// Returns the changes of the commits that are newer than a recalled fact, one after the other.
    pub(super) fn newer_changes(&self, newer: &[Arc<Commit>]) -> Result<Arc<[Change]>> {
        get_or_compute(&self.cache.latest_changes, newer.len(), || {
            let each: Vec<_> = newer.iter().map(|commit| self.changes(commit)).try_collect()?;
            Ok(each.concat().into())
        })
    }

    pub(super) fn save_cache(&self) {
        // What was found with some blobs missing would look complete in a later run.
        self.disk.flush(!self.is_partial());
    }
}

impl Drop for History {
    fn drop(&mut self) {
        self.save_cache();
    }
}

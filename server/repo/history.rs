//! Reads the commits that lead to HEAD.

use std::{collections::BinaryHeap, sync::Arc};

use anyhow::Result;
use itertools::Itertools;
use jiff::civil::Date;
use rustc_hash::FxHashSet;

use super::{
    cache::{HeadCache, ObjectCache, get_or_compute},
    disk_cache::DiskCache,
    stored::{Key, Recalled},
};
use crate::{
    code::{CodeFilter, name_matcher::decode_text},
    git::{Change, Commit, CommitId, Git, ObjectId, StoredId},
    text::path::RepoPath,
};

/// A walk of this many commits is as quick as reading its result from the cache on disk.
const FEW_COMMITS: usize = 100;

/// The commits that lead to one HEAD, with the cached results of searches in them.
pub struct History {
    pub head: CommitId,
    pub(super) git: Git,
    pub(super) filter: &'static CodeFilter,
    pub(super) objects: Arc<ObjectCache>,
    pub(super) cache: HeadCache,
    pub(super) disk: DiskCache,
}

impl History {
    /// Returns the history at `head`, with every result of `previous` that is still valid.
    pub(super) fn open(
        git: &Git,
        head: CommitId,
        filter: &'static CodeFilter,
        previous: Option<&Arc<Self>>,
    ) -> Arc<Self> {
        let objects = match previous.filter(|previous| git.reads_same_objects_as(&previous.git)) {
            Some(previous) if previous.head == head => return previous.clone(),
            // Do not reuse results computed with blobs missing: they would look complete.
            Some(old) if !old.is_partial() && !old.objects.is_too_large() => old.objects.clone(),
            _ => Arc::default(),
        };
        // The earlier history may have found facts that this one can recall.
        previous.iter().for_each(|previous| previous.save_cache());
        let (cache, disk) = (HeadCache::default(), DiskCache::new(git));
        Arc::new(Self { head, git: git.clone(), filter, objects, cache, disk })
    }

    pub fn commit(&self, id: CommitId) -> Result<Arc<Commit>> {
        get_or_compute(&self.objects.commits, id, || Ok(Arc::new(self.git.commit(id)?)))
    }

    /// Returns the message of a commit without its subject.
    pub fn body(&self, id: CommitId) -> Result<String> {
        self.git.commit_body(id)
    }

    /// Returns whether a search needed an old version of a file that this clone does not have.
    pub fn is_partial(&self) -> bool {
        self.git.has_missing_blobs()
    }

    /// Iterates over HEAD and its ancestors, newest first.
    pub(super) fn walk(&self) -> impl Iterator<Item = Result<Arc<Commit>>> + '_ {
        let mut seen = FxHashSet::default();
        let mut queue = BinaryHeap::from([(i64::MAX, 0, self.head)]);
        let mut step = move || {
            let Some((.., id)) = queue.pop() else { return Ok(None) };
            let commit = self.commit(id)?;
            for parent in &commit.parents {
                if seen.insert(*parent) {
                    // Of commits made in the same second, the first one reached is the newest.
                    queue.push((self.commit(*parent)?.time, usize::MAX - seen.len(), *parent));
                }
            }
            Ok(Some(commit))
        };
        std::iter::from_fn(move || step().transpose())
    }

    pub(super) fn diff(&self, old: CommitId, new: CommitId) -> Result<Vec<Change>> {
        self.git.diff(Some(self.commit(old)?.tree), self.commit(new)?.tree)
    }

    /// Returns the changes from a commit's first parent to the commit. A root commit has none.
    pub fn changes(&self, commit: &Commit) -> Result<Arc<[Change]>> {
        let Some(&parent) = commit.parents.first() else { return Ok(Arc::default()) };
        get_or_compute(&self.objects.changes, commit.id, || {
            let diff = || Ok(self.diff(parent, commit.id)?.into());
            self.load_or_compute(&Key::Changes(StoredId(commit.id)), diff)
        })
    }

    /// Works like `changes`, but returns the files of a root commit as additions.
    pub fn changes_or_files(&self, commit: &Commit) -> Result<Arc<[Change]>> {
        match commit.parents[..] {
            [] => Ok(self.git.diff(None, commit.tree)?.into()),
            _ => self.changes(commit),
        }
    }

    /// Returns every file of HEAD as an addition, sorted by path.
    pub(super) fn head_files(&self) -> Result<&[Change]> {
        if let Some(files) = self.cache.head_files.get() {
            return Ok(files);
        }
        let mut files = self.git.files_of(self.commit(self.head)?.tree)?;
        files.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(self.cache.head_files.get_or_init(|| files))
    }

    /// Returns the commits that are reachable from HEAD but not from `base`.
    pub(super) fn commits_since(&self, base: CommitId) -> Result<Arc<FxHashSet<CommitId>>> {
        get_or_compute(&self.cache.commits_since, base, || {
            let key = Key::CommitsSince(StoredId(base));
            // Only the commits since an ancestor are stored, so every newer commit belongs to them.
            if let Some(Recalled { value, newer }) = self.recall::<Vec<StoredId>>(&key) {
                self.objects.ancestry.insert((self.head, base), true);
                let newer = newer.iter().map(|commit| commit.id);
                return Ok(Arc::new(value.into_iter().map(|id| id.0).chain(newer).collect()));
            }
            let (commits, is_ancestor) = self.git.commits_after(base, self.head)?;
            self.objects.ancestry.insert((self.head, base), is_ancestor);
            if is_ancestor && commits.len() > FEW_COMMITS {
                self.remember(&key, &commits.iter().copied().map(StoredId).collect_vec());
            }
            Ok(Arc::new(commits))
        })
    }

    /// Returns whether `commit` is `tip` or one of its ancestors.
    pub fn contains(&self, tip: CommitId, commit: CommitId) -> Result<bool> {
        let is_reachable = || Ok(self.git.commits_between(tip, commit)?.is_empty());
        get_or_compute(&self.objects.ancestry, (tip, commit), is_reachable)
    }

    /// Returns the commit with this full or shortened id, whichever branch it is on.
    pub fn resolve_commit(&self, id: &str) -> Result<Option<CommitId>> {
        self.git.resolve(id)
    }

    /// Returns the commit with this full or shortened id, if it is reachable from HEAD.
    pub fn resolve_ancestor(&self, id: &str) -> Result<Option<CommitId>> {
        let Some(id) = self.git.resolve(id)? else { return Ok(None) };
        // The commits since are usually needed too, and one walk answers both questions.
        self.commits_since(id)?;
        Ok(self.contains(self.head, id)?.then_some(id))
    }

    /// Returns whether it is certain that no object has an id with this prefix.
    pub fn is_missing_object(&self, prefix: &str) -> bool {
        matches!(self.git.has_prefix(prefix), Ok(false))
    }

    /// Returns the commits that the current branch was at when `day` began and when it ended. The
    /// root commit stands in if the branch began on `day`. Returns `None` if it began later.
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

    /// Returns the text of a blob, or an empty string if it is binary, too large or missing.
    pub(super) fn blob_text(&self, id: ObjectId) -> Result<String> {
        Ok(self.git.blob(id)?.map_or_else(String::new, |bytes| decode_text(&bytes).into_owned()))
    }

    /// Returns whether HEAD has a file or a folder at `path`.
    pub(super) fn exists_in_head(&self, path: &RepoPath) -> Result<bool> {
        self.git.has_path(self.commit(self.head)?.tree, path)
    }

    pub(super) fn blob_at(&self, commit: CommitId, path: &RepoPath) -> Result<Option<ObjectId>> {
        self.git.blob_id(self.commit(commit)?.tree, path)
    }

    pub fn text_at(&self, commit: CommitId, path: &RepoPath) -> Result<Option<String>> {
        self.blob_at(commit, path)?.map(|id| self.blob_text(id)).transpose()
    }
}

//! Reads commits, trees and blobs, and compares trees.

use std::sync::atomic::Ordering::Relaxed;

use anyhow::Result;
use gix::{
    diff::tree::{Recorder, State, recorder::Change as Record},
    objs::{TreeRefIter, tree::EntryMode},
};
use jiff::{Timestamp, civil::Date, tz::Offset};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::{Git, serialize::object_id};
use crate::text::{limits::MAX_CODE_BYTES, path::RepoPath, phrase::collapse_whitespace};

pub type ObjectId = gix::ObjectId;
pub type CommitId = ObjectId;

#[derive(Debug)]
pub struct Commit {
    pub id: CommitId,
    pub tree: ObjectId,
    pub parents: Vec<CommitId>,
    /// The commit time, in seconds since the Unix epoch.
    pub time: i64,
    /// When the commit was first made. A rebase changes `time`, but not this.
    pub author_time: i64,
    /// The date in the committer's time zone, so that it is the same on every machine.
    pub commit_date: Date,
    /// The date that `git log` shows.
    pub author_date: Date,
    pub subject: String,
}

impl Commit {
    pub fn short_id(&self) -> String {
        self.id.to_hex_with_len(7).to_string()
    }

    pub fn is_merge(&self) -> bool {
        self.parents.len() > 1
    }
}

/// Where the content of a file is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum ContentSource {
    Blob(#[serde(with = "object_id")] ObjectId),
    Disk,
    /// A symbolic link or a submodule, which has a path but no text.
    Opaque,
}

impl ContentSource {
    /// Returns `None` for a folder.
    pub(super) fn from_entry(mode: EntryMode, id: ObjectId) -> Option<Self> {
        (!mode.is_tree()).then_some(if mode.is_blob() { Self::Blob(id) } else { Self::Opaque })
    }
}

/// A file that differs between two states. A side is `None` if the file does not exist there.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Change {
    pub path: RepoPath,
    pub old: Option<ContentSource>,
    pub new: Option<ContentSource>,
}

/// Returns a short hash of a text that ignores line endings and wrapping. It is stored in users'
/// files, so the algorithm must never change.
pub fn digest(text: &str) -> String {
    let words = collapse_whitespace(text);
    let id =
        gix::objs::compute_hash(gix::hash::Kind::Sha256, gix::objs::Kind::Blob, words.as_bytes());
    id.map(|id| id.to_hex_with_len(12).to_string()).unwrap_or_default()
}

impl Git {
    /// Returns whether the id of any object starts with `hex`.
    pub fn has_prefix(&self, hex: &str) -> Result<bool> {
        let prefix = gix::hash::Prefix::from_hex(hex)?;
        self.with_repo(|git| Ok(git.objects.lookup_prefix(prefix, None)?.is_some()))
    }

    /// Returns the best common ancestor of two commits, or `None` if this clone has none.
    pub fn merge_base(&self, one: CommitId, other: CommitId) -> Result<Option<CommitId>> {
        match self.with_repo(|git| Ok(git.merge_base(one, other)?.map(gix::Id::detach))) {
            // In a shallow clone, the search fails if it reaches a commit that was not fetched.
            Err(_) if self.is_shallow() => Ok(None),
            result => result,
        }
    }

    /// Reads a commit. A commit at the boundary of a shallow clone is returned without parents.
    pub fn commit(&self, id: CommitId) -> Result<Commit> {
        self.with_repo(|git| {
            let commit = git.find_commit(id)?;
            let (decoded, committed) = (commit.decode()?, commit.time()?);
            let authored = commit.author()?.time().unwrap_or_default();
            let parents = commit.parent_ids().map(gix::Id::detach).collect();
            Ok(Commit {
                id,
                tree: commit.tree_id()?.detach(),
                parents: if self.shallow_commits.contains(&id) { Vec::new() } else { parents },
                time: committed.seconds,
                commit_date: local_date(committed),
                author_time: authored.seconds,
                author_date: local_date(authored),
                subject: decode_message(&decoded, &decoded.message().summary()),
            })
        })
    }

    /// Returns the commits that are reachable from `tip` but not from `base`.
    pub fn commits_between(&self, base: CommitId, tip: CommitId) -> Result<FxHashSet<CommitId>> {
        self.commits_not_in(&[tip], &[base])
    }

    /// Works like `commits_between`, and also returns whether `base` is `tip` or one of its ancestors.
    pub fn commits_after(
        &self,
        base: CommitId,
        tip: CommitId,
    ) -> Result<(FxHashSet<CommitId>, bool)> {
        self.with_repo(|git| {
            let (mut commits, mut is_ancestor) = (FxHashSet::default(), base == tip);
            for info in git.rev_walk([tip]).with_hidden([base]).all()? {
                let info = info?;
                is_ancestor |=
                    info.parent_ids.contains(&base) && !self.shallow_commits.contains(&info.id);
                commits.insert(info.id);
            }
            Ok((commits, is_ancestor))
        })
    }

    /// Returns the commits that are reachable from one of `tips`, but from none of `bases`.
    pub fn commits_not_in(
        &self,
        tips: &[CommitId],
        bases: &[CommitId],
    ) -> Result<FxHashSet<CommitId>> {
        self.with_repo(|git| {
            let walk = git.rev_walk(tips.iter().copied()).with_hidden(bases.iter().copied());
            walk.all()?.map(|info| Ok(info?.id)).collect()
        })
    }

    /// Returns the message of a commit without its subject.
    pub fn commit_body(&self, id: CommitId) -> Result<String> {
        self.with_repo(|git| {
            let commit = git.find_commit(id)?;
            let commit = commit.decode()?;
            Ok(decode_message(&commit, commit.message().body.unwrap_or_default()))
        })
    }

    /// Returns whether `tree` has a file or a folder at `path`.
    pub fn has_path(&self, tree: ObjectId, path: &RepoPath) -> Result<bool> {
        Ok(self.entry_id(tree, path, |_| true)?.is_some())
    }

    /// Returns the id of the file at `path` in `tree`, if there is one.
    pub fn blob_id(&self, tree: ObjectId, path: &RepoPath) -> Result<Option<ObjectId>> {
        self.entry_id(tree, path, |mode| mode.is_blob())
    }

    /// Returns the id of the folder at `path` in `tree`, if there is one.
    pub fn folder_id(&self, tree: ObjectId, path: &RepoPath) -> Result<Option<ObjectId>> {
        if path.as_str().is_empty() {
            return Ok(Some(tree));
        }
        self.entry_id(tree, path, |mode| mode.is_tree())
    }

    fn entry_id(
        &self,
        tree: ObjectId,
        path: &RepoPath,
        is_wanted: fn(EntryMode) -> bool,
    ) -> Result<Option<ObjectId>> {
        self.with_repo(|git| {
            let entry = git.find_tree(tree)?.peel_to_entry(path.components())?;
            Ok(entry.filter(|entry| is_wanted(entry.mode())).map(|entry| entry.object_id()))
        })
    }

    /// Returns the names of the files directly in the folder `new` that differ in the folder `old`,
    /// each with the blob that it has there.
    pub fn changed_in_folder(
        &self,
        old: Option<ObjectId>,
        new: ObjectId,
    ) -> Result<FxHashMap<Box<str>, Option<ObjectId>>> {
        self.with_repo(|git| {
            let old = old.map_or_else(|| Ok(git.empty_tree()), |id| git.find_tree(id))?;
            let new = git.find_tree(new)?;
            let (old, new) = (old.decode()?.entries, new.decode()?.entries);
            // Git sorts the files of a tree by name.
            let mut old = old.iter().filter(|it| it.mode.is_blob()).peekable();
            let mut changed = FxHashMap::default();
            for file in new.iter().filter(|it| it.mode.is_blob()) {
                while old.next_if(|it| it.filename < file.filename).is_some() {}
                let before = old.next_if(|it| it.filename == file.filename).map(|it| it.oid);
                if before != Some(file.oid) {
                    changed.insert(file.filename.to_string().into(), before.map(ObjectId::from));
                }
            }
            Ok(changed)
        })
    }

    /// Reads a blob. Returns `None` if it is too large, or if a partial clone did not fetch it.
    pub fn blob(&self, id: ObjectId) -> Result<Option<Vec<u8>>> {
        self.with_repo(|git| {
            let header = git.try_find_header(id)?;
            self.has_missing_blobs.fetch_or(header.is_none(), Relaxed);
            let fits = header.is_some_and(|header| header.size() <= MAX_CODE_BYTES);
            Ok(if fits { Some(git.find_blob(id)?.take_data()) } else { None })
        })
    }

    /// Returns the files that differ between two trees, or every file of `new` if `old` is `None`.
    pub fn diff(&self, old: Option<ObjectId>, new: ObjectId) -> Result<Vec<Change>> {
        self.with_repo(|git| {
            let old = old.map_or_else(|| Ok(git.empty_tree()), |id| git.find_tree(id))?;
            let new = git.find_tree(new)?;
            let [old, new] =
                [&old, &new].map(|tree| TreeRefIter::from_bytes(&tree.data, git.object_hash()));
            let mut recorder = Recorder::default();
            gix::diff::tree(old, new, State::default(), &git.objects, &mut recorder)?;
            Ok(recorder.records.into_iter().filter_map(convert_change).collect())
        })
    }
}

/// Returns `None` for a folder, a change of mode only, or a path that is not UTF-8.
fn convert_change(record: Record) -> Option<Change> {
    let content = ContentSource::from_entry;
    let (path, old, new) = match record {
        Record::Addition { entry_mode, oid, path, .. } => (path, None, content(entry_mode, oid)),
        Record::Deletion { entry_mode, oid, path, .. } => (path, content(entry_mode, oid), None),
        Record::Modification { previous_entry_mode, previous_oid, entry_mode, oid, path } => {
            (path, content(previous_entry_mode, previous_oid), content(entry_mode, oid))
        }
    };
    let path = RepoPath::new(str::from_utf8(&path).ok()?);
    (old != new).then_some(Change { path, old, new })
}

/// Decodes part of a message from the encoding that the commit's header names, or from UTF-8.
fn decode_message(commit: &gix::objs::CommitRef, text: &[u8]) -> String {
    let encoding = commit.encoding.and_then(|label| encoding_rs::Encoding::for_label(label));
    encoding.unwrap_or(encoding_rs::UTF_8).decode(text).0.into_owned()
}

fn local_date(time: gix::date::Time) -> Date {
    let offset = Offset::from_seconds(time.offset).unwrap_or(Offset::UTC);
    offset.to_datetime(Timestamp::from_second(time.seconds).unwrap_or_default()).date()
}

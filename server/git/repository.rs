//! The few things that we ask of gix. None of a repository's filters or hooks is ever run here.

use std::{
    env,
    ops::ControlFlow,
    path::{Path, PathBuf},
    sync::{
        Arc, Mutex, PoisonError,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use anyhow::{Context, Result, ensure};
use gix::{ObjectId, bstr::BString, diff::tree::recorder, index::entry::Flags, objs::TreeRefIter};
use jiff::{Timestamp, civil::Date, tz::Offset};
use rustc_hash::FxHashSet;

use super::program::REPOSITORY_VARIABLES;
use crate::text::{limits::MAX_CODE_BYTES, path::RepoPath};

pub type CommitId = ObjectId;

#[derive(Debug)]
pub struct Commit {
    pub id: CommitId,
    pub tree: ObjectId,
    pub parents: Vec<CommitId>,
    /// When it was committed, in seconds.
    pub time: i64,
    /// The committer's own calendar day, which does not depend on where we run.
    pub commit_date: Date,
    /// The day that `git log` shows.
    pub author_date: Date,
    pub subject: String,
}

impl Commit {
    pub fn short_id(&self) -> String {
        self.id.to_hex_with_len(7).to_string()
    }
}

/// Where the content of a file is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ContentSource {
    Blob(ObjectId),
    Disk,
    /// A symbolic link or a submodule: a path, with no code of its own.
    Opaque,
}

#[derive(Clone, Debug)]
pub struct Change {
    pub path: RepoPath,
    pub old: Option<ContentSource>,
    pub new: Option<ContentSource>,
}

#[derive(Clone)]
pub struct Git {
    shared: Arc<gix::ThreadSafeRepository>,
    /// Idle handles. Each holds the caches that make the next read near it fast.
    idle_handles: Arc<Mutex<Vec<gix::Repository>>>,
    /// The commits of a shallow clone whose parents were not fetched.
    shallow_commits: Arc<FxHashSet<CommitId>>,
    has_missing_blobs: Arc<AtomicBool>,
}

/// A short mark of a text's words, the same whatever its line ends and wrapping. It is stored in
/// users' files, so it must never change.
pub fn digest(text: &str) -> String {
    let words = crate::text::phrase::collapse_whitespace(text);
    let id =
        gix::objs::compute_hash(gix::hash::Kind::Sha256, gix::objs::Kind::Blob, words.as_bytes());
    id.map(|id| id.to_hex_with_len(12).to_string()).unwrap_or_default()
}

/// Reads the same configuration files as git does, since they say which files are ignored and how
/// line ends are converted.
fn open_options() -> gix::open::Options {
    let mut permissions = gix::open::Permissions::all();
    permissions.env.objects = gix::sec::Permission::Deny;
    // Under a git hook, the `GIT_` variables may describe another repository.
    if REPOSITORY_VARIABLES.iter().any(|name| env::var_os(name).is_some()) {
        permissions.env.git_prefix = gix::sec::Permission::Deny;
    }
    // Git obeys `core.precomposeUnicode` on macOS alone, and gix would do so everywhere.
    let precompose = (!cfg!(target_os = "macos")).then_some("core.precomposeUnicode=false");
    gix::open::Options::default()
        .permissions(permissions)
        .config_overrides(["core.deltaBaseCacheLimit=16m"].into_iter().chain(precompose))
        // A submodule has filters of its own, which its status would run.
        .configure_related_repository(|_, options| {
            Ok(ControlFlow::Continue(options.filter_config_section(|_| false)))
        })
}

impl Git {
    pub fn open(root: &Path) -> Result<Self> {
        let repository = gix::open_opts(root, open_options())?;
        let refs = repository.config_snapshot().string("extensions.refStorage");
        ensure!(
            refs.is_none_or(|storage| storage == "files"),
            "reftable refs are not supported; `git refs migrate --ref-format=files` converts them"
        );
        let boundary =
            repository.shallow_commits()?.iter().flat_map(|ids| ids.iter().copied()).collect();
        Ok(Self {
            shared: Arc::new(repository.into_sync()),
            idle_handles: Arc::default(),
            shallow_commits: Arc::new(boundary),
            has_missing_blobs: Arc::default(),
        })
    }

    pub fn with_repo<T>(&self, work: impl FnOnce(&gix::Repository) -> Result<T>) -> Result<T> {
        let idle = || self.idle_handles.lock().unwrap_or_else(PoisonError::into_inner);
        let handle = idle().pop();
        let handle = handle.unwrap_or_else(|| {
            let mut handle = self.shared.to_thread_local();
            handle.object_cache_size(4 << 20);
            handle
        });
        let result = work(&handle);
        idle().push(handle);
        result
    }

    /// A handle that may be asked for a status, because its configuration defines no filter.
    pub fn without_filters(&self) -> Result<gix::Repository> {
        let mut repository = self.shared.to_thread_local();
        let mut config = repository.config_snapshot_mut();
        let sections = config.sections_and_ids_by_name("filter").into_iter().flatten();
        for id in sections.map(|(_, id)| id).collect::<Vec<_>>() {
            config.remove_section_by_id(id);
        }
        // `core.safecrlf` is about adding files, and must not fail a comparison. Once the other
        // setting has switched untracked files off, gix has no way to switch them on again.
        let overrides = ["core.safecrlf=false", "status.showUntrackedFiles=all"];
        config.append_config(overrides, gix::config::Source::Api)?;
        config.commit()?;
        Ok(repository)
    }

    /// How git compares the names on disk with those in its index.
    pub fn fs_capabilities(&self) -> gix::fs::Capabilities {
        self.with_repo(|git| Ok(git.filesystem_options()?)).unwrap_or_default()
    }

    pub fn operation_in_progress(&self) -> Option<gix::state::InProgress> {
        self.shared.to_thread_local().state()
    }

    pub fn is_shallow(&self) -> bool {
        !self.shallow_commits.is_empty()
    }

    /// Whether any blob that was asked for so far was not there.
    pub fn has_missing_blobs(&self) -> bool {
        self.has_missing_blobs.load(Relaxed)
    }

    /// `None` before the first commit.
    pub fn head(&self) -> Result<Option<CommitId>> {
        self.with_repo(|git| Ok(git.head()?.try_into_peeled_id()?.map(gix::Id::detach)))
    }

    pub fn branch(&self) -> Option<String> {
        self.with_repo(|git| Ok(git.head_name()?.map(|name| name.shorten().to_string()))).ok()?
    }

    pub fn git_dir(&self) -> &Path {
        self.shared.git_dir()
    }

    /// What linked work trees share.
    pub fn common_dir(&self) -> &Path {
        self.shared.common_dir.as_deref().unwrap_or(self.git_dir())
    }

    pub fn index(&self) -> Result<Box<gix::index::State>> {
        let index =
            self.with_repo(|git| Ok(git.index_or_empty()?)).context("cannot read its index")?;
        ensure!(
            !index.is_sparse(),
            "a sparse index is not supported; `git sparse-checkout reapply \
             --no-sparse-index` converts it"
        );
        Ok(Box::new(gix::index::State::clone(&index)))
    }

    /// The files of the index, or of the one at `other`.
    pub fn staged_files(&self, other: Option<PathBuf>) -> Result<Vec<Change>> {
        let index = match other {
            Some(path) => self
                .with_repo(|git| {
                    Ok(gix::index::File::at(path, git.object_hash(), false, Default::default())?)
                })?
                .into(),
            None => *self.index()?,
        };
        let entries =
            index.entries().iter().filter(|entry| !entry.flags.contains(Flags::INTENT_TO_ADD));
        let files = entries.filter_map(|entry| {
            let is_file = entry.mode.to_tree_entry_mode()?.is_blob();
            let new =
                Some(if is_file { ContentSource::Blob(entry.id) } else { ContentSource::Opaque });
            Some(Change {
                path: RepoPath::new(std::str::from_utf8(entry.path(&index)).ok()?),
                old: None,
                new,
            })
        });
        Ok(files.collect())
    }

    /// The commit that a full or shortened id names.
    pub fn resolve(&self, id: &str) -> Option<CommitId> {
        self.with_repo(|git| Ok(git.rev_parse_single(id)?.object()?.try_into_commit()?.id)).ok()
    }

    /// Where a branch points, locally and on the remotes. The local one comes first. A branch that
    /// does not exist has no tips, and one that cannot be read is an error.
    pub fn branch_tips(&self, branch: &str) -> Result<Vec<CommitId>> {
        self.with_repo(|git| {
            let mut tips = Vec::new();
            for namespace in ["heads", "remotes/origin", "remotes/upstream", "remotes"] {
                // A handoff may give anything as its branch.
                let Ok(name) = gix::refs::FullName::try_from(format!("refs/{namespace}/{branch}"))
                else {
                    break;
                };
                if let Some(mut reference) = git.try_find_reference(name.as_ref())? {
                    tips.push(reference.peel_to_id()?.detach());
                }
            }
            tips.dedup();
            Ok(tips)
        })
    }

    /// The branch that a clone recorded as the remote's default.
    pub fn default_branch(&self) -> Option<String> {
        let repository = self.shared.to_thread_local();
        ["origin", "upstream"].into_iter().find_map(|remote| {
            let prefix = format!("refs/remotes/{remote}/");
            let head = repository.find_reference(&format!("{prefix}HEAD")).ok()?;
            let target = head.target().try_name()?.as_bstr().to_string();
            target.strip_prefix(&prefix).map(str::to_owned)
        })
    }

    pub fn has_prefix(&self, hex: &str) -> Result<bool> {
        self.with_repo(|git| {
            Ok(git.objects.lookup_prefix(gix::hash::Prefix::from_hex(hex)?, None)?.is_some())
        })
    }

    pub fn merge_base(&self, one: CommitId, other: CommitId) -> Option<CommitId> {
        self.with_repo(|git| Ok(git.merge_base(one, other)?.map(|id| id.detach()))).ok()?
    }

    pub fn commit(&self, id: CommitId) -> Result<Commit> {
        self.with_repo(|git| {
            let commit = git.find_commit(id)?;
            let (committed, authored) =
                (commit.time()?, commit.author()?.time().unwrap_or_default());
            let parents = commit.parent_ids().filter(|_| !self.shallow_commits.contains(&id));
            Ok(Commit {
                id,
                tree: commit.tree_id()?.detach(),
                parents: parents.map(gix::Id::detach).collect(),
                time: committed.seconds,
                commit_date: local_date(committed),
                author_date: local_date(authored),
                subject: decode_subject(&commit)?,
            })
        })
    }

    /// The commits that `tip` has and `base` has not.
    pub fn commits_between(&self, base: CommitId, tip: CommitId) -> Result<FxHashSet<CommitId>> {
        self.with_repo(|git| {
            git.rev_walk([tip]).with_hidden([base]).all()?.map(|info| Ok(info?.id)).collect()
        })
    }

    /// The blob at `path`, if a file is there.
    pub fn blob_id(&self, tree: ObjectId, path: &RepoPath) -> Result<Option<ObjectId>> {
        self.with_repo(|git| {
            let entry = git.find_tree(tree)?.peel_to_entry(path.components())?;
            Ok(entry.filter(|entry| entry.mode().is_blob()).map(|entry| entry.object_id()))
        })
    }

    /// `None` for a blob that is too large to be read, or that a partial clone did not fetch.
    pub fn blob(&self, id: ObjectId) -> Result<Option<Vec<u8>>> {
        self.with_repo(|git| {
            let header = git.try_find_header(id)?;
            self.has_missing_blobs.fetch_or(header.is_none(), Relaxed);
            let fits = header.is_some_and(|header| header.size() <= MAX_CODE_BYTES);
            Ok(if fits { Some(git.find_blob(id)?.take_data()) } else { None })
        })
    }

    /// The files that differ. With no old tree, every file of the new one.
    pub fn diff(&self, old: Option<ObjectId>, new: ObjectId) -> Result<Vec<Change>> {
        self.with_repo(|git| {
            let old = old.map_or_else(|| Ok(git.empty_tree()), |id| git.find_tree(id))?;
            let new = git.find_tree(new)?;
            let entries = |data| TreeRefIter::from_bytes(data, git.object_hash());
            let mut recorder = gix::diff::tree::Recorder::default();
            let state = gix::diff::tree::State::default();
            gix::diff::tree(
                entries(&old.data),
                entries(&new.data),
                state,
                &git.objects,
                &mut recorder,
            )?;
            Ok(recorder.records.into_iter().filter_map(convert_change).collect())
        })
    }
}

fn convert_change(record: recorder::Change) -> Option<Change> {
    let content = |mode: gix::objs::tree::EntryMode, id| {
        (!mode.is_tree()).then_some(if mode.is_blob() {
            ContentSource::Blob(id)
        } else {
            ContentSource::Opaque
        })
    };
    let (path, old, new): (BString, _, _) = match record {
        recorder::Change::Addition { entry_mode, oid, path, .. } => {
            (path, None, content(entry_mode, oid))
        }
        recorder::Change::Deletion { entry_mode, oid, path, .. } => {
            (path, content(entry_mode, oid), None)
        }
        recorder::Change::Modification {
            previous_entry_mode,
            previous_oid,
            entry_mode,
            oid,
            path,
        } => (path, content(previous_entry_mode, previous_oid), content(entry_mode, oid)),
    };
    let path = RepoPath::new(std::str::from_utf8(&path).ok()?);
    (old != new).then_some(Change { path, old, new })
}

/// A commit that is not in UTF-8 names its encoding in a header.
fn decode_subject(commit: &gix::Commit) -> Result<String> {
    let commit = commit.decode()?;
    let encoding = commit.encoding.and_then(|label| encoding_rs::Encoding::for_label(label));
    let summary = commit.message().summary();
    Ok(encoding.unwrap_or(encoding_rs::UTF_8).decode(&summary).0.into_owned())
}

fn local_date(time: gix::date::Time) -> Date {
    let offset = Offset::from_seconds(time.offset).unwrap_or(Offset::UTC);
    offset.to_datetime(Timestamp::from_second(time.seconds).unwrap_or_default()).date()
}

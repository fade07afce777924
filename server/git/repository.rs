//! Opens a repository with gix. The repository's filters and hooks are never run.

use std::{
    env,
    ops::ControlFlow,
    path::Path,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::SystemTime,
};

use anyhow::{Result, ensure};
use gix::ObjectId;
use itertools::Itertools;
use parking_lot::Mutex;
use rustc_hash::FxHashSet;

use super::{handles::HandlePool, program::REPOSITORY_VARIABLES};

/// After fewer reads, too little memory is in use to be worth freeing.
const MANY_READS: usize = 200;

#[derive(Clone)]
pub struct Git {
    handles: Arc<Mutex<HandlePool>>,
    root: Arc<Path>,
    git_dir: Arc<Path>,
    common_dir: Arc<Path>,
    /// The objects that `git replace` has replaced, each with its replacement.
    replacements: Arc<[(ObjectId, ObjectId)]>,
    /// The commits of a shallow clone whose parents were not fetched.
    pub(super) shallow_commits: Arc<FxHashSet<ObjectId>>,
    pub(super) has_missing_blobs: Arc<AtomicBool>,
    /// When a pack was last added or removed, as of the time the repository was opened.
    packs_modified: Option<SystemTime>,
}

/// Returns options that read the same configuration files as git does, because those say which
/// files are ignored and how line endings are converted.
fn open_options() -> gix::open::Options {
    let mut permissions = gix::open::Permissions::all();
    permissions.env.objects = gix::sec::Permission::Deny;
    // Under a git hook, the `GIT_` variables may describe another repository.
    if REPOSITORY_VARIABLES.iter().any(|name| env::var_os(name).is_some()) {
        permissions.env.git_prefix = gix::sec::Permission::Deny;
    }
    // Git obeys `core.precomposeUnicode` only on macOS, but gix would do so everywhere.
    let precompose = (!cfg!(target_os = "macos")).then_some("core.precomposeUnicode=false");
    // Like git, do not verify the checksum of the index each time that it is read.
    gix::open::Options::default()
        .permissions(permissions)
        .config_overrides(["index.skipHash=true"].into_iter().chain(precompose))
        // Otherwise the status of a submodule would run the submodule's filters.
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
            "reftable refs are not supported; run `git refs migrate --ref-format=files`"
        );
        let boundary =
            repository.shallow_commits()?.iter().flat_map(|ids| ids.iter().copied()).collect();
        let packs = repository.common_dir().join("objects/pack").metadata();
        Ok(Self {
            packs_modified: packs.and_then(|packs| packs.modified()).ok(),
            root: root.into(),
            git_dir: repository.git_dir().into(),
            common_dir: repository.common_dir().into(),
            replacements: repository.objects.store_ref().replacements().collect(),
            handles: Arc::new(Mutex::new(HandlePool::new(repository.into_sync()))),
            shallow_commits: Arc::new(boundary),
            has_missing_blobs: Arc::default(),
        })
    }

    /// Opens the repository at `root`, or returns `None` if `root` has no `.git`.
    pub fn open_if_present(root: &Path) -> Result<Option<Self>> {
        root.join(".git").exists().then(|| Self::open(root)).transpose()
    }

    /// Calls `work` with a handle that no other thread is using.
    pub(super) fn with_repo<T>(
        &self,
        work: impl FnOnce(&gix::Repository) -> Result<T>,
    ) -> Result<T> {
        let handle = self.handles.lock().take();
        let result = work(&handle);
        self.handles.lock().put_back(handle);
        result
    }

    /// Returns a handle without caches, for work that reads few objects.
    pub(super) fn new_handle(&self) -> gix::Repository {
        self.handles.lock().source.to_thread_local()
    }

    /// Frees the caches and the mapped packs, if many objects were read. Opening the repository
    /// again is the only way to make gix unmap a pack.
    pub fn release_memory(&self) {
        if self.handles.lock().use_count > MANY_READS
            && let Ok(repository) = gix::open_opts(&*self.root, open_options())
        {
            *self.handles.lock() = HandlePool::new(repository.into_sync());
        }
    }

    /// Returns a handle whose configuration defines no filter, so that a status runs no program.
    pub(super) fn without_filters(&self) -> Result<gix::Repository> {
        let mut repository = self.new_handle();
        let mut config = repository.config_snapshot_mut();
        let sections = config.sections_and_ids_by_name("filter").into_iter().flatten();
        for id in sections.map(|(_, id)| id).collect::<Vec<_>>() {
            config.remove_section_by_id(id);
        }
        // `core.safecrlf` applies to adding files, and must not make a comparison fail. If
        // `status.showUntrackedFiles` is off, gix has no option to list untracked files.
        let overrides = ["core.safecrlf=false", "status.showUntrackedFiles=all"];
        config.append_config(overrides, gix::config::Source::Api)?;
        config.commit()?;
        Ok(repository)
    }

    pub fn is_shallow(&self) -> bool {
        !self.shallow_commits.is_empty()
    }

    /// Returns whether any blob that was requested so far was missing, as in a partial clone.
    pub fn has_missing_blobs(&self) -> bool {
        self.has_missing_blobs.load(Relaxed)
    }

    /// Returns whether everything that was read through `earlier` would be read the same now. That
    /// is not so after a shallow clone is deepened, `git replace` is run, or missing blobs arrive.
    pub fn reads_same_objects_as(&self, earlier: &Self) -> bool {
        self.shallow_commits == earlier.shallow_commits
            && self.replacements == earlier.replacements
            && (!earlier.has_missing_blobs() || self.packs_modified == earlier.packs_modified)
    }

    /// Returns the ids that make this clone's history differ from what its objects say: the boundary
    /// of a shallow clone, and the replacements.
    pub fn history_overrides(&self) -> Vec<ObjectId> {
        let replaced = self.replacements.iter().flat_map(|(old, new)| [*old, *new]);
        self.shallow_commits.iter().copied().sorted().chain(replaced).collect()
    }

    /// Returns the setting `user.name`.
    pub fn user_name(&self) -> Option<String> {
        Some(self.new_handle().config_snapshot().string("user.name")?.to_string())
    }

    pub fn git_dir(&self) -> &Path {
        &self.git_dir
    }

    /// Returns the git folder that all linked worktrees share.
    pub fn common_dir(&self) -> &Path {
        &self.common_dir
    }
}

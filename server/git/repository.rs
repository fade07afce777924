//! Opens a repository with gix. The repository's filters and hooks are never run.

use std::{
    env,
    ops::ControlFlow,
    path::Path,
    sync::{
        Arc, Mutex, PoisonError,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::SystemTime,
};

use anyhow::{Result, ensure};
use gix::ObjectId;
use rustc_hash::FxHashSet;

use super::program::REPOSITORY_VARIABLES;

#[derive(Clone)]
pub struct Git {
    pub(super) shared: Arc<gix::ThreadSafeRepository>,
    /// Handles that no thread is using. They are reused because each holds an object cache.
    idle_handles: Arc<Mutex<Vec<gix::Repository>>>,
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
    gix::open::Options::default()
        .permissions(permissions)
        .config_overrides(["core.deltaBaseCacheLimit=16m"].into_iter().chain(precompose))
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
            shared: Arc::new(repository.into_sync()),
            idle_handles: Arc::default(),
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

    /// Returns a handle whose configuration defines no filter, so that a status runs no program.
    pub(super) fn without_filters(&self) -> Result<gix::Repository> {
        let mut repository = self.shared.to_thread_local();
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
            && self.shared.objects.replacements().eq(earlier.shared.objects.replacements())
            && (!earlier.has_missing_blobs() || self.packs_modified == earlier.packs_modified)
    }

    /// Returns the setting `user.name`.
    pub fn user_name(&self) -> Option<String> {
        Some(self.shared.to_thread_local().config_snapshot().string("user.name")?.to_string())
    }

    pub fn git_dir(&self) -> &Path {
        self.shared.git_dir()
    }

    /// Returns the git folder that all linked worktrees share.
    pub fn common_dir(&self) -> &Path {
        self.shared.common_dir.as_deref().unwrap_or(self.git_dir())
    }
}

//! Caches the latest scan of each repository that is in use.

use std::{
    collections::BTreeSet,
    path::PathBuf,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use dashmap::DashMap;

use super::documents::Snapshot;
use crate::{app::Project, workspace::SETTINGS_FILE};

/// A cached scan is kept for this many times as long as it took. A small repository is therefore
/// always up to date, and rescanning a large one uses a bounded share of a core.
const RESCAN_FACTOR: u32 = 10;

/// Rescanning more files than this slows down typing, so the result is cached ten times longer.
const LARGE_REPO_FILES: usize = 1000;

#[derive(Default)]
pub struct ProjectCache {
    entries: DashMap<PathBuf, CachedProject>,
    /// Counts the known changes to the disk.
    revision: AtomicU64,
}

#[derive(Clone)]
struct CachedProject {
    project: Arc<Project>,
    scan_time: Duration,
    expires_at: Instant,
    /// `ProjectCache::revision` at the start of the scan, so that later changes cause a rescan.
    revision: u64,
}

impl ProjectCache {
    /// Returns whether a handoff or the settings file is open, without scanning the repository.
    pub fn has_relevant_buffer(&self, snapshot: &Snapshot) -> bool {
        let cached = self.entries.get(&snapshot.root).map(|cached| cached.project.clone());
        let mut paths = snapshot.documents.keys();
        cached.is_some_and(|project| paths.any(|path| project.workspace.entry_for(path).is_some()))
            || Project::has_relevant_buffer(&snapshot.root, &snapshot.buffers())
    }

    /// Returns the project with the snapshot's buffers. This blocks, and may scan the repository.
    pub fn get_or_load(&self, snapshot: &Snapshot) -> Arc<Project> {
        let (root, buffers) = (&snapshot.root, snapshot.buffers());
        let last = self.entries.get(root).map(|cached| cached.clone());
        let (revision, started) = (self.revision.load(Relaxed), Instant::now());
        if let Some(last) = &last
            && started < last.expires_at
            && last.revision == revision
            && buffers.get(SETTINGS_FILE).is_none_or(|it| **it == *last.project.settings_file.text)
        {
            let project = Arc::new(last.project.with_buffers(&buffers));
            // Keep a newer scan that another thread may have stored in the meantime.
            if let Some(mut cached) = self.entries.get_mut(root)
                && Arc::ptr_eq(&cached.project, &last.project)
            {
                cached.project = project.clone();
            }
            return project;
        }
        let previous = last.as_ref().map(|cached| &*cached.project);
        let project = Arc::new(Project::open(root, &buffers, &[], None, previous));
        project.workspace.repo.work_tree.listing.load_stamps(root);
        tracing::debug!(root = %root.display(), elapsed = ?started.elapsed(), "reloaded the project");
        // The first scan also parses every handoff, so its duration does not predict the next.
        let scan_time = if last.is_some() { started.elapsed() } else { Duration::ZERO };
        let is_large = project.workspace.repo.work_tree.listing.files.len() > LARGE_REPO_FILES;
        let factor = if is_large { 10 * RESCAN_FACTOR } else { RESCAN_FACTOR };
        let expires_at = Instant::now() + scan_time * factor;
        let cached = CachedProject { project: project.clone(), scan_time, expires_at, revision };
        self.entries.insert(root.clone(), cached);
        project
    }

    pub fn invalidate(&self) {
        self.revision.fetch_add(1, Relaxed);
    }

    pub fn total_scan_time(&self) -> Duration {
        self.entries.iter().map(|cached| cached.scan_time).sum()
    }

    /// Returns how long to wait before scanning for changes that no watcher has reported.
    pub fn idle_interval(&self) -> Duration {
        (self.total_scan_time() * RESCAN_FACTOR * 10).max(Duration::from_secs(2))
    }

    pub fn retain(&self, roots: &BTreeSet<PathBuf>) {
        self.entries.retain(|root, _| roots.contains(root));
    }
}

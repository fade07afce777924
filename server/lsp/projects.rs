//! The latest look at each repository that is in use.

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

/// The disk is looked at again after this many times what the last look took, so that a small
/// repository is always current and a large one costs a bounded share of a core.
const RESCAN_FACTOR: u32 = 10;

/// With more files a look is felt while typing, so the watcher is trusted ten times as long.
const LARGE_REPO_FILES: usize = 1000;

#[derive(Default)]
pub struct ProjectCache {
    entries: DashMap<PathBuf, CachedProject>,
    /// How often the disk is known to have changed.
    revision: AtomicU64,
}

#[derive(Clone)]
struct CachedProject {
    project: Arc<Project>,
    scan_time: Duration,
    expires_at: Instant,
    /// As the count was when it began, so that a change in mid-look is not missed.
    revision: u64,
}

impl ProjectCache {
    /// Whether a handoff or the settings are open there. It costs no look at the repository.
    pub fn has_relevant_buffer(&self, snapshot: &Snapshot) -> bool {
        let owns_one = |project: Arc<Project>| {
            snapshot.documents.keys().any(|it| project.workspace.entry_for(it).is_some())
        };
        self.entries.get(&snapshot.root).map(|look| look.project.clone()).is_some_and(owns_one)
            || Project::has_relevant_buffer(&snapshot.root, &snapshot.buffers())
    }

    /// Blocks.
    pub fn get_or_load(&self, snapshot: &Snapshot) -> Arc<Project> {
        let (root, buffers) = (&snapshot.root, snapshot.buffers());
        let last = self.entries.get(root).map(|look| look.clone());
        let changes = self.revision.load(Relaxed);
        let started = Instant::now();
        let is_good = |look: &&CachedProject| {
            let settings = &look.project.settings_file.text;
            started < look.expires_at
                && look.revision == changes
                && buffers.get(SETTINGS_FILE).is_none_or(|text| **text == *settings)
        };
        if let Some(look) = last.as_ref().filter(is_good) {
            let project = Arc::new(look.project.with_buffers(&buffers));
            // Another thread may have looked at the disk meanwhile.
            self.entries.alter(root, |_, now| {
                if Arc::ptr_eq(&now.project, &look.project) {
                    CachedProject { project: project.clone(), ..now }
                } else {
                    now
                }
            });
            return project;
        }
        let project = Arc::new(Project::open(
            root,
            &buffers,
            &[],
            None,
            last.as_ref().map(|look| &*look.project),
        ));
        tracing::debug!(root = %root.display(), elapsed = ?started.elapsed(), "reloaded the project");
        // The first look also reads every handoff, which says nothing of the next.
        let cost = if last.is_some() { started.elapsed() } else { Duration::ZERO };
        let is_large = project.workspace.repo.work_tree.listing.files.len() > LARGE_REPO_FILES;
        self.entries.insert(
            root.clone(),
            CachedProject {
                project: project.clone(),
                scan_time: cost,
                expires_at: Instant::now() + cost * RESCAN_FACTOR * if is_large { 10 } else { 1 },
                revision: changes,
            },
        );
        project
    }

    pub fn invalidate(&self) {
        self.revision.fetch_add(1, Relaxed);
    }

    /// What it takes to look at them all.
    pub fn total_scan_time(&self) -> Duration {
        self.entries.iter().map(|look| look.scan_time).sum()
    }

    /// How long to wait before looking for changes that no watcher reports.
    pub fn idle_interval(&self) -> Duration {
        (self.total_scan_time() * RESCAN_FACTOR * 10).max(Duration::from_secs(2))
    }

    pub fn retain(&self, roots: &BTreeSet<PathBuf>) {
        self.entries.retain(|root, _| roots.contains(root));
    }
}

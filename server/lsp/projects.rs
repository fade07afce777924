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
const REST_FACTOR: u32 = 10;

/// With more files a look is felt while typing, so the watcher is trusted ten times as long.
const MANY_FILES: usize = 1000;

#[derive(Default)]
pub struct Projects {
    looks: DashMap<PathBuf, Look>,
    /// How often the disk is known to have changed.
    changes: AtomicU64,
}

#[derive(Clone)]
struct Look {
    project: Arc<Project>,
    cost: Duration,
    good_until: Instant,
    /// As the count was when it began, so that a change in mid-look is not missed.
    changes: u64,
}

impl Projects {
    /// Whether a handoff or the settings are open there. It costs no look at the repository.
    pub fn is_concerned(&self, snapshot: &Snapshot) -> bool {
        let owns_one = |project: Arc<Project>| {
            snapshot.open.keys().any(|it| project.workspace.owner(it).is_some())
        };
        self.looks.get(&snapshot.root).map(|look| look.project.clone()).is_some_and(owns_one)
            || Project::concerns(&snapshot.root, &snapshot.buffers())
    }

    /// Blocks.
    pub fn current(&self, snapshot: &Snapshot) -> Arc<Project> {
        let (root, buffers) = (&snapshot.root, snapshot.buffers());
        let last = self.looks.get(root).map(|look| look.clone());
        let changes = self.changes.load(Relaxed);
        let started = Instant::now();
        let is_good = |look: &&Look| {
            let settings = &look.project.settings_file.text;
            started < look.good_until
                && look.changes == changes
                && buffers.get(SETTINGS_FILE).is_none_or(|text| **text == *settings)
        };
        if let Some(look) = last.as_ref().filter(is_good) {
            let project = Arc::new(look.project.with_buffers(&buffers));
            // Another thread may have looked at the disk meanwhile.
            self.looks.alter(root, |_, now| {
                if Arc::ptr_eq(&now.project, &look.project) {
                    Look { project: project.clone(), ..now }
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
        // The first look also reads every handoff, which says nothing of the next.
        let cost = if last.is_some() { started.elapsed() } else { Duration::ZERO };
        let is_large = project.workspace.repo.work_tree.listing.files.len() > MANY_FILES;
        self.looks.insert(
            root.clone(),
            Look {
                project: project.clone(),
                cost,
                good_until: Instant::now() + cost * REST_FACTOR * if is_large { 10 } else { 1 },
                changes,
            },
        );
        project
    }

    pub fn disk_changed(&self) {
        self.changes.fetch_add(1, Relaxed);
    }

    /// What it takes to look at them all.
    pub fn cost(&self) -> Duration {
        self.looks.iter().map(|look| look.cost).sum()
    }

    /// How long to wait before looking for changes that no watcher reports.
    pub fn idle_interval(&self) -> Duration {
        (self.cost() * REST_FACTOR * 10).max(Duration::from_secs(2))
    }

    pub fn keep_only(&self, roots: &BTreeSet<PathBuf>) {
        self.looks.retain(|root, _| roots.contains(root));
    }
}

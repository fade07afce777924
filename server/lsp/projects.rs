//! The latest look at each repository that has a buffer open.

use std::{
    collections::BTreeSet,
    path::PathBuf,
    sync::Arc,
    time::{Duration, Instant},
};

use dashmap::DashMap;

use super::documents::Snapshot;
use crate::{app::Project, workspace::SETTINGS_FILE};

/// The disk is looked at again after this many times what the last look took, so that a small
/// repository is always current and a large one costs a bounded share of a core.
const REST_FACTOR: u32 = 10;

#[derive(Default)]
pub struct Projects(DashMap<PathBuf, Look>);

#[derive(Clone)]
struct Look {
    project: Arc<Project>,
    cost: Duration,
    /// `None` once the disk is known to have changed.
    good_until: Option<Instant>,
}

impl Projects {
    /// Blocks. `None` while only ordinary Markdown is open there.
    pub fn current(&self, snapshot: &Snapshot) -> Option<Arc<Project>> {
        let (root, buffers) = (&snapshot.root, snapshot.buffers());
        let last = self.0.get(root).map(|look| look.clone());
        let has_handoff =
            |look: &Look| buffers.keys().any(|path| look.project.workspace.owner(path).is_some());
        if !last.as_ref().is_some_and(has_handoff) && !Project::concerns(root, &buffers) {
            return None;
        }
        let started = Instant::now();
        let is_good = |look: &&Look| {
            let settings = &look.project.settings_file.text;
            look.good_until.is_some_and(|until| started < until)
                && buffers.get(SETTINGS_FILE).is_none_or(|text| **text == *settings)
        };
        if let Some(look) = last.as_ref().filter(is_good) {
            let project = Arc::new(look.project.with_buffers(&buffers));
            // Another thread may have looked at the disk meanwhile.
            self.0.alter(root, |_, now| {
                if Arc::ptr_eq(&now.project, &look.project) {
                    Look { project: project.clone(), ..now }
                } else {
                    now
                }
            });
            return Some(project);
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
        self.0.insert(
            root.clone(),
            Look {
                project: project.clone(),
                cost,
                good_until: Some(Instant::now() + cost * REST_FACTOR),
            },
        );
        Some(project)
    }

    pub fn disk_changed(&self) {
        self.0.alter_all(|_, look| Look { good_until: None, ..look });
    }

    /// How long to wait before looking for changes that no client reports.
    pub fn idle_interval(&self) -> Duration {
        self.0
            .iter()
            .map(|look| look.cost * REST_FACTOR * 10)
            .fold(Duration::from_secs(1), Duration::max)
    }

    pub fn keep_only(&self, roots: &BTreeSet<PathBuf>) {
        self.0.retain(|root, _| roots.contains(root));
    }
}

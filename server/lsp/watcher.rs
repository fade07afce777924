//! Watches the repositories, because most editors report only the changes that they make.

use std::{collections::BTreeSet, path::PathBuf, sync::Arc, time::Duration};

use dashmap::DashSet;
use notify::{
    Config, Event, EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher as _,
    event::ModifyKind,
};
use tokio::{sync::Notify, time::sleep};

use super::session::Session;
use crate::repo::Repo;

/// How long to collect events before reloading, because one commit or checkout causes many.
const DEBOUNCE: Duration = Duration::from_millis(60);

/// Linux needs a watch for each folder, so ignored folders such as `node_modules` are left out.
const WATCH_EACH_FOLDER: bool = cfg!(target_os = "linux");

pub struct Watcher {
    /// `None` if the system could not create a watcher. The disk is still scanned periodically.
    backend: Option<RecommendedWatcher>,
    watched: Arc<DashSet<PathBuf>>,
    /// The repositories that `watched` was computed from. Editing a buffer does not replace them.
    repos: Vec<Arc<Repo>>,
}

impl Watcher {
    pub fn new(session: Arc<Session>) -> Self {
        let has_event = Arc::new(Notify::new());
        let watched = Arc::new(DashSet::<PathBuf>::new());
        let (signal, known) = (has_event.clone(), watched.clone());
        let on_event = move |event: notify::Result<Event>| {
            // A deleted or renamed folder is forgotten, so that it is watched again if it returns.
            if let Ok(event) = event
                && let EventKind::Remove(_) | EventKind::Modify(ModifyKind::Name(_)) = event.kind
            {
                for path in &event.paths {
                    known.remove(path);
                }
            }
            signal.notify_one();
        };
        tokio::spawn(async move {
            loop {
                has_event.notified().await;
                sleep(DEBOUNCE).await;
                session.notify_disk_changed();
                // Pause, so that a build that writes constantly does not keep a whole core busy.
                sleep(session.projects.total_scan_time() * 2).await;
            }
        });
        let config =
            Config::default().with_event_kinds(EventKindMask::CORE).with_follow_symlinks(false);
        Self { backend: RecommendedWatcher::new(on_event, config).ok(), watched, repos: Vec::new() }
    }

    /// Watches exactly `repos`. Returns whether a watch was added, in which case the caller must
    /// rescan to find changes that were made before the watch began.
    pub fn set_repos(&mut self, repos: Vec<Arc<Repo>>) -> bool {
        let is_same = repos.iter().map(Arc::as_ptr).eq(self.repos.iter().map(Arc::as_ptr));
        let Some(backend) = &mut self.backend else { return false };
        if is_same {
            return false;
        }
        self.repos = repos;
        let mut wanted = BTreeSet::new();
        for repo in &self.repos {
            // The first folder is the root, which is enough for a recursive watch.
            let limit = if WATCH_EACH_FOLDER { usize::MAX } else { 1 };
            let folders = repo.work_tree.listing.folders.iter().take(limit);
            wanted.extend(folders.map(|it| it.to_path(&repo.root)).chain(repo.git_watch_dirs()));
        }
        let current: BTreeSet<_> = self.watched.iter().map(|path| path.clone()).collect();
        for path in current.difference(&wanted) {
            self.watched.remove(path);
            backend.unwatch(path).ok();
        }
        let mode =
            if WATCH_EACH_FOLDER { RecursiveMode::NonRecursive } else { RecursiveMode::Recursive };
        let mut has_added = false;
        for path in wanted {
            if !self.watched.contains(&path) && backend.watch(&path, mode).is_ok() {
                has_added |= self.watched.insert(path);
            }
        }
        has_added
    }
}

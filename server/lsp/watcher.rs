//! Watches the repositories, since most editors report no change that they did not make.

use std::{collections::BTreeSet, path::PathBuf, sync::Arc, time::Duration};

use dashmap::DashSet;
use notify::{
    Config, Event, EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher as _,
    event::ModifyKind,
};
use tokio::{sync::Notify, time::sleep};

use super::session::Session;
use crate::repo::Repo;

/// A commit or a checkout is many events.
const DEBOUNCE: Duration = Duration::from_millis(60);

/// Linux watches one folder at a time, so it is given those that count, and not `node_modules`.
const WATCH_EACH_FOLDER: bool = cfg!(target_os = "linux");

pub struct Watcher {
    /// `None` where the system has no watch to spare. The disk is still looked at now and then.
    backend: Option<RecommendedWatcher>,
    watched: Arc<DashSet<PathBuf>>,
    /// The looks that `watched` is from. A keystroke makes no new one.
    repos: Vec<Arc<Repo>>,
}

impl Watcher {
    pub fn new(session: Arc<Session>) -> Self {
        let (touched, watched) = (Arc::new(Notify::new()), Arc::<DashSet<PathBuf>>::default());
        let (signal, known) = (touched.clone(), watched.clone());
        let on_event = move |event: notify::Result<Event>| {
            // A folder that goes takes its watch along, and a checkout may bring it back.
            let is_gone = |it: &&Event| {
                matches!(it.kind, EventKind::Remove(_) | EventKind::Modify(ModifyKind::Name(_)))
            };
            event
                .iter()
                .filter(is_gone)
                .flat_map(|it| &it.paths)
                .for_each(|path| drop(known.remove(path)));
            signal.notify_one();
        };
        tokio::spawn(async move {
            loop {
                touched.notified().await;
                sleep(DEBOUNCE).await;
                session.notify_disk_changed();
                // A build that writes all the time must not cost a whole core.
                sleep(session.projects.total_scan_time() * 2).await;
            }
        });
        let config =
            Config::default().with_event_kinds(EventKindMask::CORE).with_follow_symlinks(false);
        Self { backend: RecommendedWatcher::new(on_event, config).ok(), watched, repos: Vec::new() }
    }

    /// Whether it began to watch something, which may have changed just before.
    pub fn set_repos(&mut self, repos: Vec<Arc<Repo>>) -> bool {
        let is_same = repos.iter().map(Arc::as_ptr).eq(self.repos.iter().map(Arc::as_ptr));
        let Some(system) = self.backend.as_mut().filter(|_| !is_same) else { return false };
        self.repos = repos;
        let mut wanted = BTreeSet::new();
        for repo in &self.repos {
            let folders = repo.work_tree.listing.folders.iter().take(if WATCH_EACH_FOLDER {
                usize::MAX
            } else {
                1
            });
            wanted.extend(
                folders.map(|folder| folder.to_path(&repo.root)).chain(repo.git_watch_dirs()),
            );
        }
        let unwanted: Vec<_> =
            self.watched.iter().map(|it| it.clone()).filter(|it| !wanted.contains(it)).collect();
        for path in unwanted {
            self.watched.remove(&path);
            system.unwatch(&path).ok();
        }
        let mode =
            if WATCH_EACH_FOLDER { RecursiveMode::NonRecursive } else { RecursiveMode::Recursive };
        wanted.retain(|path| !self.watched.contains(path) && system.watch(path, mode).is_ok());
        wanted.into_iter().filter(|path| self.watched.insert(path.clone())).count() > 0
    }
}

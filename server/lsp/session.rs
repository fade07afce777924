//! What the handlers and the background work share.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
    sync::{OnceLock, atomic::AtomicBool},
};

use dashmap::DashMap;
use serde::Deserialize;
use serde_json::Value;
use tokio::sync::{Notify, watch};
use tower_lsp::lsp_types::ProgressToken;

use super::{
    capabilities::Terms,
    commands::Pending,
    documents::{Documents, Snapshot},
    projects::Projects,
    view::View,
};
use crate::{repo::Cancel, workspace::root_of};

/// Past this many, a folder is no project, and the rest are found as their files are opened.
const MAX_REPOSITORIES: usize = 32;

#[derive(Default)]
pub struct Session {
    pub documents: Documents,
    pub projects: Projects,
    pub changed: Notify,
    /// Set when the client has gone, so that no question waits for it.
    pub has_ended: watch::Sender<bool>,
    /// By the root of the repository.
    pub pending: DashMap<PathBuf, Pending>,
    pub running: DashMap<ProgressToken, Cancel>,
    pub folders: watch::Sender<Vec<PathBuf>>,
    pub preferences: watch::Sender<Preferences>,
    /// The repositories that were last asked about as a whole, which stay known with no file open.
    pub surveyed: watch::Sender<BTreeSet<PathBuf>>,
    /// Whether the client has asked for an overview, and so wants to hear when that changes.
    pub shows_overview: AtomicBool,
    pub terms: OnceLock<Terms>,
}

/// The editor's own settings. What changes a finding is in `handoff.toml`, so that all agree.
#[derive(Clone, Copy, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Preferences {
    pub code_lens: bool,
    pub inlay_hints: bool,
}

impl Default for Preferences {
    fn default() -> Self {
        Self { code_lens: true, inlay_hints: true }
    }
}

impl Session {
    pub fn terms(&self) -> &Terms {
        self.terms.get_or_init(Terms::default)
    }

    pub fn disk_changed(&self) {
        self.projects.disk_changed();
        self.changed.notify_one();
    }

    /// Clients send them bare, or under the server's name.
    pub fn prefer(&self, settings: &Value) -> Result<(), serde_json::Error> {
        let own = settings.get("handoff").unwrap_or(settings);
        if own.is_object() {
            self.preferences.send_replace(Preferences::deserialize(own)?);
        }
        Ok(())
    }

    pub fn root_of(&self, path: &Path) -> PathBuf {
        let folders = self.folders.borrow();
        root_of(path, folders.iter().map(PathBuf::as_path).find(|folder| path.starts_with(folder)))
    }

    /// Blocks. `None` while only ordinary files are open there.
    pub fn view(&self, snapshot: Snapshot) -> Option<View> {
        self.projects.is_concerned(&snapshot).then(|| self.view_of_all(snapshot))
    }

    /// Blocks.
    pub fn view_of_all(&self, snapshot: Snapshot) -> View {
        View { project: self.projects.current(&snapshot), snapshot, terms: self.terms().clone() }
    }

    /// Blocks. Those of the workspace folders, those inside them, and those with a handoff open.
    pub fn survey(&self) -> Vec<View> {
        let folders = self.folders.borrow().clone();
        let open = self.documents.roots().into_iter();
        let open = open.filter(|root| self.projects.is_concerned(&self.documents.snapshot(root)));
        let mut roots: Vec<_> =
            folders.iter().map(|folder| self.root_of(folder)).chain(open).collect();
        let (mut views, mut seen, mut next) = (Vec::new(), BTreeSet::new(), 0);
        while let Some(root) = roots.get(next).cloned().filter(|_| seen.len() < MAX_REPOSITORIES) {
            next += 1;
            if seen.insert(root.clone()) {
                let view = self.view_of_all(self.documents.snapshot(&root));
                let inside = &view.project.workspace.repo.work_tree.listing.repositories;
                roots.extend(inside.iter().map(|path| path.on_disk(&root)));
                views.push(view);
            }
        }
        self.surveyed.send_replace(seen);
        self.changed.notify_one();
        views
    }
}

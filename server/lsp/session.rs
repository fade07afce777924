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
    capabilities::ClientFeatures,
    commands::PendingQuestion,
    documents::{Documents, Snapshot},
    projects::ProjectCache,
    view::View,
};
use crate::{repo::CancelToken, workspace::find_project_root};

/// Past this many, a folder is no project, and the rest are found as their files are opened.
const MAX_REPOSITORIES: usize = 32;

#[derive(Default)]
pub struct Session {
    pub documents: Documents,
    pub projects: ProjectCache,
    pub changed: Notify,
    /// Set when the client has gone, so that no question waits for it.
    pub has_ended: watch::Sender<bool>,
    /// By the root of the repository.
    pub pending_questions: DashMap<PathBuf, PendingQuestion>,
    pub cancel_tokens: DashMap<ProgressToken, CancelToken>,
    pub folders: watch::Sender<Vec<PathBuf>>,
    pub preferences: watch::Sender<Preferences>,
    /// The repositories that were last asked about as a whole, which stay known with no file open.
    pub workspace_roots: watch::Sender<BTreeSet<PathBuf>>,
    /// Whether the client has asked for an overview, and so wants to hear when that changes.
    pub shows_overview: AtomicBool,
    pub features: OnceLock<ClientFeatures>,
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
    pub fn features(&self) -> &ClientFeatures {
        self.features.get_or_init(ClientFeatures::default)
    }

    pub fn notify_disk_changed(&self) {
        self.projects.invalidate();
        self.changed.notify_one();
    }

    /// Clients send them bare, or under the server's name.
    pub fn set_preferences(&self, settings: &Value) -> Result<(), serde_json::Error> {
        let own = settings.get("handoff").unwrap_or(settings);
        if own.is_object() {
            self.preferences.send_replace(Preferences::deserialize(own)?);
        }
        Ok(())
    }

    pub fn find_root(&self, path: &Path) -> PathBuf {
        let folders = self.folders.borrow();
        find_project_root(
            path,
            folders.iter().map(PathBuf::as_path).find(|folder| path.starts_with(folder)),
        )
    }

    /// Blocks. `None` while only ordinary files are open there.
    pub fn view_if_relevant(&self, snapshot: Snapshot) -> Option<View> {
        self.projects.has_relevant_buffer(&snapshot).then(|| self.load_view(snapshot))
    }

    /// Blocks.
    pub fn load_view(&self, snapshot: Snapshot) -> View {
        View {
            project: self.projects.get_or_load(&snapshot),
            snapshot,
            features: self.features().clone(),
            cancel: CancelToken::default(),
        }
    }

    /// Blocks. Those of the workspace folders, those inside them, and those with a handoff open.
    pub fn scan_workspace(&self) -> Vec<View> {
        let folders = self.folders.borrow().clone();
        let open = self.documents.roots().into_iter();
        let open =
            open.filter(|root| self.projects.has_relevant_buffer(&self.documents.snapshot(root)));
        let mut roots: Vec<_> =
            folders.iter().map(|folder| self.find_root(folder)).chain(open).collect();
        let (mut views, mut seen, mut next) = (Vec::new(), BTreeSet::new(), 0);
        while let Some(root) = roots.get(next).cloned().filter(|_| seen.len() < MAX_REPOSITORIES) {
            next += 1;
            if seen.insert(root.clone()) {
                let view = self.load_view(self.documents.snapshot(&root));
                let inside = &view.project.workspace.repo.work_tree.listing.nested_repos;
                roots.extend(inside.iter().map(|path| path.to_path(&root)));
                views.push(view);
            }
        }
        self.workspace_roots.send_replace(seen);
        self.changed.notify_one();
        views
    }
}

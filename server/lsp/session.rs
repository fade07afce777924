//! The state that the request handlers and the background tasks share.

use std::{
    collections::{BTreeSet, VecDeque},
    path::{Path, PathBuf},
    sync::{
        Arc, OnceLock,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use dashmap::DashMap;
use serde::Deserialize;
use serde_json::Value;
use tokio::{
    sync::{Notify, watch},
    task::JoinHandle,
};
use tower_lsp::{
    Client,
    lsp_types::{MessageType, ProgressToken, notification::Notification},
};

use super::{
    assessments::AssessmentCache,
    capabilities::ClientFeatures,
    documents::{Documents, Snapshot},
    projects::ProjectCache,
    view::View,
};
use crate::{
    actions::{Action, Question},
    repo::CancelToken,
    text::{markup::break_links, secret::redact},
    workspace::find_project_root,
};

/// A workspace scan stops at this many repositories. Others are found when their files are opened.
const MAX_REPOSITORIES: usize = 32;

pub struct Session {
    pub client: Client,
    pub features: OnceLock<ClientFeatures>,
    pub documents: Documents,
    pub projects: ProjectCache,
    assessments: AssessmentCache,
    /// Wakes the task that publishes diagnostics.
    pub changed: Notify,
    /// Set when the client disconnects, so that no command keeps waiting for an answer.
    pub disconnected: watch::Sender<bool>,
    /// The unanswered question of each repository, keyed by the repository's root.
    pub pending_questions: DashMap<PathBuf, PendingQuestion>,
    /// The cancellation token of each job that currently shows a progress indicator.
    pub cancel_tokens: DashMap<ProgressToken, CancelToken>,
    pub folders: watch::Sender<Vec<PathBuf>>,
    pub preferences: watch::Sender<Preferences>,
    /// The repositories of the last workspace scan. They stay loaded even with no file open.
    pub scanned_roots: watch::Sender<BTreeSet<PathBuf>>,
    /// Whether the client has requested an overview, and so must be notified when it changes.
    pub shows_overview: AtomicBool,
}

/// A question that the user has not answered. Its options are offered as code actions.
#[derive(Clone)]
pub struct PendingQuestion {
    pub action: Action,
    pub argument: Value,
    pub question: Question,
}

/// The editor's settings. Those that affect findings are in `handoff.toml`, shared with the CLI.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Preferences {
    pub code_lens: bool,
    pub inlay_hints: bool,
}

impl Default for Preferences {
    fn default() -> Self {
        Self { code_lens: true, inlay_hints: true }
    }
}

enum OverviewChanged {}

impl Notification for OverviewChanged {
    type Params = ();
    const METHOD: &'static str = "handoff/overviewChanged";
}

impl Session {
    pub fn new(client: Client) -> Self {
        Self {
            client,
            features: Default::default(),
            documents: Default::default(),
            projects: Default::default(),
            assessments: Default::default(),
            changed: Default::default(),
            disconnected: Default::default(),
            pending_questions: Default::default(),
            cancel_tokens: Default::default(),
            folders: Default::default(),
            preferences: Default::default(),
            scanned_roots: Default::default(),
            shows_overview: Default::default(),
        }
    }

    pub fn features(&self) -> &ClientFeatures {
        self.features.get_or_init(ClientFeatures::default)
    }

    pub fn spawn_blocking<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&Self) -> T + Send + 'static,
    ) -> JoinHandle<T> {
        let session = self.clone();
        tokio::task::spawn_blocking(move || work(&session))
    }

    /// Shows a notification without secrets or clickable links. Use this, not `client.show_message`.
    pub async fn show_message(&self, kind: MessageType, text: &str) {
        let text = self.features().rename_commands(text);
        self.client.show_message(kind, break_links(&redact(&text))).await;
    }

    pub fn notify_disk_changed(&self) {
        self.projects.invalidate();
        self.changed.notify_one();
    }

    pub async fn notify_overview_changed(&self) {
        if self.shows_overview.load(Relaxed) {
            self.client.send_notification::<OverviewChanged>(()).await;
        }
    }

    /// Asks the client to reload code lenses and inlay hints. By itself, a client reloads them only
    /// when their own file changes, but they depend on other files too.
    pub fn refresh_annotations(self: &Arc<Self>) {
        let session = self.clone();
        tokio::spawn(async move {
            if session.features().refreshes_lenses {
                session.client.code_lens_refresh().await.ok();
            }
            if session.features().refreshes_hints {
                session.client.inlay_hint_refresh().await.ok();
            }
        });
    }

    /// Stores the editor's settings, which clients send with or without a `handoff` key around them.
    pub async fn set_preferences(&self, settings: &Value) {
        let settings = settings.get("handoff").unwrap_or(settings);
        if !settings.is_object() {
            return;
        }
        match Preferences::deserialize(settings) {
            Ok(preferences) => self.preferences.send_modify(|current| *current = preferences),
            Err(error) => {
                let message = format!("handoff: the editor settings were not applied: {error}");
                self.show_message(MessageType::WARNING, &message).await;
            }
        }
    }

    pub fn find_root(&self, path: &Path) -> PathBuf {
        let folders = self.folders.borrow();
        let folder = folders.iter().find(|folder| path.starts_with(folder));
        find_project_root(path, folder.map(PathBuf::as_path))
    }

    /// Loads a view if a handoff or the settings file is open in the repository. This blocks.
    pub fn view_if_relevant(&self, snapshot: Snapshot) -> Option<View> {
        self.projects.has_relevant_buffer(&snapshot).then(|| self.load_view(snapshot))
    }

    /// Loads the project with the buffers of `snapshot`. This blocks.
    pub fn load_view(&self, snapshot: Snapshot) -> View {
        let (project, features) = (self.projects.get_or_load(&snapshot), self.features().clone());
        View {
            project,
            snapshot,
            features,
            assessments: self.assessments.clone(),
            cancel: CancelToken::default(),
        }
    }

    /// Loads the repository at `root` with the buffers that are open now. This blocks.
    pub fn load_current_view(&self, root: &Path) -> View {
        self.load_view(self.documents.snapshot(root))
    }

    /// Loads the repositories of the workspace folders, those with an open handoff, and those
    /// nested in either. This blocks.
    pub fn scan_workspace(&self) -> Vec<View> {
        let folders = self.folders.borrow().clone();
        let mut open = self.documents.roots();
        open.retain(|root| self.projects.has_relevant_buffer(&self.documents.snapshot(root)));
        let mut queue: VecDeque<_> =
            folders.iter().map(|folder| self.find_root(folder)).chain(open).collect();
        let (mut views, mut seen) = (Vec::new(), BTreeSet::new());
        while seen.len() < MAX_REPOSITORIES
            && let Some(root) = queue.pop_front()
        {
            if seen.insert(root.clone()) {
                let view = self.load_current_view(&root);
                let nested = &view.workspace().repo.work_tree.listing.nested_repos;
                queue.extend(nested.iter().map(|path| path.to_path(&root)));
                views.push(view);
            }
        }
        self.scanned_roots.send_replace(seen);
        self.changed.notify_one();
        views
    }
}

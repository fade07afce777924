//! Checks the open handoffs in the background, and tells the client what changed.

use std::{
    collections::{HashMap, HashSet},
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use tokio::{
    task::{JoinHandle, spawn_blocking},
    time::timeout,
};
use tower_lsp::{
    Client,
    lsp_types::{Diagnostic, MessageType, Url},
};

use super::{server::Session, view::View};
use crate::{app, evidence::Evidence, workspace::Entry};

/// How long history may take before the other findings are shown without waiting for it.
const PATIENCE: Duration = Duration::from_millis(150);
/// Longer on opening, where there are no earlier verdicts to show meanwhile.
const FIRST_PATIENCE: Duration = Duration::from_secs(1);

type Published = HashMap<Url, (Option<i32>, Vec<Diagnostic>)>;

pub struct Publisher {
    client: Client,
    session: Arc<Session>,
    repositories: HashMap<PathBuf, Repository>,
    /// Each note is given once.
    said: HashSet<String>,
}

#[derive(Default)]
struct Repository {
    /// What the published diagnostics were worked out from.
    view: Option<Arc<View>>,
    evidence: Option<Arc<Evidence>>,
    /// Whether `evidence` is that of `view`, and not of an earlier text.
    settled: bool,
    /// At most one search of history runs at a time. Edits that come meanwhile share the next.
    search: Option<(Arc<View>, JoinHandle<Evidence>)>,
    published: Published,
}

impl Publisher {
    pub fn new(client: Client, session: Arc<Session>) -> Self {
        Self { client, session, repositories: HashMap::new(), said: HashSet::new() }
    }

    pub async fn run(mut self) {
        loop {
            let is_searching =
                self.repositories.values().any(|repository| repository.search.is_some());
            let interval =
                if is_searching { PATIENCE } else { self.session.projects.idle_interval() };
            timeout(interval, self.session.changed.notified()).await.ok();
            let roots = self.session.documents.roots();
            self.session.projects.keep_only(&roots);
            let known = self.repositories.keys().cloned().collect();
            for root in roots.union(&known) {
                let mut repository = self.repositories.remove(root).unwrap_or_default();
                self.refresh(root, &mut repository).await;
                if repository.view.is_some() {
                    self.repositories.insert(root.clone(), repository);
                }
            }
        }
    }

    async fn refresh(&mut self, root: &Path, repository: &mut Repository) {
        let (session, snapshot) = (self.session.clone(), self.session.documents.snapshot(root));
        let Ok(Some(view)) = spawn_blocking(move || session.view(snapshot).map(Arc::new)).await
        else {
            repository.view = None;
            return self.publish(repository, Published::new()).await;
        };
        let unchanged = repository.view.as_ref().is_some_and(|last| is_same(last, &view));
        if unchanged && repository.settled {
            return;
        }
        let was_waiting =
            repository.search.as_ref().is_some_and(|(_, search)| !search.is_finished());
        repository.settled = !was_waiting && repository.settle(&view).await;
        repository.view = Some(view.clone());
        if unchanged && !repository.settled {
            return;
        }
        let evidence = repository.evidence.clone().unwrap_or_default();
        match spawn_blocking(move || (diagnostics(&view, &evidence), notes(&view, &evidence))).await
        {
            Ok((published, notes)) => {
                self.publish(repository, published).await;
                for (kind, note) in notes {
                    if self.said.insert(note.clone()) {
                        match kind {
                            MessageType::LOG => {
                                self.client.log_message(MessageType::INFO, note).await
                            }
                            _ => self.client.show_message(kind, note).await,
                        }
                    }
                }
            }
            Err(error) => self.client.log_message(MessageType::ERROR, error).await,
        }
    }

    async fn publish(&self, repository: &mut Repository, new: Published) {
        for uri in repository.published.keys().filter(|uri| !new.contains_key(uri)) {
            self.client.publish_diagnostics(uri.clone(), Vec::new(), None).await;
        }
        for (uri, state @ (version, diagnostics)) in &new {
            if repository.published.get(uri) != Some(state) {
                self.client.publish_diagnostics(uri.clone(), diagnostics.clone(), *version).await;
            }
        }
        repository.published = new;
    }
}

impl Repository {
    /// Gets the evidence for `view` if that is quick, and else leaves the search running.
    async fn settle(&mut self, view: &Arc<View>) -> bool {
        if let Some((searched, search)) = self.search.take() {
            self.evidence = Some(Arc::new(search.await.unwrap_or_default()));
            if is_same(&searched, view) {
                return true;
            }
        }
        let has_new_buffer = |last: &Arc<View>| {
            view.snapshot.open.keys().any(|path| !last.snapshot.open.contains_key(path))
        };
        let patience =
            if self.view.as_ref().is_none_or(has_new_buffer) { FIRST_PATIENCE } else { PATIENCE };
        let searched = view.clone();
        let mut search = spawn_blocking(move || {
            app::gather(&searched.project.workspace, &open_handoffs(&searched))
        });
        match timeout(patience, &mut search).await {
            Ok(evidence) => self.evidence = Some(Arc::new(evidence.unwrap_or_default())),
            Err(_) => self.search = Some((view.clone(), search)),
        }
        self.search.is_none()
    }
}

/// An edit to ordinary Markdown makes no difference.
fn is_same(a: &View, b: &View) -> bool {
    let versions = |view: &View| {
        let matters = |path: &&_| {
            view.project.workspace.owner(path).is_some()
                || **path == view.project.settings_file.path
        };
        view.snapshot
            .open
            .iter()
            .filter(|(path, _)| matters(path))
            .map(|(_, open)| Arc::as_ptr(open).addr())
            .collect::<Vec<_>>()
    };
    a.project.is_same_as(&b.project) && versions(a) == versions(b)
}

fn open_handoffs(view: &View) -> Vec<Entry<'_>> {
    let mut handoffs: Vec<_> =
        view.snapshot.open.keys().filter_map(|path| view.checked(path)).collect();
    handoffs.dedup();
    handoffs
}

fn diagnostics(view: &View, evidence: &Evidence) -> Published {
    let mut published = Published::new();
    for handoff in open_handoffs(view) {
        let findings = app::findings(handoff, handoff.is_live(true), evidence);
        for open in view.snapshot.open.values().filter(|open| handoff.owns(&open.path)) {
            let own = findings.iter().filter(|finding| finding.place.path == open.path);
            published.insert(
                open.uri.clone(),
                (Some(open.version), own.filter_map(|finding| view.diagnostic(finding)).collect()),
            );
        }
    }
    let (settings, mistakes) = (&view.project.settings_file.path, view.settings_diagnostics());
    if let Some(uri) =
        view.uri(settings).filter(|_| !mistakes.is_empty() || view.version(settings).is_some())
    {
        published.insert(uri, (view.version(settings), mistakes));
    }
    published
}

/// What could not be checked. A doubt about one handoff comes and goes as it is typed, so it is
/// only logged.
fn notes(view: &View, evidence: &Evidence) -> Vec<(MessageType, String)> {
    let skipped = app::skipped(&view.project.workspace, &open_handoffs(view), evidence, &|path| {
        view.version(path).is_some()
    });
    let kind = |skipped: &app::Skipped| {
        if skipped.path.is_none() || skipped.is_whole_file() {
            MessageType::INFO
        } else {
            MessageType::LOG
        }
    };
    let settings = &view.project.settings_file.path;
    let unseen = view.project.mistakes.iter().filter(|_| view.version(settings).is_none());
    let mistakes =
        unseen.map(|mistake| (MessageType::WARNING, format!("{settings}: {}", mistake.message)));
    skipped
        .iter()
        .map(|skipped| (kind(skipped), format!("handoff: {}", skipped.message())))
        .chain(mistakes)
        .collect()
}

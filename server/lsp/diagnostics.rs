//! Checks the open handoffs in the background, and tells the client what changed.

use std::{
    collections::{HashMap, HashSet},
    path::{Path, PathBuf},
    sync::{Arc, atomic::Ordering::Relaxed},
    time::Duration,
};

use tokio::{task::spawn_blocking, time::timeout};
use tower_lsp::{
    Client,
    lsp_types::{Diagnostic, MessageType, Url, notification::Notification},
};

use super::{
    commands::show_message, pools::in_background, session::Session, task::BlockingTask, view::View,
    watcher::Watcher,
};
use crate::{app, evidence::Evidence, workspace::Entry};

/// How long a handoff that was just opened waits for the code and its history. After an edit the
/// earlier verdicts are shown meanwhile, and there is no wait.
const OPEN_TIMEOUT: Duration = Duration::from_secs(1);

/// How often a search is asked whether it is done.
const POLL_INTERVAL: Duration = Duration::from_millis(20);

type Published = HashMap<Url, (Option<i32>, Vec<Diagnostic>)>;

pub struct Publisher {
    client: Client,
    session: Arc<Session>,
    repositories: HashMap<PathBuf, RepoState>,
    watcher: Watcher,
    /// Each note is given once.
    shown_notes: HashSet<String>,
}

#[derive(Default)]
struct RepoState {
    /// What the published diagnostics were worked out from.
    view: Option<Arc<View>>,
    evidence: Option<Arc<Evidence>>,
    /// Whether `evidence` is that of `view`, and not of an earlier text.
    is_up_to_date: bool,
    /// At most one search of history runs at a time. Edits that come meanwhile share the next.
    search: Option<(Arc<View>, BlockingTask<Evidence>)>,
    published: Published,
}

enum OverviewChanged {}

impl Notification for OverviewChanged {
    type Params = ();
    const METHOD: &'static str = "handoff/overviewChanged";
}

pub async fn notify_overview_changed(client: &Client, session: &Session) {
    if session.shows_overview.load(Relaxed) {
        client.send_notification::<OverviewChanged>(()).await;
    }
}

/// A client asks for lenses and hints when their own file changes, and they depend on others.
pub fn refresh_annotations(client: &Client, session: &Session) {
    let (client, lenses, hints) =
        (client.clone(), session.features().refreshes_lenses, session.features().refreshes_hints);
    tokio::spawn(async move {
        if lenses {
            client.code_lens_refresh().await.ok();
        }
        if hints {
            client.inlay_hint_refresh().await.ok();
        }
    });
}

impl Publisher {
    pub fn new(client: Client, session: Arc<Session>) -> Self {
        Self {
            watcher: Watcher::new(session.clone()),
            client,
            session,
            repositories: HashMap::new(),
            shown_notes: HashSet::new(),
        }
    }

    pub async fn run(mut self) {
        loop {
            let is_searching =
                self.repositories.values().any(|repository| repository.search.is_some());
            let interval =
                if is_searching { POLL_INTERVAL } else { self.session.projects.idle_interval() };
            timeout(interval, self.session.changed.notified()).await.ok();
            let roots = &self.session.documents.roots() | &*self.session.workspace_roots.borrow();
            self.session.projects.retain(&roots);
            let known = self.repositories.keys().cloned().collect();
            for root in roots.union(&known) {
                let mut repository = self.repositories.remove(root).unwrap_or_default();
                self.refresh(root, &mut repository).await;
                if repository.view.is_some() {
                    self.repositories.insert(root.clone(), repository);
                }
            }
            let views =
                self.repositories.values().filter_map(|repository| repository.view.as_ref());
            let workspaces = views
                .map(|view| &view.project.workspace)
                .filter(|it| it.all_entries().next().is_some());
            if self.watcher.set_repos(workspaces.map(|workspace| workspace.repo.clone()).collect())
            {
                self.session.notify_disk_changed();
            }
        }
    }

    async fn refresh(&mut self, root: &Path, repository: &mut RepoState) {
        let (session, snapshot) = (self.session.clone(), self.session.documents.snapshot(root));
        let is_surveyed = session.workspace_roots.borrow().contains(root);
        let look = move || {
            if is_surveyed {
                Some(session.load_view(snapshot))
            } else {
                session.view_if_relevant(snapshot)
            }
        };
        let Some(view) = spawn_blocking(look).await.ok().flatten().map(Arc::new) else {
            repository.view = None;
            return self.publish(repository, Published::new()).await;
        };
        let unchanged = repository.view.as_ref().is_some_and(|last| is_same_view(last, &view));
        if unchanged && repository.is_up_to_date {
            return;
        }
        if let Some(last) =
            repository.view.as_ref().filter(|last| !last.project.is_same_as(&view.project))
        {
            notify_overview_changed(&self.client, &self.session).await;
            let work_trees = [last, &view]
                .map(|view| Arc::as_ptr(&view.project.workspace.repo.work_tree).addr());
            if work_trees[0] != work_trees[1] {
                refresh_annotations(&self.client, &self.session);
            }
        } else if repository.view.is_none() && !is_surveyed {
            notify_overview_changed(&self.client, &self.session).await;
        }
        // What a search learns is kept for the next, unless HEAD has moved.
        let head = |view: &View| view.project.workspace.repo.history.as_ref().map(|it| it.head);
        repository.search.take_if(|(searched, _)| {
            head(searched) != head(&view) || open_handoffs(&view).is_empty()
        });
        let was_waiting =
            repository.search.as_ref().is_some_and(|(_, search)| !search.is_finished());
        repository.is_up_to_date =
            !was_waiting && repository.update_evidence(&self.client, &self.session, &view).await;
        repository.view = Some(view.clone());
        if unchanged && !repository.is_up_to_date {
            return;
        }
        let evidence = repository.evidence.clone().unwrap_or_default();
        match spawn_blocking(move || {
            (collect_diagnostics(&view, &evidence), collect_notes(&view, &evidence))
        })
        .await
        {
            Ok((published, notes)) => {
                self.publish(repository, published).await;
                for (kind, note) in notes {
                    if self.shown_notes.insert(note.clone()) {
                        match kind {
                            MessageType::LOG => {
                                self.client.log_message(MessageType::INFO, note).await
                            }
                            _ => show_message(&self.client, kind, &note).await,
                        }
                    }
                }
            }
            Err(error) => self.client.log_message(MessageType::ERROR, error).await,
        }
    }

    async fn publish(&self, repository: &mut RepoState, new: Published) {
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

impl RepoState {
    /// Gets the evidence for `view` if that is quick, and else leaves the search running.
    async fn update_evidence(
        &mut self,
        client: &Client,
        session: &Arc<Session>,
        view: &Arc<View>,
    ) -> bool {
        if let Some((searched, mut search)) = self.search.take() {
            // One that the user cancelled leaves the last verdicts, until something changes.
            self.evidence = search.join().await.ok().map(Arc::new).or(self.evidence.take());
            if is_same_view(&searched, view) {
                return true;
            }
        }
        if open_handoffs(view).is_empty() {
            return true;
        }
        let has_new_buffer = |last: &Arc<View>| {
            view.snapshot.documents.keys().any(|path| !last.snapshot.documents.contains_key(path))
        };
        let is_opening = self.view.as_ref().is_none_or(has_new_buffer);
        let searched = view.clone();
        let mut search =
            BlockingTask::spawn(client, session, "Searching the history", move |cancel| {
                let (workspace, handoffs) = (&searched.project.workspace, open_handoffs(&searched));
                in_background(|| app::gather_evidence(workspace, &handoffs, cancel))
            });
        let found = if is_opening { timeout(OPEN_TIMEOUT, search.join()).await.ok() } else { None };
        match found {
            Some(evidence) => self.evidence = evidence.ok().map(Arc::new).or(self.evidence.take()),
            None => self.search = Some((view.clone(), search)),
        }
        self.search.is_none()
    }
}

/// An edit to ordinary Markdown makes no difference.
fn is_same_view(a: &View, b: &View) -> bool {
    let versions = |view: &View| {
        let matters = |path: &&_| {
            view.project.workspace.entry_for(path).is_some()
                || **path == view.project.settings_file.path
        };
        view.snapshot
            .documents
            .iter()
            .filter(|(path, _)| matters(path))
            .map(|(_, open)| Arc::as_ptr(open).addr())
            .collect::<Vec<_>>()
    };
    a.project.is_same_as(&b.project) && versions(a) == versions(b)
}

fn open_handoffs(view: &View) -> Vec<Entry<'_>> {
    let mut handoffs: Vec<_> =
        view.snapshot.documents.keys().filter_map(|path| view.handoff_for(path)).collect();
    handoffs.dedup();
    handoffs
}

fn collect_diagnostics(view: &View, evidence: &Evidence) -> Published {
    let mut published = Published::new();
    for handoff in open_handoffs(view) {
        let findings = app::run_rules(handoff, handoff.is_live(true), evidence);
        for open in
            view.snapshot.documents.values().filter(|open| handoff.contains_file(&open.path))
        {
            let own = findings.iter().filter(|finding| finding.location.path == open.path);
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
fn collect_notes(view: &View, evidence: &Evidence) -> Vec<(MessageType, String)> {
    let skipped =
        app::collect_skipped(&view.project.workspace, &open_handoffs(view), evidence, &|path| {
            view.version(path).is_some()
        });
    let kind = |skipped: &app::SkippedCheck| {
        if skipped.path.is_none() || skipped.is_whole_file() {
            MessageType::INFO
        } else {
            MessageType::LOG
        }
    };
    let settings = &view.project.settings_file.path;
    let unseen = view.project.settings_errors.iter().filter(|_| view.version(settings).is_none());
    let mistakes =
        unseen.map(|mistake| (MessageType::WARNING, format!("{settings}: {}", mistake.message)));
    skipped
        .iter()
        .map(|skipped| (kind(skipped), format!("handoff: {}", skipped.message())))
        .chain(mistakes)
        .collect()
}

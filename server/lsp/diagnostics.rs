//! Checks the open handoffs in the background, and publishes their diagnostics.

use std::{
    collections::{HashMap, HashSet},
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use itertools::Itertools;
use tokio::{task::spawn_blocking, time::timeout};
use tower_lsp::{
    jsonrpc::{self, ErrorCode},
    lsp_types::{Diagnostic, MessageType, Url},
};

use super::{
    pools::in_background,
    session::Session,
    task::{BlockingTask, spawn_with_progress},
    view::View,
    watcher::Watcher,
};
use crate::{app, evidence::Evidence, workspace::Entry};

/// How long the first diagnostics of a newly opened handoff wait for the history search. After an
/// edit there is no wait, because the previous search's evidence is used in the meantime.
const OPEN_TIMEOUT: Duration = Duration::from_secs(1);

/// How often to check whether a running search has finished.
const POLL_INTERVAL: Duration = Duration::from_millis(20);

/// The diagnostics of each file, with the version of the buffer that they belong to.
type Diagnostics = HashMap<Url, (Option<i32>, Vec<Diagnostic>)>;

/// A message for the user. It is shown as a notification, or only logged if its type is `LOG`.
type Note = (MessageType, String);

/// Updates the diagnostics whenever a buffer or a repository changes. This never returns.
pub async fn publish_on_changes(session: Arc<Session>) {
    let mut watcher = Watcher::new(session.clone());
    let mut states = HashMap::<PathBuf, RepoState>::new();
    // Each note is shown only once, although every check reports it again.
    let mut shown_notes = HashSet::new();
    loop {
        let is_searching = states.values().any(|state| state.search.is_some());
        let interval = if is_searching { POLL_INTERVAL } else { session.projects.idle_interval() };
        timeout(interval, session.changed.notified()).await.ok();
        let mut roots = &session.documents.roots() | &*session.scanned_roots.borrow();
        session.projects.retain(&roots);
        // A repository that is no longer in use is refreshed once more, to clear its diagnostics.
        roots.extend(states.keys().cloned());
        for root in roots {
            let state = states.entry(root.clone()).or_default();
            for (kind, note) in state.refresh(&session, &root).await {
                if !shown_notes.insert(note.clone()) {
                    continue;
                }
                match kind {
                    MessageType::LOG => session.client.log_message(MessageType::INFO, note).await,
                    _ => session.show_message(kind, &note).await,
                }
            }
        }
        states.retain(|_, state| state.view.is_some());
        let workspaces = states.values().filter_map(|state| Some(state.view.as_ref()?.workspace()));
        let with_handoffs = workspaces.filter(|workspace| workspace.all_entries().next().is_some());
        if watcher.set_repos(with_handoffs.map(|workspace| workspace.repo.clone()).collect()) {
            session.notify_disk_changed();
        }
    }
}

/// What has been checked and published for one repository.
#[derive(Default)]
struct RepoState {
    /// The view that the published diagnostics were computed from.
    view: Option<Arc<View>>,
    evidence: Arc<Evidence>,
    /// Whether `evidence` was gathered for `view`, and not for an earlier text.
    is_up_to_date: bool,
    /// The one running history search, and the view that it is for. Later edits wait until it ends.
    search: Option<(Arc<View>, BlockingTask<Evidence>)>,
    has_search_panicked: bool,
    published: Diagnostics,
}

impl RepoState {
    /// Reloads the repository and publishes any changed diagnostics. Returns the notes to show.
    async fn refresh(&mut self, session: &Arc<Session>, root: &Path) -> Vec<Note> {
        let snapshot = session.documents.snapshot(root);
        let is_scanned = session.scanned_roots.borrow().contains(root);
        let load = move |session: &Session| {
            let is_needed = is_scanned || session.projects.has_relevant_buffer(&snapshot);
            is_needed.then(|| Arc::new(session.load_view(snapshot)))
        };
        // Later loads happen all the time in the background, and nobody waits for them.
        let load = match self.view {
            None => spawn_with_progress(session, "Reading the repository", load),
            Some(_) => session.spawn_blocking(load),
        };
        let Ok(loaded) = load.await else { return vec![panic_note()] };
        let Some(view) = loaded else {
            self.view = None;
            self.publish(session, Diagnostics::new()).await;
            return Vec::new();
        };
        let is_unchanged = self.view.as_ref().is_some_and(|last| is_same_view(last, &view));
        if is_unchanged && self.is_up_to_date {
            return Vec::new();
        }
        self.notify_changes(session, &view, is_scanned).await;
        self.is_up_to_date = self.update_evidence(session, &view).await;
        self.view = Some(view.clone());
        if is_unchanged && !self.is_up_to_date {
            return Vec::new();
        }
        let evidence = self.evidence.clone();
        let job = move || (collect_diagnostics(&view, &evidence), collect_notes(&view, &evidence));
        match spawn_blocking(job).await {
            Ok((diagnostics, mut notes)) => {
                self.publish(session, diagnostics).await;
                notes.extend(self.has_search_panicked.then(panic_note));
                notes
            }
            Err(_) => vec![panic_note()],
        }
    }

    /// Tells the client to reload its handoff list, code lenses and inlay hints if they are stale.
    async fn notify_changes(&self, session: &Arc<Session>, view: &View, is_scanned: bool) {
        let Some(last) = &self.view else {
            // The client already lists a repository's handoffs if a workspace scan found it.
            if !is_scanned {
                session.notify_overview_changed().await;
            }
            return;
        };
        if !last.project.is_same_as(&view.project) {
            session.notify_overview_changed().await;
            if !Arc::ptr_eq(&last.workspace().repo.work_tree, &view.workspace().repo.work_tree) {
                session.refresh_annotations();
            }
        }
    }

    /// Stores the result of a finished history search, or starts a new search. Returns whether
    /// `self.evidence` is now up to date for `view`.
    async fn update_evidence(&mut self, session: &Arc<Session>, view: &Arc<View>) -> bool {
        // An outdated search still fills the caches, so it keeps running unless HEAD has moved.
        let head = |view: &View| view.workspace().repo.history.as_ref().map(|it| it.head);
        let has_handoffs = !open_handoffs(view).is_empty();
        self.search.take_if(|(searched, _)| head(searched) != head(view) || !has_handoffs);
        if self.search.as_ref().is_some_and(|(_, search)| !search.is_finished()) {
            return false;
        }
        if let Some((searched, mut search)) = self.search.take() {
            self.store_evidence(search.join().await);
            if is_same_view(&searched, view) {
                return true;
            }
        }
        if !has_handoffs {
            return true;
        }
        let was_open = |path| self.view.as_ref().is_some_and(|last| last.version(path).is_some());
        let is_opening = !view.snapshot.documents.keys().all(was_open);
        let searched = view.clone();
        let mut search = BlockingTask::spawn(session, "Searching the history", move |_, cancel| {
            let handoffs = open_handoffs(&searched);
            let evidence =
                in_background(|| app::gather_evidence(searched.workspace(), &handoffs, cancel));
            searched.workspace().repo.release_memory();
            evidence
        });
        if is_opening && let Ok(result) = timeout(OPEN_TIMEOUT, search.join()).await {
            self.store_evidence(result);
            return true;
        }
        self.search = Some((view.clone(), search));
        false
    }

    /// Stores the result of a search. If it was cancelled or panicked, the old evidence stays.
    fn store_evidence(&mut self, result: jsonrpc::Result<Evidence>) {
        match result {
            Ok(evidence) => self.evidence = Arc::new(evidence),
            Err(error) => self.has_search_panicked |= error.code == ErrorCode::InternalError,
        }
    }

    /// Sends the diagnostics that have changed, and clears those of files that are not in `new`.
    async fn publish(&mut self, session: &Session, new: Diagnostics) {
        let client = &session.client;
        for uri in self.published.keys().filter(|uri| !new.contains_key(uri)) {
            client.publish_diagnostics(uri.clone(), Vec::new(), None).await;
        }
        for (uri, entry @ (version, diagnostics)) in &new {
            if self.published.get(uri) != Some(entry) {
                client.publish_diagnostics(uri.clone(), diagnostics.clone(), *version).await;
            }
        }
        self.published = new;
    }
}

/// Without this note, missing diagnostics would look like a clean result. The panic's own message
/// goes to standard error, which editors show as the server's log.
fn panic_note() -> Note {
    let text =
        "handoff: an internal error stopped a check, so problems may be missing; see the log";
    (MessageType::ERROR, text.to_owned())
}

/// Returns whether two views have the same diagnostics. Edits to other Markdown files are ignored.
fn is_same_view(a: &View, b: &View) -> bool {
    let relevant_buffers = |view: &View| {
        let settings = &view.project.settings_file.path;
        let is_relevant = |path| view.workspace().entry_for(path).is_some() || path == settings;
        let buffers = view.snapshot.documents.values();
        buffers.filter(|open| is_relevant(&open.path)).map(Arc::as_ptr).collect_vec()
    };
    a.project.is_same_as(&b.project) && relevant_buffers(a) == relevant_buffers(b)
}

fn open_handoffs(view: &View) -> Vec<Entry<'_>> {
    view.snapshot.documents.keys().filter_map(|path| view.handoff_for(path)).dedup().collect()
}

fn collect_diagnostics(view: &View, evidence: &Evidence) -> Diagnostics {
    let mut by_file = Diagnostics::new();
    for handoff in open_handoffs(view) {
        let findings =
            app::repeats::merge_all(app::run_rules(handoff, handoff.is_live(true), evidence));
        for open in view.snapshot.documents.values().filter(|it| handoff.contains_file(&it.path)) {
            let in_file = findings.iter().filter(|finding| finding.location.path == open.path);
            let diagnostics = in_file.filter_map(|finding| view.diagnostic(finding)).collect();
            by_file.insert(open.uri.clone(), (Some(open.version), diagnostics));
        }
    }
    let settings = &view.project.settings_file.path;
    let errors = view.settings_diagnostics();
    if !errors.is_empty() || view.version(settings).is_some() {
        by_file.extend(view.uri(settings).map(|uri| (uri, (view.version(settings), errors))));
    }
    by_file
}

/// Returns notes on the checks that were skipped, and on errors in a settings file that is not open.
fn collect_notes(view: &View, evidence: &Evidence) -> Vec<Note> {
    let is_open = |path: &_| view.version(path).is_some();
    let mut notes = Vec::new();
    for check in app::collect_skipped(view.workspace(), &open_handoffs(view), evidence, &is_open) {
        // Skipped checks of part of a file come and go during typing, so they are only logged.
        let is_lasting = check.path.is_none() || check.is_whole_file();
        let kind = if is_lasting { MessageType::INFO } else { MessageType::LOG };
        notes.push((kind, format!("handoff: {}", check.message())));
    }
    let settings = &view.project.settings_file.path;
    if !is_open(settings) {
        for error in &view.project.settings_errors {
            notes.push((MessageType::WARNING, format!("{settings}: {}", error.message)));
        }
    }
    notes
}

//! Defines the context through which an action reads its input, asks questions and adds notes.

use std::{
    cell::{OnceCell, RefCell},
    collections::BTreeMap,
    fmt,
    io::ErrorKind,
    sync::Arc,
};

use anyhow::{Result, anyhow, bail, ensure};
use itertools::Itertools;
use jiff::{Timestamp, ZonedDateTime};

use super::{Frontend, PlanError, Question, Request};
use crate::{
    edit::resolve_links,
    model::Handoff,
    parse::references,
    sources::beads::{Bead, Beads},
    text::{date, path::RepoPath, phrase::join_list},
    transcript::{Session, SessionQuery},
    workspace::{Entry, Workspace},
};

const TITLE_QUESTION: &str = "title";

/// Maps the id of a question to its answer.
pub type Answers = BTreeMap<String, String>;

pub struct ActionContext<'a> {
    pub workspace: &'a Workspace,
    pub request: &'a Request,
    pub answers: &'a Answers,
    pub now: ZonedDateTime,
    pub frontend: Frontend<'a>,
    notes: RefCell<Vec<String>>,
    asked_ids: RefCell<Vec<String>>,
    beads: OnceCell<Beads>,
    session: OnceCell<Arc<Session>>,
}

/// An error that an editor can recover from by saving the file.
#[derive(Debug)]
pub struct UnsavedError(pub RepoPath);

impl fmt::Display for UnsavedError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} has unsaved changes; save it and try again", self.0)
    }
}

/// Fails if `path` has unsaved changes, which writing or reading the file on disk would miss.
pub fn require_saved(path: &RepoPath, unsaved: &[RepoPath]) -> Result<()> {
    ensure!(!unsaved.contains(path), UnsavedError(path.clone()));
    Ok(())
}

impl<'a> ActionContext<'a> {
    pub fn new(
        workspace: &'a Workspace,
        request: &'a Request,
        answers: &'a Answers,
        frontend: Frontend<'a>,
    ) -> Self {
        let (notes, asked_ids, beads, session) = Default::default();
        let now = ZonedDateTime::now();
        Self { workspace, request, answers, now, frontend, notes, asked_ids, beads, session }
    }

    /// Returns the user's answer, or fails with the question if it has not been answered yet.
    pub fn ask(&self, question: Question) -> Result<String, PlanError> {
        self.asked_ids.borrow_mut().push(question.id.clone());
        let Some(answer) = self.answers.get(&question.id) else {
            return Err(PlanError::NeedsAnswer(question));
        };
        let ids = question.options.iter().map(|option| &option.id).collect_vec();
        if ids.is_empty() || ids.contains(&answer) {
            return Ok(answer.clone());
        }
        let options = join_list(ids.iter().map(|id| format!("`{id}`")), "or");
        let id = &question.id;
        Err(anyhow!("`{answer}` is not a valid answer to `{id}`; choose {options}").into())
    }

    /// Asks what to call the next handoff, if the user wants to be asked. See [`Self::title`].
    pub fn offer_title(&self, earlier: &str) -> Result<(), PlanError> {
        if self.frontend.is_guided && self.request.title().is_none() {
            let text = format!(
                "What is the next handoff about?\nGive it a title, or leave this empty to keep \"{earlier}\"."
            );
            self.ask(Question::new(TITLE_QUESTION, text))?;
        }
        Ok(())
    }

    /// Returns the title that the user gave, as an option or as an answer.
    pub fn title(&self) -> Option<&str> {
        let answer = self.answers.get(TITLE_QUESTION).filter(|_| self.frontend.is_guided);
        self.request.title().or(answer.map(|it| it.trim()).filter(|it| !it.is_empty()))
    }

    /// Adds a note that the user is shown along with the report.
    pub fn note(&self, note: impl Into<String>) {
        self.notes.borrow_mut().push(note.into());
    }

    /// Returns the notes, with one for each answer that no question used.
    pub fn into_notes(self) -> Vec<String> {
        let (mut notes, asked) = (self.notes.into_inner(), self.asked_ids.into_inner());
        for id in self.answers.keys().filter(|id| !asked.contains(id)) {
            notes
                .push(format!("ignored the answer to `{id}`, because that question was not asked"));
        }
        notes
    }

    /// Returns the agent's session, if the user has asked for it to be used.
    pub fn session(&self) -> Option<&Arc<Session>> {
        self.session.get()
    }

    /// Reads the session that `--session` names, if any.
    pub fn load_session(&self) -> Result<()> {
        let input = self.request.session_options().and_then(|it| it.session.as_ref());
        if let Some(session) =
            input.map(|it| it.load(&self.workspace.repo.root)).transpose()?.flatten()
        {
            self.use_session(session);
        }
        Ok(())
    }

    /// Asks whether to use the worktree's latest session, if the caller wants that offered.
    pub fn offer_session(&self) -> Result<(), PlanError> {
        let is_offered =
            self.request.session_options().is_some_and(|it| it.is_offered && it.session.is_none());
        let query = SessionQuery::all(&self.workspace.repo.root);
        let Some(session) = is_offered.then(|| query.latest()).flatten() else { return Ok(()) };
        let question =
            Question::new("session", format!("Start from the {}?", session.description()))
                .with_option("yes", "Fill in your requests, the failed commands and the open tasks")
                .with_option("no", "Use nothing from the session");
        if self.ask(question)? == "yes" {
            self.use_session(Arc::new(session));
        }
        Ok(())
    }

    fn use_session(&self, session: Arc<Session>) {
        let (description, name) = (session.description(), session.file_name());
        self.note(format!(
            "used the {description} ({name}); read what was quoted before you commit it"
        ));
        if !session.belongs_to(&self.workspace.repo.root) {
            self.note("that session was not started in this worktree");
        }
        self.session.get_or_init(|| session);
    }

    pub fn beads(&self) -> &Beads {
        self.beads.get_or_init(|| {
            let beads = Beads::read(&self.workspace.repo.root);
            self.notes.borrow_mut().extend(beads.warning.clone());
            beads
        })
    }

    /// Returns the closed beads issues. A hook must not run `bd`, so it reads bd's exported file.
    pub fn closed_beads(&self) -> Vec<Bead> {
        if self.request.is_automatic() {
            return Beads::read_closed_from_export(&self.workspace.repo.root);
        }
        let beads = Beads::read_closed(&self.workspace.repo.root);
        self.notes.borrow_mut().extend(beads.warning);
        beads.issues
    }

    /// Returns the current time in ISO 8601, with the local offset.
    pub fn timestamp(&self) -> String {
        self.now.strftime("%Y-%m-%dT%H:%M:%S%:z").to_string()
    }

    /// Parses a time or a date. A time without an offset is local.
    pub fn parse_timestamp(&self, written: &str) -> Option<Timestamp> {
        date::parse_timestamp(written, self.now.time_zone())
    }

    /// Rejects flags that this action does not use, so that input is never silently dropped.
    pub fn allow_only_flags(&self, allowed: &[&str], what: &str) -> Result<()> {
        let mut rejected = self.request.format_specific_flags();
        rejected.retain(|flag| !allowed.contains(&flag.as_str()));
        ensure!(rejected.is_empty(), "{what} does not accept {}", join_list(rejected, "or"));
        Ok(())
    }

    pub fn require_saved(&self, path: &RepoPath) -> Result<()> {
        require_saved(path, self.frontend.unsaved)
    }

    /// Returns the handoff at a path that the user gave, or else the only one with that file name.
    pub fn resolve_handoff(&self, path: &RepoPath) -> Result<Entry<'a>> {
        let (workspace, root) = (self.workspace, &self.workspace.repo.root);
        let same_name = workspace.entries().filter(|it| it.path().file_name() == path.as_str());
        let path = match same_name.exactly_one() {
            Ok(only) if workspace.entry_for(path).is_none() => only.handoff().path(),
            _ => path,
        };
        let is_missing =
            path.to_path(root).symlink_metadata().is_err_and(|it| it.kind() == ErrorKind::NotFound);
        ensure!(!is_missing, "cannot read {path}: the file does not exist");
        let target = resolve_links(root, &path.to_path(root))
            .map_err(|error| anyhow!("cannot read {path}: {error}"))?;
        ensure!(target.is_some(), "{path} points outside the repository");
        if let Some(entry) = workspace.entry_for(path)
            && !entry.kind.is_pointer_or_index()
        {
            self.require_handoff_saved(&entry)?;
            return Ok(entry);
        }
        match workspace.unreadable().iter().find(|file| file.path == *path) {
            Some(file) => bail!("cannot read {path}: {}", file.reason),
            None => bail!("{path} is not a handoff"),
        }
    }

    pub fn require_handoff_saved(&self, handoff: &Handoff) -> Result<()> {
        handoff.documents.iter().try_for_each(|document| self.require_saved(&document.path))
    }
}

/// Fails if a handoff has a merge conflict, since an edit could land on either side of it.
pub fn require_resolved(handoff: &Handoff) -> Result<()> {
    let is_resolved = references::find_conflicts(handoff).is_empty();
    ensure!(is_resolved, "{} has a merge conflict; resolve it first", handoff.path());
    Ok(())
}

/// Fails if a pointer or an index has a merge conflict, and so cannot be read or edited.
pub fn require_merged(file: &Handoff) -> Result<()> {
    ensure!(
        references::find_conflicts(file).is_empty(),
        "{} has a merge conflict; run `handoff check --fix` to resolve it",
        file.path()
    );
    Ok(())
}

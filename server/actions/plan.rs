//! Defines the plan that an action returns: its file changes, side effects and report.

use std::{path::Path, sync::Arc};

use anyhow::Result;

use super::{PlanError, Request, Selection, claims::Claims};
use crate::{
    edit::Change,
    git::{self, CommitFiles},
    progress::{self, ActivityKind::RunningProgram},
    sources::beads,
    text::{path::RepoPath, phrase::pluralize},
    transcript::Session,
};

pub type PlanResult = Result<Plan, PlanError>;

#[derive(Debug, Default)]
pub struct Plan {
    /// The file changes. They are applied in order, and either all succeed or none does.
    pub changes: Vec<Change>,
    /// The side effects, which run one by one after the changes.
    pub effects: Vec<Effect>,
    pub report: String,
    pub handoff: Option<RepoPath>,
    /// Additional fields for the JSON result.
    pub details: Vec<(&'static str, serde_json::Value)>,
    /// A request to run next, once the effects have succeeded.
    pub rerun: Option<Request>,
    /// A request to run next, if an essential effect has failed.
    pub rerun_on_failure: Option<Request>,
    /// The action does only a part of what was asked, and its report says why.
    pub is_incomplete: bool,
    /// The handoff whose text is copied into the new files, which inherit its permissions.
    pub source: Option<RepoPath>,
    /// The changes only move existing text between files, so credentials in it are not redacted.
    pub only_moves_text: bool,
    /// The edit to the handoff turns it into the next handoff.
    pub is_rewrite: bool,
    /// The worker stops here, although no new handoff is written.
    pub ends_session: bool,
    /// A new file that keeps text which would otherwise be lost, so nothing in it is redacted.
    pub verbatim_copy: Option<RepoPath>,
    /// The user answered a question by calling the action off.
    pub is_declined: bool,
    /// The claims of all worktrees, if the action changes them.
    pub claims: Option<Claims>,
    /// The prompt to show, if the action returns to a draft.
    pub selection: Option<Selection>,
    /// What to suggest next, if the new handoff passes its self-check.
    pub next_hint: Option<&'static str>,
    /// The session that the text was taken from, to check the new handoff against.
    pub session: Option<Arc<Session>>,
}

impl Plan {
    pub fn new(handoff: &RepoPath, report: impl Into<String>) -> Self {
        Self { handoff: Some(handoff.clone()), report: report.into(), ..Self::default() }
    }

    pub fn declined(handoff: &RepoPath, report: &str) -> Self {
        Self { is_declined: true, ..Self::new(handoff, report) }
    }

    pub fn with_changes(self, changes: Vec<Change>) -> Self {
        Self { changes, ..self }
    }

    /// Returns the path and the text of the handoff, if this plan creates or rewrites it.
    pub fn new_handoff(&self) -> Option<(&RepoPath, &str)> {
        let path = self.handoff.as_ref()?;
        let is_new = |change: &&Change| self.is_rewrite || matches!(change, Change::Create { .. });
        let change = self.changes.iter().filter(is_new).find(|change| change.path() == path)?;
        Some((path, change.new_text()?)).filter(|_| !self.only_moves_text)
    }
}

/// A side effect outside the handoff's files. It is never undone.
#[derive(Clone, Debug, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Effect {
    Commit { files: CommitFiles, message: String },
    Push,
    BeadNote { id: String, note: String },
    BeadMemory { key: String, text: String },
}

impl Effect {
    pub fn kind(&self) -> &'static str {
        self.into()
    }

    pub fn description(&self) -> String {
        match self {
            Self::Commit { files, message } => {
                let subject = message.lines().next().unwrap_or_default();
                format!("commit {} as \"{subject}\"", pluralize(files.len(), "file"))
            }
            Self::Push => "push this branch".to_owned(),
            Self::BeadNote { id, note } => format!("add \"{note}\" to the notes of {id}"),
            Self::BeadMemory { key, .. } => format!("save the handoff as the beads memory {key}"),
        }
    }

    /// Returns whether the action fails if this effect does. Updating a tracker is optional.
    pub fn is_essential(&self) -> bool {
        matches!(self, Self::Commit { .. } | Self::Push)
    }

    pub fn run(&self, root: &Path) -> Result<()> {
        let _activity = match self {
            Self::Commit { .. } => {
                progress::begin(RunningProgram, "Running git commit and its hooks")
            }
            Self::Push => progress::begin(RunningProgram, "Running git push"),
            Self::BeadNote { .. } | Self::BeadMemory { .. } => progress::working("Running bd"),
        };
        match self {
            Self::Commit { files, message } => git::commit(root, files, message),
            Self::Push => git::push(root),
            Self::BeadNote { id, note } => beads::append_note(root, id, note),
            Self::BeadMemory { key, text } => beads::remember(root, key, text),
        }
    }
}

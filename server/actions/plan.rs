//! What an action would do.

use std::path::Path;

use anyhow::Result;

use super::{PlanError, Request};
use crate::{
    edit::Change,
    git,
    git::CommitFiles,
    sources::beads,
    text::{path::RepoPath, phrase::pluralize},
};

pub type PlanResult = Result<Plan, PlanError>;

#[derive(Debug, Default)]
pub struct Plan {
    /// Made in order, wholly or not at all.
    pub changes: Vec<Change>,
    /// Made after the changes, each by itself.
    pub effects: Vec<Effect>,
    pub report: String,
    pub handoff: Option<RepoPath>,
    /// More fields for the JSON result.
    pub details: Vec<(&'static str, serde_json::Value)>,
    /// A request to run next, once the effects have succeeded.
    pub rerun: Option<Request>,
    /// A request to run next, if an essential effect has failed.
    pub rerun_on_failure: Option<Request>,
    /// The action does only a part of what was asked, and its report says why.
    pub is_incomplete: bool,
    /// The handoff whose words go into the new files. They get its permissions.
    pub source: Option<RepoPath>,
    /// The changes only move existing text between files, so credentials in it are not redacted.
    pub only_moves_text: bool,
}

impl Plan {
    pub fn new(handoff: &RepoPath, report: impl Into<String>) -> Self {
        Self { handoff: Some(handoff.clone()), report: report.into(), ..Self::default() }
    }

    pub fn with_changes(self, changes: Vec<Change>) -> Self {
        Self { changes, ..self }
    }

    /// The text of the handoff, if this plan writes a new one.
    pub fn new_handoff(&self) -> Option<(&RepoPath, &str)> {
        self.changes.iter().find_map(|change| match change {
            Change::Create { path, text } if self.handoff.as_ref() == Some(path) => {
                Some((path, text.as_str()))
            }
            _ => None,
        })
    }
}

/// Something outside the handoff's files. It is never taken back.
#[derive(Clone, Debug)]
pub enum Effect {
    Commit { files: CommitFiles, message: String },
    Push,
    BeadNote { id: String, note: String },
    BeadMemory { key: String, text: String },
}

impl Effect {
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Commit { .. } => "commit",
            Self::Push => "push",
            Self::BeadNote { .. } => "bead-note",
            Self::BeadMemory { .. } => "bead-memory",
        }
    }

    pub fn description(&self) -> String {
        match self {
            Self::Commit { files, message } => format!(
                "commit {} as \"{}\"",
                pluralize(files.len(), "file"),
                message.lines().next().unwrap_or_default()
            ),
            Self::Push => "push this branch".to_owned(),
            Self::BeadNote { id, note } => format!("add \"{note}\" to the notes of {id}"),
            Self::BeadMemory { key, .. } => format!("have beads remember the handoff as {key}"),
        }
    }

    /// A tracker is a convenience; the user asked for a commit or a push.
    pub fn is_essential(&self) -> bool {
        matches!(self, Self::Commit { .. } | Self::Push)
    }

    pub fn run(&self, root: &Path) -> Result<()> {
        match self {
            Self::Commit { files, message } => git::commit(root, files, message),
            Self::Push => git::push(root),
            Self::BeadNote { id, note } => beads::append_note(root, id, note),
            Self::BeadMemory { key, text } => beads::remember(root, key, text),
        }
    }
}

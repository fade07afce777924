//! What the user asks for, the same from the terminal and the editor.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer};
use serde_json::Value;

use crate::text::path::RepoPath;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Generate,
    TakeOver,
    Advance,
    Close,
    Archive,
    Split,
    Branch,
    Migrate,
    Brief,
    Diff,
}

impl Action {
    pub const ALL: [Self; 10] = [
        Self::Generate,
        Self::TakeOver,
        Self::Advance,
        Self::Close,
        Self::Archive,
        Self::Split,
        Self::Branch,
        Self::Migrate,
        Self::Brief,
        Self::Diff,
    ];

    /// These work on every format.
    pub fn is_read_only(self) -> bool {
        matches!(self, Self::Brief | Self::Diff)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Generate => "generate",
            Self::TakeOver => "take-over",
            Self::Advance => "advance",
            Self::Close => "close",
            Self::Archive => "archive",
            Self::Split => "split",
            Self::Branch => "branch",
            Self::Migrate => "migrate",
            Self::Brief => "brief",
            Self::Diff => "diff",
        }
    }

    /// For a menu.
    pub fn title(self) -> &'static str {
        match self {
            Self::Generate => "Generate a new handoff",
            Self::TakeOver => "Take over",
            Self::Advance => "Advance",
            Self::Close => "Close the session",
            Self::Archive => "Archive the chain",
            Self::Split => "Split the handoff",
            Self::Branch => "Start a branch of the workflow",
            Self::Migrate => "Migrate the state",
            Self::Brief => "Show the briefing",
            Self::Diff => "Compare with the one before",
        }
    }
}

/// An action with its flags, under the title that an editor shows.
pub struct EditorAction {
    pub title: String,
    pub action: Action,
    pub flags: Value,
}

impl EditorAction {
    pub fn new(title: impl Into<String>, action: Action, flags: Value) -> Self {
        Self { title: title.into(), action, flags }
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct Arguments {
    /// The handoff to act on. A protocol has its own way to write a path, and sets this.
    #[serde(skip)]
    pub path: Option<RepoPath>,
    #[serde(skip)]
    pub parent: Option<RepoPath>,
    /// Set when `close` runs again after its commit.
    #[serde(skip)]
    pub commit_result: Option<CommitResult>,
    /// What a briefing costs of its budget, where that is not its characters.
    #[serde(skip)]
    pub measure: Option<fn(&str) -> usize>,
    /// No user asked for it, so no other program is run.
    #[serde(skip)]
    pub is_automatic: bool,
    pub title: Option<String>,
    pub format: Option<String>,
    /// The author's prose.
    pub from: Option<Value>,
    pub tag: Option<String>,
    pub project: Option<String>,
    pub by: Option<String>,
    /// The most characters that a briefing may have.
    #[serde(deserialize_with = "deserialize_count")]
    pub budget: Option<usize>,
    /// Of a phase branch.
    pub name: Option<String>,
    pub purpose: Option<String>,
    #[serde(rename = "parent")]
    pub parent_context: Option<String>,
    pub switch: bool,
    #[serde(deserialize_with = "deserialize_as_string")]
    pub step: Option<String>,
    pub status: Option<String>,
    pub note: Option<String>,
    #[serde(alias = "error")]
    pub errors: Vec<String>,
    #[serde(alias = "command")]
    pub commands: Vec<String>,
    #[serde(alias = "no_commit")]
    pub no_commit: bool,
    #[serde(alias = "dry_run")]
    pub dry_run: bool,
    #[serde(alias = "answer")]
    pub answers: BTreeMap<String, String>,
}

/// How a closing commit went.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum CommitResult {
    /// It took these files.
    Committed(Vec<RepoPath>),
    /// It failed, after this text was added to the handoff for it.
    Failed(String),
}

fn deserialize_as_string<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<String>, D::Error> {
    let value = Option::<Value>::deserialize(deserializer)?;
    Ok(value.map(|value| value.as_str().map_or_else(|| value.to_string(), str::to_owned)))
}

fn deserialize_count<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<usize>, D::Error> {
    deserialize_as_string(deserializer)?
        .map(|text| text.parse().map_err(serde::de::Error::custom))
        .transpose()
}

impl Arguments {
    /// The flags that were given and that only some formats take.
    pub fn format_specific_flags(&self) -> Vec<&'static str> {
        let flags = [
            ("--title", self.title.is_some()),
            ("--parent", self.parent.is_some()),
            ("--from", self.from.is_some()),
            ("--tag", self.tag.is_some()),
            ("--name", self.name.is_some()),
            ("--purpose", self.purpose.is_some()),
            ("--switch", self.switch),
            ("--step", self.step.is_some()),
            ("--status", self.status.is_some()),
            ("--note", self.note.is_some()),
            ("--error", !self.errors.is_empty()),
            ("--command", !self.commands.is_empty()),
        ];
        flags.into_iter().filter_map(|(flag, is_given)| is_given.then_some(flag)).collect()
    }
}

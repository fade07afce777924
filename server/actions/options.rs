//! The options of each action.
//!
//! Each struct is the only definition of its options. The command-line flags, the JSON keys and the
//! MCP schema are derived from it, and the doc comment of a field is the help text for all three.

use std::{collections::BTreeMap, ffi::OsString, path::PathBuf};

use clap::{Args, ValueEnum};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use serde_json::{Map, Value};

pub use super::session_input::{LATEST_SESSION, SessionInput};
use crate::text::path::RepoPath;

#[derive(Clone, Debug, Default, Args, Deserialize, Serialize, JsonSchema)]
#[serde(default)]
pub struct GenerateOptions {
    /// What the work is about, in a few words
    pub title: Option<String>,
    /// The handoff format to write [default: the format that the repository uses, or else chain]
    #[arg(long)]
    pub format: Option<String>,
    /// Read the text of the sections from this JSON file, or from standard input if it is -
    #[arg(long, value_name = "FILE")]
    #[schemars(with = "Option<Map<String, Value>>", description = PROSE_DESCRIPTION)]
    pub from: Option<ProseInput>,
    #[command(flatten)]
    #[serde(flatten)]
    pub transcript: SessionOptions,
    /// The handoff to continue (chain and team formats) [default: the latest one with the same tag]
    #[arg(long, value_name = "PATH")]
    pub parent: Option<PathBuf>,
    /// The chain tag (chain format) [default: the beads epic or issues in progress, or a random id]
    #[arg(long)]
    pub tag: Option<String>,
    /// The status of the work: COMPLETED, IN PROGRESS or BLOCKED (chain format)
    #[arg(long)]
    pub status: Option<String>,
    /// The project to use (wai format) [default: $WAI_PROJECT, or else the only project]
    #[arg(long)]
    pub project: Option<String>,
    /// The name of the agent that writes the handoff (wai and plain formats)
    #[arg(long, value_name = "NAME")]
    pub by: Option<String>,
    /// The folder that the user is working in. In a monorepo, its handoff is the model.
    #[arg(skip)]
    #[serde(skip)]
    pub working_folder: RepoPath,
    #[command(flatten)]
    #[serde(flatten)]
    pub write: WriteOptions,
}

const PROSE_DESCRIPTION: &str = "The text of the handoff. Each key is a section, and each value is \
    Markdown or a list. An empty list means that the section has nothing to report. The keys for \
    chain are goal, where_we_are, what_we_tried, key_decisions, evidence, files_changed, \
    user_feedback, where_were_going, risks, open_questions, next_action, verify and, after the first \
    handoff, since_last_handoff. The keys for stream are goal, decisions_made, current_state, \
    next_steps and context. For plain, they are goal, current_state, next_steps, \
     tried, decisions and the file's own headings. For another format, a dry run shows the sections. A section that is \
    left out gets a placeholder in the file.";

#[derive(Clone, Debug, Default, Args, Deserialize, Serialize, JsonSchema)]
#[serde(default)]
pub struct BriefOptions {
    #[command(flatten)]
    #[serde(flatten)]
    pub selector: HandoffSelector,
    /// Leave out the least important parts until the briefing has at most this many characters
    #[arg(long, value_name = "CHARACTERS")]
    #[serde(deserialize_with = "deserialize_count")]
    pub budget: Option<usize>,
    #[command(flatten)]
    #[serde(flatten)]
    pub output: OutputOptions,
    /// Measures a briefing's length, for a caller whose `budget` is not a plain character count.
    #[arg(skip)]
    #[serde(skip)]
    pub measure: Option<fn(&str) -> usize>,
    /// True when a hook or an untrusted workspace asks for the briefing. No other program may be run then.
    #[arg(skip)]
    #[serde(skip)]
    pub is_automatic: bool,
}

#[derive(Clone, Debug, Default, Args, Deserialize, Serialize)]
#[serde(default)]
pub struct DiffOptions {
    #[command(flatten)]
    #[serde(flatten)]
    pub selector: HandoffSelector,
    #[command(flatten)]
    #[serde(flatten)]
    pub output: OutputOptions,
}

#[derive(Clone, Debug, Default, Args, Deserialize, Serialize, JsonSchema)]
#[serde(default)]
pub struct TakeOverOptions {
    #[command(flatten)]
    #[serde(flatten)]
    pub selector: HandoffSelector,
    /// The person or agent that takes over, as other workers will see it
    #[arg(long, value_name = "NAME")]
    pub by: Option<String>,
    #[command(flatten)]
    #[serde(flatten)]
    pub write: WriteOptions,
}

#[derive(Clone, Debug, Default, Args, Deserialize, Serialize, JsonSchema)]
#[serde(default)]
pub struct AdvanceOptions {
    #[command(flatten)]
    #[serde(flatten)]
    pub selector: HandoffSelector,
    /// The step to update (stream and execution formats; by default the first open step), or the
    /// design item to update (phase format)
    #[arg(long, value_name = "N")]
    #[serde(deserialize_with = "deserialize_as_string")]
    #[schemars(extend("type" = ["integer", "string", "null"]))]
    pub step: Option<String>,
    /// The new status: paused, done or superseded (stream format); done, partial or pending
    /// (execution); COMPLETED, IN PROGRESS or BLOCKED (chain); or skipped (a design item in phase)
    #[arg(long)]
    pub status: Option<String>,
    /// A progress note to add to Current State (stream format) or to the log (execution format)
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub note: Option<String>,
    /// An error to add to the Errors Encountered section (stream format)
    #[arg(long = "error", value_name = "TEXT", allow_hyphen_values = true)]
    pub errors: Vec<String>,
    /// A "COMMAND => OUTCOME" line to add to Commands Run (stream format). The command is not run
    #[arg(long = "command", value_name = "TEXT")]
    pub commands: Vec<String>,
    /// Make the next steps in --from the whole plan, and drop the other open steps (stream format)
    #[arg(long)]
    pub replace_steps: bool,
    /// The title of the next handoff
    #[arg(long)]
    pub title: Option<String>,
    /// Read the text of the sections from this JSON file, or from standard input if it is -
    #[arg(long, value_name = "FILE")]
    #[schemars(with = "Option<Map<String, Value>>")]
    #[schemars(
        description = "The text of the next handoff, with the same keys as for `generate`."
    )]
    pub from: Option<ProseInput>,
    #[command(flatten)]
    #[serde(flatten)]
    pub transcript: SessionOptions,
    /// The person or agent that is doing the work (stream and wai formats)
    #[arg(long, value_name = "NAME")]
    pub by: Option<String>,
    #[command(flatten)]
    #[serde(flatten)]
    pub write: WriteOptions,
}

#[derive(Clone, Debug, Default, Args, Deserialize, Serialize, JsonSchema)]
#[serde(default)]
pub struct CloseOptions {
    #[command(flatten)]
    #[serde(flatten)]
    pub target: TargetOptions,
    /// Leave the changes uncommitted
    #[arg(long, help_heading = None)]
    pub no_commit: bool,
    /// Set when `close` runs a second time, to record the result of its commit.
    #[arg(skip)]
    #[serde(skip)]
    pub commit_result: Option<CommitResult>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum CommitResult {
    /// The commit succeeded, and holds these files.
    Committed(Vec<RepoPath>),
    /// The commit failed. Holds the text that `close` added to the handoff and must now remove.
    Failed(String),
}

#[derive(Clone, Debug, Default, Args, Deserialize, Serialize, JsonSchema)]
#[serde(default)]
pub struct NoteOptions {
    /// What was learned, in one line
    #[arg(allow_hyphen_values = true)]
    pub text: Option<String>,
    /// The kind of note, which decides its section [default: a general remark]
    #[arg(long)]
    pub kind: Option<NoteCategory>,
    #[command(flatten)]
    #[serde(flatten)]
    pub selector: HandoffSelector,
    #[command(flatten)]
    #[serde(flatten)]
    pub write: WriteOptions,
}

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    ValueEnum,
    Deserialize,
    Serialize,
    JsonSchema,
    strum::Display,
    strum::EnumString,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
#[schemars(inline)]
pub enum NoteCategory {
    Tried,
    Decision,
    Constraint,
    Question,
}

#[derive(Clone, Debug, Default, Args, Deserialize, Serialize, JsonSchema)]
#[serde(default)]
pub struct FinishOptions {
    #[command(flatten)]
    #[serde(flatten)]
    pub selector: HandoffSelector,
    #[command(flatten)]
    #[serde(flatten)]
    pub write: WriteOptions,
}

#[derive(Clone, Debug, Default, Args, Deserialize, Serialize, JsonSchema)]
#[serde(default)]
pub struct ArchiveOptions {
    #[command(flatten)]
    #[serde(flatten)]
    pub target: TargetOptions,
    /// Archive all the work that is finished
    #[arg(long, conflicts_with_all = ["path", "tag"])]
    pub finished: bool,
    /// Archive the chain that has this tag
    #[arg(long, conflicts_with = "path")]
    pub tag: Option<String>,
}

#[derive(Clone, Debug, Default, Args, Deserialize, Serialize)]
#[serde(default)]
pub struct BranchOptions {
    /// The name of the workflow branch, made of letters, digits, spaces and hyphens
    pub name: Option<String>,
    /// What the workflow branch should accomplish, in one sentence
    #[arg(long, value_name = "TEXT")]
    pub purpose: Option<String>,
    /// The workflow branch to start from, or trunk [default: the active workflow branch]
    #[arg(long, value_name = "NAME")]
    pub parent: Option<String>,
    /// Switch to trunk or to an existing workflow branch, instead of starting a new one
    #[arg(long, conflicts_with_all = ["purpose", "parent"])]
    pub switch: bool,
    /// The phase format's file that is open in the editor. The command line has no such argument.
    #[arg(skip)]
    pub path: Option<PathBuf>,
    #[command(flatten)]
    #[serde(flatten)]
    pub write: WriteOptions,
}

#[derive(Clone, Debug, Default, Args, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct SearchOptions {
    /// The words that a statement must have, in any case and with any ending
    #[serde(deserialize_with = "deserialize_words")]
    #[schemars(with = "String")]
    pub words: Vec<String>,
    /// Find what is said about this file or folder, or about the names that the file defines
    #[arg(long, value_name = "PATH")]
    pub file: Option<PathBuf>,
    /// The most statements to show [default: 30]
    #[arg(long, value_name = "N")]
    #[serde(deserialize_with = "deserialize_count")]
    pub limit: Option<usize>,
}

// Chooses the handoff, for an action that several formats support.
#[derive(Clone, Debug, Default, Args, Deserialize, Serialize, JsonSchema)]
#[serde(default)]
pub struct HandoffSelector {
    /// The path of the handoff [default: the handoff to resume on this git branch]
    pub path: Option<PathBuf>,
    /// Consider only handoffs of this format
    #[arg(long)]
    pub format: Option<String>,
    /// The project to use (wai format) [default: $WAI_PROJECT, or else the only project]
    #[arg(long)]
    pub project: Option<String>,
    /// The folder that the user is working in. In a monorepo, its handoff is preferred.
    #[arg(skip)]
    #[serde(skip)]
    pub working_folder: RepoPath,
}

// The options of an action that only one format supports, and that therefore needs no `--format`.
#[derive(Clone, Debug, Default, Args, Deserialize, Serialize, JsonSchema)]
#[serde(default)]
pub struct TargetOptions {
    /// The path of the handoff [default: the handoff to resume on this git branch]
    pub path: Option<PathBuf>,
    #[command(flatten)]
    #[serde(flatten)]
    pub write: WriteOptions,
}

#[derive(Clone, Debug, Default, Args, Deserialize, Serialize, JsonSchema)]
#[command(next_help_heading = "Options of every action")]
#[serde(default)]
pub struct WriteOptions {
    /// Show the changes as a diff, without writing anything
    #[arg(long)]
    pub dry_run: bool,
    #[command(flatten)]
    #[serde(flatten)]
    pub output: OutputOptions,
}

#[derive(Clone, Debug, Default, Args, Deserialize, Serialize, JsonSchema)]
#[serde(default)]
pub struct OutputOptions {
    /// Print the result or the question as JSON
    #[arg(long)]
    #[serde(skip)]
    pub json: bool,
    /// Answer a question in advance. Without a terminal, the command exits with 3 if it has to ask
    #[arg(long = "answer", value_name = "ID=OPTION", value_parser = parse_answer)]
    #[serde(serialize_with = "serialize_answers", deserialize_with = "deserialize_answers")]
    #[schemars(with = "BTreeMap<String, String>")]
    #[schemars(description = "Answers to earlier questions. Maps question ids to option ids.")]
    pub answers: Vec<(String, String)>,
}

#[derive(Clone, Debug, Default, Args, Deserialize, Serialize, JsonSchema)]
#[serde(default)]
pub struct SessionOptions {
    /// Add what a coding agent's transcript shows: the user's requests and corrections, failed
    /// commands, the last test run and the open tasks [default: this worktree's latest session]
    #[arg(long, value_name = "FILE", num_args = 0..=1, default_missing_value = LATEST_SESSION)]
    #[schemars(with = "Option<String>", extend("type" = ["boolean", "string", "null"]))]
    #[schemars(description = "Pass true to add what this session's transcript shows: the user's \
        requests and corrections, failed commands, the last test run and the open tasks. Or pass \
        the path of another transcript of this worktree.")]
    pub session: Option<SessionInput>,
    /// True if the user should be asked whether to use the worktree's session, as in an editor.
    #[arg(skip)]
    #[serde(skip)]
    pub is_offered: bool,
}

/// The value of `--from`. `Request::resolve` reads a `File` into `Json` before the action runs.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(untagged)]
pub enum ProseInput {
    File(PathBuf),
    Json(Value),
}

impl From<OsString> for ProseInput {
    fn from(path: OsString) -> Self {
        Self::File(path.into())
    }
}

fn parse_answer(text: &str) -> Result<(String, String), &'static str> {
    let (id, option) = text.split_once('=').ok_or("expected ID=OPTION")?;
    Ok((id.to_owned(), option.to_owned()))
}

fn serialize_answers<S: Serializer>(pairs: &[(String, String)], to: S) -> Result<S::Ok, S::Error> {
    to.collect_map(pairs.iter().cloned())
}

fn deserialize_answers<'de, D: Deserializer<'de>>(
    from: D,
) -> Result<Vec<(String, String)>, D::Error> {
    Ok(BTreeMap::deserialize(from)?.into_iter().collect())
}

/// Accepts both `3` and `"3"`, because Neovim sends whatever the user typed as a string.
fn deserialize_as_string<'de, D: Deserializer<'de>>(from: D) -> Result<Option<String>, D::Error> {
    let value = Option::<Value>::deserialize(from)?;
    Ok(value.map(|value| value.as_str().map_or_else(|| value.to_string(), str::to_owned)))
}

fn deserialize_count<'de, D: Deserializer<'de>>(from: D) -> Result<Option<usize>, D::Error> {
    let Some(text) = deserialize_as_string(from)? else { return Ok(None) };
    let error = |_| de::Error::custom(format!("`{text}` is not a whole number"));
    text.parse().map(Some).map_err(error)
}

/// Accepts a string or a list of strings.
fn deserialize_words<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<String>, D::Error> {
    match Value::deserialize(from)? {
        Value::String(words) => Ok(vec![words]),
        other => serde_json::from_value(other).map_err(de::Error::custom),
    }
}

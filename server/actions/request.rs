//! The list of actions. The command line, the editor and the MCP server all send a `Request`.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use clap::Subcommand;
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use strum::{EnumDiscriminants, EnumMessage, EnumString, IntoStaticStr, VariantArray};

use super::options::{
    AdvanceOptions, ArchiveOptions, BranchOptions, BriefOptions, CloseOptions, DiffOptions,
    FinishOptions, GenerateOptions, HandoffSelector, NoteOptions, ProseInput, SessionOptions,
    TakeOverOptions, TargetOptions, WriteOptions,
};
use crate::text::path::RepoPath;

/// The options that every format accepts, because it uses them or can ignore them without losing
/// any of the user's text.
pub const COMMON_OPTIONS: [&str; 9] =
    ["path", "format", "project", "by", "budget", "no_commit", "dry_run", "answers", "session"];

// An action with its options. `Action` is derived from this enum, and has the same variants without
// the options. Each doc comment is the help text, and each `message` is the title in an editor.
#[derive(Clone, Debug, Subcommand, Deserialize, Serialize, EnumDiscriminants)]
#[serde(rename_all = "kebab-case")]
#[strum_discriminants(name(Action), derive(EnumMessage, EnumString, IntoStaticStr, VariantArray))]
#[strum_discriminants(strum(serialize_all = "kebab-case"))]
pub enum Request {
    /// Write a new handoff, filled in with what git already knows
    #[strum_discriminants(strum(message = "Generate a new handoff"))]
    Generate(GenerateOptions),
    /// Show if a handoff still holds, what to do next and what changed
    #[strum_discriminants(strum(message = "Show the briefing"))]
    Brief(BriefOptions),
    /// Compare a handoff with the one before it, or its last version
    #[strum_discriminants(strum(message = "Compare with the previous handoff"))]
    Diff(DiffOptions),
    /// Resume the work: show the briefing, and record that you have it
    #[strum_discriminants(strum(message = "Take over"))]
    TakeOver(TakeOverOptions),
    /// Record progress in a handoff, or write the next one
    #[strum_discriminants(strum(message = "Advance"))]
    Advance(AdvanceOptions),
    /// Add one line to the right section of the live handoff
    #[strum_discriminants(strum(message = "Add a note"))]
    Note(NoteOptions),
    /// Mark the work as finished, so it is no longer briefed or checked
    #[strum_discriminants(strum(message = "Finish the work"))]
    Finish(FinishOptions),
    /// Commit a session and print the next one's prompt (chain format)
    #[strum_discriminants(strum(message = "Close the session"))]
    Close(CloseOptions),
    /// Move one piece of work, or all finished work, to archive/
    #[strum_discriminants(strum(message = "Archive"))]
    Archive(ArchiveOptions),
    /// Split a long handoff into several files (chain format)
    #[strum_discriminants(strum(message = "Split the handoff"))]
    Split(TargetOptions),
    /// Start a branch of the workflow, not of git (phase format)
    #[strum_discriminants(strum(message = "Start a branch of the workflow"))]
    Branch(BranchOptions),
    /// Upgrade a state file from 3.0 or 4.0 to 5.0 (phase format)
    #[strum_discriminants(strum(message = "Migrate the state"))]
    Migrate(TargetOptions),
}

impl Action {
    pub const ALL: &[Self] = Self::VARIANTS;

    /// Returns the name of the subcommand, such as `take-over`.
    pub fn name(self) -> &'static str {
        self.into()
    }

    pub fn title(self) -> &'static str {
        self.get_message().unwrap_or(self.name())
    }

    /// Returns whether the action works on every format.
    pub fn is_universal(self) -> bool {
        !matches!(self, Self::Close | Self::Split | Self::Branch | Self::Migrate)
    }

    /// Returns whether the action writes nothing.
    pub fn is_read_only(self) -> bool {
        matches!(self, Self::Brief | Self::Diff)
    }
}

impl Request {
    /// Builds a request from a JSON object. A key that the action lacks is an error, unless it is
    /// in `ignored`, so that input is never silently dropped.
    pub fn from_json(
        action: Action,
        options: Map<String, Value>,
        ignored: &[&str],
    ) -> Result<Self> {
        let request: Self = serde_json::from_value(json!({action.name(): options}))?;
        let known = request.to_json();
        let is_unknown = |key: &&String| !known.contains_key(*key) && !ignored.contains(&&key[..]);
        if let Some(key) = options.keys().find(is_unknown) {
            let expected = known.keys().map(|key| format!("`{key}`")).join(", ");
            bail!("unknown field `{key}`, expected one of {expected}");
        }
        Ok(request)
    }

    /// Returns every option of the action by its key, including those that were not given.
    fn to_json(&self) -> Map<String, Value> {
        let mut tagged = serde_json::to_value(self).unwrap_or_default();
        serde_json::from_value(tagged[self.action().name()].take()).unwrap_or_default()
    }

    pub fn action(&self) -> Action {
        self.into()
    }

    /// Returns the flags that were given and that only some formats accept, such as `--title`.
    pub fn format_specific_flags(&self) -> Vec<String> {
        let program = Self::augment_subcommands(clap::Command::new("handoff"));
        let command = program.find_subcommand(self.action().name());
        let to_flag = |key: &str| {
            let argument = command?.get_arguments().find(|argument| argument.get_id() == key)?;
            Some(format!("--{}", argument.get_long().unwrap_or(key)))
        };
        let unset = [Value::Null, json!(false), json!([])];
        let given = self.to_json().into_iter().filter(|(_, value)| !unset.contains(value));
        given
            .filter(|(key, _)| !COMMON_OPTIONS.contains(&key.as_str()))
            .filter_map(|(key, _)| to_flag(&key))
            .collect()
    }

    /// Makes the paths relative to the repository's root, and replaces a `--from` file with its
    /// contents. The caller (command line, editor or MCP server) knows how to interpret its paths.
    pub fn resolve(
        &mut self,
        resolve_path: impl Fn(&Path) -> Result<RepoPath>,
        read_prose: impl Fn(&Path) -> Result<Value>,
    ) -> Result<()> {
        let (path, prose) = match self {
            Self::Generate(options) => (Some(&mut options.parent), options.from.as_mut()),
            Self::Advance(options) => (Some(&mut options.selector.path), options.from.as_mut()),
            _ => (self.path_mut(), None),
        };
        if let Some(Some(path)) = path {
            *path = resolve_path(path)?.as_str().into();
        }
        if let Some(prose) = prose
            && let ProseInput::File(file) = prose
        {
            *prose = ProseInput::Json(read_prose(file)?);
        }
        Ok(())
    }
}

/// Access to the options that several actions share.
impl Request {
    /// Returns the handoff that the user named. Call `resolve` first.
    pub fn path(&self) -> Option<RepoPath> {
        let path = match self {
            Self::Close(CloseOptions { target, .. })
            | Self::Archive(ArchiveOptions { target, .. })
            | Self::Split(target)
            | Self::Migrate(target) => &target.path,
            Self::Branch(options) => &options.path,
            _ => &self.selector()?.path,
        };
        RepoPath::default().join(path.as_ref()?.to_str()?)
    }

    /// Returns `None` for an action that does not work on an existing handoff.
    pub fn path_mut(&mut self) -> Option<&mut Option<PathBuf>> {
        match self {
            Self::Generate(_) => None,
            Self::Brief(BriefOptions { selector, .. })
            | Self::Diff(DiffOptions { selector, .. })
            | Self::TakeOver(TakeOverOptions { selector, .. })
            | Self::Note(NoteOptions { selector, .. })
            | Self::Finish(FinishOptions { selector, .. })
            | Self::Advance(AdvanceOptions { selector, .. }) => Some(&mut selector.path),
            Self::Close(CloseOptions { target, .. })
            | Self::Archive(ArchiveOptions { target, .. })
            | Self::Split(target)
            | Self::Migrate(target) => Some(&mut target.path),
            Self::Branch(options) => Some(&mut options.path),
        }
    }

    /// Returns the handoff that a new one continues. Call `resolve` first.
    pub fn parent(&self) -> Option<RepoPath> {
        let Self::Generate(options) = self else { return None };
        RepoPath::default().join(options.parent.as_ref()?.to_str()?)
    }

    fn selector(&self) -> Option<&HandoffSelector> {
        match self {
            Self::Brief(BriefOptions { selector, .. })
            | Self::Diff(DiffOptions { selector, .. })
            | Self::TakeOver(TakeOverOptions { selector, .. })
            | Self::Note(NoteOptions { selector, .. })
            | Self::Finish(FinishOptions { selector, .. })
            | Self::Advance(AdvanceOptions { selector, .. }) => Some(selector),
            _ => None,
        }
    }

    /// Returns whether a hook made the request.
    pub fn is_automatic(&self) -> bool {
        matches!(self, Self::Brief(options) if options.is_automatic)
    }

    pub fn working_folder(&self) -> RepoPath {
        if let Self::Generate(options) = self {
            return options.working_folder.clone();
        }
        self.selector().map(|selector| selector.working_folder.clone()).unwrap_or_default()
    }

    /// Records where the user is working. A folder outside the repository is ignored.
    pub fn set_working_folder(&mut self, root: &Path, folder: &Path) {
        let folder = RepoPath::from_absolute(root, folder).unwrap_or_default();
        if let Self::Generate(options) = self {
            options.working_folder = folder.clone();
        }
        if let Self::Brief(BriefOptions { selector, .. })
        | Self::Diff(DiffOptions { selector, .. })
        | Self::TakeOver(TakeOverOptions { selector, .. })
        | Self::Note(NoteOptions { selector, .. })
        | Self::Finish(FinishOptions { selector, .. })
        | Self::Advance(AdvanceOptions { selector, .. }) = self
        {
            selector.working_folder = folder;
        }
    }

    pub fn format(&self) -> Option<&str> {
        match self {
            Self::Generate(options) => options.format.as_deref(),
            _ => self.selector()?.format.as_deref(),
        }
    }

    pub fn project(&self) -> Option<&str> {
        match self {
            Self::Generate(options) => options.project.as_deref(),
            _ => self.selector()?.project.as_deref(),
        }
    }

    pub fn tag(&self) -> Option<&str> {
        match self {
            Self::Generate(GenerateOptions { tag, .. })
            | Self::Archive(ArchiveOptions { tag, .. }) => tag.as_deref(),
            _ => None,
        }
    }

    pub fn title(&self) -> Option<&str> {
        match self {
            Self::Generate(GenerateOptions { title, .. })
            | Self::Advance(AdvanceOptions { title, .. }) => title.as_deref(),
            _ => None,
        }
    }

    /// Returns the name that `--by` gives.
    pub fn author(&self) -> Option<&str> {
        match self {
            Self::Generate(GenerateOptions { by, .. })
            | Self::TakeOver(TakeOverOptions { by, .. })
            | Self::Advance(AdvanceOptions { by, .. }) => by.as_deref(),
            _ => None,
        }
    }

    /// Returns the JSON that `--from` gives. Call `resolve` first.
    pub fn prose(&self) -> Option<&Value> {
        match self {
            Self::Generate(GenerateOptions { from: Some(ProseInput::Json(prose)), .. })
            | Self::Advance(AdvanceOptions { from: Some(ProseInput::Json(prose)), .. }) => {
                Some(prose)
            }
            _ => None,
        }
    }

    pub fn session_options(&self) -> Option<&SessionOptions> {
        match self {
            Self::Generate(GenerateOptions { transcript, .. })
            | Self::Advance(AdvanceOptions { transcript, .. }) => Some(transcript),
            _ => None,
        }
    }

    pub fn session_options_mut(&mut self) -> Option<&mut SessionOptions> {
        match self {
            Self::Generate(GenerateOptions { transcript, .. })
            | Self::Advance(AdvanceOptions { transcript, .. }) => Some(transcript),
            _ => None,
        }
    }

    /// Returns a copy of the options that every action has. A read-only action is never a dry run.
    pub fn write_options(&self) -> WriteOptions {
        match self {
            Self::Brief(BriefOptions { output, .. }) | Self::Diff(DiffOptions { output, .. }) => {
                WriteOptions { dry_run: false, output: output.clone() }
            }
            Self::Generate(GenerateOptions { write, .. })
            | Self::TakeOver(TakeOverOptions { write, .. })
            | Self::Note(NoteOptions { write, .. })
            | Self::Finish(FinishOptions { write, .. })
            | Self::Advance(AdvanceOptions { write, .. })
            | Self::Branch(BranchOptions { write, .. }) => write.clone(),
            Self::Close(CloseOptions { target, .. })
            | Self::Archive(ArchiveOptions { target, .. })
            | Self::Split(target)
            | Self::Migrate(target) => target.write.clone(),
        }
    }
}

//! Defines a session, independent of the agent that recorded it.

use std::path::PathBuf;

use itertools::Itertools;
use jiff::{Timestamp, tz::TimeZone};
use serde::Serialize;

use super::{CheckKind, CommandRun};
use crate::text::{path::RepoPath, regex};

/// The agent that wrote a transcript.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Source {
    #[default]
    Claude,
    Codex,
    Gemini,
}

impl Source {
    pub const ALL: [Self; 3] = [Self::Claude, Self::Codex, Self::Gemini];

    pub fn product_name(self) -> &'static str {
        match self {
            Self::Claude => "Claude Code",
            Self::Codex => "Codex",
            Self::Gemini => "Gemini CLI",
        }
    }
}

/// What happened in one session. Its texts have no credentials and no home paths.
#[derive(Debug, Default)]
pub struct Session {
    pub source: Source,
    /// The path of the transcript. Use `file_name` to show it.
    pub file: PathBuf,
    pub id: Option<String>,
    /// The folder in which the agent was started, as the transcript spells it. Never show it.
    pub(super) folder: Option<String>,
    /// The title that the agent gave to the session.
    pub title: Option<String>,
    /// The title of the plan that the session was started to carry out.
    pub approved_plan: Option<String>,
    /// Whether another agent, and not a person, drove the session.
    pub is_subagent: bool,
    /// Whether a program started the session, as a plugin does that reviews each edit.
    pub(super) is_scripted: bool,
    /// The oldest event comes first.
    pub events: Vec<Event>,
    /// The agent's list of tasks, as it was at the end.
    pub plan: Vec<Task>,
    pub unknown_records: usize,
    pub unreadable_records: usize,
}

#[derive(Debug)]
pub struct Event {
    pub time: Option<Timestamp>,
    pub kind: EventKind,
}

#[derive(Debug)]
pub enum EventKind {
    Message(Message),
    Command(CommandRun),
    /// A successful edit of this file. The path is relative if the file is in the repository.
    Edit(String),
    Compaction,
    /// A subagent was started, and its transcript could not be read.
    Delegation,
    /// Something happened that the transcript does not show, as in a damaged record.
    Gap,
}

/// Words that the user typed.
#[derive(Debug)]
pub struct Message {
    pub text: String,
    pub kind: MessageKind,
    /// The question that an answer is for, or the name of a slash command.
    pub context: Option<String>,
    /// Whether the user had just stopped the agent.
    pub follows_interruption: bool,
    /// Whether the user took the message back, as by rewinding the conversation.
    pub is_withdrawn: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum MessageKind {
    Prompt,
    /// Typed while the agent was working.
    Queued,
    /// Given as the reason for refusing a tool call.
    Refusal,
    Answer,
    /// The arguments of a slash command.
    SlashCommand,
    /// A shell command that the user ran from the agent's prompt.
    Shell,
}

#[derive(Debug, Serialize)]
pub struct Task {
    pub text: String,
    pub status: TaskStatus,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum TaskStatus {
    Pending,
    InProgress,
    Completed,
}

impl TaskStatus {
    /// Returns `None` for a task that was dropped from the plan.
    pub(super) fn parse(word: &str) -> Option<Self> {
        match word {
            "deleted" | "cancelled" => None,
            "completed" => Some(Self::Completed),
            "in_progress" => Some(Self::InProgress),
            _ => Some(Self::Pending),
        }
    }
}

impl Event {
    pub fn command(&self) -> Option<&CommandRun> {
        if let EventKind::Command(run) = &self.kind { Some(run) } else { None }
    }

    pub fn message(&self) -> Option<&Message> {
        if let EventKind::Message(message) = &self.kind { Some(message) } else { None }
    }

    /// Returns the files in the repository that this event changed, by an edit or a command.
    pub fn changed_files(&self) -> impl Iterator<Item = RepoPath> {
        let paths = match &self.kind {
            EventKind::Edit(path) => std::slice::from_ref(path),
            EventKind::Command(run) => &run.written_files,
            _ => &[],
        };
        let is_outside = |path: &&String| regex!(r"^(?:[/~]|[A-Za-z]:)").is_match(path);
        paths.iter().filter(move |it| !is_outside(it)).filter_map(|it| RepoPath::default().join(it))
    }
}

impl Session {
    pub fn messages(&self) -> impl DoubleEndedIterator<Item = &Message> {
        self.events.iter().filter_map(Event::message)
    }

    pub fn commands(&self) -> impl DoubleEndedIterator<Item = &CommandRun> {
        self.events.iter().filter_map(Event::command)
    }

    /// Returns each file that an editing tool changed, in the order of the first edits.
    pub fn edited_files(&self) -> impl Iterator<Item = &str> {
        let paths = self.events.iter().filter_map(|event| match &event.kind {
            EventKind::Edit(path) => Some(path.as_str()),
            _ => None,
        });
        paths.unique()
    }

    /// Returns each file in the repository that an edit or a command changed.
    pub fn changed_files(&self) -> impl Iterator<Item = RepoPath> {
        self.events.iter().flat_map(Event::changed_files).unique()
    }

    /// Returns the runs of the tests or the build, the latest first, each with the events after it.
    pub fn runs(&self, kind: CheckKind) -> impl Iterator<Item = (&CommandRun, &[Event])> {
        self.events.iter().enumerate().rev().filter_map(move |(index, event)| {
            let run = event.command().filter(|run| run.outcome_of(kind).is_some())?;
            Some((run, &self.events[index + 1..]))
        })
    }

    /// Returns whether the session was compacted after the user's last message.
    pub fn is_newly_compacted(&self) -> bool {
        let mut recent = self.events.iter().rev().take_while(|event| event.message().is_none());
        recent.any(|event| matches!(event.kind, EventKind::Compaction))
    }

    pub fn start_time(&self) -> Option<Timestamp> {
        self.events.iter().find_map(|event| event.time)
    }

    pub fn end_time(&self) -> Option<Timestamp> {
        self.events.iter().rev().find_map(|event| event.time)
    }

    /// Returns the transcript's file name. Its folder is left out, because it is a home path.
    pub fn file_name(&self) -> String {
        self.file.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// Returns a phrase such as "Codex session, last active on 2026-03-02 at 14:05".
    pub fn description(&self) -> String {
        let end = self.end_time().map(|time| time.to_zoned_datetime(TimeZone::system()));
        let end = end.map(|end| end.strftime(", last active on %Y-%m-%d at %H:%M").to_string());
        format!("{} session{}", self.source.product_name(), end.unwrap_or_default())
    }
}

//! Collects the events that a reader finds into a `Session`.

use std::path::Path;

use itertools::Itertools;
use jiff::Timestamp;

use super::{
    CommandRun, Event, EventKind, Message, MessageKind, Session, Source, Task, TaskStatus,
    commands::{Exit, SCANNED_BYTES},
    raw::Raw,
};
use crate::text::regex;

/// Refers to an event that a later record may complete or remove.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct EventId(usize);

#[derive(Default)]
pub struct SessionBuilder {
    /// Its `events` stay empty until `finish`.
    pub session: Session,
    /// The folder against which a relative path is resolved.
    current_folder: String,
    /// Whether the records come from a subagent, whose prompts and plan are not the user's.
    pub is_in_subagent: bool,
    events: Vec<Option<Event>>,
    /// The events that stand for the work of subagents, until their transcripts have been read.
    delegations: Vec<EventId>,
    /// The time of the current record. It is parsed only if the record gives an event.
    time: String,
    is_interrupted: bool,
    has_known_record: bool,
}

impl SessionBuilder {
    pub fn new(source: Source, file: &Path) -> Self {
        let session = Session { source, file: file.to_owned(), ..Session::default() };
        Self { session, ..Self::default() }
    }

    pub fn set_time(&mut self, time: Raw) {
        if !time.is_null() {
            time.word().clone_into(&mut self.time);
        }
    }

    /// Sets the current folder. The first one is also the session's folder.
    pub fn set_folder(&mut self, folder: &str) {
        if !folder.is_empty() {
            folder.clone_into(&mut self.current_folder);
            self.session.folder.get_or_insert_with(|| folder.to_owned());
        }
    }

    pub fn push(&mut self, kind: EventKind) -> EventId {
        self.events.push(Some(Event { time: self.time.parse::<Timestamp>().ok(), kind }));
        EventId(self.events.len() - 1)
    }

    pub fn next_id(&self) -> EventId {
        EventId(self.events.len())
    }

    pub fn ids_from(&self, first: EventId) -> impl Iterator<Item = EventId> + use<> {
        (first.0..self.events.len()).map(EventId)
    }

    pub fn remove(&mut self, id: EventId) {
        self.events[id.0] = None;
    }

    pub fn remove_from(&mut self, first: EventId) {
        self.events[first.0..].fill_with(|| None);
    }

    pub fn add_message(
        &mut self,
        text: &str,
        kind: MessageKind,
        context: Option<&str>,
    ) -> Option<EventId> {
        if text.trim().is_empty() || self.is_in_subagent {
            return None;
        }
        let message = Message {
            text: text.trim().to_owned(),
            kind,
            context: context.map(str::to_owned),
            follows_interruption: std::mem::take(&mut self.is_interrupted),
            is_withdrawn: false,
        };
        Some(self.push(EventKind::Message(message)))
    }

    pub fn add_interruption(&mut self) {
        self.is_interrupted = !self.is_in_subagent;
    }

    pub fn add_compaction(&mut self) {
        if !self.is_in_subagent {
            self.push(EventKind::Compaction);
        }
    }

    pub fn withdraw(&mut self, id: EventId) {
        if let Some(Event { kind: EventKind::Message(message), .. }) = &mut self.events[id.0] {
            message.is_withdrawn = true;
        }
    }

    /// Withdraws the messages that a rewind took back. Commands and edits stay, as they happened.
    pub fn withdraw_from(&mut self, first: EventId) {
        self.ids_from(first).for_each(|id| self.withdraw(id));
    }

    pub fn add_edit(&mut self, path: &str) {
        if !path.is_empty() {
            self.push(EventKind::Edit(resolve(&self.current_folder, path)));
        }
    }

    /// Adds a command whose outcome is unknown until `finish_command`.
    pub fn start_command(&mut self, command: &str) -> EventId {
        let mut run = CommandRun::new(command);
        run.written_files.iter_mut().for_each(|it| *it = resolve(&self.current_folder, it));
        self.push(EventKind::Command(run))
    }

    pub fn command(&mut self, id: EventId) -> Option<&mut CommandRun> {
        match &mut self.events[id.0].as_mut()?.kind {
            EventKind::Command(run) => Some(run),
            _ => None,
        }
    }

    /// Returns how many bytes from each end of their output are needed to judge these commands.
    pub fn wanted_output(&mut self, ids: impl IntoIterator<Item = EventId>) -> usize {
        ids.into_iter()
            .filter_map(|id| Some(self.command(id)?.wanted_output()))
            .max()
            .unwrap_or(SCANNED_BYTES)
    }

    pub fn finish_command(&mut self, id: EventId, exit: Exit, output: &str) {
        if let Some(run) = self.command(id) {
            run.record_result(exit, output);
        }
    }

    /// Replaces the plan with these texts, each with the agent's word for its status.
    pub fn set_plan<'a>(&mut self, tasks: impl IntoIterator<Item = (String, &'a str)>) {
        let to_task = |(text, status)| Some(Task { text, status: TaskStatus::parse(status)? });
        if !self.is_in_subagent {
            self.session.plan = tasks.into_iter().filter_map(to_task).collect();
            self.session.plan.retain(|task| !task.text.trim().is_empty());
        }
    }

    /// Replaces the plan with a JSON list of tasks, each with a `status` and a text under `text_key`.
    pub fn set_plan_from_json(&mut self, list: Raw, text_key: &str) {
        let tasks = list.items().map(|task| task.get_all([text_key, "status"]));
        self.set_plan(tasks.map(|[text, status]| (text.text().into(), status.word())));
    }

    /// Records that a subagent was started.
    pub fn add_delegation(&mut self) {
        let id = self.push(EventKind::Delegation);
        self.delegations.push(id);
    }

    /// Removes the events that stood for subagents, because their transcripts have been read.
    pub fn resolve_delegations(&mut self) {
        std::mem::take(&mut self.delegations).into_iter().for_each(|id| self.remove(id));
    }

    pub fn has_delegated(&self) -> bool {
        !self.delegations.is_empty()
    }

    pub fn skip_unreadable(&mut self, leaves_gap: bool) {
        self.session.unreadable_records += 1;
        if leaves_gap
            && !matches!(self.events.last(), Some(Some(Event { kind: EventKind::Gap, .. })))
        {
            self.push(EventKind::Gap);
        }
    }

    pub fn count_record(&mut self, is_known: bool) {
        if is_known {
            self.has_known_record = true;
        } else {
            self.session.unknown_records += 1;
        }
    }

    pub fn has_known_record(&self) -> bool {
        self.has_known_record
    }

    pub fn finish(self) -> Session {
        let mut events = self.events.into_iter().flatten().collect_vec();
        events.retain(|event| event.message().is_none() || !self.session.is_subagent);
        // The events of subagents were added last, and belong between the others.
        if self.is_in_subagent && !self.session.is_subagent {
            events.sort_by_key(|event| event.time);
        }
        Session { events, ..self.session }
    }
}

/// Joins a relative path to `folder`. Both may come from another system, so this works on text.
fn resolve(folder: &str, path: &str) -> String {
    let is_absolute = regex!(r"^(?:[/\\~]|[A-Za-z]:)").is_match(path);
    if is_absolute || folder.is_empty() { path.to_owned() } else { format!("{folder}/{path}") }
}

//! Turns an agent's session into a few lines for each section of a handoff.

pub mod quote;
pub mod summary;

use itertools::{Itertools, chain};

use self::quote::{shorten, verbatim};
use super::{ActionContext, session_changes::is_listable};
use crate::{
    model::{Role, SectionSpec, Template},
    text::{markup::code_span, path::RepoPath, phrase::join_truncated, regex},
    transcript::{CheckKind, Event, Message, MessageKind, Session},
    workspace::Workspace,
};

const MAX_GOAL_CHARS: usize = 700;
const MAX_MESSAGE_CHARS: usize = 400;
const MAX_TITLE_CHARS: usize = 60;
const MAX_DONE_TASKS: usize = 5;
const LAST_RUN: &str = "The session's last";
const MAX_NAMED_FILES: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NoteKind {
    Goal,
    Feedback,
    State,
    Attempts,
    Tasks,
}

impl NoteKind {
    pub const ALL: [Self; 5] =
        [Self::Goal, Self::Feedback, Self::State, Self::Attempts, Self::Tasks];

    /// Returns the title of the section that these notes get if the template has none for them.
    pub fn title(self) -> &'static str {
        match self {
            Self::Goal => "Goal",
            Self::Feedback => "User Feedback",
            Self::State => "Current State",
            Self::Attempts => "What Was Tried",
            Self::Tasks => "Next Steps",
        }
    }

    /// Returns the section of `template` that takes these notes.
    pub fn section(self, template: &Template) -> Option<&SectionSpec> {
        let roles: &[Role] = match self {
            Self::Goal => &[Role::Goal],
            Self::Feedback => &[Role::Preferences, Role::Constraints, Role::Context],
            Self::State => &[Role::State, Role::Verification, Role::Evidence],
            Self::Attempts => &[Role::FailedAttempts],
            Self::Tasks => &[Role::NextSteps],
        };
        // Other sections with that role, such as "Gotchas", are not about the user.
        let fits = |it: &&SectionSpec| it.role != Role::Context || it.title.contains("Context");
        roles
            .iter()
            .find_map(|role| template.sections.iter().filter(fits).find(|it| it.role == *role))
    }
}

/// Each note is one line of Markdown. Without a session there are none.
#[derive(Default)]
pub struct SessionNotes {
    pub title: Option<String>,
    /// The last test run and the last build, each as its command and its result.
    pub last_runs: Vec<(String, String)>,
    /// The tasks that the agent marked as done.
    pub done_tasks: Vec<String>,
    notes: Vec<(NoteKind, String)>,
    /// A note that names the edited files, for a format that has no list of files.
    files: Option<String>,
}

impl SessionNotes {
    /// `goal` is the goal that the work already has. The session's first request is then only one of
    /// the user's messages.
    pub fn new(ctx: &ActionContext, goal: Option<&str>) -> Self {
        let Some(session) = ctx.session() else { return Self::default() };
        let has_goal = goal.is_some();
        let request = first_request(session).filter(|_| !has_goal);
        let asked =
            request.map(|it| format!("The user asked: \"{}\"", verbatim(&it.text, MAX_GOAL_CHARS)));
        let plan = session.approved_plan.as_ref().filter(|_| !has_goal);
        let approved = plan
            .map(|it| format!("The user approved the plan: \"{}\"", verbatim(it, MAX_GOAL_CHARS)));

        let mut notes = Self { title: suggest_title(session), ..Self::default() };
        notes.add(NoteKind::Goal, asked.or(approved));
        let is_goal = |it: &Message| {
            request.is_some_and(|request| request.text == it.text)
                || goal.is_some_and(|goal| goal.contains(&verbatim(&it.text, MAX_GOAL_CHARS)))
        };
        let messages = session.messages().filter(|it| it.is_worth_quoting() && !is_goal(it));
        notes.add(NoteKind::Feedback, summary::quote_messages(messages, MAX_MESSAGE_CHARS));
        notes.add(NoteKind::Attempts, summary::describe_attempts(session));
        notes.add(NoteKind::Tasks, summary::describe_tasks(session, false));
        notes.add_state(session, ctx.workspace);
        notes
    }

    fn add(&mut self, kind: NoteKind, lines: impl IntoIterator<Item = String>) {
        self.notes.extend(lines.into_iter().map(|line| (kind, line)));
    }

    fn add_state(&mut self, session: &Session, workspace: &Workspace) {
        for (kind, label) in [(CheckKind::Tests, "test run"), (CheckKind::Build, "build")] {
            let Some((command, result)) = summary::describe_last_run(session, kind, workspace)
            else {
                continue;
            };
            // A build that passed is worth a line only if no tests were run.
            let is_news =
                |(known, _): &(String, String)| *known != command && result.starts_with("failed");
            if self.last_runs.iter().all(is_news) {
                self.add(NoteKind::State, [format!("{LAST_RUN} {label}, {command}, {result}.")]);
                self.last_runs.push((command, result));
            }
        }
        self.done_tasks = summary::describe_tasks(session, true);
        let done = self.done_tasks.clone().into_iter().tail(MAX_DONE_TASKS);
        self.add(NoteKind::State, done.map(|task| format!("The agent marked as done: \"{task}\"")));

        let tree = &workspace.repo.work_tree;
        let files = session.changed_files().filter(|path| is_listable(workspace, path));
        let (present, gone): (Vec<_>, Vec<_>) = files.partition(|path| tree.exists(path));
        let name = |paths: Vec<RepoPath>, lead: &str| {
            let names =
                join_truncated(paths.iter().map(|it| code_span(it.as_str())), MAX_NAMED_FILES);
            (!paths.is_empty()).then(|| format!("{lead} {names}."))
        };
        self.add(NoteKind::State, name(gone, "Edited in the session, but since deleted or moved:"));
        self.files = name(present, "The session edited");
    }

    /// Returns the notes of one kind that the text `known` does not have yet.
    pub fn lines(&self, kind: NoteKind, known: &str) -> Vec<&str> {
        let own = self.notes.iter().filter(|(own, _)| *own == kind).map(|(_, line)| line.as_str());
        let is_known = |line: &&str| match (kind, line.split_once(": \""), line.split_once(',')) {
            // A message may have been quoted with another lead, as the goal or as feedback.
            (NoteKind::Goal | NoteKind::Feedback, Some((_, words)), _) => known.contains(words),
            // A result is news unless it is also the latest one that was recorded.
            (_, _, Some((lead, _))) if lead.starts_with(LAST_RUN) => {
                known.rfind(lead).is_some_and(|latest| known[latest..].starts_with(line))
            }
            _ => known.contains(line),
        };
        own.filter(|line| !is_known(line)).collect()
    }

    /// Returns the new notes of one kind as Markdown, to follow the text `known` in `template`.
    pub fn render(&self, kind: NoteKind, template: &Template, known: &str) -> Option<String> {
        let lists_files = template.sections.iter().any(|spec| spec.role == Role::Files);
        let files = self
            .files
            .as_deref()
            .filter(|it| kind == NoteKind::State && !lists_files && !known.contains(it));
        let mut lines = chain(self.lines(kind, known), files);
        let text = match kind {
            NoteKind::Goal => lines.join("\n"),
            NoteKind::Tasks => {
                let first = regex!(r"(?m)^[0-9]+[.)] ").find_iter(known).count() + 1;
                (first..)
                    .zip(lines)
                    .map(|(number, line)| format!("{number}. [ ] {line}"))
                    .join("\n")
            }
            _ => lines.map(|line| format!("- {line}")).join("\n"),
        };
        (!text.is_empty()).then_some(text)
    }

    /// Ticks the steps in `list` that are, word for word, tasks that the agent has finished.
    pub fn tick_done_tasks(&self, list: &str) -> String {
        let tick = |line: &str| match line.split_once("[ ] ") {
            Some((marker, task)) if self.done_tasks.iter().any(|it| it == task) => {
                format!("{marker}[x] {task}")
            }
            _ => line.to_owned(),
        };
        list.split('\n').map(tick).join("\n")
    }

    /// Returns the new notes for the section `spec`, whose text so far is `known`.
    pub fn for_section(
        &self,
        template: &Template,
        spec: &SectionSpec,
        known: &str,
    ) -> Option<String> {
        let belongs =
            |kind: &NoteKind| kind.section(template).is_some_and(|it| it.title == spec.title);
        self.render(NoteKind::ALL.into_iter().find(belongs)?, template, known)
    }

    /// Returns the title and the text of each kind of note for which `template` has no section.
    pub fn extra_sections(&self, template: &Template, known: &str) -> Vec<(String, String)> {
        let kinds = NoteKind::ALL.into_iter().filter(|kind| kind.section(template).is_none());
        kinds
            .filter_map(|it| Some((it.title().to_owned(), self.render(it, template, known)?)))
            .collect()
    }
}

/// Returns the message that started the work. One that came after the first edit did not.
fn first_request(session: &Session) -> Option<&Message> {
    let early = session.events.iter().take_while(|event| event.changed_files().next().is_none());
    let is_request = |it: &&Message| !matches!(it.kind, MessageKind::Refusal | MessageKind::Answer);
    early.filter_map(Event::message).filter(is_request).find(|it| it.is_worth_quoting())
}

/// Returns the agent's own title for the session, or else the first words of the request.
fn suggest_title(session: &Session) -> Option<String> {
    let opening =
        || regex!(r"^\w[^\n.!?:]{8,}").find(&first_request(session)?.text).map(|it| it.as_str());
    let title = session.approved_plan.as_deref().or(session.title.as_deref()).or_else(opening)?;
    let title = shorten(&title.replace(['`', '*'], ""), MAX_TITLE_CHARS).replace(" …", "");
    (!title.is_empty() && !title.contains(['<', '['])).then_some(title)
}

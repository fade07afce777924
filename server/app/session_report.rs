//! Shows a session, as JSON for programs and as text for people.

use std::sync::Arc;

use itertools::{Itertools, chain};
use jiff::Timestamp;
use serde::Serialize;

use super::{Scope, check};
use crate::{
    rules::unsupported_claim,
    text::phrase::{pluralize, sanitize_lines, truncate, truncate_lines},
    transcript::{
        CheckKind, CommandRun, Message, MessageKind, Outcome, Session, Source, Task, TaskStatus,
    },
    workspace::Workspace,
};

const MAX_MESSAGE_CHARS: usize = 600;
const MAX_LINE_CHARS: usize = 160;
const MAX_COMMANDS: usize = 30;
const MAX_FILES: usize = 100;

#[derive(Serialize)]
pub struct SessionJson<'a> {
    version: u32,
    agent: Source,
    file: String,
    started: Option<String>,
    ended: Option<String>,
    subagent: bool,
    user_messages: Vec<MessageJson<'a>>,
    commands: Vec<CommandJson<'a>>,
    edits: Vec<EditJson<'a>>,
    plan: &'a [Task],
    unknown_records: usize,
    unreadable_records: usize,
}

#[derive(Serialize)]
struct MessageJson<'a> {
    text: &'a str,
    kind: MessageKind,
    #[serde(skip_serializing_if = "Option::is_none")]
    context: Option<&'a str>,
    correction: bool,
    withdrawn: bool,
}

#[derive(Serialize)]
struct CommandJson<'a> {
    command: &'a str,
    outcome: Outcome,
    #[serde(skip_serializing_if = "Option::is_none")]
    tests: Option<Outcome>,
    #[serde(skip_serializing_if = "Option::is_none")]
    build: Option<Outcome>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    failure: &'a [String],
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    writes: &'a [String],
}

#[derive(Serialize)]
struct EditJson<'a> {
    path: &'a str,
}

pub fn to_json(session: &Session) -> SessionJson<'_> {
    let messages = session.messages().map(|message| MessageJson {
        text: &message.text,
        kind: message.kind,
        context: message.context.as_deref(),
        correction: message.is_correction(),
        withdrawn: message.is_withdrawn,
    });
    let commands = session.commands().map(|run| CommandJson {
        command: &run.command,
        outcome: run.outcome,
        tests: run.outcome_of(CheckKind::Tests),
        build: run.outcome_of(CheckKind::Build),
        failure: &run.failure_lines,
        writes: &run.written_files,
    });
    SessionJson {
        version: 1,
        agent: session.source,
        file: session.file_name(),
        started: session.start_time().as_ref().map(Timestamp::to_string),
        ended: session.end_time().as_ref().map(Timestamp::to_string),
        subagent: session.is_subagent,
        user_messages: messages.collect(),
        commands: commands.collect(),
        edits: session.edited_files().map(|path| EditJson { path }).collect(),
        plan: &session.plan,
        unknown_records: session.unknown_records,
        unreadable_records: session.unreadable_records,
    }
}

pub fn render(session: &Session) -> String {
    let files = chain(
        session.edited_files(),
        session.commands().flat_map(|it| &it.written_files).map(String::as_str),
    );
    let files = files.unique().map(str::to_owned).collect_vec();
    let task = |task: &Task| match task.status {
        TaskStatus::Completed => format!("[x] {}", truncate(&task.text, MAX_LINE_CHARS)),
        TaskStatus::InProgress => {
            format!("[ ] {} (in progress)", truncate(&task.text, MAX_LINE_CHARS))
        }
        TaskStatus::Pending => format!("[ ] {}", truncate(&task.text, MAX_LINE_CHARS)),
    };
    let sections = [
        ("What the user said", session.messages().map(render_message).collect()),
        ("Files edited", truncate_lines(files.into_iter(), MAX_FILES)),
        ("Commands", render_commands(session)),
        ("Plan", session.plan.iter().map(task).collect()),
    ];
    let mut text = format!("{}\nTranscript: {}\n", session.description(), session.file_name());
    if session.is_subagent {
        text += "A subagent ran this session, so its prompts are not the user's words.\n";
    }
    if session.unreadable_records > 0 {
        text +=
            &format!("{} could not be read.\n", pluralize(session.unreadable_records, "record"));
    }
    for (title, lines) in sections.iter().filter(|(_, lines)| !lines.is_empty()) {
        text += &format!("\n{title}\n{}", lines.iter().map(|line| format!("  {line}\n")).join(""));
    }
    text
}

/// Works like `render`, and adds what `check --session` says about the handoffs' claims.
pub fn render_with_claims(session: Arc<Session>, workspace: &Workspace) -> String {
    let mut text = render(&session);
    let findings =
        check(workspace, &Scope { session: Some(session), ..Scope::whole_repo(false) }).findings;
    let claims = findings.iter().filter(|finding| finding.rule == unsupported_claim::RULE.name);
    let lines = claims.map(|it| format!("  {}: {}\n", it.location.path, it.message())).join("");
    if !lines.is_empty() {
        text += &format!("\nClaims that the session does not support\n{lines}");
    }
    sanitize_lines(&text)
}

fn render_message(message: &Message) -> String {
    let label = match (message.kind, &message.context) {
        _ if message.is_withdrawn => "(withdrawn) ".to_owned(),
        (MessageKind::Answer, Some(question)) => {
            format!("(answer to \"{}\") ", truncate(question, 80))
        }
        (MessageKind::SlashCommand, Some(name)) => format!("{name} "),
        (MessageKind::Shell, _) => "! ".to_owned(),
        _ if message.is_correction() => "(correction) ".to_owned(),
        _ => String::new(),
    };
    format!("- {label}{}", truncate(&message.text, MAX_MESSAGE_CHARS))
}

/// Lists the latest commands. Lookups that passed are left out, since most commands are of that kind.
fn render_commands(session: &Session) -> Vec<String> {
    let is_notable = |run: &&CommandRun| !run.is_lookup() || run.outcome == Outcome::Failed;
    let (all, notable) =
        (session.commands().count(), session.commands().filter(is_notable).collect_vec());
    let shown = if all <= MAX_COMMANDS { session.commands().collect() } else { notable };
    let shown = &shown[shown.len().saturating_sub(MAX_COMMANDS)..];
    let mut lines = Vec::new();
    if all > shown.len() {
        lines.push(format!("(the {} latest that matter, of {all}; --json lists all)", shown.len()));
    }
    for run in shown {
        lines.push(format!("{:8} {}", run.outcome, truncate(&run.command, MAX_LINE_CHARS)));
        lines.extend(
            run.failure_lines
                .iter()
                .map(|it| format!("{:10} {}", "", truncate(it, MAX_LINE_CHARS))),
        );
    }
    lines
}

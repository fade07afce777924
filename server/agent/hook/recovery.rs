//! Tells a new session what an earlier one did after the last handoff, and gives a compacted
//! session back the user's corrections.

use std::cmp::Reverse;

use itertools::{Itertools, chain};

use crate::{
    actions::session_notes::{
        quote::{quote_command, quote_message},
        summary,
    },
    evidence::last_written,
    text::{markup::code_span, path::RepoPath, phrase::join_truncated},
    transcript::{Event, Session, SessionQuery},
    workspace::Workspace,
};

/// Sessions that only asked questions are passed over, up to this number.
const MAX_SESSIONS: usize = 30;
/// Each handoff that is dated costs a walk through the history.
const MAX_DATED_HANDOFFS: usize = 5;
const MAX_REQUESTS: usize = 3;
const MAX_TASKS: usize = 3;
const MAX_FILES: usize = 12;
const MAX_MESSAGE_CHARS: usize = 240;

/// Describes the latest session that did work which no handoff records.
pub fn describe_unrecorded_work(
    workspace: &Workspace,
    query: &SessionQuery,
) -> Option<Vec<String>> {
    let mut sessions = query.sessions().take(MAX_SESSIONS).peekable();
    sessions.peek()?;
    let handoff_time = last_handoff_time(workspace);
    let is_recent = |it: &Session| {
        it.end_time().zip(handoff_time).is_none_or(|(end, time)| end.as_second() >= time)
    };
    sessions.take_while(is_recent).find_map(|session| {
        let events = events_after_handoff(&session, workspace, handoff_time);
        has_work(events, workspace).then(|| describe(&session, events, workspace))
    })
}

fn last_handoff_time(workspace: &Workspace) -> Option<i64> {
    let tree = &workspace.repo.work_tree;
    let live = workspace.entries().filter(|it| it.is_live(false));
    let newest = live.sorted_by_cached_key(|it| Reverse((it.date, tree.modified_time(it.path()))));
    let touched = workspace.entries().max_by_key(|it| tree.modified_time(it.path()));
    chain(newest.take(MAX_DATED_HANDOFFS), touched).filter_map(last_written).max()
}

/// Returns the events after the last handoff, whether this session wrote it or not.
fn events_after_handoff<'a>(
    session: &'a Session,
    workspace: &Workspace,
    time: Option<i64>,
) -> &'a [Event] {
    let is_recorded = |event: &Event| {
        event.time.zip(time).is_some_and(|(own, handoff)| own.as_second() < handoff)
            || event.changed_files().any(|path| workspace.entry_for(&path).is_some())
            || event.command().is_some_and(|run| run.writes_handoff())
    };
    &session.events[session.events.iter().rposition(is_recorded).map_or(0, |last| last + 1)..]
}

fn has_work(events: &[Event], workspace: &Workspace) -> bool {
    let tree = &workspace.repo.work_tree;
    events.iter().flat_map(Event::changed_files).any(|path| !tree.is_hidden_from_git(&path))
        || events.iter().filter_map(Event::command).any(|it| it.is_check() && it.is_setback())
}

fn describe(session: &Session, events: &[Event], workspace: &Workspace) -> Vec<String> {
    let mut lines = vec![format!("{}. Transcript: {}", session.description(), session.file_name())];
    // The request that led to the work may have come before the handoff.
    let quotable = |events: &'_ [Event]| {
        events.iter().filter_map(Event::message).filter(|it| it.is_worth_quoting()).count()
    };
    let count = quotable(events).clamp(1, MAX_REQUESTS);
    let requests = session.messages().filter(|it| it.is_worth_quoting()).tail(count);
    lines.extend(requests.map(|message| quote_message(message, MAX_MESSAGE_CHARS)));

    lines.extend(describe_edits(events, workspace));
    lines.extend(
        summary::find_failures(events).last().map(|it| format!("Last failure: {}", it.describe())),
    );
    let last_run = events.iter().rev().find_map(Event::command).filter(|run| !run.has_ended());
    lines.extend(
        last_run.map(|run| {
            format!("No result was recorded for its last command, {}", quote_command(run))
        }),
    );
    let tasks = summary::describe_tasks(session, false).into_iter().take(MAX_TASKS);
    lines.extend(tasks.map(|task| format!("Open in its plan: {task}")));
    lines
}

fn describe_edits(events: &[Event], workspace: &Workspace) -> Option<String> {
    let repo = &workspace.repo;
    let edited = events.iter().flat_map(Event::changed_files).unique().collect_vec();
    let is_uncommitted = |path: &&RepoPath| {
        let is_new = repo.work_tree.exists(path) && !repo.is_in_git;
        is_new || repo.is_uncommitted(path)
    };
    let uncommitted =
        edited.iter().filter(is_uncommitted).map(|it| code_span(it.as_str())).collect_vec();
    match (edited.len(), uncommitted.len()) {
        (0, _) => None,
        (_, 0) => Some("None of its edits is left uncommitted.".to_owned()),
        _ => Some(format!(
            "Edited and still uncommitted: {}",
            join_truncated(uncommitted.iter(), MAX_FILES)
        )),
    }
}

/// Quotes the user's corrections. The first request is left out, because a summary keeps the task.
pub fn list_corrections(session: &Session) -> Vec<String> {
    let messages =
        session.messages().enumerate().filter(|(index, it)| *index > 0 || it.is_correction());
    summary::quote_messages(messages.map(|(_, message)| message), MAX_MESSAGE_CHARS)
}

//! Chooses the few things in a session that the next worker needs.

use std::cmp::Reverse;

use itertools::{Itertools, chain};

use super::quote::{quote_command, quote_failure, quote_message, verbatim};
use crate::{
    evidence::changed_code,
    transcript::{
        CheckKind, CommandRun, Event, Message, MessageKind, Outcome, Session, TaskStatus,
    },
    workspace::Workspace,
};

const MAX_MESSAGES: usize = 10;
/// Messages that are not corrections are quoted only up to this total.
const MAX_WITH_OTHER_MESSAGES: usize = 5;
const MAX_ATTEMPTS: usize = 5;
const MAX_TASKS: usize = 15;

/// Quotes the latest corrections, and other recent messages if there is room, oldest first.
pub fn quote_messages<'a>(
    messages: impl Iterator<Item = &'a Message>,
    limit: usize,
) -> Vec<String> {
    let worthy = messages.filter(|it| it.is_worth_quoting()).unique_by(|it| &it.text).enumerate();
    let priority = |message: &Message| match message.kind {
        _ if message.is_correction() => 0,
        MessageKind::Queued => 1,
        _ => 2,
    };
    let ranked = worthy.sorted_by_cached_key(|(index, it)| (priority(it), Reverse(*index)));
    let has_more = ranked.as_slice().get(MAX_MESSAGES).is_some_and(|(_, it)| priority(it) == 0);
    let has_room = |(rank, (_, message)): &(usize, (usize, &Message))| {
        *rank < if priority(message) < 2 { MAX_MESSAGES } else { MAX_WITH_OTHER_MESSAGES }
    };
    let chosen = ranked.enumerate().take_while(has_room).map(|(_, it)| it);
    let quotes = chosen.sorted_by_key(|(index, _)| *index).map(|(_, it)| quote_message(it, limit));
    let remark = "Earlier corrections are left out here. `handoff session` lists them all.";
    chain(has_more.then(|| remark.to_owned()), quotes).collect()
}

/// The failed runs of one command.
pub struct Failure<'a> {
    last: &'a CommandRun,
    position: usize,
    count: usize,
    is_resolved: bool,
}

impl Failure<'_> {
    pub fn describe(&self) -> String {
        let times = if self.count > 1 { format!(" {} times", self.count) } else { String::new() };
        let sequel = if self.is_resolved { ", and a later run passed" } else { "" };
        format!("{} failed{times}{sequel}{}", quote_command(self.last), quote_failure(self.last))
    }
}

/// Returns the commands that failed, in the order of their last failures.
pub fn find_failures(events: &[Event]) -> Vec<Failure<'_>> {
    let runs = events.iter().filter_map(Event::command).collect_vec();
    let failed = runs.iter().enumerate().filter(|(_, it)| it.is_setback());
    let groups = failed.into_group_map_by(|(_, run)| run.essence()).into_values();
    let latest = groups.filter_map(|group| Some((*group.last()?, group.len())));
    let latest = latest.sorted_by_key(|((position, _), _)| Reverse(*position)).take(100).rev();
    let to_failure = |((position, last), count): ((usize, &&'_ CommandRun), usize)| {
        let is_resolved = runs[position..].iter().any(|later| later.resolves(last));
        Failure { last: runs[position], position, count, is_resolved }
    };
    latest.map(to_failure).collect()
}

/// Describes the failures that matter most: those of tests and builds, and those that still stand.
pub fn describe_attempts(session: &Session) -> Vec<String> {
    let mut failures = find_failures(&session.events);
    // A script that was typed inline cannot be quoted in a line.
    failures.retain(|it| it.last.is_check() || !it.last.essence().contains('\n'));
    failures.sort_by_key(|it| (!it.last.is_check(), it.is_resolved, Reverse(it.position)));
    let cause = |it: &Failure| it.last.failure_lines.first().unwrap_or(&it.last.command).clone();
    let chosen = failures.into_iter().unique_by(cause).take(MAX_ATTEMPTS);
    chosen.sorted_by_key(|it| it.position).map(|it| it.describe()).collect()
}

/// Returns the command and the result of the last test run or build.
pub fn describe_last_run(
    session: &Session,
    kind: CheckKind,
    workspace: &Workspace,
) -> Option<(String, String)> {
    let (run, later) = session.runs(kind).next()?;
    let result = match run.outcome_of(kind)? {
        Outcome::Passed => "passed",
        Outcome::Failed => "failed",
        Outcome::Unknown if run.has_ended() => "did not show its result",
        Outcome::Unknown => "had not finished",
    };
    let is_outdated = changed_code(later, workspace).next().is_some();
    let remark = if is_outdated { ", and code was edited after it" } else { "" };
    Some((quote_command(run), format!("{result}{remark}")))
}

pub fn describe_tasks(session: &Session, are_done: bool) -> Vec<String> {
    let tasks = session.plan.iter().filter(|it| (it.status == TaskStatus::Completed) == are_done);
    tasks
        .take(if are_done { usize::MAX } else { MAX_TASKS })
        .map(|task| verbatim(&task.text, 200))
        .collect()
}

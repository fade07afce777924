//! Compares one claim with the runs of the tests or the build in a session.

use super::claims::Claim;
use crate::{
    code::filter::is_test,
    evidence::changed_code,
    model::Level,
    text::{markup::code_span, path::RepoPath, phrase::truncate, regex},
    transcript::{CheckKind, CommandRun, Event, EventKind, Outcome, Session},
    workspace::Workspace,
};

/// A run, with the events after it.
type Run<'a> = (&'a CommandRun, &'a [Event]);

struct Judge<'a> {
    claim: &'a Claim<'a>,
    workspace: &'a Workspace,
}

/// Returns the level and the reason of the finding, or `None` if the session supports the claim.
/// `admits_failure` says that the handoff leaves some failing tests out of the claim.
pub fn judge(
    claim: &Claim,
    admits_failure: bool,
    session: &Session,
    workspace: &Workspace,
) -> Option<(Level, String)> {
    let judge = Judge { claim, workspace };
    let noun = if claim.kind == CheckKind::Tests { "test run" } else { "build" };
    let runs = judge.relevant_runs(session);
    let mut hidden_result = None;
    for &(run, later) in &runs {
        let command = quote(run.essence());
        let reason = match (run.outcome_of(claim.kind)?, judge.last_edit(later)) {
            (Outcome::Passed, None) => {
                let suite = quote(judge.failed_suite(&runs).filter(|_| !admits_failure)?.essence());
                return Some((
                    Level::Hint,
                    format!("{suite} failed, and only some of the tests were run again"),
                ));
            }
            (Outcome::Unknown, None) if run.has_ended() => {
                hidden_result.get_or_insert(command);
                continue;
            }
            _ if hidden_result.is_some() => break,
            (Outcome::Failed, _) if admits_failure || judge.is_about_other_run(run, &runs) => {
                return None;
            }
            (Outcome::Failed, _) => {
                let line = run.failure_lines.first().map(|it| format!(" with {}", quote(it)));
                format!("the session's last {noun}, {command}, failed{}", line.unwrap_or_default())
            }
            (_, Some(path)) => {
                format!("{} was edited after the last {noun}, {command}", code_span(path.as_str()))
            }
            (Outcome::Unknown, None) => {
                format!("the session's last {noun}, {command}, had not finished")
            }
        };
        return Some((judge.level(later, judge.has(run, Outcome::Failed))?, reason));
    }
    Some(match hidden_result {
        Some(command) => (
            Level::Hint,
            format!("the output of the last {noun}, {command}, does not show its result"),
        ),
        None => (judge.level(&session.events, false)?, format!("the session has no {noun}")),
    })
}

impl Judge<'_> {
    fn has(&self, run: &CommandRun, outcome: Outcome) -> bool {
        run.outcome_of(self.claim.kind) == Some(outcome)
    }

    /// Returns the runs that bear on the claim, the latest first.
    fn relevant_runs<'a>(&self, session: &'a Session) -> Vec<Run<'a>> {
        let mut runs: Vec<_> = session.runs(self.claim.kind).collect();
        runs.retain(|(run, later)| {
            !self.has(run, Outcome::Failed) || !tests_other_code(run, later)
        });
        // If the claim names a command, other commands cannot refute it. They can support it,
        // unless that command failed on the code as it is now.
        let is_named =
            |run: &CommandRun| self.claim.command.is_some_and(|it| run.command.contains(it));
        if let Some(&(named, later)) = runs.iter().find(|(run, _)| is_named(run)) {
            let is_refuted = self.has(named, Outcome::Failed) && self.last_edit(later).is_none();
            runs.retain(|(run, _)| is_named(run) || !is_refuted && self.has(run, Outcome::Passed));
        }
        runs
    }

    /// Returns the last file that `events` changed and that the claim depends on.
    fn last_edit(&self, events: &[Event]) -> Option<RepoPath> {
        let matters = |path: &RepoPath| self.claim.kind == CheckKind::Tests || !is_test(path);
        changed_code(events, self.workspace).filter(matters).last()
    }

    /// Returns the last run of a whole suite if that failed, and the claim is about all tests.
    fn failed_suite<'a>(&self, runs: &[Run<'a>]) -> Option<&'a CommandRun> {
        let mut whole = runs
            .iter()
            .map(|it| it.0)
            .filter(|it| it.runs_all_tests() || it.may_include(CheckKind::Tests));
        let is_general = self.claim.is_general && self.claim.kind == CheckKind::Tests;
        whole.next().filter(|run| is_general && self.has(run, Outcome::Failed))
    }

    /// Returns whether the claim is about another command than the one that `failed`, which passed
    /// on the code as it is now. It may count that command's tests, or be about a build that stands
    /// although the tests do not compile.
    fn is_about_other_run(&self, failed: &CommandRun, runs: &[Run]) -> bool {
        let may_be = match self.claim.kind {
            CheckKind::Tests => self.claim.is_counted,
            CheckKind::Build => failed.outcome_of(CheckKind::Tests).is_some(),
        };
        let stands = |(run, later): &Run| {
            self.has(run, Outcome::Passed)
                && run.essence() != failed.essence()
                && self.last_edit(later).is_none()
        };
        may_be && runs.iter().any(stands)
    }

    /// Returns the level for a claim that no run supports, given the `events` after the last run.
    /// If a command after the last edit probably included a run, there is nothing to report, unless
    /// the last visible run `has_failed`.
    fn level(&self, events: &[Event], has_failed: bool) -> Option<Level> {
        let is_edit = |event: &&Event| self.last_edit(std::slice::from_ref(*event)).is_some();
        let recent = || events.iter().rev().take_while(|event| !is_edit(event));
        let may_include_run =
            |run: &CommandRun| run.outcome != Outcome::Failed && run.may_include(self.claim.kind);
        if recent().filter_map(Event::command).any(may_include_run) {
            return has_failed.then_some(Level::Hint);
        }
        // The last edit may have been temporary, and a subagent can go on working during edits.
        let may_undo = |run: &CommandRun| {
            !has_failed && regex!(r"git (?:checkout --|restore) ").is_match(&run.command)
        };
        let is_doubtful = recent()
            .any(|it| matches!(it.kind, EventKind::Gap) || it.command().is_some_and(may_undo))
            || events.iter().any(|event| matches!(event.kind, EventKind::Delegation));
        Some(if is_doubtful { Level::Hint } else { Level::Warning })
    }
}

/// Returns whether a run was made outside the repository, or with the session's changes stashed.
fn tests_other_code(run: &CommandRun, later: &[Event]) -> bool {
    let stashes =
        later.iter().filter_map(Event::command).find(|it| it.command.contains("git stash"));
    regex!(r"^cd [/~]|git stash(?: -u| push)? *(?:&&|;)").is_match(&run.command)
        || stashes.is_some_and(|it| it.command.starts_with("git stash pop"))
}

fn quote(text: &str) -> String {
    code_span(&truncate(text, 110))
}

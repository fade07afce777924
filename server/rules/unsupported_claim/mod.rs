//! Reports claims that the tests or the build pass, if the author's session does not bear them out.

mod claims;
#[cfg(test)]
mod tests;

use self::claims::{Claim, find_claims};
use super::{Rule, RuleContext, RuleInput};
use crate::{
    code::filter::is_test,
    evidence::{changed_code, last_written},
    model::{Finding, Handoff, Level},
    text::{markup::code_span, path::RepoPath, phrase::truncate, regex},
    transcript::{CheckKind, CommandRun, Event, EventKind, Outcome, Session},
    workspace::Entry,
};

pub static RULE: Rule = Rule {
    name: "unsupported-claim",
    level: Level::Warning,
    input: RuleInput::Workspace,
    summary: "The handoff says that the tests or the build pass, but the session does not show that.",
    explanation: "\
The rule runs only with a session: in `handoff check --session`, and in the hook when an agent writes
a handoff. It reports a sentence such as \"All tests pass\" if the session's last run failed or had
not finished, if there was no run, or if code was edited after the run. A claim about all tests is
also reported if the whole suite failed, and only part of it was run again.

The level is info if the run's output was filtered so that its result is unknown. It is hint if the
tests may have run where the transcript cannot show it: in a subagent whose transcript is missing,
or in a task such as `make check` that printed no summary.

Goals, next steps, quotations, conditions and statements about CI are not claims. Only English is
read. Edits that a script or another program made are not seen.",
    check,
};

/// Returns whether the rule would have anything to check in this handoff.
pub fn has_claims(handoff: &Handoff) -> bool {
    !find_claims(handoff).claims.is_empty()
}

fn check(context: &RuleContext) -> Vec<Finding> {
    let handoff = context.handoff;
    let Some(session) = context.evidence.session(&handoff) else { return Vec::new() };
    if is_unrelated(handoff, session) {
        return Vec::new();
    }
    let found = find_claims(&handoff);
    let judge_claim = |claim: &Claim| {
        let (level, reason) = judge(
            claim,
            found.excuses_failure || found.admits_failure && !claim.is_general,
            session,
            handoff,
        )?;
        let (subject, what, advice) = match claim.kind {
            CheckKind::Tests => {
                ("tests", "the tests pass", "Run the tests, and write what they show")
            }
            CheckKind::Build => {
                ("build", "the build passes", "Run the build, and write what it shows")
            }
        };
        let finding = RULE.finding(&claim.location, subject).with_level(level);
        Some(finding.with_message(format!("The handoff says that {what}, but {reason}"), advice))
    };
    found.claims.iter().filter_map(judge_claim).collect()
}

/// Returns whether the handoff is older than a session that changed and ran nothing. Its claims
/// are then those of an earlier session.
fn is_unrelated(handoff: Entry, session: &Session) -> bool {
    let is_older = || match (last_written(handoff), session.start_time()) {
        (Some(written), Some(start)) => written < start.as_second(),
        _ => false,
    };
    changed_code(&session.events, handoff.workspace).next().is_none()
        && session.commands().all(|run| !run.is_check())
        && session.changed_files().all(|path| !handoff.contains_file(&path))
        && is_older()
}

/// Returns the level and the reason of the finding, or `None` if the session supports the claim.
/// `admits_failure` says that the handoff leaves some failing tests out of the claim.
fn judge(
    claim: &Claim,
    admits_failure: bool,
    session: &Session,
    handoff: Entry,
) -> Option<(Level, String)> {
    let noun = if claim.kind == CheckKind::Tests { "test run" } else { "build" };
    let mut runs: Vec<_> = session.runs(claim.kind).collect();
    runs.retain(|(run, later)| {
        run.outcome_of(claim.kind) != Some(Outcome::Failed) || !tests_other_code(run, later)
    });
    // If the claim names a command, other commands cannot refute it. They can renew its success.
    let is_named = |run: &CommandRun| claim.command.is_some_and(|it| run.command.contains(it));
    let has_passed = |run: &CommandRun| run.outcome_of(claim.kind) == Some(Outcome::Passed);
    if let Some(can_renew) = runs.iter().find(|it| is_named(it.0)).map(|it| has_passed(it.0)) {
        runs.retain(|(run, _)| is_named(run) || can_renew && has_passed(run));
    }
    let matters = |path: &RepoPath| claim.kind == CheckKind::Tests || !is_test(path);
    let last_edit = |events| changed_code(events, handoff.workspace).filter(matters).last();
    let doubt = |events: &[Event]| {
        if may_hide_a_run(events, handoff) { Level::Hint } else { Level::Warning }
    };
    let mut hidden_result = None;
    let has_standing_build = claim.kind == CheckKind::Build
        && runs.iter().any(|(run, later)| has_passed(run) && last_edit(later).is_none());
    let last_whole = runs.iter().map(|it| it.0).find(|run| run.runs_all_tests());
    let failed_suite = last_whole.filter(|run| {
        claim.is_general
            && claim.kind == CheckKind::Tests
            && run.outcome_of(claim.kind) == Some(Outcome::Failed)
    });
    for (run, later) in runs {
        let command = code_span(&truncate(run.essence(), 100));
        let found = match (run.outcome_of(claim.kind)?, last_edit(later)) {
            (Outcome::Passed, None) if run.may_include_checks() || admits_failure => return None,
            (Outcome::Passed, None) => {
                let suite = code_span(&truncate(failed_suite?.essence(), 100));
                format!("{suite} failed, and only some of the tests were run again")
            }
            (Outcome::Unknown, None) if run.has_ended => {
                hidden_result.get_or_insert(command);
                continue;
            }
            _ if hidden_result.is_some() => break,
            (Outcome::Failed, _) if admits_failure => return None,
            // Tests that do not compile leave a build that passed before them standing.
            (Outcome::Failed, _)
                if has_standing_build && run.outcome_of(CheckKind::Tests).is_some() =>
            {
                return None;
            }
            (Outcome::Failed, _) => {
                let line = run
                    .failure_lines
                    .first()
                    .map(|it| format!(" with {}", code_span(&truncate(it, 120))));
                format!("the session's last {noun}, {command}, failed{}", line.unwrap_or_default())
            }
            (_, Some(path)) => {
                format!("{} was edited after the last {noun}, {command}", code_span(path.as_str()))
            }
            (Outcome::Unknown, None) => {
                format!("the session's last {noun}, {command}, had not finished")
            }
        };
        return Some((doubt(later), found));
    }
    Some(match hidden_result {
        Some(command) => (
            Level::Info,
            format!("the output of the last {noun}, {command}, does not show its result"),
        ),
        None => (doubt(&session.events), format!("the session has no {noun}")),
    })
}

/// Returns whether a run was made outside the repository, or with the session's changes stashed.
fn tests_other_code(run: &CommandRun, later: &[Event]) -> bool {
    let stashes =
        later.iter().filter_map(Event::command).find(|it| it.command.contains("git stash"));
    regex!(r"^cd [/~]|git stash(?: -u| push)? *(?:&&|;)").is_match(&run.command)
        || stashes.is_some_and(|it| it.command.starts_with("git stash pop"))
}

/// Returns whether a run that the transcript does not show may have followed the last edit.
fn may_hide_a_run(events: &[Event], handoff: Entry) -> bool {
    let is_edit = |event: &&Event| {
        changed_code(std::slice::from_ref(*event), handoff.workspace).next().is_some()
    };
    events.iter().rev().take_while(|event| !is_edit(event)).any(|event| match &event.kind {
        EventKind::Command(run) => run.may_include_checks() && run.outcome != Outcome::Failed,
        kind => matches!(kind, EventKind::Gap),
    })
}

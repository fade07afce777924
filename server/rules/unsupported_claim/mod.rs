//! Reports claims that the tests or the build pass, if the author's session does not bear them out.

mod claims;
mod judge;
#[cfg(test)]
mod tests;

use self::{
    claims::{Claim, find_claims},
    judge::judge,
};
use super::{Rule, RuleContext, RuleInput};
use crate::{
    evidence::{changed_code, last_written},
    model::{Finding, Handoff, Level},
    transcript::{CheckKind, Session},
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
not finished, if there was no run, or if code was edited after the run.

The finding is only a hint where the session leaves doubt: the run's output was filtered so that its
result is unknown, only some tests were run again after the whole suite failed, or a subagent's
transcript is missing. A script, a git hook, a CI run or a task such as `make check` may include
the tests and the build, so after one of those only an earlier failure is reported, as a hint.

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
            handoff.workspace,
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

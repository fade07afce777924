//! Runs an action: plans it under the lock, makes its changes, and then has its effects.

use std::path::Path;

use anyhow::{Context, Result, anyhow};
use jiff::ZonedDateTime;

use super::{
    Project,
    dispatch::plan_action,
    encoding,
    outcome::{ActionResult, EffectResult, Outcome},
    redaction::Redactor,
    skipped::INTERRUPTED_NOTE,
};
use crate::{
    actions::{Action, ActionContext, Arguments, Plan, PlanError, PlanResult, select},
    edit::Journal,
    evidence::Evidence,
    model::{Level, SectionContent},
    repo::{MissingHistory, Repo},
    text::{limits, path::RepoPath},
    workspace::Entry,
};

/// `unsaved` are the files whose buffers in an editor differ from the disk.
pub fn run_action(
    root: &Path,
    action: Action,
    arguments: &Arguments,
    unsaved: &[RepoPath],
) -> Result<Outcome> {
    run(root, Some(action), arguments, unsaved, &|ctx| plan_action(action, ctx))
}

/// Finishes the changes of an action that was killed, and says so.
pub fn recover_interrupted(root: &Path) -> Result<Vec<String>> {
    let private = Repo::find_state_dir(root);
    if Journal::is_pending(&private) {
        Journal::lock(root, &private)?.recover()
    } else {
        Ok(Vec::new())
    }
}

/// For a plan that is no format's action.
pub fn run_planner(root: &Path, arguments: &Arguments, plan: &Planner) -> Result<Outcome> {
    run(root, None, arguments, &[], plan)
}

type Planner<'a> = dyn Fn(&ActionContext) -> PlanResult + 'a;

fn run(
    root: &Path,
    action: Option<Action>,
    arguments: &Arguments,
    unsaved: &[RepoPath],
    planner: &Planner,
) -> Result<Outcome> {
    let lock = || Journal::lock(root, &Repo::find_state_dir(root));
    let journal = (!action.is_some_and(Action::is_read_only)).then(lock).transpose()?;
    let writer = journal.as_ref().filter(|_| !arguments.dry_run);
    let mut notes = writer.map(Journal::recover).transpose()?.unwrap_or_default();
    if writer.is_none() && Journal::is_pending(&Repo::find_state_dir(root)) {
        notes.push(INTERRUPTED_NOTE.to_owned());
    }
    let answered =
        arguments.answers.get(select::QUESTION_ID).and_then(|path| RepoPath::default().join(path));
    let named: Vec<_> = [arguments.path.clone(), arguments.parent.clone(), answered]
        .into_iter()
        .flatten()
        .collect();
    let project = Project::open_strict(root, &named)?;
    if let Some(MissingHistory::Unreadable(error)) = &project.workspace.repo.missing_history {
        notes.push(format!(
            "git could not be read ({error}), so the branch and the commits are left out"
        ));
    }
    let ctx = ActionContext::new(&project.workspace, arguments, ZonedDateTime::now(), unsaved);
    let redactor = Redactor::new(project.workspace.entries().map(Entry::handoff));
    let mut plan = match planner(&ctx) {
        Ok(plan) => plan,
        Err(PlanError::NeedsAnswer(mut question)) => {
            redactor.redact_question(&mut question);
            return Ok(Outcome::Question(question));
        }
        Err(PlanError::Failed(error)) => return Err(error),
    };
    for change in &plan.changes {
        change.check_paths(root)?;
        if let Some(text) =
            change.new_text().filter(|_| plan.handoff.as_ref() == Some(change.path()))
        {
            limits::check_handoff(text).with_context(|| {
                format!("{} would be unreadable, so nothing was written", change.path())
            })?;
        }
        change.paths().try_for_each(|path| ctx.require_saved(path))?;
    }
    encoding::require_lossless(&project.workspace, &plan)?;
    notes.extend(ctx.into_notes());
    redactor.redact(&mut notes);
    notes.extend(redactor.redact_plan(action, &mut plan));
    writer.map(|journal| journal.commit(&plan.changes, plan.source.as_ref())).transpose()?;
    // A commit hook may run an action too.
    drop(journal);

    let (self_check, first_prompt) = self_check(&project, &plan).unzip();
    let Plan {
        changes,
        effects,
        report,
        handoff,
        details,
        rerun: sequel,
        rerun_on_failure: sequel_on_failure,
        is_incomplete,
        ..
    } = plan;
    let mut has_failed = false;
    // What follows a failed commit would push, or speak of, work that is not there.
    let effects = effects.into_iter().map_while(|effect| {
        let outcome =
            (!has_failed).then(|| if arguments.dry_run { Ok(()) } else { effect.run(root) })?;
        has_failed = outcome.is_err() && effect.is_essential();
        // A hook or a remote may repeat a credential in its refusal.
        let mut failure = outcome.err().map(|error| format!("{error:#}"));
        redactor.redact(&mut failure);
        Some(EffectResult { effect, error: failure })
    });
    let report = report + &self_check.map_or(String::new(), |lines| format!("\n{lines}"));
    let done = ActionResult {
        report,
        notes,
        handoff,
        details,
        first_prompt_line: first_prompt,
        changes,
        effects: effects.collect(),
        is_dry_run: arguments.dry_run,
        is_incomplete,
    };
    let sequel = if done.has_failed_effect() { sequel_on_failure } else { sequel };
    match sequel.filter(|_| !arguments.dry_run) {
        None => Ok(Outcome::Done(done)),
        Some(sequel) => match run(root, action, &sequel, unsaved, planner)? {
            Outcome::Done(rest) => Ok(Outcome::Done(done.merge(rest))),
            Outcome::Question(question) => Err(anyhow!("{}", question.text)),
        },
    }
}

/// What the rules that need no history say of a new handoff, and the line of its first prompt.
fn self_check(project: &Project, plan: &Plan) -> Option<(String, usize)> {
    let (path, text) = plan.new_handoff()?;
    let written = plan
        .changes
        .iter()
        .filter_map(|change| Some((change.path().clone(), change.new_text()?.into())));
    let after = project.with_buffers(&written.collect());
    let handoff = after.workspace.entry_for(path)?;
    let findings = super::run_rules(handoff, true, &Evidence::default());
    let passes = findings.iter().all(|finding| finding.level < Level::Warning);
    let verdict = if passes { "passed" } else { "not passed yet" };
    let lines: String = findings
        .iter()
        .map(|finding| format!("\n  {}[{}]: {}", finding.level, finding.rule, finding.message()))
        .collect();

    let prompted = handoff
        .sections
        .iter()
        .find(|section| section.content == SectionContent::Placeholder && section.spec.is_some());
    let comment = prompted.and_then(|section| {
        handoff.main_document().outline.comments_from(section.body.span.start).first()
    });
    let offset = comment.map_or(0, |comment| comment.start).min(text.len());
    Some((format!("Self-check: {verdict}{lines}"), handoff.main_document().lines.line_of(offset)))
}

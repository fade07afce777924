//! Runs an action: plans it under the repository's lock, writes its changes through the journal,
//! and then runs its side effects.

use std::{fs::File, path::Path};

use anyhow::{Error, Result, anyhow};
use itertools::{Itertools, chain};

use super::{
    ActionResult, Outcome, Project, dispatch::plan_action, outcome::EffectResult,
    redaction::Redactor, self_check::self_check, skipped::INTERRUPTED_NOTE, validation::validate,
};
use crate::{
    actions::{
        ActionContext, Answers, Effect, Frontend, Plan, PlanError, PlanResult, Request, select,
    },
    edit::{Change, Journal, lock_folder},
    git::worktrees,
    repo::{MissingHistory, Repo},
    text::path::RepoPath,
    workspace::{Entry, Workspace},
};

/// Runs a request whose paths are already relative to `root`. `answers` are added to those in the
/// request.
pub fn run_action(
    root: &Path,
    request: &Request,
    answers: &Answers,
    frontend: Frontend,
) -> Result<Outcome> {
    let _span = tracing::info_span!("action", name = request.action().name()).entered();
    let options = request.write_options();
    let answers: Answers = chain(options.output.answers, answers.clone()).collect();
    let answered = answers.get(select::QUESTION_ID).and_then(|path| RepoPath::default().join(path));
    let named_files = chain!(request.path(), request.parent(), answered).collect();
    let is_read_only = request.action().is_read_only();
    let runner = Runner { root, named_files, is_read_only, is_dry_run: options.dry_run };

    // A plan may name one request to run next if its effects succeed, and one if they fail.
    let (mut on_success, mut on_failure) = (None, None);
    let outcome = runner.run(|workspace, notes| {
        let ctx = ActionContext::new(workspace, request, &answers, frontend);
        ctx.load_session()?;
        let mut plan = plan_action(&ctx)?;
        plan.session = ctx.session().cloned();
        for path in plan.changes.iter().flat_map(Change::paths) {
            ctx.require_saved(path)?;
        }
        notes.extend(ctx.into_notes());
        (on_success, on_failure) = (plan.rerun.take(), plan.rerun_on_failure.take());
        Ok(plan)
    })?;
    let Outcome::Done(result) = outcome else { return Ok(outcome) };
    let rerun = if result.has_failed_effect() { on_failure } else { on_success };
    let (Some(rerun), false) = (rerun, options.dry_run) else { return Ok(Outcome::Done(result)) };
    let error = match run_action(root, &rerun, &Answers::new(), frontend) {
        Ok(Outcome::Done(rest)) => return Ok(Outcome::Done(result.merge(rest))),
        Ok(Outcome::Question(question)) => anyhow!(question.text),
        Err(error) => error,
    };
    Err(add_note(error, &result.notes.join("; ")))
}

/// Puts `note` before the message of `error`, because an error has no other place for notes.
fn add_note(error: Error, note: &str) -> Error {
    if note.is_empty() { error } else { error.context(format!("{note}; then this action failed")) }
}

/// Finishes the changes of an action that was killed, and returns notes for the user.
pub fn recover_interrupted(root: &Path) -> Result<Vec<String>> {
    let state_dir = &Repo::find_state_dir(root);
    if !Journal::is_pending(state_dir) {
        return Ok(Vec::new());
    }
    Journal::lock(root, state_dir)?.recover()
}

/// Opens a repository, makes a plan and applies it.
pub struct Runner<'a> {
    pub root: &'a Path,
    /// Files to read as handoffs, even if they are not in a usual location.
    pub named_files: Vec<RepoPath>,
    /// A read-only run does not take the repository's lock.
    pub is_read_only: bool,
    pub is_dry_run: bool,
}

impl Runner<'_> {
    /// Applies the plan that `planner` returns. The planner may also add notes for the user.
    pub fn run(
        &self,
        planner: impl FnOnce(&Workspace, &mut Vec<String>) -> PlanResult,
    ) -> Result<Outcome> {
        let state_dir = &Repo::find_state_dir(self.root);
        let lock =
            if self.is_read_only { None } else { Some(Journal::lock(self.root, state_dir)?) };
        // Worktrees share the claims, and must not choose the same name for a new handoff.
        let shared = worktrees::common_dir(self.root).filter(|_| lock.is_some());
        let shared =
            shared.map(|it| lock_folder(&it, &it.join(".handoff-shared-lock"))).transpose()?;
        let lock = lock.map(|journal| (journal, shared));
        let mut notes = match &lock {
            Some((journal, _)) if !self.is_dry_run => journal.recover()?,
            _ if Journal::was_interrupted(self.root, state_dir) => vec![INTERRUPTED_NOTE.into()],
            _ => Vec::new(),
        };
        // Recovering an interrupted action changes files only once, so report it even on an error.
        let recovery = notes.join("; ");
        let project = Project::open_strict(self.root, &self.named_files);
        let project = project.map_err(|error| add_note(error, &recovery))?;
        if let Some(MissingHistory::Unreadable(error)) = &project.workspace.repo.missing_history {
            notes.push(format!(
                "git could not be read ({error}), so the branch and the commits are left out"
            ));
        }
        let redactor = Redactor::new(project.workspace.entries().map(Entry::handoff));
        let plan = planner(&project.workspace, &mut notes);
        let outcome = match plan
            .and_then(|plan| Ok(self.apply(&project, &redactor, lock, plan, notes)?))
        {
            Ok(result) => Ok(Outcome::Done(result)),
            Err(PlanError::NeedsAnswer(mut question)) => {
                if !recovery.is_empty() {
                    question.text.insert_str(0, &format!("Note: {recovery}.\n"));
                }
                redactor.redact_question(&mut question);
                Ok(Outcome::Question(question))
            }
            Err(PlanError::Failed(error)) => Err(redactor.redact_error(add_note(error, &recovery))),
        };
        project.close();
        outcome
    }

    /// Validates and redacts `plan`, writes its changes, and runs its effects.
    fn apply(
        &self,
        project: &Project,
        redactor: &Redactor,
        lock: Option<(Journal, Option<File>)>,
        mut plan: Plan,
        mut notes: Vec<String>,
    ) -> Result<ActionResult> {
        validate(&project.workspace, &plan)?;
        redactor.redact(&mut notes);
        notes.extend(redactor.redact_plan(&mut plan));
        // This drops the lock before the effects run, because a git hook may run `handoff` again.
        if let Some((journal, _shared)) = lock
            && !self.is_dry_run
        {
            journal.commit(&plan.changes, plan.source.as_ref())?;
            if let Some(Err(error)) = plan.claims.as_ref().map(|claims| claims.write(self.root)) {
                notes.push(format!("other workers cannot see who holds the handoff: {error:#}"));
            }
        }
        let (self_check, first_prompt) = self_check(project, &plan).unzip();
        Ok(ActionResult {
            effects: self.run_effects(plan.effects, redactor),
            report: chain([plan.report], self_check).join("\n"),
            notes,
            session: plan.session,
            handoff: plan.handoff,
            details: plan.details,
            selection: first_prompt.or(plan.selection),
            changes: plan.changes,
            is_dry_run: self.is_dry_run,
            is_declined: plan.is_declined,
            is_incomplete: plan.is_incomplete,
        })
    }

    fn run_effects(&self, effects: Vec<Effect>, redactor: &Redactor) -> Vec<EffectResult> {
        let mut results = Vec::new();
        for effect in effects {
            let outcome = if self.is_dry_run { Ok(()) } else { effect.run(self.root) };
            // A hook or a remote may repeat a credential in its error message.
            let mut error = outcome.err().map(|error| format!("{error:#}"));
            redactor.redact(&mut error);
            results.push(EffectResult { effect, error });
            // Stop if a commit or push failed, because the later effects depend on it.
            if results.last().is_some_and(EffectResult::is_fatal) {
                break;
            }
        }
        results
    }
}

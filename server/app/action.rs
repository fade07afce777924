//! Runs an action: plans it under the repository's lock, writes its changes through the journal,
//! and then runs its side effects.

use std::path::Path;

use anyhow::{Context, Result, bail};
use itertools::chain;

use super::{
    Project,
    dispatch::plan_action,
    encoding,
    outcome::{ActionResult, EffectResult, Outcome},
    redaction::Redactor,
    skipped::INTERRUPTED_NOTE,
};
use crate::{
    actions::{ActionContext, Answers, Effect, Plan, PlanError, Request, select},
    edit::Journal,
    evidence::Evidence,
    model::{Level, SectionContent},
    repo::{MissingHistory, Repo},
    text::{limits, path::RepoPath},
    workspace::{Entry, Workspace},
};

/// Runs a request whose paths are resolved. `answers` are added to those in the request, and
/// `unsaved` are the files whose buffers in an editor differ from the disk.
pub fn run_action(
    root: &Path,
    request: &Request,
    answers: &Answers,
    unsaved: &[RepoPath],
) -> Result<Outcome> {
    let _span = tracing::info_span!("action", name = request.action().name()).entered();
    let options = request.write_options();
    let answers: Answers = chain(options.output.answers, answers.clone()).collect();
    let answered = answers.get(select::QUESTION_ID).and_then(|path| RepoPath::default().join(path));
    let named: Vec<_> = chain!(request.path(), request.parent(), answered).collect();
    let lock = if request.action().is_read_only() { None } else { Some(lock(root)?) };
    let mut runner = Runner::open(root, lock, options.dry_run, &named)?;

    let ctx = ActionContext::new(&runner.project.workspace, request, &answers, unsaved);
    let mut plan = match plan_action(&ctx) {
        Ok(plan) => plan,
        Err(PlanError::NeedsAnswer(mut question)) => {
            redactor(&runner.project).redact_question(&mut question);
            return Ok(Outcome::Question(question));
        }
        Err(PlanError::Failed(error)) => return Err(error),
    };
    plan.changes.iter().flat_map(|it| it.paths()).try_for_each(|path| ctx.require_saved(path))?;
    runner.notes.extend(ctx.into_notes());
    let (rerun, rerun_on_failure) = (plan.rerun.take(), plan.rerun_on_failure.take());
    let result = runner.apply(plan)?;

    let rerun = if result.has_failed_effect() { rerun_on_failure } else { rerun };
    match rerun {
        Some(rerun) if !options.dry_run => {
            match run_action(root, &rerun, &Answers::new(), unsaved)? {
                Outcome::Done(rest) => Ok(Outcome::Done(result.merge(rest))),
                Outcome::Question(question) => bail!("{}", question.text),
            }
        }
        _ => Ok(Outcome::Done(result)),
    }
}

/// Applies a plan that belongs to no format, such as that of `init`. The planner may add notes.
pub fn run_planner(
    root: &Path,
    is_dry_run: bool,
    planner: impl FnOnce(&Workspace, &mut Vec<String>) -> Result<Plan>,
) -> Result<Outcome> {
    let mut runner = Runner::open(root, Some(lock(root)?), is_dry_run, &[])?;
    let plan = planner(&runner.project.workspace, &mut runner.notes)?;
    runner.apply(plan).map(Outcome::Done)
}

/// Finishes the changes of an action that was killed, and returns notes that say so.
pub fn recover_interrupted(root: &Path) -> Result<Vec<String>> {
    if !Journal::is_pending(&Repo::find_state_dir(root)) {
        return Ok(Vec::new());
    }
    lock(root)?.recover()
}

fn lock(root: &Path) -> Result<Journal> {
    Journal::lock(root, &Repo::find_state_dir(root))
}

fn redactor(project: &Project) -> Redactor<'_> {
    Redactor::new(project.workspace.entries().map(Entry::handoff))
}

/// The state of one run, from opening the repository to applying the plan.
struct Runner {
    /// Holds the repository's lock. A read-only action has none.
    journal: Option<Journal>,
    is_dry_run: bool,
    project: Project,
    notes: Vec<String>,
}

impl Runner {
    fn open(
        root: &Path,
        journal: Option<Journal>,
        is_dry_run: bool,
        named: &[RepoPath],
    ) -> Result<Self> {
        let mut notes = match &journal {
            Some(journal) if !is_dry_run => journal.recover()?,
            _ if Journal::is_pending(&Repo::find_state_dir(root)) => vec![INTERRUPTED_NOTE.into()],
            _ => Vec::new(),
        };
        let project = Project::open_strict(root, named)?;
        if let Some(MissingHistory::Unreadable(error)) = &project.workspace.repo.missing_history {
            notes.push(format!(
                "git could not be read ({error}), so the branch and the commits are left out"
            ));
        }
        Ok(Self { journal, is_dry_run, project, notes })
    }

    fn apply(mut self, mut plan: Plan) -> Result<ActionResult> {
        validate(&self.project.workspace, &plan)?;
        let redactor = redactor(&self.project);
        redactor.redact(&mut self.notes);
        self.notes.extend(redactor.redact_plan(&mut plan));
        // Taking the journal releases the lock before the effects: a commit hook may run an action.
        if let Some(journal) = self.journal.take()
            && !self.is_dry_run
        {
            journal.commit(&plan.changes, plan.source.as_ref())?;
        }
        let (self_check, first_prompt_line) = self_check(&self.project, &plan).unzip();
        Ok(ActionResult {
            effects: self.run_effects(plan.effects),
            report: plan.report + &self_check.map_or(String::new(), |lines| format!("\n{lines}")),
            notes: self.notes,
            handoff: plan.handoff,
            details: plan.details,
            first_prompt_line,
            changes: plan.changes,
            is_dry_run: self.is_dry_run,
            is_incomplete: plan.is_incomplete,
        })
    }

    fn run_effects(&self, effects: Vec<Effect>) -> Vec<EffectResult> {
        let mut results = Vec::new();
        for effect in effects {
            let root = &self.project.workspace.repo.root;
            let outcome = if self.is_dry_run { Ok(()) } else { effect.run(root) };
            // Effects after a failed commit would push, or refer to, work that was not committed.
            let must_stop = outcome.is_err() && effect.is_essential();
            // A hook or a remote may repeat a credential in its error message.
            let mut error = outcome.err().map(|error| format!("{error:#}"));
            redactor(&self.project).redact(&mut error);
            results.push(EffectResult { effect, error });
            if must_stop {
                break;
            }
        }
        results
    }
}

/// Refuses a plan that would leave the repository, lose text, or write an unreadable handoff.
fn validate(workspace: &Workspace, plan: &Plan) -> Result<()> {
    for change in &plan.changes {
        let path = change.path();
        change.check_paths(&workspace.repo.root)?;
        if let Some(text) = change.new_text()
            && plan.handoff.as_ref() == Some(path)
        {
            limits::check_handoff(text)
                .with_context(|| format!("{path} would be unreadable, so nothing was written"))?;
        }
    }
    encoding::require_lossless(workspace, plan)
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

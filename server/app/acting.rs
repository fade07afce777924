//! Runs an action: plans it under the lock, makes its changes, and then has its effects.

use std::path::Path;

use anyhow::{Context, Result, anyhow};
use jiff::ZonedDateTime;

use super::{
    Project,
    dispatch::plan,
    encoding,
    outcome::{Done, Had, Outcome},
    redaction::Redactor,
    skipped::INTERRUPTED,
};
use crate::{
    actions::{Action, Arguments, Plan, Planned, Situation, Stop, choosing},
    edit::Journal,
    evidence::Evidence,
    model::{Content, Level},
    repo::{Gap, Repo},
    text::{limits, path::RepoPath},
    workspace::Entry,
};

/// `unsaved` are the files whose buffers in an editor differ from the disk.
pub fn act(
    root: &Path,
    action: Action,
    arguments: &Arguments,
    unsaved: &[RepoPath],
) -> Result<Outcome> {
    run(root, Some(action), arguments, unsaved, &|situation| plan(action, situation))
}

/// Finishes the changes of an action that was killed, and says so.
pub fn finish_interrupted(root: &Path) -> Result<Vec<String>> {
    let private = Repo::private_folder_of(root);
    if Journal::is_open(&private) {
        Journal::lock(root, &private)?.recover()
    } else {
        Ok(Vec::new())
    }
}

/// For a plan that is no format's action.
pub fn carry_out(root: &Path, arguments: &Arguments, plan: &Planner) -> Result<Outcome> {
    run(root, None, arguments, &[], plan)
}

type Planner<'a> = dyn Fn(&Situation) -> Planned + 'a;

fn run(
    root: &Path,
    action: Option<Action>,
    arguments: &Arguments,
    unsaved: &[RepoPath],
    planner: &Planner,
) -> Result<Outcome> {
    let lock = || Journal::lock(root, &Repo::private_folder_of(root));
    let journal = (!action.is_some_and(Action::only_reads)).then(lock).transpose()?;
    let writer = journal.as_ref().filter(|_| !arguments.dry_run);
    let mut notes = writer.map(Journal::recover).transpose()?.unwrap_or_default();
    if writer.is_none() && Journal::is_open(&Repo::private_folder_of(root)) {
        notes.push(INTERRUPTED.to_owned());
    }
    let answered =
        arguments.answers.get(choosing::QUESTION).and_then(|path| RepoPath::default().join(path));
    let named: Vec<_> = [arguments.path.clone(), arguments.parent.clone(), answered]
        .into_iter()
        .flatten()
        .collect();
    let project = Project::open_sound(root, &named)?;
    if let Some(Gap::Unreadable(error)) = &project.workspace.repo.gap {
        notes.push(format!(
            "git could not be read ({error}), so the branch and the commits are left out"
        ));
    }
    let situation = Situation::new(&project.workspace, arguments, ZonedDateTime::now(), unsaved);
    let redactor = Redactor::new(project.workspace.entries().map(Entry::handoff));
    let mut plan = match planner(&situation) {
        Ok(plan) => plan,
        Err(Stop::Ask(mut question)) => {
            redactor.redact_question(&mut question);
            return Ok(Outcome::Question(question));
        }
        Err(Stop::Refuse(error)) => return Err(error),
    };
    for change in &plan.changes {
        change.check_place(root)?;
        if let Some(text) =
            change.new_text().filter(|_| plan.handoff.as_ref() == Some(change.path()))
        {
            limits::of_handoff(text).with_context(|| {
                format!("{} would be unreadable, so nothing was written", change.path())
            })?;
        }
        change.paths().try_for_each(|path| situation.require_saved(path))?;
    }
    encoding::require_intact(&project.workspace, &plan)?;
    notes.extend(situation.into_notes());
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
        sequel,
        sequel_on_failure,
        is_incomplete,
        ..
    } = plan;
    let mut has_failed = false;
    // What follows a failed commit would push, or speak of, work that is not there.
    let effects = effects.into_iter().map_while(|effect| {
        let outcome =
            (!has_failed).then(|| if arguments.dry_run { Ok(()) } else { effect.have(root) })?;
        has_failed = outcome.is_err() && effect.is_essential();
        // A hook or a remote may repeat a credential in its refusal.
        let mut failure = outcome.err().map(|error| format!("{error:#}"));
        redactor.redact(&mut failure);
        Some(Had { effect, failure })
    });
    let report = report + &self_check.map_or(String::new(), |lines| format!("\n{lines}"));
    let done = Done {
        report,
        notes,
        handoff,
        details,
        first_prompt,
        changes,
        effects: effects.collect(),
        is_dry_run: arguments.dry_run,
        is_incomplete,
    };
    let sequel = if done.has_failed_effect() { sequel_on_failure } else { sequel };
    match sequel.filter(|_| !arguments.dry_run) {
        None => Ok(Outcome::Done(done)),
        Some(sequel) => match run(root, action, &sequel, unsaved, planner)? {
            Outcome::Done(rest) => Ok(Outcome::Done(done.followed_by(rest))),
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
    let handoff = after.workspace.owner(path)?;
    let findings = super::findings(handoff, true, &Evidence::default());
    let passes = findings.iter().all(|finding| finding.level < Level::Warning);
    let verdict = if passes { "passed" } else { "not passed yet" };
    let lines: String = findings
        .iter()
        .map(|finding| format!("\n  {}[{}]: {}", finding.level, finding.rule, finding.message()))
        .collect();

    let prompted = handoff
        .sections
        .iter()
        .find(|section| section.content == Content::Prompt && section.spec.is_some());
    let comment = prompted
        .and_then(|section| handoff.first().outline.comments_from(section.body.span.start).first());
    let offset = comment.map_or(0, |comment| comment.start).min(text.len());
    Some((format!("Self-check: {verdict}{lines}"), handoff.first().lines.index_of(offset)))
}

//! Transition 6: the end of a build, and the offer to commit what it changed.

use anyhow::Result;

use super::{
    super::{
        briefs::Outputs,
        outputs::Report,
        stage::{Stage, Status},
        state::Context,
    },
    Sitting,
    advance::arrive,
};
use crate::{
    actions::{Effect, Plan, Planned, Question, Stop},
    text::{
        path::RepoPath,
        phrase::{counted, printable, shortened, some_of},
    },
};

const QUESTION: &str = "commit";

fn routing(context: &Context) -> String {
    format!(
        "Workflow cycle complete for {}. Run `/intuition-start` to see your project status and decide what's next.",
        context.display_name
    )
}

pub fn complete(sitting: Sitting, context: &Context, outputs: &Outputs) -> Planned {
    let effects = offer(&sitting, context, outputs)?;
    let plan = arrive(
        sitting,
        outputs,
        context.clone(),
        Stage::Build,
        Status::Complete,
        &routing(context),
    )?;
    Ok(Plan { effects, ..plan })
}

/// The offer stands for as long as it is answered, so that a commit or a push that failed can be
/// tried again.
pub fn again(mut sitting: Sitting, context: &Context, outputs: &Outputs) -> Planned {
    let is_answered = sitting.situation.arguments.answers.contains_key(QUESTION);
    let effects = if is_answered { offer(&sitting, context, outputs)? } else { Vec::new() };
    let (files, _) = files(&sitting, context, &Report::read(&sitting.desk, context)?)?;
    if !is_answered && !files.is_empty() {
        sitting.lines.push(format!(
            "Git lacks the changes to {} of the build report; `--answer commit=commit` or `commit=push` takes them.",
            counted(files.len(), "file")
        ));
    }
    let routing = format!("{} `handoff branch` starts another cycle.", routing(context));
    Ok(Plan { effects, ..sitting.finish(None, &routing)? })
}

/// The files that differ from HEAD: those that the report lists, and the others outside the notes.
fn files(
    sitting: &Sitting,
    context: &Context,
    report: &Report,
) -> Result<(Vec<RepoPath>, Vec<RepoPath>)> {
    let repo = &sitting.situation.workspace.repo;
    let (listed, mut others): (_, Vec<_>) =
        repo.status()?.into_keys().partition(report.lists(&repo.root, &context.project()));
    others.retain(|path| !path.is_under(&context.notes));
    Ok((listed, others))
}

fn offer(sitting: &Sitting, context: &Context, outputs: &Outputs) -> Result<Vec<Effect>, Stop> {
    let situation = sitting.situation;
    if !situation.workspace.repo.is_in_git {
        return Ok(Vec::new());
    }
    let report = Report::read(&sitting.desk, context)?;
    let (paths, others) = files(sitting, context, &report)?;
    let takes = match paths.is_empty() {
        true => "no file that the build report lists has changed, so there is nothing to commit"
            .to_owned(),
        false => format!("the commit takes {}", some_of(paths.iter(), 40)),
    };
    let leaves = format!("; it leaves {}", some_of(others.iter(), 20));
    let takes = if others.is_empty() { takes } else { takes + &leaves };
    let question = Question::new(
        QUESTION,
        format!("Build complete. Would you like to commit the changes?\n({takes})"),
    )
    .option("push", "Yes — commit and push")
    .option("commit", "Yes — commit only (no push)")
    .option("skip", "No — skip git");
    let answer = situation.ask(question)?;
    if answer == "skip" {
        return Ok(Vec::new());
    }
    situation.note(takes);
    paths.iter().try_for_each(|path| situation.require_saved(path))?;
    let message = message(&outputs.title(context), &report);
    let commit = (!paths.is_empty()).then_some(Effect::Commit { paths, message });
    Ok(commit.into_iter().chain((answer == "push").then_some(Effect::Push)).collect())
}

fn message(title: &str, Report(report): &Report) -> String {
    let line = |text: &str| printable(&shortened(&text.replace("**", ""), 200));
    let tasks = report.points(&["tasks completed"]);
    let tasks: String = tasks.iter().map(|task| format!("- {}\n", line(&task.whole()))).collect();
    format!("Build: {}\n\n{tasks}\nReport: {}\n", line(title), report.path)
}

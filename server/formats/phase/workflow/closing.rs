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
    actions::{
        Effect, Plan, Planned, Question, Stop,
        screening::{Asking, Screening, require_committable},
    },
    text::phrase::{counted, printable, shortened, some_of},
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
    let repo = &sitting.situation.workspace.repo;
    let report = Report::read(&sitting.desk, context)?;
    let is_listed = report.lists(&repo.root, &context.project());
    let mut files = repo.status()?;
    files.retain(|entry| is_listed(&entry.path));
    if !is_answered && !files.is_empty() {
        sitting.lines.push(format!(
            "Git lacks the changes to {} of the build report; `--answer commit=commit` or `commit=push` takes them.",
            counted(files.len(), "file")
        ));
    }
    let routing = format!("{} `handoff branch` starts another cycle.", routing(context));
    Ok(Plan { effects, ..sitting.finish(None, &routing)? })
}

fn offer(sitting: &Sitting, context: &Context, outputs: &Outputs) -> Result<Vec<Effect>, Stop> {
    let situation = sitting.situation;
    if !situation.workspace.repo.is_in_git {
        return Ok(Vec::new());
    }
    let report = Report::read(&sitting.desk, context)?;
    let repo = &situation.workspace.repo;
    let given = situation.arguments.answers.get(QUESTION);
    if given.is_some_and(|answer| answer == "skip") {
        return situation.ask(Question::new(QUESTION, "")).map(|_| Vec::new());
    }
    let (status, is_listed) = (repo.status()?, report.lists(&repo.root, &context.project()));
    let asking = if given.is_some() { Asking::OnlyIfAnswered } else { Asking::Always };
    let screening = Screening::new(situation, &status);
    let files = screening.screen(&|entry| is_listed(&entry.path), &|_| true, asking)?;
    screening.note_unreadable();
    let others = status.iter().map(|entry| &entry.path);
    let others: Vec<_> = others
        .filter(|path| !files.contains_key(*path) && !path.is_under(&context.notes))
        .collect();
    let takes = match files.is_empty() {
        true => "no file that the build report lists has changed, so there is nothing to commit"
            .to_owned(),
        false => format!("the commit takes {}", some_of(files.keys(), 40)),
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
    require_committable(repo)?;
    situation.note(takes);
    files.keys().try_for_each(|path| situation.require_saved(path))?;
    let message = message(&outputs.title(context), &report);
    let commit = (!files.is_empty()).then_some(Effect::Commit { files, message });
    Ok(commit.into_iter().chain((answer == "push").then_some(Effect::Push)).collect())
}

fn message(title: &str, Report(report): &Report) -> String {
    let line = |text: &str| printable(&shortened(&text.replace("**", ""), 200));
    let tasks = report.points(&["tasks completed"]);
    let tasks: String = tasks.iter().map(|task| format!("- {}\n", line(&task.whole()))).collect();
    format!("Build: {}\n\n{tasks}\nReport: {}\n", line(title), report.path)
}

//! Transition 6: the end of a build, and the offer to commit what it changed.

use anyhow::Result;

use super::{PhaseEditor, advance::apply_transition};
use crate::{
    actions::{
        Effect, Plan, PlanError, PlanResult, Question,
        commit_filter::{AskPolicy, CommitFilter, require_committable},
    },
    formats::phase::{
        briefs::Outputs,
        outputs::BuildReport,
        stage::{Stage, Status},
        state::Context,
    },
    text::phrase::{join_truncated, pluralize, sanitize, truncate},
};

const COMMIT_QUESTION: &str = "commit";

fn completion_message(context: &Context) -> String {
    format!(
        "Workflow cycle complete for {}. Run `/intuition-start` to see your project status and decide what's next.",
        context.display_name
    )
}

pub fn complete_build(editor: PhaseEditor, context: &Context, outputs: &Outputs) -> PlanResult {
    let effects = offer_commit(&editor, context, outputs)?;
    let plan = apply_transition(
        editor,
        outputs,
        context.clone(),
        Stage::Build,
        Status::Complete,
        &completion_message(context),
    )?;
    Ok(Plan { effects, ..plan })
}

/// The offer stands for as long as it is answered, so that a commit or a push that failed can be
/// tried again.
pub fn retry_commit(mut editor: PhaseEditor, context: &Context, outputs: &Outputs) -> PlanResult {
    let is_answered = editor.ctx.answers.contains_key(COMMIT_QUESTION);
    let effects = if is_answered { offer_commit(&editor, context, outputs)? } else { Vec::new() };
    let repo = &editor.ctx.workspace.repo;
    let report = BuildReport::read(&editor.overlay, context)?;
    let is_listed = report.file_matcher(&repo.root, &context.project_dir());
    let mut files = repo.status()?;
    files.retain(|entry| is_listed(&entry.path));
    if !is_answered && !files.is_empty() {
        editor.messages.push(format!(
            "Git lacks the changes to {} of the build report; `--answer commit=commit` or `commit=push` takes them.",
            pluralize(files.len(), "file")
        ));
    }
    let routing = format!("{} `handoff branch` starts another cycle.", completion_message(context));
    Ok(Plan { effects, ..editor.finish(None, &routing)? })
}

fn offer_commit(
    editor: &PhaseEditor,
    context: &Context,
    outputs: &Outputs,
) -> Result<Vec<Effect>, PlanError> {
    let ctx = editor.ctx;
    if !ctx.workspace.repo.is_in_git {
        return Ok(Vec::new());
    }
    let report = BuildReport::read(&editor.overlay, context)?;
    let repo = &ctx.workspace.repo;
    let given = ctx.answers.get(COMMIT_QUESTION);
    if given.is_some_and(|answer| answer == "skip") {
        return ctx.ask(Question::new(COMMIT_QUESTION, "")).map(|_| Vec::new());
    }
    let (status, is_listed) =
        (repo.status()?, report.file_matcher(&repo.root, &context.project_dir()));
    let asking = if given.is_some() { AskPolicy::OnlyIfAnswered } else { AskPolicy::Always };
    let screening = CommitFilter::new(ctx, &status);
    let files = screening.select_files(&|entry| is_listed(&entry.path), &|_| true, asking)?;
    screening.note_unreadable();
    let others = status.iter().map(|entry| &entry.path);
    let others: Vec<_> = others
        .filter(|path| !files.contains_key(*path) && !path.is_under(&context.notes_dir))
        .collect();
    let takes = match files.is_empty() {
        true => "no file that the build report lists has changed, so there is nothing to commit"
            .to_owned(),
        false => format!("the commit takes {}", join_truncated(files.keys(), 40)),
    };
    let leaves = format!("; it leaves {}", join_truncated(others.iter(), 20));
    let takes = if others.is_empty() { takes } else { takes + &leaves };
    let question = Question::new(
        COMMIT_QUESTION,
        format!("Build complete. Would you like to commit the changes?\n({takes})"),
    )
    .with_option("push", "Yes — commit and push")
    .with_option("commit", "Yes — commit only (no push)")
    .with_option("skip", "No — skip git");
    let answer = ctx.ask(question)?;
    require_committable(repo)?;
    ctx.note(takes);
    files.keys().try_for_each(|path| ctx.require_saved(path))?;
    let message = commit_message(&outputs.title(context), &report);
    let commit = (!files.is_empty()).then_some(Effect::Commit { files, message });
    Ok(commit.into_iter().chain((answer == "push").then_some(Effect::Push)).collect())
}

fn commit_message(title: &str, BuildReport(report): &BuildReport) -> String {
    let line = |text: &str| sanitize(&truncate(&text.replace("**", ""), 200));
    let tasks = report.find_points(&["tasks completed"]);
    let tasks: String =
        tasks.iter().map(|task| format!("- {}\n", line(&task.to_markdown()))).collect();
    format!("Build: {}\n\n{tasks}\nReport: {}\n", line(title), report.path)
}

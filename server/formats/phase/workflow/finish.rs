//! Completes the build phase, and offers to commit the files that it changed.

use super::PhaseEditor;
use crate::{
    actions::{
        Effect, Plan, PlanError, PlanResult, Question,
        commit_filter::{AskPolicy, CommitFilter, require_committable},
    },
    formats::phase::{
        outputs::{BuildReport, Outputs},
        stage::{Stage, Status},
        state::Context,
    },
    text::phrase::{join_truncated, pluralize, sanitize, truncate},
};

const COMMIT_QUESTION: &str = "commit";

fn completion_message(context: &Context) -> String {
    let advice = "Run `/intuition-start` to see your project status and decide what's next.";
    format!("Workflow cycle complete for {}. {advice}", context.display_name)
}

pub fn complete_build(editor: PhaseEditor, context: &Context, outputs: &Outputs) -> PlanResult {
    let effects = offer_commit(&editor, context, outputs)?;
    let outcome = completion_message(context);
    let plan =
        editor.apply_transition(outputs, context, Stage::Build, Status::Complete, &outcome)?;
    Ok(Plan { effects, ..plan })
}

/// Runs `advance` on a completed workflow cycle. If committing the build's files failed, the user
/// can try again by passing `--answer commit=...`.
pub fn retry_commit(mut editor: PhaseEditor, context: &Context, outputs: &Outputs) -> PlanResult {
    let is_answered = editor.ctx.answers.contains_key(COMMIT_QUESTION);
    let effects = if is_answered { offer_commit(&editor, context, outputs)? } else { Vec::new() };
    let repo = &editor.ctx.workspace.repo;
    let report = BuildReport::read(&editor.overlay, context)?;
    let is_listed = report.file_matcher(&repo.root, &context.project_dir());
    let count = repo.status()?.iter().filter(|entry| is_listed(&entry.path)).count();
    if !is_answered && count > 0 {
        editor.messages.push(format!(
            "The build report lists {} with uncommitted changes. To commit them, pass `--answer commit=commit` or `--answer commit=push`.",
            pluralize(count, "file")
        ));
    }
    let advice = format!("{} `handoff branch` starts another cycle.", completion_message(context));
    Ok(Plan { effects, ..editor.finish(&advice)? })
}

/// Asks whether to commit the files that the build report lists, and returns the git commands.
fn offer_commit(
    editor: &PhaseEditor,
    context: &Context,
    outputs: &Outputs,
) -> Result<Vec<Effect>, PlanError> {
    let (ctx, repo) = (editor.ctx, &editor.ctx.workspace.repo);
    if !repo.is_in_git {
        return Ok(Vec::new());
    }
    let report = BuildReport::read(&editor.overlay, context)?;
    let given = ctx.answers.get(COMMIT_QUESTION);
    if given.is_some_and(|answer| answer == "skip") {
        // This returns the given answer without prompting, and marks that `--answer` as used.
        ctx.ask(Question::new(COMMIT_QUESTION, ""))?;
        return Ok(Vec::new());
    }
    let status = repo.status()?;
    let is_listed = report.file_matcher(&repo.root, &context.project_dir());
    let policy = if given.is_some() { AskPolicy::OnlyIfAnswered } else { AskPolicy::Always };
    let filter = CommitFilter::new(ctx, &status);
    let files = filter.select_files(&|entry| is_listed(&entry.path), &|_| true, policy)?;
    filter.note_unreadable();
    let mut others: Vec<_> = status.iter().map(|entry| &entry.path).collect();
    others.retain(|path| !files.contains_key(*path) && !path.is_under(&context.notes_dir));
    let mut summary = if files.is_empty() {
        "no file that the build report lists has changed, so there is nothing to commit".to_owned()
    } else {
        format!("the commit includes {}", join_truncated(files.keys(), 40))
    };
    if !others.is_empty() {
        summary += &format!("; left uncommitted: {}", join_truncated(others.iter(), 20));
    }
    let text = format!("Build complete. Would you like to commit the changes?\n({summary})");
    let question = Question::new(COMMIT_QUESTION, text)
        .with_option("push", "Yes — commit and push")
        .with_option("commit", "Yes — commit only (no push)")
        .with_option("skip", "No — skip git");
    let answer = ctx.ask(question)?;
    require_committable(repo)?;
    ctx.note(summary);
    files.keys().try_for_each(|path| ctx.require_saved(path))?;
    let message = commit_message(&outputs.title(context), &report);
    let commit = (!files.is_empty()).then_some(Effect::Commit { files, message });
    Ok(commit.into_iter().chain((answer == "push").then_some(Effect::Push)).collect())
}

fn commit_message(title: &str, report: &BuildReport) -> String {
    let line = |text: &str| sanitize(&truncate(text, 200));
    let (tasks, path) = (report.tasks(), &report.0.path);
    let list = |wanted: bool| -> String {
        tasks
            .iter()
            .filter(|(_, is_done)| *is_done == wanted)
            .map(|(it, _)| format!("- {}\n", line(it)))
            .collect()
    };
    let (done, open) = (list(true), list(false));
    let open = if open.is_empty() { open } else { format!("\nNot done:\n{open}") };
    format!("Build: {}\n\n{done}{open}\nReport: {path}\n", line(title))
}

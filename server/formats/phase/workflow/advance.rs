//! Finds the phase that has just ended, and runs its transition.

use std::cmp::Ordering;

use super::{PhaseEditor, design, finish};
use crate::{
    actions::{FileOverlay, PlanError, PlanResult, Question, fail, options::AdvanceOptions},
    formats::phase::{
        outputs::Outputs,
        stage::{Stage, Status},
        state::Context,
    },
};

const PHASE_QUESTION: &str = "phase";

pub fn run(editor: PhaseEditor, context: &Context, options: &AdvanceOptions) -> PlanResult {
    let (ctx, status) = (editor.ctx, context.status);
    let flags: &[&str] = if context.is_designing() { &["--step", "--status"] } else { &[] };
    ctx.allow_only_flags(flags, &format!("advancing from {status}"))?;
    let outputs = Outputs::read(&editor.overlay, context)?;
    if ctx.request.format_specific_flags().is_empty()
        && !ctx.answers.contains_key(PHASE_QUESTION)
        && let Some(finished) = context.interrupted_stage(&editor.overlay, &outputs.specs)
    {
        let ready = design::brief_ready_message(context).unwrap_or_default();
        let outcome =
            format!("The last phase change was interrupted, and is now complete. {ready}");
        return editor.apply_transition(&outputs, context, finished, status, &outcome);
    }
    let (finished, next, outcome) = match finished_stage(&editor, context)? {
        Some(Stage::Prompt) => (Stage::Prompt, Stage::Planning, "Discovery processed."),
        Some(Stage::Planning) => return design::after_plan(editor, context, &outputs),
        Some(Stage::Design) => return design::after_item(editor, context, &outputs, options),
        Some(Stage::Engineering) => (Stage::Engineering, Stage::Build, "Code specs processed."),
        Some(Stage::Build) => return finish::complete_build(editor, context, &outputs),
        None if status == Status::Complete => {
            return finish::retry_commit(editor, context, &outputs);
        }
        None => return Ok(editor.discard()),
    };
    editor.apply_transition(&outputs, context, finished, Status::In(next), outcome)
}

/// Returns whether the files or the state show that `stage` has produced its result.
fn has_ended(overlay: &FileOverlay, context: &Context, stage: Stage) -> bool {
    match stage {
        Stage::Design => {
            let can_build_queue =
                context.is_designing() && context.has_output(overlay, Stage::Planning);
            !context.items.is_empty() || can_build_queue
        }
        Stage::Build => context.has_output(overlay, stage) || context.flags(stage).completed,
        _ => context.has_output(overlay, stage),
    }
}

fn missing_output(context: &Context, stage: Stage) -> String {
    let path = context.file(stage.output_file());
    format!("{path} is missing or empty; run {} first", stage.skill())
}

/// Returns the phase that has ended, which usually means that its output exists. Asks the user if
/// the state and the files disagree.
fn finished_stage(editor: &PhaseEditor, context: &Context) -> Result<Option<Stage>, PlanError> {
    let (answer, status) = (editor.ctx.answers.get(PHASE_QUESTION), context.status);
    let current = status.stage().unwrap_or(Stage::Build);
    let is_completed = |stage| context.flags(stage).completed;
    if status == Status::Complete && answer.is_none() {
        return Ok(if is_completed(Stage::Build) { None } else { Some(Stage::Build) });
    }
    let mut possible = Stage::ALL.to_vec();
    possible.retain(|&stage| has_ended(&editor.overlay, context, stage));
    let ahead = Stage::ALL.into_iter().rfind(|&stage| stage > current && is_completed(stage));
    if ahead.is_none() && answer.is_none() {
        if possible.contains(&current) {
            return Ok(Some(current));
        }
        if current == Stage::Engineering || possible.is_empty() && current != Stage::Build {
            fail!(missing_output(context, current));
        }
    }
    // The user may end the build phase even if there is no build report.
    if current == Stage::Build && !possible.contains(&current) {
        possible.push(current);
    }
    if let Some(Ok(chosen)) = answer.map(|answer| answer.parse())
        && !possible.contains(&chosen)
    {
        fail!(missing_output(context, chosen));
    }
    let reason = match ahead {
        Some(stage) => {
            format!("The status is {status}, but the later {stage} phase is marked completed.")
        }
        None => format!("No phase appears to have ended: {}.", missing_output(context, current)),
    };
    Ok(editor.ctx.ask(phase_question(&reason, &possible, current))?.parse().ok())
}

fn phase_question(reason: &str, possible: &[Stage], current: Stage) -> Question {
    let text = format!("{reason} Which phase just completed?");
    let mut question = Question::new(PHASE_QUESTION, text);
    for stage in possible.iter().rev() {
        let label = match stage.cmp(&current) {
            Ordering::Less => "Go back to this phase, and advance from it again",
            Ordering::Equal => "Advance from this phase",
            Ordering::Greater => "Skip ahead, and advance from this phase",
        };
        question = question.with_option(stage.name(), label);
    }
    question.with_option("none", "None yet; change nothing")
}

//! Finds the phase that has just ended, and runs its transition.

use std::cmp::Ordering;

use itertools::Itertools;

use super::{PhaseEditor, design, finish};
use crate::{
    actions::{PlanError, PlanResult, Question, fail, options::AdvanceOptions},
    formats::phase::{
        briefs::Outputs,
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
        let outcome = format!("The last transition had left no brief. {ready}");
        return editor.apply_transition(&outputs, context, finished, status, &outcome);
    }
    let (finished, next, outcome) = match find_finished_stage(&editor, context)? {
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

/// Returns the phase that has ended, which usually means that its output exists. Asks the user if
/// the state and the files disagree.
fn find_finished_stage(
    editor: &PhaseEditor,
    context: &Context,
) -> Result<Option<Stage>, PlanError> {
    let (answer, status) = (editor.ctx.answers.get(PHASE_QUESTION), context.status);
    let current = status.stage().unwrap_or(Stage::Build);
    let has_output = |stage| context.has_output(&editor.overlay, stage);
    let is_completed = |stage| context.flags(stage).completed;
    let has_ended = |stage| match stage {
        Stage::Design => {
            !context.items.is_empty() || context.is_designing() && has_output(Stage::Planning)
        }
        Stage::Build => has_output(stage) || is_completed(stage),
        _ => has_output(stage),
    };
    let missing_output = |stage: Stage| {
        let path = context.file(stage.output_file());
        format!("there is no {path} yet; run {} first", stage.skill())
    };
    let ahead = Stage::ALL.into_iter().rfind(|&stage| stage > current && is_completed(stage));
    let why = match ahead {
        _ if status == Status::Complete && answer.is_none() => {
            return Ok((!is_completed(current)).then_some(current));
        }
        Some(stage) => format!("The status is {status}, and {stage} is marked completed."),
        None if has_ended(current) && answer.is_none() => return Ok(Some(current)),
        None => format!("No transition is due: {}.", missing_output(current)),
    };
    // A build can end without a report.
    let can_end = |&stage: &Stage| has_ended(stage) || stage == Stage::Build && stage == current;
    let possible = Stage::ALL.into_iter().filter(can_end).collect_vec();
    let is_stuck = ahead.is_none() && (possible.is_empty() || current == Stage::Engineering);
    match answer.map(|answer| answer.parse::<Stage>()) {
        Some(Ok(stage)) if !possible.contains(&stage) => fail!(missing_output(stage)),
        None if is_stuck => fail!(missing_output(current)),
        _ => {}
    }
    let mut question = Question::new(PHASE_QUESTION, format!("{why} Which phase just completed?"));
    for stage in possible.iter().rev() {
        let label = match stage.cmp(&current) {
            Ordering::Less => "Go back, and run its transition again",
            Ordering::Equal => "Run its transition",
            Ordering::Greater => "Pass over the phases before it",
        };
        question = question.with_option(stage.name(), label);
    }
    Ok(editor.ctx.ask(question.with_option("none", "None yet; change nothing"))?.parse().ok())
}

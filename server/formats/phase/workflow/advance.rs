//! Finds the phase that has just ended, and runs its transition.

use anyhow::Result;

use super::{PhaseEditor, design, finish, profile};
use crate::{
    actions::{PlanError, PlanResult, Question, fail, options::AdvanceOptions},
    formats::phase::{
        briefs::{self, Outputs},
        memory::{self, MemoryWriter},
        outputs::BuildReport,
        stage::{Stage, Status},
        state::Context,
        transition,
    },
    text::{path::RepoPath, phrase::collapse_whitespace},
};

const PHASE_QUESTION: &str = "phase";

pub fn advance(editor: PhaseEditor, context: &Context, options: &AdvanceOptions) -> PlanResult {
    let ctx = editor.ctx;
    let is_designing = context.status == Status::In(Stage::Design);
    let flags: &[&str] = if is_designing { &["--step", "--status"] } else { &[] };
    ctx.allow_only_flags(flags, &format!("advancing from {}", context.status.name()))?;
    let outputs = Outputs::read(&editor.overlay, context)?;
    let is_unasked =
        ctx.request.format_specific_flags().is_empty() && !ctx.answers.contains_key(PHASE_QUESTION);
    if let Some(finished) =
        context.interrupted_stage(&editor.overlay, &outputs.specs).filter(|_| is_unasked)
    {
        let news = "The last transition had left no brief.";
        let news = if is_designing {
            format!("{news} {}", design::brief_ready_message(context))
        } else {
            news.to_owned()
        };
        return apply_transition(
            editor,
            &outputs,
            context.clone(),
            finished,
            context.status,
            &news,
        );
    }
    match find_finished_stage(&editor, context)? {
        None if context.status == Status::Complete => {
            finish::retry_commit(editor, context, &outputs)
        }
        None => Ok(editor.discard()),
        Some(Stage::Prompt) => {
            let status = Status::In(Stage::Planning);
            apply_transition(
                editor,
                &outputs,
                context.clone(),
                Stage::Prompt,
                status,
                "Discovery processed.",
            )
        }
        Some(Stage::Planning) => design::after_plan(editor, context, &outputs),
        Some(Stage::Design) => design::after_item(editor, context, &outputs, options),
        Some(Stage::Engineering) => {
            let status = Status::In(Stage::Build);
            apply_transition(
                editor,
                &outputs,
                context.clone(),
                Stage::Engineering,
                status,
                "Code specs processed.",
            )
        }
        Some(Stage::Build) => finish::complete_build(editor, context, &outputs),
    }
}

/// A phase has ended when its output is there. `None` if none has.
fn find_finished_stage(
    editor: &PhaseEditor,
    context: &Context,
) -> Result<Option<Stage>, PlanError> {
    let (overlay, answer) = (&editor.overlay, editor.ctx.answers.get(PHASE_QUESTION));
    let due = context.status.stage().unwrap_or(Stage::Build);
    let lacks = |stage: Stage| {
        format!(
            "there is no {} yet; run {} first",
            context.file(stage.output_file()),
            stage.skill()
        )
    };
    let has_ended = |stage| match stage {
        Stage::Design => {
            !context.items.is_empty()
                || context.status == Status::In(stage)
                    && context.has_output(overlay, Stage::Planning)
        }
        Stage::Build => context.has_output(overlay, stage) || context.flags(stage).completed,
        _ => context.has_output(overlay, stage),
    };
    let ahead =
        Stage::ALL.into_iter().rfind(|stage| *stage > due && context.flags(*stage).completed);
    let doubt = match ahead {
        _ if context.status == Status::Complete && answer.is_none() => {
            return Ok((!context.flags(due).completed).then_some(due));
        }
        Some(stage) => format!(
            "The status is {}, and {} is marked completed.",
            context.status.name(),
            stage.name()
        ),
        None if has_ended(due) && answer.is_none() => return Ok(Some(due)),
        None => format!("No transition is due: {}.", lacks(due)),
    };
    // A build need not leave a report.
    let possible: Vec<_> = Stage::ALL
        .into_iter()
        .filter(|stage| has_ended(*stage) || *stage == Stage::Build && due == *stage)
        .collect();
    let impossible = Stage::ALL.into_iter().find(|stage| match answer {
        Some(answer) => stage.name() == answer && !possible.contains(stage),
        None => {
            *stage == due && ahead.is_none() && (possible.is_empty() || due == Stage::Engineering)
        }
    });
    if let Some(stage) = impossible {
        fail!(lacks(stage));
    }
    let option = |stage: &Stage| {
        let label = match Status::In(*stage).cmp(&Status::In(due)) {
            std::cmp::Ordering::Less => "Go back, and run its transition again",
            std::cmp::Ordering::Equal => "Run its transition",
            std::cmp::Ordering::Greater => "Pass over the phases before it",
        };
        (stage.name().to_owned(), label.to_owned())
    };
    let question = Question::new(PHASE_QUESTION, format!("{doubt} Which phase just completed?"))
        .with_options(possible.iter().rev().map(option))
        .with_option("none", "None yet; change nothing");
    let answer = editor.ctx.ask(question)?;
    Ok(possible.into_iter().find(|stage| stage.name() == answer))
}

/// The memory, the brief and the state, once `finished` has led to `status`. `news` opens the
/// routing.
pub fn apply_transition(
    mut editor: PhaseEditor,
    outputs: &Outputs,
    context: Context,
    finished: Stage,
    status: Status,
    news: &str,
) -> PlanResult {
    let context = context.move_to(status, &editor.overlay);
    let position = format!("{}: {} → {}", context.description(), finished.name(), status.name());
    editor.messages.push(position);
    if editor.read_state()?.active_key.as_ref() != Some(&context.key) {
        editor.messages.push(format!("Made {} the active context", context.key));
    }
    update_memory(&mut editor, outputs, &context, finished)?;
    if finished == Stage::Prompt {
        profile::merge(&mut editor, &context, &outputs.discovery)?;
    }
    let brief = status
        .stage()
        .map(|stage| briefs::write(editor.ctx, &mut editor.overlay, &context, outputs, stage));
    let brief = brief.transpose()?.flatten();
    editor.record(&context, &transition::name(finished, status))?;
    editor.messages.extend(brief.iter().map(|path| format!("Wrote {path}")));
    editor.messages.push(format!("Updated {}", editor.path));
    if !context.items.is_empty() && matches!(finished, Stage::Planning | Stage::Design) {
        editor.messages.push("Design queue:".to_owned());
        editor
            .messages
            .extend(briefs::render_queue(&context).iter().map(|line| format!("  {line}")));
    }
    let routing = next_step_message(news, status, brief.as_ref());
    editor.finish(brief, &collapse_whitespace(&routing))
}

fn next_step_message(news: &str, status: Status, brief: Option<&RepoPath>) -> String {
    let (kind, aim) = match status.stage() {
        Some(Stage::Planning) => ("Planning", "create a structured plan"),
        Some(Stage::Engineering) => ("Engineering", "create code specs"),
        Some(Stage::Build) => ("Build", "begin implementation"),
        _ => return news.to_owned(),
    };
    let (brief, skill) =
        (brief.cloned().unwrap_or_default(), status.stage().map(Stage::skill).unwrap_or_default());
    format!("{news} {kind} brief saved to `{brief}`. Run {skill} to {aim}.")
}

pub fn update_memory(
    editor: &mut PhaseEditor,
    outputs: &Outputs,
    context: &Context,
    finished: Stage,
) -> Result<()> {
    let report = BuildReport::read(&editor.overlay, context);
    let (title, state) = (outputs.title(context), editor.read_state()?);
    let mut memory = MemoryWriter::new(&mut editor.overlay, context, editor.ctx.now.date());
    match finished {
        Stage::Prompt => {
            let title = outputs.discovery.title().unwrap_or(title);
            memory::record_discovery(&mut memory, &title, &outputs.discovery)?;
        }
        Stage::Planning => memory::record_plan(&mut memory, &title, &outputs.plan)?,
        Stage::Design => {
            let before = state.get(&context.key).map_or(&[][..], |before| &before.items);
            let current = state.get(&context.key).and_then(|before| before.current_item.as_ref());
            let earlier = before
                .iter()
                .filter(|item| Some(&item.name) != current)
                .cloned()
                .collect::<Vec<_>>();
            let specs: Vec<_> = match context.status {
                Status::In(Stage::Design) => outputs.specs.completed(&context.items).collect(),
                _ => outputs.specs.accepted(&context.items).collect(),
            };
            for spec in specs {
                // Whoever ran its own transition may have used other words.
                let had_its_turn =
                    outputs.specs.completed(&earlier).any(|it| it.0.path == spec.0.path);
                if !(had_its_turn && memory.has_heading_for(&spec.title())?) {
                    memory::record_spec(&mut memory, spec)?;
                }
            }
        }
        Stage::Engineering => memory::record_code_specs(&mut memory, &title, &outputs.code_specs)?,
        Stage::Build => memory::record_build(&mut memory, &title, &report?)?,
    }
    editor.messages.extend(memory.into_report());
    Ok(())
}

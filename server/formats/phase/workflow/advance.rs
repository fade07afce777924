//! Finds the phase that has just ended, and runs its transition.

use anyhow::{Result, anyhow};

use super::{
    super::{
        briefs::{self, Outputs},
        memory::{self, Memory},
        outputs::Report,
        stage::{Stage, Status},
        state::Context,
        transition,
    },
    Sitting, closing, design, profile,
};
use crate::{
    actions::{Planned, Question, Stop},
    text::{path::RepoPath, phrase::unwrapped},
};

const WHICH: &str = "phase";

pub fn advance(sitting: Sitting, context: &Context) -> Planned {
    let (situation, arguments) = (sitting.situation, sitting.situation.arguments);
    let is_designing = context.status == Status::In(Stage::Design);
    let flags: &[&str] = if is_designing { &["--step", "--status"] } else { &[] };
    situation.takes_only(flags, &format!("advancing from {}", context.status.name()))?;
    let outputs = Outputs::read(&sitting.desk, context)?;
    let is_unasked = arguments.particular().is_empty() && !arguments.answers.contains_key(WHICH);
    if let Some(finished) =
        context.left_half_done(&sitting.desk, &outputs.specs).filter(|_| is_unasked)
    {
        let news = "The last transition had left no brief.";
        let news = if is_designing {
            format!("{news} {}", design::prepared(context))
        } else {
            news.to_owned()
        };
        return arrive(sitting, &outputs, context.clone(), finished, context.status, &news);
    }
    match finished(&sitting, context)? {
        None if context.status == Status::Complete => closing::again(sitting, context, &outputs),
        None => Ok(sitting.unchanged()),
        Some(Stage::Prompt) => {
            let status = Status::In(Stage::Planning);
            arrive(
                sitting,
                &outputs,
                context.clone(),
                Stage::Prompt,
                status,
                "Discovery processed.",
            )
        }
        Some(Stage::Planning) => design::after_plan(sitting, context, &outputs),
        Some(Stage::Design) => design::after_item(sitting, context, &outputs),
        Some(Stage::Engineering) => {
            let status = Status::In(Stage::Build);
            arrive(
                sitting,
                &outputs,
                context.clone(),
                Stage::Engineering,
                status,
                "Code specs processed.",
            )
        }
        Some(Stage::Build) => closing::complete(sitting, context, &outputs),
    }
}

/// A phase has ended when its output is there. `None` if none has.
fn finished(sitting: &Sitting, context: &Context) -> Result<Option<Stage>, Stop> {
    let (desk, answer) = (&sitting.desk, sitting.situation.arguments.answers.get(WHICH));
    let due = context.status.stage().unwrap_or(Stage::Build);
    let lacks = |stage: Stage| {
        format!("there is no {} yet; run {} first", context.file(stage.output()), stage.skill())
    };
    let has_ended = |stage| match stage {
        Stage::Design => {
            !context.items.is_empty()
                || context.status == Status::In(stage) && context.has_output(desk, Stage::Planning)
        }
        Stage::Build => context.has_output(desk, stage) || context.marks(stage).completed,
        _ => context.has_output(desk, stage),
    };
    let ahead =
        Stage::ALL.into_iter().rfind(|stage| *stage > due && context.marks(*stage).completed);
    let doubt = match ahead {
        _ if context.status == Status::Complete && answer.is_none() => {
            return Ok((!context.marks(due).completed).then_some(due));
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
        return Err(anyhow!(lacks(stage)).into());
    }
    let option = |stage: &Stage| {
        let label = match Status::In(*stage).cmp(&Status::In(due)) {
            std::cmp::Ordering::Less => "Go back, and run its transition again",
            std::cmp::Ordering::Equal => "Run its transition",
            std::cmp::Ordering::Greater => "Pass over the phases before it",
        };
        (stage.name().to_owned(), label.to_owned())
    };
    let question = Question::new(WHICH, format!("{doubt} Which phase just completed?"))
        .options(possible.iter().rev().map(option))
        .option("none", "None yet; change nothing");
    let answer = sitting.situation.ask(question)?;
    Ok(possible.into_iter().find(|stage| stage.name() == answer))
}

/// The memory, the brief and the state, once `finished` has led to `status`. `news` opens the
/// routing.
pub fn arrive(
    mut sitting: Sitting,
    outputs: &Outputs,
    context: Context,
    finished: Stage,
    status: Status,
    news: &str,
) -> Planned {
    let context = context.moved_to(status, &sitting.desk);
    let position = format!("{}: {} → {}", context.description(), finished.name(), status.name());
    sitting.lines.push(position);
    if sitting.state()?.active_key.as_ref() != Some(&context.key) {
        sitting.lines.push(format!("Made {} the active context", context.key));
    }
    remember(&mut sitting, outputs, &context, finished)?;
    if finished == Stage::Prompt {
        profile::merge(&mut sitting, &context, &outputs.discovery)?;
    }
    let brief = status
        .stage()
        .map(|stage| briefs::write(sitting.situation, &mut sitting.desk, &context, outputs, stage));
    let brief = brief.transpose()?.flatten();
    sitting.record(&context, &transition::name(finished, status))?;
    sitting.lines.extend(brief.iter().map(|path| format!("Wrote {path}")));
    sitting.lines.push(format!("Updated {}", sitting.path));
    if !context.items.is_empty() && matches!(finished, Stage::Planning | Stage::Design) {
        sitting.lines.push("Design queue:".to_owned());
        sitting.lines.extend(briefs::queue(&context).iter().map(|line| format!("  {line}")));
    }
    let routing = routing(news, status, brief.as_ref());
    sitting.finish(brief, &unwrapped(&routing))
}

fn routing(news: &str, status: Status, brief: Option<&RepoPath>) -> String {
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

pub fn remember(
    sitting: &mut Sitting,
    outputs: &Outputs,
    context: &Context,
    finished: Stage,
) -> Result<()> {
    let report = Report::read(&sitting.desk, context);
    let (title, state) = (outputs.title(context), sitting.state()?);
    let mut memory = Memory::new(&mut sitting.desk, context, sitting.situation.now.date());
    match finished {
        Stage::Prompt => {
            let title = outputs.discovery.title().unwrap_or(title);
            memory::from_discovery(&mut memory, &title, &outputs.discovery)?;
        }
        Stage::Planning => memory::from_plan(&mut memory, &title, &outputs.plan)?,
        Stage::Design => {
            let before = state.get(&context.key).map_or(&[][..], |before| &before.items);
            let current = state.get(&context.key).and_then(|before| before.current_item.as_ref());
            let earlier = before
                .iter()
                .filter(|item| Some(&item.name) != current)
                .cloned()
                .collect::<Vec<_>>();
            let specs: Vec<_> = match context.status {
                Status::In(Stage::Design) => outputs.specs.of_completed(&context.items).collect(),
                _ => outputs.specs.binding(&context.items).collect(),
            };
            for spec in specs {
                // Whoever ran its own transition may have used other words.
                let had_its_turn =
                    outputs.specs.of_completed(&earlier).any(|it| it.0.path == spec.0.path);
                if !(had_its_turn && memory.has_heading_for(&spec.title())?) {
                    memory::from_spec(&mut memory, spec)?;
                }
            }
        }
        Stage::Engineering => memory::from_code_specs(&mut memory, &title, &outputs.code_specs)?,
        Stage::Build => memory::from_build(&mut memory, &title, &report?)?,
    }
    sitting.lines.extend(memory.report());
    Ok(())
}

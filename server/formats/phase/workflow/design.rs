//! The design loop: which items are queued after the plan, and what follows each.

use anyhow::{Context as _, Result, anyhow};

use super::{
    super::{
        briefs::Outputs,
        outputs::{Plan, Task, distinct, task_numbers},
        stage::{Stage, Status},
        state::{Context, Item, Progress, State},
    },
    Sitting,
    advance::arrive,
    ledger,
};
use crate::{
    actions::{Planned, Question, Situation, Stop},
    reading::passage::Passage,
    repo,
    text::phrase::{listed, shortened},
};

pub fn prepared(context: &Context) -> String {
    let item = context.current().map_or("", |at| &context.items[at].display_name);
    format!(
        "Design brief prepared for **{item}**. Run {} to begin design exploration.",
        Stage::Design.skill()
    )
}

/// Transitions 2 and 2B. What is designed or skipped already stays so.
pub fn after_plan(sitting: Sitting, context: &Context, outputs: &Outputs) -> Planned {
    let is_settled =
        |item: &Item| context.items.iter().any(|own| own.is(item) && !own.progress.is_open());
    let chosen = match outputs.plan.recommendations() {
        Some(mut flagged) => {
            flagged.retain(|item| !is_settled(item));
            of_flagged(sitting.situation, flagged)?
        }
        None => of_tasks(sitting.situation, &outputs.plan)?,
    };
    let mut next = context.clone();
    next.items.retain(|own| !own.progress.is_open() || chosen.iter().any(|item| own.is(item)));
    for item in chosen {
        match next.items.iter_mut().find(|own| own.is(&item)) {
            Some(own) => (own.tasks, own.reason) = (item.tasks, item.reason),
            None => next.items.push(item),
        }
    }
    next.plan_digest = (!next.items.is_empty()).then(|| outputs.plan.digest());
    let status = next.after_design();
    let next = next.moved_to(status, &sitting.desk);
    let news = match status {
        Status::In(Stage::Design) => format!("Plan processed. {}", prepared(&next)),
        _ if next.items.is_empty() => "Plan processed. No design items flagged.".to_owned(),
        _ => "Plan processed. No design item is left.".to_owned(),
    };
    arrive(sitting, outputs, next, Stage::Planning, status, &news)
}

fn how_many(text: String, all: &str) -> Question {
    Question::new("design", text)
        .option("all", all)
        .option("some", "Some items — let me specify")
        .option("none", "None — skip design, go straight to engineering")
}

fn of_flagged(situation: &Situation, flagged: Vec<Item>) -> Result<Vec<Item>, Stop> {
    if flagged.is_empty() {
        return Ok(flagged);
    }
    let about = |item: &Item| format!("{}: {}", item.display_name, item.reason);
    let lines: String = flagged.iter().map(|item| format!("\n- {}", about(item))).collect();
    let text = format!("Which of the items that the plan flags need design?{lines}");
    let answer = situation.ask(how_many(text, "All recommended items need design"))?;
    let mut chosen = Vec::new();
    for item in flagged.into_iter().filter(|_| answer != "none") {
        let question = Question::new(
            &format!("design.{}", item.name),
            format!("Design this item? {}", about(&item)),
        )
        .option("yes", "Yes, queue it")
        .option("no", "No, leave it to engineering");
        if answer == "all" || situation.ask(question)? == "yes" {
            chosen.push(item);
        }
    }
    Ok(chosen)
}

fn of_tasks(situation: &Situation, plan: &Plan) -> Result<Vec<Item>, Stop> {
    if plan.tasks.is_empty() {
        situation.note("the plan has no Design Recommendations and no `Task N` headings, so nothing is queued for design");
        return Ok(Vec::new());
    }
    let lines: String = plan.tasks.iter().map(|task| format!("\n- {}", task.body.title)).collect();
    let text =
        format!("The plan has no Design Recommendations. Do any of its tasks need design?{lines}");
    let numbers = match situation.ask(how_many(text, "All tasks need design"))?.as_str() {
        "all" => plan.tasks.iter().map(|task| task.number).collect(),
        "some" => {
            let text =
                format!("Which tasks need design? Give their numbers, such as 2, 4-5.{lines}");
            let answer = situation.ask(Question::new("tasks", text))?;
            let numbers = task_numbers(&answer);
            let is_task = |number: &u32| plan.tasks.iter().any(|task| task.number == *number);
            if numbers.is_empty() || !numbers.iter().all(is_task) {
                let known = listed(plan.tasks.iter().map(|task| &task.id), "and");
                return Err(anyhow!(
                    "`{answer}` is not a list of the plan's tasks, which are {known}"
                )
                .into());
            }
            numbers
        }
        _ => Vec::new(),
    };
    Ok(distinct(
        plan.tasks
            .iter()
            .filter(|task| numbers.contains(&task.number))
            .map(Task::as_item)
            .collect(),
    ))
}

/// Transitions 3 and 4.
pub fn after_item(mut sitting: Sitting, context: &Context, outputs: &Outputs) -> Planned {
    let (situation, mut next) = (sitting.situation, context.clone());
    if context.items.is_empty() {
        return after_plan(sitting, context, outputs);
    }
    let named = situation.arguments.step.as_ref().map(|step| named(context, step)).transpose()?;
    let at = named.or(context.current()).unwrap_or(context.items.len() - 1);
    if is_plan_revised(&sitting, context, &outputs.plan) {
        let question = Question::new(
            "plan-revised",
            format!("{} has changed since design started.", outputs.plan.output.path),
        )
        .option("continue", "Continue with the design queue as it is")
        .option("re-evaluate", "Make the queue anew from the plan; finished items stay");
        if situation.ask(question)? == "re-evaluate" {
            situation.takes_only(&[], "making the queue anew")?;
            return after_plan(sitting, context, outputs);
        }
        next.plan_digest = Some(outputs.plan.digest());
        super::advance::remember(&mut sitting, outputs, context, Stage::Planning)?;
    }
    let Some(item) = settled(situation, context, outputs, &context.items[at])? else {
        return Ok(sitting.unchanged());
    };
    let fate = if item.progress == Progress::Skipped { "skipped" } else { "complete" };
    let ended = format!("{} design {fate}.", item.display_name);
    next.items[at] = item;
    let status = next.after_design();
    let next = next.moved_to(status, &sitting.desk);
    let news = next.current().map_or("All design specs processed.".to_owned(), |at| {
        format!(
            "{ended} Design brief updated for **{}** ({} of {}, {} remaining). Run {} to continue.",
            next.items[at].display_name,
            at + 1,
            next.items.len(),
            next.items.iter().filter(|item| item.progress.is_open()).count(),
            Stage::Design.skill(),
        )
    });
    arrive(sitting, outputs, next, Stage::Design, status, &news)
}

/// By its name, its title or its place in the queue.
fn named(context: &Context, step: &str) -> Result<usize> {
    let mut items = (1..).zip(&context.items);
    let is_meant = |(number, item): (usize, &Item)| {
        [&item.name, &item.display_name, &number.to_string()]
            .iter()
            .any(|own| own.eq_ignore_ascii_case(step))
    };
    items.position(is_meant).with_context(|| {
        let names = listed(context.items.iter().map(|item| &item.name), "and");
        format!("there is no design item `{step}`; the items are {names}")
    })
}

/// The item, completed or skipped. `None` if it is neither yet.
fn settled(
    situation: &Situation,
    context: &Context,
    outputs: &Outputs,
    item: &Item,
) -> Result<Option<Item>, Stop> {
    let skipped = Item { progress: Progress::Skipped, ..item.clone() };
    let completed = |name: &str| Item {
        progress: Progress::Completed,
        spec_file: Some(name.to_owned()),
        ..item.clone()
    };
    match situation.arguments.status.as_deref() {
        Some("skipped" | "skip") => return Ok(Some(skipped)),
        None if item.progress == Progress::Skipped && situation.arguments.step.is_none() => {
            return Ok(Some(skipped));
        }
        None | Some("completed" | "done") => {}
        Some(other) => {
            return Err(anyhow!(
                "`{other}` is no status to give a design item; give completed or skipped"
            )
            .into());
        }
    }
    if let Some(spec) = outputs.specs.of(item) {
        return Ok(Some(completed(spec.0.name())));
    }
    let text = format!(
        "{} has no spec yet; {} writes design_spec_{}.md.",
        item.display_name,
        Stage::Design.skill(),
        item.name
    );
    let others = outputs.specs.unclaimed(&context.items);
    let options = others.map(|spec| {
        (spec.0.name().to_owned(), format!("This is its spec: {}", shortened(&spec.title(), 60)))
    });
    let question = Question::new("spec", text)
        .options(options)
        .option("skip", "Skip this item")
        .option("wait", "It is still being designed; change nothing");
    Ok(match situation.ask(question)?.as_str() {
        "wait" => None,
        "skip" => Some(skipped),
        name => Some(completed(name)),
    })
}

/// A queue that another program made has no digest, so git is asked what the plan said when the
/// state was last committed.
fn is_plan_revised(sitting: &Sitting, context: &Context, plan: &Plan) -> bool {
    let committed = || {
        let repo = &sitting.situation.workspace.repo;
        let (history, log) = (repo.history.as_ref()?, repo.file_log(&sitting.path, "").ok()?);
        let then = State::read(
            &ledger::parsed(&history.text_of(log.first()?).ok()?).ok()?,
            &context.notes,
        )
        .ok()?;
        then.get(&context.key).filter(|then| then.status == context.status)?;
        let text = history.text_at(log.first()?.commit.id, &plan.output.path).ok()??;
        Some(repo::digest(&Passage::new("", &text).text))
    };
    plan.output.is_there
        && context.plan_digest.clone().or_else(committed).is_some_and(|then| then != plan.digest())
}

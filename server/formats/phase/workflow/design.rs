//! The design loop: which items are queued after the plan, and what follows each.

use anyhow::{Context as _, Result};

use super::{PhaseEditor, advance::apply_transition, state_json};
use crate::{
    actions::{ActionContext, PlanError, PlanResult, Question, fail, options::AdvanceOptions},
    formats::phase::{
        briefs::Outputs,
        outputs::{Plan, Task, merge_duplicates, parse_task_numbers},
        stage::{Stage, Status},
        state::{Context, DesignItem, Progress, State},
    },
    git,
    parse::passage::Passage,
    text::phrase::{join_list, truncate},
};

pub fn brief_ready_message(context: &Context) -> String {
    let item = context.current_index().map_or("", |at| &context.items[at].display_name);
    format!(
        "Design brief prepared for **{item}**. Run {} to begin design exploration.",
        Stage::Design.skill()
    )
}

/// Transitions 2 and 2B. What is designed or skipped already stays so.
pub fn after_plan(editor: PhaseEditor, context: &Context, outputs: &Outputs) -> PlanResult {
    let is_settled = |item: &DesignItem| {
        context.items.iter().any(|own| own.matches(item) && !own.progress.is_open())
    };
    let chosen = match outputs.plan.recommendations() {
        Some(mut flagged) => {
            flagged.retain(|item| !is_settled(item));
            select_flagged(editor.ctx, flagged)?
        }
        None => select_tasks(editor.ctx, &outputs.plan)?,
    };
    let mut next = context.clone();
    next.items.retain(|own| !own.progress.is_open() || chosen.iter().any(|item| own.matches(item)));
    for item in chosen {
        match next.items.iter_mut().find(|own| own.matches(&item)) {
            Some(own) => (own.tasks, own.reason) = (item.tasks, item.reason),
            None => next.items.push(item),
        }
    }
    next.plan_digest = (!next.items.is_empty()).then(|| outputs.plan.digest());
    let status = next.status_after_design();
    let next = next.move_to(status, &editor.overlay);
    let news = match status {
        Status::In(Stage::Design) => format!("Plan processed. {}", brief_ready_message(&next)),
        _ if next.items.is_empty() => "Plan processed. No design items flagged.".to_owned(),
        _ => "Plan processed. No design item is left.".to_owned(),
    };
    apply_transition(editor, outputs, next, Stage::Planning, status, &news)
}

fn design_question(text: String, all: &str) -> Question {
    Question::new("design", text)
        .with_option("all", all)
        .with_option("some", "Some items — let me specify")
        .with_option("none", "None — skip design, go straight to engineering")
}

fn select_flagged(
    ctx: &ActionContext,
    flagged: Vec<DesignItem>,
) -> Result<Vec<DesignItem>, PlanError> {
    if flagged.is_empty() {
        return Ok(flagged);
    }
    let about = |item: &DesignItem| format!("{}: {}", item.display_name, item.reason);
    let lines: String = flagged.iter().map(|item| format!("\n- {}", about(item))).collect();
    let text = format!("Which of the items that the plan flags need design?{lines}");
    let answer = ctx.ask(design_question(text, "All recommended items need design"))?;
    let mut chosen = Vec::new();
    for item in flagged.into_iter().filter(|_| answer != "none") {
        let question = Question::new(
            &format!("design.{}", item.name),
            format!("Design this item? {}", about(&item)),
        )
        .with_option("yes", "Yes, queue it")
        .with_option("no", "No, leave it to engineering");
        if answer == "all" || ctx.ask(question)? == "yes" {
            chosen.push(item);
        }
    }
    Ok(chosen)
}

fn select_tasks(ctx: &ActionContext, plan: &Plan) -> Result<Vec<DesignItem>, PlanError> {
    if plan.tasks.is_empty() {
        ctx.note("the plan has no Design Recommendations and no `Task N` headings, so nothing is queued for design");
        return Ok(Vec::new());
    }
    let lines: String = plan.tasks.iter().map(|task| format!("\n- {}", task.body.title)).collect();
    let text =
        format!("The plan has no Design Recommendations. Do any of its tasks need design?{lines}");
    let numbers = match ctx.ask(design_question(text, "All tasks need design"))?.as_str() {
        "all" => plan.tasks.iter().map(|task| task.number).collect(),
        "some" => {
            let text =
                format!("Which tasks need design? Give their numbers, such as 2, 4-5.{lines}");
            let answer = ctx.ask(Question::new("tasks", text))?;
            let numbers = parse_task_numbers(&answer);
            let is_task = |number: &u32| plan.tasks.iter().any(|task| task.number == *number);
            if numbers.is_empty() || !numbers.iter().all(is_task) {
                let known = join_list(plan.tasks.iter().map(|task| &task.id), "and");
                fail!("`{answer}` is not a list of the plan's tasks, which are {known}");
            }
            numbers
        }
        _ => Vec::new(),
    };
    Ok(merge_duplicates(
        plan.tasks
            .iter()
            .filter(|task| numbers.contains(&task.number))
            .map(Task::to_item)
            .collect(),
    ))
}

/// Transitions 3 and 4.
pub fn after_item(
    mut editor: PhaseEditor,
    context: &Context,
    outputs: &Outputs,
    options: &AdvanceOptions,
) -> PlanResult {
    let (ctx, mut next) = (editor.ctx, context.clone());
    if context.items.is_empty() {
        return after_plan(editor, context, outputs);
    }
    let named = options.step.as_ref().map(|step| find_item_index(context, step)).transpose()?;
    let at = named.or(context.current_index()).unwrap_or(context.items.len() - 1);
    if is_plan_revised(&editor, context, &outputs.plan) {
        let question = Question::new(
            "plan-revised",
            format!("{} has changed since design started.", outputs.plan.output.path),
        )
        .with_option("continue", "Continue with the design queue as it is")
        .with_option("re-evaluate", "Make the queue anew from the plan; finished items stay");
        if ctx.ask(question)? == "re-evaluate" {
            ctx.allow_only_flags(&[], "making the queue anew")?;
            return after_plan(editor, context, outputs);
        }
        next.plan_digest = Some(outputs.plan.digest());
        super::advance::update_memory(&mut editor, outputs, context, Stage::Planning)?;
    }
    let Some(item) = resolve_item(ctx, context, outputs, &context.items[at], options)? else {
        return Ok(editor.discard());
    };
    let fate = if item.progress == Progress::Skipped { "skipped" } else { "complete" };
    let ended = format!("{} design {fate}.", item.display_name);
    next.items[at] = item;
    let status = next.status_after_design();
    let next = next.move_to(status, &editor.overlay);
    let news = next.current_index().map_or("All design specs processed.".to_owned(), |at| {
        format!(
            "{ended} Design brief updated for **{}** ({} of {}, {} remaining). Run {} to continue.",
            next.items[at].display_name,
            at + 1,
            next.items.len(),
            next.items.iter().filter(|item| item.progress.is_open()).count(),
            Stage::Design.skill(),
        )
    });
    apply_transition(editor, outputs, next, Stage::Design, status, &news)
}

/// By its name, its title or its place in the queue.
fn find_item_index(context: &Context, step: &str) -> Result<usize> {
    let mut items = (1..).zip(&context.items);
    let is_meant = |(number, item): (usize, &DesignItem)| {
        [&item.name, &item.display_name, &number.to_string()]
            .iter()
            .any(|own| own.eq_ignore_ascii_case(step))
    };
    items.position(is_meant).with_context(|| {
        let names = join_list(context.items.iter().map(|item| &item.name), "and");
        format!("there is no design item `{step}`; the items are {names}")
    })
}

/// The item, completed or skipped. `None` if it is neither yet.
fn resolve_item(
    ctx: &ActionContext,
    context: &Context,
    outputs: &Outputs,
    item: &DesignItem,
    options: &AdvanceOptions,
) -> Result<Option<DesignItem>, PlanError> {
    let skipped = DesignItem { progress: Progress::Skipped, ..item.clone() };
    let completed = |name: &str| DesignItem {
        progress: Progress::Completed,
        spec_file: Some(name.to_owned()),
        ..item.clone()
    };
    match options.status.as_deref() {
        Some("skipped" | "skip") => return Ok(Some(skipped)),
        None if item.progress == Progress::Skipped && options.step.is_none() => {
            return Ok(Some(skipped));
        }
        None | Some("completed" | "done") => {}
        Some(other) => {
            fail!("`{other}` is no status to give a design item; give completed or skipped");
        }
    }
    if let Some(spec) = outputs.specs.for_item(item) {
        return Ok(Some(completed(spec.0.file_name())));
    }
    let text = format!(
        "{} has no spec yet; {} writes design_spec_{}.md.",
        item.display_name,
        Stage::Design.skill(),
        item.name
    );
    let others = outputs.specs.unassigned(&context.items);
    let options = others.map(|spec| {
        (
            spec.0.file_name().to_owned(),
            format!("This is its spec: {}", truncate(&spec.title(), 60)),
        )
    });
    let question = Question::new("spec", text)
        .with_options(options)
        .with_option("skip", "Skip this item")
        .with_option("wait", "It is still being designed; change nothing");
    Ok(match ctx.ask(question)?.as_str() {
        "wait" => None,
        "skip" => Some(skipped),
        name => Some(completed(name)),
    })
}

/// A queue that another program made has no digest, so git is asked what the plan said when the
/// state was last committed.
fn is_plan_revised(editor: &PhaseEditor, context: &Context, plan: &Plan) -> bool {
    let committed = || {
        let repo = &editor.ctx.workspace.repo;
        let (history, log) = (repo.history.as_ref()?, repo.file_log(&editor.path, "").ok()?);
        let then = State::read(
            &state_json::parse(&history.revision_text(log.first()?).ok()?).ok()?,
            &context.notes_dir,
        )
        .ok()?;
        then.get(&context.key).filter(|then| then.status == context.status)?;
        let text = history.text_at(log.first()?.commit.id, &plan.output.path).ok()??;
        Some(git::digest(&Passage::new("", &text).text))
    };
    plan.output.exists
        && context.plan_digest.clone().or_else(committed).is_some_and(|then| then != plan.digest())
}

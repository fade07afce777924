//! Runs the design loop: queues items after the plan, and moves on when an item is finished.

use anyhow::{Context as _, Result};

use super::PhaseEditor;
use crate::{
    actions::{ActionContext, PlanError, PlanResult, Question, fail, options::AdvanceOptions},
    formats::phase::{
        outputs::{Outputs, Plan, Spec, Specs, Task, merge_duplicates, parse_task_numbers},
        stage::Stage,
        state::{Context, DesignItem, Progress, State},
    },
    git,
    parse::passage::Passage,
    text::phrase::{join_list, truncate},
};

type Selection = Result<Vec<DesignItem>, PlanError>;

pub fn brief_ready_message(context: &Context) -> Option<String> {
    if !context.is_designing() {
        return None;
    }
    let title = &context.current_design_item()?.display_name;
    let skill = Stage::Design.skill();
    Some(format!("Design brief prepared for **{title}**. Run {skill} to begin design exploration."))
}

/// Builds the design queue from the plan. Items that are completed or skipped keep that status.
pub fn after_plan(editor: PhaseEditor, context: &Context, outputs: &Outputs) -> PlanResult {
    let chosen = match outputs.plan.recommendations() {
        Some(mut flagged) => {
            let closed = context.items.iter().filter(|item| !item.progress.is_open());
            flagged.retain(|item| !closed.clone().any(|it| it.matches(item)));
            select_flagged(editor.ctx, flagged)?
        }
        None => select_tasks(editor.ctx, &outputs.plan)?,
    };
    let mut next = context.clone();
    next.items.retain(|old| !old.progress.is_open() || chosen.iter().any(|item| old.matches(item)));
    for item in chosen {
        match next.items.iter_mut().find(|old| old.matches(&item)) {
            Some(old) => (old.tasks, old.reason) = (item.tasks, item.reason),
            None => next.items.push(item),
        }
    }
    next.plan_digest = (!next.items.is_empty()).then(|| outputs.plan.digest());
    let next = next.continue_design(&editor.overlay);
    let outcome = match brief_ready_message(&next) {
        Some(ready) => &format!("Plan processed. {ready}"),
        None if next.items.is_empty() => "Plan processed. No design items flagged.",
        None => "Plan processed. No design items remain.",
    };
    editor.apply_transition(outputs, &next, Stage::Planning, next.status, outcome)
}

fn design_question(text: String, all_label: &str) -> Question {
    Question::new("design", text)
        .with_option("all", all_label)
        .with_option("some", "Some items — let me specify")
        .with_option("none", "None — skip design, go straight to engineering")
}

fn select_flagged(ctx: &ActionContext, flagged: Vec<DesignItem>) -> Selection {
    if flagged.is_empty() {
        return Ok(flagged);
    }
    let describe = |item: &DesignItem| format!("{}: {}", item.display_name, item.reason);
    let lines: String = flagged.iter().map(|item| format!("\n- {}", describe(item))).collect();
    let text = format!("The plan recommends design for these items. Which of them need it?{lines}");
    let answer = ctx.ask(design_question(text, "All recommended items need design"))?;
    if answer == "none" {
        return Ok(Vec::new());
    }
    let mut chosen = Vec::new();
    for item in flagged {
        let text = format!("Design this item? {}", describe(&item));
        let question = Question::new(&format!("design.{}", item.name), text)
            .with_option("yes", "Yes, queue it")
            .with_option("no", "No, leave it to engineering");
        if answer == "all" || ctx.ask(question)? == "yes" {
            chosen.push(item);
        }
    }
    Ok(chosen)
}

/// Asks which tasks should be designed, for a plan that has no recommendations.
fn select_tasks(ctx: &ActionContext, plan: &Plan) -> Selection {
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
                fail!("`{answer}` is not a valid list of tasks; the plan's tasks are {known}");
            }
            numbers
        }
        _ => Vec::new(),
    };
    let chosen = plan.tasks.iter().filter(|task| numbers.contains(&task.number));
    Ok(merge_duplicates(chosen.map(Task::to_item).collect()))
}

/// Completes or skips a design item, and moves on to the next item or to engineering.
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
    let index = named.or(context.current_index()).unwrap_or(context.items.len() - 1);
    if is_plan_revised(&editor, context, &outputs.plan) {
        let text = format!("{} has changed since design started.", outputs.plan.output.path);
        let question = Question::new("plan-revised", text)
            .with_option("continue", "Continue with the design queue as it is")
            .with_option("re-evaluate", "Rebuild the queue from the plan, keeping finished items");
        if ctx.ask(question)? == "re-evaluate" {
            ctx.allow_only_flags(&[], "rebuilding the design queue")?;
            return after_plan(editor, context, outputs);
        }
        next.plan_digest = Some(outputs.plan.digest());
        editor.update_memory(outputs, context, Stage::Planning)?;
    }
    let item = &mut next.items[index];
    let Some(progress) = resolve_item(ctx, context, &outputs.specs, item, options)? else {
        return Ok(editor.discard());
    };
    item.progress = progress;
    let result = if progress == Progress::Skipped { "skipped" } else { "complete" };
    let ended = format!("{} design {result}.", item.display_name);
    let next = next.continue_design(&editor.overlay);
    let outcome = match next_item_message(&next) {
        Some(message) => format!("{ended} {message}"),
        None => "All design specs processed.".to_owned(),
    };
    editor.apply_transition(outputs, &next, Stage::Design, next.status, &outcome)
}

fn next_item_message(context: &Context) -> Option<String> {
    let index = context.current_index()?;
    Some(format!(
        "Design brief updated for **{}** ({} of {}, {} remaining). Run {} to continue.",
        context.items[index].display_name,
        index + 1,
        context.items.len(),
        context.items.iter().filter(|item| item.progress.is_open()).count(),
        Stage::Design.skill(),
    ))
}

/// Finds a design item by its name, its title or its number in the queue.
fn find_item_index(context: &Context, step: &str) -> Result<usize> {
    let is_named = |(number, item): (usize, &DesignItem)| {
        let names = [&item.name, &item.display_name, &number.to_string()];
        names.iter().any(|name| name.eq_ignore_ascii_case(step))
    };
    (1..).zip(&context.items).position(is_named).with_context(|| {
        let names = join_list(context.items.iter().map(|item| &item.name), "and");
        format!("design item `{step}` does not exist; the items are {names}")
    })
}

/// Decides whether `item` is completed or skipped, and sets the spec file of a completed item.
/// Returns `None` if the item is still being designed.
fn resolve_item(
    ctx: &ActionContext,
    context: &Context,
    specs: &Specs,
    item: &mut DesignItem,
    options: &AdvanceOptions,
) -> Result<Option<Progress>, PlanError> {
    let stays_skipped = item.progress == Progress::Skipped && options.step.is_none();
    match options.status.as_deref() {
        Some("skipped" | "skip") => return Ok(Some(Progress::Skipped)),
        None if stays_skipped => return Ok(Some(Progress::Skipped)),
        None | Some("completed" | "done") => {}
        Some(other) => {
            fail!("`{other}` is not a valid design item status; use `completed` or `skipped`");
        }
    }
    let answer = match specs.for_item(item) {
        Some(spec) => spec.file_name().to_owned(),
        None => ctx.ask(missing_spec_question(item, specs.unassigned(&context.items)))?,
    };
    match answer.as_str() {
        "wait" => return Ok(None),
        "skip" => return Ok(Some(Progress::Skipped)),
        _ => item.spec_file = Some(answer),
    }
    Ok(Some(Progress::Completed))
}

fn missing_spec_question<'a>(item: &DesignItem, specs: impl Iterator<Item = &'a Spec>) -> Question {
    let (title, skill, file) =
        (&item.display_name, Stage::Design.skill(), item.default_spec_file());
    let label = |spec: &Spec| format!("Use this file as the spec: {}", truncate(&spec.title(), 60));
    Question::new("spec", format!("{title} has no spec yet; {skill} writes {file}."))
        .with_options(specs.map(|spec| (spec.file_name().to_owned(), label(spec))))
        .with_option("skip", "Skip this item")
        .with_option("wait", "Wait until the design of this item is finished")
}

/// Returns whether the plan has changed since the queue was built. A queue from another program
/// has no digest, so the plan is then compared with its version in the state file's last commit.
fn is_plan_revised(editor: &PhaseEditor, context: &Context, plan: &Plan) -> bool {
    let old_digest =
        || context.plan_digest.clone().or_else(|| committed_digest(editor, context, plan));
    plan.output.exists && old_digest().is_some_and(|old| old != plan.digest())
}

/// Returns the digest of the plan as of the last commit that changed the state file. Returns `None`
/// if `context` had a different status in that commit.
fn committed_digest(editor: &PhaseEditor, context: &Context, plan: &Plan) -> Option<String> {
    let repo = &editor.ctx.workspace.repo;
    let (history, log) = (repo.history.as_ref()?, repo.file_log(&editor.path, "").ok()?);
    let revision = log.first()?;
    let state = State::parse(&history.revision_text(revision).ok()?, &context.notes_dir).ok()?;
    if state.get(&context.key)?.status != context.status {
        return None;
    }
    let text = history.text_at(revision.commit.id, &plan.output.path).ok()??;
    Some(git::digest(&Passage::new("", &text).text))
}

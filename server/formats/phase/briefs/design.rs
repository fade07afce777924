//! The design brief, for the current item.

use super::{
    super::{
        outputs::{QUESTIONS, Spec, Task},
        state::{Context, Item},
    },
    Outputs,
    page::{self, Page},
};
use crate::{
    actions::prose::{contained, joined},
    text::markup::{code, one_line},
};

/// Gives its title.
pub fn write(page: &mut Page, context: &Context, outputs: &Outputs) -> String {
    let (plan, none) = (&outputs.plan, Item::default());
    let item = context.current().map_or(&none, |index| &context.items[index]);
    let tasks: Vec<_> = plan.tasks_of(item).collect();
    let prior: Vec<_> = outputs.specs.of_completed(&context.items).collect();
    let prior_outputs: Vec<_> = prior.iter().map(|spec| &spec.0).collect();

    let cited = page::tasks_of(item).map_or(String::new(), |tasks| format!(" ({tasks})"));
    let spec_file = code(&format!("design_spec_{}.md", item.name));
    let name =
        format!("**{}**{cited}. Its spec goes in {spec_file}.", one_line(&item.display_name));
    let descriptions = tasks.iter().map(|task| task.description());
    page.section("Current Item", [Some(name)].into_iter().chain(descriptions), "");

    let all_tasks = page::bullets(plan.tasks.iter().map(|task| one_line(&task.label())));
    let plan_context =
        [plan.objective(), all_tasks.map(|list| format!("*All tasks of the plan:*\n\n{list}"))];
    page.section("Plan Context", plan_context, &page::lack(&plan.output, "objective"));

    let details = |task: &&Task| {
        Some(format!("### {}\n\n{}", one_line(&task.label()), contained(&task.body.text)))
    };
    let absent =
        item.tasks.iter().filter(|number| !tasks.iter().any(|task| task.number == **number));
    let absent = absent.map(|number| Some(page::lack(&plan.output, &format!("Task {number}"))));
    page.section(
        "Task Details",
        tasks.iter().map(details).chain(absent),
        "The plan gives no task for this item.",
    );
    let reason =
        Some(one_line(&item.reason)).filter(|reason| reason.contains(char::is_alphanumeric));
    let reason = reason.map(|reason| format!("Why it was flagged: {reason}"));
    page.section("Design Rationale", [reason], "The plan gives no reason.");

    if context.items.iter().any(|item| !item.progress.is_open()) {
        page.section(
            "Prior Design Context",
            prior.iter().map(|spec| digest(spec)),
            "No item has a spec yet.",
        );
    }
    outputs.decisions(page);
    outputs.constraints(page, &prior_outputs);
    outputs.risks(page, &prior_outputs);
    page.extra("Open Questions", [page::quotes(&plan.output, &plan.output.all(QUESTIONS))]);
    page.section("Design Queue", [Some(page::queue(context).join("\n"))], "");
    outputs.references(page, context, &prior_outputs);
    format!("Design Brief: {}", item.display_name)
}

/// A spec's purpose and decisions, under its title.
pub fn digest(spec: &Spec) -> Option<String> {
    let purpose = spec.purpose().unwrap_or_else(|| page::lack(&spec.0, "purpose"));
    joined([
        Some(format!("### {}", one_line(&spec.title()))),
        Some(contained(&format!("{}: {purpose}", code(spec.0.name())))),
        page::quotes(&spec.0, &spec.decisions()).or_else(|| Some(page::lack(&spec.0, "decisions"))),
    ])
}

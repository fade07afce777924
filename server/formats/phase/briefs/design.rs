//! The design brief, for the current item.

use super::{
    Outputs,
    page::{self, Page},
};
use crate::{
    actions::prose::{join_paragraphs, sanitize_body},
    formats::phase::{
        outputs::{QUESTIONS, Spec, Task},
        state::{Context, DesignItem},
    },
    text::markup::{code_span, one_line},
};

/// Gives its title.
pub fn render(page: &mut Page, context: &Context, outputs: &Outputs) -> String {
    let (plan, none) = (&outputs.plan, DesignItem::default());
    let item = context.current_index().map_or(&none, |index| &context.items[index]);
    let tasks: Vec<_> = plan.tasks_for(item).collect();
    let prior: Vec<_> = outputs.specs.completed(&context.items).collect();
    let prior_outputs: Vec<_> = prior.iter().map(|spec| &spec.0).collect();

    let cited =
        page::format_task_numbers(item).map_or(String::new(), |tasks| format!(" ({tasks})"));
    let spec_file = code_span(&format!("design_spec_{}.md", item.name));
    let name =
        format!("**{}**{cited}. Its spec goes in {spec_file}.", one_line(&item.display_name));
    let descriptions = tasks.iter().map(|task| task.description());
    page.add_section("Current Item", [Some(name)].into_iter().chain(descriptions), "");

    let all_tasks = page::bullet_list(plan.tasks.iter().map(|task| one_line(&task.label())));
    let plan_context =
        [plan.objective(), all_tasks.map(|list| format!("*All tasks of the plan:*\n\n{list}"))];
    page.add_section("Plan Context", plan_context, &page::missing_note(&plan.output, "objective"));

    let details = |task: &&Task| {
        Some(format!("### {}\n\n{}", one_line(&task.label()), sanitize_body(&task.body.text)))
    };
    let absent =
        item.tasks.iter().filter(|number| !tasks.iter().any(|task| task.number == **number));
    let absent =
        absent.map(|number| Some(page::missing_note(&plan.output, &format!("Task {number}"))));
    page.add_section(
        "Task Details",
        tasks.iter().map(details).chain(absent),
        "The plan gives no task for this item.",
    );
    let reason =
        Some(one_line(&item.reason)).filter(|reason| reason.contains(char::is_alphanumeric));
    let reason = reason.map(|reason| format!("Why it was flagged: {reason}"));
    page.add_section("Design Rationale", [reason], "The plan gives no reason.");

    if context.items.iter().any(|item| !item.progress.is_open()) {
        page.add_section(
            "Prior Design Context",
            prior.iter().map(|spec| render_spec_summary(spec)),
            "No item has a spec yet.",
        );
    }
    outputs.add_decisions(page);
    outputs.add_constraints(page, &prior_outputs);
    outputs.add_risks(page, &prior_outputs);
    page.add_optional(
        "Open Questions",
        [page::quote_passages(&plan.output, &plan.output.find_all(QUESTIONS))],
    );
    page.add_section("Design Queue", [Some(page::render_queue(context).join("\n"))], "");
    outputs.add_references(page, context, &prior_outputs);
    format!("Design Brief: {}", item.display_name)
}

/// A spec's purpose and decisions, under its title.
pub fn render_spec_summary(spec: &Spec) -> Option<String> {
    let purpose = spec.purpose().unwrap_or_else(|| page::missing_note(&spec.0, "purpose"));
    join_paragraphs([
        Some(format!("### {}", one_line(&spec.title()))),
        Some(sanitize_body(&format!("{}: {purpose}", code_span(spec.0.file_name())))),
        page::quote_passages(&spec.0, &spec.decisions())
            .or_else(|| Some(page::missing_note(&spec.0, "decisions"))),
    ])
}

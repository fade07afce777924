//! Renders the design brief for the current item of the design queue.

use itertools::{Itertools, chain};

use super::{Outputs, Page, bullet_list, captioned, render_queue, spec_summary, task_suffix};
use crate::{
    actions::prose::sanitize_body,
    formats::phase::state::Context,
    text::markup::{code_span, one_line},
};

/// Adds the sections to `page`, and returns the brief's title.
pub fn render(page: &mut Page, context: &Context, outputs: &Outputs) -> String {
    let plan = &outputs.plan;
    let item = context.current_design_item().cloned().unwrap_or_default();
    let tasks = plan.tasks.iter().filter(|task| item.tasks.contains(&task.number)).collect_vec();

    let name = one_line(&item.display_name);
    let spec_file = code_span(&item.default_spec_file());
    let intro = format!("**{name}**{}. Its spec goes in {spec_file}.", task_suffix(&item));
    page.add("Current Item", chain([Some(intro)], tasks.iter().map(|task| task.description())));

    let all_tasks = bullet_list(plan.tasks.iter().map(|task| one_line(&task.label())));
    let all_tasks = captioned("All tasks of the plan", all_tasks);
    page.add_or("Plan Context", [plan.objective(), all_tasks], &plan.output.missing("objective"));

    let details = tasks.iter().map(|task| {
        format!("### {}\n\n{}", one_line(&task.label()), sanitize_body(&task.body.text))
    });
    let missing = item.tasks.iter().filter(|&&number| tasks.iter().all(|it| it.number != number));
    let missing = missing.map(|number| plan.output.missing(&format!("Task {number}")));
    let details = details.chain(missing).map(Some);
    page.add_or("Task Details", details, "The plan gives no task for this item.");

    let reason = one_line(&item.reason);
    let has_reason = reason.contains(char::is_alphanumeric);
    let rationale = has_reason.then(|| format!("Why it was flagged: {reason}"));
    page.add_or("Design Rationale", [rationale], "The plan gives no reason.");

    if context.items.iter().any(|item| !item.progress.is_open()) {
        let summaries = outputs.specs.completed(&context.items).map(spec_summary);
        page.add_or("Prior Design Context", summaries, "No item has a spec yet.");
    }
    let specs = outputs.specs.completed(&context.items).map(|spec| &spec.0).collect_vec();
    outputs.add_decisions_constraints_and_risks(page, &specs);
    outputs.add_open_questions(page, &specs);
    page.add("Design Queue", [Some(render_queue(context).join("\n"))]);
    outputs.add_references(page, context, &specs);
    format!("Design Brief: {}", item.display_name)
}

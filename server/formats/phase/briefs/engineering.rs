//! Renders the engineering brief from the plan and the design specs.

use itertools::{Itertools, chain};

use super::{Outputs, Page, bullet_list, spec_summary, task_suffix};
use crate::{
    formats::phase::state::{Context, DesignItem, Progress},
    text::markup::one_line,
};

const READ_SPECS_NOTICE: &str =
    "Engineer MUST read these specs before creating code specs for flagged tasks.";

/// Adds the sections to `page`, and returns the brief's title.
pub fn render(page: &mut Page, context: &Context, outputs: &Outputs) -> String {
    let (plan, discovery) = (&outputs.plan.output, &outputs.discovery);
    outputs.add_plan_overview(page);
    let recap = plan.body.find_text(&["discovery summary"]);
    let recap = recap.or_else(|| discovery.quote_as_section(&discovery.problem()));
    page.add_or("Discovery Context", [recap], &discovery.brief.missing("problem"));

    let specs = outputs.specs.accepted(&context.items).map(|spec| &spec.0).collect_vec();
    let notice = (!specs.is_empty()).then(|| READ_SPECS_NOTICE.to_owned());
    let summaries = outputs.specs.accepted(&context.items).map(spec_summary);
    let missing = render_missing_designs(context, outputs);
    page.add("Design Specifications", chain([notice, missing], summaries));

    let tasks =
        bullet_list(outputs.plan.tasks.iter().map(|task| outputs.render_task(task, context)))
            .or_else(|| plan.body.find_text(&["task sequence", "tasks"]))
            .unwrap_or_else(|| plan.missing("tasks"));
    page.add("Task Summary", [Some(tasks), plan.quote(&["sequencing", "parallelization"])]);
    outputs.add_decisions_constraints_and_risks(page, &specs);
    outputs.add_open_questions(page, &specs);
    outputs.add_references(page, context, &specs);
    format!("Engineering Brief: {}", outputs.title(context))
}

/// Lists the design items that were skipped, were never queued, or have lost their spec.
fn render_missing_designs(context: &Context, outputs: &Outputs) -> Option<String> {
    let line = |item: &DesignItem, status: &str| {
        let (title, tasks, reason) = (&item.display_name, task_suffix(item), &item.reason);
        one_line(&format!("**{title}**{tasks} {status}. {reason}"))
    };
    let queued = context.items.iter().filter_map(|item| {
        let status = match (item.progress, outputs.specs.for_item(item)) {
            (Progress::Completed, Some(_)) => return None,
            (Progress::Completed, None) => "is marked completed, and its spec is not there",
            (_, Some(_)) => "was skipped, so its spec is only a draft",
            (_, None) => "was skipped",
        };
        Some(line(item, status))
    });
    let flagged = outputs.plan.recommendations().into_iter().flatten();
    let unqueued = flagged
        .filter(|item| !context.items.iter().any(|queued| queued.matches(item)))
        .map(|item| line(&item, "is flagged in the plan, and was not chosen for design"));
    bullet_list(queued.chain(unqueued))
}

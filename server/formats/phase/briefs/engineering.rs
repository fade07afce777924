//! The engineering brief, from the plan and the design specs.

use super::{
    Outputs, design,
    page::{self, Page},
};
use crate::{
    formats::phase::{
        outputs::{QUESTIONS, Task},
        state::{Context, DesignItem, Progress},
    },
    text::{
        markup::{code_span, one_line},
        phrase::collapse_whitespace,
    },
};

const READ_SPECS_NOTICE: &str =
    "Engineer MUST read these specs before creating code specs for flagged tasks.";

/// Gives its title.
pub fn render(page: &mut Page, context: &Context, outputs: &Outputs) -> String {
    let (plan, discovery) = (&outputs.plan, &outputs.discovery);
    let specs: Vec<_> = outputs.specs.accepted(&context.items).map(|spec| &spec.0).collect();
    outputs.add_plan_summary(page);
    outputs.add_objective(page);
    let recap = plan.output.body.find_text(&["discovery summary"]);
    let recap = recap.or_else(|| page::render_topic(discovery, &discovery.problem()));
    page.add_section(
        "Discovery Context",
        [recap],
        &page::missing_note(&discovery.brief, "problem"),
    );

    let digests = outputs.specs.accepted(&context.items).map(design::render_spec_summary);
    let lead = [
        (!specs.is_empty()).then(|| READ_SPECS_NOTICE.to_owned()),
        render_missing_designs(context, outputs),
    ];
    page.add_optional("Design Specifications", lead.into_iter().chain(digests));

    let tasks =
        page::bullet_list(plan.tasks.iter().map(|task| render_task(task, context, outputs)));
    let tasks = tasks.or_else(|| plan.output.body.find_text(&["task sequence", "tasks"]));
    let order = plan.output.find_all(&["sequencing", "parallelization"]);
    let tasks = tasks.unwrap_or_else(|| page::missing_note(&plan.output, "tasks"));
    page.add_section("Task Summary", [Some(tasks), page::quote_passages(&plan.output, &order)], "");
    outputs.add_decisions(page);
    outputs.add_constraints(page, &specs);
    outputs.add_risks(page, &specs);
    let asking = [&plan.output].into_iter().chain(specs.iter().copied());
    page.add_optional(
        "Open Questions",
        asking.map(|output| page::quote_passages(output, &output.find_all(QUESTIONS))),
    );
    outputs.add_references(page, context, &specs);
    format!("Engineering Brief: {}", outputs.title(context))
}

/// The items that were skipped or never queued, and those whose spec is gone.
fn render_missing_designs(context: &Context, outputs: &Outputs) -> Option<String> {
    let line = |item: &DesignItem, fate: &str| {
        let tasks =
            page::format_task_numbers(item).map_or(String::new(), |tasks| format!(" ({tasks})"));
        one_line(&format!("**{}**{tasks} {fate}. {}", item.display_name, item.reason))
    };
    let queued = context.items.iter().filter_map(|item| match item.progress {
        Progress::Completed if outputs.specs.for_item(item).is_some() => None,
        Progress::Completed => Some(line(item, "is marked completed, and its spec is not there")),
        _ if outputs.specs.for_item(item).is_some() => {
            Some(line(item, "was skipped, so its spec is only a draft"))
        }
        _ => Some(line(item, "was skipped")),
    });
    let flagged = outputs.plan.recommendations().unwrap_or_default();
    let left_out = flagged.iter().filter(|item| !context.items.iter().any(|own| own.matches(item)));
    let left_out =
        left_out.map(|item| line(item, "is flagged in the plan, and was not chosen for design"));
    page::bullet_list(queued.chain(left_out))
}

pub fn render_task(task: &Task, context: &Context, outputs: &Outputs) -> String {
    let items = context
        .items
        .iter()
        .filter(|item| item.progress == Progress::Completed && item.tasks.contains(&task.number));
    let specs = items.filter_map(|item| outputs.specs.for_item(item));
    let specs: String =
        specs.map(|spec| format!(" (design spec: {})", code_span(spec.0.file_name()))).collect();
    let description = task.description().unwrap_or_else(|| "No description is given.".to_owned());
    let waits = task.body.find_text(&["dependencies", "depends on"]);
    let waits =
        waits.map_or(String::new(), |it| format!("\n- Dependencies: {}", collapse_whitespace(&it)));
    format!("**{}**{specs}: {description}{waits}", one_line(&task.label()))
}

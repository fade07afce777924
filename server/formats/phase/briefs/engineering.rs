//! The engineering brief, from the plan and the design specs.

use super::{
    super::{
        outputs::{QUESTIONS, Task},
        state::{Context, Item, Progress},
    },
    Outputs, design,
    page::{self, Page},
};
use crate::text::{
    markup::{code, one_line},
    phrase::unwrapped,
};

const MUST_READ: &str =
    "Engineer MUST read these specs before creating code specs for flagged tasks.";

/// Gives its title.
pub fn write(page: &mut Page, context: &Context, outputs: &Outputs) -> String {
    let (plan, discovery) = (&outputs.plan, &outputs.discovery);
    let specs: Vec<_> = outputs.specs.binding(&context.items).map(|spec| &spec.0).collect();
    outputs.plan_summary(page);
    outputs.objective(page);
    let recap = plan.output.body.field(&["discovery summary"]);
    let recap = recap.or_else(|| page::topic(discovery, &discovery.problem()));
    page.section("Discovery Context", [recap], &page::lack(&discovery.brief, "problem"));

    let digests = outputs.specs.binding(&context.items).map(design::digest);
    let lead = [(!specs.is_empty()).then(|| MUST_READ.to_owned()), undesigned(context, outputs)];
    page.extra("Design Specifications", lead.into_iter().chain(digests));

    let tasks = page::bullets(plan.tasks.iter().map(|task| task_line(task, context, outputs)));
    let tasks = tasks.or_else(|| plan.output.body.field(&["task sequence", "tasks"]));
    let order = plan.output.all(&["sequencing", "parallelization"]);
    let tasks = tasks.unwrap_or_else(|| page::lack(&plan.output, "tasks"));
    page.section("Task Summary", [Some(tasks), page::quotes(&plan.output, &order)], "");
    outputs.decisions(page);
    outputs.constraints(page, &specs);
    outputs.risks(page, &specs);
    let asking = [&plan.output].into_iter().chain(specs.iter().copied());
    page.extra("Open Questions", asking.map(|output| page::quotes(output, &output.all(QUESTIONS))));
    outputs.references(page, context, &specs);
    format!("Engineering Brief: {}", outputs.title(context))
}

/// The items that were skipped or never queued, and those whose spec is gone.
fn undesigned(context: &Context, outputs: &Outputs) -> Option<String> {
    let line = |item: &Item, fate: &str| {
        let tasks = page::tasks_of(item).map_or(String::new(), |tasks| format!(" ({tasks})"));
        one_line(&format!("**{}**{tasks} {fate}. {}", item.display_name, item.reason))
    };
    let queued = context.items.iter().filter_map(|item| match item.progress {
        Progress::Completed if outputs.specs.of(item).is_some() => None,
        Progress::Completed => Some(line(item, "is marked completed, and its spec is not there")),
        _ if outputs.specs.of(item).is_some() => {
            Some(line(item, "was skipped, so its spec is only a draft"))
        }
        _ => Some(line(item, "was skipped")),
    });
    let flagged = outputs.plan.recommendations().unwrap_or_default();
    let left_out = flagged.iter().filter(|item| !context.items.iter().any(|own| own.is(item)));
    let left_out =
        left_out.map(|item| line(item, "is flagged in the plan, and was not chosen for design"));
    page::bullets(queued.chain(left_out))
}

pub fn task_line(task: &Task, context: &Context, outputs: &Outputs) -> String {
    let items = context
        .items
        .iter()
        .filter(|item| item.progress == Progress::Completed && item.tasks.contains(&task.number));
    let specs = items.filter_map(|item| outputs.specs.of(item));
    let specs: String =
        specs.map(|spec| format!(" (design spec: {})", code(spec.0.name()))).collect();
    let description = task.description().unwrap_or_else(|| "No description is given.".to_owned());
    let waits = task.body.field(&["dependencies", "depends on"]);
    let waits = waits.map_or(String::new(), |it| format!("\n- Dependencies: {}", unwrapped(&it)));
    format!("**{}**{specs}: {description}{waits}", one_line(&task.label()))
}

//! Renders the build brief from the code specs.

use itertools::{Itertools, chain};

use super::{Outputs, Page, bullet_list, captioned, spec_summary};
use crate::{
    formats::phase::state::Context,
    parse::passage::Passage,
    text::{markup::one_line, phrase::pluralize},
};

const QUALITY_GATES: &str = "- Security review\n- Tests\n- Code review";

/// Adds the sections to `page`, and returns the brief's title.
pub fn render(page: &mut Page, context: &Context, outputs: &Outputs) -> String {
    let (plan, code_specs) = (&outputs.plan, &outputs.code_specs);
    outputs.add_plan_overview(page);

    let tasks = code_specs.parse_tasks();
    let count = if code_specs.exists {
        format!("{} specifies {}.", code_specs.code_name(), pluralize(tasks.len(), "task"))
    } else {
        code_specs.missing("task")
    };
    let specified = tasks.iter().map(|task| outputs.render_task(task, context));
    let unspecified = plan.tasks.iter().filter(|task| tasks.iter().all(|spec| spec.id != task.id));
    let unspecified = unspecified.map(|task| {
        format!("**{}** is in the plan, and has no code spec.", one_line(&task.label()))
    });
    let task_list = bullet_list(specified.chain(unspecified));
    let decisions = code_specs.find_points(&["questions resolved", "decisions"]);
    let decisions = bullet_list(decisions.iter().map(Passage::to_markdown));
    let decisions = captioned("Key engineering decisions", decisions)
        .unwrap_or_else(|| code_specs.missing("engineering decisions"));
    let concerns = code_specs.quote(&["cross cutting"]);
    page.add("Code Specs Summary", [Some(count), task_list, Some(decisions), concerns]);

    let design_specs = outputs.specs.accepted(&context.items).collect_vec();
    page.add("Design Specifications", design_specs.iter().copied().map(spec_summary));
    let steps = code_specs.body.find_text(&["user steps", "manual steps"]);
    page.add_or("Required User Steps", [steps], &code_specs.missing("steps for the user"));
    let testing = plan.output.quote(&["testing strategy", "test strategy", "quality gates"]);
    page.add("Quality Gates", [Some(QUALITY_GATES.to_owned()), testing]);

    let specs = chain([code_specs], design_specs.iter().map(|spec| &spec.0)).collect_vec();
    outputs.add_decisions_constraints_and_risks(page, &specs);
    let in_order = specs[1..].iter().copied().chain([code_specs]).collect_vec();
    outputs.add_open_questions(page, &in_order);
    outputs.add_references(page, context, &specs);
    format!("Build Brief: {}", outputs.title(context))
}

//! The build brief, from the code specs.

use super::{
    Outputs, design, engineering,
    page::{self, Page},
};
use crate::{
    formats::phase::state::Context,
    text::{
        markup::{code_span, one_line},
        phrase::pluralize,
    },
};

const QUALITY_GATES: &str = "- Security review\n- Tests\n- Code review";

/// Gives its title.
pub fn render(page: &mut Page, context: &Context, outputs: &Outputs) -> String {
    let (plan, code_specs) = (&outputs.plan, &outputs.code_specs);
    let design_specs = outputs.specs.accepted(&context.items).map(|spec| &spec.0);
    let later: Vec<_> = [code_specs].into_iter().chain(design_specs).collect();
    outputs.add_plan_summary(page);
    outputs.add_objective(page);

    let tasks = code_specs.parse_tasks();
    let count = format!(
        "{} specifies {}.",
        code_span(code_specs.file_name()),
        pluralize(tasks.len(), "task")
    );
    let lines = tasks.iter().map(|task| engineering::render_task(task, context, outputs));
    let unspecified = plan.tasks.iter().filter(|task| !tasks.iter().any(|own| own.id == task.id));
    let unspecified = unspecified.map(|task| {
        format!("**{}** is in the plan, and has no code spec.", one_line(&task.label()))
    });
    let decisions = code_specs.find_points(&["questions resolved", "decisions"]);
    let decisions = page::bullet_list(decisions.iter().map(|decision| decision.to_markdown()));
    let summary = [
        Some(if code_specs.exists { count } else { page::missing_note(code_specs, "task") }),
        page::bullet_list(lines.chain(unspecified)),
        Some(decisions.map_or_else(
            || page::missing_note(code_specs, "engineering decisions"),
            |list| format!("*Key engineering decisions:*\n\n{list}"),
        )),
        page::quote_passages(code_specs, &code_specs.find_all(&["cross cutting"])),
    ];
    page.add_section("Code Specs Summary", summary, "");
    page.add_optional(
        "Design Specifications",
        outputs.specs.accepted(&context.items).map(design::render_spec_summary),
    );

    let steps = code_specs.body.find_text(&["user steps", "manual steps"]);
    page.add_section(
        "Required User Steps",
        [steps],
        &page::missing_note(code_specs, "steps for the user"),
    );
    let testing = plan.output.find_all(&["testing strategy", "test strategy", "quality gates"]);
    page.add_section(
        "Quality Gates",
        [Some(QUALITY_GATES.to_owned()), page::quote_passages(&plan.output, &testing)],
        "",
    );
    outputs.add_decisions(page);
    outputs.add_constraints(page, &later);
    outputs.add_risks(page, &later);
    outputs.add_references(page, context, &later);
    format!("Build Brief: {}", outputs.title(context))
}

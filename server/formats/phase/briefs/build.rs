//! The build brief, from the code specs.

use super::{
    super::state::Context,
    Outputs, design, engineering,
    page::{self, Page},
};
use crate::text::{
    markup::{code, one_line},
    phrase::counted,
};

const GATES: &str = "- Security review\n- Tests\n- Code review";

/// Gives its title.
pub fn write(page: &mut Page, context: &Context, outputs: &Outputs) -> String {
    let (plan, code_specs) = (&outputs.plan, &outputs.code_specs);
    let design_specs = outputs.specs.binding(&context.items).map(|spec| &spec.0);
    let later: Vec<_> = [code_specs].into_iter().chain(design_specs).collect();
    outputs.plan_summary(page);
    outputs.objective(page);

    let tasks = code_specs.tasks();
    let count = format!("{} specifies {}.", code(code_specs.name()), counted(tasks.len(), "task"));
    let lines = tasks.iter().map(|task| engineering::task_line(task, context, outputs));
    let unspecified = plan.tasks.iter().filter(|task| !tasks.iter().any(|own| own.id == task.id));
    let unspecified = unspecified.map(|task| {
        format!("**{}** is in the plan, and has no code spec.", one_line(&task.label()))
    });
    let decisions = code_specs.points(&["questions resolved", "decisions"]);
    let decisions = page::bullets(decisions.iter().map(|decision| decision.whole()));
    let summary = [
        Some(if code_specs.is_there { count } else { page::lack(code_specs, "task") }),
        page::bullets(lines.chain(unspecified)),
        Some(decisions.map_or_else(
            || page::lack(code_specs, "engineering decisions"),
            |list| format!("*Key engineering decisions:*\n\n{list}"),
        )),
        page::quotes(code_specs, &code_specs.all(&["cross cutting"])),
    ];
    page.section("Code Specs Summary", summary, "");
    page.extra("Design Specifications", outputs.specs.binding(&context.items).map(design::digest));

    let steps = code_specs.body.field(&["user steps", "manual steps"]);
    page.section("Required User Steps", [steps], &page::lack(code_specs, "steps for the user"));
    let testing = plan.output.all(&["testing strategy", "test strategy", "quality gates"]);
    page.section(
        "Quality Gates",
        [Some(GATES.to_owned()), page::quotes(&plan.output, &testing)],
        "",
    );
    outputs.decisions(page);
    outputs.constraints(page, &later);
    outputs.risks(page, &later);
    outputs.references(page, context, &later);
    format!("Build Brief: {}", outputs.title(context))
}

//! Describes the current position in the workflow, for `take-over` and `list`.

use itertools::Itertools;
use serde_json::json;

use super::{PhaseEditor, load_state, needs_migration};
use crate::{
    actions::{
        FileOverlay, Overview, Plan, PlanResult,
        briefing::Briefing,
        prose::{join_paragraphs, quote_sections, sanitize_body},
    },
    formats::phase::{
        briefs, notes,
        outputs::{Output, Specs, Task},
        stage::{CODE_SPECS, Stage},
        state::{Context, State},
    },
    model::Handoff,
    text::{markup::one_line, path::RepoPath, phrase::collapse_whitespace},
    workspace::Entry,
};

/// Returns a label for the next transition, such as "prompt → planning".
pub fn next_transition(context: &Context) -> Option<String> {
    let (stage, current) = (context.status.stage()?, context.current_index());
    let next =
        context.items.iter().positions(|it| it.progress.is_open()).find(|&at| Some(at) != current);
    let target = match (stage, next) {
        (Stage::Prompt, _) => "planning",
        (Stage::Planning, _) => "design or engineering",
        (Stage::Design, Some(at)) => &format!("design of {}", context.items[at].display_name),
        (Stage::Design, None) => "engineering",
        (Stage::Engineering, _) => "build",
        (Stage::Build, _) => "complete",
    };
    Some(format!("{stage} → {target}"))
}

fn next_step(overlay: &FileOverlay, context: &Context) -> String {
    let (Some(stage), Some(transition)) = (context.status.stage(), next_transition(context)) else {
        return "This cycle is complete. Run `handoff branch` to start another.".to_owned();
    };
    let (path, exists) = match context.current_design_item() {
        Some(item) if context.is_designing() => {
            let specs = Specs::read(overlay, context).ok();
            match specs.as_ref().and_then(|specs| specs.for_item(item)) {
                Some(spec) => (spec.path.clone(), true),
                None => (context.file(&item.default_spec_file()), false),
            }
        }
        _ => (context.file(stage.output_file()), context.has_output(overlay, stage)),
    };
    if exists {
        return format!("Run `handoff advance` for {transition}, since {path} exists.");
    }
    format!("Run {} to write {path}, and then `handoff advance` for {transition}.", stage.skill())
}

pub fn finish_with_next_step(editor: PhaseEditor, context: &Context) -> PlanResult {
    let advice = next_step(&editor.overlay, context);
    editor.finish(&advice)
}

pub fn find_brief(overlay: &FileOverlay, context: &Context) -> Option<RepoPath> {
    context.brief_paths().into_iter().rfind(|path| overlay.exists(path))
}

fn status_lines(overlay: &FileOverlay, state: &State, context: &Context) -> Vec<String> {
    let mut lines = vec![format!("Context: {}", context.description())];
    lines.extend(context.purpose.iter().map(|purpose| format!("Purpose: {purpose}")));
    lines.push(format!("Phase: {}", context.status));
    let absent = if context.brief_paths().is_empty() { "none" } else { "missing" };
    let brief = find_brief(overlay, context);
    lines.push(format!("Brief: {}", brief.as_ref().map_or(absent, RepoPath::as_str)));
    lines.push(format!("Next: {}", next_step(overlay, context)));
    let mut lines = lines.iter().map(|line| collapse_whitespace(line)).collect_vec();
    let others = state.contexts.iter().filter(|it| it.key != context.key).map(Context::summary);
    let queue = briefs::render_queue(context);
    for (title, list) in [("Design queue:", queue), ("Other contexts:", others.collect())] {
        if !list.is_empty() {
            lines.push(title.to_owned());
        }
        lines.extend(list.iter().map(|line| format!("  {}", collapse_whitespace(line))));
    }
    lines
}

/// Reports the position without writing anything. An old state is shown as if it were migrated.
pub fn take_over(editor: &PhaseEditor, state: &State, context: &Context) -> PlanResult {
    let (ctx, overlay) = (editor.ctx, &editor.overlay);
    if !editor.messages.is_empty() {
        ctx.note("the state file is outdated, and is shown as if `handoff migrate` had run");
    }
    let brief = find_brief(overlay, context).and_then(|path| ctx.workspace.entry_for(&path));
    let to_list_item = |line: String| match line.strip_prefix("  ") {
        Some(inner) if inner.starts_with(|c: char| c.is_ascii_digit()) => line,
        Some(inner) => format!("  - {inner}"),
        None => format!("- {line}"),
    };
    let position = status_lines(overlay, state, context).into_iter().map(to_list_item).join("\n");
    let Some(brief) = brief else {
        let notes = notes::read(overlay, context)?
            .into_iter()
            .map(|note| format!("\n- Noted on {}", notes::render(&note)));
        return Ok(Plan::new(&editor.path, position + &notes.collect::<String>()));
    };
    let mut briefing = Briefing::collect(ctx, brief, None);
    briefing.work = describe_work(overlay, context, &brief);
    briefing.render(ctx, &position)
}

/// Quotes what the phase has to get done: the design item's tasks, the plan's tasks or their specs.
fn describe_work(overlay: &FileOverlay, context: &Context, brief: &Handoff) -> Option<String> {
    let quote = |title| {
        let sections = brief.sections_for(brief.template.section_index(title)?);
        quote_sections(sections, brief).map(|text| sanitize_body(&text))
    };
    match context.status.stage()? {
        Stage::Prompt | Stage::Planning => None,
        Stage::Design => quote("Task Details"),
        Stage::Engineering => quote("Task Summary"),
        Stage::Build => {
            let tasks =
                Output::read(overlay, context.file(CODE_SPECS)).map(|specs| specs.parse_tasks());
            let render = |task: &Task| {
                Some(format!(
                    "### {}\n\n{}",
                    one_line(&task.label()),
                    sanitize_body(&task.body.text)
                ))
            };
            join_paragraphs(tasks.unwrap_or_default().iter().map(render))
                .or_else(|| quote("Code Specs Summary"))
        }
    }
}

/// Summarizes a state file for `list`.
pub fn build(file: Entry) -> Overview {
    let (overlay, state) = (FileOverlay::new(file.workspace), load_state(file));
    let (Some(state), Some(active)) = (&state, state.as_ref().and_then(State::active)) else {
        let next = if needs_migration(file) {
            "Run `handoff migrate`; the state file has an outdated version."
        } else {
            "Run `handoff check`; the state file is invalid."
        };
        return Overview { lines: vec![format!("Next: {next}")], json: json!({"next": next}) };
    };
    let to_json = |context: &Context| {
        let queue = context.items.iter().map(|item| {
            let (name, title, status) = (&item.name, &item.display_name, item.progress.name());
            json!({"name": name, "title": title, "status": status, "spec_file": item.spec_file})
        });
        json!({
            "context": context.key,
            "title": context.display_name,
            "parent": context.created_from,
            "phase": context.status.to_string(),
            "queue": queue.collect_vec(),
            "brief": find_brief(&overlay, context),
            "next": next_step(&overlay, context),
        })
    };
    let mut json = to_json(active);
    json["others"] = state.contexts.iter().filter(|it| it.key != active.key).map(to_json).collect();
    Overview { lines: status_lines(&overlay, state, active), json }
}

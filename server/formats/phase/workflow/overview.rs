//! Where the workflow stands, for `take-over` and `list`.

use serde_json::{Value, json};

use super::{PhaseEditor, load_state};
use crate::{
    actions::{FileOverlay, Overview, Plan, PlanResult, briefing},
    formats::phase::{
        briefs,
        outputs::Specs,
        stage::Stage,
        state::{Context, DesignItem, State},
        version::Version,
    },
    text::{path::RepoPath, phrase::collapse_whitespace},
    workspace::Entry,
};

/// "prompt → planning".
pub fn next_transition(context: &Context) -> Option<String> {
    let stage = context.status.stage()?;
    let others =
        context.items.iter().enumerate().filter(|(at, _)| Some(*at) != context.current_index());
    let mut open = others.filter(|(_, item)| item.progress.is_open());
    let to = match (stage, open.next()) {
        (Stage::Prompt, _) => "planning".to_owned(),
        (Stage::Planning, _) => "design or engineering".to_owned(),
        (Stage::Design, Some((_, item))) => format!("design of {}", item.display_name),
        (Stage::Design, None) => "engineering".to_owned(),
        (Stage::Engineering, _) => "build".to_owned(),
        (Stage::Build, _) => "complete".to_owned(),
    };
    Some(format!("{} → {to}", stage.name()))
}

/// What to run now.
pub fn next_step(overlay: &FileOverlay, context: &Context) -> String {
    let (Some(stage), Some(transition)) = (context.status.stage(), next_transition(context)) else {
        return "This cycle is complete. Run `handoff branch` to start another.".to_owned();
    };
    let item =
        context.current_index().filter(|_| stage == Stage::Design).map(|at| &context.items[at]);
    let (output, is_there) = match item {
        Some(item) => {
            let spec = Specs::read(overlay, context)
                .ok()
                .and_then(|specs| Some(specs.for_item(item)?.0.file_name().to_owned()));
            (spec.clone().unwrap_or(format!("design_spec_{}.md", item.name)), spec.is_some())
        }
        None => (stage.output_file().to_owned(), context.has_output(overlay, stage)),
    };
    let path = context.file(&output);
    match is_there {
        true => format!("Run `handoff advance` for {transition}, since {path} is there."),
        false => format!(
            "Run {} to write {path}, and then `handoff advance` for {transition}.",
            stage.skill()
        ),
    }
}

fn find_brief(overlay: &FileOverlay, context: &Context) -> Option<RepoPath> {
    context.brief_paths().into_iter().rfind(|path| overlay.exists(path))
}

fn status_lines(overlay: &FileOverlay, state: &State, context: &Context) -> Vec<String> {
    let mut lines = vec![format!("Context: {}", context.description())];
    lines.extend(context.purpose.iter().map(|purpose| format!("Purpose: {purpose}")));
    lines.push(format!("Phase: {}", context.status.name()));
    let absent = if context.brief_paths().is_empty() { "none" } else { "missing" };
    lines.push(format!(
        "Brief: {}",
        find_brief(overlay, context).map_or(absent.to_owned(), |it| it.to_string())
    ));
    lines.push(format!("Next: {}", next_step(overlay, context)));
    let others = state.contexts.iter().filter(|other| other.key != context.key);
    let others = others.map(|other| format!("{}: {}", other.description(), other.status.name()));
    let mut lines: Vec<_> = lines.iter().map(|line| collapse_whitespace(line)).collect();
    for (title, list) in
        [("Design queue:", briefs::render_queue(context)), ("Other contexts:", others.collect())]
    {
        lines.extend((!list.is_empty()).then(|| title.to_owned()));
        lines.extend(list.iter().map(|line| format!("  {}", collapse_whitespace(line))));
    }
    lines
}

/// Writes nothing, so an old state is shown as it will be once it is migrated.
pub fn take_over(editor: &PhaseEditor, state: &State, context: &Context) -> PlanResult {
    let (ctx, overlay) = (editor.ctx, &editor.overlay);
    if !editor.messages.is_empty() {
        ctx.note(
            "the state is of an older version, and is shown as `handoff migrate` will leave it",
        );
    }
    let brief = find_brief(overlay, context).and_then(|path| ctx.workspace.entry_for(&path));
    let as_item = |line: String| match line.strip_prefix("  ") {
        Some(inner) if inner.starts_with(|c: char| c.is_ascii_digit()) => line,
        Some(inner) => format!("  - {inner}"),
        None => format!("- {line}"),
    };
    let position: Vec<_> = status_lines(overlay, state, context).into_iter().map(as_item).collect();
    match brief {
        Some(brief) => briefing::brief(ctx, &position.join("\n"), brief, None),
        None => Ok(Plan::new(&editor.path, position.join("\n"))),
    }
}

pub fn build(file: Entry) -> Overview {
    let (overlay, state) = (FileOverlay::new(file.workspace), load_state(file));
    let Some((state, context)) = state.as_ref().and_then(|state| Some((state, state.active()?)))
    else {
        let next = match Version::detect(&file.main_document().text) {
            Ok(Version::V3 | Version::V4) => {
                "Run `handoff migrate`; the state is of an older version."
            }
            _ => "Run `handoff check`; the state cannot be used as it is.",
        };
        return Overview { lines: vec![format!("Next: {next}")], json: json!({"next": next}) };
    };
    let described = |context: &Context| {
        let item = |item: &DesignItem| json!({"name": item.name, "title": item.display_name, "status": item.progress.name(), "spec_file": item.spec_file});
        json!({
            "context": context.key,
            "title": context.display_name,
            "parent": context.created_from,
            "phase": context.status.name(),
            "queue": context.items.iter().map(item).collect::<Value>(),
            "brief": find_brief(&overlay, context),
            "next": next_step(&overlay, context),
        })
    };
    let mut json = described(context);
    json["others"] =
        state.contexts.iter().filter(|other| other.key != context.key).map(described).collect();
    Overview { lines: status_lines(&overlay, state, context), json }
}

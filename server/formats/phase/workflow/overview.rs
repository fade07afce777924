//! Where the workflow stands, for `take-over` and `list`.

use serde_json::{Value, json};

use super::{
    super::{
        briefs,
        outputs::Specs,
        stage::Stage,
        state::{Context, Item, State},
        version::Version,
    },
    Sitting, state_of,
};
use crate::{
    actions::{Desk, Overview, Plan, Planned, briefing},
    text::{path::RepoPath, phrase::unwrapped},
    workspace::Entry,
};

/// "prompt → planning".
pub fn next_transition(context: &Context) -> Option<String> {
    let stage = context.status.stage()?;
    let others = context.items.iter().enumerate().filter(|(at, _)| Some(*at) != context.current());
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
pub fn next(desk: &Desk, context: &Context) -> String {
    let (Some(stage), Some(transition)) = (context.status.stage(), next_transition(context)) else {
        return "This cycle is complete. Run `handoff branch` to start another.".to_owned();
    };
    let item = context.current().filter(|_| stage == Stage::Design).map(|at| &context.items[at]);
    let (output, is_there) = match item {
        Some(item) => {
            let spec = Specs::read(desk, context)
                .ok()
                .and_then(|specs| Some(specs.of(item)?.0.name().to_owned()));
            (spec.clone().unwrap_or(format!("design_spec_{}.md", item.name)), spec.is_some())
        }
        None => (stage.output().to_owned(), context.has_output(desk, stage)),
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

fn brief_of(desk: &Desk, context: &Context) -> Option<RepoPath> {
    context.briefs().into_iter().rfind(|path| desk.exists(path))
}

fn lines(desk: &Desk, state: &State, context: &Context) -> Vec<String> {
    let mut lines = vec![format!("Context: {}", context.description())];
    lines.extend(context.purpose.iter().map(|purpose| format!("Purpose: {purpose}")));
    lines.push(format!("Phase: {}", context.status.name()));
    let absent = if context.briefs().is_empty() { "none" } else { "missing" };
    lines.push(format!(
        "Brief: {}",
        brief_of(desk, context).map_or(absent.to_owned(), |it| it.to_string())
    ));
    lines.push(format!("Next: {}", next(desk, context)));
    let others = state.contexts.iter().filter(|other| other.key != context.key);
    let others = others.map(|other| format!("{}: {}", other.description(), other.status.name()));
    let mut lines: Vec<_> = lines.iter().map(|line| unwrapped(line)).collect();
    for (title, list) in
        [("Design queue:", briefs::queue(context)), ("Other contexts:", others.collect())]
    {
        lines.extend((!list.is_empty()).then(|| title.to_owned()));
        lines.extend(list.iter().map(|line| format!("  {}", unwrapped(line))));
    }
    lines
}

/// Writes nothing, so an old state is shown as it will be once it is migrated.
pub fn take_over(sitting: &Sitting, state: &State, context: &Context) -> Planned {
    let (situation, desk) = (sitting.situation, &sitting.desk);
    if !sitting.lines.is_empty() {
        situation.note(
            "the state is of an older version, and is shown as `handoff migrate` will leave it",
        );
    }
    let brief = brief_of(desk, context).and_then(|path| situation.workspace.owner(&path));
    let as_item = |line: String| match line.strip_prefix("  ") {
        Some(inner) if inner.starts_with(|c: char| c.is_ascii_digit()) => line,
        Some(inner) => format!("  - {inner}"),
        None => format!("- {line}"),
    };
    let position: Vec<_> = lines(desk, state, context).into_iter().map(as_item).collect();
    match brief {
        Some(brief) => briefing::brief(situation, &position.join("\n"), brief, None),
        None => Ok(Plan::about(&sitting.path, position.join("\n"))),
    }
}

pub fn of(file: Entry) -> Overview {
    let (desk, state) = (Desk::new(file.workspace), state_of(file));
    let Some((state, context)) = state.as_ref().and_then(|state| Some((state, state.active()?)))
    else {
        let next = match Version::of(&file.first().text) {
            Ok(Version::Three | Version::Four) => {
                "Run `handoff migrate`; the state is of an older version."
            }
            _ => "Run `handoff check`; the state cannot be used as it is.",
        };
        return Overview { lines: vec![format!("Next: {next}")], json: json!({"next": next}) };
    };
    let described = |context: &Context| {
        let item = |item: &Item| json!({"name": item.name, "title": item.display_name, "status": item.progress.name(), "spec_file": item.spec_file});
        json!({
            "context": context.key,
            "title": context.display_name,
            "parent": context.created_from,
            "phase": context.status.name(),
            "queue": context.items.iter().map(item).collect::<Value>(),
            "brief": brief_of(&desk, context),
            "next": next(&desk, context),
        })
    };
    let mut json = described(context);
    json["others"] =
        state.contexts.iter().filter(|other| other.key != context.key).map(described).collect();
    Overview { lines: lines(&desk, state, context), json }
}

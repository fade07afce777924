//! A state from nothing: a new one, or one inferred from the files in the place of a corrupt one.

use std::fs;

use anyhow::{Error, Result, anyhow};

use super::{
    super::{
        EXECUTION_BRIEF,
        briefs::{self, Outputs},
        outputs::{Output, distinct},
        stage::{SPEC_PREFIX, Stage, Status},
        state::{Context, Item, Progress, State, TRUNK, is_sound_key},
        version::Version,
    },
    Sitting, ledger, migrate, overview,
};
use crate::{
    actions::{Desk, Planned, Question},
    text::{file::TextFile, regex},
};

/// For `generate`, where there is no state that can be used.
pub fn start(mut sitting: Sitting) -> Planned {
    if sitting.desk.exists(&sitting.path) {
        let fault = match sitting.text() {
            Ok(_) => migrate::if_needed(&mut sitting)?.err(),
            Err(fault) => Some(fault),
        };
        return offer(sitting, &fault.unwrap_or_else(|| anyhow!("it cannot be read")));
    }
    let notes = sitting.path.folder();
    let trunk = Context::new(TRUNK, &notes);
    let has_begun =
        |stage: &Stage| stage.brief().is_some_and(|name| sitting.desk.exists(&trunk.file(name)));
    if Stage::ALL.iter().any(has_begun) || branch_keys(&sitting).next().is_some() {
        return offer(sitting, &anyhow!("it is missing, and the workflow's files are there"));
    }
    let text = ledger::new_state(sitting.situation.arguments.title.as_deref());
    sitting.desk.write(&sitting.path, text)?;
    if sitting.desk.list(&trunk.folder()).is_empty() {
        sitting.desk.write(&trunk.file(".gitkeep"), String::new())?;
    }
    sitting.lines.push(format!("Wrote {}", sitting.path));
    let next = overview::next(&sitting.desk, &trunk);
    sitting.finish(None, &next)
}

fn branch_keys(sitting: &Sitting) -> impl Iterator<Item = String> {
    let folders = sitting.desk.list(&sitting.path.folder().child("branches")).into_iter();
    let folders =
        folders.filter(|path| sitting.desk.is_folder(path) && is_sound_key(path.file_name()));
    folders.map(|path| path.file_name().to_owned())
}

pub fn offer(mut sitting: Sitting, fault: &Error) -> Planned {
    let (situation, path, notes) = (sitting.situation, sitting.path.clone(), sitting.path.folder());
    let root = &situation.workspace.repo.root;
    let remains =
        fs::read(path.on_disk(root)).map(|bytes| TextFile::decode(&bytes).text).unwrap_or_default();
    let version = Version::of(&remains).map_err(|why| anyhow!("cannot use {path}: {why}"))?;
    if version == Version::Three || sitting.desk.list(&notes.child(TRUNK)).is_empty() {
        migrate::move_artifacts(&mut sitting)?;
    }
    let keys = [TRUNK.to_owned()].into_iter().chain(branch_keys(&sitting));
    let contexts =
        keys.map(|key| inferred(&sitting.desk, salvaged(Context::new(&key, &notes), &remains)));
    let active = regex!(r#""active_context"\s*:\s*"([^"]+)""#).captures(&remains);
    let state = State {
        active_key: active.map(|found| found[1].to_owned()),
        contexts: contexts.collect::<Result<_>>()?,
    };

    let lines = state.contexts.iter().flat_map(|context| {
        let queue = briefs::queue(context).into_iter().map(|line| format!("\n    {line}"));
        [format!("\n- {}: {}", context.description(), context.status.name())]
            .into_iter()
            .chain(queue)
    });
    let moves: String = sitting.lines.iter().map(|line| format!("\n{line}")).collect();
    let lines: String = lines.collect();
    let text = format!(
        "{path} cannot be used: {fault:#}. Write the state that the files suggest?{lines}{}",
        moves.replace("Moved", "This moves")
    );
    let question = Question::new("restore", text)
        .option(
            "yes",
            if sitting.desk.exists(&path) { "Yes, and keep the old file beside it" } else { "Yes" },
        )
        .option("no", "No, I will mend it myself");
    if situation.ask(question)? == "no" {
        return Ok(sitting.unchanged());
    }
    let only = state.contexts.first().filter(|_| state.contexts.len() == 1);
    let active = state
        .active()
        .or(only)
        .map_or_else(|| sitting.ask_context(&state, "The files do not say."), Ok)?;
    if sitting.desk.exists(&path) {
        let kept = sitting.desk.set_aside(&path, "corrupt");
        sitting.lines.push(format!("Kept the old state as {kept}"));
    }
    sitting.desk.write(&path, ledger::new_state(situation.arguments.title.as_deref()))?;
    // The one that is recorded last is the active one.
    for context in state.contexts.iter().filter(|it| it.key != active.key).chain([active]) {
        sitting.record(context, "state_restored")?;
    }
    sitting.lines.push(format!(
        "Wrote {path}, with {} at {}",
        active.description(),
        active.status.name()
    ));
    let next = overview::next(&sitting.desk, active);
    sitting.finish(None, &next)
}

/// No file but the state says what a branch is for, so what is left of that is searched.
fn salvaged(context: Context, remains: &str) -> Context {
    let own = remains.split_once(&format!("\"{}\":", context.key)).map_or("", |(_, rest)| rest);
    let own = own.split("\"workflow\"").next().unwrap_or_default();
    let value = |key: &str| {
        let pairs = regex!(r#""([a-z_]+)"\s*:\s*("(?:[^"\\]|\\.)*")"#);
        serde_json::from_str(&pairs.captures_iter(own).find(|pair| pair[1] == *key)?[2]).ok()
    };
    Context {
        display_name: value("display_name").unwrap_or(context.key.clone()),
        created_from: value("created_from"),
        purpose: value("purpose"),
        status: value("status").as_deref().and_then(Status::named).unwrap_or(Status::None),
        ..context
    }
}

/// At the last phase that has a brief or an output. Only the old state can say that it is complete.
fn inferred(desk: &Desk, mut context: Context) -> Result<Context> {
    let outputs = Outputs::read(desk, &context)?;
    let has = |name| desk.exists(&context.file(name));
    let has_begun = |stage: &Stage| {
        context.has_output(desk, *stage)
            || stage.brief().is_some_and(has)
            || *stage == Stage::Build && has(EXECUTION_BRIEF)
    };
    let mut status = match Stage::ALL.into_iter().rfind(has_begun) {
        Some(Stage::Build) if context.status == Status::Complete => Status::Complete,
        stage => stage.map_or(Status::None, Status::In),
    };
    let mut items = outputs.plan.recommendations().unwrap_or_default();
    let others = outputs.specs.unclaimed(&items).map(|spec| Item {
        name: spec.0.path.stem().trim_start_matches(SPEC_PREFIX).to_owned(),
        display_name: spec.title(),
        spec_file: Some(spec.0.name().to_owned()),
        ..Item::default()
    });
    items.extend(others.filter(|item| !item.name.is_empty()).collect::<Vec<_>>());
    for item in &mut items {
        item.spec_file = outputs.specs.of(item).map(|spec| spec.0.name().to_owned());
        item.progress =
            if item.spec_file.is_some() { Progress::Completed } else { Progress::Pending };
    }
    let is_designing = status == Status::In(Stage::Design);
    items.retain(|item| is_designing || item.spec_file.is_some());
    // The item that the brief is for has not been through its transition.
    let brief =
        Stage::Design.brief().map(|name| Output::read(desk, context.file(name))).transpose()?;
    let title = brief.and_then(|brief| brief.title()).unwrap_or_default();
    let briefed = items.iter().position(|item| title.ends_with(&item.display_name));
    let unfinished = items.iter().position(|item| item.progress.is_open());
    match briefed.or(unfinished).or(items.len().checked_sub(1)) {
        Some(at) if is_designing => items[at].progress = Progress::Begun,
        None if is_designing => status = Status::In(Stage::Planning),
        _ => {}
    }
    context.items = distinct(items);
    Ok(context.moved_to(status, desk))
}

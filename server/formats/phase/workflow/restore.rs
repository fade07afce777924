//! A state from nothing: a new one, or one inferred from the files in the place of a corrupt one.

use std::fs;

use anyhow::{Error, Result, anyhow};

use super::{PhaseEditor, migrate, overview, state_json};
use crate::{
    actions::{FileOverlay, PlanResult, Question},
    formats::phase::{
        EXECUTION_BRIEF,
        briefs::{self, Outputs},
        outputs::{Output, merge_duplicates},
        stage::{SPEC_PREFIX, Stage, Status},
        state::{Context, DesignItem, Progress, State, TRUNK, is_valid_key},
        version::Version,
    },
    text::{file::TextFile, regex},
};

/// For `generate`, where there is no state that can be used.
pub fn create_or_restore(mut editor: PhaseEditor) -> PlanResult {
    if editor.overlay.exists(&editor.path) {
        let fault = match editor.read_text() {
            Ok(_) => migrate::load_and_migrate(&mut editor)?.err(),
            Err(fault) => Some(fault),
        };
        return offer(editor, &fault.unwrap_or_else(|| anyhow!("it cannot be read")));
    }
    let notes = editor.path.parent();
    let trunk = Context::new(TRUNK, &notes);
    let has_begun = |stage: &Stage| {
        stage.brief_file().is_some_and(|name| editor.overlay.exists(&trunk.file(name)))
    };
    if Stage::ALL.iter().any(has_begun) || branch_keys(&editor).next().is_some() {
        return offer(editor, &anyhow!("it is missing, and the workflow's files are there"));
    }
    let text = state_json::initial_state(editor.ctx.request.title());
    editor.overlay.write(&editor.path, text)?;
    if editor.overlay.list(&trunk.folder()).is_empty() {
        editor.overlay.write(&trunk.file(".gitkeep"), String::new())?;
    }
    editor.messages.push(format!("Wrote {}", editor.path));
    let next = overview::next_step(&editor.overlay, &trunk);
    editor.finish(None, &next)
}

fn branch_keys(editor: &PhaseEditor) -> impl Iterator<Item = String> {
    let folders = editor.overlay.list(&editor.path.parent().child("branches")).into_iter();
    let folders =
        folders.filter(|path| editor.overlay.is_folder(path) && is_valid_key(path.file_name()));
    folders.map(|path| path.file_name().to_owned())
}

pub fn offer(mut editor: PhaseEditor, fault: &Error) -> PlanResult {
    let (ctx, path, notes) = (editor.ctx, editor.path.clone(), editor.path.parent());
    let root = &ctx.workspace.repo.root;
    let remains =
        fs::read(path.to_path(root)).map(|bytes| TextFile::decode(&bytes).text).unwrap_or_default();
    let version = Version::detect(&remains).map_err(|why| anyhow!("cannot use {path}: {why}"))?;
    if version == Version::V3 || editor.overlay.list(&notes.child(TRUNK)).is_empty() {
        migrate::move_artifacts(&mut editor)?;
    }
    let keys = [TRUNK.to_owned()].into_iter().chain(branch_keys(&editor));
    let contexts = keys.map(|key| {
        infer_context(&editor.overlay, salvage_context(Context::new(&key, &notes), &remains))
    });
    let active = regex!(r#""active_context"\s*:\s*"([^"]+)""#).captures(&remains);
    let state = State {
        active_key: active.map(|found| found[1].to_owned()),
        contexts: contexts.collect::<Result<_>>()?,
    };

    let lines = state.contexts.iter().flat_map(|context| {
        let queue = briefs::render_queue(context).into_iter().map(|line| format!("\n    {line}"));
        [format!("\n- {}: {}", context.description(), context.status.name())]
            .into_iter()
            .chain(queue)
    });
    let moves: String = editor.messages.iter().map(|line| format!("\n{line}")).collect();
    let lines: String = lines.collect();
    let text = format!(
        "{path} cannot be used: {fault:#}. Write the state that the files suggest?{lines}{}",
        moves.replace("Moved", "This moves")
    );
    let question = Question::new("restore", text)
        .with_option(
            "yes",
            if editor.overlay.exists(&path) {
                "Yes, and keep the old file beside it"
            } else {
                "Yes"
            },
        )
        .with_option("no", "No, I will mend it myself");
    if ctx.ask(question)? == "no" {
        return Ok(editor.discard());
    }
    let only = state.contexts.first().filter(|_| state.contexts.len() == 1);
    let active = state
        .active()
        .or(only)
        .map_or_else(|| editor.ask_context(&state, "The files do not say."), Ok)?;
    if editor.overlay.exists(&path) {
        let kept = editor.overlay.move_to_backup(&path, "corrupt");
        editor.messages.push(format!("Kept the old state as {kept}"));
    }
    editor.overlay.write(&path, state_json::initial_state(ctx.request.title()))?;
    // The one that is recorded last is the active one.
    for context in state.contexts.iter().filter(|it| it.key != active.key).chain([active]) {
        editor.record(context, "state_restored")?;
    }
    editor.messages.push(format!(
        "Wrote {path}, with {} at {}",
        active.description(),
        active.status.name()
    ));
    let next = overview::next_step(&editor.overlay, active);
    editor.finish(None, &next)
}

/// No file but the state says what a branch is for, so what is left of that is searched.
fn salvage_context(context: Context, remains: &str) -> Context {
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
        status: value("status").as_deref().and_then(Status::from_name).unwrap_or(Status::None),
        ..context
    }
}

/// At the last phase that has a brief or an output. Only the old state can say that it is complete.
fn infer_context(overlay: &FileOverlay, mut context: Context) -> Result<Context> {
    let outputs = Outputs::read(overlay, &context)?;
    let has = |name| overlay.exists(&context.file(name));
    let has_begun = |stage: &Stage| {
        context.has_output(overlay, *stage)
            || stage.brief_file().is_some_and(has)
            || *stage == Stage::Build && has(EXECUTION_BRIEF)
    };
    let mut status = match Stage::ALL.into_iter().rfind(has_begun) {
        Some(Stage::Build) if context.status == Status::Complete => Status::Complete,
        stage => stage.map_or(Status::None, Status::In),
    };
    let mut items = outputs.plan.recommendations().unwrap_or_default();
    let others = outputs.specs.unassigned(&items).map(|spec| DesignItem {
        name: spec.0.path.file_stem().trim_start_matches(SPEC_PREFIX).to_owned(),
        display_name: spec.title(),
        spec_file: Some(spec.0.file_name().to_owned()),
        ..DesignItem::default()
    });
    items.extend(others.filter(|item| !item.name.is_empty()).collect::<Vec<_>>());
    for item in &mut items {
        item.spec_file = outputs.specs.for_item(item).map(|spec| spec.0.file_name().to_owned());
        item.progress =
            if item.spec_file.is_some() { Progress::Completed } else { Progress::Pending };
    }
    let is_designing = status == Status::In(Stage::Design);
    items.retain(|item| is_designing || item.spec_file.is_some());
    // The item that the brief is for has not been through its transition.
    let brief = Stage::Design
        .brief_file()
        .map(|name| Output::read(overlay, context.file(name)))
        .transpose()?;
    let title = brief.and_then(|brief| brief.title()).unwrap_or_default();
    let briefed = items.iter().position(|item| title.ends_with(&item.display_name));
    let unfinished = items.iter().position(|item| item.progress.is_open());
    match briefed.or(unfinished).or(items.len().checked_sub(1)) {
        Some(at) if is_designing => items[at].progress = Progress::Started,
        None if is_designing => status = Status::In(Stage::Planning),
        _ => {}
    }
    context.items = merge_duplicates(items);
    Ok(context.move_to(status, overlay))
}

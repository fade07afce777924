//! Creates a state file, or rebuilds a missing or corrupt one from the workflow's other files.

use std::fs;

use anyhow::{Error, Result, anyhow};
use itertools::{Itertools, chain};

use super::{PhaseEditor, migrate, overview, state_json};
use crate::{
    actions::{FileOverlay, PlanResult, Question},
    formats::phase::{
        EXECUTION_BRIEF,
        briefs::{self, Outputs},
        outputs::{Output, merge_duplicates},
        stage::{Stage, Status},
        state::{Context, DesignItem, Progress, State, TRUNK, is_valid_key},
        version::Version,
    },
    text::{file::TextFile, regex},
};

/// Runs `generate` when there is no usable state file.
pub fn create_or_restore(mut editor: PhaseEditor) -> PlanResult {
    if editor.overlay.exists(&editor.path) {
        let error = match editor.read_text() {
            Ok(_) => migrate::load_and_migrate(&mut editor)?.err(),
            Err(error) => Some(error),
        };
        return offer(editor, &error.unwrap_or_else(|| anyhow!("it cannot be read")));
    }
    let trunk = Context::new(TRUNK, &editor.path.parent());
    let mut briefs = Stage::ALL.into_iter().filter_map(Stage::brief_file);
    if briefs.any(|it| editor.overlay.exists(&trunk.file(it)))
        || branch_keys(&editor).next().is_some()
    {
        return offer(editor, &anyhow!("it is missing, and the workflow's files are there"));
    }
    editor.overlay.write(&editor.path, state_json::initial_state(editor.ctx.request.title()))?;
    editor.keep_folder(&trunk.folder())?;
    editor.messages.push(format!("Wrote {}", editor.path));
    overview::finish_with_next_step(editor, &trunk)
}

fn branch_keys(editor: &PhaseEditor) -> impl Iterator<Item = String> {
    let paths = editor.overlay.list(&editor.path.parent().child("branches")).into_iter();
    let folders = paths.filter(|path| editor.overlay.is_folder(path));
    folders.map(|path| path.file_name().to_owned()).filter(|key| is_valid_key(key))
}

/// Infers a state from the files, and writes it if the user agrees. The old file is kept.
pub fn offer(mut editor: PhaseEditor, error: &Error) -> PlanResult {
    let (ctx, path, notes) = (editor.ctx, editor.path.clone(), editor.path.parent());
    let bytes = fs::read(path.to_path(&ctx.workspace.repo.root)).unwrap_or_default();
    let (remains, exists) = (TextFile::decode(&bytes).text, editor.overlay.exists(&path));
    let version = Version::detect(&remains).map_err(|why| anyhow!("cannot use {path}: {why}"))?;
    if version == Version::V3 || editor.overlay.list(&notes.child(TRUNK)).is_empty() {
        migrate::move_artifacts(&mut editor)?;
    }
    let contexts = chain([TRUNK.to_owned()], branch_keys(&editor))
        .map(|key| salvage_context(Context::new(&key, &notes), &remains))
        .map(|context| infer_context(&editor.overlay, context));
    let active = regex!(r#""active_context"\s*:\s*"([^"]+)""#).captures(&remains);
    let active_key = active.map(|found| found[1].to_owned());
    let state = State { active_key, contexts: contexts.collect::<Result<_>>()? };

    let mut text =
        format!("{path} cannot be used: {error:#}. Write the state that the files suggest?");
    for context in &state.contexts {
        text += &chain([format!("\n- {}", context.summary())], briefs::render_queue(context))
            .join("\n    ");
    }
    text.extend(
        editor.messages.iter().map(|it| format!("\n{}", it.replace("Moved", "This moves"))),
    );
    let yes = if exists { "Yes, and keep the old file beside it" } else { "Yes" };
    let question = Question::new("restore", text).with_option("yes", yes);
    if ctx.ask(question.with_option("no", "No, I will mend it myself"))? == "no" {
        return Ok(editor.discard());
    }
    let active = match (state.active(), &state.contexts[..]) {
        (Some(context), _) | (None, [context]) => context,
        _ => editor.ask_context(&state, "The files do not say.")?,
    };
    if exists {
        let kept = editor.overlay.move_to_backup(&path, "corrupt");
        editor.messages.push(format!("Kept the old state as {kept}"));
    }
    editor.overlay.write(&path, state_json::initial_state(ctx.request.title()))?;
    // Recording a context makes it active, so the active context comes last.
    for context in state.contexts.iter().filter(|it| it.key != active.key).chain([active]) {
        editor.record(context, "state_restored")?;
    }
    editor.messages.push(format!(
        "Wrote {path}, with {} at {}",
        active.description(),
        active.status
    ));
    overview::finish_with_next_step(editor, active)
}

/// Recovers a context's fields from the damaged state, because no other file has them.
fn salvage_context(context: Context, remains: &str) -> Context {
    let fields = remains.split_once(&format!("\"{}\":", context.key)).map_or("", |(_, rest)| rest);
    let fields = fields.split("\"workflow\"").next().unwrap_or_default();
    let value = |key: &str| {
        let pairs = regex!(r#""([a-z_]+)"\s*:\s*("(?:[^"\\]|\\.)*")"#);
        serde_json::from_str(&pairs.captures_iter(fields).find(|pair| pair[1] == *key)?[2]).ok()
    };
    Context {
        display_name: value("display_name").unwrap_or(context.key.clone()),
        created_from: value("created_from"),
        purpose: value("purpose"),
        status: value("status").as_deref().and_then(Status::from_name).unwrap_or_default(),
        ..context
    }
}

/// Moves `context` to the last phase that has a brief or an output. The files cannot show that a
/// cycle is complete, so that status is only taken from the damaged state.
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
        name: spec.stem().to_owned(),
        display_name: spec.title(),
        spec_file: Some(spec.file_name().to_owned()),
        ..DesignItem::default()
    });
    items.extend(others.filter(|item| !item.name.is_empty()).collect_vec());
    for item in &mut items {
        item.spec_file = outputs.specs.for_item(item).map(|spec| spec.file_name().to_owned());
        item.progress =
            if item.spec_file.is_some() { Progress::Completed } else { Progress::Pending };
    }
    let is_designing = status == Status::In(Stage::Design);
    items.retain(|item| is_designing || item.spec_file.is_some());
    // The item that the design brief is about is still in progress, even if its spec exists.
    let brief = Stage::Design.brief_file().map(|name| Output::read(overlay, context.file(name)));
    let title = brief.transpose()?.and_then(|brief| brief.title()).unwrap_or_default();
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

//! Creates a state file, or rebuilds a missing or corrupt one from the workflow's other files.

use std::fs;

use anyhow::{Error, Result, anyhow};
use itertools::{Itertools, chain};

use super::{
    PhaseEditor,
    migrate::{self, LoadedState},
    overview, state_json,
};
use crate::{
    actions::{FileOverlay, PlanResult, Question},
    edit::ensure_inside_repo,
    formats::phase::{
        EXECUTION_BRIEF, briefs,
        outputs::{Output, Outputs, merge_duplicates},
        stage::{Stage, Status},
        state::{Context, DesignItem, Progress, State, TRUNK, is_valid_key},
        version::Version,
    },
    text::{file::TextFile, regex},
};

/// Runs `generate` when there is no usable state file.
pub fn create_or_restore(mut editor: PhaseEditor) -> PlanResult {
    if editor.overlay.exists(&editor.path) {
        if let Err(error) = editor.read_text() {
            return offer(editor, &error);
        }
        return match migrate::load_and_migrate(&mut editor)? {
            LoadedState::Corrupt(error) => offer(editor, &error),
            LoadedState::Valid(_) => offer(editor, &anyhow!("the file cannot be read")),
        };
    }
    let trunk = Context::new(TRUNK, &editor.path.parent());
    let mut briefs = Stage::ALL.into_iter().filter_map(Stage::brief_file);
    if briefs.any(|it| editor.overlay.exists(&trunk.file(it)))
        || branch_keys(&editor).next().is_some()
    {
        return offer(editor, &anyhow!("the file is missing, but other workflow files exist"));
    }
    editor.overlay.write(&editor.path, state_json::initial_state(editor.ctx.request.title()))?;
    editor.messages.push(format!("Wrote {}", editor.path));
    editor.ctx.offer_session()?;
    editor.add_session_notes(&trunk)?;
    editor.keep_folder(&trunk.folder())?;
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
    let root = &ctx.workspace.repo.root;
    let bytes = ensure_inside_repo(root, &path).and_then(|()| Ok(fs::read(path.to_path(root))?));
    let (old_text, exists) =
        (TextFile::decode(&bytes.unwrap_or_default()).text, editor.overlay.exists(&path));
    let version = Version::detect(&old_text).map_err(|why| anyhow!("cannot use {path}: {why}"))?;
    if version == Version::V3 || editor.overlay.list(&notes.child(TRUNK)).is_empty() {
        migrate::move_artifacts(&mut editor)?;
    }
    let contexts = chain([TRUNK.to_owned()], branch_keys(&editor))
        .map(|key| salvage_context(Context::new(&key, &notes), &old_text))
        .map(|context| infer_context(&editor.overlay, context));
    let active = regex!(r#""active_context"\s*:\s*"([^"]+)""#).captures(&old_text);
    let active_key = active.map(|found| found[1].to_owned());
    let state = State { active_key, contexts: contexts.collect::<Result<_>>()? };
    if ctx.ask(restore_question(&editor, &state, error))? == "no" {
        return Ok(editor.discard());
    }
    let active = match (state.active(), &state.contexts[..]) {
        (Some(context), _) | (None, [context]) => context,
        _ => editor.ask_context(&state, "The active context could not be recovered.")?,
    };
    if exists {
        let kept = editor.overlay.move_to_backup(&path, "corrupt");
        editor.messages.push(format!("Kept the old state as {kept}"));
    }
    let title = salvage_string(&old_text, TRUNK, "display_name");
    editor
        .overlay
        .write(&path, state_json::initial_state(ctx.request.title().or(title.as_deref())))?;
    // `save_context` makes a context active, so the one that should stay active is saved last.
    for context in state.contexts.iter().filter(|it| it.key != active.key).chain([active]) {
        editor.save_context(context, "state_restored")?;
    }
    let (description, status) = (active.description(), active.status);
    editor.messages.push(format!("Wrote {path}; the status of {description} is {status}"));
    overview::finish_with_next_step(editor, active)
}

/// Asks whether to write `state`. The question also lists the files that would be moved.
fn restore_question(editor: &PhaseEditor, state: &State, error: &Error) -> Question {
    let path = &editor.path;
    let mut lines = vec![format!(
        "{path} cannot be used: {error:#}. Restore it to this state, inferred from other files?"
    )];
    for context in &state.contexts {
        lines.push(format!("- {}", context.summary()));
        lines.extend(briefs::render_queue(context).iter().map(|item| format!("    {item}")));
    }
    lines.extend(editor.messages.iter().map(|message| message.replace("Moved", "This moves")));
    let yes =
        if editor.overlay.exists(path) { "Yes, and keep a backup of the old file" } else { "Yes" };
    Question::new("restore", lines.join("\n"))
        .with_option("yes", yes)
        .with_option("no", "No, I will fix the file myself")
}

/// Recovers a context's fields from the damaged state, because no other file has them.
fn salvage_context(context: Context, old_text: &str) -> Context {
    let value = |field| salvage_string(old_text, &context.key, field);
    Context {
        display_name: value("display_name").unwrap_or(context.key.clone()),
        created_from: value("created_from"),
        purpose: value("purpose"),
        status: value("status").as_deref().and_then(Status::from_name).unwrap_or_default(),
        ..context
    }
}

/// Finds the string `field` directly inside an object whose key is `object`, in JSON that may not
/// parse. A string token ends with its line, so a lost quote does not affect the later lines.
fn salvage_string(text: &str, object: &str, field: &str) -> Option<String> {
    let decode = |string: &str| serde_json::from_str::<String>(string).ok();
    let (mut enclosing_keys, mut key, mut previous) = (Vec::new(), None, "");
    for token in regex!(r#""(?:[^"\\\n]|\\.)*"|[{}\[\]:,]"#).find_iter(text).map(|it| it.as_str()) {
        let is_in_object = enclosing_keys.last() == Some(&Some(object.to_owned()));
        match (token, key.take()) {
            (":", _) => key = decode(previous),
            ("{" | "[", key) => enclosing_keys.push(key),
            ("}" | "]", _) => drop(enclosing_keys.pop()),
            (_, Some(key)) if is_in_object && key == field => return decode(token),
            _ => {}
        }
        previous = token;
    }
    None
}

/// Moves `context` to the last phase that has a brief or an output. Those files cannot show that a
/// cycle is complete, so `Complete` is used only if the damaged state file had that status.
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
    let mut items = infer_queue(&outputs);
    if status == Status::In(Stage::Design) {
        let brief = context.file(Stage::Design.brief_file().unwrap_or_default());
        let title = Output::read(overlay, brief)?.title().unwrap_or_default();
        // The item that the design brief is about is still in progress, even if its spec exists.
        let briefed = find_briefed_item(&items, &title);
        let unfinished = items.iter().position(|item| item.progress.is_open());
        match briefed.or(unfinished).or(items.len().checked_sub(1)) {
            Some(index) => items[index].progress = Progress::Started,
            None => status = Status::In(Stage::Planning),
        }
    } else {
        items.retain(|item| item.spec_file.is_some());
    }
    context.items = merge_duplicates(items);
    Ok(context.move_to(status, overlay))
}

/// Returns the index of the item that is named after a separator in a design brief's `title`. The
/// longest name wins, because one item's name may be the end of another's.
fn find_briefed_item(items: &[DesignItem], title: &str) -> Option<usize> {
    let starts = chain([0], regex!(r": +| [—–-] ").find_iter(title).map(|it| it.end()));
    let mut names = starts.map(|start| &title[start..]);
    names.find_map(|name| items.iter().position(|item| item.display_name == name))
}

/// Returns the design items that the plan recommends, plus an item for each spec that matches none
/// of them. An item that has a spec counts as completed.
fn infer_queue(outputs: &Outputs) -> Vec<DesignItem> {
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
    items
}

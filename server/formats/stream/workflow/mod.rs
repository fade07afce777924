//! Selects the stream that an action applies to, and routes the action to its module.

mod advance;
mod append;
mod editor;
mod generate;
mod owner;
mod reconcile;
mod render;
mod report;
mod steps;
mod take_over;

use anyhow::{Result, ensure};
use serde_json::json;

use self::editor::StreamEditor;
use super::{LEGACY_PATH, Stream, status::Status, streams::Streams};
use crate::{
    actions::{
        Action, ActionContext, Candidate, EditorAction, Plan, PlanError, PlanResult, Request,
        Workflow, archive::Archive, options::GenerateOptions, require_merged, select::is_merged,
    },
    edit::{Change, resolve_links},
    text::path::RepoPath,
    workspace::Entry,
};

impl Workflow for Stream {
    fn is_set_up(&self, ctx: &ActionContext) -> bool {
        Streams(ctx.workspace).pointers().next().is_some()
    }

    /// Returns the stream that the pointer names. If there is no usable pointer, returns every open
    /// stream with `skip_reason` set, which makes the caller ask the user to choose.
    fn candidates<'a>(
        &self,
        ctx: &ActionContext<'a>,
        tips: Vec<Entry<'a>>,
    ) -> Result<Vec<Candidate<'a>>, PlanError> {
        let streams = Streams(ctx.workspace);
        ensure_usable(streams)?;
        let open = || tips.iter().copied().filter(|stream| streams.is_open(stream));
        let ask_user = |reason: String| {
            let skipped =
                |it| Candidate { skip_reason: Some(reason.clone()), ..Candidate::new(it) };
            open().map(skipped).collect::<Vec<_>>()
        };
        let Some((pointer, listed)) = streams.pointers().next() else {
            return Ok(match open().find(|stream| stream.path().as_str() == LEGACY_PATH) {
                Some(legacy) => vec![Candidate::new(legacy)],
                None => ask_user("No CURRENT pointer names a stream.".to_owned()),
            });
        };
        let (pointer, target) = (pointer.path(), &listed.raw_path.value);
        for (other, entry) in streams.pointers().filter(|(_, entry)| entry.path != listed.path) {
            let (other, target) = (other.path(), &entry.raw_path.value);
            ctx.note(format!("{other} names {target}, but {pointer} takes precedence"));
        }
        let reject =
            |problem: &str| ask_user(format!("{pointer} names {target}, which {problem}."));
        let Some(current) = streams.resolve(listed) else {
            let exists = listed.path.iter().any(|path| ctx.workspace.repo.work_tree.exists(path));
            return Ok(reject(if exists { "is not a stream" } else { "does not exist" }));
        };
        if is_merged(current) && open().any(|other| other != current && !is_merged(other)) {
            return Ok(reject("was written on a branch that has been merged"));
        }
        if streams.is_open(&current) {
            let pointer = Some(pointer.clone());
            return Ok(vec![Candidate { pointer, ..Candidate::new(current) }]);
        }
        // The closed stream is offered too, because `take-over` can reopen it.
        let mut candidates = reject(&format!("is {}", streams.status(&current)));
        let skip_reason = candidates.first().and_then(|other| other.skip_reason.clone());
        candidates.push(Candidate { entry: current, pointer: None, skip_reason });
        Ok(candidates)
    }

    /// With no stream to offer, `take-over` asks for a path, because a guess could be wrong.
    fn path_question(&self) -> Option<&'static str> {
        Some("No CURRENT file points to an open stream. What is the path to the handoff file?")
    }

    fn editor_actions(&self, stream: Entry, offset: usize) -> Vec<EditorAction> {
        if !Streams(stream.workspace).is_open(&stream) {
            return Vec::new();
        }
        let open: Vec<_> = stream.open_numbered_steps().collect();
        let at_cursor =
            open.iter().find(|it| it.entry.lines.contains_cursor(stream.path(), offset));
        let advance = |title: &str, flags| EditorAction::new(title, Action::Advance, flags);
        let pause = advance("Pause this stream", json!({"status": "paused"}));
        let supersede = advance("Supersede this stream", json!({"status": "superseded"}));
        let Some(number) = at_cursor.or(open.first()).map(|step| step.number) else {
            return vec![pause, supersede];
        };
        vec![advance(&format!("Finish step {number}"), json!({"step": number})), pause, supersede]
    }

    fn generate(&self, ctx: &ActionContext, _options: &GenerateOptions) -> PlanResult {
        ctx.allow_only_flags(&["--title", "--from"], "a new stream")?;
        let (streams, mut editor) = (Streams(ctx.workspace), StreamEditor::open(ctx)?);
        let path = generate::create_stream(&mut editor, ctx, None, None)?;
        let mut report = format!("Wrote {path}\n{} now points to it", editor.set_pointer(&path)?);
        if let Some(old) = streams.to_pause() {
            editor.pause(old.path())?;
            report += &format!("\nPaused {}", old.path());
        }
        Ok(editor.into_plan(&path, report))
    }

    fn finish(&self, ctx: &ActionContext, stream: Entry) -> Result<Vec<Change>, PlanError> {
        let (streams, mut editor) = (Streams(ctx.workspace), StreamEditor::open(ctx)?);
        editor.set_status(stream.path(), Status::Done)?;
        if streams.current() == Some(stream) {
            editor.clear_pointer()?;
        }
        Ok(editor.into_changes())
    }

    /// A stream that only the index calls done is finished too.
    fn has_finished_work(&self, stream: Entry) -> bool {
        Streams(stream.workspace).status(&stream) == Status::Done
            && stream.children().next().is_none()
    }

    /// Moves each stream with those that it superseded. Their rows stay in the index, with the new paths.
    fn archive(&self, handoffs: &[Entry], archive: &mut Archive) -> Result<()> {
        let ctx = archive.context();
        let (streams, mut editor) = (Streams(ctx.workspace), StreamEditor::open(ctx)?);
        handoffs.iter().try_for_each(|stream| archive.add_work(*stream))?;
        for stream in streams.all() {
            let Some(to) = archive.moves().get(stream.path()) else { continue };
            if streams.row(stream.path()).is_some() {
                editor.set_cells(stream.path(), "path", to.as_str())?;
            }
            if streams.current() == Some(stream) {
                editor.clear_pointer()?;
            }
        }
        archive.updates.extend(editor.into_changes());
        Ok(())
    }

    fn plan_action(&self, ctx: &ActionContext, stream: Entry) -> PlanResult {
        let Request::Advance(options) = ctx.request else {
            return take_over::take_over(ctx, stream);
        };
        match owner::stream_to_advance(ctx, stream)? {
            Some(stream) => advance::advance(ctx, stream, options),
            None => Ok(Plan::declined(stream.path(), "Nothing was changed.")),
        }
    }
}

/// Fails if the pointer leads out of the repository, or if it or an index has a merge conflict.
fn ensure_usable(streams: Streams) -> Result<()> {
    let mut files = streams.0.pointers_and_indexes().filter(|file| file.format == super::NAME);
    files.try_for_each(|file| require_merged(&file))?;
    let Some((pointer, entry)) = streams.pointers().next() else { return Ok(()) };
    let root = &streams.0.repo.root;
    // A pointer to a missing file passes this check, and is reported later.
    let is_outside = |path: &RepoPath| matches!(resolve_links(root, &path.to_path(root)), Ok(None));
    ensure!(
        !entry.path.as_ref().is_none_or(is_outside),
        "{} points outside the repository, to {}; correct or delete the pointer",
        pointer.path(),
        entry.raw_path.value
    );
    Ok(())
}

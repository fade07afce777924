//! The actions on streams.

mod advance;
mod editor;
mod generate;
mod owner;
mod reconcile;
mod take_over;

use anyhow::{Result, ensure};
use serde_json::json;

use self::editor::StreamEditor;
use super::{LEGACY_PATH, Stream, status::Status, streams::Streams};
use crate::{
    actions::{
        Action, ActionContext, Candidate, EditorAction, Plan, PlanError, PlanResult, Request,
        Workflow, options::GenerateOptions, select,
    },
    edit::resolve_links,
    text::path::RepoPath,
    workspace::Entry,
};

impl Workflow for Stream {
    fn is_set_up(&self, ctx: &ActionContext) -> bool {
        Streams(ctx.workspace).pointers().next().is_some()
    }

    /// The pointer says which. Without one, the folder is not searched for a guess.
    fn candidates<'a>(
        &self,
        ctx: &ActionContext<'a>,
        tips: Vec<Entry<'a>>,
    ) -> Result<Vec<Candidate<'a>>, PlanError> {
        let streams = Streams(ctx.workspace);
        ensure_pointer_in_repo(streams)?;
        let open = || tips.iter().copied().filter(|stream| !streams.status(stream).is_closed());
        let doubted = |doubt: String| {
            open()
                .map(move |stream| Candidate {
                    skip_reason: Some(doubt.clone()),
                    ..Candidate::new(stream)
                })
                .collect::<Vec<_>>()
        };
        let Some((pointer, listed)) = streams.pointers().next() else {
            let legacy = open().find(|stream| stream.path().as_str() == LEGACY_PATH);
            return Ok(legacy.map_or_else(
                || doubted("No CURRENT pointer names a stream.".to_owned()),
                |stream| vec![Candidate::new(stream)],
            ));
        };
        for (other, theirs) in
            streams.pointers().skip(1).filter(|(_, theirs)| theirs.path != listed.path)
        {
            ctx.note(format!(
                "{} names {}, but {} counts first",
                other.path(),
                theirs.raw_path.value,
                pointer.path()
            ));
        }
        let says = |fault: &str| {
            format!("{} names {}, which {fault}.", pointer.path(), listed.raw_path.value)
        };
        let Some(current) = streams.resolve(listed) else {
            let exists =
                listed.path.as_ref().is_some_and(|path| ctx.workspace.repo.work_tree.exists(path));
            return Ok(doubted(says(if exists { "is no stream" } else { "does not exist" })));
        };
        if select::is_merged(current)
            && open().any(|other| other != current && !select::is_merged(other))
        {
            return Ok(doubted(says("was written on a branch that has been merged")));
        }
        if !streams.status(&current).is_closed() {
            return Ok(vec![Candidate {
                pointer: Some(pointer.path().clone()),
                ..Candidate::new(current)
            }]);
        }
        let mut others = doubted(says(&format!("is {}", streams.status(&current))));
        others.push(Candidate {
            pointer: None,
            skip_reason: others.first().and_then(|other| other.skip_reason.clone()),
            entry: current,
        });
        Ok(others)
    }

    /// The folder is never searched for a stream to take over, because a guess could be wrong.
    fn path_question(&self) -> Option<&'static str> {
        Some("No pointer names an open stream. What is the path to the handoff file?")
    }

    fn editor_actions(&self, stream: Entry, offset: usize) -> Vec<EditorAction> {
        let open: Vec<_> = stream.open_numbered_steps().collect();
        let step = open
            .iter()
            .find(|step| step.entry.lines.contains_cursor(stream.path(), offset))
            .or(open.first());
        let finish =
            step.map(|step| (format!("Finish step {}", step.number), json!({"step": step.number})));
        let endings = [
            ("Pause", Status::Paused),
            ("Finish", Status::Done),
            ("Supersede", Status::Superseded),
        ];
        // One click should not end a stream with work left in it.
        let endings = endings
            .into_iter()
            .filter(|(_, status)| *status != Status::Done || open.is_empty())
            .map(|(verb, status)| {
                (format!("{verb} this stream"), json!({"status": status.name()}))
            });
        let all = finish
            .into_iter()
            .chain(endings)
            .filter(|_| !Streams(stream.workspace).status(&stream).is_closed());
        all.map(|(title, flags)| EditorAction::new(title, Action::Advance, flags)).collect()
    }

    fn generate(&self, ctx: &ActionContext, _options: &GenerateOptions) -> PlanResult {
        ctx.allow_only_flags(&["--title", "--from"], "a new stream")?;
        let (streams, mut editor) = (Streams(ctx.workspace), StreamEditor::open(ctx)?);
        let path = generate::create_stream(&mut editor, ctx, None, None)?;
        let mut report = format!("Wrote {path}\n{} names it", editor.set_pointer(&path)?);
        if let Some(old) = streams.current().filter(|old| !streams.status(old).is_closed()) {
            editor.set_status(old.path(), Status::Paused)?;
            report += &format!("\nPaused {}", old.path());
        }
        Ok(Plan::new(&path, report).with_changes(editor.into_changes()))
    }

    fn plan_action(&self, ctx: &ActionContext, stream: Entry) -> PlanResult {
        let Request::Advance(options) = ctx.request else {
            return take_over::take_over(ctx, stream);
        };
        match owner::stream_to_advance(ctx, stream)? {
            Some(stream) => advance::advance(ctx, stream, options),
            None => Ok(Plan::new(stream.path(), "Nothing was changed.")),
        }
    }
}

fn ensure_pointer_in_repo(streams: Streams) -> Result<()> {
    let Some((pointer, entry)) = streams.pointers().next() else { return Ok(()) };
    let root = &streams.0.repo.root;
    // A missing file is reported later, as a pointer that names no stream.
    let leads_out = |path: &RepoPath| matches!(resolve_links(root, &path.to_path(root)), Ok(None));
    ensure!(
        !entry.path.as_ref().is_none_or(leads_out),
        "{} leads out of the repository, to {}; correct or delete it",
        pointer.path(),
        entry.raw_path.value
    );
    Ok(())
}

//! Reads and records which worker has taken over a stream.

use anyhow::Result;

use super::StreamEditor;
use crate::{
    actions::{Action, ActionContext, PlanError, Question},
    formats::stream::streams::{DEFAULT_OWNER, Streams, owner_name},
    text::markup::yaml_string,
    workspace::Entry,
};

pub fn record_owner(editor: &mut StreamEditor, ctx: &ActionContext, stream: Entry) -> Result<()> {
    editor.set_field(stream.path(), "taken_over_at", &ctx.timestamp())?;
    // Without `--by`, `advance` keeps the recorded owner, but `take-over` resets it to the default.
    let keeps_owner =
        ctx.request.action() == Action::Advance && owner_name(stream.handoff()).is_some();
    let owner = match ctx.request.author() {
        None if keeps_owner => return Ok(()),
        name => name.unwrap_or(DEFAULT_OWNER),
    };
    editor.set_field(stream.path(), "taken_over_by", &yaml_string(owner))
}

/// Returns the stream to advance, or `None` if the user declines to advance another worker's
/// stream. All workers share one pointer, so `--by NAME` without a path prefers NAME's own stream.
pub fn stream_to_advance<'a>(
    ctx: &ActionContext,
    chosen: Entry<'a>,
) -> Result<Option<Entry<'a>>, PlanError> {
    let streams = Streams(chosen.workspace);
    let Some(worker) = ctx.request.author() else { return Ok(Some(chosen)) };
    let is_own = |it: Entry| {
        owner_name(it.handoff()).is_some_and(|it| it.eq_ignore_ascii_case(worker.trim()))
    };
    let mut own = Vec::new();
    if ctx.request.path().is_none() {
        own.extend(streams.others(chosen).filter(|it| is_own(*it) && streams.is_open(it)));
    }
    if is_own(chosen) || owner_name(chosen.handoff()).is_none() && own.is_empty() {
        return Ok(Some(chosen));
    }
    if let [only] = own[..] {
        ctx.require_handoff_saved(&only)?;
        ctx.note(format!("advanced {} instead, because {worker} took it over", only.path()));
        return Ok(Some(only));
    }
    let (path, owner) = (chosen.path(), owner_name(chosen.handoff()).unwrap_or("no named worker"));
    let text = format!("{path} was taken over by {owner}, not by {worker}. Advance it anyway?");
    let label = format!("No, advance this stream, which {worker} took over");
    let question = Question::new("other-worker", text)
        .with_option("anyway", format!("Yes, {worker} works on it now"))
        .with_option("stop", "No, change nothing")
        .with_options(own.iter().map(|stream| (stream.path().to_string(), label.clone())));
    Ok(match ctx.ask(question)?.as_str() {
        "anyway" => Some(chosen),
        answer => own.into_iter().find(|stream| stream.path().as_str() == answer),
    })
}

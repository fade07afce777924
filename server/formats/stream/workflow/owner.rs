//! Which worker holds a stream.

use crate::{
    actions::{ActionContext, PlanError, Question},
    formats::stream::streams::Streams,
    workspace::Entry,
};

/// What `taken_over_by` says when no `--by` was given.
pub const DEFAULT_OWNER: &str = "handoff-receiver";

fn owner_name<'a>(stream: Entry<'a>) -> Option<&'a str> {
    let name = stream.handoff().field("taken_over_by")?.bare_value();
    (!matches!(name, "" | "null" | "~" | DEFAULT_OWNER)).then_some(name)
}

/// The stream that `advance` is for, given the one that was `chosen`. The pointer is shared by all
/// workers, so one who gives a name and no path means the stream that is held under that name.
/// `None` if the user declines to advance another worker's stream.
pub fn stream_to_advance<'a>(
    ctx: &ActionContext,
    chosen: Entry<'a>,
) -> Result<Option<Entry<'a>>, PlanError> {
    let streams = Streams(chosen.workspace);
    let Some(worker) = ctx.request.author() else { return Ok(Some(chosen)) };
    let is_own = |stream: &Entry| {
        owner_name(*stream).is_some_and(|it| it.eq_ignore_ascii_case(worker.trim()))
    };
    if is_own(&chosen) {
        return Ok(Some(chosen));
    }
    let is_open = |stream: &Entry| !stream.is_archived() && !streams.status(stream).is_closed();
    let own: Vec<_> = streams
        .all()
        .filter(|it| ctx.request.path().is_none() && is_own(it) && is_open(it))
        .collect();
    if let [only] = own[..] {
        ctx.require_handoff_saved(&only)?;
        ctx.note(format!("advanced {} instead, because {worker} took that one over", only.path()));
        return Ok(Some(only));
    }
    if owner_name(chosen).is_none() && own.is_empty() {
        return Ok(Some(chosen));
    }
    let text = format!(
        "{} was taken over by {}, not by {worker}. Advance it all the same?",
        chosen.path(),
        owner_name(chosen).unwrap_or("no named worker"),
    );
    let question = Question::new("other-worker", text)
        .with_option("anyway", format!("Yes, {worker} works on it now"))
        .with_option("stop", "No, change nothing")
        .with_options(
            own.iter()
                .map(|it| (it.path().to_string(), format!("No, advance this one of {worker}'s"))),
        );
    Ok(match ctx.ask(question)?.as_str() {
        "anyway" => Some(chosen),
        answer => own.into_iter().find(|stream| stream.path().as_str() == answer),
    })
}

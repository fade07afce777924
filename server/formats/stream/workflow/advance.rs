//! Records progress on a stream, and pauses, finishes or supersedes it.

use anyhow::{Context, Result, bail};

use super::{
    StreamEditor, append::append_to_sections, generate::create_stream, owner::record_owner,
    reconcile::branch_mismatch, steps,
};
use crate::{
    actions::{
        ActionContext, Plan, PlanError, PlanResult, Question, fail,
        options::AdvanceOptions,
        prose::{Prose, carry_over},
        session_notes::SessionNotes,
    },
    edit::Splice,
    formats::stream::{
        status::Status,
        streams::Streams,
        template::{STEPS, TEMPLATE},
    },
    model::{Field, Handoff, Role},
    text::{
        markup::yaml_string,
        path::RepoPath,
        phrase::{join_list, pluralize},
    },
    workspace::Entry,
};

const HEADER_TEMPLATE: &str = include_str!("stream.txt");
const SETTABLE_STATUSES: [Status; 4] =
    [Status::InProgress, Status::Paused, Status::Done, Status::Superseded];

pub fn advance(ctx: &ActionContext, stream: Entry, options: &AdvanceOptions) -> PlanResult {
    let (streams, path) = (Streams(ctx.workspace), stream.path());
    let (step, requested) = resolve_request(ctx, stream, options)?;
    let is_superseded = requested == Some(Status::Superseded);
    let flags =
        ["--step", "--status", "--note", "--error", "--command", "--from", "--replace-steps"];
    if is_superseded {
        ctx.allow_only_flags(&[&flags[..], &["--title"]].concat(), "superseding a stream")?;
    } else {
        ctx.allow_only_flags(&flags, "advancing a stream without superseding it")?;
    }
    let (old_status, current) = (streams.status(&stream), streams.current());
    if old_status.is_closed() && requested != Some(old_status) {
        fail!("{path} is {old_status}; `handoff take-over` can reopen it");
    }
    // The pointer moves to this stream if it has an index and no other open stream is current.
    let gets_pointer = current == Some(stream)
        || current.is_none_or(|it| !streams.is_open(&it)) && streams.index_of(path).is_some();
    let is_active = gets_pointer || current.is_none();
    if requested == Some(Status::InProgress) && !is_active {
        fail!("another stream is the current one; run `handoff take-over {path}` to switch");
    }
    let status = requested.unwrap_or(if is_active { Status::InProgress } else { old_status });

    if let Some(mismatch) = branch_mismatch(ctx, stream) {
        ctx.note(mismatch);
    }
    for other in streams.others_in_progress(stream).filter(|_| status == Status::InProgress) {
        ctx.note(format!("{} is also in progress; `handoff take-over` can pause it", other.path()));
    }

    let mut editor = StreamEditor::open(ctx)?;
    let mut lines = Vec::new();
    if let Some(number) = step {
        lines.push(finish_step(&mut editor, path, number)?);
    }
    // When a stream is superseded, `--from` and `--note` go into the new stream instead.
    let mut prose = Prose::default();
    if !is_superseded {
        prose = Prose::parse(ctx, &TEMPLATE, &[])?;
        prose.notes = SessionNotes::new(ctx, carry_over(&stream, Role::Goal).as_deref());
    }
    for step in stream.open_numbered_steps().filter(|it| Some(it.number) != step) {
        if prose.notes.done_tasks.contains(&step.entry.summary) {
            lines.push(finish_step(&mut editor, path, step.number)?);
        }
    }
    let note = if is_superseded { None } else { options.note.as_deref() };
    if options.replace_steps && !is_superseded {
        let given = prose.value(STEPS).context("--replace-steps needs `next_steps` in --from")?;
        lines.extend(steps::make_way_for(&mut editor, path, given)?);
    }
    lines.extend(append_to_sections(&mut editor, ctx, stream, &prose, options, note)?);
    record_owner(&mut editor, ctx, stream)?;
    editor.set_status(path, status)?;

    let edited = editor.read(path)?;
    if is_superseded && old_status != status {
        let new = create_stream(&mut editor, ctx, Some(&edited), options.note.as_deref())?;
        note_custom_fields(ctx, &edited);
        editor.set_field(path, "superseded_by", &yaml_string(new.as_str()))?;
        lines.push(format!("Superseded {path} by {new}"));
        if is_active {
            lines.push(format!("{} now points to it", editor.set_pointer(&new)?));
        }
        return Ok(editor.into_plan(&new, lines.join("\n")));
    }
    if status.is_closed() && current == Some(stream) {
        editor.clear_pointer()?;
    } else if !status.is_closed() && gets_pointer {
        editor.set_pointer(path)?;
    }
    lines.push(format!("{path} is {status}"));
    lines.extend(describe_open_steps(&edited, status));
    Ok(Plan {
        ends_session: status != Status::InProgress,
        ..editor.into_plan(path, lines.join("\n"))
    })
}

fn describe_open_steps(stream: &Handoff, status: Status) -> Option<String> {
    let open: Vec<_> = stream.open_numbered_steps().collect();
    if status.is_closed() {
        let count = pluralize(open.len(), "open step");
        return (!open.is_empty()).then(|| format!("The stream was closed with {count}"));
    }
    Some(match open.first() {
        Some(next) => format!("Next step: {}. {}", next.number, next.entry.summary),
        None => "No step is open; only `handoff finish` is left".into(),
    })
}

/// Adds a note about custom front matter fields, which a new stream does not inherit.
fn note_custom_fields(ctx: &ActionContext, stream: &Handoff) {
    let Some(front_matter) = &stream.main_document().outline.front_matter else { return };
    for Field { name, location, .. } in &stream.fields {
        let is_standard = HEADER_TEMPLATE.contains(&format!("\n{}:", name.replace(' ', "_")));
        if !is_standard && front_matter.contains(&location.span.start) {
            ctx.note(format!(
                "the custom field `{}` was not copied to the new stream",
                stream.text(location)
            ));
        }
    }
}

/// Returns the step to finish and the status to set. Without flags, selects the first open step.
fn resolve_request(
    ctx: &ActionContext,
    stream: Entry,
    options: &AdvanceOptions,
) -> Result<(Option<usize>, Option<Status>), PlanError> {
    let parse_status = |word: &str| {
        let status = Status::parse(word).filter(|status| SETTABLE_STATUSES.contains(status));
        let expected = join_list(SETTABLE_STATUSES, "or");
        status.with_context(|| format!("`{word}` is not a valid new status; choose {expected}"))
    };
    let parse_step =
        |step: &str| step.parse().ok().context(format!("`{step}` is not a valid step number"));
    if !ctx.request.format_specific_flags().is_empty() || ctx.session().is_some() {
        let step = options.step.as_deref().map(parse_step).transpose()?;
        return Ok((step, options.status.as_deref().map(parse_status).transpose()?));
    }
    if let Some(open) = stream.open_numbered_steps().next() {
        return Ok((Some(open.number), None));
    }
    let text = format!("{} has no open step. What should its status be?", stream.path());
    let question = Question::new("status", text)
        .with_option("done", "The work is complete")
        .with_option("paused", "Pause it")
        .with_option("superseded", "Continue in a new stream");
    Ok((None, Some(parse_status(&ctx.ask(question)?)?)))
}

/// Ticks the step's checkbox, and returns a line for the report.
fn finish_step(editor: &mut StreamEditor, path: &RepoPath, number: usize) -> Result<String> {
    let stream = editor.read(path)?;
    let steps = stream.numbered_steps();
    let numbers = join_list(steps.iter().map(|step| step.number), "and");
    let step = match steps.iter().find(|step| step.number == number) {
        Some(step) => step,
        None if steps.is_empty() => bail!("{path} lists no steps"),
        None => bail!("there is no step {number}; the steps are {numbers}"),
    };
    if !step.item.marks.is_checked && !step.item.can_be_dropped() {
        let tick = if step.entry.checkbox.is_empty() { "[x] " } else { "[x]" };
        editor.edit(path, &[Splice::replace(step.entry.checkbox.clone(), tick)])?;
    }
    Ok(format!("Finished step {number}: {}", step.entry.summary))
}

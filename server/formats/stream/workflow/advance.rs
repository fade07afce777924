//! Records progress on a stream, and pauses, finishes or supersedes it.

use anyhow::{Context, Result, bail};

use super::{
    StreamEditor,
    generate::{self, new_file_rows, render_steps, row_from_text, table_header, table_input},
    owner::record_owner,
    reconcile::branch_mismatch,
};
use crate::{
    actions::{
        ActionContext, PlanError, PlanResult, Question, fail,
        options::AdvanceOptions,
        prose::{Prose, join_paragraphs, render_list_item, sanitize_body},
        session::Session,
    },
    edit::Splice,
    evidence,
    formats::stream::{
        status::Status,
        streams::Streams,
        template::{COMMANDS, ERRORS, FILES, STATE, STEPS, TEMPLATE},
    },
    model::{Field, Handoff, Role, Section},
    text::{
        markdown::BlockKind,
        markup::yaml_string,
        path::RepoPath,
        phrase::{join_list, pluralize},
        regex, shift_span,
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
    let flags = ["--title", "--step", "--status", "--note", "--error", "--command", "--from"];
    if is_superseded {
        ctx.allow_only_flags(&flags, "superseding a stream")?;
    } else {
        ctx.allow_only_flags(&flags[1..], "advancing a stream without superseding it")?;
    }
    let (old_status, current) = (streams.status(&stream), streams.current());
    if old_status.is_closed() && requested != Some(old_status) {
        fail!("{path} is {old_status}; `handoff take-over` can reopen it");
    }
    let gets_pointer = current == Some(stream)
        || current.is_none_or(|it| !streams.is_open(&it)) && streams.index_of(path).is_some();
    let is_active = gets_pointer || current.is_none();
    if requested == Some(Status::InProgress) && !is_active {
        fail!("another stream is the current one; `handoff take-over {path}` switches");
    }
    let status = requested.unwrap_or(if is_active { Status::InProgress } else { old_status });

    branch_mismatch(ctx, stream).into_iter().for_each(|mismatch| ctx.note(mismatch));
    for other in streams.others_in_progress(stream).filter(|_| status == Status::InProgress) {
        ctx.note(format!("{} is in progress too; `handoff take-over` settles that", other.path()));
    }

    let (mut editor, mut lines) = (StreamEditor::open(ctx)?, Vec::new());
    lines.extend(step.map(|number| finish_step(&mut editor, path, number)).transpose()?);
    // When a stream is superseded, `--from` and `--note` go into the new stream instead.
    let prose = if is_superseded { Prose::default() } else { Prose::parse(ctx, &TEMPLATE, &[])? };
    let note = options.note.as_deref().filter(|_| !is_superseded);
    lines.extend(append_to_sections(&mut editor, ctx, stream, &prose, options, note)?);
    record_owner(&mut editor, ctx, stream)?;
    editor.set_status(path, status)?;

    let edited = editor.read(path)?;
    if is_superseded && old_status != status {
        let new =
            generate::create_stream(&mut editor, ctx, Some(&edited), options.note.as_deref())?;
        note_custom_fields(ctx, &edited);
        editor.set_field(path, "superseded_by", &yaml_string(new.as_str()))?;
        lines.push(format!("Superseded {path} by {new}"));
        if is_active {
            lines.push(format!("{} names it", editor.set_pointer(&new)?));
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
    Ok(editor.into_plan(path, lines.join("\n")))
}

fn describe_open_steps(stream: &Handoff, status: Status) -> Option<String> {
    let open: Vec<_> = stream.open_numbered_steps().collect();
    Some(match (status.is_closed(), open.first()) {
        (true, None) => return None,
        (true, Some(_)) => format!("It ends with {}", pluralize(open.len(), "open step")),
        (_, Some(next)) => format!("Next step: {}. {}", next.number, next.entry.summary),
        (_, None) => "No step is open; `handoff advance --status done` finishes the stream".into(),
    })
}

/// Tells the user about custom front matter fields, which a new stream does not inherit.
fn note_custom_fields(ctx: &ActionContext, stream: &Handoff) {
    let Some(front_matter) = &stream.main_document().outline.front_matter else { return };
    for Field { name, location, .. } in &stream.fields {
        let is_standard = HEADER_TEMPLATE.contains(&format!("\n{}:", name.replace(' ', "_")));
        if !is_standard && front_matter.contains(&location.span.start) {
            ctx.note(format!("`{}` stays in the old stream's front matter", stream.text(location)));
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
        status.with_context(|| format!("`{word}` is no status to give a stream; give {expected}"))
    };
    let parse_step =
        |step: &str| step.parse().ok().context(format!("`{step}` is not the number of a step"));
    if !ctx.request.format_specific_flags().is_empty() {
        let step = options.step.as_deref().map(parse_step).transpose()?;
        return Ok((step, options.status.as_deref().map(parse_status).transpose()?));
    }
    if let Some(open) = stream.open_numbered_steps().next() {
        return Ok((Some(open.number), None));
    }
    let text = format!("{} has no open step. What becomes of it?", stream.path());
    let question = Question::new("status", text)
        .with_option("done", "The work is complete")
        .with_option("paused", "Pause it")
        .with_option("superseded", "Go on in a new handoff");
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

/// Returns the work since the stream's last update. Earlier commits belong to other sessions.
fn current_session(ctx: &ActionContext, stream: Entry) -> Result<Session> {
    let updated = stream.field("updated_at").and_then(|it| ctx.parse_timestamp(it.bare_value()));
    let mut start = evidence::base_commit(stream);
    if let (Some(base), Some(updated), Some(history)) =
        (start, updated, &ctx.workspace.repo.history)
    {
        start = Some(history.last_commit_before(updated.as_second(), base)?);
    }
    Session::since(ctx.workspace, start)
}

/// Appends the user's text and the changed files to the sections. Returns a line for the report.
fn append_to_sections(
    editor: &mut StreamEditor,
    ctx: &ActionContext,
    stream: Entry,
    prose: &Prose,
    options: &AdvanceOptions,
    note: Option<&str>,
) -> Result<Option<String>> {
    let (path, session) = (stream.path(), current_session(ctx, stream)?);
    let deletions = mark_deleted_files(ctx, &*editor.read(path)?);
    editor.edit(path, &deletions)?;
    let mut extended = Vec::new();
    for (index, spec) in TEMPLATE.sections.iter().enumerate() {
        let (title, stream) = (spec.title.as_str(), editor.read(path)?);
        let mut additions = Vec::new();
        match title {
            FILES | COMMANDS => {
                let body =
                    stream.sections_for(index).next().map_or(0..0, |it| it.body.span.clone());
                let (document, (mut rows, text)) =
                    (stream.main_document(), table_input(prose, title));
                rows.extend(match title {
                    FILES => new_file_rows(
                        &session,
                        &(document.slice(&body).to_owned() + &rows.concat()),
                    ),
                    _ => options.commands.iter().map(|command| row_from_text(command)).collect(),
                });
                let blocks = document.outline.blocks_in(&body);
                if !rows.is_empty() && blocks.iter().all(|it| it.kind != BlockKind::TableHead) {
                    rows.insert(0, table_header(title));
                }
                additions.extend([rows.join("\n"), text.unwrap_or_default()]);
            }
            ERRORS => {
                let render = |error: &String| render_list_item("- ", &sanitize_body(error));
                additions.extend(options.errors.iter().map(render).chain(prose.body(spec)));
            }
            STATE => {
                let text = join_paragraphs([prose.body(spec), note.map(sanitize_body)]);
                additions.extend(text.map(|text| with_time(ctx, &text)));
            }
            STEPS => additions
                .extend(prose.value(STEPS).map(|it| render_steps(it, stream.next_step_number()))),
            _ => additions.extend(prose.body(spec)),
        }
        additions.retain(|text| !text.is_empty());
        additions.iter().try_for_each(|text| editor.append(path, title, text))?;
        extended.extend((!additions.is_empty()).then_some(title));
    }
    for (title, body) in prose.custom_sections() {
        editor.append(path, STATE, &format!("### {title}\n\n{body}"))?;
    }
    Ok((!extended.is_empty()).then(|| format!("Added to {}", join_list(extended, "and"))))
}

/// Prefixes `text` with the current time, which gets a line of its own above a Markdown block.
fn with_time(ctx: &ActionContext, text: &str) -> String {
    let gap = if text.starts_with(['-', '#', '`', '|', '>', '1']) { "\n\n" } else { " " };
    format!("**{}:**{gap}{text}", ctx.now.strftime("%Y-%m-%d %H:%M"))
}

/// Updates the generated rows of Files Changed for files that have since been deleted.
fn mark_deleted_files(ctx: &ActionContext, stream: &Handoff) -> Vec<Splice> {
    let Some(Section { body, .. }) = stream.section(Role::Files) else { return Vec::new() };
    let rows =
        regex!(r"(?mR)^\| `([^`]+)` \| (added|modified) \|$").captures_iter(stream.text(body));
    let exists = |cell: &str| ctx.workspace.repo.work_tree.exists(&RepoPath::new(cell));
    let cells =
        rows.filter(|row| !exists(&row[1].replace("\\|", "|"))).filter_map(|row| row.get(2));
    cells
        .map(|cell| Splice::replace(shift_span(cell.range(), body.span.start), "deleted"))
        .collect()
}

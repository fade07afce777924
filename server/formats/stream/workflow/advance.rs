//! Records progress on a stream, and pauses, finishes or supersedes it.

use anyhow::{Context, Result};

use super::{
    StreamEditor,
    generate::{self, new_file_rows, render_steps, row_from_text, rows_from_json, table_header},
    reconcile::branch_mismatch,
    take_over::record_owner,
};
use crate::{
    actions::{
        ActionContext, Plan, PlanError, PlanResult, Question, fail,
        options::AdvanceOptions,
        prose::{Prose, join_paragraphs, render_list_item, render_value, sanitize_body},
        session::Session,
    },
    edit::Splice,
    evidence,
    formats::stream::{
        status::Status,
        streams::Streams,
        template::{COMMANDS, ERRORS, FILES, STATE, STEPS, TEMPLATE},
    },
    model::{Handoff, Role},
    rules::insert,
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
    let (step, asked) = resolve_request(ctx, stream, options)?;
    let is_superseded = asked == Some(Status::Superseded);
    let flags = ["--step", "--status", "--note", "--error", "--command", "--from", "--title"];
    ctx.allow_only_flags(
        &flags[..flags.len() - usize::from(!is_superseded)],
        if is_superseded {
            "superseding a stream"
        } else {
            "advancing a stream without superseding it"
        },
    )?;
    let was = streams.status(&stream);
    if was.is_closed() && asked != Some(was) {
        fail!("{path} is {was}; `handoff take-over` can reopen it");
    }
    let is_current = streams.current() == Some(stream)
        || streams.current().is_none_or(|current| streams.status(&current).is_closed())
            && streams.index_of(path).is_some();
    if asked == Some(Status::InProgress) && !is_current && streams.current().is_some() {
        fail!("another stream is the current one; `handoff take-over {path}` switches");
    }
    let status = asked.unwrap_or(if is_current || streams.current().is_none() {
        Status::InProgress
    } else {
        was
    });

    branch_mismatch(ctx, stream).into_iter().for_each(|mismatch| ctx.note(mismatch));
    for rival in streams.others_in_progress(stream).filter(|_| status == Status::InProgress) {
        ctx.note(format!("{} is in progress too; `handoff take-over` settles that", rival.path()));
    }

    let (mut editor, mut lines) = (StreamEditor::open(ctx)?, Vec::new());
    if let Some(number) = step {
        lines.push(finish_step(&mut editor, path, number)?);
    }
    // The words of a supersession go to the new handoff.
    let prose = if is_superseded { Prose::default() } else { Prose::parse(ctx, &TEMPLATE, &[])? };
    lines.extend(append_to_sections(&mut editor, ctx, stream, &prose, options, is_superseded)?);
    record_owner(&mut editor, ctx, stream)?;
    editor.set_status(path, status)?;

    let (now, mut subject) = (editor.read(path)?, path.clone());
    let open: Vec<_> = now.open_numbered_steps().collect();
    match status {
        Status::Superseded if was != status => {
            subject =
                generate::create_stream(&mut editor, ctx, Some(&now), options.note.as_deref())?;
            let own_fields = now.fields.iter().filter(|field| {
                !HEADER_TEMPLATE.contains(&format!("\n{}:", field.name.replace(' ', "_")))
            });
            let is_in_front_matter = |at| {
                now.main_document()
                    .outline
                    .front_matter
                    .as_ref()
                    .is_some_and(|span| span.contains(&at))
            };
            for field in own_fields.filter(|field| is_in_front_matter(field.location.span.start)) {
                ctx.note(format!(
                    "`{}` stays in the old stream's front matter",
                    now.text(&field.location)
                ));
            }
            editor.set_field(path, "superseded_by", &yaml_string(subject.as_str()))?;
            lines.push(format!("Superseded {path} by {subject}"));
            if is_current || streams.current().is_none() {
                lines.push(format!("{} names it", editor.set_pointer(&subject)?));
            }
        }
        Status::Done | Status::Superseded => {
            if streams.current() == Some(stream) {
                editor.clear_pointer()?;
            }
            lines.push(format!("{path} is {status}"));
            lines.extend(
                (!open.is_empty())
                    .then(|| format!("It ends with {}", pluralize(open.len(), "open step"))),
            );
        }
        _ => {
            if is_current {
                editor.set_pointer(path)?;
            }
            lines.push(format!("{path} is {status}"));
            lines.push(open.first().map_or(
                "No step is open; `handoff advance --status done` finishes the stream".to_owned(),
                |next| format!("Next step: {}. {}", next.number, next.entry.summary),
            ));
        }
    }
    Ok(Plan::new(&subject, lines.join("\n")).with_changes(editor.into_changes()))
}

/// The step to finish, and the status to set. With no flag at all, it is the first open step.
fn resolve_request(
    ctx: &ActionContext,
    stream: Entry,
    options: &AdvanceOptions,
) -> Result<(Option<usize>, Option<Status>), PlanError> {
    let named = |word: &str| {
        let status = Status::parse(word).filter(|status| SETTABLE_STATUSES.contains(status));
        status.with_context(|| {
            format!(
                "`{word}` is no status to give a stream; give {}",
                join_list(SETTABLE_STATUSES, "or")
            )
        })
    };
    let step = options
        .step
        .as_ref()
        .map(|step| {
            step.parse().ok().with_context(|| format!("`{step}` is not the number of a step"))
        })
        .transpose()?;
    if !ctx.request.format_specific_flags().is_empty() {
        return Ok((step, options.status.as_deref().map(named).transpose()?));
    }
    if let Some(open) = stream.open_numbered_steps().next() {
        return Ok((Some(open.number), None));
    }
    let question =
        Question::new("status", format!("{} has no open step. What becomes of it?", stream.path()))
            .with_option("done", "The work is complete")
            .with_option("paused", "Pause it")
            .with_option("superseded", "Go on in a new handoff");
    Ok((None, Some(named(&ctx.ask(question)?)?)))
}

/// Ticks it and keeps its words.
fn finish_step(editor: &mut StreamEditor, path: &RepoPath, number: usize) -> Result<String> {
    let stream = editor.read(path)?;
    let all = stream.numbered_steps();
    let step = all.iter().find(|step| step.number == number).with_context(|| match all.len() {
        0 => format!("{path} lists no steps"),
        _ => format!(
            "there is no step {number}; the steps are {}",
            join_list(all.iter().map(|step| step.number), "and")
        ),
    })?;
    let tick = Splice::replace(
        step.entry.checkbox.clone(),
        if step.entry.checkbox.is_empty() { "[x] " } else { "[x]" },
    );
    let is_marked = step.item.marks.is_checked || step.item.can_be_dropped();
    editor.edit(path, |_| Ok((!is_marked).then_some(tick)))?;
    Ok(format!("Finished step {number}: {}", step.entry.summary))
}

/// What was committed before the stream was last touched is other sessions' work.
fn current_session(ctx: &ActionContext, stream: Entry) -> Result<Session> {
    let touched =
        stream.field("updated_at").and_then(|field| ctx.parse_timestamp(field.bare_value()));
    let start = match (evidence::base_commit(stream), touched, &ctx.workspace.repo.history) {
        (Some(written), Some(touched), Some(history)) => {
            Some(history.last_commit_before(touched.as_second(), written)?)
        }
        (written, ..) => written,
    };
    Session::since(ctx.workspace, start)
}

/// Adds to the sections, and takes nothing from them.
fn append_to_sections(
    editor: &mut StreamEditor,
    ctx: &ActionContext,
    stream: Entry,
    prose: &Prose,
    options: &AdvanceOptions,
    is_superseded: bool,
) -> Result<Vec<String>> {
    let path = stream.path();
    let session = current_session(ctx, stream)?;
    editor.edit(path, |now| Ok(mark_deleted_files(ctx, now)))?;
    let mut recorded = Vec::new();
    for spec in &TEMPLATE.sections {
        let (title, now) = (spec.title.as_str(), editor.read(path)?);
        let words = prose
            .value(title)
            .filter(|value| !value.is_array())
            .map(|value| render_value(value, false));
        let old = TEMPLATE
            .section_index(title)
            .and_then(|spec| now.sections_for(spec).next())
            .map_or("", |section| now.text(&section.body));
        let additions = match title {
            FILES => {
                let given = rows_from_json(prose.value(FILES));
                let computed = new_file_rows(&session, &(old.to_owned() + &given.concat()));
                vec![render_rows(&now, FILES, [given, computed].concat()), words]
            }
            COMMANDS => {
                let flagged = options.commands.iter().map(|command| row_from_text(command));
                vec![
                    render_rows(
                        &now,
                        COMMANDS,
                        rows_from_json(prose.value(COMMANDS)).into_iter().chain(flagged).collect(),
                    ),
                    words,
                ]
            }
            ERRORS => options
                .errors
                .iter()
                .map(|error| Some(render_list_item("- ", &sanitize_body(error))))
                .chain([prose.body(spec)])
                .collect(),
            STATE => {
                let text = join_paragraphs([
                    prose.body(spec),
                    options.note.as_deref().filter(|_| !is_superseded).map(sanitize_body),
                ]);
                let is_block = |text: &str| text.starts_with(['-', '#', '`', '|', '>', '1']);
                vec![text.map(|text| {
                    format!(
                        "**{}:**{}{text}",
                        ctx.now.strftime("%Y-%m-%d %H:%M"),
                        if is_block(&text) { "\n\n" } else { " " }
                    )
                })]
            }
            STEPS => {
                vec![prose.value(STEPS).map(|value| render_steps(value, now.next_step_number()))]
            }
            _ => vec![prose.body(spec)],
        };
        let additions: Vec<_> =
            additions.into_iter().flatten().filter(|text| !text.is_empty()).collect();
        for text in &additions {
            editor.edit(path, |now| Ok([insert::append(now, title, text)?]))?;
        }
        recorded.extend((!additions.is_empty()).then_some(title));
    }
    for (title, body) in prose.custom_sections() {
        editor.edit(path, |now| {
            Ok([insert::append(now, STATE, &format!("### {title}\n\n{body}"))?])
        })?;
    }
    Ok((!recorded.is_empty())
        .then(|| format!("Added to {}", join_list(recorded, "and")))
        .into_iter()
        .collect())
}

/// Brings the rows that we computed up to date, for files that have been deleted since.
fn mark_deleted_files(ctx: &ActionContext, stream: &Handoff) -> Vec<Splice> {
    let Some(section) = stream.section(Role::Files) else { return Vec::new() };
    let rows = regex!(r"(?mR)^\| `([^`]+)` \| (added|modified) \|$")
        .captures_iter(stream.text(&section.body));
    let gone = rows.filter(|row| {
        !ctx.workspace.repo.work_tree.exists(&RepoPath::new(&row[1].replace("\\|", "|")))
    });
    gone.filter_map(|row| {
        Some(Splice::replace(shift_span(row.get(2)?.range(), section.body.span.start), "deleted"))
    })
    .collect()
}

/// With a head, unless the section has a table for them.
fn render_rows(stream: &Handoff, title: &str, rows: Vec<String>) -> Option<String> {
    let section = TEMPLATE.section_index(title).and_then(|spec| stream.sections_for(spec).next());
    let has_table = section.is_some_and(|section| {
        stream
            .main_document()
            .outline
            .blocks_in(&section.body.span)
            .iter()
            .any(|block| block.kind == BlockKind::TableHead)
    });
    (!rows.is_empty()).then(|| {
        (!has_table)
            .then(|| table_header(title).to_owned())
            .into_iter()
            .chain(rows)
            .collect::<Vec<_>>()
            .join("\n")
    })
}

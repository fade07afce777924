//! Appends what `advance` records to the sections of a stream. The author's text is never removed.

use anyhow::Result;

use super::{
    StreamEditor,
    render::{last_run_rows, new_file_rows, row_from_text, table_header, table_input},
    steps,
};
use crate::{
    actions::{
        ActionContext,
        options::AdvanceOptions,
        prose::{Prose, join_paragraphs, render_list_item, sanitize_body},
        session_changes::SessionChanges,
        session_notes::NoteKind,
    },
    edit::Splice,
    evidence,
    formats::stream::template::{COMMANDS, ERRORS, FILES, REPLACES_STATE, STATE, STEPS, TEMPLATE},
    model::{Handoff, Role, Section},
    text::{Span, markdown::BlockKind, path::RepoPath, phrase::join_list, regex, shift_span},
    workspace::Entry,
};

/// Appends the user's text and the changed files to the sections. Returns a line for the report.
pub fn append_to_sections(
    editor: &mut StreamEditor,
    ctx: &ActionContext,
    stream: Entry,
    prose: &Prose,
    options: &AdvanceOptions,
    note: Option<&str>,
) -> Result<Option<String>> {
    let (path, session) = (stream.path(), current_session(ctx, stream)?.with_edits(ctx));
    let deletions = mark_deleted_files(ctx, &*editor.read(path)?);
    editor.edit(path, &deletions)?;
    let mut extended = Vec::new();
    for (index, spec) in TEMPLATE.sections.iter().enumerate() {
        let (title, stream) = (spec.title.as_str(), editor.read(path)?);
        let body = stream.sections_for(index).next().map_or(0..0, |it| it.body.span.clone());
        let known = stream.main_document().slice(&body);
        // A request may be in another section already, as the goal.
        let quoted = if spec.role == Role::Context { &stream.main_document().text } else { known };
        let notes = prose.notes.for_section(&TEMPLATE, spec, quoted);
        let additions = match title {
            FILES => {
                let (mut rows, text) = table_input(prose, FILES);
                let known = known.to_owned() + &rows.concat();
                rows.extend(new_file_rows(&session, &known));
                vec![join_rows(&stream, &body, FILES, rows), text]
            }
            COMMANDS => {
                let (mut rows, text) = table_input(prose, COMMANDS);
                rows.extend(options.commands.iter().map(|command| row_from_text(command)));
                rows.extend(last_run_rows(prose, known));
                vec![join_rows(&stream, &body, COMMANDS, rows), text]
            }
            ERRORS => {
                let item = |error: &String| Some(render_list_item("- ", &sanitize_body(error)));
                options.errors.iter().map(item).chain([prose.body(spec), notes]).collect()
            }
            STATE => {
                let text = join_paragraphs([prose.body(spec), note.map(sanitize_body), notes]);
                let remark = if prose.body(spec).is_some() { REPLACES_STATE } else { "" };
                vec![text.map(|text| with_time(ctx, remark, &text))]
            }
            STEPS => {
                let given = prose.value(STEPS).and_then(|given| steps::render_new(&stream, given));
                let known = format!("{known}\n{}", given.as_deref().unwrap_or_default());
                vec![given, prose.notes.render(NoteKind::Tasks, &TEMPLATE, &known)]
            }
            _ => vec![prose.body(spec), notes],
        };
        for text in additions.iter().flatten().filter(|text| !text.is_empty()) {
            editor.append(path, title, text)?;
            extended.push(title);
        }
    }
    for (title, body) in prose.custom_sections() {
        editor.append(path, STATE, &format!("### {title}\n\n{body}"))?;
    }
    extended.dedup();
    Ok((!extended.is_empty()).then(|| format!("Added to {}", join_list(extended, "and"))))
}

/// Joins new table rows, and puts a header above them if the section's `body` has no table yet.
fn join_rows(stream: &Handoff, body: &Span, title: &str, mut rows: Vec<String>) -> Option<String> {
    if rows.is_empty() {
        return None;
    }
    let blocks = stream.main_document().outline.blocks_in(body);
    if blocks.iter().all(|block| block.kind != BlockKind::TableHead) {
        rows.insert(0, table_header(title));
    }
    Some(rows.join("\n"))
}

/// Returns the work since the stream's last update. Earlier commits belong to other sessions.
pub fn current_session(ctx: &ActionContext, stream: Entry) -> Result<SessionChanges> {
    let updated = stream.field("updated_at").and_then(|it| ctx.parse_timestamp(it.bare_value()));
    let mut start = evidence::base_commit(stream);
    if let (Some(base), Some(updated), Some(history)) =
        (start, updated, &ctx.workspace.repo.history)
    {
        start = Some(history.last_commit_before(updated.as_second(), base)?);
    }
    SessionChanges::since(ctx.workspace, start)
}

/// Prefixes `text` with the current time, which gets a line of its own above a Markdown block.
fn with_time(ctx: &ActionContext, remark: &str, text: &str) -> String {
    let gap = if text.starts_with(['-', '#', '`', '|', '>', '1']) { "\n\n" } else { " " };
    format!("**{}{remark}:**{gap}{text}", ctx.now.strftime("%Y-%m-%d %H:%M"))
}

/// Updates the generated rows of Files Changed for files that have since been deleted.
fn mark_deleted_files(ctx: &ActionContext, stream: &Handoff) -> Vec<Splice> {
    let Some(Section { body, .. }) = stream.section(Role::Files) else { return Vec::new() };
    let rows =
        regex!(r"(?mR)^\| `([^`]+)` \| (added|modified) \|$").captures_iter(stream.text(body));
    let is_deleted = |cell: &str| ctx.workspace.repo.work_tree.is_deleted(&RepoPath::new(cell));
    let cells =
        rows.filter(|row| is_deleted(&row[1].replace("\\|", "|"))).filter_map(|row| row.get(2));
    cells
        .map(|cell| Splice::replace(shift_span(cell.range(), body.span.start), "deleted"))
        .collect()
}

//! Writes a new stream, and the rows and steps that are added to an old one.

use anyhow::Result;
use serde_json::Value;

use super::StreamEditor;
use crate::{
    actions::{
        ActionContext, file_names,
        prose::{
            Prose, carry_over, join_paragraphs, remaining_steps, render_list_item, render_value,
            sanitize_body,
        },
        relink::missing_definitions,
        session::Session,
    },
    formats::stream::template::{COMMANDS, FILES, STEPS, TEMPLATE},
    model::{Handoff, Role, SectionSpec},
    parse::none::NONE,
    text::{
        markup::{code_span, escape_cell, one_line, yaml_string},
        path::RepoPath,
        regex,
        word::contains_word,
    },
};

pub fn table_header(section: &str) -> &'static str {
    match section {
        FILES => "| File | Change |\n|------|--------|",
        _ => "| Command | Outcome |\n|---------|---------|",
    }
}

/// Adds the file and its row. `earlier` is the stream that it takes the place of.
pub fn create_stream(
    editor: &mut StreamEditor,
    ctx: &ActionContext,
    earlier: Option<&Handoff>,
    note: Option<&str>,
) -> Result<RepoPath> {
    let (workspace, time) = (ctx.workspace, ctx.timestamp());
    let mut prose = Prose::parse(ctx, &TEMPLATE, &["title"])?;
    earlier.inspect(|earlier| prose.inherit_custom_sections(earlier));
    let title = prose.title(ctx);
    let session = Session::since(workspace, None)?;
    let body = |spec: &SectionSpec| {
        let given = prose.body(spec);
        let inherited = || Some(sanitize_body(&carry_over(earlier?, spec.role)?));
        match (spec.role, spec.title.as_str()) {
            (_, FILES) => Some(render_table(
                FILES,
                &prose,
                new_file_rows(&session, given.as_deref().unwrap_or("")),
            )),
            (_, COMMANDS) => Some(render_table(COMMANDS, &prose, Vec::new())),
            (_, "History") => join_paragraphs([given, session.log_block()]),
            (_, STEPS) => prose
                .value(STEPS)
                .map(|given| render_steps(given, 1))
                .or_else(|| remaining_steps(earlier?, 1))
                .or(Some(spec.placeholder())),
            (Role::Goal, _) => given
                .or(title.as_deref().map(sanitize_body))
                .or_else(inherited)
                .or(Some(spec.placeholder())),
            (Role::Decisions | Role::Context, _) => {
                join_paragraphs([inherited().filter(|old| given.is_none() || old != NONE), given])
                    .or(Some(spec.placeholder()))
            }
            (Role::State, _) => {
                join_paragraphs([given.or_else(inherited), note.map(sanitize_body)])
                    .or(Some(spec.placeholder()))
            }
            _ => given.or_else(|| {
                (ctx.request.prose().is_none() && earlier.is_none()).then(|| spec.placeholder())
            }),
        }
    };
    let spaced = |value: Option<String>| {
        value.map_or(String::new(), |value| format!(" {}", yaml_string(&value)))
    };
    let text = format!(
        include_str!("stream.txt"),
        time = time,
        source = spaced(earlier.map(|earlier| earlier.path().to_string())),
        note = spaced(title.clone()),
        date = ctx.now.strftime("%Y-%m-%d %H:%M"),
        branch = workspace
            .repo
            .branch
            .as_deref()
            .map_or(String::new(), |branch| format!("\n**Branch**: {}", one_line(branch))),
        commit = session
            .head
            .as_ref()
            .map_or(String::new(), |head| format!("\n**Commit**: {}", head.short_id())),
    );
    let path = file_names::unique_path(
        workspace,
        &editor.folder(),
        &ctx.now.strftime("%Y-%m-%d-%H-%M").to_string(),
        "md",
        file_names::Numbering::PerFolder,
    );
    let sections = prose.render_sections(&TEMPLATE, body);
    let definitions =
        earlier.map(|earlier| missing_definitions(&sections, earlier.main_document()));
    editor.write(&path, text + &definitions.unwrap_or_default() + &sections)?;
    editor.ensure_row(&path)?;
    Ok(path)
}

/// The files of the session that `known` does not name.
pub fn new_file_rows(session: &Session, known: &str) -> Vec<String> {
    let new = session.changed_rows().into_iter().filter(|file| {
        !contains_word(known, &file.path) && !known.contains(&escape_cell(&code_span(&file.path)))
    });
    new.map(|file| render_row(&file.path, &file.change)).collect()
}

pub fn render_row(first: &str, second: &str) -> String {
    let first = if first.starts_with('`') { one_line(first) } else { code_span(first) };
    format!("| {} | {} |", escape_cell(&first), escape_cell(&one_line(second)))
}

/// `FIRST => SECOND`.
pub fn row_from_text(text: &str) -> String {
    let (first, second) = text.rsplit_once(" => ").unwrap_or((text, ""));
    render_row(first, second)
}

/// Each item is `FIRST => SECOND`, or an object whose first value is the first cell.
pub fn rows_from_json(value: Option<&Value>) -> Vec<String> {
    let of_item = |item: &Value| match item.as_object() {
        Some(cells) => {
            let (firsts, others): (Vec<_>, Vec<_>) = cells.iter().partition(|(key, _)| {
                matches!(key.to_lowercase().as_str(), "file" | "path" | "command")
            });
            let mut cells =
                firsts.into_iter().chain(others).map(|(_, cell)| render_value(cell, false));
            render_row(&cells.next().unwrap_or_default(), &cells.collect::<Vec<_>>().join("; "))
        }
        None => row_from_text(&render_value(item, false)),
    };
    value.and_then(Value::as_array).into_iter().flatten().map(of_item).collect()
}

fn render_table(section: &str, prose: &Prose, computed: Vec<String>) -> String {
    let value = prose.value(section);
    let rows: Vec<_> = [table_header(section).to_owned()]
        .into_iter()
        .chain(rows_from_json(value))
        .chain(computed)
        .collect();
    let words = value.filter(|value| !value.is_array()).map(|value| render_value(value, false));
    join_paragraphs([(rows.len() > 1 || words.is_none()).then(|| rows.join("\n")), words])
        .unwrap_or_default()
}

pub fn render_steps(value: &Value, first_number: usize) -> String {
    let text = render_value(value, false);
    let items: Vec<_> = match value.as_array() {
        Some(items) if !items.is_empty() => {
            items.iter().map(|item| render_value(item, false)).collect()
        }
        _ if text == NONE || regex!(r"(?m)^(?:[0-9]+[.)] |[-*+] |```|#| )").is_match(&text) => {
            return text;
        }
        _ => text.lines().filter(|line| !line.is_empty()).map(str::to_owned).collect(),
    };
    let step = |(number, text): (usize, String)| {
        let text = render_list_item("", &text);
        let tick_box = if regex!(r"^\[.\] ").is_match(&text) { "" } else { "[ ] " };
        render_list_item(&format!("{number}. "), &format!("{tick_box}{text}"))
    };
    (first_number..).zip(items).map(step).collect::<Vec<_>>().join("\n")
}

//! Writes a new stream, and renders the table rows and steps that `advance` also appends.

use anyhow::Result;
use itertools::{Itertools, chain};
use serde_json::Value;

use super::StreamEditor;
use crate::{
    actions::{
        ActionContext,
        file_names::{Numbering, unique_path},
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

pub fn table_header(section: &str) -> String {
    match section {
        FILES => "| File | Change |\n|------|--------|".to_owned(),
        _ => "| Command | Outcome |\n|---------|---------|".to_owned(),
    }
}

/// Creates a stream and its row in the index. `earlier` is the stream that it supersedes.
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
        let body = match (spec.role, spec.title.as_str()) {
            (_, FILES) => {
                render_table(FILES, &prose, new_file_rows(&session, &given.unwrap_or_default()))
            }
            (_, COMMANDS) => render_table(COMMANDS, &prose, Vec::new()),
            (_, "History") => return join_paragraphs([given, session.log_block()]),
            (_, STEPS) => match prose.value(STEPS) {
                Some(steps) => Some(render_steps(steps, 1)),
                None => earlier.and_then(|earlier| remaining_steps(earlier, 1)),
            },
            (Role::Goal, _) => given.or(title.as_deref().map(sanitize_body)).or_else(inherited),
            (Role::Decisions | Role::Context, _) => {
                join_paragraphs([inherited().filter(|old| given.is_none() || old != NONE), given])
            }
            (Role::State, _) => {
                join_paragraphs([given.or_else(inherited), note.map(sanitize_body)])
            }
            _ => given,
        };
        let is_blank_draft = ctx.request.prose().is_none() && earlier.is_none();
        body.or_else(|| (spec.is_required() || is_blank_draft).then(|| spec.placeholder()))
    };
    let yaml =
        |value: Option<&str>| value.map_or(String::new(), |it| format!(" {}", yaml_string(it)));
    let branch = workspace.repo.branch.as_ref().map(|it| format!("\n**Branch**: {}", one_line(it)));
    let commit = session.head.as_ref().map(|head| format!("\n**Commit**: {}", head.short_id()));
    let header = format!(
        include_str!("stream.txt"),
        time = time,
        source = yaml(earlier.map(|earlier| earlier.path().as_str())),
        note = yaml(title.as_deref()),
        date = ctx.now.strftime("%Y-%m-%d %H:%M"),
        branch = branch.unwrap_or_default(),
        commit = commit.unwrap_or_default(),
    );
    let stem = ctx.now.strftime("%Y-%m-%d-%H-%M").to_string();
    let path = unique_path(workspace, &editor.folder(), &stem, "md", Numbering::PerFolder);
    let sections = prose.render_sections(&TEMPLATE, body);
    let definitions = earlier.map(|it| missing_definitions(&sections, it.main_document()));
    editor.write(&path, header + &definitions.unwrap_or_default() + &sections)?;
    editor.ensure_row(&path)?;
    Ok(path)
}

/// Returns a row for each changed file that the text `known` does not already mention.
pub fn new_file_rows(session: &Session, known: &str) -> Vec<String> {
    let new = session.changed_rows().into_iter().filter(|file| {
        !contains_word(known, &file.path) && !known.contains(&escape_cell(&code_span(&file.path)))
    });
    new.map(|file| render_row(&file.path, &file.change)).collect()
}

fn render_row(first: &str, second: &str) -> String {
    let first = if first.starts_with('`') { one_line(first) } else { code_span(first) };
    format!("| {} | {} |", escape_cell(&first), escape_cell(&one_line(second)))
}

/// Renders a row from a text of the form `FIRST => SECOND`.
pub fn row_from_text(text: &str) -> String {
    let (first, second) = text.rsplit_once(" => ").unwrap_or((text, ""));
    render_row(first, second)
}

/// Renders a row from a string, or from an object whose file or command becomes the first cell.
fn row_from_json(item: &Value) -> String {
    let Some(object) = item.as_object() else { return row_from_text(&render_value(item, false)) };
    let is_subject = |key: &str| matches!(key.to_lowercase().as_str(), "file" | "path" | "command");
    let members = object.iter().sorted_by_key(|(key, _)| !is_subject(key));
    let mut cells = members.map(|(_, cell)| render_value(cell, false));
    render_row(&cells.next().unwrap_or_default(), &cells.join("; "))
}

/// Returns what `--from` gives for a table section: rows for a list, and free text otherwise.
pub fn table_input(prose: &Prose, section: &str) -> (Vec<String>, Option<String>) {
    match prose.value(section) {
        Some(Value::Array(items)) => (items.iter().map(row_from_json).collect(), None),
        value => (Vec::new(), value.map(|value| render_value(value, false))),
    }
}

fn render_table(section: &str, prose: &Prose, computed: Vec<String>) -> Option<String> {
    let (given, text) = table_input(prose, section);
    let lines = chain!([table_header(section)], given, computed).collect_vec();
    let table = (lines.len() > 1 || text.is_none()).then(|| lines.join("\n"));
    Some(join_paragraphs([table, text]).unwrap_or_default())
}

/// Renders steps as a numbered checklist. Text that is already a list or a block is kept as it is.
pub fn render_steps(value: &Value, first_number: usize) -> String {
    let text = render_value(value, false);
    let markup = regex!(r"(?m)^(?:[0-9]+[.)] |[-*+] |```|#| )");
    let items: Vec<_> = match value.as_array().map(Vec::as_slice) {
        Some(items @ [_, ..]) => items.iter().map(|item| render_value(item, false)).collect(),
        _ if text == NONE || markup.is_match(&text) => return text,
        _ => text.lines().filter(|line| !line.is_empty()).map(str::to_owned).collect(),
    };
    let step = |(number, text): (usize, String)| {
        let text = render_list_item("", &text);
        let checkbox = if regex!(r"^\[.\] ").is_match(&text) { "" } else { "[ ] " };
        render_list_item(&format!("{number}. "), &format!("{checkbox}{text}"))
    };
    (first_number..).zip(items).map(step).join("\n")
}

//! Renders the table rows and numbered steps that both `generate` and `advance` write.

use itertools::{Itertools, chain};
use serde_json::Value;

use crate::{
    actions::{
        prose::{Prose, join_paragraphs, render_list_item, render_value},
        session_changes::SessionChanges,
    },
    formats::stream::template::FILES,
    parse::none::NONE,
    text::{
        markup::{code_span, escape_cell, one_line},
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

/// Returns a row for each changed file that the text `known` does not already mention.
pub fn new_file_rows(session: &SessionChanges, known: &str) -> Vec<String> {
    let new = session.changed_rows().into_iter().filter(|file| {
        !contains_word(known, &file.path) && !known.contains(&escape_cell(&code_span(&file.path)))
    });
    new.map(|file| render_row(&file.path, &file.change)).collect()
}

/// Returns rows for the session's last test run and build, unless `known` ends with them.
pub fn last_run_rows(prose: &Prose, known: &str) -> Vec<String> {
    let rows = prose.notes.last_runs.iter().map(|(command, result)| render_row(command, result));
    let rows = rows.collect_vec();
    if known.trim_end().ends_with(&rows.join("\n")) { Vec::new() } else { rows }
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

/// Renders a whole table section: the author's rows, the `computed` rows and any free text.
pub fn render_table(section: &str, prose: &Prose, computed: Vec<String>) -> String {
    let (given, text) = table_input(prose, section);
    let lines = chain!([table_header(section)], given, computed).collect_vec();
    let table = (lines.len() > 1 || text.is_none()).then(|| lines.join("\n"));
    join_paragraphs([table, text]).unwrap_or_default()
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

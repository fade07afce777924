//! `INDEX.md`: a table with a row for each stream.

use std::sync::Arc;

use super::NAME;
use crate::{
    edit::Splice,
    model::{Document, Handoff, HandoffKind, IndexEntry, Spanned},
    parse::pointer,
    text::{Span, path::RepoPath, phrase::truncate, regex, shift_span, trim_span},
};

pub const EMPTY_TABLE: &str =
    "| Path | Status | Updated | Goal |\n|------|--------|---------|------|\n";

pub fn has_table(text: &str) -> bool {
    let head = regex!(r"(?im)^\u{feff}?(?:(?:.*\|)?\s*path\s*\|.*status|.*status.*\|\s*path\s*\|)");
    head.is_match(text)
}

/// The spans of a row's cells, without padding.
fn cell_spans(document: &Document, line: &Span) -> Vec<Span> {
    let line = trim_span(&document.text, line.clone());
    let text = document.slice(&line);
    let lead =
        text.len() - text.trim_start_matches('\u{feff}').strip_prefix('|').unwrap_or(text).len();
    let cells = regex!(r"((?:\\.|[^|\\])*)(?:\||$)")
        .captures_iter(&text[lead..])
        .filter(|cell| !cell[0].is_empty());
    cells
        .filter_map(|cell| {
            Some(trim_span(&document.text, shift_span(cell.get(1)?.range(), line.start + lead)))
        })
        .collect()
}

/// The names of the columns, the line under them, and the rows.
fn parse_table(document: &Document) -> Option<(Vec<String>, Span, Vec<Span>)> {
    let mut lines = document
        .lines
        .spans_in(0..document.text.len())
        .skip_while(|line| !has_table(document.slice(line)));
    let names = cell_spans(document, &lines.next()?)
        .iter()
        .map(|cell| document.slice(cell).to_lowercase())
        .collect();
    let rule = lines.next()?;
    // A row that was appended after a blank line is still meant as one.
    let rows = lines.take_while(|line| !document.slice(line).starts_with('#'));
    Some((
        names,
        rule,
        rows.filter(|line| document.slice(line).trim_start().starts_with('|')).collect(),
    ))
}

pub fn read(document: Arc<Document>) -> Handoff {
    let (names, _, rows) = parse_table(&document).unwrap_or_default();
    let row = |line: Span| {
        let value = |span: Span| {
            let text = document.slice(&span);
            let inner = regex!(r"^\[.*\]\((.+)\)$|^`+ ?(.*?) ?`+$")
                .captures(text)
                .and_then(|found| found.get(1).or(found.get(2)));
            let span = inner.map_or(span.clone(), |inner| shift_span(inner.range(), span.start));
            Spanned {
                value: document.slice(&span).replace("\\|", "|"),
                location: document.location(span),
            }
        };
        let cells: Vec<_> = names
            .iter()
            .cloned()
            .zip(cell_spans(&document, &line).into_iter().map(value))
            .collect();
        let written = cells
            .iter()
            .find(|(name, cell)| name == "path" && cell.value.contains(char::is_alphanumeric))?
            .1
            .clone();
        let path = pointer::resolve(&written.value, &RepoPath::default(), &document.path.parent());
        Some(IndexEntry { raw_path: written, path, line: document.location(line), cells })
    };
    Handoff {
        entries: rows.into_iter().filter_map(row).collect(),
        ..Handoff::new(NAME, HandoffKind::Index, document.clone())
    }
}

/// Adds a row at the end. `value` gives the cell of a column.
pub fn append_row(document: &Document, value: impl Fn(&str) -> Option<String>) -> Option<Splice> {
    let (names, rule, rows) = parse_table(document)?;
    let cells: Vec<_> = names
        .iter()
        .map(|name| format!("`{}`", escape_cell(&value(name).unwrap_or("—".to_owned()))))
        .collect();
    Some(Splice::insert(
        rows.last().unwrap_or(&rule).end,
        format!("{}| {} |", document.lines.newline(), cells.join(" | ")),
    ))
}

/// One line for a cell in backticks, which nothing in it can end.
pub fn escape_cell(text: &str) -> String {
    truncate(text, 200).replace('`', "").replace('\\', "/").replace('|', "\\|")
}

pub fn set_cell(row: &IndexEntry, column: &str, value: &str) -> Option<Splice> {
    Some(Splice::replace(row.cell(column)?.location.span.clone(), value))
}

pub fn remove_row(document: &Document, row: &IndexEntry) -> Splice {
    let previous =
        document.lines.get(document.lines.line_of(row.line.span.start).saturating_sub(1));
    Splice::replace(previous.map_or(row.line.span.start, |line| line.end)..row.line.span.end, "")
}

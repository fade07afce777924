//! Reads and edits `INDEX.md`, which has a table with one row for each stream.

use std::sync::Arc;

use itertools::Itertools;

use super::NAME;
use crate::{
    edit::Splice,
    model::{Document, Handoff, HandoffKind, IndexEntry, Spanned},
    parse::pointer,
    text::{Span, bom_len, path::RepoPath, phrase::truncate, regex, shift_span, trim_span},
};

pub const EMPTY_TABLE: &str =
    "| Path | Status | Updated | Goal |\n|------|--------|---------|------|\n";

pub fn has_table(text: &str) -> bool {
    let header =
        regex!(r"(?im)^\u{feff}?(?:(?:.*\|)?\s*path\s*\|.*status|.*status.*\|\s*path\s*\|)");
    header.is_match(text)
}

/// Returns the spans of a row's cells, without padding.
fn cell_spans(document: &Document, line: &Span) -> Vec<Span> {
    let line = trim_span(&document.text, line.clone());
    let text = document.slice(&line);
    let text = text[bom_len(text)..].strip_prefix('|').unwrap_or(text);
    let cells = regex!(r"((?:\\.|[^|\\])*)(?:\||$)").captures_iter(text);
    let spans =
        cells.filter(|cell| !cell[0].is_empty()).filter_map(|cell| Some(cell.get(1)?.range()));
    spans.map(|span| trim_span(&document.text, shift_span(span, line.end - text.len()))).collect()
}

/// Returns the column names, the delimiter line below them, and the rows.
fn parse_table(document: &Document) -> Option<(Vec<String>, Span, Vec<Span>)> {
    let mut lines = document.lines.spans_in(0..document.text.len());
    let header = cell_spans(document, &lines.find(|line| has_table(document.slice(line)))?);
    let columns = header.iter().map(|cell| document.slice(cell).to_lowercase()).collect();
    let delimiter = lines.next()?;
    // A row that was appended after a blank line still counts, up to the next heading.
    let lines = lines.take_while(|line| !document.slice(line).starts_with('#'));
    let rows = lines.filter(|line| document.slice(line).trim_start().starts_with('|'));
    Some((columns, delimiter, rows.collect()))
}

/// Returns the value of a cell. For a link that is the destination, and for code the inner text.
fn parse_cell(document: &Document, span: Span) -> Spanned<String> {
    let found = regex!(r"^\[.*\]\((.+)\)$|^`+ ?(.*?) ?`+$").captures(document.slice(&span));
    let inner = found.and_then(|found| found.get(1).or(found.get(2)));
    let span = inner.map_or(span.clone(), |inner| shift_span(inner.range(), span.start));
    Spanned { value: document.slice(&span).replace("\\|", "|"), location: document.location(span) }
}

pub fn read(document: Arc<Document>) -> Handoff {
    let (columns, _, rows) = parse_table(&document).unwrap_or_default();
    let parse_row = |line: Span| {
        let values = cell_spans(&document, &line).into_iter().map(|it| parse_cell(&document, it));
        let cells = columns.iter().cloned().zip(values).collect_vec();
        let mut paths = cells.iter().filter(|(column, _)| column == "path").map(|(_, cell)| cell);
        let raw_path = paths.find(|cell| cell.value.contains(char::is_alphanumeric))?.clone();
        let path = pointer::resolve(&raw_path.value, &RepoPath::default(), &document.path.parent());
        Some(IndexEntry { raw_path, path, line: document.location(line), cells })
    };
    let entries = rows.into_iter().filter_map(parse_row).collect();
    Handoff { entries, ..Handoff::new(NAME, HandoffKind::Index, document) }
}

/// Returns the edit that appends a row. `value` maps a column name to the text of its cell.
pub fn append_row(document: &Document, value: impl Fn(&str) -> Option<String>) -> Option<Splice> {
    let (columns, delimiter, rows) = parse_table(document)?;
    let cell = |column: &String| escape_cell(&value(column).unwrap_or("—".to_owned()));
    let row =
        format!("{}| `{}` |", document.lines.newline(), columns.iter().map(cell).join("` | `"));
    Some(Splice::insert(rows.last().unwrap_or(&delimiter).end, row))
}

/// Shortens `text` to one line that cannot end its table cell or the backticks around it.
pub fn escape_cell(text: &str) -> String {
    truncate(text, 200).replace('`', "").replace('\\', "/").replace('|', "\\|")
}

pub fn set_cell(row: &IndexEntry, column: &str, value: &str) -> Option<Splice> {
    Some(Splice::replace(row.cell(column)?.location.span.clone(), value))
}

/// Returns the edit that removes the row and the line break before it.
pub fn remove_row(document: &Document, row: &IndexEntry) -> Splice {
    let Span { start, end } = row.line.span;
    let previous = document.lines.get(document.lines.line_of(start).saturating_sub(1));
    Splice::replace(previous.map_or(start, |line| line.end)..end, "")
}

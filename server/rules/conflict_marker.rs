//! Reports merge conflicts that were left in a handoff.

use itertools::Itertools;
use jiff::Timestamp;

use super::{Rule, RuleContext, RuleInput};
use crate::{
    edit::Splice,
    model::{Document, Finding, Handoff, HandoffKind, IndexEntry, Level, Safety},
    parse::{pointer, references},
    text::{Span, path::RepoPath},
    workspace::Entry,
};

pub static RULE: Rule = Rule {
    name: "conflict-marker",
    level: Level::Error,
    input: RuleInput::Text,
    summary: "The handoff contains an unresolved merge conflict.",
    explanation: "\
A handoff with a conflict holds two versions, and a reader cannot tell which one applies. The rule
needs all three of git's markers, in order. A code block that starts with the first marker is taken
as an example, and is not reported.

**Fix:** in an index, `--fix` keeps the rows of both sides. Of two rows for one handoff, it keeps the one that
was updated later. In a pointer file, it keeps the path of the newer handoff that is not finished.",
    check,
};

fn check(context: &RuleContext) -> Vec<Finding> {
    let (handoff, markers) = (context.handoff, references::find_conflicts(&context.handoff));
    let findings = markers.into_iter().map(|marker| {
        let advice = "Keep the text that applies, and delete the three markers";
        let finding = RULE
            .finding(&marker.location, "<<<<<<<")
            .with_message("A merge conflict starts here", advice);
        let (span, lines) =
            read_sides(handoff.document(&marker.location), marker.location.span.start);
        let (title, kept) = match handoff.kind {
            HandoffKind::Index => ("Keep the rows of both sides", merge_rows(&handoff, &lines)),
            HandoffKind::Pointer => ("Point at the newer handoff", choose_target(handoff, &lines)),
            _ => return finding,
        };
        let document = handoff.main_document();
        let text = kept.iter().map(|line| document.slice(line)).join(document.lines.newline());
        if kept.is_empty() {
            finding
        } else {
            finding.with_fix(title, Safety::Safe, Splice::replace(span, text))
        }
    });
    findings.collect()
}

/// Returns the span of the conflict that opens at `start`, and the lines of its two sides.
fn read_sides(document: &Document, start: usize) -> (Span, Vec<Span>) {
    let (mut lines, mut is_base) = (Vec::new(), false);
    for line in document.lines.spans_in(start..document.text.len()).skip(1) {
        match document.slice(&line).get(..7) {
            Some(">>>>>>>") => return (start..line.end, lines),
            Some("|||||||") => is_base = true,
            Some("=======") => is_base = false,
            _ if is_base => {}
            _ => lines.push(line),
        }
    }
    (start..start, Vec::new())
}

/// Keeps every line, except a repeated one and a row that another replaces.
fn merge_rows(index: &Handoff, lines: &[Span]) -> Vec<Span> {
    let row = |line: &Span| index.entries.iter().find(|row| row.line.span == *line);
    let is_stamp = |column: &str| matches!(column, "status" | "updated");
    let subject = |row: &IndexEntry| {
        let cells = row.cells.iter().filter(|(column, _)| !is_stamp(column));
        cells.map(|(_, cell)| cell.value.clone()).collect_vec()
    };
    // Of two rows with one time, the one that has moved on from "open" or "in progress" is later.
    let recency = |row: &IndexEntry| {
        let value = |column| row.cell(column).map_or("", |cell| cell.value.as_str());
        let time = value("updated").parse::<Timestamp>().ok();
        let has_moved_on = !matches!(value("status"), "open" | "in_progress");
        (time, value("updated").to_owned(), has_moved_on, row.line.span.start)
    };
    let is_replaced = |own: &IndexEntry| {
        lines
            .iter()
            .filter_map(row)
            .any(|other| subject(other) == subject(own) && recency(other) > recency(own))
    };
    let is_stream_row = |row: &&IndexEntry| row.path.as_ref().is_some_and(RepoPath::is_markdown);
    let kept =
        lines.iter().filter(|line| !row(line).filter(is_stream_row).is_some_and(is_replaced));
    kept.unique_by(|line| index.main_document().slice(line)).cloned().collect()
}

/// Keeps the line that names the newest unfinished handoff, or else the first.
fn choose_target(pointer: Entry, lines: &[Span]) -> Vec<Span> {
    let (document, folder) = (pointer.main_document(), pointer.path().parent());
    let target = |line: &&Span| {
        let path = pointer::resolve(
            document.slice(line).trim_matches([' ', '`']),
            &pointer.base_folder,
            &folder,
        );
        let entry = pointer.workspace.entry_for(&path?)?;
        Some((!entry.is_finished(), entry.written_order()))
    };
    Vec::from_iter(lines.iter().rev().max_by_key(target).cloned())
}

#[cfg(test)]
mod tests {
    use crate::testing::Sandbox;

    #[test]
    fn only_a_whole_conflict_outside_an_example_is_reported() {
        let conflict = format!(
            "{} HEAD\n1. Ship.\n{}\n1. Wait.\n{} other\n",
            "<".repeat(7),
            "=".repeat(7),
            ">".repeat(7)
        );
        for (text, count) in [
            (format!("# Plan\n\n{conflict}"), 1),
            (conflict.replace('\n', "\r\n"), 1),
            (format!("```sh\nmake\n{conflict}```\n"), 1),
            (format!("It looked like this:\n\n```\n{conflict}```\n"), 0),
            ("Plan\n=======\n".to_owned(), 0),
        ] {
            let repo = Sandbox::new();
            repo.write("HANDOFF.md", &text);
            assert_eq!(repo.finding_summaries("conflict-marker").len(), count, "{text}");
        }
    }
}

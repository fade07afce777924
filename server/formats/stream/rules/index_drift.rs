//! Reports an index that disagrees with the stream files or with the pointer.

use super::{add_row_fix, status_location, suggest};
use crate::{
    edit::Splice,
    formats::stream::{
        NAME, index,
        status::Status,
        streams::{Streams, row_status},
    },
    model::{Finding, HandoffKind, IndexEntry, Level, Safety},
    rules::{Rule, RuleContext, RuleInput, insert},
    workspace::Entry,
};

pub static RULE: Rule = Rule {
    name: "index-drift",
    level: Level::Warning,
    input: RuleInput::Workspace,
    summary: "INDEX.md disagrees with the stream files or with the CURRENT pointer.",
    explanation: "\
The next worker finds streams through `INDEX.md`. A row is reported if its stream file is missing,
if its status differs from that file's, or if it is a duplicate. The current stream is reported if
it has no row. A finished stream without a row is reported at the info level.

**Fix:** the editor offers to add, remove or update the row, or to update the stream's status.",
    check,
};

fn check(context: &RuleContext) -> Vec<Finding> {
    let (file, streams) = (context.handoff, Streams(context.handoff.workspace));
    let is_beside = |entry: Entry| entry.path().parent() == file.path().parent();
    let mut streams_and_pointers = streams.all().chain(streams.pointers().map(|(file, _)| file));
    match file.kind {
        HandoffKind::Pointer if file.format == NAME => Vec::from_iter(check_pointer(file, streams)),
        // An index with no stream or pointer in its folder may belong to another tool.
        HandoffKind::Index if streams_and_pointers.any(is_beside) => {
            let rows = file.entries.iter().filter_map(|row| check_row(file, row, streams));
            let unlisted = streams.all().filter(|it| streams.index_missing(*it) == Some(file));
            let closed = unlisted.filter(|stream| !streams.is_open(stream));
            rows.chain(closed.map(|stream| closed_stream_finding(file, stream))).collect()
        }
        _ => Vec::new(),
    }
}

fn with_row_fix(mut finding: Finding, index: Entry, stream: Entry) -> Finding {
    let title = format!("Add {} to the index", stream.path().file_name());
    finding.fixes.extend(add_row_fix(title, index, stream));
    finding
}

fn check_pointer(pointer: Entry, streams: Streams) -> Option<Finding> {
    let listed = pointer.handoff().entries.first()?;
    let stream = streams.resolve(listed).filter(|stream| streams.row(stream.path()).is_none())?;
    let path = stream.path();
    let finding = RULE.finding(&listed.raw_path.location, path.as_str());
    let Some(index) = streams.index_of(path) else {
        let problem = format!("There is no INDEX.md in the folder of `{path}`");
        let advice = "Run `handoff take-over` to create the index";
        return Some(finding.with_message(problem, advice).with_action("take-over"));
    };
    let problem = format!("{} does not list `{path}`", index.path());
    let finding =
        finding.with_message(problem, "Add it to the index, unless this pointer is stale");
    Some(with_row_fix(finding, index, stream))
}

fn closed_stream_finding(index: Entry, stream: Entry) -> Finding {
    let finding = RULE.finding(&index.title_location(), stream.path().as_str());
    let finding = finding.with_message(format!("`{}` is not indexed", stream.path()), "Add a row");
    with_row_fix(finding.with_level(Level::Info), index, stream)
}

fn check_row(index: Entry, row: &IndexEntry, streams: Streams) -> Option<Finding> {
    let (written, workspace) = (&row.raw_path.value, index.workspace);
    let mut later_rows = index.entries.iter().filter(|it| it.line.span.start > row.line.span.start);
    let is_repeated = later_rows.any(|later| later.path == row.path);
    let (problem, advice) = match &row.path {
        None => ("is outside the repository", "Remove the row"),
        _ if is_repeated => ("is listed twice", "Remove one row"),
        Some(path)
            if workspace.entry_for(path).is_none() && !workspace.repo.work_tree.exists(path) =>
        {
            ("is in the index, but does not exist", "Restore the file, or remove its row")
        }
        Some(_) => return check_status(row, streams.resolve(row)?),
    };
    let finding = RULE.finding(&row.raw_path.location, written);
    let finding = finding.with_message(format!("`{written}` {problem}"), advice);
    let splice = index::remove_row(index.main_document(), row);
    Some(finding.with_fix("Remove the row", Safety::Suggested, splice))
}

fn check_status(row: &IndexEntry, stream: Entry) -> Option<Finding> {
    let own = Status::from_handoff(&stream)?;
    let (cell, listed) = (row.cell("status")?, row_status(row));
    if listed == Some(own) {
        return None;
    }
    let file_name = stream.path().file_name();
    let problem =
        format!("The status is `{}` in the index, but `{own}` in {file_name}", cell.value);
    let splice = Splice::replace(cell.location.span.clone(), own.name());
    let mut finding = RULE
        .finding(&cell.location, &row.raw_path.value)
        .with_message(problem, "Use the same status in both files")
        .with_related(status_location(stream), "the file's status")
        .with_fix(format!("Mark the index row as {own}"), Safety::Suggested, splice);
    if let Some(listed) = listed {
        let splice = insert::set_field(&stream, "status", listed.name());
        finding.fixes.push(suggest(format!("Mark the file as {listed}"), stream, splice));
    }
    Some(finding)
}

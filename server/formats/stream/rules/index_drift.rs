use super::super::{
    NAME, index,
    status::Status,
    streams::{Streams, listed_status, new_row},
};
use crate::{
    edit::Splice,
    model::{Finding, Fix, Kind, Level, Listed, Safety},
    rules::{Context, Needs, Rule, insertion},
    workspace::Entry,
};

pub static RULE: Rule = Rule {
    name: "index-drift",
    level: Level::Warning,
    needs: Needs::Workspace,
    summary: "The index of streams disagrees with the files or the pointer.",
    explanation: "\
The next worker reads `INDEX.md` and not the folder. It drifts when a row names a missing file,
gives another status than the file does, or is repeated, and when the stream that `CURRENT`
names has no row. A finished stream without a row is info.

**Fix:** the editor offers each way to reconcile them.",
    check,
};

fn check(context: &Context) -> Vec<Finding> {
    let (register, streams) = (context.handoff, Streams(context.handoff.workspace));
    match register.kind {
        Kind::Pointer if register.format == NAME => {
            unlisted_current(register, streams).into_iter().collect()
        }
        Kind::Index => {
            let is_near = |entry: Entry| entry.path().folder() == register.path().folder();
            if !streams.all().any(is_near)
                && !streams.pointers().any(|(pointer, _)| is_near(pointer))
            {
                return Vec::new();
            }
            let rows = register.listed.iter().filter_map(|row| drifted(register, row, streams));
            rows.chain(unlisted_closed(register, streams)).collect()
        }
        _ => Vec::new(),
    }
}

fn adding(index: Entry, stream: Entry) -> Option<Fix> {
    let splices = vec![new_row(index.first(), &stream)?];
    Some(Fix::new(
        format!("Add {} to the index", stream.path().file_name()),
        Safety::Suggested,
        index.path(),
        splices,
    ))
}

fn unlisted_current(pointer: Entry, streams: Streams) -> Option<Finding> {
    let listed = pointer.handoff().listed.first()?;
    let stream = streams.stream(listed).filter(|stream| streams.row(stream.path()).is_none())?;
    let finding = RULE.finding(&listed.written.place, stream.path().as_str());
    let Some(index) = streams.index_of(stream.path()) else {
        let problem = format!("There is no INDEX.md beside `{}`", stream.path());
        return Some(
            finding.saying(problem, "`handoff take-over` offers to write it").acting("take-over"),
        );
    };
    let mut finding = finding.saying(
        format!("{} does not list `{}`", index.path(), stream.path()),
        "Add its row, unless this pointer is stale",
    );
    finding.fixes.extend(adding(index, stream));
    Some(finding)
}

fn unlisted_closed(index: Entry, streams: Streams) -> Vec<Finding> {
    let is_left_out = |stream: &Entry| {
        streams.index_of(stream.path()) == Some(index)
            && streams.row(stream.path()).is_none()
            && streams.current() != Some(*stream)
    };
    let closed =
        streams.all().filter(is_left_out).filter(|stream| streams.status(stream).is_closed());
    let finding = |stream: Entry| {
        let finding = RULE.finding(&index.headline(), stream.path().as_str()).at_level(Level::Info);
        Finding {
            fixes: adding(index, stream).into_iter().collect(),
            ..finding.saying(format!("`{}` has no row", stream.path()), "Add one")
        }
    };
    closed.map(finding).collect()
}

fn drifted(index: Entry, row: &Listed, streams: Streams) -> Option<Finding> {
    let written = &row.written.value;
    let removal = |problem: String, advice: &str| {
        let finding = RULE.finding(&row.written.place, written).saying(problem, advice);
        Some(finding.fixed_by(
            "Remove the row",
            Safety::Suggested,
            index::remove(index.first(), row),
        ))
    };
    let Some(path) = &row.path else {
        return removal(format!("`{written}` is outside the repository"), "Remove the row");
    };
    if index
        .listed
        .iter()
        .any(|later| later.path == row.path && later.line.span.start > row.line.span.start)
    {
        return removal(format!("`{written}` has a later row too"), "Keep one");
    }
    if index.workspace.owner(path).is_none() && !index.workspace.repo.work_tree.exists(path) {
        return removal(
            format!("`{written}` is listed, and does not exist"),
            "Restore the file, or remove the row",
        );
    }
    let stream = streams.stream(row)?;
    let (own, cell, listed) = (Status::of(&stream)?, row.cell("status")?, listed_status(row));
    if listed == Some(own) {
        return None;
    }
    let mut finding = RULE
        .finding(&cell.place, written)
        .saying(
            format!("The index says `{}`, and {} says `{own}`", cell.value, path.file_name()),
            "Make them agree",
        )
        .related_to(super::status_place(stream), "the file's status")
        .fixed_by(
            format!("Make the index say {own}"),
            Safety::Suggested,
            Splice::replace(cell.place.span.clone(), own.name()),
        );
    finding.fixes.extend(listed.map(|listed| {
        let splices = vec![insertion::set_field(&stream, "status", listed.name())];
        Fix::new(format!("Make the file say {listed}"), Safety::Suggested, stream.path(), splices)
    }));
    Some(finding)
}

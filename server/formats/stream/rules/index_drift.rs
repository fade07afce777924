use crate::{
    edit::Splice,
    formats::stream::{
        NAME, index,
        status::Status,
        streams::{Streams, add_index_row, row_status},
    },
    model::{Finding, Fix, HandoffKind, IndexEntry, Level, Safety},
    rules::{Rule, RuleContext, RuleInput, insert},
    workspace::Entry,
};

pub static RULE: Rule = Rule {
    name: "index-drift",
    level: Level::Warning,
    input: RuleInput::Workspace,
    summary: "The index of streams disagrees with the files or the pointer.",
    explanation: "\
The next worker reads `INDEX.md` and not the folder. It drifts when a row names a missing file,
gives another status than the file does, or is repeated, and when the stream that `CURRENT`
names has no row. A finished stream without a row is info.

**Fix:** the editor offers each way to reconcile them.",
    check,
};

fn check(context: &RuleContext) -> Vec<Finding> {
    let (register, streams) = (context.handoff, Streams(context.handoff.workspace));
    match register.kind {
        HandoffKind::Pointer if register.format == NAME => {
            check_current_listed(register, streams).into_iter().collect()
        }
        HandoffKind::Index => {
            let is_near = |entry: Entry| entry.path().parent() == register.path().parent();
            if !streams.all().any(is_near)
                && !streams.pointers().any(|(pointer, _)| is_near(pointer))
            {
                return Vec::new();
            }
            let rows = register.entries.iter().filter_map(|row| check_row(register, row, streams));
            rows.chain(check_closed_listed(register, streams)).collect()
        }
        _ => Vec::new(),
    }
}

fn add_row_fix(index: Entry, stream: Entry) -> Option<Fix> {
    let splices = vec![add_index_row(index.main_document(), &stream)?];
    Some(Fix::new(
        format!("Add {} to the index", stream.path().file_name()),
        Safety::Suggested,
        index.path(),
        splices,
    ))
}

fn check_current_listed(pointer: Entry, streams: Streams) -> Option<Finding> {
    let listed = pointer.handoff().entries.first()?;
    let stream = streams.resolve(listed).filter(|stream| streams.row(stream.path()).is_none())?;
    let finding = RULE.finding(&listed.raw_path.location, stream.path().as_str());
    let Some(index) = streams.index_of(stream.path()) else {
        let problem = format!("There is no INDEX.md beside `{}`", stream.path());
        return Some(
            finding
                .with_message(problem, "`handoff take-over` offers to write it")
                .with_action("take-over"),
        );
    };
    let mut finding = finding.with_message(
        format!("{} does not list `{}`", index.path(), stream.path()),
        "Add its row, unless this pointer is stale",
    );
    finding.fixes.extend(add_row_fix(index, stream));
    Some(finding)
}

fn check_closed_listed(index: Entry, streams: Streams) -> Vec<Finding> {
    let is_left_out = |stream: &Entry| {
        streams.index_of(stream.path()) == Some(index)
            && streams.row(stream.path()).is_none()
            && streams.current() != Some(*stream)
    };
    let closed =
        streams.all().filter(is_left_out).filter(|stream| streams.status(stream).is_closed());
    let finding = |stream: Entry| {
        let finding =
            RULE.finding(&index.title_location(), stream.path().as_str()).with_level(Level::Info);
        Finding {
            fixes: add_row_fix(index, stream).into_iter().collect(),
            ..finding.with_message(format!("`{}` has no row", stream.path()), "Add one")
        }
    };
    closed.map(finding).collect()
}

fn check_row(index: Entry, row: &IndexEntry, streams: Streams) -> Option<Finding> {
    let written = &row.raw_path.value;
    let removal = |problem: String, advice: &str| {
        let finding = RULE.finding(&row.raw_path.location, written).with_message(problem, advice);
        Some(finding.with_fix(
            "Remove the row",
            Safety::Suggested,
            index::remove_row(index.main_document(), row),
        ))
    };
    let Some(path) = &row.path else {
        return removal(format!("`{written}` is outside the repository"), "Remove the row");
    };
    if index
        .entries
        .iter()
        .any(|later| later.path == row.path && later.line.span.start > row.line.span.start)
    {
        return removal(format!("`{written}` has a later row too"), "Keep one");
    }
    if index.workspace.entry_for(path).is_none() && !index.workspace.repo.work_tree.exists(path) {
        return removal(
            format!("`{written}` is listed, and does not exist"),
            "Restore the file, or remove the row",
        );
    }
    let stream = streams.resolve(row)?;
    let (own, cell, listed) =
        (Status::from_handoff(&stream)?, row.cell("status")?, row_status(row));
    if listed == Some(own) {
        return None;
    }
    let mut finding = RULE
        .finding(&cell.location, written)
        .with_message(
            format!("The index says `{}`, and {} says `{own}`", cell.value, path.file_name()),
            "Make them agree",
        )
        .with_related(super::status_location(stream), "the file's status")
        .with_fix(
            format!("Make the index say {own}"),
            Safety::Suggested,
            Splice::replace(cell.location.span.clone(), own.name()),
        );
    finding.fixes.extend(listed.map(|listed| {
        let splices = vec![insert::set_field(&stream, "status", listed.name())];
        Fix::new(format!("Make the file say {listed}"), Safety::Suggested, stream.path(), splices)
    }));
    Some(finding)
}

//! Reports an unfinished stream that is marked as an orphan or is missing from the index.

use super::{add_row_fix, set_status_fix, status_location};
use crate::{
    formats::stream::{
        status::Status,
        streams::{Streams, is_stream},
    },
    model::{Finding, Level},
    rules::{Rule, RuleContext, RuleInput},
};

pub static RULE: Rule = Rule {
    name: "orphan-stream",
    level: Level::Info,
    input: RuleInput::Workspace,
    summary: "An unfinished stream is marked as an orphan, or is missing from the index.",
    explanation: "\
The next worker is unlikely to find a stream that is missing from both `CURRENT` and `INDEX.md`, or
to resume a stream whose status is `orphan`.

**Fix:** the editor offers to add the stream to the index, or to mark it paused or superseded.
`handoff take-over` also offers to merge it into the active stream.",
    check: |context| check(context).into_iter().collect(),
};

fn check(context: &RuleContext) -> Option<Finding> {
    let (stream, streams) = (context.handoff, Streams(context.handoff.workspace));
    if !is_stream(&stream) || stream.is_archived() || !streams.is_open(&stream) {
        return None;
    }
    let mut finding = RULE.finding(&status_location(stream), stream.path().as_str());
    if let Some(index) = streams.index_missing(stream) {
        finding.fixes.push(add_row_fix("Add the stream to the index", index, stream)?);
        let problem = format!("This stream is unfinished, and {} does not list it", index.path());
        return Some(finding.with_message(problem, "Add a row for the stream"));
    }
    if streams.status(&stream) != Status::Orphan {
        return None;
    }
    finding.fixes.extend([Status::Paused, Status::Superseded].map(|it| set_status_fix(stream, it)));
    Some(finding.with_message(
        "This stream is unfinished, but its status `orphan` says that nobody is working on it",
        "Pause it, supersede it, or merge it into the active stream",
    ))
}

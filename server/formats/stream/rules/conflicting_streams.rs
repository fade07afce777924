//! Reports two streams, or two pointers, that disagree about which stream is active.

use super::{set_status_fix, status_location};
use crate::{
    edit::Splice,
    formats::stream::{NAME, status::Status, streams::Streams},
    model::{Finding, HandoffKind, Level, Safety},
    rules::{Rule, RuleContext, RuleInput},
    workspace::Entry,
};

pub static RULE: Rule = Rule {
    name: "conflicting-streams",
    level: Level::Warning,
    input: RuleInput::Workspace,
    summary: "Two streams, or two CURRENT files, disagree about which stream is active.",
    explanation: "\
A stream that is `in_progress` must be the one that `CURRENT` names, unless the two were
written on different branches. If there are several pointer
files, the first of `.trellis/handoffs/CURRENT`, `docs/handoffs/CURRENT` and `CURRENT` takes
precedence, and any other that names a different stream is reported.

**Fix:** the editor offers to pause this stream, or to make it current and pause the other.",
    check: |context| check(context).into_iter().collect(),
};

fn check(context: &RuleContext) -> Option<Finding> {
    let (entry, streams) = (context.handoff, Streams(context.handoff.workspace));
    match entry.kind {
        HandoffKind::Pointer if entry.format == NAME => check_pointer(entry, streams),
        HandoffKind::Regular if entry.format == NAME => check_stream(entry, streams),
        _ => None,
    }
}

fn check_pointer(pointer: Entry, streams: Streams) -> Option<Finding> {
    let (first, theirs) = streams.pointers().next()?;
    let ours = pointer.handoff().entries.first()?;
    let (first, target) = (first.path(), &theirs.raw_path);
    let problem = format!("{first} overrides this pointer, and names `{}`", target.value);
    let clear = Splice::replace(0..pointer.main_document().text.len(), "");
    let finding = RULE
        .finding(&ours.raw_path.location, &ours.raw_path.value)
        .with_message(problem, "Delete one of the two pointers")
        .with_related(target.location.clone(), "the pointer that takes precedence")
        .with_fix("Clear this pointer", Safety::Suggested, clear);
    (ours.path != theirs.path).then_some(finding)
}

fn check_stream(stream: Entry, streams: Streams) -> Option<Finding> {
    let (current, status) = (streams.current(), streams.status(&stream));
    if status != Status::InProgress || stream.is_archived() || current == Some(stream) {
        return None;
    }
    let other = current.or_else(|| streams.others_in_progress(stream).next())?;
    // Streams of different branches ran side by side, and only a merge has brought them together.
    if stream
        .branch
        .as_ref()
        .zip(other.branch.as_ref())
        .is_some_and(|(ours, theirs)| ours != theirs)
    {
        return None;
    }
    let conflict = if current.is_some() { "is the current stream" } else { "is also in progress" };
    let problem = format!("This stream is in progress, and `{}` {conflict}", other.path());
    let mut finding = RULE
        .finding(&status_location(stream), stream.path().as_str())
        .with_message(problem, "Pause one of the two streams")
        .with_related(status_location(other), "the other stream");
    finding.fixes.push(set_status_fix(stream, Status::Paused));
    if let Some((pointer, listed)) = streams.pointers().next() {
        let mut fix = set_status_fix(other, Status::Paused);
        if !streams.is_open(&other) {
            fix.edits.clear();
        }
        let splice = Splice::replace(listed.raw_path.location.span.clone(), stream.path().as_str());
        fix.edits.push((pointer.path().clone(), vec![splice]));
        fix.title = "Make this the current stream".to_owned();
        finding.fixes.push(fix);
    }
    Some(finding)
}

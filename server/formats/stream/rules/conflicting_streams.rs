use super::{
    super::{NAME, status::Status, streams::Streams},
    marking, status_place,
};
use crate::{
    edit::Splice,
    model::{Finding, Kind, Level, Safety},
    rules::{Context, Needs, Rule},
    workspace::Entry,
};

pub static RULE: Rule = Rule {
    name: "conflicting-streams",
    level: Level::Warning,
    needs: Needs::Workspace,
    summary: "Two streams, or two pointers, each claim to be the active one.",
    explanation:
        "\
A stream that is `in_progress` has to be the one that `CURRENT` names. Where there are several
pointers, the first of `.trellis/handoffs/CURRENT`, `docs/handoffs/CURRENT` and `CURRENT` counts,
and one that names another stream is reported.

**Fix:** the editor offers to pause this stream, or to make it the current one and pause the other.",
    check: |context| check(context).into_iter().collect(),
};

fn check(context: &Context) -> Option<Finding> {
    let (entry, streams) = (context.handoff, Streams(context.handoff.workspace));
    match entry.kind {
        Kind::Pointer if entry.format == NAME => second_pointer(entry, streams),
        Kind::Regular if entry.format == NAME => second_stream(entry, streams),
        _ => None,
    }
}

fn second_pointer(pointer: Entry, streams: Streams) -> Option<Finding> {
    let ((first, theirs), ours) = (streams.pointers().next()?, pointer.handoff().listed.first()?);
    let problem = format!(
        "{} counts before this pointer, and names `{}`",
        first.path(),
        theirs.written.value
    );
    let finding = RULE
        .finding(&ours.written.place, &ours.written.value)
        .saying(problem, "Delete one of the two pointers");
    let finding = finding.related_to(theirs.written.place.clone(), "the pointer that counts");
    (ours.path != theirs.path).then(|| {
        finding.fixed_by(
            "Clear this pointer",
            Safety::Suggested,
            Splice::replace(0..pointer.first().text.len(), ""),
        )
    })
}

fn second_stream(stream: Entry, streams: Streams) -> Option<Finding> {
    if streams.status(&stream) != Status::InProgress
        || stream.is_archived()
        || streams.current() == Some(stream)
    {
        return None;
    }
    let other = streams.current().or_else(|| streams.rivals(stream).next())?;
    let role = if streams.current().is_some() { "is the current stream" } else { "is too" };
    let mut finding = RULE
        .finding(&status_place(stream), stream.path().as_str())
        .saying(
            format!("This stream is in progress, and `{}` {role}", other.path()),
            "Pause one of them",
        )
        .related_to(status_place(other), "the other stream");
    finding.fixes.push(marking(stream, Status::Paused));
    if let Some((pointer, listed)) = streams.pointers().next() {
        let mut fix = marking(other, Status::Paused);
        fix.edits.retain(|_| !streams.status(&other).is_closed());
        fix.edits.push((
            pointer.path().clone(),
            vec![Splice::replace(listed.written.place.span.clone(), stream.path().as_str())],
        ));
        fix.title = "Make this the current stream".to_owned();
        finding.fixes.push(fix);
    }
    Some(finding)
}

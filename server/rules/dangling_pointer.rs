use super::{Context, Needs, Rule};
use crate::{
    edit::Splice,
    model::{Finding, Kind, Level, Listed, Safety, Standing},
    workspace::Entry,
};

pub static RULE: Rule = Rule {
    name: "dangling-pointer",
    level: Level::Error,
    needs: Needs::Workspace,
    summary: "A pointer names a handoff that cannot be resumed.",
    explanation: "\
A stream's `CURRENT` and wai's `.pending-resume` say where to resume. It is an error when the
file that one names is missing or outside the repository, and a warning when that stream is done
or superseded. A blank pointer names nothing, and is fine.

**Fix:** the editor offers to point at each handoff that is live, or to clear the pointer.",
    check: |context| check(context).into_iter().collect(),
};

fn check(context: &Context) -> Option<Finding> {
    let pointer = context.handoff;
    let listed = pointer
        .handoff()
        .listed
        .first()
        .filter(|_| pointer.kind == Kind::Pointer && !pointer.is_archived())?;
    let (level, problem) = fault(pointer, listed)?;
    let written = &listed.written;
    let mut finding = RULE
        .finding(&written.place, &written.value)
        .at_level(level)
        .saying(problem, "Name the handoff to resume, or delete the pointer");
    let home = pointer.path().folder();
    let is_candidate = |other: &Entry| {
        other.format == pointer.format
            && other.path().is_under(&home)
            && other.standing != Standing::Closed
            && other.is_live(false)
    };
    for candidate in pointer.workspace.entries().filter(is_candidate) {
        let splice = Splice::replace(
            written.place.span.clone(),
            candidate.path().relative_to(&pointer.base),
        );
        finding = finding.fixed_by(
            format!("Point at {}", candidate.path().file_name()),
            Safety::Suggested,
            splice,
        );
    }
    Some(finding.fixed_by(
        "Clear the pointer",
        Safety::Suggested,
        Splice::replace(0..pointer.first().text.len(), ""),
    ))
}

fn fault(pointer: Entry, listed: &Listed) -> Option<(Level, String)> {
    let written = &listed.written.value;
    let Some(path) = &listed.path else {
        return Some((Level::Error, format!("`{written}` is outside the repository")));
    };
    match pointer.workspace.owner(path) {
        Some(target) if target.standing == Standing::Closed => Some((
            Level::Warning,
            format!(
                "The pointer names `{written}`, which is {}",
                target.field("status")?.bare_value()
            ),
        )),
        None if !pointer.workspace.repo.work_tree.is_file(path) => {
            Some((Level::Error, format!("The pointer names `{written}`, which does not exist")))
        }
        _ => None,
    }
}

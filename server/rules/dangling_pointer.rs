use super::{Rule, RuleContext, RuleInput};
use crate::{
    edit::Splice,
    model::{DeclaredStatus, Finding, HandoffKind, IndexEntry, Level, Safety},
    workspace::Entry,
};

pub static RULE: Rule = Rule {
    name: "dangling-pointer",
    level: Level::Error,
    input: RuleInput::Workspace,
    summary: "A pointer names a handoff that cannot be resumed.",
    explanation: "\
A stream's `CURRENT` and wai's `.pending-resume` say where to resume. It is an error when the
file that one names is missing or outside the repository, and a warning when that stream is done
or superseded. A blank pointer names nothing, and is fine.

**Fix:** the editor offers to point at each handoff that is live, or to clear the pointer.",
    check: |context| check(context).into_iter().collect(),
};

fn check(context: &RuleContext) -> Option<Finding> {
    let pointer = context.handoff;
    let listed = pointer
        .handoff()
        .entries
        .first()
        .filter(|_| pointer.kind == HandoffKind::Pointer && !pointer.is_archived())?;
    let (level, problem) = find_problem(pointer, listed)?;
    let written = &listed.raw_path;
    let mut finding = RULE
        .finding(&written.location, &written.value)
        .with_level(level)
        .with_message(problem, "Name the handoff to resume, or delete the pointer");
    let home = pointer.path().parent();
    let is_candidate = |other: &Entry| {
        other.format == pointer.format
            && other.path().is_under(&home)
            && other.status != DeclaredStatus::Closed
            && other.is_live(false)
    };
    for candidate in pointer.workspace.entries().filter(is_candidate) {
        let splice = Splice::replace(
            written.location.span.clone(),
            candidate.path().relative_to(&pointer.base_folder),
        );
        finding = finding.with_fix(
            format!("Point at {}", candidate.path().file_name()),
            Safety::Suggested,
            splice,
        );
    }
    Some(finding.with_fix(
        "Clear the pointer",
        Safety::Suggested,
        Splice::replace(0..pointer.main_document().text.len(), ""),
    ))
}

fn find_problem(pointer: Entry, listed: &IndexEntry) -> Option<(Level, String)> {
    let written = &listed.raw_path.value;
    let Some(path) = &listed.path else {
        return Some((Level::Error, format!("`{written}` is outside the repository")));
    };
    match pointer.workspace.entry_for(path) {
        Some(target) if target.status == DeclaredStatus::Closed => Some((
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

//! Reports a pointer file that names a missing or closed handoff.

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
    summary: "A pointer file names a handoff that cannot be resumed.",
    explanation: "\
A pointer file, such as `CURRENT` or `.pending-resume`, names the handoff to resume. The finding is
an error if the named handoff is missing or outside the repository, and a warning if that handoff is
done or superseded. An empty pointer file is valid.

**Fix:** the editor offers to name a handoff that can be resumed, or to empty the pointer file.",
    check: |context| check(context).into_iter().collect(),
};

fn check(context: &RuleContext) -> Option<Finding> {
    let pointer = context.handoff;
    if pointer.kind != HandoffKind::Pointer || pointer.is_archived() {
        return None;
    }
    let entry = pointer.handoff().entries.first()?;
    let (level, problem) = find_problem(pointer, entry)?;
    let location = &entry.raw_path.location;
    let advice = "Write the path of the handoff to resume, or delete this file";
    let finding = RULE.finding(location, &entry.raw_path.value).with_level(level);
    let mut finding = finding.with_message(problem, advice);
    let folder = pointer.path().parent();
    let is_candidate = |other: &Entry| {
        other.format == pointer.format
            && other.path().is_under(&folder)
            && other.status != DeclaredStatus::Closed
            && other.is_live(false)
    };
    for candidate in pointer.workspace.entries().filter(is_candidate) {
        let title = format!("Point at {}", candidate.path().file_name());
        let path = candidate.path().relative_to(&pointer.base_folder);
        let splice = Splice::replace(location.span.clone(), path);
        finding = finding.with_fix(title, Safety::Suggested, splice);
    }
    let clear = Splice::replace(0..pointer.main_document().text.len(), "");
    Some(finding.with_fix("Clear the pointer", Safety::Suggested, clear))
}

fn find_problem(pointer: Entry, entry: &IndexEntry) -> Option<(Level, String)> {
    let raw_path = &entry.raw_path.value;
    let Some(path) = &entry.path else {
        return Some((Level::Error, format!("The path `{raw_path}` is outside the repository")));
    };
    match pointer.workspace.entry_for(path) {
        Some(target) if target.status == DeclaredStatus::Closed => {
            let status = target.field("status")?.bare_value();
            Some((Level::Warning, format!("The pointer names `{raw_path}`, which is {status}")))
        }
        Some(target) if target.is_declared_finished() => {
            Some((Level::Warning, format!("The pointer names `{raw_path}`, which is finished")))
        }
        None if !pointer.workspace.repo.work_tree.is_file(path) => {
            Some((Level::Error, format!("The pointer names `{raw_path}`, which does not exist")))
        }
        _ => None,
    }
}

//! Writes the hover text for a link, a mention, an id or a step.

use std::sync::Arc;

use super::{
    cursor::{Cursor, CursorTarget},
    definition::ranked_occurrences,
    preview::{preview_file, preview_handoff},
    steps,
};
use crate::{
    actions::briefing::Assessment,
    code::SymbolRef,
    evidence::{self, Absence, Presence},
    model::Mention,
    repo::{CancelToken, Occurrence},
    rules::staleness,
    text::{
        Span,
        markup::{code_block, code_span, escape},
        path::RepoPath,
        phrase::{join_list, pluralize},
    },
    workspace::{Destination, Entry},
};

const MAX_FILES: usize = 3;

/// Returns the span that the hover describes, and the hover's Markdown. `assess` is called only if
/// the cursor is on an open step.
pub fn hover(
    cursor: Cursor,
    assess: impl FnOnce() -> Option<Arc<Assessment>>,
    cancel: &CancelToken,
) -> Option<(Span, String)> {
    describe_target(cursor, cancel)
        .or_else(|| describe_step(cursor, &*is_on_open_step(cursor).then(assess)??))
}

/// Shows where the new name of a reported mention is defined, which its finding does not say.
pub fn hover_replacement(cursor: Cursor, cancel: &CancelToken) -> Option<(Span, String)> {
    let CursorTarget::Mention(mention) = cursor.target()? else { return None };
    let handoff = cursor.handoff;
    let evidence = evidence::gather(handoff.workspace, &[handoff], cancel);
    let Presence::Stale { gone, .. } = evidence.presence(&handoff, mention) else { return None };
    let name = &gone.renamed.as_ref().filter(|_| mention.target.is_name())?.to;
    let occurrences = handoff.workspace.repo.work_tree.occurrences(name);
    let (best, others) = occurrences.split_first()?;
    Some((mention.location.span.clone(), describe_occurrences(name, best, others)))
}

/// Gives the evidence for the step at the cursor, if there is any.
fn describe_step(cursor: Cursor, assessment: &Assessment) -> Option<(Span, String)> {
    let step = steps::step_at(assessment, cursor.document, &(cursor.offset..cursor.offset))?;
    (!step.signals.is_empty()).then(|| (step.item.location.span.clone(), steps::describe(step)))
}

fn is_on_open_step(cursor: Cursor) -> bool {
    steps::touches_open_step(cursor.handoff, cursor.document, &(cursor.offset..cursor.offset))
}

fn describe_target(cursor: Cursor, cancel: &CancelToken) -> Option<(Span, String)> {
    let workspace = cursor.handoff.workspace;
    let (location, text) = match cursor.target()? {
        CursorTarget::Link(at, Destination::Handoff(other)) => (at, preview_handoff(other, cancel)),
        CursorTarget::Link(at, Destination::File(file)) => (at, preview_file(workspace, &file)),
        CursorTarget::Link(_, Destination::Missing) => return None,
        CursorTarget::Anchor(at, anchor) => {
            (at, format!("{}: {}", code_span(&anchor.id.value), escape(&anchor.title)))
        }
        CursorTarget::Mention(mention) => {
            (mention.location.clone(), describe_mention(cursor.handoff, mention, cancel)?)
        }
    };
    Some((location.span, text))
}

/// Returns whether `hover` has to search the history at this cursor, which can take seconds.
pub fn hover_searches_history(cursor: Cursor, cancel: &CancelToken) -> bool {
    match cursor.target() {
        Some(CursorTarget::Link(_, Destination::Handoff(_))) => true,
        Some(CursorTarget::Mention(it)) => !is_name_in_code(cursor.handoff, &it.target, cancel),
        Some(_) => false,
        None => is_on_open_step(cursor),
    }
}

fn is_name_in_code(handoff: Entry, target: &SymbolRef, cancel: &CancelToken) -> bool {
    let work_tree = &handoff.workspace.repo.work_tree;
    target.is_name() && work_tree.contains_name(target.text(), cancel).unwrap_or(false)
}

fn describe_mention(handoff: Entry, mention: &Mention, cancel: &CancelToken) -> Option<String> {
    let (repo, target) = (&handoff.workspace.repo, &mention.target);
    if is_name_in_code(handoff, target, cancel) {
        return describe_location(handoff, mention);
    }
    let evidence = evidence::gather(handoff.workspace, &[handoff], cancel);
    let name = code_span(target.text());
    let removal = match evidence.presence(&handoff, mention) {
        Presence::Unknown => return None,
        Presence::Present { .. } => return describe_location(handoff, mention),
        Presence::Stale { gone, .. } => &gone.removal,
        Presence::Gone(removal) | Presence::Never(Absence { old_removal: Some(removal), .. }) => {
            removal
        }
        Presence::Never(_) => {
            let similar = repo.work_tree.near_match(target);
            let hint = similar.map(|similar| format!(" Did you mean {}?", code_span(&similar)));
            return Some(format!("{name} is not in the repository.{}", hint.unwrap_or_default()));
        }
    };
    let from = target.is_name().then(|| format!(" from {}", list_files(removal.files.iter())));
    let commit = escape(&staleness::describe_removal(removal));
    let mut text = format!("{name} is gone: {commit} removed it{}.", from.unwrap_or_default());
    if let Ok(Some(renamed)) = repo.find_rename(target, removal, cancel) {
        text += &format!("\n\nIt is now {}.", code_span(&renamed.to));
    }
    Some(text)
}

/// Describes where a name or a path is. For `path:line`, it shows the current text of that line.
fn describe_location(handoff: Entry, mention: &Mention) -> Option<String> {
    let work_tree = &handoff.workspace.repo.work_tree;
    if let Some(number) = mention.line.as_ref().map(|line| line.value)
        && let Some(file) = work_tree.unique_file(mention.target.text())
    {
        let text = work_tree.text(&file)?;
        let Some(line) = text.lines().nth(number.saturating_sub(1)) else {
            let length = pluralize(text.lines().count(), "line");
            return Some(format!("{} has only {length}.", code_span(file.as_str())));
        };
        let location = code_span(&format!("{file}:{number}"));
        return Some(format!("{location} now reads:\n\n{}", code_block(&file.extension(), line)));
    }
    let files: Vec<_> = match &mention.target {
        SymbolRef::Name(name) => match &ranked_occurrences(handoff, mention)[..] {
            [] => work_tree.modules_named(name).collect(),
            [best, others @ ..] => return Some(describe_occurrences(name, best, others)),
        },
        SymbolRef::Path(partial) => work_tree.files_at(partial).collect(),
    };
    (!files.is_empty()).then(|| format!("In the repository: {}", list_files(files.into_iter())))
}

fn describe_occurrences(name: &str, best: &Occurrence, others: &[Occurrence]) -> String {
    let relation = if best.is_definition { "defined in" } else { "in" };
    let location = code_span(&format!("{}:{}", best.path, best.line));
    let line = code_block(&best.path.extension(), &best.text);
    let mut text = format!("{} is {relation} {location}\n\n{line}", code_span(name));
    if !others.is_empty() {
        text += &format!("\n\nAlso in {}.", list_files(others.iter().map(|other| &other.path)));
    }
    text
}

fn list_files<'a>(files: impl ExactSizeIterator<Item = &'a RepoPath>) -> String {
    let more = (files.len() > MAX_FILES).then(|| pluralize(files.len() - MAX_FILES, "more file"));
    join_list(files.take(MAX_FILES).map(|file| code_span(file.as_str())).chain(more), "and")
}

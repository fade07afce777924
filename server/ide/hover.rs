//! What the editor shows under the pointer.

use super::{
    occurrences::ranked_occurrences,
    preview::{preview_file, preview_handoff},
    targets::{CursorTarget, target_at},
};
use crate::{
    code::SymbolRef,
    evidence::{self, Absence, Presence},
    model::Mention,
    repo::{CancelToken, Removal},
    rules::staleness,
    text::{
        Span,
        markup::{code_block, code_span, escape},
        path::RepoPath,
        phrase::{join_list, pluralize},
    },
    workspace::{Destination, Entry, Workspace},
};

const MAX_FILES: usize = 3;

/// The span that it is about, and Markdown.
pub fn hover(
    workspace: &Workspace,
    path: &RepoPath,
    offset: usize,
    cancel: &CancelToken,
) -> Option<(Span, String)> {
    match target_at(workspace, path, offset)? {
        CursorTarget::Link(location, Destination::Handoff(other)) => {
            Some((location.span, preview_handoff(other, cancel)))
        }
        CursorTarget::Link(location, Destination::File(file)) => {
            let unread = workspace.unreadable().iter().find(|unread| unread.path == file);
            let why = unread.map_or(String::new(), |unread| {
                format!(" could not be read: {}", escape(&unread.reason))
            });
            let opening =
                preview_file(workspace, &file).map_or(String::new(), |text| format!("\n\n{text}"));
            Some((location.span, code_span(file.as_str()) + &why + &opening))
        }
        CursorTarget::Link(_, Destination::Missing) => None,
        CursorTarget::Anchor(_, location, anchor) => Some((
            location.span,
            format!("{}: {}", code_span(&anchor.id.value), escape(&anchor.title)),
        )),
        CursorTarget::Mention(handoff, mention) => {
            Some((mention.location.span.clone(), describe_mention(handoff, mention, cancel)?))
        }
    }
}

/// Returns whether `hover` has to search the history at this offset, which can take seconds.
pub fn hover_searches_history(
    workspace: &Workspace,
    path: &RepoPath,
    offset: usize,
    cancel: &CancelToken,
) -> bool {
    match target_at(workspace, path, offset) {
        Some(CursorTarget::Link(_, Destination::Handoff(_))) => true,
        Some(CursorTarget::Mention(_, mention)) => {
            !is_name_in_code(workspace, &mention.target, cancel)
        }
        _ => false,
    }
}

fn is_name_in_code(workspace: &Workspace, target: &SymbolRef, cancel: &CancelToken) -> bool {
    target.is_name()
        && workspace.repo.work_tree.contains_name(target.text(), &[], cancel).unwrap_or(false)
}

fn describe_mention(handoff: Entry, mention: &Mention, cancel: &CancelToken) -> Option<String> {
    let (workspace, target) = (handoff.workspace, &mention.target);
    if is_name_in_code(workspace, target, cancel) {
        return describe_location(handoff, mention);
    }
    match evidence::gather(workspace, &[handoff], cancel).presence(&handoff, mention) {
        Presence::Present { .. } => describe_location(handoff, mention),
        Presence::Stale { gone, .. } => {
            Some(describe_removal(workspace, target, &gone.removal, cancel))
        }
        Presence::Gone(removal) | Presence::Never(Absence { old_removal: Some(removal), .. }) => {
            Some(describe_removal(workspace, target, removal, cancel))
        }
        Presence::Never(_) => {
            let near = workspace
                .repo
                .work_tree
                .near_match(target)
                .map_or(String::new(), |near| format!(" Did you mean {}?", code_span(&near)));
            Some(format!("{} is not in the repository.{near}", code_span(target.text())))
        }
        Presence::Unknown => None,
    }
}

fn list_files<'a>(files: impl ExactSizeIterator<Item = &'a RepoPath>) -> String {
    let more = (files.len() > MAX_FILES).then(|| pluralize(files.len() - MAX_FILES, "more file"));
    join_list(files.take(MAX_FILES).map(|file| code_span(file.as_str())).chain(more), "and")
}

fn describe_location(handoff: Entry, mention: &Mention) -> Option<String> {
    let work_tree = &handoff.workspace.repo.work_tree;
    if let Some((line, file)) =
        mention.line.as_ref().zip(work_tree.unique_file(mention.target.text()))
    {
        let text = work_tree.text(&file)?;
        return Some(match text.lines().nth(line.value.saturating_sub(1)) {
            Some(now) => format!(
                "{} is now\n\n{}",
                code_span(&format!("{file}:{}", line.value)),
                code_block(&file.extension(), now)
            ),
            None => format!(
                "{} has only {}.",
                code_span(file.as_str()),
                pluralize(text.lines().count(), "line")
            ),
        });
    }
    let files: Vec<_> = match &mention.target {
        SymbolRef::Name(name) => match &ranked_occurrences(work_tree, &handoff, mention)[..] {
            [] => work_tree.modules_named(name).collect(),
            [best, others @ ..] => {
                let (verb, location) = (
                    if best.is_definition { "defined in" } else { "in" },
                    format!("{}:{}", best.path, best.line),
                );
                let line = code_block(&best.path.extension(), &best.text);
                let also = if others.is_empty() {
                    String::new()
                } else {
                    format!("\n\nAlso in {}.", list_files(others.iter().map(|o| &o.path)))
                };
                return Some(format!(
                    "{} is {verb} {}\n\n{line}{also}",
                    code_span(name),
                    code_span(&location)
                ));
            }
        },
        SymbolRef::Path(partial) => work_tree.files_at(partial).collect(),
    };
    (!files.is_empty()).then(|| format!("In the repository: {}", list_files(files.into_iter())))
}

fn describe_removal(
    workspace: &Workspace,
    target: &SymbolRef,
    removal: &Removal,
    cancel: &CancelToken,
) -> String {
    let from = if matches!(target, SymbolRef::Name(_)) {
        format!(" from {}", list_files(removal.files.iter()))
    } else {
        String::new()
    };
    let text = format!(
        "{} is gone: {} removed it{from}.",
        code_span(target.text()),
        escape(&staleness::describe_removal(removal))
    );
    match workspace.repo.find_rename(target, removal, cancel) {
        Ok(Some(renamed)) => format!("{text}\n\nIt is now {}.", code_span(&renamed.to)),
        _ => text,
    }
}

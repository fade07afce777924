//! Completes the names and paths in the repository.

use std::collections::BTreeSet;

use super::{Completion, CompletionKind, Cursor};
use crate::text::{Span, word::is_word_char};

/// The most names or paths in one list. The editor asks again as the user types more.
const MAX_COMPLETIONS: usize = 100;

pub fn complete(cursor: Cursor) -> Vec<Completion> {
    let name = cursor.prefix_span(is_word_char);
    let path = cursor.prefix_span(|c| is_word_char(c) || "./-@+".contains(c));
    let mut completions = Vec::new();
    if !name.is_empty() && !cursor.document.slice(&path).contains('/') {
        let vocabulary = cursor.handoff.workspace.repo.work_tree.vocabulary();
        for found in vocabulary.search(cursor.document.slice(&name), MAX_COMPLETIONS) {
            completions.push(Completion::new(CompletionKind::Name, &name, found));
        }
    }
    completions.extend(complete_paths(cursor, &path));
    completions
}

/// Completes a path from the root, one component at a time. Then offers the files whose name, or a
/// later part of whose path, starts with the typed text.
pub fn complete_paths(cursor: Cursor, span: &Span) -> Vec<Completion> {
    let typed = cursor.document.slice(span);
    let after_slash = format!("/{typed}");
    let (mut from_root, mut nested) = (BTreeSet::new(), Vec::new());
    for file in cursor.handoff.workspace.repo.work_tree.listing.files.iter() {
        let path = file.path.as_str();
        let name_start = file.path.file_name().get(..typed.len());
        if let Some(rest) = path.strip_prefix(typed) {
            from_root.insert(rest.find('/').map_or(path, |end| &path[..=typed.len() + end]));
        } else if name_start.is_some_and(|it| it.eq_ignore_ascii_case(typed))
            || path.contains(&after_slash)
        {
            nested.push(path);
        }
    }
    let completions = from_root.into_iter().chain(nested).take(MAX_COMPLETIONS).map(|path| {
        let kind = if path.ends_with('/') { CompletionKind::Folder } else { CompletionKind::Path };
        Completion::new(kind, span, path)
    });
    completions.collect()
}

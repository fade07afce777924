//! Completes the names and paths of the repository.

use std::collections::BTreeSet;

use super::{Completion, CompletionKind, Cursor};
use crate::text::{Span, word::is_word_char};

/// The list is asked for again as more is typed.
const MAX_COMPLETIONS: usize = 100;

pub fn complete(cursor: &Cursor) -> Vec<Completion> {
    let path = cursor.prefix_span(|c| is_word_char(c) || "./-@+".contains(c));
    let names = if cursor.document.slice(&path).contains('/') {
        Vec::new()
    } else {
        complete_names(cursor)
    };
    names.into_iter().chain(complete_paths(cursor, &path)).collect()
}

fn complete_names(cursor: &Cursor) -> Vec<Completion> {
    let span = cursor.prefix_span(is_word_char);
    let typed = cursor.document.slice(&span);
    let all = (!typed.is_empty()).then(|| cursor.handoff.workspace.repo.work_tree.vocabulary());
    let fitting = all.into_iter().flat_map(|all| all.search(typed, MAX_COMPLETIONS));
    fitting.map(|name| Completion::new(CompletionKind::Name, &span, name)).collect()
}

/// The next folder or file from the root, and then the files whose names start so.
pub fn complete_paths(cursor: &Cursor, span: &Span) -> Vec<Completion> {
    let typed = cursor.document.slice(span);
    let inside = format!("/{typed}");
    let (mut next, mut deeper) = (BTreeSet::new(), Vec::new());
    for path in
        cursor.handoff.workspace.repo.work_tree.listing.files.iter().map(|file| file.path.as_str())
    {
        let name =
            &path.as_bytes()[path.bytes().rposition(|it| it == b'/').map_or(0, |at| at + 1)..];
        let starts_so =
            name.get(..typed.len()).is_some_and(|it| it.eq_ignore_ascii_case(typed.as_bytes()));
        match path.strip_prefix(typed) {
            Some(rest) => {
                next.insert(rest.find('/').map_or(path, |end| &path[..=typed.len() + end]));
            }
            None if starts_so || path.contains(&inside) => deeper.push(path),
            None => {}
        }
    }
    let completion = |path: &str| {
        Completion::new(
            if path.ends_with('/') { CompletionKind::Folder } else { CompletionKind::Path },
            span,
            path,
        )
    };
    next.into_iter().chain(deeper).take(MAX_COMPLETIONS).map(completion).collect()
}

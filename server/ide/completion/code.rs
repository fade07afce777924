//! Completes the names and paths of the repository.

use std::collections::BTreeSet;

use super::{Completion, CompletionKind, Cursor};
use crate::text::{Span, word::is_word_char};

/// The list is asked for again as more is typed.
const SHOWN: usize = 100;

pub fn names_and_paths(cursor: &Cursor) -> Vec<Completion> {
    let path = cursor.run_of(|c| is_word_char(c) || "./-@+".contains(c));
    let names = if cursor.document.slice(&path).contains('/') { Vec::new() } else { names(cursor) };
    names.into_iter().chain(paths(cursor, &path)).collect()
}

/// Where `typed` is in `text`, whatever the case.
fn find(text: &str, typed: &str) -> Option<usize> {
    text.as_bytes()
        .windows(typed.len().max(1))
        .position(|it| it.eq_ignore_ascii_case(typed.as_bytes()))
}

/// Those that start with what is typed, and then those that hold it.
fn names(cursor: &Cursor) -> Vec<Completion> {
    let span = cursor.run_of(is_word_char);
    let typed = cursor.document.slice(&span);
    let all =
        (!typed.is_empty()).then(|| cursor.handoff.workspace.repo.work_tree.vocabulary()).flatten();
    let fitting = all.into_iter().flatten().filter_map(|name| {
        Some((find(name, typed)? > 0, !name.starts_with(typed), name.len(), &**name))
    });
    let mut fitting: Vec<_> = fitting.collect();
    if fitting.len() > SHOWN {
        fitting.select_nth_unstable(SHOWN);
        fitting.truncate(SHOWN);
    }
    fitting.sort_unstable();
    fitting
        .into_iter()
        .map(|(.., name)| Completion::new(CompletionKind::Name, &span, name))
        .collect()
}

/// The next folder or file from the root, and then the files whose names start so.
pub fn paths(cursor: &Cursor, span: &Span) -> Vec<Completion> {
    let typed = cursor.document.slice(span);
    let (mut next, mut deeper) = (BTreeSet::new(), Vec::new());
    for path in
        cursor.handoff.workspace.repo.work_tree.listing.files.iter().map(|file| file.path.as_str())
    {
        let last = path.rfind('/').map_or(0, |slash| slash + 1);
        match path.strip_prefix(typed) {
            Some(rest) => {
                next.insert(rest.find('/').map_or(path, |end| &path[..=typed.len() + end]));
            }
            None if find(&path[last..], typed) == Some(0)
                || path.contains(&format!("/{typed}")) =>
            {
                deeper.push(path)
            }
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
    next.into_iter().chain(deeper).take(SHOWN).map(completion).collect()
}

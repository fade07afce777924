//! Parses a pointer file, whose only line names a handoff.

use std::sync::Arc;

use crate::{
    model::{Document, Handoff, HandoffKind, IndexEntry},
    text::{path::RepoPath, regex},
};

/// Parses a pointer whose path is relative to `base`. A blank pointer has no entries.
pub fn parse(format: &'static str, document: Arc<Document>, base: &RepoPath) -> Handoff {
    let written = regex!(r"[^\s`\u{feff}](?:[^\r\n]*[^\s`])?").find(&document.text);
    let entry = written.map(|written| IndexEntry {
        raw_path: document.spanned(written.range()),
        path: resolve(written.as_str(), base, &document.path.parent()),
        line: document.location(document.lines.span_at(written.start())),
        cells: Vec::new(),
    });
    let empty = Handoff::new(format, HandoffKind::Pointer, document);
    Handoff { entries: entry.into_iter().collect(), base_folder: base.clone(), ..empty }
}

/// Resolves `written` against `base`, or against `own_folder` if it is a bare file name. Returns
/// `None` for a path that is absolute or leaves the repository.
pub fn resolve(written: &str, base: &RepoPath, own_folder: &RepoPath) -> Option<RepoPath> {
    let is_absolute = written.starts_with(['/', '\\', '~']) || written.get(1..2) == Some(":");
    let is_bare_name = !written.trim_start_matches("./").contains(['/', '\\']);
    let folder = if is_bare_name { own_folder } else { base };
    if is_absolute { None } else { folder.join(written) }
}

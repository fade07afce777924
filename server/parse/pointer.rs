//! A file whose one line names a handoff.

use std::sync::Arc;

use crate::{
    model::{Document, Handoff, HandoffKind, IndexEntry, Spanned},
    text::{path::RepoPath, regex},
};

/// `base` is the folder that its path starts from. A blank pointer names nothing.
pub fn parse(format: &'static str, document: Arc<Document>, base: &RepoPath) -> Handoff {
    let written = regex!(r"[^\s`\u{feff}](?:[^\r\n]*[^\s`])?").find(&document.text);
    let listed = written.map(|written| IndexEntry {
        raw_path: Spanned {
            value: written.as_str().to_owned(),
            location: document.location(written.range()),
        },
        path: resolve(written.as_str(), base, &document.path.parent()),
        line: document.location(document.lines.span_at(written.start())),
        cells: Vec::new(),
    });
    Handoff {
        entries: listed.into_iter().collect(),
        base_folder: base.clone(),
        ..Handoff::new(format, HandoffKind::Pointer, document)
    }
}

/// A bare name is from the folder of the file that holds it.
pub fn resolve(written: &str, base: &RepoPath, own_folder: &RepoPath) -> Option<RepoPath> {
    let is_absolute = written.starts_with(['/', '\\', '~']) || written.get(1..2) == Some(":");
    let is_local = !written.trim_start_matches("./").contains(['/', '\\']);
    if is_local { own_folder } else { base }.join(written).filter(|_| !is_absolute)
}

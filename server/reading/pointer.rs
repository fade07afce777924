//! A file whose one line names a handoff.

use std::sync::Arc;

use crate::{
    model::{Document, Handoff, Kind, Listed, Stated},
    text::{path::RepoPath, regex},
};

/// `base` is the folder that its path starts from. A blank pointer names nothing.
pub fn read(format: &'static str, document: Arc<Document>, base: &RepoPath) -> Handoff {
    let written = regex!(r"[^\s`\u{feff}](?:[^\r\n]*[^\s`])?").find(&document.text);
    let listed = written.map(|written| Listed {
        written: Stated {
            value: written.as_str().to_owned(),
            place: document.place(written.range()),
        },
        path: resolve(written.as_str(), base, &document.path.folder()),
        line: document.place(document.lines.around(written.start())),
        cells: Vec::new(),
    });
    Handoff {
        listed: listed.into_iter().collect(),
        base: base.clone(),
        ..Handoff::bare(format, Kind::Pointer, document)
    }
}

/// A bare name is from the folder of the file that holds it.
pub fn resolve(written: &str, base: &RepoPath, own_folder: &RepoPath) -> Option<RepoPath> {
    let is_absolute = written.starts_with(['/', '\\', '~']) || written.get(1..2) == Some(":");
    let is_local = !written.trim_start_matches("./").contains(['/', '\\']);
    if is_local { own_folder } else { base }.join(written).filter(|_| !is_absolute)
}

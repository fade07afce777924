//! The files that a copy of `git status` shows as changed.

use crate::{
    model::Document,
    text::{markdown::BlockKind, path::RepoPath, regex},
};

/// Of a path, with or without its status in front. `None` for a file that was being deleted.
pub fn parse_status_line(line: &str) -> Option<RepoPath> {
    let bare =
        regex!(r"^\s*(?:[MARU]{1,2}|\?\?|modified:|new file:)\s+(?:.* -> )?").replace(line, "");
    let is_deletion = regex!(r"^\s*[MAR]?D\s").is_match(line);
    RepoPath::default().join(bare.trim().trim_matches('"')).filter(|_| !is_deletion)
}

/// A list of what a commit changed looks much the same, and has a tab or one space after each letter.
pub fn find_paths(document: &Document) -> Vec<RepoPath> {
    let status =
        regex!(r#"^(?:(?:[ MA]M|[MA] |\?\?) |\s*(?:modified|new file): +)(?:[^\s"]+|"[^"]+")\s*$"#);
    let fences =
        document.outline.blocks.iter().filter(|it| matches!(it.kind, BlockKind::Fence { .. }));
    let lines = fences.flat_map(|fence| document.slice(&fence.span).lines());
    lines.filter(|line| status.is_match(line)).filter_map(parse_status_line).collect()
}

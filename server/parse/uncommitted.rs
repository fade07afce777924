//! Finds the changed files in `git status` output that a handoff quotes.

use crate::{
    model::Document,
    text::{markdown::BlockKind, path::RepoPath, regex},
};

/// Parses a path that may have a git status in front of it. Returns `None` for a deleted file.
pub fn parse_status_line(line: &str) -> Option<RepoPath> {
    let bare =
        regex!(r"^\s*(?:[MARU]{1,2}|\?\?|modified:|new file:)\s+(?:.* -> )?").replace(line, "");
    let is_deletion = regex!(r"^\s*[MAR]?D\s").is_match(line);
    if is_deletion { None } else { RepoPath::default().join(bare.trim().trim_matches('"')) }
}

/// Returns the modified and new files that code blocks list. A list of a commit's changes looks
/// similar, but has a tab or a single space after each letter, and does not match.
pub fn find_paths(document: &Document) -> Vec<RepoPath> {
    let status =
        regex!(r#"^(?:(?:[ MA]M|[MA] |\?\?) |\s*(?:modified|new file): +)(?:[^\s"]+|"[^"]+")\s*$"#);
    let blocks = document.outline.blocks.iter();
    let fences = blocks.filter(|block| matches!(block.kind, BlockKind::Fence { .. }));
    let lines = fences.flat_map(|fence| document.slice(&fence.span).lines());
    lines.filter(|line| status.is_match(line)).filter_map(parse_status_line).collect()
}

//! Finds the changed files in `git status` output that a handoff quotes.

use crate::{
    model::Document,
    text::{markdown::BlockKind, path::RepoPath, regex},
};

/// Parses a path that may have a git status in front of it. Returns `None` for a deleted file.
pub fn parse_status_line(line: &str) -> Option<RepoPath> {
    let status = regex!(
        r"^\s*(?:[MARUCT]{1,2}|\?\?|(?:modified|new file|renamed|copied|typechange|both [a-z]+):)\s+"
    );
    let is_deletion = regex!(r"^\s*(?:[MARCTD]?D|(?:both )?deleted:)\s").is_match(line);
    let paths = status.replace(line, "");
    let bare = paths.rsplit(" -> ").next()?;
    if is_deletion { None } else { RepoPath::default().join(bare.trim().trim_matches('"')) }
}

/// Returns the modified and new files in `git status` output in code blocks. A list of a commit's
/// files is not matched, because it has a tab or a single space after each status letter.
pub fn find_paths(document: &Document) -> Vec<RepoPath> {
    let status =
        regex!(r#"^(?:(?:[ MA]M|[MA] |\?\?) |\s*(?:modified|new file): +)(?:[^\s"]+|"[^"]+")\s*$"#);
    let blocks = document.outline.blocks.iter();
    let fences = blocks.filter(|block| matches!(block.kind, BlockKind::CodeBlock { .. }));
    let lines = fences.flat_map(|fence| document.slice(&fence.span).lines());
    lines.filter(|line| status.is_match(line)).filter_map(parse_status_line).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_status_is_never_part_of_the_path() {
        for line in [
            "b.rs",
            " M b.rs",
            "T  b.rs",
            "R  a.rs -> b.rs",
            "renamed:  a.rs -> b.rs",
            "both modified: b.rs",
        ] {
            assert_eq!(parse_status_line(line), Some(RepoPath::new("b.rs")), "{line}");
        }
        for line in [" D b.rs", "DD b.rs", "deleted:    b.rs"] {
            assert_eq!(parse_status_line(line), None, "{line}");
        }
    }
}

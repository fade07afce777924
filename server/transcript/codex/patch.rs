//! Reads the patches with which Codex edits files.

const HEADERS: [&str; 4] =
    ["*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: "];

/// Returns the paths that a patch adds, changes, moves or deletes.
pub fn patched_files(patch: &str) -> impl Iterator<Item = &str> {
    patch
        .lines()
        .filter_map(|line| HEADERS.iter().find_map(|it| line.strip_prefix(it)))
        .map(str::trim)
}

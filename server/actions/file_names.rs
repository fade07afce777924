//! Chooses the names of new files.

use itertools::Itertools;

use crate::{
    model::HandoffKind,
    text::{path::RepoPath, secret::redact},
    workspace::{Entry, Workspace},
};

const MAX_SLUG_BYTES: usize = 60;

/// Joins the first words in lower case with hyphens. Letters of any script are kept.
pub fn slugify(text: &str, max_words: usize) -> Option<String> {
    let lower = redact(text).to_lowercase().replace(['\'', '’'], "");
    let mut words =
        lower.split(|c: char| !c.is_alphanumeric()).filter(|it| !it.is_empty()).collect_vec();
    if words.len() > max_words {
        words.retain(|it| !matches!(*it, "a" | "an" | "the" | "of" | "to" | "for" | "and" | "in"));
    }
    let slug = words.iter().take(max_words).join("-");
    let slug = slug[..slug.floor_char_boundary(MAX_SLUG_BYTES)].trim_end_matches('-');
    (!slug.is_empty()).then(|| slug.to_owned())
}

/// How `unique_path` numbers files that have the same stem.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Numbering {
    /// The name is unique in its folder.
    PerFolder,
    /// The name is unique in the repository, so that a link by file name is unambiguous.
    RepoWide,
    /// For a folder shared with the wai tool, which overwrites `STEM.EXT` and takes the name that
    /// sorts last as the latest. Numbers therefore start at `_2`, and `_9_10` follows `_9`.
    Lexicographic,
}

/// Returns `STEM.EXT`, or `STEM_N.EXT` with a higher number than any handoff in the folder has.
pub fn unique_path(
    workspace: &Workspace,
    folder: &RepoPath,
    stem: &str,
    extension: &str,
    numbering: Numbering,
) -> RepoPath {
    let path = |number: u32| {
        let counter = match number {
            1 => String::new(),
            10.. if numbering == Numbering::Lexicographic => format!("_9_{number}"),
            _ => format!("_{number}"),
        };
        folder.child(&format!("{stem}{counter}.{extension}"))
    };
    let is_taken = |path: &RepoPath| {
        let has_row = |index: Entry| index.kind == HandoffKind::Index && index.has_entry(path);
        workspace.repo.work_tree.exists(path)
            || (numbering == Numbering::RepoWide && workspace.has_handoff_named(path.file_name()))
            || workspace.pointers_and_indexes().any(has_row)
    };
    let siblings = workspace.entries().filter(|other| other.path().parent() == *folder);
    let numbers = siblings.filter_map(|other| parse_number(other.path().file_stem(), stem));
    let first = numbers.max().map_or(1, |last| last + 1);
    let lowest = if numbering == Numbering::Lexicographic { 2 } else { 1 };
    (first.max(lowest)..).map(path).find(|path| !is_taken(path)).unwrap_or_default()
}

/// Returns N for `STEM_N`, and N + 1 for `STEM-N`, because `STEM-1` and `STEM_2` both come second.
fn parse_number(file_stem: &str, stem: &str) -> Option<u32> {
    let suffix = file_stem.strip_prefix(stem)?;
    let number = u32::from(suffix.strip_prefix(['_', '-'])?.parse::<u16>().ok()?);
    Some(if suffix.starts_with('-') { number + 1 } else { number })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_title_gives_a_valid_file_name() {
        for (title, expected) in [
            ("Fix the cache of the store for good", Some("fix-cache-store-good")),
            ("../a|b \"c\"\nd", Some("a-b-c-d")),
            ("Кэш: токены", Some("кэш-токены")),
            ("🙂 / 🙂", None),
        ] {
            assert_eq!(slugify(title, 4).as_deref(), expected);
        }
        assert_eq!(slugify(&"語".repeat(99), 4).unwrap().len(), 60);
    }
}

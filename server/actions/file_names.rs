//! Names for new files.

use crate::{
    model::HandoffKind,
    text::{path::RepoPath, secret::redact},
    workspace::{Entry, Workspace},
};

const MAX_SLUG_BYTES: usize = 60;

/// The first words in lower case, with hyphens. Letters of any script are kept.
pub fn slugify(text: &str, words: usize) -> Option<String> {
    let lower = redact(text).to_lowercase().replace(['\'', '’'], "");
    let all: Vec<_> =
        lower.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let is_telling = |word: &&str| {
        all.len() <= words
            || !matches!(*word, "a" | "an" | "the" | "of" | "to" | "for" | "and" | "in")
    };
    let slug = all.iter().copied().filter(is_telling).take(words).collect::<Vec<_>>().join("-");
    Some(slug[..slug.floor_char_boundary(MAX_SLUG_BYTES)].trim_end_matches('-').to_owned())
        .filter(|slug| !slug.is_empty())
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Numbering {
    PerFolder,
    /// No handoff elsewhere has the name either, so that a bare link is exact.
    RepoWide,
    /// For a folder that is shared with wai. It overwrites the name without a number, so counting
    /// starts at `_2`. It takes the greatest name as the latest, so `_9` is followed by `_9_10`.
    Lexicographic,
}

/// `STEM.EXT`, or `STEM_2.EXT` and so on: after every name of that stem that the folder has.
pub fn unique_path(
    workspace: &Workspace,
    folder: &RepoPath,
    stem: &str,
    extension: &str,
    counting: Numbering,
) -> RepoPath {
    let path = |number: u32| {
        let counter = match number {
            1 => String::new(),
            10.. if counting == Numbering::Lexicographic => format!("_9_{number}"),
            _ => format!("_{number}"),
        };
        RepoPath::new(format!("{folder}/{stem}{counter}.{extension}").trim_start_matches('/'))
    };
    let is_taken = |path: &RepoPath| {
        let has_row = |index: Entry| index.kind == HandoffKind::Index && index.has_entry(path);
        let has_namesake =
            counting == Numbering::RepoWide && workspace.has_handoff_named(path.file_name());
        workspace.repo.work_tree.exists(path)
            || has_namesake
            || workspace.pointers_and_indexes().any(has_row)
    };
    let siblings = workspace
        .entries()
        .map(|entry| entry.handoff().path())
        .filter(|other| other.parent() == *folder);
    let counter = |other: &RepoPath| match other.file_stem().strip_prefix(stem)?.split_at_checked(1)
    {
        Some(("_", number)) => number.parse::<u16>().ok().map(u32::from),
        Some(("-", number)) => number.parse::<u16>().ok().map(|number| u32::from(number) + 1),
        _ => None,
    };
    let first = siblings.filter_map(counter).max().map_or(1, |last| last + 1);
    let lowest = if counting == Numbering::Lexicographic { 2 } else { 1 };
    (first.max(lowest)..).map(path).find(|path| !is_taken(path)).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_title_gives_a_sound_name() {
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

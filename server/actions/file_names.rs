//! Chooses the names of new files.

use anyhow::Result;
use itertools::Itertools;

use crate::{
    model::HandoffKind,
    repo::Repo,
    text::{path::RepoPath, secret::redact},
    workspace::{ARCHIVE_FOLDER, Entry, Workspace},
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
    let is_cut = words.len() > max_words;
    words.truncate(max_words);
    while is_cut && words.len() > 1 && words.last().is_some_and(|last| is_connective(last)) {
        words.pop();
    }
    let slug = words.join("-");
    let slug = slug[..slug.floor_char_boundary(MAX_SLUG_BYTES)].trim_end_matches('-');
    (!slug.is_empty()).then(|| slug.to_owned())
}

/// Returns whether a word only leads on to the words after it.
fn is_connective(word: &str) -> bool {
    let words = "about above across after against as at be before behind below between but by during \
        each every from her his how if into is are it its my no not on once onto or our over per \
        since so than that their them then these they this those through under unless until upon \
        using via was we were what when where whether which while who why with within without your";
    words.split(' ').contains(&word)
}

/// Returns the branch as a part of a file name, unless it is the trunk. It keeps apart the files
/// that workers on different branches write.
pub fn branch_slug(repo: &Repo) -> Option<String> {
    slugify(repo.feature_branch()?, usize::MAX)
}

/// Returns the name for this branch's own copy of a file that has one fixed name, if writing to the
/// file itself would conflict with another branch's version of it. That is to be expected if the
/// file describes unfinished work that another worktree has too, and `is_new_work` replaces it.
pub fn branch_variant(
    workspace: &Workspace,
    path: &RepoPath,
    is_new_work: bool,
) -> Result<Option<RepoPath>> {
    let repo = &workspace.repo;
    let Some(slug) = branch_slug(repo).filter(|slug| !path.file_stem().ends_with(slug)) else {
        return Ok(None);
    };
    let extension = path.file_name().rsplit('.').next().unwrap_or_default();
    let variant = path.parent().child(&format!("{}-{slug}.{extension}", path.file_stem()));
    let log = repo.file_log(path, "")?;
    let is_changed_here = repo.is_uncommitted(path)
        || log.first().is_some_and(|revision| repo.is_only_on_this_branch(revision.commit.id));
    let is_shared = is_new_work
        && !repo.other_worktrees().is_empty()
        && workspace.entry_for(path).is_some_and(|it| !it.is_finished());
    let is_needed = repo.work_tree.exists(&variant)
        || !is_changed_here
            && !repo.work_tree.is_hidden_from_git(path)
            && (is_shared || repo.is_changed_elsewhere(path)?);
    Ok(is_needed.then_some(variant))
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
/// The name is not in use in the archive, in another worktree or on another branch either.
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
            || workspace.repo.exists_elsewhere(path)
            || workspace
                .repo
                .work_tree
                .exists(&folder.child(ARCHIVE_FOLDER).child(path.file_name()))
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

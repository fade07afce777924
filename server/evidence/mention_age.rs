//! Follows mentions back through the versions of a file, to learn how many of them had each mention.

use std::{borrow::Cow, cell::OnceCell, hash::BuildHasher};

use anyhow::Result;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::{
    model::{Document, Mention},
    text::word::contains_word,
};

/// What an older version of a handoff must contain to count as having the same mention.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum MatchBy {
    Text,
    /// The text and the line number of a `path:line`, so that an updated number is a new mention.
    LineNumber,
}

/// Returns, for each mention, how many of `versions` in a row have it. They are ordered newest first,
/// and only two are held at a time, because a log may have hundreds of large versions.
pub fn count_versions(
    document: &Document,
    mentions: &[&Mention],
    mut versions: impl Iterator<Item = Result<String>>,
    by: MatchBy,
) -> Result<Vec<usize>> {
    let mut ages = vec![0; mentions.len()];
    // The mentions that every version so far has, each with its line in the oldest of them.
    let lines =
        mentions.iter().map(|it| Cow::from(document.line_at(it.location.span.start).trim()));
    let mut followed = lines.enumerate().collect_vec();
    let mut newer = VersionText::new(document.text.clone());
    while !followed.is_empty()
        && let Some(text) = versions.next()
    {
        let older = VersionText::new(text?);
        let changed = newer.changed_lines(&older);
        let mut edited_lines = FxHashMap::default();
        followed.retain_mut(|(index, line)| {
            let mention = mentions[*index];
            if by == MatchBy::LineNumber && is_renumbered(document, mention, &newer, &older) {
                return false;
            }
            if changed.contains(&**line) && !older.has_line(line) {
                let word = traced_text(document, mention, by);
                let edited = edited_lines
                    .entry(word)
                    .or_insert_with(|| older.find_edited_line(&newer, word));
                let Some(edited) = edited else { return false };
                *line = (*edited).to_owned().into();
            }
            ages[*index] += 1;
            true
        });
        newer = older;
    }
    Ok(ages)
}

struct VersionText {
    content: String,
    line_hashes: OnceCell<FxHashSet<u64>>,
}

fn trimmed_lines(text: &str) -> impl Iterator<Item = &str> {
    text.split(['\n', '\r']).map(str::trim)
}

impl VersionText {
    fn new(content: String) -> Self {
        Self { content, line_hashes: OnceCell::new() }
    }

    fn has_line(&self, line: &str) -> bool {
        let hash = |line: &str| FxBuildHasher.hash_one(line);
        self.line_hashes
            .get_or_init(|| trimmed_lines(&self.content).map(hash).collect())
            .contains(&hash(line))
    }

    /// Returns the lines between the start and the end that `other` shares. It has all other lines.
    fn changed_lines(&self, other: &Self) -> FxHashSet<&str> {
        let (ours, theirs) = (self.content.as_bytes(), other.content.as_bytes());
        let shared_start = ours.iter().zip(theirs).take_while(|(a, b)| a == b).count();
        let backwards = ours[shared_start..].iter().rev().zip(theirs[shared_start..].iter().rev());
        let end = ours.len() - backwards.take_while(|(a, b)| a == b).count();
        let start = memchr::memrchr(b'\n', &ours[..shared_start]).map_or(0, |at| at + 1);
        let end = memchr::memchr(b'\n', &ours[end..]).map_or(ours.len(), |at| end + at);
        trimmed_lines(&self.content[start..end]).collect()
    }

    /// Finds a line that contains `word` and that `newer` no longer has.
    fn find_edited_line(&self, newer: &Self, word: &str) -> Option<&str> {
        // Most versions lack the word, and this is much faster than searching each line.
        memchr::memmem::find(self.content.as_bytes(), word.as_bytes())?;
        trimmed_lines(&self.content).find(|line| contains_word(line, word) && !newer.has_line(line))
    }
}

/// Returns the text that an older version must contain for it to have the same mention.
fn traced_text<'d>(document: &'d Document, mention: &Mention, by: MatchBy) -> &'d str {
    let span = &mention.location.span;
    match (&mention.line, by) {
        (Some(number), MatchBy::LineNumber) => &document.text[span.start..number.location.span.end],
        _ => document.slice(span),
    }
}

/// Returns whether the number of a `path:line` differs between two versions. An updated number may
/// equal another citation's old number, so the citations of a path are matched by their order.
fn is_renumbered(
    file: &Document,
    citation: &Mention,
    new: &VersionText,
    old: &VersionText,
) -> bool {
    let span = &citation.location.span;
    let numbers = |text| cited_line_numbers(text, file.slice(span));
    let (new, old) = (numbers(&new.content), numbers(&old.content));
    let position = numbers(&file.text[..span.start]).len();
    new.len() == old.len() && new.get(position) != old.get(position)
}

fn cited_line_numbers<'t>(text: &'t str, path: &str) -> Vec<&'t str> {
    let after_path = text.split(path).skip(1);
    let cited = after_path.filter_map(|rest| rest.strip_prefix(':').or(rest.strip_prefix("#L")));
    cited.filter_map(|rest| rest.split(|c: char| !c.is_ascii_digit()).next()).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded_config;

    proptest! {
        #![proptest_config(seeded_config(500))]

        #[test]
        fn every_line_outside_the_changed_ones_is_in_the_other_version(
            ours in "[aé\n\r ]{0,12}",
            theirs in "[aè\n\r ]{0,12}",
        ) {
            let [ours, theirs] = [ours, theirs].map(VersionText::new);
            let changed = ours.changed_lines(&theirs);
            prop_assert!(trimmed_lines(&ours.content).all(|it| changed.contains(it) || theirs.has_line(it)));
        }
    }
}

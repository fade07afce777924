//! Reads from one diff what a removed name or file was renamed to. The diff must prove the rename;
//! similar spelling alone is not enough.

use anyhow::Result;
use itertools::Itertools;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::{Removal, Repo};
use crate::{
    code::{
        definition::looks_like_definition,
        name_matcher::{MatchScope, NameMatcher},
    },
    git::Change,
    text::{
        path::RepoPath,
        replace_spans,
        word::{contains_word, is_word_char, word_offsets, words},
    },
};

/// The name or the path that one change gave to a symbol.
#[derive(Serialize, Deserialize)]
pub(super) struct NextName {
    pub text: String,
    pub is_certain: bool,
}

impl Repo {
    /// Returns the one new name that replaced `name` in at least half of the changed lines that had
    /// it, with nothing else changed in them. An indented body below must be mostly unchanged.
    ///
    /// A rename seen in only one line is certain only if the two names are similar, or if that line
    /// is a definition with a distinctive body.
    pub(super) fn find_new_name(
        &self,
        name: &str,
        removal: &Removal,
        changes: &[Change],
    ) -> Result<Option<NextName>> {
        let matcher = NameMatcher::new(&[name], MatchScope::Code, self.work_tree.filter);
        let mut evidence = RenameEvidence::default();
        let mut old_texts = Vec::new();
        for change in changes.iter().filter(|change| removal.files.contains(&change.path)) {
            let old = self.read_side(&change.path, change.old)?;
            let new = self.read_side(&change.path, change.new)?;
            let has_name = |line: &str| matcher.find_matches(&change.path, line).next().is_some();
            evidence.add_file(name, has_name, &old, &new);
            if evidence.has_different_body {
                return Ok(None);
            }
            old_texts.push(old);
        }
        let substitutes = &evidence.substitutes;
        let Ok(to) = substitutes.iter().all_equal_value() else { return Ok(None) };
        // It is not a rename if the new name already existed, or if the calls changed but the
        // definition was not renamed: the callers were only switched to a different item.
        let already_existed = old_texts.iter().any(|old| contains_word(old, to));
        let only_calls_changed = evidence.was_defined && !evidence.is_definition_renamed;
        if substitutes.len() * 2 < evidence.changed_lines || already_existed || only_calls_changed {
            return Ok(None);
        }
        let is_similar = strsim::sorensen_dice(&name.to_lowercase(), &to.to_lowercase()) >= 0.4;
        let is_certain = substitutes.len() > 1
            || !evidence.has_half_rewritten_body && (evidence.has_distinctive_body || is_similar);
        Ok(Some(NextName { text: to.clone(), is_certain }))
    }

    /// Returns the only added file that has most of the deleted file's lines. Files with the same
    /// name are tried first.
    pub(super) fn find_new_path<'c>(
        &self,
        removal: &Removal,
        changes: &'c [Change],
    ) -> Result<Option<&'c RepoPath>> {
        let [path] = &removal.files[..] else { return Ok(None) };
        let Some(deleted) = changes.iter().find(|it| it.path == *path) else { return Ok(None) };
        let old = self.read_side(path, deleted.old)?;
        let extension = path.extension();
        let added =
            changes.iter().filter(|it| it.old.is_none() && it.path.extension() == extension);
        let same_name = added.clone().filter(|change| change.path.file_name() == path.file_name());
        for candidates in [same_name.collect_vec(), added.collect_vec()] {
            let mut similar = Vec::new();
            for change in candidates.into_iter().take(200) {
                let new = self.read_side(&change.path, change.new)?;
                let has_similar_name =
                    strsim::sorensen_dice(change.path.file_stem(), path.file_stem()) >= 0.4;
                if line_similarity(&old, &new).min(line_similarity(&new, &old)) >= 60
                    && (has_similar_name || is_distinctive(&old))
                {
                    similar.push(&change.path);
                }
            }
            if let [only] = similar[..] {
                return Ok(Some(only));
            }
        }
        Ok(None)
    }
}

/// What a diff shows about the changed lines that contained a removed name.
#[derive(Default)]
struct RenameEvidence {
    changed_lines: usize,
    /// The word that replaced the name, for each changed line in which that word is unambiguous.
    substitutes: Vec<String>,
    was_defined: bool,
    is_definition_renamed: bool,
    has_distinctive_body: bool,
    has_half_rewritten_body: bool,
    /// Whether a seemingly renamed line has a different body below it, which rules out a rename.
    has_different_body: bool,
}

impl RenameEvidence {
    fn add_file(&mut self, name: &str, has_name: impl Fn(&str) -> bool, old: &str, new: &str) {
        let (old_raw, new_raw) = (old.lines().collect_vec(), new.lines().collect_vec());
        let (old_lines, new_lines) = (trimmed_lines(old), trimmed_lines(new));
        let ops = capture_diff_slices(Algorithm::Myers, &old_lines, &new_lines);
        for hunk in ops.iter().filter(|op| op.tag() != DiffTag::Equal) {
            for at in hunk.old_range().filter(|at| has_name(old_lines[*at])) {
                let line = old_lines[at];
                self.changed_lines += 1;
                let is_definition = word_offsets(line, name)
                    .next()
                    .is_some_and(|at| looks_like_definition(&line[..at], &line[at + name.len()..]));
                self.was_defined |= is_definition;
                let candidates = hunk
                    .new_range()
                    .filter_map(|to| Some((find_substitute(name, line, new_lines[to])?, to)))
                    .collect_vec();
                let new_names = candidates.iter().map(|(new_name, _)| *new_name).all_equal_value();
                let Ok(substitute) = new_names else { continue };
                let body = replace_word(&indented_body(&old_raw[at..]), name, substitute);
                let new_bodies = candidates.iter().map(|(_, to)| indented_body(&new_raw[*to..]));
                let similarity = new_bodies.map(|new_body| line_similarity(&body, &new_body)).max();
                if !body.is_empty() && similarity < Some(50) {
                    self.has_different_body = true;
                    return;
                }
                self.has_half_rewritten_body |= !body.is_empty() && similarity == Some(50);
                self.has_distinctive_body |= is_definition && is_distinctive(&body);
                self.is_definition_renamed |= is_definition;
                self.substitutes.push(substitute.to_owned());
            }
        }
    }
}

fn replace_word(text: &str, word: &str, replacement: &str) -> String {
    replace_spans(text, word_offsets(text, word).map(|at| (at..at + word.len(), replacement)))
}

fn trimmed_lines(text: &str) -> Vec<&str> {
    text.lines().map(str::trim).collect()
}

/// Returns whether `code` is long enough that unrelated files are unlikely to share it by chance.
fn is_distinctive(code: &str) -> bool {
    words(code).count() >= 6
}

/// Returns the lines that are indented under the first, except those with only punctuation.
fn indented_body(lines: &[&str]) -> String {
    let indent = |line: &str| line.len() - line.trim_start().len();
    let rest = lines.iter().skip(1).filter(|line| line.contains(char::is_alphanumeric));
    rest.take_while(|line| indent(line) > indent(lines[0])).take(50).join("\n")
}

/// Returns the word that turns the line `old` into the line `new` when it replaces `name`.
fn find_substitute<'a>(name: &str, old: &str, new: &'a str) -> Option<&'a str> {
    let rest = new.strip_prefix(&old[..word_offsets(old, name).next()?])?;
    let in_name = |c: char| is_word_char(c) || c == '-' && name.contains('-');
    let candidate = &rest[..rest.find(|c| !in_name(c)).unwrap_or(rest.len())];
    let renamed = replace_word(old, name, candidate);
    // A line that holds only the name proves nothing: any other one-word line would match it.
    let has_context = old.replace(name, "").trim_matches([',', ';', ' ']).len() >= 2;
    (renamed == new && has_context && candidate.len() > 1 && candidate != name).then_some(candidate)
}

/// Returns the percentage of the distinct lines of `text` that are also in `other`. Lines with only
/// punctuation are not counted.
pub fn line_similarity(text: &str, other: &str) -> usize {
    let other_lines: FxHashSet<_> = other.lines().map(str::trim).collect();
    let lines: FxHashSet<_> =
        text.lines().map(str::trim).filter(|line| line.contains(char::is_alphanumeric)).collect();
    lines.iter().filter(|line| other_lines.contains(*line)).count() * 100 / lines.len().max(1)
}

/// Returns the new number of line `number` of `old`, if it moved unchanged. Numbers start at 1.
pub fn find_moved_line(old: &str, new: &str, number: usize) -> Option<usize> {
    let (old, new) = (trimmed_lines(old), trimmed_lines(new));
    let index = number.checked_sub(1)?;
    let line = old.get(index).filter(|line| line.contains(char::is_alphanumeric))?;
    if new.get(index) == Some(line) {
        return None;
    }
    let ops = capture_diff_slices(Algorithm::Patience, &old, &new);
    let kept =
        ops.iter().find(|op| op.tag() == DiffTag::Equal && op.old_range().contains(&index))?;
    Some(kept.new_range().start + index - kept.old_range().start + 1)
}

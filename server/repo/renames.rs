//! What a removal put in the old thing's place. Only proof counts: a likeness of names is none.

use std::sync::Arc;

use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};
use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::{Removal, Repo};
use crate::{
    code::{
        SymbolRef,
        definition::looks_like_definition,
        name_matcher::{MatchScope, NameMatcher},
    },
    git::{Change, ContentSource},
    text::{
        path::RepoPath,
        word::{contains_word, is_word_char, words},
    },
};

/// How many renames in a row are followed.
const MAX_HOPS: usize = 5;

#[derive(Clone, Debug)]
pub struct Rename {
    /// A name, or a whole path.
    pub from: String,
    pub to: String,
    /// Whether it is the same thing, and not just what stands in its place.
    pub is_certain: bool,
}

impl Rename {
    pub fn is_named_in(&self, line: &str) -> bool {
        let [old, new] =
            [&self.from, &self.to].map(|path| path.rsplit('/').next().unwrap_or_default());
        contains_word(line, if old == new { &self.to } else { new })
    }
}

impl Repo {
    /// What `target` is called today, if each removal on the way proves the next name.
    pub fn find_rename(&self, target: &SymbolRef, removal: &Removal) -> Result<Option<Rename>> {
        let from = match (target, &removal.files[..]) {
            (SymbolRef::Name(name), _) => name.clone(),
            (SymbolRef::Path(partial), [file])
                if file.match_end(partial) == Some(file.as_str().len()) =>
            {
                file.to_string()
            }
            (SymbolRef::Path(_), _) => return Ok(None),
        };
        let (mut target, mut removal, mut is_sure) = (target.clone(), removal.clone(), true);
        for _ in 0..MAX_HOPS {
            let Some(history) = &self.history else { break };
            let changes: Arc<[Change]> = match &removal.commit {
                Some(commit) => history.changes(commit)?,
                None => self.uncommitted_changes()?,
            };
            let next = match &target {
                SymbolRef::Name(name) => {
                    self.find_new_name(name, &removal, &changes)?.map(|(next, sure)| {
                        is_sure &= sure;
                        SymbolRef::Name(next)
                    })
                }
                SymbolRef::Path(_) => self.find_new_path(&removal, &changes)?.map(SymbolRef::Path),
            };
            let Some(next) = next else { break };
            let is_there = match &next {
                SymbolRef::Name(name) => self.work_tree.contains_name(name, &removal.files)?,
                SymbolRef::Path(path) => self.work_tree.listing.get(&RepoPath::new(path)).is_some(),
            };
            if is_there {
                return Ok(Some(Rename { from, to: next.text().to_owned(), is_certain: is_sure }));
            }
            let Some(commit) = removal.commit else { break };
            let later = match self
                .recent_removals(&[&next], history.count_since(commit.id)?)?
                .remove(&next)
            {
                None => history.removals_since(&[(commit.id, &next)])?.pop().flatten(),
                found => found,
            };
            let Some(later) = later else { break };
            (target, removal) = (next, later);
        }
        Ok(None)
    }

    pub(super) fn read_content(
        &self,
        path: &RepoPath,
        content: Option<ContentSource>,
    ) -> Result<String> {
        match (content, &self.history) {
            (Some(ContentSource::Blob(id)), Some(history)) => history.blob_text(id),
            (Some(ContentSource::Disk), _) => Ok(self.work_tree.text(path).unwrap_or_default()),
            _ => Ok(String::new()),
        }
    }

    /// The one new name that took the old one's place in at least half of its lines, and nothing
    /// else in those lines changed. One line alone leaves a doubt, unless the two names are
    /// alike or it heads a body that says something; and that body has to stay.
    fn find_new_name(
        &self,
        name: &str,
        removal: &Removal,
        changes: &[Change],
    ) -> Result<Option<(String, bool)>> {
        let probe = NameMatcher::new(&[name], MatchScope::Code);
        let mut votes: FxHashMap<String, usize> = FxHashMap::default();
        let (mut lines, mut old_texts) = (0, Vec::new());
        let (mut was_defined, mut is_rewritten, mut new_definitions) = (false, false, Vec::new());
        for change in changes.iter().filter(|change| removal.files.contains(&change.path)) {
            let (old, new) = (
                self.read_content(&change.path, change.old)?,
                self.read_content(&change.path, change.new)?,
            );
            let (old_raw, new_raw): (Vec<_>, Vec<_>) =
                (old.lines().collect(), new.lines().collect());
            let [old_lines, new_lines] = [&old_raw, &new_raw]
                .map(|lines| lines.iter().map(|line| line.trim()).collect::<Vec<_>>());
            let ops = capture_diff_slices(Algorithm::Myers, &old_lines, &new_lines);
            for op in ops.iter().filter(|op| op.tag() != DiffTag::Equal) {
                for at in op
                    .old_range()
                    .filter(|at| probe.find_matches(&change.path, old_lines[*at]).next().is_some())
                {
                    lines += 1;
                    let is_definition = old_lines[at]
                        .split_once(name)
                        .is_some_and(|(before, after)| looks_like_definition(before, after));
                    was_defined |= is_definition;
                    let stand_ins: Vec<_> = op
                        .new_range()
                        .filter_map(|to| {
                            Some((find_substitute(name, old_lines[at], new_lines[to])?, to))
                        })
                        .collect();
                    let Some(&(only, _)) = stand_ins
                        .first()
                        .filter(|(first, _)| stand_ins.iter().all(|(other, _)| other == first))
                    else {
                        continue;
                    };
                    // The same first line over another body is another function.
                    let before = indented_body(&old_raw[at..]).replace(name, only);
                    let kept = stand_ins
                        .iter()
                        .map(|(_, to)| line_similarity(&before, &indented_body(&new_raw[*to..])))
                        .max();
                    if !before.is_empty() && kept < Some(50) {
                        return Ok(None);
                    }
                    is_rewritten |= !before.is_empty() && kept == Some(50);
                    *votes.entry(only.to_owned()).or_default() += 1;
                    new_definitions.extend(is_definition.then(|| is_distinctive(&before)));
                }
            }
            old_texts.push(old);
        }
        // A name that was already there is something else that the callers were moved to.
        let is_new = |new: &str| !old_texts.iter().any(|old| contains_word(old, new));
        let sole = votes
            .iter()
            .next()
            .filter(|(new, count)| votes.len() == 1 && **count * 2 >= lines && is_new(new));
        // Where the definition went and only the calls changed, they call something else.
        let sole = sole.filter(|_| !was_defined || !new_definitions.is_empty());
        Ok(sole.map(|(new, count)| {
            let is_alike = strsim::sorensen_dice(&name.to_lowercase(), &new.to_lowercase()) >= 0.4;
            (
                new.clone(),
                *count > 1 || !is_rewritten && (new_definitions.contains(&true) || is_alike),
            )
        }))
    }

    /// The one added file that has most of the deleted file's lines.
    fn find_new_path(&self, removal: &Removal, changes: &[Change]) -> Result<Option<String>> {
        let Some(deleted) = changes.iter().find(|change| removal.files == [change.path.clone()])
        else {
            return Ok(None);
        };
        let added: Vec<_> = changes.iter().filter(|change| change.old.is_none()).collect();
        let same_name: Vec<_> = added
            .iter()
            .copied()
            .filter(|c| c.path.file_name() == deleted.path.file_name())
            .collect();
        let old = self.read_content(&deleted.path, deleted.old)?;
        for candidates in [same_name, added] {
            let mut alike = Vec::new();
            for change in candidates
                .into_iter()
                .filter(|c| c.path.extension() == deleted.path.extension())
                .take(200)
            {
                let new = self.read_content(&change.path, change.new)?;
                let is_named_alike =
                    strsim::sorensen_dice(change.path.file_stem(), deleted.path.file_stem()) >= 0.4;
                if line_similarity(&old, &new).min(line_similarity(&new, &old)) >= 60
                    && (is_named_alike || is_distinctive(&old))
                {
                    alike.push(change.path.to_string());
                }
            }
            if alike.len() == 1 {
                return Ok(alike.pop());
            }
        }
        Ok(None)
    }
}

/// Unrelated things share a `pass` or a single import.
fn is_distinctive(code: &str) -> bool {
    words(code).count() >= 6
}

/// The lines that are indented under the first, without those that are only brackets.
fn indented_body(lines: &[&str]) -> String {
    let indent = |line: &str| line.len() - line.trim_start().len();
    let worded = lines.iter().skip(1).filter(|line| line.contains(char::is_alphanumeric));
    worded
        .take_while(|line| indent(line) > indent(lines[0]))
        .take(50)
        .copied()
        .collect::<Vec<_>>()
        .join("\n")
}

/// The name that makes `new` of `old` when put in the place of `name`.
fn find_substitute<'a>(name: &str, old: &str, new: &'a str) -> Option<&'a str> {
    let alone = |at: &usize| crate::text::word::is_whole_word(old, *at..at + name.len());
    let locations: Vec<_> = old.match_indices(name).map(|(at, _)| at).filter(alone).collect();
    let rest = new.strip_prefix(&old[..*locations.first()?])?;
    let in_name = |c: char| is_word_char(c) || c == '-' && name.contains('-');
    let candidate = &rest[..rest.find(|c| !in_name(c)).unwrap_or(rest.len())];
    let mut renamed = old.to_owned();
    for at in locations.iter().rev() {
        renamed.replace_range(*at..at + name.len(), candidate);
    }
    // A line that is only the name could have become any other such line.
    let has_context = old.replace(name, "").trim_matches([',', ';', ' ']).len() >= 2;
    (renamed == new && has_context && candidate.len() > 1 && candidate != name).then_some(candidate)
}

/// The percentage of the distinct lines of `text` that `other` has too. Brackets alone say nothing.
pub fn line_similarity(text: &str, other: &str) -> usize {
    let theirs: FxHashSet<_> = other.lines().map(str::trim).collect();
    let ours: FxHashSet<_> =
        text.lines().map(str::trim).filter(|line| line.contains(char::is_alphanumeric)).collect();
    ours.iter().filter(|line| theirs.contains(*line)).count() * 100 / ours.len().max(1)
}

/// Where line `number` of `old` is in `new`, if it is unchanged and elsewhere. Lines count from 1.
pub fn find_moved_line(old: &str, new: &str, number: usize) -> Option<usize> {
    let (old, new): (Vec<_>, Vec<_>) =
        (old.lines().map(str::trim).collect(), new.lines().map(str::trim).collect());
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

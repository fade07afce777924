//! Collects the names in the code, for completion and spelling suggestions.

use rustc_hash::FxHashSet;

use super::{
    definition::is_definition_keyword,
    facts::{FileFacts, Region},
};
use crate::text::{
    path::RepoPath,
    word::{is_identifier_like, words},
};

/// A set of names, stored as one string, which is smaller than a hash set and quick to search.
pub struct Vocabulary {
    /// One name on each line, shortest first.
    text: String,
    lower_case: String,
}

impl Vocabulary {
    pub fn new(names: FxHashSet<Box<str>>) -> Self {
        let mut names: Vec<_> = names.into_iter().collect();
        names.sort_unstable_by(|a, b| (a.len(), a).cmp(&(b.len(), b)));
        let text = format!("\n{}\n", names.join("\n"));
        Self { lower_case: text.to_ascii_lowercase(), text }
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.text.lines().filter(|name| !name.is_empty())
    }

    /// Returns the names that start with `part`, then those that start with it when case is
    /// ignored, and then those that contain it.
    pub fn search(&self, part: &str, limit: usize) -> Vec<&str> {
        let (lower, mut found) = (part.to_ascii_lowercase(), Vec::new());
        let (prefix, lower_prefix) = (format!("\n{part}"), format!("\n{lower}"));
        let (exact, folded) = (&self.text, &self.lower_case);
        for (text, needle) in [(exact, prefix), (folded, lower_prefix), (folded, lower)] {
            for at in memchr::memmem::find_iter(text.as_bytes(), &needle) {
                let end = at + needle.len();
                let start = self.text[..end].rfind('\n').map_or(0, |at| at + 1);
                let name = self.text[start..].lines().next().unwrap_or_default();
                if found.len() == limit {
                    return found;
                }
                if !found.contains(&name) {
                    found.push(name);
                }
            }
        }
        found
    }
}

/// Returns the names outside comments that are spelled like identifiers or that the file defines.
pub fn extract_names(path: &RepoPath, text: &str) -> Vec<Box<str>> {
    let mut facts = FileFacts::new(path, text);
    let (mut names, mut previous) = (FxHashSet::default(), 0..0);
    for span in words(text) {
        let word = &text[span.clone()];
        if (4..=60).contains(&word.len()) && !names.contains(word) {
            let is_name = if is_identifier_like(word) {
                facts.region_at(span.start) != Region::Comment
            } else {
                // This is stricter than `looks_like_definition`, and fast enough for every word.
                &text[previous.end..span.start] == " "
                    && is_definition_keyword(&text[previous])
                    && facts.region_at(span.start) == Region::Code
            };
            if is_name {
                names.insert(word);
            }
        }
        previous = span;
    }
    names.into_iter().map(Box::from).collect()
}

//! Searches one file for many names at once.

use std::{borrow::Cow, cell::RefCell, collections::BTreeSet};

use super::{
    CodeFilter,
    facts::{FileFacts, Region},
};
use crate::text::{path::RepoPath, word::is_identifier_like, word_matcher::WordMatcher};

/// The parts of a file in which a name counts as a match.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MatchScope {
    /// Code, strings and comments.
    Anywhere,
    /// Code and strings.
    Code,
    /// Like `Code`, but a name that is spelled like an ordinary word does not match in a string.
    Strict,
}

/// An occurrence of a name.
pub struct Hit {
    /// The name's index.
    pub name: usize,
    pub offset: usize,
    pub is_in_scope: bool,
}

pub struct NameMatcher {
    words: WordMatcher,
    /// For each name, whether it is spelled like an ordinary word.
    is_plain_word: Vec<bool>,
    scope: MatchScope,
    filter: &'static CodeFilter,
}

impl NameMatcher {
    pub fn new(names: &[&str], scope: MatchScope, filter: &'static CodeFilter) -> Self {
        let is_plain_word =
            names.iter().map(|name| !is_identifier_like(name) && !name.contains('-')).collect();
        Self { words: WordMatcher::new(names), is_plain_word, scope, filter }
    }

    /// Returns the occurrences of the wanted names, in the order of the text. The text is lexed only
    /// as far as the last of them, so it saves time to want few.
    pub fn find_hits<'a>(
        &'a self,
        path: &RepoPath,
        text: &'a str,
        is_wanted: impl Fn(usize) -> bool + 'a,
    ) -> impl Iterator<Item = Hit> + 'a {
        let text = if self.filter.has_record_marker(path, text) { "" } else { text };
        let found = self.words.find_all(text);
        let mut facts = (!found.is_empty()).then(|| FileFacts::new(path, text));
        found.into_iter().filter(move |(_, name)| is_wanted(*name)).filter_map(
            move |(offset, name)| {
                let is_in_scope = self.scope == MatchScope::Anywhere
                    || match facts.as_mut()?.region_at(offset) {
                        Region::Code => true,
                        Region::String => {
                            self.scope == MatchScope::Code || !self.is_plain_word[name]
                        }
                        Region::Comment => false,
                    };
                Some(Hit { name, offset, is_in_scope })
            },
        )
    }

    /// Returns the index of the name and its offset for every match, in the order of the text.
    pub fn find_matches<'a>(
        &'a self,
        path: &RepoPath,
        text: &'a str,
    ) -> impl Iterator<Item = (usize, usize)> + 'a {
        let hits = self.find_hits(path, text, |_| true).filter(|hit| hit.is_in_scope);
        hits.map(|hit| (hit.name, hit.offset))
    }

    /// Returns the sorted indices of the names that match in `text`.
    pub fn find_names(&self, path: &RepoPath, text: &str) -> Vec<usize> {
        let found = RefCell::new(BTreeSet::new());
        for hit in self.find_hits(path, text, |name| !found.borrow().contains(&name)) {
            found.borrow_mut().extend(hit.is_in_scope.then_some(hit.name));
        }
        found.take().into_iter().collect()
    }
}

/// Decodes the text of a file. Returns an empty string for a binary file.
pub fn decode_text(bytes: &[u8]) -> Cow<'_, str> {
    let utf16 = encoding_rs::Encoding::for_bom(bytes).is_some();
    // Git detects binary files in the same way.
    let binary = !utf16 && memchr::memchr(0, &bytes[..bytes.len().min(8000)]).is_some();
    encoding_rs::UTF_8.decode(if binary { &[] } else { bytes }).0
}

//! Looks for many names at once in one file.

use std::borrow::Cow;

use super::{
    comments::{Region, RegionScanner},
    language,
};
use crate::text::{path::RepoPath, word::is_identifier_like, word_matcher::WordMatcher};

/// Where in a file a name counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MatchScope {
    /// Comments too.
    Anywhere,
    Code,
    /// To prove that a name was ours. An everyday word in a string does not.
    Strict,
}

pub struct NameMatcher {
    lexicon: WordMatcher,
    is_plain_word: Vec<bool>,
    scope: MatchScope,
}

impl NameMatcher {
    pub fn new(names: &[&str], scope: MatchScope) -> Self {
        Self {
            lexicon: WordMatcher::new(names),
            is_plain_word: names
                .iter()
                .map(|name| !is_identifier_like(name) && !name.contains('-'))
                .collect(),
            scope,
        }
    }

    /// The index and the offset of every name that counts, in the order of the text.
    pub fn find_matches<'a>(
        &'a self,
        path: &RepoPath,
        text: &'a str,
    ) -> impl Iterator<Item = (usize, usize)> + 'a {
        // A plan in JSON talks about code, whatever the file is called.
        let is_plan =
            path.as_str().ends_with(".json") && text.contains("\"ordered_execution_plan\"");
        let text = if is_plan { "" } else { text };
        let mut regions = RegionScanner::new(text, language::syntax_for(path));
        self.lexicon.find_all(text).into_iter().filter_map(move |(at, name)| {
            let counts = self.scope == MatchScope::Anywhere
                || match regions.region_at(at) {
                    Region::Code => true,
                    Region::String => self.scope == MatchScope::Code || !self.is_plain_word[name],
                    Region::Comment => false,
                };
            counts.then_some((name, at))
        })
    }

    /// The sorted indices of the names that `text` holds.
    pub fn find_names(&self, path: &RepoPath, text: &str) -> Vec<usize> {
        let mut names: Vec<_> = self.find_matches(path, text).map(|(name, _)| name).collect();
        names.sort_unstable();
        names.dedup();
        names
    }
}

/// The text of a file, which is empty for a binary one.
pub fn decode_text(bytes: &[u8]) -> Cow<'_, str> {
    let utf16 = encoding_rs::Encoding::for_bom(bytes).is_some();
    // Git's own test for a binary file.
    let binary = !utf16 && memchr::memchr(0, &bytes[..bytes.len().min(8000)]).is_some();
    encoding_rs::UTF_8.decode(if binary { &[] } else { bytes }).0
}

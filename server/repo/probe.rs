//! Looks for many names at once in one file.

use std::borrow::Cow;

use super::{
    comments::{Region, Regions},
    language,
};
use crate::text::{lexicon::Lexicon, path::RepoPath, word::is_code_shaped};

/// Where in a file a name counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scope {
    /// Comments too.
    Anywhere,
    Code,
    /// To prove that a name was ours. An everyday word in a string does not.
    Proof,
}

pub struct Probe {
    lexicon: Lexicon,
    everyday: Vec<bool>,
    scope: Scope,
}

impl Probe {
    pub fn new(names: &[&str], scope: Scope) -> Self {
        Self {
            lexicon: Lexicon::new(names),
            everyday: names
                .iter()
                .map(|name| !is_code_shaped(name) && !name.contains('-'))
                .collect(),
            scope,
        }
    }

    /// The index and the offset of every name that counts, in the order of the text.
    pub fn hits<'a>(
        &'a self,
        path: &RepoPath,
        text: &'a str,
    ) -> impl Iterator<Item = (usize, usize)> + 'a {
        // A plan in JSON talks about code, whatever the file is called.
        let is_plan =
            path.as_str().ends_with(".json") && text.contains("\"ordered_execution_plan\"");
        let text = if is_plan { "" } else { text };
        let mut regions = Regions::new(text, language::syntax(path));
        self.lexicon.find(text).into_iter().filter_map(move |(at, name)| {
            let counts = self.scope == Scope::Anywhere
                || match regions.at(at) {
                    Region::Code => true,
                    Region::String => self.scope == Scope::Code || !self.everyday[name],
                    Region::Comment => false,
                };
            counts.then_some((name, at))
        })
    }

    /// The sorted indices of the names that `text` holds.
    pub fn names_in(&self, path: &RepoPath, text: &str) -> Vec<usize> {
        let mut names: Vec<_> = self.hits(path, text).map(|(name, _)| name).collect();
        names.sort_unstable();
        names.dedup();
        names
    }
}

/// The text of a file, which is empty for a binary one.
pub fn text_of(bytes: &[u8]) -> Cow<'_, str> {
    let utf16 = encoding_rs::Encoding::for_bom(bytes).is_some();
    // Git's own test for a binary file.
    let binary = !utf16 && memchr::memchr(0, &bytes[..bytes.len().min(8000)]).is_some();
    encoding_rs::UTF_8.decode(if binary { &[] } else { bytes }).0
}

//! The names that the code has.

use rustc_hash::FxHashSet;

use super::{
    comments::{Region, RegionScanner},
    definition::is_definition_keyword,
    language,
};
use crate::text::{
    path::RepoPath,
    word::{is_identifier_like, words},
};

/// Kept in one text, which takes less memory than a set and is searched at once.
pub struct Vocabulary {
    /// A name a line, the shortest first.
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

    /// Those that start with `part`, then those that do in another case, then those that hold it.
    pub fn search(&self, part: &str, limit: usize) -> Vec<&str> {
        let (lower, mut found) = (part.to_ascii_lowercase(), Vec::new());
        for (text, sought) in [
            (&self.text, format!("\n{part}")),
            (&self.lower_case, format!("\n{lower}")),
            (&self.lower_case, lower),
        ] {
            for end in
                memchr::memmem::find_iter(text.as_bytes(), &sought).map(|at| at + sought.len())
            {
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

/// Those outside comments that prose would not spell so, or that the file defines.
pub fn extract_names(path: &RepoPath, text: &str) -> Vec<Box<str>> {
    let (mut regions, mut names, mut last) =
        (RegionScanner::new(text, language::syntax_for(path)), FxHashSet::default(), 0..0);
    for span in words(text) {
        let word = &text[span.clone()];
        let is_defined = || {
            last.end + 1 == span.start
                && text.as_bytes()[last.end] == b' '
                && is_definition_keyword(&text[last.clone()])
        };
        if (4..=60).contains(&word.len()) && !names.contains(word) {
            let counts = match (is_identifier_like(word), is_defined()) {
                (true, _) => regions.region_at(span.start) != Region::Comment,
                (false, true) => regions.region_at(span.start) == Region::Code,
                (false, false) => false,
            };
            names.extend(counts.then_some(word));
        }
        last = span;
    }
    names.into_iter().map(Box::from).collect()
}

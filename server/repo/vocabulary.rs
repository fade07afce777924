//! The names that the code has.

use rustc_hash::FxHashSet;

use super::{
    comments::{Region, Regions},
    language,
    work_tree::is_defining_word,
};
use crate::text::{
    path::RepoPath,
    word::{is_code_shaped, words},
};

/// Those outside comments that prose would not spell so, or that the file defines.
pub fn names_in(path: &RepoPath, text: &str) -> Vec<Box<str>> {
    let (mut regions, mut names, mut last) =
        (Regions::new(text, language::syntax(path)), FxHashSet::default(), 0..0);
    for span in words(text) {
        let word = &text[span.clone()];
        let is_defined = || {
            last.end + 1 == span.start
                && text.as_bytes()[last.end] == b' '
                && is_defining_word(&text[last.clone()])
        };
        if (4..=60).contains(&word.len()) && !names.contains(word) {
            let counts = match (is_code_shaped(word), is_defined()) {
                (true, _) => regions.at(span.start) != Region::Comment,
                (false, true) => regions.at(span.start) == Region::Code,
                (false, false) => false,
            };
            names.extend(counts.then_some(word));
        }
        last = span;
    }
    names.into_iter().map(Box::from).collect()
}

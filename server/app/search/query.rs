//! Decides which statements of a handoff a search is for.

use anyhow::{Result, ensure};
use itertools::Itertools;
use rustc_hash::FxHashSet;

use crate::{
    code::{SymbolRef, definition::defined_names},
    model::Mention,
    repo::WorkTree,
    text::{
        keywords,
        path::RepoPath,
        word::{fold_accents, is_identifier_like, is_unspaced, is_word_char},
    },
};
pub struct Query {
    /// In lower case, without accents.
    words: Vec<String>,
    file: Option<FileQuery>,
}

struct FileQuery {
    path: RepoPath,
    /// The names that the file defines. A handoff often names these and not the file.
    names: FxHashSet<String>,
}

fn fold(text: &str) -> String {
    fold_accents(&text.to_lowercase().replace('ß', "ss"))
}

impl Query {
    pub fn new(words: &str, file: Option<RepoPath>, tree: &WorkTree) -> Result<Self> {
        let words = words
            .split_whitespace()
            .map(|word| fold(word.trim_matches(['"', '`', ','])))
            .collect_vec();
        let words = words.into_iter().filter(|word| !word.is_empty()).collect_vec();
        ensure!(
            !words.is_empty() || file.is_some(),
            "give the words to search for, or --file PATH"
        );
        ensure!(
            file.as_ref().is_none_or(|it| !it.as_str().is_empty()),
            "--file needs a file or a folder inside the repository"
        );
        let file = file.map(|path| {
            let text = tree.text(&path).filter(|_| !path.is_markdown()).unwrap_or_default();
            let names = defined_names(&text).filter(|name| is_identifier_like(name));
            FileQuery { names: names.map(str::to_owned).collect(), path }
        });
        Ok(Self { words, file })
    }

    /// A quick test that is true of every file which has a matching statement.
    pub fn may_match(&self, text: &str) -> bool {
        let folded = fold(text);
        // Three characters are left of any word once its ending has changed.
        let has_word = |word: &String| {
            folded.contains(&word[..word.char_indices().nth(3).map_or(word.len(), |(at, _)| at)])
        };
        self.words.iter().all(has_word)
            && self.file.as_ref().is_none_or(|file| {
                text.contains(file.path.file_name())
                    || file.names.iter().any(|name| text.contains(name))
            })
    }

    /// Returns whether a statement matches. Some of the words may be in the `titles` above it.
    pub fn matches(
        &self,
        text: &str,
        titles: &str,
        mentions: &[&Mention],
        tree: &WorkTree,
    ) -> bool {
        let is_in_text = self.words.iter().map(|word| has_word(text, word)).collect_vec();
        let has_words = self
            .words
            .iter()
            .zip(&is_in_text)
            .all(|(word, found)| *found || has_word(titles, word));
        has_words
            && match &self.file {
                Some(file) => file.is_named_in(text, mentions, tree),
                None => is_in_text.contains(&true),
            }
    }
}

/// Returns whether a word of `text` starts with `word`, or is another form of it.
fn has_word(text: &str, word: &str) -> bool {
    let folded = fold(text);
    let starts_word =
        |at: usize| !folded[..at].ends_with(|c: char| c.is_alphanumeric() && !is_unspaced(c));
    if folded.match_indices(word).any(|(at, _)| starts_word(at) || word.starts_with(is_unspaced)) {
        return true;
    }
    // A stem is at most six letters long, so a longer word must also share most of its letters.
    let is_close =
        || folded.contains(&word[..word.floor_char_boundary(word.len().saturating_sub(3))]);
    matches!(&keywords::extract(word)[..], [stem] if word.chars().all(char::is_alphabetic) && is_close() && keywords::extract(text).contains(stem))
}

impl FileQuery {
    fn is_named_in(&self, text: &str, mentions: &[&Mention], tree: &WorkTree) -> bool {
        let path = self.path.as_str();
        let is_whole = |at: usize| {
            let after = &text[at + path.len()..];
            !text[..at]
                .trim_end_matches("./")
                .ends_with(|c: char| is_word_char(c) || "/-.".contains(c))
                && !after.strip_prefix(['.', '-']).unwrap_or(after).starts_with(is_word_char)
        };
        let is_meant = |mention: &&Mention| match &mention.target {
            SymbolRef::Name(name) => self.names.contains(name),
            // A bare `mod.rs` may be any of several files.
            SymbolRef::Path(partial) => {
                self.path.match_end(partial) == Some(path.len())
                    && tree.files_at(partial).all(|it| *it == self.path)
            }
        };
        text.match_indices(path).any(|(at, _)| is_whole(at))
            || mentions.iter().any(is_meant)
            || text.split(|c| !is_word_char(c)).any(|word| self.names.contains(word))
    }
}

//! Answers questions about one source file: where its comments, strings and definitions are.

use super::{
    comments::{Region, RegionScanner},
    definition::{is_definition_keyword, looks_like_definition},
    language::syntax_for,
};
use crate::text::{Span, path::RepoPath};

/// The regions and definitions of one file, computed on demand.
///
/// The file is lexed only up to the largest offset that was asked about. A search therefore lexes
/// nothing in a file without a hit, and nothing after the last hit.
pub struct FileFacts<'a> {
    text: &'a str,
    scanner: RegionScanner<'a>,
    /// The comments and strings that were found so far, in order.
    regions: Vec<(Span, Region)>,
}

impl<'a> FileFacts<'a> {
    pub fn new(path: &RepoPath, text: &'a str) -> Self {
        Self { text, scanner: RegionScanner::new(text, syntax_for(path)), regions: Vec::new() }
    }

    pub fn region_at(&mut self, offset: usize) -> Region {
        while let Some(region) = self.scanner.next_before(offset + 1) {
            self.regions.push(region);
        }
        // Callers move forward through the file, so the last region is usually the right one.
        match self.regions.iter().rfind(|(span, _)| span.start <= offset) {
            Some((span, region)) if offset < span.end => *region,
            _ => Region::Code,
        }
    }

    /// Returns the text with each character of a comment, except line feeds, replaced by a space.
    pub fn without_comments(&mut self) -> String {
        let characters = self.text.char_indices().map(|(at, c)| {
            if c != '\n' && self.region_at(at) == Region::Comment { ' ' } else { c }
        });
        characters.collect()
    }

    /// Returns the part of the line at `offset` that comes before `offset`.
    pub fn line_before(&self, offset: usize) -> &'a str {
        self.text[..offset].rsplit('\n').next().unwrap_or_default()
    }

    /// Returns whether the name at `span` appears to be defined there.
    pub fn is_definition(&self, span: Span) -> bool {
        looks_like_definition(self.line_before(span.start), &self.text[span.end..])
    }

    /// Returns whether the word at `previous` is a keyword such as `fn`, and `name` follows after
    /// one space. This is stricter than `is_definition`, and fast enough to run on every word.
    pub fn is_keyword_definition(&self, previous: Span, name: &Span) -> bool {
        &self.text[previous.end..name.start] == " " && is_definition_keyword(&self.text[previous])
    }
}

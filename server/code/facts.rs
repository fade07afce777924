//! Finds the comments, strings and definitions of a file in any language, without parsing it.
//!
//! Mistaking code for a comment would make an existing name look removed, so an ambiguous mark is
//! treated as code.

use memchr::memmem;

use super::{
    definition::looks_like_definition,
    syntax::{Syntax, syntax_for},
};
use crate::text::{Span, path::RepoPath};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Region {
    Code,
    String,
    Comment,
}

/// What is known about the text of one file. The facts are computed on demand: the file is lexed
/// only up to the largest offset that was asked about, so a search lexes nothing after its last hit.
pub struct FileFacts<'a> {
    text: &'a str,
    syntax: &'a Syntax,
    /// Which bytes can start a comment or a string.
    is_opener: [bool; 256],
    position: usize,
    /// The comments and strings that were found so far, in order.
    regions: Vec<(Span, Region)>,
}

impl<'a> FileFacts<'a> {
    pub fn new(path: &RepoPath, text: &'a str) -> Self {
        let syntax = syntax_for(path);
        let mut is_opener = [false; 256];
        let pairs = syntax.block_comments.iter().chain(syntax.long_strings).map(|(open, _)| open);
        let marks = pairs.chain(syntax.line_comments).map(|mark| mark.as_bytes()[0]);
        for byte in marks.chain(*b"'\"") {
            is_opener[usize::from(byte)] = true;
        }
        Self { text, syntax, is_opener, position: 0, regions: Vec::new() }
    }

    /// Returns the text from the start of the line up to `offset`.
    pub fn line_before(&self, offset: usize) -> &'a str {
        self.text[..offset].rsplit('\n').next().unwrap_or_default()
    }

    /// Returns whether the name at `span` appears to be defined there.
    pub fn is_definition(&self, span: Span) -> bool {
        looks_like_definition(self.line_before(span.start), &self.text[span.end..])
    }

    pub fn region_at(&mut self, offset: usize) -> Region {
        while self.position <= offset {
            let unread = &self.text.as_bytes()[self.position..=offset];
            let Some(skipped) = unread.iter().position(|byte| self.is_opener[usize::from(*byte)])
            else {
                self.position = offset + 1;
                break;
            };
            let at = self.position + skipped;
            self.position = at + 1;
            let comment = self.scan_comment(at).map(|end| (end, Region::Comment));
            if let Some((end, region)) = comment.or_else(|| self.scan_string(at)) {
                self.position = end;
                self.regions.push((at..end, region));
            }
        }
        // Callers move forward through the file, so the last region is usually the right one.
        match self.regions.iter().rfind(|(span, _)| span.start <= offset) {
            Some((span, region)) if offset < span.end => *region,
            _ => Region::Code,
        }
    }

    /// Lexes the whole file, and returns its comments in order.
    pub fn comments(mut self) -> impl Iterator<Item = Span> {
        if let Some(last) = self.text.len().checked_sub(1) {
            self.region_at(last);
        }
        self.regions
            .into_iter()
            .filter(|(_, region)| *region == Region::Comment)
            .map(|(span, _)| span)
    }

    /// Returns the end of the comment that starts at `at`, if one does.
    fn scan_comment(&self, at: usize) -> Option<usize> {
        let (before, rest) = self.text.as_bytes().split_at(at);
        // A comment mark must follow a separator, unlike in `http://`, `src/*`, `$#` or `\%`.
        let is_separated = before
            .last()
            .is_none_or(|byte| byte.is_ascii_whitespace() || b";,(){}>".contains(byte));
        if !is_separated && !rest.starts_with(b"<!--")
            || self.syntax.is_guessed && !is_line_start(before)
        {
            return None;
        }
        let starts_with = |mark: &str| rest.starts_with(mark.as_bytes());
        if let Some((open, close)) = self.syntax.block_comments.iter().find(|it| starts_with(it.0))
        {
            let length = memmem::find(&rest[open.len()..], close.as_bytes())?;
            return Some(at + open.len() + length + close.len());
        }
        let mark = self.syntax.line_comments.iter().find(|mark| starts_with(mark))?;
        let follows_space = before.last().is_none_or(u8::is_ascii_whitespace);
        let is_code = ["#[", "#{", "-->"].into_iter().any(starts_with)
            || *mark == "#" && !follows_space
            || mark.ends_with(' ') && !is_line_start(before)
            || *mark == "//" && before.ends_with(b"(");
        (!is_code).then(|| at + memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len()))
    }

    /// Returns the end and the kind of the string that starts at `at`. A docstring is a comment.
    fn scan_string(&self, at: usize) -> Option<(usize, Region)> {
        let (before, rest) = self.text.as_bytes().split_at(at);
        // A character literal such as `'"'` does not open a string.
        if let [b'\'', b'"' | b'`', b'\'', ..] | [b'\'', b'\\', b'"', b'\'', ..] = rest {
            return Some((at + 3 + usize::from(rest[1] == b'\\'), Region::String));
        }
        let long =
            self.syntax.long_strings.iter().find(|(open, _)| rest.starts_with(open.as_bytes()));
        if let Some((open, close)) = long {
            let raw = open.starts_with('r') || *open == "\"" && before.ends_with(b"r");
            let end = open.len() + find_closing(&rest[open.len()..], close.as_bytes(), raw, true)?;
            let is_docstring = self.syntax.docstrings && is_statement(before);
            return Some((at + end, if is_docstring { Region::Comment } else { Region::String }));
        }
        let quote = self.syntax.quotes.iter().find(|quote| **quote == rest[0])?;
        Some((at + 1 + find_closing(&rest[1..], &[*quote], false, false)?, Region::String))
    }
}

/// Returns the offset after the closing mark. In a `raw` string, a backslash escapes nothing.
fn find_closing(text: &[u8], close: &[u8], raw: bool, spans_lines: bool) -> Option<usize> {
    let escape = if raw { close[0] } else { b'\\' };
    let line_end = if spans_lines { close[0] } else { b'\n' };
    let mut at = 0;
    loop {
        at += memchr::memchr3(close[0], escape, line_end, text.get(at..)?)?;
        if text[at..].starts_with(close) {
            return Some(at + close.len());
        }
        match text[at] {
            b'\n' if !spans_lines => return None,
            b'\\' if !raw => at += 2,
            _ => at += 1,
        }
    }
}

fn is_line_start(before: &[u8]) -> bool {
    before.iter().rev().find(|byte| !b" \t".contains(byte)).is_none_or(|byte| *byte == b'\n')
}

/// Returns whether a string that follows `before` stands alone, and is not an argument or a value.
fn is_statement(before: &[u8]) -> bool {
    let before = before.strip_suffix(b"r").unwrap_or(before);
    let continues = before.trim_ascii_end().last().is_some_and(|byte| b"(,=[{\\+%".contains(byte));
    before.ends_with(b"doc ") || is_line_start(before) && !continues
}

#[cfg(test)]
mod tests {
    use super::{Region::*, *};

    fn region(file: &str, text: &str) -> Region {
        FileFacts::new(&RepoPath::new(file), text).region_at(text.find("NAME").unwrap())
    }

    #[test]
    fn comments_are_found_in_many_languages() {
        for (file, text) in [
            ("a.rs", "fn f<'a>(c: &'a str) { g('\"'); } // NAME"),
            ("a.ts", "/**\n * NAME\n */"),
            ("a.py", "x = 1  # NAME"),
            ("a.py", "def f():\n    \"\"\"Calls\n    NAME.\"\"\""),
            ("a.sql", "select 1; -- NAME"),
            ("a.lua", "--[[\nNAME\n]]"),
            ("a.html", "<p>it's<!-- NAME --></p>"),
            ("a.clj", "(f 'x) ; NAME"),
            ("Makefile", "# NAME"),
            ("a.html", "<p>Call <code>NAME</code></p>"),
            ("tsconfig.json", "{\n  // NAME\n}"),
            ("a.m", "% NAME"),
            ("a.unheard", "  // NAME"),
        ] {
            assert_eq!(region(file, text), Comment, "{text}");
        }
    }

    #[test]
    fn marks_that_only_look_like_comments_are_code() {
        for (file, text) in [
            ("a.js", "get('http://x', NAME)"),
            ("a.js", "s.split(/\\/*/); NAME(); /* x */"),
            ("a.go", "g(`src/*`); NAME() /* x */"),
            ("a.rs", "g(r#\"a \" /* \"#); NAME(); /* x */"),
            ("a.py", "half = n // NAME"),
            ("a.sh", "echo $# ${#NAME}"),
            ("a.c", "#define NAME 1"),
            ("a.css", "#NAME { }"),
            ("a.php", "#[NAME]"),
            ("a.rb", "puts <<~X\n#{NAME}\nX"),
            ("a.hs", "x = a --> NAME"),
            ("a.m", "int x = y % NAME;"),
        ] {
            assert_eq!(region(file, text), Code, "{text}");
        }
    }

    #[test]
    fn a_query_in_triple_quotes_is_a_string() {
        assert_eq!(region("a.py", "run(\n  \"\"\"select NAME\"\"\"\n)"), String);
    }
}

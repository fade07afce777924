//! One file of a handoff, and places in it.

use crate::text::{
    Span, json_outline,
    lines::LineIndex,
    markdown::Outline,
    path::RepoPath,
    secret::{self, Secret},
};

/// A file and a byte range, since one handoff can own several files.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    pub path: RepoPath,
    pub span: Span,
}

impl Location {
    /// The end counts, as a cursor just after a word is still on it.
    pub fn contains_cursor(&self, path: &RepoPath, offset: usize) -> bool {
        self.path == *path && (self.span.start..=self.span.end).contains(&offset)
    }

    pub fn contains(&self, other: &Self) -> bool {
        self.path == other.path && self.span.contains(&other.span.start)
    }
}

#[derive(Debug)]
pub struct Document {
    pub path: RepoPath,
    pub text: String,
    pub lines: LineIndex,
    pub outline: Outline,
    pub secrets: Vec<Secret>,
    parse: fn(&str) -> Outline,
}

impl Document {
    pub fn new(path: RepoPath, text: String) -> Self {
        let parse = if path.extension() == "json" { json_outline::parse } else { Outline::parse };
        Self::with_parser(path, text, parse)
    }

    /// Returns another version of the same file, parsed in the same way.
    pub fn with_text(&self, text: String) -> Self {
        Self::with_parser(self.path.clone(), text, self.parse)
    }

    pub fn with_parser(path: RepoPath, text: String, parse: fn(&str) -> Outline) -> Self {
        Self {
            lines: LineIndex::new(&text),
            outline: parse(&text),
            secrets: secret::find(&text),
            path,
            text,
            parse,
        }
    }

    pub fn location(&self, span: Span) -> Location {
        Location { path: self.path.clone(), span }
    }

    pub fn slice(&self, span: &Span) -> &str {
        &self.text[span.clone()]
    }

    /// As `slice`, for showing: stars stand in the place of a secret, or of any part of one.
    pub fn masked_slice(&self, span: &Span) -> String {
        let mut text = self.slice(span).to_owned();
        let later = &self.secrets[self.secrets.partition_point(|it| it.span.end <= span.start)..];
        for Secret { span: own, .. } in later.iter().take_while(|it| it.span.start < span.end) {
            let [start, end] =
                [own.start, own.end].map(|at| at.clamp(span.start, span.end) - span.start);
            text.replace_range(start..end, &"*".repeat(end - start));
        }
        text
    }

    pub fn line_at(&self, offset: usize) -> &str {
        &self.text[self.lines.span_at(offset)]
    }

    /// The line around `span`, or as much of a very long one as a sentence could be.
    pub fn context_text(&self, span: &Span) -> &str {
        self.slice(&self.context_span(span))
    }

    /// Where `line_near` is.
    pub fn context_span(&self, span: &Span) -> Span {
        let line = self.lines.span_at(span.start);
        let start = self.text.floor_char_boundary(span.start.saturating_sub(400)).max(line.start);
        start..self.text.floor_char_boundary(span.end + 400).min(line.end)
    }

    pub fn line_and_column(&self, offset: usize) -> (usize, usize) {
        self.lines.line_and_column(&self.text, offset)
    }

    /// `text` with the line ends that this file uses.
    pub fn convert_newlines(&self, text: &str) -> String {
        text.replace('\n', self.lines.newline())
    }

    /// The text of `span` without its HTML comments.
    pub fn strip_comments(&self, span: &Span) -> String {
        let comments = self.outline.comments_from(span.start);
        let (mut text, mut copied) = (String::new(), span.start);
        for comment in comments.iter().take_while(|comment| comment.start < span.end) {
            text.push_str(&self.text[copied..comment.start.max(copied)]);
            copied = comment.end.min(span.end);
        }
        text + &self.text[copied..span.end]
    }

    /// The counted lines of the whole file.
    pub fn line_count(&self) -> usize {
        self.count_lines(&(0..self.text.trim_end().len()))
    }

    /// The lines of `span` that say something. Comments do not count, and a run of blank lines
    /// counts once, so padding cannot make a handoff long enough.
    pub fn count_lines(&self, span: &Span) -> usize {
        let (mut count, mut after_blank) = (0, true);
        for line in self.lines.spans_in(span.clone()) {
            let blank = self.strip_comments(&line).trim().is_empty();
            let only_comment = blank && !self.slice(&line).trim().is_empty();
            if !only_comment {
                count += usize::from(!(blank && after_blank));
                after_blank = blank;
            }
        }
        count
    }
}

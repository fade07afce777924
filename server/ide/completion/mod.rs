//! What could be typed at the cursor.

mod code;
mod json;
mod markdown;

use jiff::civil::Date;

use crate::{
    model::Document,
    text::{Span, path::RepoPath},
    workspace::Entry,
};

pub struct Completion {
    pub label: String,
    pub kind: CompletionKind,
    pub detail: String,
    /// What `text` replaces. It is on the cursor's line.
    pub span: Span,
    pub text: String,
}

#[derive(Clone, Copy)]
pub enum CompletionKind {
    Section,
    Key,
    /// One of a format's fixed words.
    Keyword,
    Value,
    Handoff,
    Path,
    Folder,
    Name,
}

impl Completion {
    fn new(kind: CompletionKind, span: &Span, text: impl Into<String>) -> Self {
        let text = text.into();
        Self { label: text.clone(), kind, detail: String::new(), span: span.clone(), text }
    }

    fn with_detail(self, detail: impl Into<String>) -> Self {
        Self { detail: detail.into(), ..self }
    }
}

struct Cursor<'a> {
    handoff: Entry<'a>,
    document: &'a Document,
    offset: usize,
    /// Its line, up to it.
    line_prefix: &'a str,
}

impl Cursor<'_> {
    /// The run of such characters that ends at it.
    fn prefix_span(&self, belongs: impl Fn(char) -> bool) -> Span {
        self.offset - (self.line_prefix.len() - self.line_prefix.trim_end_matches(belongs).len())
            ..self.offset
    }

    fn is_in_code(&self) -> bool {
        self.line_prefix.matches('`').count() % 2 == 1
    }
}

/// The best first.
pub fn complete(handoff: Entry, path: &RepoPath, offset: usize, today: Date) -> Vec<Completion> {
    let Some(document) = handoff.workspace.document(path) else { return Vec::new() };
    let before = &document.text[document.lines.span_at(offset).start..offset];
    let cursor = Cursor { handoff, document, offset, line_prefix: before };
    match () {
        () if document.outline.json.is_some() && cursor.is_in_code() => code::complete(&cursor),
        () if document.outline.json.is_some() => json::complete(&cursor).unwrap_or_default(),
        () => markdown::complete(&cursor, today),
    }
}

//! Suggests text to insert at the cursor.

mod code;
mod json;
mod markdown;

use jiff::civil::Date;

use super::Cursor;
use crate::text::Span;

pub struct Completion {
    pub label: String,
    pub kind: CompletionKind,
    pub detail: String,
    /// The span that `text` replaces, which is on the cursor's line.
    pub span: Span,
    pub text: String,
}

#[derive(Clone, Copy)]
pub enum CompletionKind {
    Section,
    Key,
    /// One of the values that a format allows for a field, such as a status.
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

/// Returns the completions at the cursor, best first.
pub fn complete(cursor: Cursor, today: Date) -> Vec<Completion> {
    match cursor.document.outline.json {
        Some(_) if cursor.is_in_code_span() => code::complete(cursor),
        Some(_) => json::complete(cursor).unwrap_or_default(),
        None => markdown::complete(cursor, today),
    }
}

//! Finds and redacts credentials in text.
//!
//! Looking random is not enough, because hashes and commit ids look random too. A credential needs
//! a known format or a revealing context, and [`find`] runs one scanner for each kind of evidence.
//! The scanners share `names`, which judges a name, and `value`, which judges a value. Every
//! printed line is scanned, so each scanner does a cheap substring test before compiling a regex.

mod commands;
mod http;
mod issuers;
mod named_values;
mod names;
mod nearby;
mod pasted;
mod tables;
#[cfg(test)]
mod tests;
mod value;

use std::{borrow::Cow, cmp::Reverse};

pub use self::pasted::find_pasted;
use super::{Span, replace_spans};

pub const REDACTED: &str = "[REDACTED]";

/// The maximum number of credentials whose copies are searched for. Each search reads all the text.
pub const MAX_KNOWN_VALUES: usize = 100;

#[derive(Clone, Debug)]
pub struct Secret {
    pub span: Span,
    /// A description with its article, such as "a GitHub token".
    pub kind: &'static str,
    /// Whether the value is certainly a credential, so that it is safe to overwrite.
    pub is_certain: bool,
}

impl Secret {
    fn new(span: Span, kind: &'static str, is_certain: bool) -> Self {
        Self { span, kind, is_certain }
    }
}

/// Returns the credentials in `text`, in source order and without overlaps.
pub fn find(text: &str) -> Vec<Secret> {
    let mut found = Vec::new();
    issuers::find(text, &mut found);
    http::find(text, &mut found);
    named_values::find(text, &mut found);
    commands::find(text, &mut found);
    tables::find(text, &mut found);
    let mut found = merge_overlapping(found);

    // A credential that is labelled once is also secret wherever it appears without a label.
    let mut distinct = found.clone();
    distinct.sort_by_key(|secret| (&text[secret.span.clone()], !secret.is_certain));
    distinct.dedup_by_key(|secret| &text[secret.span.clone()]);
    for secret in distinct.into_iter().take(MAX_KNOWN_VALUES) {
        let copies = find_copies(&text[secret.span], text);
        found.extend(copies.map(|span| Secret::new(span, secret.kind, secret.is_certain)));
    }
    merge_overlapping(found)
}

/// Returns the occurrences of `credential` in `text`, or none if it could be an ordinary word.
fn find_copies<'a>(credential: &'a str, text: &'a str) -> impl Iterator<Item = Span> {
    let text = if value::is_distinctive(credential) { text } else { "" };
    let spans = text.match_indices(credential).map(|(at, found)| at..at + found.len());
    spans.filter(move |span| {
        !text[..span.start].ends_with(|c: char| c.is_ascii_alphanumeric())
            && !text[span.end..].starts_with(|c: char| c.is_ascii_alphanumeric())
    })
}

/// Sorts the secrets and merges those that overlap. A merged secret keeps the first one's kind.
fn merge_overlapping(mut found: Vec<Secret>) -> Vec<Secret> {
    found.sort_by_key(|secret| (secret.span.start, Reverse(secret.span.end)));
    found.dedup_by(|later, kept| {
        let overlaps = later.span.start < kept.span.end;
        if later.span == kept.span {
            kept.is_certain |= later.is_certain;
        } else if overlaps {
            kept.span.end = kept.span.end.max(later.span.end);
        }
        overlaps
    });
    found
}

pub fn redact(text: &str) -> Cow<'_, str> {
    redact_unless(text, &[], |_| false)
}

/// Redacts the credentials that [`find`] detects and any copies of the `known` credentials. A
/// credential for which `is_kept` returns `true` is left as it is.
pub fn redact_unless<'a>(
    text: &'a str,
    known: &[&str],
    is_kept: impl Fn(&str) -> bool,
) -> Cow<'a, str> {
    let copies = known.iter().flat_map(|credential| find_copies(credential, text));
    let copies = copies.map(|span| Secret::new(span, "a credential", false));
    let mut secrets = merge_overlapping(find(text).into_iter().chain(copies).collect());
    secrets.retain(|secret| !is_kept(&text[secret.span.clone()]));
    if secrets.is_empty() {
        return Cow::Borrowed(text);
    }
    replace_spans(text, secrets.into_iter().map(|secret| (secret.span, REDACTED))).into()
}

/// Returns each run of consecutive bytes that `is_part` accepts. It must accept only ASCII.
fn byte_runs(text: &str, is_part: impl Fn(u8) -> bool) -> impl Iterator<Item = Span> {
    let (bytes, mut end) = (text.as_bytes(), 0);
    std::iter::from_fn(move || {
        let start = end + bytes[end..].iter().position(|byte| is_part(*byte))?;
        end = start + bytes[start..].iter().take_while(|byte| is_part(**byte)).count();
        Some(start..end)
    })
}

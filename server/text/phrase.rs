//! Formats counts, lists and untrusted text for use in messages.

use std::fmt::Display;

use itertools::Itertools;

use super::secret::redact;

/// Formats a count with its noun: "1 line", "2 lines".
pub fn pluralize(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Joins items as "a", "a and b" or "a, b and c", with `conjunction` in place of "and".
pub fn join_list(items: impl IntoIterator<Item = impl Display>, conjunction: &str) -> String {
    let mut items: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    match items.pop() {
        Some(last) if items.is_empty() => last,
        Some(last) => format!("{} {conjunction} {last}", items.join(", ")),
        None => String::new(),
    }
}

/// Returns a label such as "3 more" if `count` exceeds `shown`.
pub fn overflow_label(count: usize, shown: usize) -> Option<String> {
    (count > shown).then(|| format!("{} more", count - shown))
}

/// Returns the first `shown` lines, followed by a line that counts any others.
pub fn truncate_lines(lines: impl ExactSizeIterator<Item = String>, shown: usize) -> Vec<String> {
    let more = overflow_label(lines.len(), shown).map(|more| format!("… and {more}"));
    lines.take(shown).chain(more).collect()
}

/// Joins the first `shown` items and counts the others: "a, b and 3 more".
pub fn join_truncated(items: impl ExactSizeIterator<Item = impl Display>, shown: usize) -> String {
    let more = overflow_label(items.len(), shown);
    join_list(items.take(shown).map(|item| item.to_string()).chain(more), "and")
}

/// Returns `text` on one line, with single spaces.
pub fn collapse_whitespace(text: &str) -> String {
    text.split_whitespace().join(" ")
}

/// Returns `text` on one line, redacted and cut to about `limit` characters.
pub fn truncate(text: &str, limit: usize) -> String {
    // Redact first, because a truncated secret would no longer be recognised.
    let line = collapse_whitespace(&redact(text));
    match line.char_indices().nth(limit) {
        Some((end, _)) => format!("{}…", line[..end].trim_end()),
        None => line,
    }
}

/// Redacts the secrets in `text`, and replaces characters that could control a terminal.
pub fn sanitize(text: &str) -> String {
    redact(text).replace(is_unsafe_control, "\u{fffd}")
}

/// Applies [`sanitize`] to a text of several lines, and keeps the line breaks.
pub fn sanitize_lines(text: &str) -> String {
    redact(text).replace("\r\n", "\n").split('\n').map(sanitize).join("\n")
}

/// Returns whether `c` could control a terminal or change the direction of the displayed text.
pub fn is_unsafe_control(c: char) -> bool {
    (c.is_control() && c != '\t') || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

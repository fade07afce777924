//! Small pieces of the sentences that we print.

use std::fmt::Display;

use super::secret::redact;

/// "1 line", "2 lines".
pub fn pluralize(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// "a", "a and b", "a, b and c", with `conjunction` in the place of "and".
pub fn join_list(items: impl IntoIterator<Item = impl Display>, conjunction: &str) -> String {
    let mut items: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    match items.pop() {
        Some(last) if items.is_empty() => last,
        Some(last) => format!("{} {conjunction} {last}", items.join(", ")),
        None => String::new(),
    }
}

/// "3 more", if `count` items are more than are `shown`.
pub fn overflow_label(count: usize, shown: usize) -> Option<String> {
    (count > shown).then(|| format!("{} more", count - shown))
}

/// The first lines, and a last one that says how many more there are.
pub fn truncate_lines(lines: impl ExactSizeIterator<Item = String>, shown: usize) -> Vec<String> {
    let more = overflow_label(lines.len(), shown).map(|more| format!("… and {more}"));
    lines.take(shown).chain(more).collect()
}

/// "a, b and 3 more".
pub fn join_truncated(items: impl ExactSizeIterator<Item = impl Display>, shown: usize) -> String {
    let more = overflow_label(items.len(), shown);
    join_list(items.take(shown).map(|item| item.to_string()).chain(more), "and")
}

/// `text` on one line, with single spaces.
pub fn collapse_whitespace(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// `text` on one line, cut to about `limit` characters.
pub fn truncate(text: &str, limit: usize) -> String {
    // Half a secret would no longer be seen for one.
    let line = collapse_whitespace(&redact(text));
    match line.char_indices().nth(limit) {
        Some((end, _)) => format!("{}…", line[..end].trim_end()),
        None => line,
    }
}

/// `text` without its secrets, and without the characters that would steer a terminal.
pub fn sanitize(text: &str) -> String {
    redact(text).replace(is_unsafe_control, "\u{fffd}")
}

/// As `printable`, for text of several lines.
pub fn sanitize_lines(text: &str) -> String {
    redact(text).replace("\r\n", "\n").split('\n').map(sanitize).collect::<Vec<_>>().join("\n")
}

pub fn is_unsafe_control(c: char) -> bool {
    (c.is_control() && c != '\t') || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

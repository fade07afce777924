//! Escapes text for Markdown and YAML, so that it is not read as markup.

use super::{
    phrase::{collapse_whitespace, sanitize, truncate},
    regex,
};

/// Returns `text` on one line, escaped so that nothing renders as a link, image, tag or emphasis.
pub fn escape(text: &str) -> String {
    escape_marks(text, regex!(r"[\\`*\[\]<~$]|&\b|&#|\b_+|_+\b|^[-+#>=]"))
}

/// Works like [`escape`], but a pair of backticks still marks code.
pub fn escape_around_code(text: &str) -> String {
    escape_marks(text, regex!(r"(`[^`]+`)|[\\`*\[\]<~$]|&\b|&#|\b_+|_+\b|^[-+#>=]"))
}

/// Escapes each match of `marks`, unless its first group has matched.
fn escape_marks(text: &str, marks: &regex::Regex) -> String {
    let escape_each = |found: &regex::Captures| match found.get(1) {
        Some(kept) => kept.as_str().to_owned(),
        None => found[0].chars().flat_map(|c| ['\\', c]).collect(),
    };
    marks.replace_all(&sanitize(&collapse_whitespace(text)), escape_each).into_owned()
}

/// Breaks Markdown links, because VS Code notifications make `[words](command:...)` clickable.
pub fn break_links(text: &str) -> String {
    text.replace("](", "] (")
}

/// Returns `text` as inline code on one line, with secrets redacted.
pub fn code_span(text: &str) -> String {
    let line = sanitize(&collapse_whitespace(text));
    let (ticks, pad) = (backtick_fence(&line, 1), if line.contains('`') { " " } else { "" });
    format!("{ticks}{pad}{line}{pad}{ticks}")
}

/// Returns a code block that holds one line, truncated and with secrets redacted.
pub fn code_block(language: &str, line: &str) -> String {
    let fence = backtick_fence(line, 3);
    let language = language.replace(|c: char| !c.is_alphanumeric(), "");
    format!("{fence}{language}\n{}\n{fence}", sanitize(&truncate(line, 160)))
}

fn backtick_fence(text: &str, min_length: usize) -> String {
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(min_length.max(longest_run + 1))
}

/// Returns `text` on one line. Its markup is kept, except that it cannot open an HTML comment.
pub fn one_line(text: &str) -> String {
    sanitize(&collapse_whitespace(text)).replace("<!--", "&lt;!--")
}

/// Escapes the pipes in one line of Markdown, so that it fits in a table cell.
pub fn escape_cell(text: &str) -> String {
    regex!(r"\\?\|").replace_all(text, r"\|").into_owned()
}

/// Returns a code block whose fence is too long for any of `lines` to close it.
pub fn fenced_lines(lines: impl IntoIterator<Item = String>) -> String {
    let text: String = lines.into_iter().map(|line| sanitize(&line) + "\n").collect();
    let fence = backtick_fence(&text, 3);
    format!("{fence}\n{text}{fence}")
}

/// Returns `text` as a one-line YAML string, which is quoted unless it is unambiguous.
pub fn yaml_string(text: &str) -> String {
    let text = sanitize(&collapse_whitespace(text));
    let is_plain = regex!(r"^[A-Za-z_.][A-Za-z0-9_./ -]*$").is_match(&text);
    let is_keyword = regex!(r"(?i-u)^(?:y|n|yes|no|on|off|true|false|null|\.inf|\.nan|\.[0-9]+)$")
        .is_match(&text);
    if is_plain && !is_keyword { text } else { serde_json::Value::String(text).to_string() }
}

/// Returns whether `text` starts with the marker of a list item that is not indented.
pub fn starts_list_item(text: &str) -> bool {
    regex!(r"^(?:[-*+]|[0-9]+[.)]) ").is_match(text)
}

/// Returns a title as a key of JSON or YAML, or as the name of a tag.
pub fn data_key(title: &str) -> String {
    title.to_lowercase().replace(' ', "_")
}

//! Puts text into Markdown and YAML so that it stays text.

use super::{
    phrase::{collapse_whitespace, sanitize, truncate},
    regex,
};

/// On one line, with nothing left that would render as a link, an image, a tag or emphasis.
pub fn escape(text: &str) -> String {
    let line = sanitize(&collapse_whitespace(text));
    let marks = regex!(r"[\\`*\[\]<~&$]|\b_+|_+\b|^[-+#>=]");
    marks
        .replace_all(&line, |mark: &regex::Captures| {
            mark[0].chars().flat_map(|c| ['\\', c]).collect::<String>()
        })
        .into_owned()
}

/// For a notification, in which VS Code makes a link of `[words](command:...)`.
pub fn break_links(text: &str) -> String {
    text.replace("](", "] (")
}

pub fn code_span(text: &str) -> String {
    let line = sanitize(&collapse_whitespace(text));
    let (ticks, pad) = (backtick_fence(&line, 1), if line.contains('`') { " " } else { "" });
    format!("{ticks}{pad}{line}{pad}{ticks}")
}

pub fn code_block(language: &str, line: &str) -> String {
    let (fence, language) =
        (backtick_fence(line, 3), language.replace(|c: char| !c.is_alphanumeric(), ""));
    format!("{fence}{language}\n{}\n{fence}", sanitize(&truncate(line, 160)))
}

fn backtick_fence(text: &str, at_least: usize) -> String {
    "`".repeat(text.split(|c| c != '`').map(|run| run.len() + 1).fold(at_least, usize::max))
}

/// An author's own words on one line. Their markup holds, but no comment or tag can open.
pub fn one_line(text: &str) -> String {
    sanitize(&collapse_whitespace(text)).replace("<!--", "&lt;!--")
}

/// Markdown on one line, for a cell of a table.
pub fn escape_cell(text: &str) -> String {
    regex!(r"\\?\|").replace_all(text, r"\|").into_owned()
}

/// A code block that none of its lines can end.
pub fn fenced_lines(lines: impl IntoIterator<Item = String>) -> String {
    let text: String = lines.into_iter().map(|line| sanitize(&line) + "\n").collect();
    let fence = backtick_fence(&text, 3);
    format!("{fence}\n{text}{fence}")
}

/// A YAML string on one line, bare where that leaves no doubt.
pub fn yaml_string(text: &str) -> String {
    let text = sanitize(&collapse_whitespace(text));
    let is_plain = regex!(r"^[A-Za-z_.][A-Za-z0-9_./ -]*$").is_match(&text);
    let is_keyword = regex!(r"(?i-u)^(?:y|n|yes|no|on|off|true|false|null|\.inf|\.nan|\.[0-9]+)$")
        .is_match(&text);
    if is_plain && !is_keyword { text } else { serde_json::Value::String(text).to_string() }
}

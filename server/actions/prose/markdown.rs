//! Builds the Markdown of a section, and keeps a user's text from breaking out of that section.

use itertools::{Itertools, chain};
use serde_json::Value;

use crate::{
    parse::{none::NONE, sections},
    text::{
        markdown::{BlockKind, Outline},
        markup::one_line,
        regex,
    },
};

/// Returns an HTML comment that asks the author `question`, to follow a section's generated text.
pub fn closing_prompt(question: &str) -> String {
    format!("{} {question} -->", sections::CLOSING_PROMPT)
}

/// Joins the non-empty parts with blank lines. Returns `None` if there are none.
pub fn join_paragraphs(parts: impl IntoIterator<Item = Option<String>>) -> Option<String> {
    let text = parts.into_iter().flatten().filter(|part| !part.is_empty()).join("\n\n");
    (!text.is_empty()).then_some(text)
}

/// Renders JSON as Markdown. An array becomes a list, and an object becomes `**key:** value` lines.
pub fn render_value(value: &Value, ordered: bool) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => sanitize_body(text),
        Value::Array(items) if items.is_empty() => NONE.to_owned(),
        Value::Array(items) => {
            let mut lines = items.iter().enumerate().map(|(index, item)| {
                let marker = if ordered { format!("{}. ", index + 1) } else { "- ".to_owned() };
                render_list_item(&marker, &render_value(item, false))
            });
            lines.join("\n")
        }
        Value::Object(members) => members
            .iter()
            .map(|(key, value)| format!("**{}:** {}", one_line(key), render_value(value, false)))
            .join("\n"),
        other => other.to_string(),
    }
}

/// Puts `marker` in place of any list marker that `text` has, and indents the following lines.
pub fn render_list_item(marker: &str, text: &str) -> String {
    let text = regex!(r"^(?:[-*+]|[0-9]+[.)]) +").replace(text, "");
    let indented = format!("\n{}$1", " ".repeat(marker.len().min(4)));
    format!("{marker}{}", regex!(r"\n(.)").replace_all(&text, indented))
}

/// Makes `text` stay inside its section, by closing any open block and demoting its headings.
pub fn sanitize_body(text: &str) -> String {
    let text = normalize_newlines(text).replace('\0', "");
    let mut text = close_open_block(text.trim_matches('\n').trim_end());
    // Separating an underline from its heading can create another heading, so repeat until done.
    loop {
        let mut headings = probe_outline(&text).headings;
        headings.retain(|heading| heading.level <= 2 && heading.span.start <= text.len());
        if headings.is_empty() {
            return text;
        }
        for heading in headings.iter().rev() {
            // Undo the shift by one that `probe_outline` adds.
            let (start, end) = (heading.span.start - 1, heading.span.end - 1);
            match text[start..end].rfind('\n') {
                Some(underline) => text.insert(start + underline, '\n'),
                None => text.insert_str(start, &"#".repeat(3 - heading.level)),
            }
        }
    }
}

const PROBE_HEADING: &str = "\n\n# end";

/// Parses `text` with a heading appended. If that heading is not found, `text` has an unclosed
/// block. A newline is prepended so that `---` is not front matter, which shifts every span by one.
fn probe_outline(text: &str) -> Outline {
    Outline::parse(&format!("\n{text}{PROBE_HEADING}"))
}

/// Appends the line that closes an unclosed code fence or HTML block, if there is one.
fn close_open_block(text: &str) -> String {
    let is_closed = |text: &str, outline: &Outline| {
        let end = 1 + text.len() + PROBE_HEADING.len();
        outline.headings.last().is_some_and(|last| last.span.end == end)
    };
    let outline = probe_outline(text);
    if is_closed(text, &outline) {
        return text.to_owned();
    }
    let last_fence =
        outline.blocks.iter().rfind(|block| matches!(block.kind, BlockKind::CodeBlock { .. }));
    let fence = last_fence.and_then(|block| {
        let opening = text.get(..block.span.start.saturating_sub(1))?.rsplit('\n').next()?;
        Some(regex!("`{3,}|~{3,}").find(opening)?.as_str())
    });
    let closers = chain(fence, ["-->", "</pre>", "</script>", "</style>", "?>", "]]>", ">"]);
    let mut attempts = closers.map(|closer| format!("{text}\n{closer}"));
    attempts.find(|it| is_closed(it, &probe_outline(it))).unwrap_or_else(|| text.to_owned())
}

pub fn normalize_newlines(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded_config;

    proptest! {
        #![proptest_config(seeded_config(500))]

        #[test]
        fn prose_stays_in_its_section_and_keeps_its_words(
            lines in prop::collection::vec(
                "(```|````x|~~~|<!--|-->|# a|## b|---|===|word|- é|> ## c|<pre>| {4}d|)",
                0..8,
            ),
        ) {
            let text = lines.join("\n");
            let body = sanitize_body(&text);
            let outline = Outline::parse(&format!("## One\n\n{body}\n\n## Two\n"));
            let sections = outline.headings.iter().filter(|h| h.level <= 2);
            let titles: Vec<_> = sections.map(|h| h.title.as_str()).collect();
            prop_assert_eq!(titles, ["One", "Two"], "{}", body);
            let letters = |text: &str| text.replace(|c: char| !c.is_alphabetic(), "");
            prop_assert!(letters(&body).starts_with(&letters(&text)));
        }
    }
}

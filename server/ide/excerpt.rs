//! Quotes a block of a user's document as Markdown that renders only as text and code.

use crate::{
    model::Document,
    text::{
        markdown::{Block, InlineKind},
        markup::{code_span, escape},
    },
};

/// Renders a block's words and code spans, truncated to about `limit` characters.
pub fn render_block(document: &Document, block: &Block, limit: usize) -> String {
    // Words are collected until the next code span, and then escaped together.
    let (mut text, mut words) = (String::new(), String::new());
    let (mut remaining, mut end) = (limit, block.span.start);
    for inline in block.inlines.iter().filter(|inline| inline.kind != InlineKind::LinkTarget) {
        let gap = document.text.get(end..inline.span.start).unwrap_or_default();
        if gap.contains(['\n', '\r', '|']) {
            words.push(' ');
        }
        let source = document.masked_slice(&inline.span);
        let shown: String = source.chars().take(remaining).collect();
        remaining -= shown.chars().count();
        end = inline.span.end;
        if inline.kind == InlineKind::Code && !shown.is_empty() {
            flush_words(&mut text, &mut words);
            // Without a space between them, the backticks of two code spans would merge.
            if text.ends_with('`') {
                text.push(' ');
            }
            text += &code_span(&shown);
        } else {
            words += &shown;
        }
        if shown.len() < source.len() {
            words.push('…');
            break;
        }
    }
    flush_words(&mut text, &mut words);
    text.trim_end().to_owned()
}

/// Escapes `words` and moves them to `text`, keeping the surrounding spaces that `escape` trims.
fn flush_words(text: &mut String, words: &mut String) {
    let before = if words.starts_with(' ') && !text.is_empty() { " " } else { "" };
    let after = if words.ends_with(' ') && !words.trim().is_empty() { " " } else { "" };
    *text += &format!("{before}{}{after}", escape(words));
    words.clear();
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use pulldown_cmark::{Event, Options, Parser, Tag};

    use super::*;
    use crate::{testing::seeded_config, text::path::RepoPath};

    proptest! {
        #![proptest_config(seeded_config(500))]

        #[test]
        fn an_excerpt_renders_only_as_text_and_code(
            text in r"(\[a\]\(command:x\)|!|<img src=x>|[`*_~\\<>\[\]()#| ab\n]){0,20}",
        ) {
            let document = Document::new(RepoPath::new("a.md"), text.clone());
            let blocks = document.outline.blocks.iter().map(|b| render_block(&document, b, 30));
            for shown in blocks.chain([escape(&text), code_span(&text)]) {
                for event in Parser::new_ext(&format!("x {shown}"), Options::all()) {
                    let is_text = event == Event::Start(Tag::Paragraph)
                        || matches!(event, Event::Text(_) | Event::Code(_) | Event::End(_));
                    prop_assert!(is_text, "{shown}: {event:?}");
                }
            }
        }
    }

    #[test]
    fn ordinary_text_is_not_escaped() {
        assert_eq!(
            escape("Fix load_tokens (2026-01-05), step 2."),
            "Fix load_tokens (2026-01-05), step 2."
        );
    }
}

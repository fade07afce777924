//! A piece of a handoff as Markdown in which nothing renders but text and code.

use crate::{
    model::Document,
    text::{
        markdown::{Block, InlineKind},
        markup::{code_span, escape},
    },
};

/// A block's words and code spans, cut to about `limit` characters.
pub fn render_block(document: &Document, block: &Block, limit: usize) -> String {
    let (mut text, mut words, mut room, mut end) =
        (String::new(), String::new(), limit, block.span.start);
    let flush = |text: &mut String, words: &mut String| {
        let lead = if words.starts_with(' ') && !text.is_empty() { " " } else { "" };
        let trail = if words.ends_with(' ') && !words.trim().is_empty() { " " } else { "" };
        *text += &format!("{lead}{}{trail}", escape(&std::mem::take(words)));
    };
    for inline in block.inlines.iter().filter(|inline| inline.kind != InlineKind::LinkTarget) {
        let source = document.masked_slice(&inline.span);
        if document
            .text
            .get(end..inline.span.start)
            .is_some_and(|between| between.contains(['\n', '\r', '|']))
        {
            words.push(' ');
        }
        let shown: String = source.chars().take(room).collect();
        (room, end) = (room - shown.chars().count(), inline.span.end);
        if inline.kind == InlineKind::Code && !shown.is_empty() {
            flush(&mut text, &mut words);
            // Two spans that touch would read as other spans.
            text += &format!("{}{}", if text.ends_with('`') { " " } else { "" }, code_span(&shown));
        } else {
            words += &shown;
        }
        if shown.len() < source.len() {
            words.push('…');
            break;
        }
    }
    flush(&mut text, &mut words);
    text.trim_end().to_owned()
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
        fn nothing_renders_but_text_and_code(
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
    fn ordinary_text_is_left_as_it_is() {
        assert_eq!(
            escape("Fix load_tokens (2026-01-05), step 2."),
            "Fix load_tokens (2026-01-05), step 2."
        );
    }
}

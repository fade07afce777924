//! Renders Markdown as HTML that has no scripts, links or external resources.

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd, html};

use super::phrase::sanitize_lines;

/// Renders `markdown`. HTML tags are escaped, and a link or image becomes its text and its URL.
pub fn render(markdown: &str) -> String {
    let (text, mut urls) = (sanitize_lines(markdown), Vec::new());
    let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH;
    let events = Parser::new_ext(&text, options).filter_map(|event| match event {
        Event::Html(tag) | Event::InlineHtml(tag) => Some(Event::Text(tag)),
        Event::Start(Tag::HtmlBlock) => Some(Event::Start(Tag::Paragraph)),
        Event::End(TagEnd::HtmlBlock) => Some(Event::End(TagEnd::Paragraph)),
        Event::Start(Tag::CodeBlock(_)) => {
            Some(Event::Start(Tag::CodeBlock(CodeBlockKind::Indented)))
        }
        Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
            urls.push(dest_url);
            None
        }
        Event::End(TagEnd::Link | TagEnd::Image) => {
            Some(Event::Text(format!(" ({})", urls.pop()?).into()))
        }
        // Reports rely on their line breaks for layout.
        Event::SoftBreak => Some(Event::HardBreak),
        other => Some(other),
    });
    let mut page = String::new();
    html::push_html(&mut page, events);
    page
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::{testing::seeded_config, text::regex};

    #[test]
    fn links_images_and_tags_become_text() {
        assert_eq!(
            render("## A\n\n[b](command:c) ![d](http://e) `Vec<T>` <i>"),
            "<h2>A</h2>\n<p>b (command:c) d (http://e) <code>Vec&lt;T&gt;</code> &lt;i&gt;</p>\n"
        );
    }

    proptest! {
        #![proptest_config(seeded_config(500))]
        #[test]
        fn only_inert_tags_are_written(
            text in r#"(\[a\]\(command:x\)|!|<img src=x>|<http://a>|\[a\]: b|```|<script>|[`*"<>\[\]#| a\n]){0,20}"#,
        ) {
            let inert = regex!(r"</?(?:p|h[1-6]|ul|li|em|strong|code|pre|blockquote|br /|hr /)>");
            let page = render(&text);
            prop_assert!(!inert.replace_all(&page, "").contains('<'), "{}", page);
        }
    }
}

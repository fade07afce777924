//! Renders Markdown as plain text.

use pulldown_cmark::{Event, Parser, Tag, TagEnd};

/// Returns the words of `markdown` without its markup. Paragraphs and list items keep their lines.
pub fn from_markdown(markdown: &str) -> String {
    let mut text = String::new();
    for event in Parser::new(markdown) {
        match event {
            Event::Text(words) | Event::Code(words) => text += &words,
            Event::Html(tag) | Event::InlineHtml(tag) => text += &tag,
            Event::Start(Tag::Item) => text += "- ",
            Event::End(TagEnd::Paragraph | TagEnd::Heading(_)) => text += "\n\n",
            Event::SoftBreak | Event::HardBreak => text.push('\n'),
            Event::End(TagEnd::Item | TagEnd::List(_) | TagEnd::CodeBlock) => text.push('\n'),
            _ => {}
        }
    }
    text.trim_end().to_owned()
}

//! Renders Markdown as HTML that has no scripts, addresses or external resources.

use itertools::Itertools;
use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd, html};

use super::Span;

/// A part of the source that can be clicked. It is written as `<a data-link="INDEX">`, without an
/// address, so only the program that made the list of anchors decides what a click does.
pub struct Anchor {
    pub span: Span,
    /// Whether it is a whole passage, which should not be coloured like a link.
    pub is_passage: bool,
}

/// Renders `markdown`. HTML tags are escaped, and a link or image becomes its text and its URL.
pub fn render(markdown: &str, anchors: &[Anchor]) -> String {
    let (mut events, mut urls) = (Vec::new(), Vec::new());
    let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH;
    for (event, span) in Parser::new_ext(markdown, options).into_offset_iter() {
        // The span of a code span includes its backticks.
        let start = |text: &str| span.start + markdown[span.clone()].find(text).unwrap_or(0);
        match event {
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => {
                events.extend(split_at_anchors(&text, start(&text), anchors));
            }
            Event::Code(code) => {
                events.push(Event::InlineHtml("<code>".into()));
                events.extend(split_at_anchors(&code, start(&code), anchors));
                events.push(Event::InlineHtml("</code>".into()));
            }
            Event::Start(Tag::HtmlBlock) => events.push(Event::Start(Tag::Paragraph)),
            Event::End(TagEnd::HtmlBlock) => events.push(Event::End(TagEnd::Paragraph)),
            Event::Start(Tag::CodeBlock(_)) => {
                events.push(Event::Start(Tag::CodeBlock(CodeBlockKind::Indented)));
            }
            Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                urls.push(dest_url)
            }
            Event::End(TagEnd::Link | TagEnd::Image) => {
                let url = urls.pop().unwrap_or("".into());
                events.push(Event::Text(" (".into()));
                events.extend(split_at_anchors(&url, start(&url), anchors));
                events.push(Event::Text(")".into()));
            }
            // Reports rely on their line breaks for layout.
            Event::SoftBreak => events.push(Event::HardBreak),
            other => events.push(other),
        }
    }
    to_html(events)
}

/// Renders a diff, with a class on each line that was added or removed, or that starts a section.
pub fn render_diff(diff: &str, anchors: &[Anchor]) -> String {
    let (mut page, mut start) = (String::new(), 0);
    for line in diff.split_inclusive('\n') {
        let class = match line.as_bytes() {
            [b'#', b'#', ..] | [b'@', b'@', ..] => "heading",
            [b'+', ..] => "added",
            [b'-', ..] => "removed",
            _ => "context",
        };
        let text = to_html(split_at_anchors(line, start, anchors));
        page += &format!("<span class=\"{class}\">{text}</span>");
        start += line.len();
    }
    format!("<pre class=\"diff\">{page}</pre>\n")
}

/// Wraps the parts of `text`, which begins at `start` in the source, in the shortest anchor of each.
fn split_at_anchors(text: &str, start: usize, anchors: &[Anchor]) -> Vec<Event<'static>> {
    let overlaps =
        |(_, it): &(usize, &Anchor)| it.span.start < start + text.len() && start < it.span.end;
    let nearby = anchors.iter().enumerate().filter(overlaps).collect_vec();
    let anchor_at = |offset: usize| {
        let around = nearby.iter().filter(|(_, it)| it.span.contains(&(start + offset)));
        around.min_by_key(|(_, it)| it.span.len()).map(|(index, _)| *index)
    };
    let mut events = Vec::new();
    for (index, chars) in &text.char_indices().chunk_by(|(offset, _)| anchor_at(*offset)) {
        let part = Event::Text(chars.map(|(_, c)| c).collect::<String>().into());
        let Some(index) = index else {
            events.push(part);
            continue;
        };
        let class = if anchors[index].is_passage { "passage" } else { "link" };
        let tag = format!(r#"<a class="{class}" role="link" tabindex="0" data-link="{index}">"#);
        events.extend([Event::InlineHtml(tag.into()), part, Event::InlineHtml("</a>".into())]);
    }
    events
}

fn to_html(events: Vec<Event>) -> String {
    let mut page = String::new();
    html::push_html(&mut page, events.into_iter());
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
            render("## A\n\n[b](command:c) ![d](http://e) `Vec<T>` <i>", &[]),
            "<h2>A</h2>\n<p>b (command:c) d (http://e) <code>Vec&lt;T&gt;</code> &lt;i&gt;</p>\n"
        );
    }

    #[test]
    fn the_shortest_anchor_wins() {
        let anchors =
            [(0..13, true), (5..9, false)].map(|(span, is_passage)| Anchor { span, is_passage });
        let page = render("Fix `a.rs:<` *", &anchors);
        let page = regex!(r#" class.*?data-link="(\d)""#).replace_all(&page, "$1");
        assert_eq!(page, "<p><a0>Fix </a><code><a1>a.rs</a><a0>:&lt;</a></code><a0> </a>*</p>\n");
    }

    proptest! {
        #![proptest_config(seeded_config(500))]
        #[test]
        fn only_inert_tags_are_written(
            text in r#"(\[a\]\(command:x\)|!|<img src=x>|<http://a>|\[a\]: b|```|<script>|[`*"<>\[\]#| a\n]){0,20}"#,
        ) {
            let inert = regex!(r"</?(?:p|h[1-6]|ul|li|em|strong|code|pre|blockquote|br /|hr /|a)>");
            let page = render(&text, &[Anchor { span: 2..9, is_passage: false }]);
            let page = page.replace(r#" class="link" role="link" tabindex="0" data-link="0""#, "");
            prop_assert!(!inert.replace_all(&page, "").contains('<'), "{}", page);
        }
    }
}

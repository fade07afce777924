//! Presents a YAML handoff as an outline, in which each top-level key is a heading.
//!
//! The text is read line by line. Such files are typed as prose, with unquoted colons and backticks
//! in their values, so a YAML parser rejects many of them.

use super::{
    Span, bom_len,
    lines::LineIndex,
    markdown::{Block, BlockKind, Heading, Inline, InlineKind, Outline},
    regex, shift_span, trim_span,
};

pub fn parse(text: &str) -> Outline {
    let mut outline = Outline::default();
    // The indentation of each list that is open.
    let mut lists: Vec<usize> = Vec::new();
    let mut continues_block = false;
    for line in LineIndex::new(text).spans_in(0..text.len()) {
        let line = line.start.max(bom_len(text)).min(line.end)..line.end;
        let mut content = trim_span(text, line.clone());
        let (source, indent) = (&text[content.clone()], content.start - line.start);
        // A file that was pasted from a chat may have a code fence around it.
        let is_fence = indent == 0 && source.starts_with("```");
        if is_fence || source.starts_with('#') || matches!(source, "---" | "...") {
            outline.comments.push(content);
            continue;
        }
        if source.is_empty() {
            continues_block = false;
            continue;
        }
        let key = regex!(r"^([\w][\w -]*):(?:\s+[|>][-+]?$|\s+|$)").captures(source);
        let mut kind = BlockKind::Paragraph;
        if let Some(key) = key.as_ref().filter(|_| indent == 0) {
            let span = shift_span(key.get_match().range(), content.start);
            content.start = span.end;
            outline.blocks.push(Block {
                kind: BlockKind::Heading,
                span: span.clone(),
                inlines: Vec::new(),
            });
            outline.headings.push(Heading { level: 2, title: key[1].replace('_', " "), span });
            (lists, continues_block) = (Vec::new(), false);
        } else if source.starts_with("- ") {
            lists.retain(|outer| *outer < indent);
            lists.push(indent);
            content = trim_span(text, content.start + 2..content.end);
            (kind, continues_block) = (BlockKind::Item { depth: lists.len() }, false);
        } else if key.is_some() && lists.last().is_none_or(|open| indent <= *open) {
            (lists, continues_block) = (Vec::new(), false);
        }
        let content = unquote(text, content);
        if content.is_empty() || &text[content.clone()] == "[]" {
            continue;
        }
        let inlines = find_inlines(text, &content);
        match outline.blocks.last_mut().filter(|_| continues_block) {
            Some(block) => {
                block.span.end = content.end;
                block.inlines.extend(inlines);
            }
            None => outline.blocks.push(Block { kind, span: content, inlines }),
        }
        continues_block = true;
    }
    outline
}

fn unquote(text: &str, span: Span) -> Span {
    let is_quoted = regex!(r#"^(?:"[^"]*"|'[^']*')$"#).is_match(&text[span.clone()]);
    if is_quoted { span.start + 1..span.end - 1 } else { span }
}

fn find_inlines(text: &str, span: &Span) -> Vec<Inline> {
    let pieces = regex!(r"`(?<code>[^`]+)`|(?<text>[^`]+)").captures_iter(&text[span.clone()]);
    let inlines = pieces.filter_map(|piece| {
        let code = piece.name("code").map(|found| (InlineKind::Code, found));
        let (kind, found) = code.or(piece.name("text").map(|found| (InlineKind::Text, found)))?;
        Some(Inline { kind, span: shift_span(found.range(), span.start), strikethrough: false })
    });
    inlines.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fence_around_the_file_is_not_part_of_its_last_value() {
        let text = "```yaml\nnext:\n  - Measure\n```\n";
        let blocks = parse(text).blocks;
        assert_eq!(
            blocks.iter().map(|it| text[it.span.clone()].trim()).collect::<Vec<_>>(),
            ["next:", "Measure"]
        );
    }

    #[test]
    fn keys_become_headings_even_if_the_yaml_is_invalid() {
        let text = "---\n# note\ngoal: Fix: the `cache`\nnext_steps:\n  - \"Measure\"\n    - twice\nnotes: |\n  One\n  two\n";
        let outline = parse(text);
        let titles: Vec<_> = outline.headings.iter().map(|it| it.title.as_str()).collect();
        assert_eq!(titles, ["goal", "next steps", "notes"]);
        let blocks = outline.blocks.iter().filter(|it| it.kind != BlockKind::Heading);
        assert_eq!(
            blocks.map(|it| (it.kind.clone(), &text[it.span.clone()])).collect::<Vec<_>>(),
            [
                (BlockKind::Paragraph, "Fix: the `cache`"),
                (BlockKind::Item { depth: 1 }, "Measure"),
                (BlockKind::Item { depth: 2 }, "twice"),
                (BlockKind::Paragraph, "One\n  two"),
            ]
        );
    }
}

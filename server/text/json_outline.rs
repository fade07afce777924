//! Presents the strings of a JSON text as an outline, so that code for Markdown can read them.

use super::{
    json::{self, Value},
    markdown::{Block, BlockKind, Inline, InlineKind, Outline},
    regex, shift_span,
};

/// Returns whether the strings under `key` are paths. They are treated as code spans.
pub fn is_path_key(key: &str) -> bool {
    matches!(key, "file" | "files" | "path" | "paths" | "phase_dir")
}

pub fn parse(text: &str) -> Outline {
    let tree = json::parse(text);
    let mut outline = Outline::default();
    let nodes = tree.iter().flat_map(|root| root.walk());
    for (key, node) in nodes.filter(|(_, node)| matches!(node.value, Value::String(_))) {
        let span = node.span.start + 1..node.span.end - 1;
        let content = &text[span.clone()];
        if content.starts_with("<!--") && content.ends_with("-->") {
            outline.comments.push(span);
            continue;
        }
        let inline = |kind, span| Inline { kind, span, strikethrough: false };
        // An escape sequence separates two words.
        let pattern = regex!(r"`(?<code>[^`]+)`|\\(?:u[0-9a-fA-F]{4}|.)|(?<text>[^`\\]+)");
        let pieces = pattern.captures_iter(content).filter_map(|piece| {
            let part =
                |name, kind| Some(inline(kind, shift_span(piece.name(name)?.range(), span.start)));
            part("code", InlineKind::Code).or_else(|| part("text", InlineKind::Text))
        });
        let inlines = if is_path_key(key) {
            vec![inline(InlineKind::Code, span.clone())]
        } else {
            pieces.collect()
        };
        outline.blocks.push(Block { kind: BlockKind::JsonString, span, inlines });
    }
    outline.json = Some(tree);
    outline
}

//! The strings of a JSON text as blocks of prose, so that what reads Markdown can read them.

use super::{
    json::{self, Value},
    markdown::{Block, BlockKind, Inline, InlineKind, Outline},
    regex, shift_span,
};

pub fn is_path_key(key: &str) -> bool {
    matches!(key, "file" | "files" | "path" | "paths" | "phase_dir")
}

pub fn parse(text: &str) -> Outline {
    let tree = json::parse(text);
    let strings = tree
        .iter()
        .flat_map(|root| root.walk())
        .filter(|(_, node)| matches!(node.value, Value::String(_)));
    let mut outline = Outline::default();
    for (key, node) in strings {
        let span = node.span.start + 1..node.span.end - 1;
        if text[span.clone()].starts_with("<!--") && text[span.clone()].ends_with("-->") {
            outline.comments.push(span);
            continue;
        }
        let is_path = is_path_key(key);
        let inline = |kind, span| Inline { kind, span, strikethrough: false };
        // An escape parts two words.
        let pieces = regex!(r"`(?<code>[^`]+)`|\\(?:u[0-9a-fA-F]{4}|.)|(?<text>[^`\\]+)")
            .captures_iter(&text[span.clone()]);
        let inlines = pieces.filter_map(|piece| {
            let code = piece.name("code").map(|code| (InlineKind::Code, code));
            let (kind, found) =
                code.or(piece.name("text").map(|words| (InlineKind::Text, words)))?;
            Some(inline(kind, shift_span(found.range(), span.start)))
        });
        let inlines =
            if is_path { vec![inline(InlineKind::Code, span.clone())] } else { inlines.collect() };
        outline.blocks.push(Block { kind: BlockKind::JsonString, span, inlines });
    }
    outline.json = Some(tree);
    outline
}

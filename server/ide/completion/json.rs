//! Completes the keys, fixed words, ids and paths of a JSON handoff.

use std::sync::Arc;

use serde_json::json;

use super::{Completion, CompletionKind, Cursor, code};
use crate::{
    app::FORMATS,
    edit::{Splice, apply},
    model::{Anchor, Document, Shape},
    text::{
        Span,
        json::{self, Node},
        json_outline::is_path_key,
        regex, shifted,
        word::is_word_char,
    },
};

pub fn complete(cursor: &Cursor) -> Option<Vec<Completion>> {
    let (document, line) = (cursor.document, cursor.document.lines.around(cursor.offset));
    let mut strings = regex!(r#""(?:[^"\\]|\\.)*("?)"#).captures_iter(document.slice(&line));
    let string = strings.find_map(|found| {
        let span = shifted(found.get_match().range(), line.start);
        // One that is left open ends at the cursor.
        let whole = if found[1].is_empty() { span.start..cursor.offset } else { span.clone() };
        (span.start < cursor.offset && cursor.offset + found[1].len() <= span.end).then_some(whole)
    });
    let token = string.clone().unwrap_or_else(|| cursor.run_of(is_word_char));

    // What is being typed seldom parses, so it is read with a blank in its place.
    let blanks = ["\"\"", "\"\",", "\"\":0", "\"\":0,"].into_iter();
    let mut mended =
        blanks.map(|blank| apply(&document.text, [&Splice::replace(token.clone(), blank)]));
    let text = mended.find(|text| json::parse(text).is_ok())?;
    let format = FORMATS.iter().find(|format| format.name() == cursor.handoff.format)?;
    let handoff = format.read(vec![Arc::new(Document::new(document.path.clone(), text))]);

    let (mut shape, mut node, mut key) = (handoff.template.shape?, handoff.json()?, "");
    while node.span.start != token.start {
        if node.members().iter().any(|member| member.key_span.start == token.start) {
            return Some(keys(shape, node, &token, &document.text[token.end..]));
        }
        let item = node.items().iter().find(|item| item.span.contains(&token.start));
        let member = node.members().iter().find(|member| member.node.span.contains(&token.start));
        (node, key) =
            item.map(|item| (item, key)).or(member.map(|it| (&it.node, it.key.as_str())))?;
        shape = shape.inside(key)?;
    }
    if let Shape::OneOf(words) = shape {
        let word = |word| Completion::new(CompletionKind::Keyword, &token, json!(word).to_string());
        return Some(words.iter().map(word).collect());
    }
    if let Some(string) = string.filter(|_| is_path_key(key)) {
        return Some(code::paths(cursor, &(string.start + 1..cursor.offset)));
    }
    let anchors = handoff
        .anchors
        .iter()
        .filter(|anchor| anchor.cited_under.contains(&key) && anchor.scope.contains(&token.start));
    let is_own_id = handoff.anchors.iter().any(|anchor| anchor.id.place.span.start == token.start);
    let others = anchors.filter(|anchor| !is_own_id && !anchor.whole.span.contains(&token.start));
    let id = |anchor: &Anchor| {
        Completion::new(CompletionKind::Value, &token, handoff.text(&anchor.id.place))
            .about(&anchor.title)
    };
    Some(others.map(id).collect())
}

/// Those that the object lacks. `rest` is the text after the token.
fn keys(shape: &Shape, object: &Node, token: &Span, rest: &str) -> Vec<Completion> {
    let Shape::Object(keys) = shape else { return Vec::new() };
    let colon = if rest.trim_start().starts_with(':') { "" } else { ": " };
    let completions = keys.iter().filter(|key| object.get(key.name).is_none()).map(|key| {
        let name = Completion::new(CompletionKind::Key, token, format!("\"{}\"", key.name));
        let detail =
            if key.about.is_empty() { key.shape.description() } else { key.about.to_owned() };
        Completion { text: format!("{}{colon}", name.text), ..name.about(detail) }
    });
    completions.collect()
}

//! Completes the keys, keywords, ids and paths of a JSON handoff.

use std::sync::Arc;

use serde_json::json;

use super::{Completion, CompletionKind, Cursor, code};
use crate::{
    edit::{Splice, apply},
    formats,
    model::{Document, Handoff, Schema},
    text::{
        Span,
        json::{self, Node},
        json_outline::is_path_key,
        regex, shift_span,
        word::is_word_char,
    },
};

pub fn complete(cursor: Cursor) -> Option<Vec<Completion>> {
    let Cursor { document, offset, .. } = cursor;
    let string = string_at(cursor);
    let token = string.clone().unwrap_or_else(|| cursor.prefix_span(is_word_char));
    let handoff = parse_without_token(cursor, &token)?;

    // Walk down the JSON and its schema together, until the token is reached.
    let (mut schema, mut node, mut key) = (handoff.template.schema?, handoff.json()?, "");
    while node.span.start != token.start {
        if node.members().iter().any(|member| member.key_span.start == token.start) {
            return Some(complete_keys(schema, node, &token, &document.text[token.end..]));
        }
        if let Some(item) = node.items().iter().find(|item| item.span.contains(&token.start)) {
            node = item;
        } else {
            let member = node.members().iter().find(|it| it.node.span.contains(&token.start))?;
            (node, key) = (&member.node, &member.key);
        }
        schema = schema.child(key)?;
    }
    if let Schema::OneOf(words) = schema {
        let word = |word| Completion::new(CompletionKind::Keyword, &token, json!(word).to_string());
        return Some(words.iter().map(word).collect());
    }
    Some(match string {
        Some(span) if is_path_key(key) => code::complete_paths(cursor, &(span.start + 1..offset)),
        _ => complete_ids(&handoff, key, &token),
    })
}

/// Returns the string around the cursor, with its quotes. An unclosed string ends at the cursor.
fn string_at(Cursor { document, offset, .. }: Cursor) -> Option<Span> {
    let line = document.lines.span_at(offset);
    for found in regex!(r#""(?:[^"\\]|\\.)*("?)"#).captures_iter(document.slice(&line)) {
        let span = shift_span(found.get_match().range(), line.start);
        let closing_quote = &found[1];
        if span.start < offset && offset + closing_quote.len() <= span.end {
            return Some(if closing_quote.is_empty() { span.start..offset } else { span });
        }
    }
    None
}

/// Parses the handoff with an empty value or member in place of `token`, because half-typed JSON
/// rarely parses.
fn parse_without_token(cursor: Cursor, token: &Span) -> Option<Handoff> {
    let Document { path, text, .. } = cursor.document;
    let text = [r#""""#, r#""","#, r#""":0"#, r#""":0,"#]
        .into_iter()
        .map(|placeholder| apply(text, [&Splice::replace(token.clone(), placeholder)]))
        .find(|text| json::parse(text).is_ok())?;
    let reader = formats::of(&cursor.handoff).reader;
    Some(reader.read(vec![Arc::new(Document::new(path.clone(), text))]))
}

/// Completes the ids that the value of `key` can refer to, unless that value itself defines an id.
fn complete_ids(handoff: &Handoff, key: &str, token: &Span) -> Vec<Completion> {
    if handoff.anchors.iter().any(|anchor| anchor.id.location.span.start == token.start) {
        return Vec::new();
    }
    let anchors = handoff.anchors.iter().filter(|anchor| {
        anchor.reference_keys.contains(&key)
            && anchor.scope.contains(&token.start)
            && !anchor.location.span.contains(&token.start)
    });
    let id = |text| Completion::new(CompletionKind::Value, token, text);
    anchors.map(|it| id(handoff.text(&it.id.location)).with_detail(&it.title)).collect()
}

/// Completes the keys that `object` lacks. `rest` is the text after the token.
fn complete_keys(schema: &Schema, object: &Node, token: &Span, rest: &str) -> Vec<Completion> {
    let Schema::Object(keys) = schema else { return Vec::new() };
    let colon = if rest.trim_start().starts_with(':') { "" } else { ": " };
    let completions = keys.iter().filter(|key| object.get(key.name).is_none()).map(|key| {
        let name = Completion::new(CompletionKind::Key, token, format!("\"{}\"", key.name));
        let detail = match key.description {
            "" => key.schema.description(),
            description => description.to_owned(),
        };
        Completion { text: format!("{}{colon}", name.text), ..name.with_detail(detail) }
    });
    completions.collect()
}

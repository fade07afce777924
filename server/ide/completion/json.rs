//! Completes the keys, keywords, ids and paths of a JSON handoff.

use std::sync::Arc;

use serde_json::json;

use super::{Completion, CompletionKind, Cursor, code};
use crate::{
    edit::{Splice, apply},
    formats,
    model::{Document, Schema},
    text::{
        Span,
        json::{self, Node},
        json_outline::is_path_key,
        regex, shift_span,
        word::is_word_char,
    },
};

pub fn complete(cursor: Cursor) -> Option<Vec<Completion>> {
    let (document, line) = (cursor.document, cursor.document.lines.span_at(cursor.offset));
    let mut strings = regex!(r#""(?:[^"\\]|\\.)*("?)"#).captures_iter(document.slice(&line));
    let string = strings.find_map(|found| {
        let span = shift_span(found.get_match().range(), line.start);
        // A string without a closing quote ends at the cursor.
        let whole = if found[1].is_empty() { span.start..cursor.offset } else { span.clone() };
        (span.start < cursor.offset && cursor.offset + found[1].len() <= span.end).then_some(whole)
    });
    let token = string.clone().unwrap_or_else(|| cursor.prefix_span(is_word_char));

    // Half-typed JSON rarely parses, so the token is replaced with an empty value or member.
    let replace_token = |with| apply(&document.text, [&Splice::replace(token.clone(), with)]);
    let mut repaired = ["\"\"", "\"\",", "\"\":0", "\"\":0,"].into_iter().map(replace_token);
    let text = repaired.find(|text| json::parse(text).is_ok())?;
    let format = formats::of(&cursor.handoff).reader;
    let handoff = format.read(vec![Arc::new(Document::new(document.path.clone(), text))]);

    let (mut schema, mut node, mut key) = (handoff.template.schema?, handoff.json()?, "");
    while node.span.start != token.start {
        if node.members().iter().any(|member| member.key_span.start == token.start) {
            return Some(complete_keys(schema, node, &token, &document.text[token.end..]));
        }
        let item = node.items().iter().find(|item| item.span.contains(&token.start));
        let member = node.members().iter().find(|member| member.node.span.contains(&token.start));
        (node, key) =
            item.map(|item| (item, key)).or(member.map(|it| (&it.node, it.key.as_str())))?;
        schema = schema.child(key)?;
    }
    if let Schema::OneOf(words) = schema {
        let word = |word| Completion::new(CompletionKind::Keyword, &token, json!(word).to_string());
        return Some(words.iter().map(word).collect());
    }
    if let Some(string) = string.filter(|_| is_path_key(key)) {
        return Some(code::complete_paths(cursor, &(string.start + 1..cursor.offset)));
    }
    if handoff.anchors.iter().any(|anchor| anchor.id.location.span.start == token.start) {
        return None;
    }
    let anchors = handoff.anchors.iter().filter(|anchor| {
        anchor.reference_keys.contains(&key)
            && anchor.scope.contains(&token.start)
            && !anchor.location.span.contains(&token.start)
    });
    let id = |text| Completion::new(CompletionKind::Value, &token, text);
    Some(anchors.map(|it| id(handoff.text(&it.id.location)).with_detail(&it.title)).collect())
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

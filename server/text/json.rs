//! Parses JSON into a tree that records the span of each value.

use jsonc_parser::{CollectOptions, ParseOptions, ast, common::Ranged, parse_to_ast};

use super::{Span, bom_len, regex, shift_span};

#[derive(Debug)]
pub struct Node {
    pub span: Span,
    pub value: Value,
}

#[derive(Debug)]
pub enum Value {
    Object(Vec<Member>),
    Array(Vec<Node>),
    String(String),
    /// The number as written, except that `1.0` becomes `1`.
    Number(String),
    Bool(bool),
    Null,
}

#[derive(Debug)]
pub struct Member {
    pub key: String,
    pub key_span: Span,
    pub node: Node,
}

#[derive(Clone, Debug)]
pub struct SyntaxError {
    pub offset: usize,
    pub message: String,
}

/// Parses JSON without comments or trailing commas. It may start with a byte order mark.
pub fn parse(source: &str) -> Result<Node, SyntaxError> {
    let (bom, text) = source.split_at(bom_len(source));
    let error_at =
        |at, message: &str| SyntaxError { offset: bom.len() + at, message: message.into() };
    // The parser that records spans is lenient, so a strict parser validates the text first.
    if let Err(error) = serde_json::from_str::<serde_json::Value>(text) {
        let lines_before = text.split_inclusive('\n').take(error.line().saturating_sub(1));
        let offset = lines_before.map(str::len).sum::<usize>() + error.column().saturating_sub(1);
        let message = error.to_string();
        let message = message.split(" at line ").next().unwrap_or(&message);
        return Err(error_at(text.floor_char_boundary(offset), message));
    }
    let parsed = parse_to_ast(text, &CollectOptions::default(), &ParseOptions::default())
        .map_err(|error| error_at(error.range().start, &error.kind().to_string()))?;
    let empty = Node { span: 0..0, value: Value::Null };
    Ok(parsed.value.map_or(empty, |value| convert_node(value, bom.len())))
}

/// Parses JSON and rejects repeated keys, because the first value would be silently lost.
pub fn parse_unique_keys(text: &str) -> anyhow::Result<serde_json::Value> {
    let value = serde_json::from_str(text)?;
    for (_, node) in parse(text).iter().flat_map(Node::walk) {
        let mut seen = rustc_hash::FxHashSet::default();
        if let Some(member) = node.members().iter().find(|member| !seen.insert(&member.key)) {
            anyhow::bail!("the key `{}` is repeated", member.key);
        }
    }
    Ok(value)
}

/// Parses JSON from a JavaScript program, whose strings may hold half of a surrogate pair.
pub fn parse_lossy(text: &str) -> serde_json::Result<serde_json::Value> {
    serde_json::from_str(text).or_else(|_| serde_json::from_str(&replace_lone_surrogates(text)))
}

/// Replaces each unpaired surrogate with U+FFFD, which has the same length and so keeps positions.
fn replace_lone_surrogates(json: &str) -> String {
    let escapes = regex!(
        r"(?i-u)\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(?<lone>\\ud[89a-f][0-9a-f]{2})|\\\\"
    );
    let replace = |found: &regex::Captures| {
        if found.name("lone").is_some() { r"\ufffd".to_owned() } else { found[0].to_owned() }
    };
    escapes.replace_all(json, replace).into_owned()
}

/// Converts the parser's tree, and adds `offset` to every span.
fn convert_node(node: ast::Value, offset: usize) -> Node {
    let to_span = |range: jsonc_parser::common::Range| shift_span(range.start..range.end, offset);
    let to_node = |child| convert_node(child, offset);
    let to_member = |property: ast::ObjectProp| Member {
        key_span: to_span(property.name.range()),
        key: property.name.into_string(),
        node: convert_node(property.value, offset),
    };
    let span = to_span(node.range());
    let value = match node {
        ast::Value::Object(object) => {
            Value::Object(object.properties.into_iter().map(to_member).collect())
        }
        ast::Value::Array(array) => Value::Array(array.elements.into_iter().map(to_node).collect()),
        ast::Value::StringLit(text) => Value::String(text.value.into_owned()),
        ast::Value::NumberLit(number) => {
            Value::Number(number.value.strip_suffix(".0").unwrap_or(number.value).to_owned())
        }
        ast::Value::BooleanLit(flag) => Value::Bool(flag.value),
        ast::Value::NullKeyword(_) => Value::Null,
    };
    Node { span, value }
}

impl Node {
    pub fn members(&self) -> &[Member] {
        if let Value::Object(members) = &self.value { members } else { &[] }
    }

    pub fn items(&self) -> &[Self] {
        if let Value::Array(items) = &self.value { items } else { &[] }
    }

    /// Returns the value for `key`. If the key is repeated, the last wins, as in most parsers.
    pub fn get(&self, key: &str) -> Option<&Self> {
        self.members().iter().rfind(|member| member.key == key).map(|member| &member.node)
    }

    /// Returns the node that is reached by following `keys`.
    pub fn get_path(&self, keys: &[&str]) -> Option<&Self> {
        keys.iter().try_fold(self, |node, key| node.get(key))
    }

    /// Returns the text of a string or a number.
    pub fn as_scalar(&self) -> Option<&str> {
        if let Value::String(text) | Value::Number(text) = &self.value { Some(text) } else { None }
    }

    /// Returns the string or number for `key`, or an empty string if there is none.
    pub fn get_str(&self, key: &str) -> &str {
        self.get(key).and_then(Self::as_scalar).unwrap_or("")
    }

    /// Returns the items of the array for `key`, or an empty slice if there is none.
    pub fn get_array(&self, key: &str) -> &[Self] {
        self.get(key).map_or(&[], Self::items)
    }

    /// Yields this node and its descendants in source order, each with its nearest enclosing key.
    pub fn walk(&self) -> impl Iterator<Item = (&str, &Self)> {
        let mut stack = vec![("", self)];
        std::iter::from_fn(move || {
            let (key, node) = stack.pop()?;
            stack.extend(node.items().iter().rev().map(|item| (key, item)));
            stack.extend(node.members().iter().rev().map(|member| (&*member.key, &member.node)));
            Some((key, node))
        })
    }
}

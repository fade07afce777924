//! JSON as a tree that knows where each value is.

use jsonc_parser::{CollectOptions, ParseOptions, ast, common::Ranged, parse_to_ast};

use super::{Span, regex, shift_span};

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
    /// As written, but `1.0` is `1`.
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

pub fn parse(whole: &str) -> Result<Node, SyntaxError> {
    let text = whole.trim_start_matches('\u{feff}');
    let mark = whole.len() - text.len();
    // The parser that has the spans is lenient, so a strict one goes first.
    if let Err(error) = serde_json::from_str::<serde_json::Value>(text) {
        let line: usize =
            text.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
        let offset = mark + text.floor_char_boundary(line + error.column().saturating_sub(1));
        let message = error.to_string();
        return Err(SyntaxError {
            offset,
            message: message.split(" at line ").next().unwrap_or(&message).to_owned(),
        });
    }
    match parse_to_ast(text, &CollectOptions::default(), &ParseOptions::default()) {
        Ok(parsed) => Ok(parsed
            .value
            .map_or(Node { span: 0..0, value: Value::Null }, |value| convert_node(value, mark))),
        Err(error) => Err(SyntaxError {
            offset: mark + error.range().start,
            message: error.kind().to_string(),
        }),
    }
}

/// For input that is taken whole: a repeated key would lose its first value.
pub fn parse_strict(text: &str) -> anyhow::Result<serde_json::Value> {
    let value = serde_json::from_str(text)?;
    for (_, node) in parse(text).iter().flat_map(Node::walk) {
        let mut seen = rustc_hash::FxHashSet::default();
        if let Some(member) = node.members().iter().find(|member| !seen.insert(&member.key)) {
            anyhow::bail!("the key `{}` is repeated", member.key);
        }
    }
    Ok(value)
}

/// From a program in JavaScript, whose strings may hold half a surrogate pair.
pub fn parse_lossy(text: &str) -> serde_json::Result<serde_json::Value> {
    serde_json::from_str(text).or_else(|_| serde_json::from_str(&replace_lone_surrogates(text)))
}

/// U+FFFD is as long as what it replaces, so positions stay in step.
fn replace_lone_surrogates(json: &str) -> String {
    let escapes = regex!(
        r"(?i-u)\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(?<lone>\\ud[89a-f][0-9a-f]{2})|\\\\"
    );
    let mend = |found: &regex::Captures| {
        if found.name("lone").is_some() { r"\ufffd".to_owned() } else { found[0].to_owned() }
    };
    escapes.replace_all(json, mend).into_owned()
}

fn convert_node(value: ast::Value, by: usize) -> Node {
    let span = |range: jsonc_parser::common::Range| shift_span(range.start..range.end, by);
    let member = |property: ast::ObjectProp| Member {
        key_span: span(property.name.range()),
        key: property.name.into_string(),
        node: convert_node(property.value, by),
    };
    Node {
        span: span(value.range()),
        value: match value {
            ast::Value::Object(object) => {
                Value::Object(object.properties.into_iter().map(member).collect())
            }
            ast::Value::Array(array) => Value::Array(
                array.elements.into_iter().map(|item| convert_node(item, by)).collect(),
            ),
            ast::Value::StringLit(text) => Value::String(text.value.into_owned()),
            ast::Value::NumberLit(number) => {
                Value::Number(number.value.strip_suffix(".0").unwrap_or(number.value).to_owned())
            }
            ast::Value::BooleanLit(flag) => Value::Bool(flag.value),
            ast::Value::NullKeyword(_) => Value::Null,
        },
    }
}

impl Node {
    pub fn members(&self) -> &[Member] {
        if let Value::Object(members) = &self.value { members } else { &[] }
    }

    pub fn items(&self) -> &[Self] {
        if let Value::Array(items) = &self.value { items } else { &[] }
    }

    /// Of a repeated key, the last, as most readers have it.
    pub fn get(&self, key: &str) -> Option<&Self> {
        self.members().iter().rfind(|member| member.key == key).map(|member| &member.node)
    }

    /// The node that these keys lead to.
    pub fn get_path(&self, keys: &[&str]) -> Option<&Self> {
        keys.iter().try_fold(self, |node, key| node.get(key))
    }

    /// A string or a number.
    pub fn as_scalar(&self) -> Option<&str> {
        if let Value::String(text) | Value::Number(text) = &self.value { Some(text) } else { None }
    }

    /// Empty where the member is absent or no scalar.
    pub fn get_str(&self, key: &str) -> &str {
        self.get(key).and_then(Self::as_scalar).unwrap_or("")
    }

    /// Empty where the member is absent or no list.
    pub fn get_array(&self, key: &str) -> &[Self] {
        self.get(key).map_or(&[], Self::items)
    }

    /// This node and all below it, in the order of the text, each with the key that it is under.
    pub fn walk(&self) -> impl Iterator<Item = (&str, &Self)> {
        let mut stack = vec![("", self)];
        std::iter::from_fn(move || {
            let (key, node) = stack.pop()?;
            stack.extend(node.items().iter().rev().map(|item| (key, item)));
            stack.extend(
                node.members().iter().rev().map(|member| (member.key.as_str(), &member.node)),
            );
            Some((key, node))
        })
    }
}

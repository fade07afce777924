//! The schema of a JSON handoff, as data.

use crate::text::{
    date::find_date,
    json::{Node, Value},
    phrase::join_list,
};

#[derive(Debug)]
pub enum Schema {
    Text,
    /// A number or a string.
    Id,
    Bool,
    Time,
    OneOf(&'static [&'static str]),
    Array(&'static Schema),
    Object(&'static [Property]),
    /// An object with keys of the author's choice.
    Map(&'static Schema),
}

#[derive(Debug)]
pub struct Property {
    pub name: &'static str,
    pub schema: Schema,
    pub importance: Importance,
    /// For completion and the JSON Schema.
    pub description: &'static str,
}

impl Property {
    pub const fn new(name: &'static str, schema: Schema, weight: Importance) -> Self {
        Self { name, schema, importance: weight, description: "" }
    }

    pub const fn with_description(self, about: &'static str) -> Self {
        Self { description: about, ..self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Importance {
    /// The handoff cannot be loaded without it.
    Required,
    Expected,
    Optional,
}

/// A place where a document departs from its shape.
pub enum SchemaViolation<'a> {
    /// `owner` is the path to the object.
    MissingKeys {
        path: String,
        object: &'a Node,
        keys: Vec<&'a Property>,
    },
    InvalidValue {
        path: String,
        node: &'a Node,
        schema: &'a Schema,
        importance: Importance,
    },
}

impl Schema {
    /// In words, with its article.
    pub fn description(&self) -> String {
        match self {
            Self::Text => "a string".to_owned(),
            Self::Id => "a number or a string".to_owned(),
            Self::Bool => "true or false".to_owned(),
            Self::Time => "an ISO 8601 time".to_owned(),
            Self::OneOf(words) => join_list(words.iter().map(|word| format!("\"{word}\"")), "or"),
            Self::Array(_) => "a list".to_owned(),
            Self::Object(_) | Self::Map(_) => "an object".to_owned(),
        }
    }

    /// The shape of an item, or of the member under `key`.
    pub fn child(&self, key: &str) -> Option<&'static Self> {
        match *self {
            Self::Array(schema) | Self::Map(schema) => Some(schema),
            Self::Object(keys) => keys.iter().find(|own| own.name == key).map(|own| &own.schema),
            _ => None,
        }
    }

    /// Whether the node itself is of this shape, whatever is in it.
    pub fn accepts(&self, node: &Node) -> bool {
        !self
            .validate(node)
            .iter()
            .any(|violation| matches!(violation, SchemaViolation::InvalidValue { path, .. } if path.is_empty()))
    }

    /// Keys that the shape does not know are the author's own.
    pub fn validate<'a>(&'a self, root: &'a Node) -> Vec<SchemaViolation<'a>> {
        let mut violations = Vec::new();
        self.collect_violations(root, String::new(), Importance::Required, &mut violations);
        violations
    }

    fn collect_violations<'a>(
        &'a self,
        node: &'a Node,
        path: String,
        weight: Importance,
        violations: &mut Vec<SchemaViolation<'a>>,
    ) {
        match (self, &node.value) {
            (Self::Text | Self::Id, Value::String(_))
            | (Self::Id, Value::Number(_))
            | (Self::Bool, Value::Bool(_)) => {}
            (_, Value::Null) if weight == Importance::Optional => {}
            (Self::Time, Value::String(text)) if find_date(text).is_ok() => {}
            (Self::OneOf(words), Value::String(text))
                if words.iter().any(|word| word.eq_ignore_ascii_case(text)) => {}
            (Self::Array(schema), Value::Array(items)) => {
                for (index, item) in items.iter().enumerate() {
                    schema.collect_violations(
                        item,
                        format!("{path}[{index}]"),
                        Importance::Expected,
                        violations,
                    );
                }
            }
            (Self::Map(schema), Value::Object(members)) => {
                for member in members {
                    schema.collect_violations(
                        &member.node,
                        format!("{path}.{}", member.key),
                        weight,
                        violations,
                    );
                }
            }
            (Self::Object(keys), Value::Object(_)) => {
                let absent: Vec<_> = keys
                    .iter()
                    .filter(|key| {
                        key.importance != Importance::Optional && node.get(key.name).is_none()
                    })
                    .collect();
                if !absent.is_empty() {
                    violations.push(SchemaViolation::MissingKeys {
                        path: path.clone(),
                        object: node,
                        keys: absent,
                    });
                }
                for (key, value) in keys.iter().filter_map(|key| Some((key, node.get(key.name)?))) {
                    let path = format!("{path}.{}", key.name).trim_start_matches('.').to_owned();
                    key.schema.collect_violations(value, path, key.importance, violations);
                }
            }
            _ => violations.push(SchemaViolation::InvalidValue {
                path,
                node,
                schema: self,
                importance: weight,
            }),
        }
    }
}

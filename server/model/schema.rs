//! Describes and validates the structure of a JSON handoff.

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
    /// An object with arbitrary keys.
    Map(&'static Schema),
}

#[derive(Debug)]
pub struct Property {
    pub name: &'static str,
    pub schema: Schema,
    pub importance: Importance,
    /// The text that is shown in completions and in the JSON Schema.
    pub description: &'static str,
}

impl Property {
    pub const fn new(name: &'static str, schema: Schema, importance: Importance) -> Self {
        Self { name, schema, importance, description: "" }
    }

    pub const fn with_description(self, description: &'static str) -> Self {
        Self { description, ..self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Importance {
    /// The handoff cannot be loaded without this key.
    Required,
    Expected,
    Optional,
}

/// A place where a document does not match its schema. `path` is written like `steps[0].id`.
pub enum SchemaViolation<'a> {
    MissingKeys { path: String, object: &'a Node, keys: Vec<&'a Property> },
    InvalidValue { path: String, node: &'a Node, schema: &'a Schema, importance: Importance },
}

impl Schema {
    /// Describes the expected value for a message, as in "a string".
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

    /// Returns the schema of an array's elements, or of the member `key`.
    pub fn child(&self, key: &str) -> Option<&'static Self> {
        match *self {
            Self::Array(schema) | Self::Map(schema) => Some(schema),
            Self::Object(keys) => Some(&keys.iter().find(|known| known.name == key)?.schema),
            _ => None,
        }
    }

    /// Returns whether `node` has the right type, ignoring its children.
    pub fn accepts(&self, node: &Node) -> bool {
        !self.validate(node).iter().any(|violation| {
            matches!(violation, SchemaViolation::InvalidValue { path, .. } if path.is_empty())
        })
    }

    /// Returns every violation. Keys that the schema does not list are allowed.
    pub fn validate<'a>(&'a self, root: &'a Node) -> Vec<SchemaViolation<'a>> {
        self.validate_at(root, String::new(), Importance::Required)
    }

    fn validate_at<'a>(
        &'a self,
        node: &'a Node,
        path: String,
        importance: Importance,
    ) -> Vec<SchemaViolation<'a>> {
        let mut violations = Vec::new();
        match (self, &node.value) {
            (Self::Text | Self::Id, Value::String(_))
            | (Self::Id, Value::Number(_))
            | (Self::Bool, Value::Bool(_)) => {}
            (_, Value::Null) if importance == Importance::Optional => {}
            (Self::Time, Value::String(text)) if find_date(text).is_ok() => {}
            (Self::OneOf(words), Value::String(text))
                if words.iter().any(|word| word.eq_ignore_ascii_case(text)) => {}
            (Self::Array(schema), Value::Array(items)) => {
                for (index, item) in items.iter().enumerate() {
                    let path = format!("{path}[{index}]");
                    violations.extend(schema.validate_at(item, path, Importance::Expected));
                }
            }
            (Self::Map(schema), Value::Object(members)) => {
                for member in members {
                    let path = format!("{path}.{}", member.key);
                    violations.extend(schema.validate_at(&member.node, path, importance));
                }
            }
            (Self::Object(keys), Value::Object(_)) => {
                let expected = keys.iter().filter(|key| key.importance != Importance::Optional);
                let missing: Vec<_> = expected.filter(|key| node.get(key.name).is_none()).collect();
                if !missing.is_empty() {
                    let (path, keys) = (path.clone(), missing);
                    violations.push(SchemaViolation::MissingKeys { path, object: node, keys });
                }
                for (key, value) in keys.iter().filter_map(|key| Some((key, node.get(key.name)?))) {
                    let path = format!("{path}.{}", key.name).trim_start_matches('.').to_owned();
                    violations.extend(key.schema.validate_at(value, path, key.importance));
                }
            }
            (schema, _) => {
                violations.push(SchemaViolation::InvalidValue { path, node, schema, importance });
            }
        }
        violations
    }
}

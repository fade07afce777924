//! The schema of a JSON handoff, as data.

use crate::text::{
    date::find_date,
    json::{Node, Value},
    phrase::listed,
};

#[derive(Debug)]
pub enum Shape {
    Text,
    /// A number or a string.
    Id,
    Flag,
    Time,
    OneOf(&'static [&'static str]),
    List(&'static Shape),
    Object(&'static [Key]),
    /// An object with keys of the author's choice.
    Map(&'static Shape),
}

#[derive(Debug)]
pub struct Key {
    pub name: &'static str,
    pub shape: Shape,
    pub weight: Weight,
    /// For completion and the JSON Schema.
    pub about: &'static str,
}

impl Key {
    pub const fn new(name: &'static str, shape: Shape, weight: Weight) -> Self {
        Self { name, shape, weight, about: "" }
    }

    pub const fn about(self, about: &'static str) -> Self {
        Self { about, ..self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Weight {
    /// The handoff cannot be loaded without it.
    Essential,
    Expected,
    Optional,
}

/// A place where a document departs from its shape.
pub enum Misfit<'a> {
    /// `owner` is the path to the object.
    Absent {
        owner: String,
        object: &'a Node,
        keys: Vec<&'a Key>,
    },
    Wrong {
        path: String,
        node: &'a Node,
        shape: &'a Shape,
        weight: Weight,
    },
}

impl Shape {
    /// In words, with its article.
    pub fn description(&self) -> String {
        match self {
            Self::Text => "a string".to_owned(),
            Self::Id => "a number or a string".to_owned(),
            Self::Flag => "true or false".to_owned(),
            Self::Time => "an ISO 8601 time".to_owned(),
            Self::OneOf(words) => listed(words.iter().map(|word| format!("\"{word}\"")), "or"),
            Self::List(_) => "a list".to_owned(),
            Self::Object(_) | Self::Map(_) => "an object".to_owned(),
        }
    }

    /// The shape of an item, or of the member under `key`.
    pub fn inside(&self, key: &str) -> Option<&'static Self> {
        match *self {
            Self::List(shape) | Self::Map(shape) => Some(shape),
            Self::Object(keys) => keys.iter().find(|own| own.name == key).map(|own| &own.shape),
            _ => None,
        }
    }

    /// Whether the node itself is of this shape, whatever is in it.
    pub fn admits(&self, node: &Node) -> bool {
        !self
            .misfits(node)
            .iter()
            .any(|misfit| matches!(misfit, Misfit::Wrong { path, .. } if path.is_empty()))
    }

    /// Keys that the shape does not know are the author's own.
    pub fn misfits<'a>(&'a self, root: &'a Node) -> Vec<Misfit<'a>> {
        let mut misfits = Vec::new();
        self.compare(root, String::new(), Weight::Essential, &mut misfits);
        misfits
    }

    fn compare<'a>(
        &'a self,
        node: &'a Node,
        path: String,
        weight: Weight,
        misfits: &mut Vec<Misfit<'a>>,
    ) {
        match (self, &node.value) {
            (Self::Text | Self::Id, Value::Text(_))
            | (Self::Id, Value::Number(_))
            | (Self::Flag, Value::Flag(_)) => {}
            (_, Value::Null) if weight == Weight::Optional => {}
            (Self::Time, Value::Text(text)) if find_date(text).is_ok() => {}
            (Self::OneOf(words), Value::Text(text))
                if words.iter().any(|word| word.eq_ignore_ascii_case(text)) => {}
            (Self::List(shape), Value::List(items)) => {
                for (index, item) in items.iter().enumerate() {
                    shape.compare(item, format!("{path}[{index}]"), Weight::Expected, misfits);
                }
            }
            (Self::Map(shape), Value::Object(members)) => {
                for member in members {
                    shape.compare(&member.node, format!("{path}.{}", member.key), weight, misfits);
                }
            }
            (Self::Object(keys), Value::Object(_)) => {
                let absent: Vec<_> = keys
                    .iter()
                    .filter(|key| key.weight != Weight::Optional && node.get(key.name).is_none())
                    .collect();
                if !absent.is_empty() {
                    misfits.push(Misfit::Absent {
                        owner: path.clone(),
                        object: node,
                        keys: absent,
                    });
                }
                for (key, value) in keys.iter().filter_map(|key| Some((key, node.get(key.name)?))) {
                    let path = format!("{path}.{}", key.name).trim_start_matches('.').to_owned();
                    key.shape.compare(value, path, key.weight, misfits);
                }
            }
            _ => misfits.push(Misfit::Wrong { path, node, shape: self, weight }),
        }
    }
}

//! Edits JSON and keeps its layout: key order, indentation, line endings and unknown fields.

use anyhow::{Context, Result};
use jsonc_parser::{
    ParseOptions,
    cst::{CstArray, CstInputValue, CstObject, CstObjectProp, CstRootNode},
};
use serde_json::Value;

use crate::text::bom_len;

/// An editor for a JSON object. A `path` lists the keys and array indices from the root.
pub struct JsonEditor {
    bom: String,
    root: CstRootNode,
}

impl JsonEditor {
    pub fn new(source: &str) -> Result<Self> {
        let (bom, text) = source.split_at(bom_len(source));
        Ok(Self { bom: bom.to_owned(), root: CstRootNode::parse(text, &ParseOptions::default())? })
    }

    /// Returns the object at `path`. Creates missing objects, but never replaces an existing value.
    fn ensure_object(&self, path: &[&str]) -> Result<CstObject> {
        let root = self.root.object_value().context("the file does not hold a JSON object")?;
        let (mut object, mut keys) = (root, path.iter());
        while let Some(key) = keys.next() {
            let child = match object.array_value(key) {
                Some(array) => keys.next().and_then(|index| object_at(&array, index)),
                None => object.object_value_or_create(key),
            };
            object = child.with_context(|| format!("`{key}` is not an object"))?;
        }
        Ok(object)
    }

    /// Replaces the value of `key` in place, or appends the key if it is missing.
    pub fn set(&self, path: &[&str], key: &str, value: &Value) -> Result<()> {
        let object = self.ensure_object(path)?;
        match object.get(key) {
            Some(member) => member.set_value(to_cst_value(value)),
            None => drop(object.append(key, to_cst_value(value))),
        }
        Ok(())
    }

    pub fn insert_before(&self, path: &[&str], next: &str, key: &str, value: &Value) -> Result<()> {
        let object = self.ensure_object(path)?;
        let index = object.get(next).with_context(|| format!("there is no key `{next}`"))?;
        object.insert(index.property_index(), key, to_cst_value(value));
        Ok(())
    }

    pub fn remove_key(&self, path: &[&str], key: &str) -> Result<()> {
        self.ensure_object(path)?.get(key).into_iter().for_each(CstObjectProp::remove);
        Ok(())
    }

    pub fn append_key(&self, path: &[&str], key: &str, value: &Value) -> Result<()> {
        self.ensure_object(path)?.append(key, to_cst_value(value));
        Ok(())
    }

    /// Appends `value` to the array at `key`, and creates the array if it is missing.
    pub fn push(&self, path: &[&str], key: &str, value: &Value) -> Result<()> {
        let list = self.ensure_object(path)?.array_value_or_create(key);
        let list = list.with_context(|| format!("`{key}` is not a list"))?;
        if list.elements().is_empty() && self.root.to_string().trim().contains('\n') {
            list.ensure_multiline();
        }
        list.append(to_cst_value(value));
        Ok(())
    }

    pub fn remove_item(&self, path: &[&str], key: &str, index: usize) -> Result<()> {
        let list = self.ensure_object(path)?.array_value(key).map(|list| list.elements());
        let item = list.and_then(|items| items.into_iter().nth(index));
        item.with_context(|| format!("`{key}` has no item at index {index}"))?.remove();
        Ok(())
    }

    pub fn finish(self) -> String {
        format!("{}{}", self.bom, self.root)
    }
}

fn object_at(array: &CstArray, index: &str) -> Option<CstObject> {
    array.elements().get(index.parse::<usize>().ok()?)?.as_object()
}

fn to_cst_value(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(to_cst_value).collect()),
        Value::Object(members) => CstInputValue::Object(
            members.iter().map(|(key, value)| (key.clone(), to_cst_value(value))).collect(),
        ),
    }
}

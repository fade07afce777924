//! Adjusts the tools' JSON Schemas so that clients' validators accept them.

use std::sync::Arc;

use rmcp::model::{JsonObject, Tool};
use serde_json::{Value, json};

/// Adds the `worktree` argument, which every tool takes and which the server itself interprets.
pub fn add_worktree_argument(tool: &mut Tool) {
    let schema = Arc::make_mut(&mut tool.input_schema);
    schema.entry("properties").or_insert(json!({}))["worktree"] = json!({
        "type": ["string", "null"],
        "description": "The absolute path of the git worktree to work in. Give it if you have \
            moved to another worktree since the session started.",
    });
}

/// Extends a tool's output schema to cover an error result, which some clients validate too.
pub fn allow_errors(mut tool: Tool) -> Tool {
    if let Some(schema) = tool.output_schema.as_mut().map(Arc::make_mut) {
        let on_success = schema.remove("required").unwrap_or(json!([]));
        let on_error = json!(["version", "status", "message"]);
        let alternatives = json!([{"required": on_success}, {"required": on_error}]);
        schema.insert("anyOf".to_owned(), alternatives);
        let properties = schema.entry("properties").or_insert(json!({}));
        properties["status"] = json!({"enum": ["error"]});
        properties["message"] = json!({"type": "string", "description": "The error message."});
    }
    tool
}

/// Removes the formats that schemars gives to Rust's integer types, such as `uint32`. JSON Schema
/// does not define them, so validators warn about each one. The `minimum` stays.
pub fn remove_integer_formats(tool: &mut Tool) {
    for schema in tool.output_schema.iter_mut().chain([&mut tool.input_schema]) {
        remove_from_object(Arc::make_mut(schema));
    }
}

fn remove_from_object(object: &mut JsonObject) {
    let is_integer = |format: &str| format.starts_with("uint") || format.starts_with("int");
    object.retain(|key, value| key != "format" || !value.as_str().is_some_and(is_integer));
    object.values_mut().for_each(remove_from_value);
}

fn remove_from_value(value: &mut Value) {
    match value {
        Value::Object(object) => remove_from_object(object),
        Value::Array(items) => items.iter_mut().for_each(remove_from_value),
        _ => {}
    }
}

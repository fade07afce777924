//! Reads the JSON dialect of the agents' settings.

use anyhow::{Result, ensure};
use jsonc_parser::ParseOptions;
use serde_json::Value;

use crate::edit::JsonEditor;

/// The dialect that the agents accept: JSON with comments and trailing commas.
const JSON_WITH_COMMENTS: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

/// Returns the settings in `text`, and an editor for them. An empty text is an empty object.
pub fn open_json(text: &str) -> Result<(Value, JsonEditor)> {
    let text = if text.trim().is_empty() { "{\n}\n" } else { text };
    let value: Value = jsonc_parser::parse_to_serde_value(text, &JSON_WITH_COMMENTS)?;
    ensure!(value.is_object(), "the file does not contain a JSON object");
    Ok((value, JsonEditor::new(text)?))
}

/// Returns the items of an array, or no items for any other value.
pub fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

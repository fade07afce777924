//! Merges our hooks and our MCP server into each agent's existing settings.

mod codex;
mod hooks;

use anyhow::{Result, ensure};
use itertools::{Itertools, chain};
use jsonc_parser::ParseOptions;
use serde_json::{Value, json};

use self::hooks::add_hooks;
use super::Agent;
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

/// Computes a file's new text from its old text, which is empty for a new file.
type MergeFn = fn(Agent, &str) -> Result<String>;

/// Returns the file for an agent's hooks and the file for its MCP servers, and how to update each.
pub fn files(agent: Agent) -> [(&'static str, MergeFn); 2] {
    let (hooks, servers) = match agent {
        Agent::Claude => (".claude/settings.json", ".mcp.json"),
        Agent::Codex => (".codex/hooks.json", ".codex/config.toml"),
        Agent::Gemini => (".gemini/settings.json", ".gemini/settings.json"),
        Agent::Cursor => (".cursor/hooks.json", ".cursor/mcp.json"),
    };
    [(hooks, add_hooks), (servers, add_server)]
}

/// Returns the settings in `text`, and an editor for them. An empty text is an empty object.
fn open_json(text: &str) -> Result<(Value, JsonEditor)> {
    let text = if text.trim().is_empty() { "{\n}\n" } else { text };
    let value: Value = jsonc_parser::parse_to_serde_value(text, &JSON_WITH_COMMENTS)?;
    ensure!(value.is_object(), "it is not a JSON object");
    Ok((value, JsonEditor::new(text)?))
}

fn add_server(agent: Agent, text: &str) -> Result<String> {
    let stdio = |args: &[&str]| json!({"type": "stdio", "command": "handoff", "args": args});
    let server = match agent {
        Agent::Codex => return codex::add_server(text),
        Agent::Claude => stdio(&["mcp"]),
        // Cursor does not promise to start a server in the project's folder.
        Agent::Cursor => stdio(&["mcp", "${workspaceFolder}"]),
        Agent::Gemini => json!({"command": "handoff", "args": ["mcp"]}),
    };
    let (settings, editor) = open_json(text)?;
    let existing = settings["mcpServers"].get("handoff");
    if existing.is_none() {
        editor.append_key(&["mcpServers"], "handoff", &server)?;
    }
    // Gemini CLI withholds variables with names like this one unless the entry sets them, and git
    // needs it to sign and push over SSH.
    let (entry, name) = (existing.unwrap_or(&server), "SSH_AUTH_SOCK");
    if agent == Agent::Gemini && runs_our_server(entry) && entry["env"].get(name).is_none() {
        editor.append_key(&["mcpServers", "handoff", "env"], name, &json!(format!("${name}")))?;
    }
    Ok(editor.finish())
}

/// Returns whether an entry starts `handoff mcp`, perhaps by a path or through a launcher. Another
/// program that happens to have our entry's name must not be given variables or approvals.
fn runs_our_server(entry: &Value) -> bool {
    let words = chain([&entry["command"]], items(&entry["args"])).filter_map(Value::as_str);
    words.tuple_windows().any(|(program, argument)| {
        let name = program.rsplit(['/', '\\']).next();
        matches!(name, Some("handoff" | "handoff.exe")) && argument == "mcp"
    })
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::assert_generated;

    #[test]
    fn the_plugins_settings_are_generated() {
        assert_generated("plugin/hooks/hooks.json", &add_hooks(Agent::Claude, "").unwrap());
        assert_generated("plugin/.mcp.json", &add_server(Agent::Claude, "").unwrap());
    }
}

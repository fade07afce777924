//! Our entries in each agent's settings, merged into what is there.

use anyhow::{Context, Result, ensure};
use jsonc_parser::ParseOptions;
use serde_json::{Value, json};

use super::Agent;
use crate::{edit::JsonEditor, text::regex};

/// Gives a file's new text from its old one, which is empty for a new file.
pub type Merge = fn(Agent, &str) -> Result<String>;

/// What the agents accept: JSON with comments and trailing commas.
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

const TIMEOUT_SECONDS: u32 = 30;

pub fn files(agent: Agent) -> [(&'static str, Merge); 2] {
    match agent {
        Agent::Claude => [(".claude/settings.json", with_hooks), (".mcp.json", with_server)],
        Agent::Codex => {
            [(".codex/hooks.json", with_hooks), (".codex/config.toml", with_server_in_toml)]
        }
        Agent::Gemini => {
            [(".gemini/settings.json", with_hooks), (".gemini/settings.json", with_server)]
        }
        Agent::Cursor => [(".cursor/hooks.json", with_hooks), (".cursor/mcp.json", with_server)],
    }
}

fn opened(text: &str) -> Result<(Value, JsonEditor)> {
    let text = if text.trim().is_empty() { "{\n}\n" } else { text };
    let value: Value = jsonc_parser::parse_to_serde_value(text, &JSON_WITH_COMMENTS)?;
    ensure!(value.is_object(), "it is not a JSON object");
    Ok((value, JsonEditor::new(text)?))
}

fn with_hooks(agent: Agent, text: &str) -> Result<String> {
    let (settings, editor) = opened(text)?;
    if agent == Agent::Cursor && settings.get("version").is_none() {
        editor.set(&[], "version", &json!(1))?;
    }
    let (edits, timeout) = match agent {
        Agent::Claude => ("Write|Edit|MultiEdit", TIMEOUT_SECONDS),
        Agent::Codex => ("apply_patch", TIMEOUT_SECONDS),
        Agent::Gemini => ("write_file|replace", TIMEOUT_SECONDS * 1000),
        Agent::Cursor => ("Write", TIMEOUT_SECONDS),
    };
    let command = format!("handoff hook --agent {}", agent.name());
    for (event, matcher) in agent.events().into_iter().zip([None, Some(edits)]) {
        // The user may have given it a path, or another timeout.
        if regex!(r#"["'/\\ ]handoff(?:\.exe)?[\\"']* hook[ "]"#)
            .is_match(&settings["hooks"][event].to_string())
        {
            continue;
        }
        let mut entry = matcher.map_or(json!({}), |matcher| json!({"matcher": matcher}));
        match agent {
            Agent::Cursor => {
                (entry["command"], entry["timeout"]) = (json!(command), json!(timeout))
            }
            _ => {
                entry["hooks"] =
                    json!([{"type": "command", "command": command, "timeout": timeout}])
            }
        }
        editor.push(&["hooks"], event, &entry)?;
    }
    Ok(editor.finish())
}

fn with_server(agent: Agent, text: &str) -> Result<String> {
    let (settings, editor) = opened(text)?;
    let server = match agent {
        Agent::Gemini => json!({"command": "handoff", "args": ["mcp"]}),
        // Cursor does not promise to start a server in the project's folder.
        Agent::Cursor => {
            json!({"type": "stdio", "command": "handoff", "args": ["mcp", "${workspaceFolder}"]})
        }
        _ => json!({"type": "stdio", "command": "handoff", "args": ["mcp"]}),
    };
    if settings["mcpServers"].get("handoff").is_none() {
        editor.add(&["mcpServers"], "handoff", &server)?;
    }
    Ok(editor.finish())
}

fn with_server_in_toml(_agent: Agent, text: &str) -> Result<String> {
    let settings: toml::Table = text.parse()?;
    if settings.get("mcp_servers").is_some_and(|servers| servers.get("handoff").is_some()) {
        return Ok(text.to_owned());
    }
    let gap = if text.is_empty() {
        ""
    } else if text.ends_with('\n') {
        "\n"
    } else {
        "\n\n"
    };
    let table = format!("{gap}[mcp_servers.handoff]\ncommand = \"handoff\"\nargs = [\"mcp\"]\n");
    let new =
        text.to_owned() + &table.replace('\n', if text.contains("\r\n") { "\r\n" } else { "\n" });
    new.parse::<toml::Table>()
        .ok()
        .context("its `mcp_servers` is written in one piece; add `handoff` to it by hand")?;
    Ok(new)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::assert_generated;

    #[test]
    fn the_plugins_settings_are_generated() {
        assert_generated("plugin/hooks/hooks.json", &with_hooks(Agent::Claude, "").unwrap());
        assert_generated("plugin/.mcp.json", &with_server(Agent::Claude, "").unwrap());
    }
}

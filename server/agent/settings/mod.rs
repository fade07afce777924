//! Merges our hooks and our MCP server into each agent's existing settings.

mod codex;
mod hooks;
mod json;

use anyhow::Result;
use itertools::{Itertools, chain};
use serde_json::{Value, json};

pub use self::hooks::add_hooks;
use self::json::{items, open_json};
use super::Agent;
use crate::text::regex;

/// Returns the paths of an agent's hooks file, its MCP servers file and its skills folder.
pub fn paths(agent: Agent) -> [&'static str; 3] {
    match agent {
        Agent::Claude => [".claude/settings.json", ".mcp.json", ".claude/skills"],
        Agent::Codex => [".codex/hooks.json", ".codex/config.toml", ".agents/skills"],
        Agent::Gemini => [".gemini/settings.json", ".gemini/settings.json", ".agents/skills"],
        Agent::Cursor => [".cursor/hooks.json", ".cursor/mcp.json", ".agents/skills"],
    }
}

/// Returns `text`, which is empty for a new file, with our MCP server added.
pub fn add_server(agent: Agent, text: &str) -> Result<String> {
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

/// Returns whether the server named `handoff` in `text` appears to be ours. It only decides whether
/// to warn, so unlike `runs_our_server` it accepts a shell command or `npx handoff@1 mcp`.
pub fn has_our_server(agent: Agent, text: &str) -> Result<bool> {
    let entry = match agent {
        Agent::Codex => serde_json::to_value(codex::server_entry(text)?)?,
        _ => open_json(text)?.0["mcpServers"]["handoff"].clone(),
    };
    let mut words = chain([&entry["command"]], items(&entry["args"])).filter_map(Value::as_str);
    Ok(regex!(r"(?i)\bhandoff[^\s/\\]* +mcp\b").is_match(&words.join(" ")))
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::assert_generated;

    #[test]
    fn generated_plugin_settings_are_up_to_date() {
        assert_generated("plugin/hooks/hooks.json", &add_hooks(Agent::Claude, "").unwrap());
        assert_generated("plugin/.mcp.json", &add_server(Agent::Claude, "").unwrap());
    }
}

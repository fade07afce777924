//! Our entries in each agent's settings, merged into what is there.

mod codex;
mod hooks;
mod json;

use anyhow::Result;
use serde_json::{Value, json};

use self::hooks::add_hooks;
use super::Agent;

/// Gives a file's new text from its old one, which is empty for a new file.
pub type MergeFn = fn(Agent, &str) -> Result<String>;

pub fn files(agent: Agent) -> [(&'static str, MergeFn); 2] {
    match agent {
        Agent::Claude => [(".claude/settings.json", add_hooks), (".mcp.json", add_server)],
        Agent::Codex => {
            [(".codex/hooks.json", add_hooks), (".codex/config.toml", codex::add_server)]
        }
        Agent::Gemini => {
            [(".gemini/settings.json", add_hooks), (".gemini/settings.json", add_server)]
        }
        Agent::Cursor => [(".cursor/hooks.json", add_hooks), (".cursor/mcp.json", add_server)],
    }
}

fn add_server(agent: Agent, text: &str) -> Result<String> {
    let (settings, editor) = json::open(text)?;
    let server = match agent {
        Agent::Gemini => json!({"command": "handoff", "args": ["mcp"]}),
        // Cursor does not promise to start a server in the project's folder.
        Agent::Cursor => {
            json!({"type": "stdio", "command": "handoff", "args": ["mcp", "${workspaceFolder}"]})
        }
        _ => json!({"type": "stdio", "command": "handoff", "args": ["mcp"]}),
    };
    let existing = settings["mcpServers"].get("handoff");
    if existing.is_none() {
        editor.append_key(&["mcpServers"], "handoff", &server)?;
    }
    // Gemini CLI withholds variables with names like this one unless the entry sets them, and git
    // needs it to sign and push over SSH.
    let entry = existing.unwrap_or(&server);
    if agent == Agent::Gemini
        && runs_our_server(entry)
        && entry["env"].get("SSH_AUTH_SOCK").is_none()
    {
        editor.append_key(
            &["mcpServers", "handoff", "env"],
            "SSH_AUTH_SOCK",
            &json!("$SSH_AUTH_SOCK"),
        )?;
    }
    Ok(editor.finish())
}

/// Whether an entry starts `handoff mcp`, perhaps by a path or through a launcher. Another program
/// that happens to have our entry's name must not be given variables or approvals.
fn runs_our_server(entry: &Value) -> bool {
    let arguments = entry["args"].as_array().into_iter().flatten();
    let words: Vec<_> =
        [&entry["command"]].into_iter().chain(arguments).filter_map(Value::as_str).collect();
    words.windows(2).any(|pair| {
        let program = pair[0].rsplit(['/', '\\']).next();
        matches!(program, Some("handoff" | "handoff.exe")) && pair[1] == "mcp"
    })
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

//! Merges our hooks and our MCP server into each agent's existing settings.

mod codex;
mod hooks;
mod json;

use anyhow::{Result, ensure};
use itertools::{Itertools, chain};
use serde_json::{Value, json};

pub use self::hooks::add_hooks;
use self::json::{items, open_json};
use super::{Agent, installation::Installation, launcher::Launcher};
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
pub fn add_server(agent: Agent, installation: &Installation, text: &str) -> Result<String> {
    let new = match agent {
        Agent::Codex => codex::add_server(installation, text)?,
        _ => add_json_server(agent, installation, text)?,
    };
    // A new launcher replaces the whole list of arguments.
    let count_comments = |text| regex!(r"#|//|/\*").find_iter(text).count();
    ensure!(
        count_comments(&new) >= count_comments(text),
        "the `args` of the server `handoff` have to change; move the comment out of that list"
    );
    Ok(new)
}

fn add_json_server(agent: Agent, installation: &Installation, text: &str) -> Result<String> {
    let mut server = if agent == Agent::Gemini { json!({}) } else { json!({"type": "stdio"}) };
    // Cursor does not promise to start a server in the project's folder.
    let folder = (agent == Agent::Cursor).then_some("${workspaceFolder}");
    [server["command"], server["args"]] =
        command_and_args(installation.launcher_or_default(), chain(["mcp"], folder));
    let (settings, editor) = open_json(text)?;
    let existing = settings["mcpServers"].get("handoff");
    if existing.is_none() {
        editor.append_key(&["mcpServers"], "handoff", &server)?;
    } else if let Some([command, args]) = existing.and_then(|it| updated_command(it, installation))
    {
        editor.set(&["mcpServers", "handoff"], "command", &command)?;
        editor.set(&["mcpServers", "handoff"], "args", &args)?;
    }
    // Gemini CLI withholds variables with names like this one unless the entry sets them, and git
    // needs it to sign and push over SSH.
    let (entry, name) = (existing.unwrap_or(&server), "SSH_AUTH_SOCK");
    if agent == Agent::Gemini && runs_our_server(entry) && entry["env"].get(name).is_none() {
        editor.append_key(&["mcpServers", "handoff", "env"], name, &json!(format!("${name}")))?;
    }
    Ok(editor.finish())
}

/// Returns the `command` and the `args` of a server entry that runs this program with `arguments`.
fn command_and_args<'a>(
    launcher: &Launcher,
    arguments: impl IntoIterator<Item = &'a str>,
) -> [Value; 2] {
    let mut words = chain(launcher.words(), arguments.into_iter().map(str::to_owned));
    [words.next().into(), words.collect()]
}

/// Returns a new `command` and `args` for an entry of ours whose launcher has to be replaced.
fn updated_command(entry: &Value, installation: &Installation) -> Option<[Value; 2]> {
    let words = entry_words(entry).map(str::to_owned).collect_vec();
    let (old, rest) = Launcher::split_words(&words).filter(|_| runs_our_server(entry))?;
    Some(command_and_args(installation.replacement_for(&old)?, rest.iter().map(String::as_str)))
}

fn entry_words(entry: &Value) -> impl Iterator<Item = &str> {
    chain([&entry["command"]], items(&entry["args"])).filter_map(Value::as_str)
}

/// Returns whether the server named `handoff` in `text` appears to be ours. It only decides whether
/// to warn, so unlike `runs_our_server` it accepts a shell command or `npx handoff@1 mcp`.
pub fn has_our_server(agent: Agent, text: &str) -> Result<bool> {
    let entry = match agent {
        Agent::Codex => serde_json::to_value(codex::server_entry(text)?)?,
        _ => open_json(text)?.0["mcpServers"]["handoff"].clone(),
    };
    Ok(regex!(r"(?i)\bhandoff[^\s/\\]* +mcp\b").is_match(&entry_words(&entry).join(" ")))
}

/// Returns whether an entry starts `handoff mcp`, perhaps by a path or through a launcher. Another
/// program that happens to have our entry's name must not be given variables or approvals.
fn runs_our_server(entry: &Value) -> bool {
    entry_words(entry).tuple_windows().any(|(program, argument)| {
        let name = regex!(r"(?:^|[/\\])handoff(?:\.exe|-lsp(?:@.+)?)?$");
        name.is_match(program) && argument == "mcp"
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::assert_generated;

    #[test]
    fn generated_plugin_settings_are_up_to_date() {
        let (installation, launcher) =
            (Installation::default(), "${CLAUDE_PLUGIN_ROOT}/bin/handoff");
        let hooks = add_hooks(Agent::Claude, &installation, "").unwrap();
        let hooks = hooks.replace("handoff hook", &format!(r#"\"{launcher}\" hook"#));
        assert_generated("plugin/hooks/hooks.json", &hooks);
        let server = add_server(Agent::Claude, &installation, "").unwrap();
        let server = server.replace(r#": "handoff""#, &format!(r#": "{launcher}""#));
        assert_generated("plugin/.mcp.json", &server);
    }
}

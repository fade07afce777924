//! Adds our hooks to an agent's settings.

use anyhow::Result;
use serde_json::{Value, json};

use super::json::{items, open_json};
use crate::{
    agent::{Agent, SESSION_START, installation::Installation, launcher::Launcher},
    edit::JsonEditor,
    text::regex,
};

const TIMEOUT_SECONDS: u32 = 30;

/// Returns `text`, which is empty for a new file, with our hooks added.
pub fn add_hooks(agent: Agent, installation: &Installation, text: &str) -> Result<String> {
    let text = if agent == Agent::Gemini { move_gemini_hook(text)? } else { text.to_owned() };
    let (settings, editor) = open_json(&text)?;
    if agent == Agent::Cursor && settings.get("version").is_none() {
        editor.set(&[], "version", &json!(1))?;
    }
    let (edit_tools, timeout) = match agent {
        Agent::Claude => ("Write|Edit|MultiEdit", TIMEOUT_SECONDS),
        Agent::Codex => ("apply_patch", TIMEOUT_SECONDS),
        // Gemini CLI measures timeouts in milliseconds.
        Agent::Gemini => ("write_file|replace", TIMEOUT_SECONDS * 1000),
        Agent::Cursor => ("Write", TIMEOUT_SECONDS),
    };
    let command = format!(
        "{} hook --agent {}",
        installation.launcher_or_default().shell_command(),
        agent.name()
    );
    for (event, matcher) in agent.events().into_iter().zip([None, Some(edit_tools)]) {
        if calls_our_hook(&settings["hooks"][event]) {
            update_launchers(&editor, &["hooks", event], &settings["hooks"][event], installation)?;
            continue;
        }
        let mut entry = matcher.map_or(json!({}), |matcher| json!({"matcher": matcher}));
        if agent == Agent::Cursor {
            (entry["command"], entry["timeout"]) = (json!(command), json!(timeout));
        } else {
            entry["hooks"] = json!([{"type": "command", "command": command, "timeout": timeout}]);
        }
        editor.push(&["hooks"], event, &entry)?;
    }
    Ok(editor.finish())
}

/// Replaces the launcher of each of our hooks in the list `entries`, and keeps the hook's options.
fn update_launchers(
    editor: &JsonEditor,
    path: &[&str],
    entries: &Value,
    installation: &Installation,
) -> Result<()> {
    for (index, entry) in items(entries).iter().enumerate() {
        let index = index.to_string();
        let path = [path, &[&index]].concat();
        if let Some((old, rest)) = entry["command"].as_str().and_then(Launcher::split_shell_command)
            && rest.starts_with(" hook")
            && let Some(new) = installation.replacement_for(&old)
        {
            editor.set(&path, "command", &json!(new.shell_command() + rest))?;
        }
        update_launchers(editor, &[&path[..], &["hooks"]].concat(), &entry["hooks"], installation)?;
    }
    Ok(())
}

/// Returns whether `settings` run `handoff hook`, perhaps by a path or with other options.
fn calls_our_hook(settings: &Value) -> bool {
    regex!(r#"["'/\\ ]handoff(?:\.exe|-lsp(?:@\S+)?)?[\\"']* hook[ "]"#)
        .is_match(&settings.to_string())
}

/// Returns whether a hook entry runs `handoff hook` and nothing else. An entry with more commands
/// must not move to `BeforeAgent`, where those commands would run with every prompt.
fn runs_only_our_hook(handler: &Value) -> bool {
    let command = &handler["command"];
    calls_our_hook(command)
        && !regex!(r"[;\n]|&&|\s&\s").is_match(command.as_str().unwrap_or_default())
}

/// Moves our Gemini hook from `SessionStart`, where it can lose the user's prompt, to
/// `BeforeAgent`. The user's changes to the hook are kept, and other hooks stay where they are.
fn move_gemini_hook(text: &str) -> Result<String> {
    let (settings, editor) = open_json(text)?;
    let [new_event, _] = Agent::Gemini.events();
    let groups = items(&settings["hooks"][SESSION_START]);
    let is_ours = |group: &Value| {
        let handlers = items(&group["hooks"]);
        !handlers.is_empty() && handlers.iter().all(runs_only_our_hook)
    };
    let has_only_ours = !groups.is_empty() && groups.iter().all(is_ours);
    if has_only_ours
        && groups.iter().all(|group| group.get("matcher").is_none())
        && let Some(renamed) = rename_event(text, &settings, new_event)
    {
        return Ok(renamed);
    }

    let mut is_in_place = calls_our_hook(&settings["hooks"][new_event]);
    // Items are removed from the end, so that the indexes of the others stay valid.
    for (group_index, group) in groups.iter().enumerate().rev() {
        let handlers = items(&group["hooks"]).iter().enumerate().rev();
        for (index, handler) in handlers.filter(|(_, handler)| runs_only_our_hook(handler)) {
            if !is_in_place {
                editor.push(&["hooks"], new_event, &json!({"hooks": [handler]}))?;
                is_in_place = true;
            }
            let path = ["hooks", SESSION_START, &group_index.to_string()];
            editor.remove_item(&path, "hooks", index)?;
        }
        if is_ours(group) {
            editor.remove_item(&["hooks"], SESSION_START, group_index)?;
        }
    }
    if has_only_ours {
        editor.remove_key(&["hooks"], SESSION_START)?;
    }
    Ok(editor.finish())
}

/// Renames the key `hooks.SessionStart` in the text, which keeps the comments under it. Returns
/// `None` if the new key already exists.
fn rename_event(text: &str, settings: &Value, new_event: &str) -> Option<String> {
    let mut expected = settings.clone();
    let hooks = expected["hooks"].as_object_mut()?;
    let groups = hooks.remove(SESSION_START)?;
    if hooks.insert(new_event.to_owned(), groups).is_some() {
        return None;
    }
    // `SessionStart` may also occur in a comment or a string, so try renaming each occurrence.
    text.match_indices(SESSION_START)
        .map(|(at, name)| format!("{}{new_event}{}", &text[..at], &text[at + name.len()..]))
        .find(|renamed| open_json(renamed).is_ok_and(|(settings, _)| settings == expected))
}

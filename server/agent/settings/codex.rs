//! Adds our MCP server to Codex's `config.toml`, or completes an existing entry.
//!
//! The text is edited in place, so the user's comments and layout are kept.

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use toml::{
    Table, Value,
    de::{DeTable, DeValue},
};

use super::{command_and_args, runs_our_server, updated_command};
use crate::{agent::installation::Installation, text::Span};

/// Codex passes a server only a few basic variables and those that its entry lists. These are the
/// variables that `handoff` reads, and those that git needs to find its settings, sign and push.
const ENV_VARS: [&str; 6] = [
    "BEADS_DIR",
    "WAI_PROJECT",
    "SSH_AUTH_SOCK",
    "GNUPGHOME",
    "GIT_CONFIG_GLOBAL",
    "XDG_CONFIG_HOME",
];

/// `codex exec` refuses a destructive tool unless it is approved in advance. `take_over` only edits
/// handoff files. `advance` and `close` can commit, so approving them is left to the user.
const APPROVAL_TABLE: &str = "[mcp_servers.handoff.tools.take_over]\napproval_mode = \"approve\"\n";

pub fn add_server(installation: &Installation, text: &str) -> Result<String> {
    let mut text = text.to_owned();
    if server_entry(&text)?.is_none() {
        let [command, args] =
            command_and_args(installation.launcher_or_default(), ["mcp"]).map(to_toml);
        let table = format!("[mcp_servers.handoff]\ncommand = {}\nargs = {}\n", command?, args?);
        text = append_table(&text, &table)
            .context("cannot add to `mcp_servers` automatically; add a `handoff` entry by hand")?;
    }
    let entry = server_entry(&text)?.context("`mcp_servers.handoff` is missing")?;
    let as_json = serde_json::to_value(&entry)?;
    if !runs_our_server(&as_json) {
        return Ok(text);
    }
    let updated = updated_command(&as_json, installation).into_iter().flatten();
    for (key, value) in ["command", "args"].into_iter().zip(updated) {
        let (_, span) = key_value_spans(&text, key).context("cannot find the server's command")?;
        text.replace_range(span, &to_toml(value)?.to_string());
    }
    let text = add_env_vars(&text, &entry)?;
    let has_user_setting = entry.get("default_tools_approval_mode").is_some()
        || entry.get("tools").is_some_and(|tools| tools.get("take_over").is_some());
    if has_user_setting {
        return Ok(text);
    }
    // An inline table cannot be extended by a later header, so add a key to it instead.
    let approved = append_table(&text, APPROVAL_TABLE)
        .or_else(|| add_key(&text, "tools.take_over.approval_mode = \"approve\""));
    Ok(approved.unwrap_or(text))
}

pub fn server_entry(text: &str) -> Result<Option<Value>> {
    let settings: Table = text.parse()?;
    Ok(settings.get("mcp_servers").and_then(|servers| servers.get("handoff")).cloned())
}

fn to_toml(value: serde_json::Value) -> Result<Value> {
    Ok(Value::try_from(value)?)
}

fn add_env_vars(text: &str, entry: &Value) -> Result<String> {
    let listed = entry.get("env_vars");
    ensure!(listed.is_none_or(Value::is_array), "`mcp_servers.handoff.env_vars` is not a list");
    // An item is either a name, or a table with a `name`.
    let items = listed.and_then(Value::as_array).into_iter().flatten();
    let names: Vec<_> =
        items.filter_map(|item| item.get("name").unwrap_or(item).as_str()).collect();
    let has_fixed_value = |name: &str| entry.get("env").is_some_and(|env| env.get(name).is_some());
    let missing = ENV_VARS.iter().filter(|name| !names.contains(name) && !has_fixed_value(name));
    let missing = missing.map(|name| format!("\"{name}\"")).join(", ");
    if missing.is_empty() {
        return Ok(text.to_owned());
    }
    let new = match listed {
        None => add_key(text, &format!("env_vars = [{missing}]")),
        Some(_) => key_value_spans(text, "env_vars").and_then(|(_, list)| {
            let separator = if names.is_empty() { "" } else { ", " };
            insert(text, list.start + 1, &format!("{missing}{separator}"))
        }),
    };
    new.with_context(|| format!("add {missing} to the `env_vars` of `handoff` by hand"))
}

/// Adds `assignment` to our entry, after its `args`. The entry may be a table with a header, a run
/// of dotted keys or an inline table.
fn add_key(text: &str, assignment: &str) -> Option<String> {
    let (key, value) = key_value_spans(text, "args")?;
    // First try `, assignment`, which is valid only in an inline table. Otherwise add a new line.
    insert(text, value.end, &format!(", {assignment}")).or_else(|| {
        let line_start = text[..key.start].rfind('\n').map_or(0, |at| at + 1);
        let prefix = &text[line_start..key.start];
        let line_end = text[value.end..].find(['\r', '\n']).map_or(text.len(), |at| value.end + at);
        insert(text, line_end, &format!("\n{prefix}{assignment}"))
    })
}

/// Returns the spans of a key in our entry and of its value.
fn key_value_spans(text: &str, key: &str) -> Option<(Span, Span)> {
    let root = DeValue::Table(DeTable::parse(text).ok()?.into_inner());
    let entry = root.get("mcp_servers")?.get_ref().get("handoff")?.get_ref().as_table()?;
    let (key, value) = entry.iter().find(|(name, _)| name.get_ref() == key)?;
    Some((key.span(), value.span()))
}

fn append_table(text: &str, table: &str) -> Option<String> {
    let gap = match text.chars().last() {
        None => "",
        Some('\n') => "\n",
        Some(_) => "\n\n",
    };
    insert(text, text.len(), &format!("{gap}{table}"))
}

/// Inserts `addition` with the line endings of `text`. Returns `None` if the result is invalid.
fn insert(text: &str, offset: usize, addition: &str) -> Option<String> {
    let addition = addition.replace('\n', if text.contains("\r\n") { "\r\n" } else { "\n" });
    let new = format!("{}{addition}{}", &text[..offset], &text[offset..]);
    new.parse::<Table>().is_ok().then_some(new)
}

//! `handoff init`.

use serde_json::{Value, json};

use crate::{
    actions::assert_has,
    link::Link,
    run::{BINARY, isolated},
    sandbox::Sandbox,
};

const ALL: [&str; 3] = ["init", "--agent", "claude,codex,gemini,cursor"];

#[test]
fn sets_up_each_agent_and_is_idempotent() {
    let repo = Sandbox::new();
    repo.act(&[&ALL[..], &["--dry-run"]].concat());
    assert!(repo.files().is_empty());
    repo.act(&ALL);
    let files = repo.files();
    let expected = ".agents/skills/handoff/SKILL.md .claude/settings.json .claude/skills/handoff/SKILL.md \
        .codex/config.toml .codex/hooks.json .cursor/hooks.json .cursor/mcp.json .gemini/settings.json \
        .mcp.json handoff.toml";
    assert!(files.keys().eq(expected.split(' ')), "{:?}", files.keys());
    assert_has(&files[".gemini/settings.json"], &["AfterTool", "30000", "mcpServers"]);
    assert!(files[".claude/skills/handoff/SKILL.md"].lines().count() < 100);
    assert_eq!(repo.act(&ALL).report, "Everything is set up already.");
    assert_eq!(repo.files(), files);
    assert_eq!(repo.json(&[])["files"], json!([]));
}

#[test]
fn each_example_in_the_settings_is_valid() {
    let repo = Sandbox::new().with(&Link::first());
    repo.act(&["init"]);
    let text = repo.read("handoff.toml");
    let examples = text.lines().filter_map(|line| line.strip_prefix("# "));
    let examples: Vec<_> = examples.filter(|line| !line.ends_with('.')).collect();
    assert!(examples.len() > 10);
    repo.write("handoff.toml", examples.join("\n"));
    assert_eq!(repo.run(&["check"]).code, 0);
}

#[test]
fn keeps_every_line_of_existing_settings() {
    let repo = Sandbox::new();
    let json = "\u{feff}{\r\n\t// Ours.\r\n\t\"hooks\": {\r\n\t\t\"SessionStart\": [\r\n\t\t\t{ \"hooks\": [] }, // first\r\n\t\t],\r\n\t},\r\n}";
    let old = [
        (".claude/settings.json", json),
        (".mcp.json", r#"{"mcpServers": {"handoff": {"command": "/opt/handoff"}}}"#),
        (".codex/config.toml", "# Ours.\r\n[mcp_servers.other]\r\ncommand = 'x'"),
        (".agents/skills/handoff/SKILL.md", "Ours."),
        ("handoff.toml", "tier = 'light'\n"),
    ];
    old.iter().for_each(|(path, text)| repo.write(path, text));
    assert_has(&repo.act(&ALL).notes, &["SKILL.md differs", "unrelated MCP server called"]);
    for (path, text) in old {
        let new = repo.read(path);
        let mut lines = new.lines();
        assert!(text.lines().all(|line| lines.any(|it| it == line)), "{new}");
        assert_eq!(new == text, !text.contains('\r'));
        assert!(!text.contains('\r') || !new.replace("\r\n", "").contains('\n'), "{new:?}");
    }
    assert_has(
        &repo.read(".claude/settings.json"),
        &["\t\t\"PostToolUse\"", "hook --agent claude"],
    );
}

#[test]
fn unparsable_settings_are_an_error_and_nothing_is_written() {
    for (path, text) in [
        (".cursor/mcp.json", "{\"a\": 1 \"b\": 2}"),
        (".cursor/hooks.json", "[]"),
        (".gemini/settings.json", "{\"hooks\": 3}"),
        (".gemini/settings.json", "{\"hooks\": []}"),
        (".codex/config.toml", "model ="),
        (".codex/config.toml", "mcp_servers = { a = { command = 'x' } }"),
    ] {
        let repo = Sandbox::new();
        repo.write(path, text);
        assert_has(&repo.expect_error(&ALL), &[path]);
    }
}

#[cfg(unix)]
#[test]
fn follows_symlinks_only_inside_the_project() {
    use std::{fs, os::unix::fs::symlink};
    let repo = Sandbox::new();
    let outside = repo.root.join("../home");
    fs::create_dir(&outside).unwrap();
    symlink(&outside, repo.root.join(".claude")).unwrap();
    assert_has(&repo.expect_error(&ALL), &["outside the repository"]);
    assert_eq!(fs::read_dir(outside).unwrap().count(), 0);

    repo.remove(".claude");
    repo.write(".agents/skills/other/SKILL.md", "Other.");
    fs::create_dir(repo.root.join(".claude")).unwrap();
    symlink("../.agents/skills", repo.root.join(".claude/skills")).unwrap();
    assert_eq!(repo.act(&ALL).report.matches("SKILL.md").count(), 1);
}

/// Runs `init` twice on `old`, and returns the text that both runs leave.
fn upgraded(agent: &str, path: &str, old: &str) -> String {
    let repo = Sandbox::new();
    repo.write(path, old);
    repo.act(&["init", "--agent", agent]);
    assert_eq!(repo.act(&["init", "--agent", agent]).report, "Everything is set up already.");
    repo.read(path)
}

#[test]
fn geminis_hook_moves_to_before_agent_with_the_users_changes() {
    let ours =
        json!({"type": "command", "command": "/opt/handoff hook --agent gemini", "timeout": 9});
    let theirs = json!({"type": "command", "command": "greet"});
    let upgrade = |hooks: Value| {
        let server = json!({"command": "handoff", "args": ["mcp"], "env": {"A": "b"}});
        let old = json!({"hooks": hooks, "mcpServers": {"handoff": server}});
        let new = upgraded("gemini", ".gemini/settings.json", &format!("{old:#}"));
        let mut new: Value = serde_json::from_str(&new).unwrap();
        let variables = json!({"A": "b", "SSH_AUTH_SOCK": "$SSH_AUTH_SOCK"});
        assert_eq!(new["mcpServers"]["handoff"]["env"], variables);
        (new["hooks"]["SessionStart"].take(), new["hooks"]["BeforeAgent"].take())
    };
    let only = |handler: &Value| json!({"hooks": [handler]});
    assert_eq!(
        upgrade(json!({"SessionStart": [only(&ours)]})),
        (Value::Null, json!([only(&ours)]))
    );
    assert_eq!(
        upgrade(json!({"SessionStart": [{"hooks": [ours, theirs]}]})),
        (json!([only(&theirs)]), json!([only(&ours)]))
    );
    assert_eq!(
        upgrade(json!({"SessionStart": [only(&ours)], "BeforeAgent": [only(&theirs)]})),
        (Value::Null, json!([only(&theirs), only(&ours)]))
    );

    let commented = format!(
        "// SessionStart\n{{\"hooks\": {{\"SessionStart\": [ /* Ours. */ {}]}}}}",
        only(&ours)
    );
    let new = upgraded("gemini", ".gemini/settings.json", &commented);
    assert_has(&new, &["// SessionStart\n", "\"BeforeAgent\": [ /* Ours. */ "]);
}

#[test]
fn codexs_entry_gets_its_variables_and_only_take_over_is_approved() {
    let entry = "command = 'handoff'\nargs = ['mcp'] # Ours.\n";
    for old in [
        String::new(),
        format!("[mcp_servers.handoff]\n{entry}\n[other]\na = 1\n"),
        format!("[mcp_servers.handoff]\n{entry}env_vars = [\n  'MINE',\n  'BEADS_DIR',\n]")
            .replace('\n', "\r\n"),
        "[mcp_servers]\nhandoff.command = 'handoff'\nhandoff.args = ['mcp']".to_owned(),
        "[mcp_servers]\nhandoff = { command = '/opt/handoff', args = ['mcp'] }\n".to_owned(),
    ] {
        let new = upgraded("codex", ".codex/config.toml", &old);
        let settings = json!(new.parse::<toml::Table>().unwrap());
        let server = &settings["mcp_servers"]["handoff"];
        for name in ["BEADS_DIR", "WAI_PROJECT", "SSH_AUTH_SOCK"] {
            assert_eq!(server["env_vars"].to_string().matches(name).count(), 1, "{new}");
        }
        assert_eq!(server["tools"], json!({"take_over": {"approval_mode": "approve"}}));
        let mut characters = new.chars();
        assert!(old.chars().all(|kept| characters.any(|other| other == kept)), "{new}");
    }
}

#[test]
fn the_users_own_approvals_and_servers_are_left_alone() {
    let upgrade = |entry: &str| upgraded("codex", ".codex/config.toml", entry);
    let strict = "[mcp_servers.handoff]\ncommand = 'handoff'\nargs = ['mcp']\n\
        default_tools_approval_mode = 'prompt'\n";
    assert!(!upgrade(strict).contains("take_over"));
    let other = "[mcp_servers.handoff]\ncommand = 'other'\nargs = ['mcp']\n";
    assert_eq!(upgrade(other), other);
}

#[test]
fn only_the_entry_named_handoff_decides_whether_its_name_is_taken() {
    for (command, args, is_taken) in [
        ("other", json!(["serve"]), true),
        ("/opt/handoff/other", json!(["mcp"]), true),
        ("/opt/handoff", json!(["mcp"]), false),
        ("sh", json!(["-c", "handoff mcp ."]), false),
        ("uvx", json!(["handoff-lsp", "mcp"]), false),
    ] {
        let repo = Sandbox::new();
        let servers = json!({
            "handoff": {"command": command, "args": args},
            "unrelated": {"command": "tool", "args": ["mcp"]},
        });
        repo.write(".mcp.json", json!({"mcpServers": servers}).to_string());
        let toml = format!("[mcp_servers.handoff]\ncommand = '{command}'\nargs = {args}\n");
        repo.write(".codex/config.toml", toml);
        let notes = repo.act(&["init", "--agent", "claude,codex"]).notes;
        assert_eq!(
            notes.matches("unrelated MCP server").count(),
            if is_taken { 2 } else { 0 },
            "{notes}"
        );
    }
}

#[cfg(unix)]
#[test]
fn a_command_that_does_not_work_is_replaced_and_the_users_changes_are_kept() {
    let repo = Sandbox::new();
    let old = [
        (
            ".claude/settings.json",
            r#"{"hooks": {"SessionStart": [{"hooks": [ // Ours.
            {"command": "handoff hook --agent claude --sessions none", "timeout": 5},
            {"command": "handoff list"}]}]}}"#,
        ),
        (
            ".mcp.json",
            r#"{"mcpServers": {"handoff": {"command": "handoff", "args": ["mcp", "app"]}}}"#,
        ),
        (
            ".codex/config.toml",
            "[mcp_servers.handoff]\r\nargs = ['mcp'] # Ours.\r\ncommand = 'handoff'\r\n",
        ),
        (
            ".cursor/mcp.json",
            r#"{"mcpServers": {"handoff": {"command": "/opt/handoff", "args": ["mcp"]}}}"#,
        ),
    ];
    old.iter().for_each(|(path, text)| repo.write(path, text));
    assert_has(&repo.act(&ALL).notes, &["where it was not found"]);
    assert_eq!(repo.read(".mcp.json"), old[1].1);

    repo.write("node_modules/.bin/handoff-lsp", "");
    repo.write("programs/npx", "");
    let init = || {
        let mut command = isolated(BINARY, &repo.root);
        command.args(ALL).env("PATH", repo.root.join("programs")).output().unwrap().status.code()
    };
    repo.write(".mcp.json", old[1].1.replace("\"app\"", "/* Ours. */ \"app\""));
    assert_eq!(init(), Some(2));
    repo.write(".mcp.json", old[1].1);
    assert_eq!(init(), Some(0));

    let hook = r#"{"command": "npx --no-install handoff-lsp hook --agent claude --sessions none", "timeout": 5}"#;
    assert_has(&repo.read(".claude/settings.json"), &[hook, "// Ours.", r#""handoff list""#]);
    let server: Value = serde_json::from_str(&repo.read(".mcp.json")).unwrap();
    let expected = json!({"command": "npx", "args": ["--no-install", "handoff-lsp", "mcp", "app"]});
    assert_eq!(server["mcpServers"]["handoff"], expected);
    let codex = ["\"handoff-lsp\", \"mcp\"] # Ours.\r\n", "command = \"npx\"\r\n"];
    assert_has(&repo.read(".codex/config.toml"), &codex);
    assert_eq!(repo.read(".cursor/mcp.json"), old[3].1);
}

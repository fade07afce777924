//! `handoff init`.

use crate::{acting::assert_has, link::Link, sandbox::Sandbox};

const ALL: [&str; 3] = ["init", "--agent", "claude,codex,gemini,cursor"];

#[test]
fn it_sets_up_each_agent_and_a_second_run_changes_nothing() {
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
    assert_eq!(repo.json(&[])["files"], serde_json::json!([]));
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
fn it_keeps_every_line_of_the_settings_that_are_there() {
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
    assert_has(&repo.act(&ALL).notes, &["SKILL.md differs", "another server called"]);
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
fn it_refuses_what_it_cannot_parse_and_writes_nothing() {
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
        assert_has(&repo.refuses(&ALL), &[path]);
    }
}

#[cfg(unix)]
#[test]
fn it_follows_a_link_only_inside_the_project() {
    use std::{fs, os::unix::fs::symlink};
    let repo = Sandbox::new();
    let outside = repo.root.join("../home");
    fs::create_dir(&outside).unwrap();
    symlink(&outside, repo.root.join(".claude")).unwrap();
    assert_has(&repo.refuses(&ALL), &["out of the repository"]);
    assert_eq!(fs::read_dir(outside).unwrap().count(), 0);

    repo.remove(".claude");
    repo.write(".agents/skills/other/SKILL.md", "Other.");
    fs::create_dir(repo.root.join(".claude")).unwrap();
    symlink("../.agents/skills", repo.root.join(".claude/skills")).unwrap();
    assert_eq!(repo.act(&ALL).report.matches("SKILL.md").count(), 1);
}

//! The replies of the MCP server and the answers of the hook.

use serde_json::json;

use crate::{
    fixtures,
    link::Link,
    rpc::{Client, Protocol},
    sandbox::Sandbox,
    transcript::Transcript,
};

fn start(repo: &Sandbox) -> Client<'_> {
    let mut client = Client::start(repo, Protocol::Mcp);
    let info = json!({"name": "test", "version": "1"});
    let params = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": info});
    client.request("initialize", params);
    client.send(json!({"method": "notifications/initialized"}));
    client
}

#[test]
fn mcp_tools() {
    let repo = Sandbox::new();
    let mut client = start(&repo);
    client.request("tools/list", json!({}));
    client.assert_snapshot("mcp_tools");
}

#[test]
fn mcp_calls() {
    let repo = fixtures::stream();
    let mut client = start(&repo);
    for (name, arguments) in [
        ("check", json!({})),
        ("list", json!({})),
        ("brief", json!({"budget": 600})),
        ("take_over", json!({"by": "ada", "dry_run": true})),
        ("advance", json!({"step": 2, "errors": ["Timeout"], "dry_run": true})),
        ("advance", json!({"step": "3", "commands": ["make => passed"], "dry_run": true})),
        ("generate", json!({"title": "Eviction", "from": {"goal": "Evict."}, "dry_run": true})),
        ("generate", json!({"format": "wai", "dry_run": true})),
        ("generate", json!({"title": "Eviction", "tag": "cache", "dry_run": true})),
        ("close", json!({"dry_run": true})),
        ("advance", json!({"unheard_of": 1})),
        ("advance", json!({"dryRun": true})),
        ("brief", json!({"budget": "many"})),
        ("brief", json!({"format": "unheard-of"})),
        ("brief", json!({"path": "../HANDOFF.md"})),
        ("brief", json!({"path": ".git/HEAD"})),
        ("unheard_of", json!({})),
    ] {
        client.request("tools/call", json!({"name": name, "arguments": arguments}));
    }
    client.assert_snapshot("mcp_calls");
}

#[test]
fn hook() {
    let repo = fixtures::plain();
    let file = json!({"file_path": repo.root.join("HANDOFF.md")});
    let patch = json!({"command": "*** Begin Patch\n*** Update File: HANDOFF.md\n*** End Patch"});
    let mut transcript = Transcript::default();
    for (agent, start, edit, tool, input) in [
        ("claude", "SessionStart", "PostToolUse", "Edit", &file),
        ("codex", "SessionStart", "PostToolUse", "apply_patch", &patch),
        ("gemini", "BeforeAgent", "AfterTool", "replace", &file),
        ("cursor", "sessionStart", "postToolUse", "Write", &file),
    ] {
        let line = format!("hook --agent {agent}");
        let mut event = json!({"hook_event_name": start, "cwd": repo.root});
        transcript.run_with_json(&repo, &line, &event);
        event["hook_event_name"] = json!(edit);
        event["tool_name"] = json!(tool);
        for input in [input, &json!({"file_path": "src/store.rs"})] {
            event["tool_input"] = input.clone();
            transcript.run_with_json(&repo, &line, &event);
        }
    }
    transcript.run_with_input(&repo, "hook", "not JSON\n");
    let several = repo.with(&Link::first());
    several.commit("Hand off again");
    for (title, repo) in [
        ("several handoffs", several),
        ("no handoff", Sandbox::new()),
        ("chain", fixtures::chain()),
        ("execution", fixtures::execution()),
        ("phase", fixtures::phase()),
        ("stream", fixtures::stream()),
        ("wai", fixtures::wai()),
    ] {
        transcript.heading(title);
        let event = json!({"hook_event_name": "SessionStart", "cwd": repo.root});
        transcript.run_with_json(&repo, "hook", &event);
    }
    transcript.assert_snapshot("hook");
}

//! `handoff mcp` with several worktrees. `tests/agents/` tests it with a real MCP client.

use std::{
    io::{BufRead, BufReader, Write},
    path::{Path, PathBuf},
    process::{Child, Stdio},
    sync::mpsc::{Receiver, channel},
    time::Duration,
};

use serde_json::{Value, json};
use tower_lsp::lsp_types::Url;

use crate::{
    actions::assert_has,
    link::Link,
    sandbox::Sandbox,
    transcript::{Dialect, unfinished_work},
};

struct McpClient {
    server: Child,
    messages: Receiver<Value>,
    /// The answer to `roots/list`. With `None`, the client offers roots but never answers.
    roots: Option<Vec<PathBuf>>,
    requests: u64,
}

impl McpClient {
    fn spawn(repo: &Sandbox, arguments: &[&str]) -> Self {
        let mut command = repo.command(&[&["mcp"], arguments].concat());
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let output = BufReader::new(server.stdout.take().unwrap());
        let (sender, messages) = channel();
        std::thread::spawn(move || {
            for line in output.lines().map_while(Result::ok) {
                sender.send(serde_json::from_str(&line).unwrap()).ok();
            }
        });
        Self { server, messages, roots: Some(Vec::new()), requests: 0 }
    }

    fn start(repo: &Sandbox, arguments: &[&str]) -> Self {
        let mut client = Self::spawn(repo, arguments);
        let parameters = json!({
            "protocolVersion": "2025-06-18",
            "capabilities": {"roots": {}},
            "clientInfo": {"name": "test", "version": "1"},
        });
        client.request("initialize", parameters);
        client.send(json!({"method": "notifications/initialized"}));
        client
    }

    fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = json!("2.0");
        writeln!(self.server.stdin.as_mut().unwrap(), "{message}").unwrap();
    }

    fn request(&mut self, method: &str, params: Value) -> Value {
        self.requests += 1;
        self.send(json!({"id": self.requests, "method": method, "params": params}));
        loop {
            let mut message = self.messages.recv_timeout(Duration::from_secs(60)).unwrap();
            if message["method"].is_null() {
                return message["result"].take();
            }
            if let Some(roots) = self.roots.as_ref().filter(|_| message["method"] == "roots/list") {
                let root = |folder| json!({"uri": Url::from_file_path(folder).unwrap()});
                let roots: Value = roots.iter().map(root).collect();
                self.send(json!({"id": message["id"], "result": {"roots": roots}}));
            }
        }
    }

    fn call(&mut self, tool: &str, arguments: Value) -> Value {
        let parameters = json!({"name": tool, "arguments": arguments});
        self.request("tools/call", parameters)["structuredContent"].take()
    }

    #[track_caller]
    fn assert_checks_in(&mut self, worktree: &Path, arguments: Value) {
        let result = self.call("check", arguments);
        assert_eq!(result["worktree"], json!(worktree), "{result}");
        assert_eq!(result["files"][0]["path"], Link::first().path, "{result}");
    }
}

impl Drop for McpClient {
    fn drop(&mut self) {
        self.server.kill().ok();
        self.server.wait().ok();
    }
}

/// Returns a repository with a handoff, a worktree inside it, and a worktree beside it.
fn with_worktrees() -> (Sandbox, PathBuf, PathBuf) {
    let repo = Sandbox::new().with(&Link::first());
    repo.write(".gitignore", "trees/\n");
    repo.commit("Hand off");
    repo.git(&["worktree", "add", "-b", "inner", "trees/inner"]);
    repo.git(&["worktree", "add", "-b", "outer", "../outer tree"]);
    let (inner, outer) = (repo.root.join("trees/inner"), repo.root.with_file_name("outer tree"));
    (repo, inner, outer)
}

#[test]
fn a_call_works_in_the_worktree_of_its_argument_its_paths_or_the_clients_roots() {
    let (repo, inner, outer) = with_worktrees();
    let path = Link::first().path;
    let mut client = McpClient::start(&repo, &[]);
    client.assert_checks_in(&repo.root, json!({}));
    client.assert_checks_in(&outer, json!({"worktree": outer, "paths": [path]}));
    client.assert_checks_in(&outer, json!({"paths": [outer.join(&path)]}));
    client.assert_checks_in(&inner, json!({"paths": [format!("trees/inner/{path}")]}));

    let unrelated = Sandbox::new();
    client.roots = Some(vec![unrelated.root.clone(), outer.join("plans")]);
    client.assert_checks_in(&outer, json!({"paths": [path]}));
    client.assert_checks_in(&repo.root, json!({"paths": [repo.root.join(&path)]}));

    let written = client.call("advance", json!({"title": "Eviction"}));
    let text = std::fs::read_to_string(outer.join(written["handoff"].as_str().unwrap())).unwrap();
    assert_has(&text, &["**Branch:** `outer`"]);
    assert_eq!(repo.git(&["status", "--porcelain"]), "");
}

#[test]
fn a_client_of_the_stateless_protocol_is_asked_for_its_roots_in_a_result() {
    let (repo, _, outer) = with_worktrees();
    let mut client = McpClient::spawn(&repo, &[]);
    let meta = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientInfo": {"name": "test", "version": "1"},
        "io.modelcontextprotocol/clientCapabilities": {"roots": {}},
    });
    let mut call = json!({"name": "list", "arguments": {}, "_meta": meta});
    let asked = client.request("tools/call", call.clone());
    assert_eq!(asked["inputRequests"]["roots"]["method"], "roots/list", "{asked}");

    call["requestState"] = asked["requestState"].clone();
    let unanswered = client.request("tools/call", call.clone());
    assert_eq!(unanswered["structuredContent"]["worktree"], json!(repo.root));

    let roots = json!([{"uri": Url::from_file_path(&outer).unwrap()}]);
    call["inputResponses"] = json!({"roots": {"roots": roots}});
    assert_eq!(client.request("tools/call", call)["structuredContent"]["worktree"], json!(outer));
}

#[test]
fn another_repository_and_a_mix_of_worktrees_are_refused() {
    let (repo, inner, outer) = with_worktrees();
    let (other, path) = (Sandbox::new().with(&Link::first()), Link::first().path);
    let mut client = McpClient::start(&repo, &[]);
    for (arguments, expected) in [
        (json!({"worktree": other.root}), "is not a worktree of this repository"),
        (json!({"worktree": "trees/removed"}), "is not a worktree of this repository"),
        (json!({"paths": [other.root.join(&path)]}), "is outside the repository"),
        (json!({"paths": [path, outer.join(&path)]}), "make one call for each"),
        (json!({"worktree": inner, "paths": [outer.join(&path)]}), "make one call for each"),
    ] {
        assert_has(client.call("check", arguments)["message"].as_str().unwrap(), &[expected]);
    }
}

#[test]
fn roots_are_ignored_if_the_client_is_silent_or_the_user_named_a_folder() {
    let (repo, inner, outer) = with_worktrees();
    let mut silent = McpClient::start(&repo, &[]);
    silent.roots = None;
    silent.assert_checks_in(&repo.root, json!({}));

    let mut pinned = McpClient::start(&repo, &["trees/inner"]);
    pinned.roots = Some(vec![outer]);
    pinned.assert_checks_in(&inner, json!({}));
}

#[test]
fn integers_have_a_minimum_and_no_format() {
    let tools = McpClient::start(&Sandbox::new(), &[]).request("tools/list", json!({})).to_string();
    assert!(tools.contains(r#""minimum":0"#) && !tools.contains(r#""format":""#), "{tools}");
}

#[test]
fn a_model_may_use_the_sessions_of_this_worktree_only() {
    let repo = Sandbox::new();
    let own = unfinished_work(Dialect::CodexLegacy, &repo.root).save(&repo.home(), "own");
    let other = unfinished_work(Dialect::Claude, "/srv/other").save(&repo.home(), "other");
    let mut client = McpClient::start(&repo, &[]);
    let refused = client.call("generate", json!({"session": other}));
    assert_eq!((&refused["status"], repo.files().len()), (&json!("error"), 0));

    let from = json!({"where_we_are": "All tests pass."});
    let written = client.call("generate", json!({"session": true, "from": from}));
    assert_has(&repo.read(written["handoff"].as_str().unwrap()), &["Backoff"]);
    assert_has(&written["findings"].to_string(), &["unsupported-claim"]);
    assert_has(&client.call("check", json!({"session": own})).to_string(), &["unsupported-claim"]);
}

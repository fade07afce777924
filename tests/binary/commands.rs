//! Tests of the actions as language server commands.

use serde_json::{Value, json};

use crate::{
    client::{Client, range},
    execution,
    link::Link,
    run::field_values,
    sandbox::Sandbox,
    stream::{self, repository},
    transcript::{Dialect, unfinished_work},
};

impl Client {
    pub fn execute(&mut self, command: &str, argument: Value) -> Value {
        self.request(
            "workspace/executeCommand",
            json!({"command": command, "arguments": [argument]}),
        )
    }

    fn actions(&mut self, path: &str, line: u64) -> Value {
        let params = json!({"textDocument": {"uri": self.uri(path)}, "range": range(line, 0, 0), "context": {"diagnostics": []}});
        self.request("textDocument/codeAction", params)
    }

    fn choose(&mut self, path: &str, line: u64, title: &str) -> Value {
        let actions = self.actions(path, line);
        let action = actions
            .as_array()
            .unwrap()
            .iter()
            .find(|action| action["title"].as_str().unwrap().starts_with(title));
        let command =
            &action.unwrap_or_else(|| panic!("{:?}", field_values(&actions, "title")))["command"];
        self.execute(command["command"].as_str().unwrap(), command["arguments"][0].clone())
    }
}

#[test]
fn a_command_matches_the_cli_and_opens_the_first_prompt() {
    let repo = Sandbox::new();
    let mut client = Client::start(&repo);
    let commands = [
        "generate",
        "brief",
        "diff",
        "takeOver",
        "advance",
        "note",
        "finish",
        "close",
        "archive",
        "split",
        "branch",
        "migrate",
        "list",
        "search",
        "session",
        "init",
        "open",
        "showCommit",
    ]
    .map(|name| format!("handoff.{name}"));
    assert_eq!(client.capabilities["executeCommandProvider"]["commands"], json!(commands));
    let planned = client
        .execute("handoff.generate", json!({"title": "Cache", "tag": "cache", "dryRun": true}));
    assert_eq!(planned, repo.act(&["generate", "Cache", "--tag", "cache", "--dry-run"]).result);

    let path = client.execute("handoff.generate", json!({"title": "Cache"}))["handoff"]
        .as_str()
        .unwrap()
        .to_owned();
    while client.opened.is_null() {
        client.receive();
    }
    let text = repo.read(&path);
    let (line, prompt) = text.lines().enumerate().find(|(_, it)| it.starts_with("<!--")).unwrap();
    assert_eq!(
        (&client.opened["uri"], &client.opened["selection"]),
        (&json!(client.uri(&path)), &range(line as u64, 0, prompt.len() as u64))
    );
    assert_eq!(client.execute("handoff.list", json!({}))["handoffs"][0]["draft"], true);
    assert!(
        client.execute("handoff.close", json!({"comit": 1}))["message"]
            .as_str()
            .unwrap()
            .contains("comit")
    );
}

#[test]
fn a_question_is_shown_as_a_prompt_or_as_code_actions() {
    for asks in [true, false] {
        let (repo, path) = (repository("a", &[("a", "done", "done")]), stream::path("a"));
        let mut client = Client::with_capabilities(
            &repo,
            if asks { json!({"window": {"showMessage": {}}}) } else { json!({}) },
        );
        client.open(&path, &repo.read(&path));
        let mut result = client.choose(&path, 0, "Take over");
        if !asks {
            assert_eq!(result["question"]["id"], "finished");
            result = client.choose(&path, 0, "Answer question `finished` with `reopen`");
        }
        assert!(result["status"] == "done" && repo.read(&path).contains("status: in_progress"));
        assert!(client.shown.last().unwrap().starts_with("Using handoff"));
        assert!(!client.actions(&path, 0).to_string().contains("Answer"));
    }
}

#[test]
fn an_action_rejects_an_unsaved_buffer_but_accepts_an_outdated_one() {
    let (repo, path) = (repository("a", &[("a", "open", "open")]), stream::path("a"));
    let (mut client, text) = (Client::start(&repo), repo.read(&path));
    client.open(&path, &text);
    client.change(&path, 2, json!([{"text": text.clone() + "Unsaved"}]));
    let files = repo.files();
    assert!(
        client.execute("handoff.advance", json!({}))["message"]
            .as_str()
            .unwrap()
            .contains(&format!("{path} has unsaved"))
    );
    assert_eq!(repo.files(), files);

    client.change(&path, 3, json!([{"text": text}]));
    let line = text.lines().position(|line| line.starts_with("3. ")).unwrap() as u64;
    client.choose(&path, line, "Finish step 3");
    client.execute("handoff.advance", json!({"uri": client.uri(&path), "step": 2}));
    assert!(repo.read(&path).contains("2. [x] Test a.\n3. [x] Ship a."));
}

#[test]
fn a_long_handoff_has_a_split_action() {
    let link = Link::first().of_length(420);
    let repo = Sandbox::new().with(&link);
    let mut client = Client::start(&repo);
    client.open(&link.path, &link.text);
    assert_eq!(
        client.choose(&link.path, 0, "Split")["handoff"],
        link.path.replace(".md", "_part1.md")
    );
}

#[test]
fn json_a_pointer_and_an_index_have_diagnostics_hovers_and_actions() {
    let (repo, mut handoff) =
        (repository("a", &[("a", "in_progress", "open")]), execution::complete());
    handoff["summary"] = json!("🙂 \"Now\"\nwarm_up() works.");
    let text = format!("{handoff:#}");
    repo.write(execution::PATH, &text);
    repo.write("cache.py", "def warm_up(): pass\n");
    repo.commit("Hand off");
    repo.remove("cache.py");
    let mut client = Client::start(&repo);
    let (pointer, index) = ("docs/handoffs/CURRENT", "docs/handoffs/INDEX.md");
    [execution::PATH, pointer, index].iter().for_each(|path| client.open(path, &repo.read(path)));
    client.open("package.json", "{oops");

    assert_eq!(
        client.diagnostics(execution::PATH, 1, &["stale-identifier"])[0]["range"],
        range(8, 26, 33)
    );
    assert!(
        client.at("textDocument/hover", execution::PATH, 8, 28).to_string().contains("is gone")
    );
    assert!(client.at("textDocument/hover", pointer, 0, 3).to_string().contains("Finish part a."));
    let drift = client.diagnostics(index, 1, &["index-drift"]).remove(0);
    assert_eq!(
        field_values(&client.quick_fixes(index, &drift), "title"),
        ["Mark the index row as in_progress", "Mark the file as open"]
    );
    assert!(
        client.choose(execution::PATH, 0, "Mark step 2 done")["report"]
            .as_str()
            .unwrap()
            .starts_with("Step 2 is done")
    );
    assert!(!client.published.contains_key(&client.uri("package.json")));
}

#[test]
fn the_server_exits_while_a_question_is_open() {
    let repo = repository("a", &[("a", "done", "done")]);
    let mut client = Client::with_capabilities(&repo, json!({"window": {"showMessage": {}}}));
    let params = json!({"command": "handoff.takeOver", "arguments": [[]]});
    client.send(
        &json!({"jsonrpc": "2.0", "id": 9, "method": "workspace/executeCommand", "params": params})
            .to_string(),
    );
    assert_eq!(client.next_message()["method"], "window/showMessageRequest");
    client.notify("exit", Value::Null);
    assert_eq!(client.server.wait().unwrap().code(), Some(1));
}

#[cfg(unix)]
#[test]
fn a_command_follows_a_symbolic_link_only_inside_the_repository() {
    let repo = Sandbox::new();
    repo.write("../outside/prose.json", r#"{"goal": "Private."}"#);
    repo.write("prose.json", r#"{"goal": "Public."}"#);
    for (target, link) in
        [("../outside/prose.json", "out.json"), ("../outside", "out"), ("prose.json", "in.json")]
    {
        std::os::unix::fs::symlink(target, repo.root.join(link)).unwrap();
    }
    let mut client = Client::start(&repo);
    let generate = |from| json!({"title": "Cache", "from": from, "dryRun": true});
    for path in ["out.json", "out/prose.json"] {
        for (command, argument) in
            [("handoff.generate", generate(path)), ("handoff.open", json!({"path": path}))]
        {
            let result = client.execute(command, argument).to_string();
            assert!(result.contains("outside the repository") && !result.contains("Private."));
        }
    }
    assert!(
        client.execute("handoff.generate", generate("in.json")).to_string().contains("Public.")
    );
}

#[test]
fn a_session_is_offered_for_a_new_handoff_and_used_only_with_consent() {
    let repo = Sandbox::new();
    unfinished_work(Dialect::Claude, &repo.root).save(&repo.home(), "work");
    let mut client = Client::start(&repo);
    let mut generate = |answers: Value| {
        client.execute(
            "handoff.generate",
            json!({"silent": true, "dryRun": true, "answers": answers}),
        )
    };
    assert_eq!(generate(json!({}))["question"]["id"], "session");
    let uses_session =
        |result: Value| result["changes"][0]["diff"].as_str().unwrap().contains("Backoff");
    assert!(uses_session(generate(json!({"session": "yes"}))));
    assert!(!uses_session(generate(json!({"session": "no"}))));

    repo.write("HANDOFF.md", "# Uploads\n\nAll tests pass.\n");
    let shown = client.execute("handoff.session", json!({}));
    crate::actions::assert_has(
        shown["report"].as_str().unwrap(),
        &["Backoff", "HANDOFF.md: The handoff says"],
    );
}

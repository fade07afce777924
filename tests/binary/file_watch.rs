//! Tests of file watching, the overview, silent commands and progress reports.

use serde_json::{Value, json};

use crate::{
    actions::assert_has,
    client::Client,
    link::Link,
    run::{field_values, mentioning_load_tokens},
    sandbox::Sandbox,
};

#[test]
fn an_edit_a_commit_and_a_checkout_refresh_the_findings() {
    let link = mentioning_load_tokens();
    let repo = Sandbox::new().with(&link);
    repo.write("src/store.rs", "fn load_tokens() {}\n");
    let start = repo.commit("Start");
    let mut client = Client::start(&repo);
    client.open(&link.path, &link.text);
    client.diagnostics(&link.path, 1, &[]);
    repo.git(&["rm", "-r", "src"]);
    assert_has(
        &client.diagnostics(&link.path, 1, &["stale-identifier"])[0].to_string(),
        &["uncommitted"],
    );
    repo.commit("Drop the store");
    while !client.published[&client.uri(&link.path)].to_string().contains("Drop the store") {
        client.receive();
    }
    repo.git(&["checkout", &start]);
    client.diagnostics(&link.path, 1, &[]);
    repo.write("src/store.rs", "");
    client.diagnostics(&link.path, 1, &["stale-identifier"]);
}

#[test]
fn the_overview_lists_every_repository_and_notifies_of_changes() {
    let (repo, other) = (
        Sandbox::with_renamed_function(&mentioning_load_tokens()),
        Sandbox::new().with(&Link::first()),
    );
    repo.write("inner/HANDOFF.md", "# Inner\n");
    repo.git(&["init", "inner"]);
    let mut client = Client::start(&repo);
    let overview = |client: &mut Client| {
        client.request("handoff/overview", Value::Null)["repositories"].take()
    };
    let all = overview(&mut client);
    assert_eq!(field_values(&all, "handoff"), [&Link::first().path, "HANDOFF.md"]);
    assert_eq!(field_values(&all[0]["handoffs"][0]["problems"], "rule"), ["stale-identifier"]);

    repo.write("src/store.rs", "fn load_tokens() {}\n");
    while overview(&mut client)[0]["handoffs"][0]["problems"] != json!([]) {
        client.wait_for("handoff/overviewChanged");
    }
    let folder = |uri: String| json!([{"uri": uri, "name": "x"}]);
    let added = folder(tower_lsp::lsp_types::Url::from_file_path(&other.root).unwrap().to_string());
    let event = json!({"event": {"added": added, "removed": folder(client.uri(""))}});
    client.notify("workspace/didChangeWorkspaceFolders", event);
    assert_eq!(
        field_values(&overview(&mut client), "root"),
        [format!("{}/", added[0]["uri"].as_str().unwrap())]
    );
}

#[test]
fn a_silent_command_shows_no_prompt_or_message_and_returns_the_unsaved_file() {
    let link = Link::first().with_body("The Goal", "[Go](command:x) <img src=y>");
    let repo = Sandbox::new()
        .with(&link)
        .with(&Link::first().with_field("Chain", "b seq 1").named("HANDOFF_b.md"));
    repo.commit("Start");
    let mut client = Client::with_capabilities(&repo, json!({"window": {"showMessage": {}}}));
    client.open(&link.path, &link.text);
    let (here, elsewhere) = (client.uri(&link.path), client.uri("README.md"));
    let mut take_over = |flags: Value| client.execute("handoff.takeOver", flags);
    assert_eq!(take_over(json!({"silent": true, "current": elsewhere}))["status"], "question");
    assert_eq!(
        take_over(json!({"silent": true, "current": here, "unsaved": [here]}))["unsaved"],
        link.path
    );
    let done =
        take_over(json!({"silent": true, "page": true, "current": here, "unsaved": [elsewhere]}));
    assert_has(
        &regex::Regex::new("</?a[^>]*>").unwrap().replace_all(done["page"].as_str().unwrap(), ""),
        &["<h2>Goal</h2>\n<p>Go (command:x) &lt;img src=y&gt;</p>"],
    );
    assert!(!client.received_methods.iter().any(|method| method.starts_with("window/showMessage")));
    client.execute("handoff.takeOver", json!({"announce": true, "path": link.path}));
    assert_has(client.shown.last().unwrap(), &["[Go] (command:x)"]);
}

#[cfg(unix)]
#[test]
fn long_work_shows_its_progress() {
    let repo = Sandbox::new().with(&Link::first());
    repo.git(&["config", "user.name", "test"]);
    repo.git(&["config", "user.email", "test@example.invalid"]);
    repo.script(".git/hooks/pre-commit", "while [ ! -e ../go ]; do sleep 0.05; done");
    let mut client =
        Client::with_capabilities(&repo, json!({"window": {"workDoneProgress": true}}));
    client.send(&json!({"jsonrpc": "2.0", "id": "c", "method": "workspace/executeCommand", "params": {"command": "handoff.close"}}).to_string());
    let mut progress = || {
        std::iter::repeat_with(|| client.receive()).find(|it| it["method"] == "$/progress").unwrap()
    };
    let mut latest = progress();
    assert_eq!(latest["params"]["value"]["title"], "Close the session");
    while latest["params"]["value"]["message"] != "Running git commit and its hooks" {
        latest = progress();
    }
    repo.write("../go", "");
    while progress()["params"]["value"]["kind"] != "end" {}
}

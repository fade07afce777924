//! Tests of the language server's lifecycle, and of malformed messages.

use serde_json::{Value, json};

use crate::{
    actions::assert_has,
    client::{Client, range},
    sandbox::Sandbox,
};

#[test]
fn exit_ends_the_server_while_its_input_is_still_open() {
    for (shuts_down, code) in [(true, 0), (false, 1)] {
        let mut client = Client::start(&Sandbox::new());
        assert_eq!(client.capabilities["textDocumentSync"]["change"], 2);
        client.open("HANDOFF.md", "Text");
        if shuts_down {
            client.request("shutdown", Value::Null);
        }
        client.notify("exit", Value::Null);
        assert_eq!(client.server.wait().unwrap().code(), Some(code));
    }
}

#[test]
fn a_malformed_message_gets_an_error_and_the_server_continues() {
    let repo = Sandbox::new();
    let mut client = Client::start(&repo);
    for (body, id, code) in
        [("{oops", Value::Null, -32700), (r#"{"id": 70, "method": 1}"#, json!(70), -32600)]
    {
        client.send(body);
        let reply = client.receive();
        assert_eq!((&reply["id"], &reply["error"]["code"]), (&id, &json!(code)));
    }
    client.open("HANDOFF.md", "Parent: gone.md");
    client.diagnostics("HANDOFF.md", 1, &["invalid-parent"]);
}

#[test]
fn an_oversized_length_is_refused_and_the_server_continues() {
    let repo = Sandbox::new();
    let mut client = Client::start(&repo);
    let long_line = "x".repeat((1 << 16) - 7);
    for (length, body) in [
        ("300000000", "{}"),
        ("-1", "{}"),
        ("99999999999999999999999", ""),
        ("300000000", &long_line),
    ] {
        client.send_with_length(length, body);
        let reply = std::iter::repeat_with(|| client.receive()).find(|it| it["error"].is_object());
        assert_has(
            reply.unwrap()["error"]["message"].as_str().unwrap(),
            &["Content-Length", "256 MiB"],
        );
        client.request("workspace/symbol", json!({"query": ""}));
    }
    // A length that is within the limit, but too large for its message, ends at the next header.
    for excess in [1, 5, 19, 20, 21, 1_000_000] {
        let body = r#"{"jsonrpc": "2.0", "method": "initialized", "params": {}}"#;
        client.send_with_length(body.len() + excess, body);
        client.request("workspace/symbol", json!({"query": ""}));
    }
    client.open("HANDOFF.md", "Parent: gone.md");
    client.diagnostics("HANDOFF.md", 1, &["invalid-parent"]);
}

#[test]
fn a_lone_surrogate_and_a_range_past_the_end_keep_the_text_in_sync() {
    let repo = Sandbox::new();
    let mut client = Client::start(&repo);
    client.open("HANDOFF.md", "Parent: ");
    let params = json!({"textDocument": {"uri": client.uri("HANDOFF.md"), "version": 2}, "contentChanges": [{"range": range(0, 8, 99), "text": "LONE "}]});
    client.send(
        &json!({"jsonrpc": "2.0", "method": "textDocument/didChange", "params": params})
            .to_string()
            .replace("LONE", r"\ud83d"),
    );
    client.change("HANDOFF.md", 3, json!([{"range": range(9, 0, 0), "text": "gone.md"}]));
    assert_eq!(
        client.diagnostics("HANDOFF.md", 3, &["invalid-parent"])[0]["range"],
        range(0, 10, 17)
    );
}

#[test]
fn the_server_survives_an_unknown_document_and_a_deleted_folder_and_exits_on_disconnect() {
    let repo = Sandbox::new();
    let mut client = Client::start(&repo);
    client.change("HANDOFF.md", 2, json!([{"text": "Never opened"}]));
    assert_eq!(client.at("textDocument/hover", "HANDOFF.md", 9, 9), Value::Null);
    client.open("HANDOFF.md", "Parent: gone.md");
    client.diagnostics("HANDOFF.md", 1, &["invalid-parent"]);
    std::fs::remove_dir_all(&repo.root).unwrap();
    client.change("HANDOFF.md", 2, json!([{"text": "Parent: none"}]));
    client.diagnostics("HANDOFF.md", 2, &[]);
    assert_eq!(client.disconnect(), Some(1));
}

#[cfg(target_os = "linux")]
#[test]
fn the_server_exits_when_the_client_process_dies_with_the_pipe_still_open() {
    let mut editor = std::process::Command::new("sleep").arg("60").spawn().unwrap();
    let mut client = Client::start(&Sandbox::new());
    let params = json!({"processId": editor.id(), "capabilities": {}});
    client.send(
        &json!({"jsonrpc": "2.0", "id": 9, "method": "initialize", "params": params}).to_string(),
    );
    while client.receive()["id"] != 9 {}
    editor.kill().and_then(|()| editor.wait()).unwrap();
    assert_eq!(client.server.wait().unwrap().code(), Some(1));
}

#[test]
fn a_notification_contains_no_link_and_no_secret() {
    let repo = Sandbox::new();
    let mut client = Client::start(&repo);
    let settings = json!({"settings": {"codeLens": "[Go](command:x)"}});
    client.notify("workspace/didChangeConfiguration", settings);
    client.wait_for("window/showMessage");
    assert_has(&client.shown[0], &["[Go] (command:x)"]);

    let token = format!("ghp_{}", "q7Zr2Lm9Xc4Vb8Nk1Td6Hs3Wp5Jf0Gy7Ua2E");
    client.execute("handoff.generate", json!({"dryRun": token}));
    while client.shown.len() < 2 {
        client.receive();
    }
    assert_has(&client.shown[1], &["[REDACTED]"]);
}

//! The language server sends a client only what the client said that it understands.

use serde_json::{Value, json};

use crate::{
    client::{Client, apply_edits},
    link::Link,
    run::mentioning_load_tokens,
    sandbox::Sandbox,
};

fn kinds(items: &Value) -> Vec<u64> {
    items.as_array().unwrap().iter().map(|item| item["kind"].as_u64().unwrap()).collect()
}

#[test]
fn a_hover_is_plain_text_for_a_client_that_prefers_it() {
    let link = mentioning_load_tokens();
    let repo = Sandbox::with_renamed_function(&link);
    let capabilities = json!({"textDocument": {"hover": {"contentFormat": ["plaintext"]}}});
    let mut client = Client::with_exact_capabilities(&repo, capabilities);
    client.open(&link.path, &link.text.replace("load_tokens", "read_tokens"));
    let value = "read_tokens is defined in src/store.rs:1\n\npub fn read_tokens() {}";
    assert_eq!(
        client.at("textDocument/hover", &link.path, 14, 8)["contents"],
        json!({"kind": "plaintext", "value": value})
    );
}

#[test]
fn without_code_action_literals_a_fix_is_a_command_that_applies_the_edit() {
    let link = mentioning_load_tokens();
    let repo = Sandbox::with_renamed_function(&link);
    for applies_edits in [false, true] {
        let mut client = Client::with_exact_capabilities(
            &repo,
            json!({"workspace": {"applyEdit": applies_edits}}),
        );
        assert_eq!(client.capabilities["codeActionProvider"], true);
        client.open(&link.path, &link.text);
        let diagnostic = client.diagnostics(&link.path, 1, &["stale-identifier"]).remove(0);
        let actions = client.quick_fixes(&link.path, &diagnostic);
        let actions = actions.as_array().unwrap();
        assert!(!actions.is_empty() && actions.iter().all(|action| action["command"].is_string()));

        let fix = actions.iter().find(|action| action["command"] == "handoff.applyEdit");
        assert_eq!(fix.is_some(), applies_edits);
        if let Some(fix) = fix {
            client.request("workspace/executeCommand", fix.clone());
            let edits = &client.applied["changes"][client.uri(&link.path)];
            assert_eq!(
                apply_edits(&link.text, edits),
                link.text.replace("load_tokens", "read_tokens")
            );
        }
    }
}

#[test]
fn rename_options_are_announced_only_with_prepare_support() {
    let repo = Sandbox::new();
    assert_eq!(
        Client::with_exact_capabilities(&repo, json!({})).capabilities["renameProvider"],
        true
    );
    assert_eq!(Client::start(&repo).capabilities["renameProvider"]["prepareProvider"], true);
}

#[test]
fn newer_completion_and_symbol_kinds_go_only_to_a_client_that_lists_them() {
    let link = Link::first();
    let repo = Sandbox::new().with(&link);
    let clients =
        [(Client::with_exact_capabilities(&repo, json!({})), false), (Client::start(&repo), true)];
    for (mut client, lists_kinds) in clients {
        let marked = link.text.replace("IN PROGRESS", "$0");
        let completions = client.at_mark("textDocument/completion", &link.path, &marked, json!({}));
        let symbols =
            client.request("textDocument/documentSymbol", client.document_params(&link.path));
        let found = client.request("workspace/symbol", json!({"query": ""}));
        for items in [&completions["items"], &symbols, &found] {
            assert_eq!(kinds(items).into_iter().max().unwrap() > 18, lists_kinds, "{items}");
        }
    }
}

#[test]
fn related_information_and_preferred_fixes_need_the_clients_support() {
    let parent = Link::first();
    let link = parent.next().with_field("Parent", &parent.name().replace(".md", "x.md"));
    let repo = Sandbox::new().with(&parent).with(&link);
    let literals = json!({"codeActionLiteralSupport": {"codeActionKind": {"valueSet": []}}});
    let basic =
        Client::with_exact_capabilities(&repo, json!({"textDocument": {"codeAction": literals}}));
    for (mut client, is_supported) in [(basic, false), (Client::start(&repo), true)] {
        client.open(&link.path, &link.text);
        let diagnostic = client.diagnostics(&link.path, 1, &["invalid-parent"]).remove(0);
        let actions = client.quick_fixes(&link.path, &diagnostic).to_string();
        assert_eq!(diagnostic.get("relatedInformation").is_some(), is_supported, "{diagnostic}");
        assert_eq!(actions.contains("relatedInformation"), is_supported, "{actions}");
        assert_eq!(actions.contains("isPreferred"), is_supported, "{actions}");
    }
}

#[test]
fn no_document_is_shown_to_a_client_that_declines_it() {
    let link = Link::first();
    let repo = Sandbox::new().with(&link);
    let mut client = Client::with_exact_capabilities(
        &repo,
        json!({"window": {"showDocument": {"support": false}}}),
    );
    client.execute("handoff.open", json!({"path": link.path}));
    // A second round trip gives a stray request the time to arrive.
    client.execute("handoff.list", json!({}));
    assert_eq!(client.opened, Value::Null);
}

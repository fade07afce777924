//! The replies of the language server.

use serde_json::{Value, json};
use tower_lsp::lsp_types::Url;

use crate::{
    execution, fixtures,
    rpc::{Client, Protocol},
    sandbox::Sandbox,
    stream,
};

fn uri(repo: &Sandbox, path: &str) -> Url {
    Url::from_file_path(repo.root.join(path)).unwrap()
}

fn initialize_params(repo: &Sandbox) -> Value {
    let kinds = json!({"valueSet": ["quickfix", "source"]});
    let document = json!({
        "codeAction": {"codeActionLiteralSupport": {"codeActionKind": kinds}, "isPreferredSupport": true},
        "documentSymbol": {"hierarchicalDocumentSymbolSupport": true},
        "hover": {"contentFormat": ["markdown"]},
        "publishDiagnostics": {"relatedInformation": true},
        "rename": {"prepareSupport": true},
    });
    json!({"capabilities": {"textDocument": document}, "rootUri": uri(repo, "")})
}

fn start(repo: &Sandbox) -> Client<'_> {
    let mut client = Client::start(repo, Protocol::Lsp);
    client.exchange("initialize", &initialize_params(repo));
    client.send(json!({"method": "initialized", "params": {}}));
    client
}

/// Returns the position that is two characters into the first occurrence of `needle`.
fn position(text: &str, needle: &str) -> Value {
    let before = &text[..text.find(needle).unwrap()];
    let column = before.rsplit('\n').next().unwrap().encode_utf16().count();
    json!({"line": before.matches('\n').count(), "character": column + 2})
}

/// Opens a handoff and records each kind of reply. It is also asked about the text `field`.
fn assert_document(name: &str, repo: &Sandbox, path: &str, field: &str) {
    let mut client = start(repo);
    let (uri, text) = (uri(repo, path), repo.read(path));
    let opened = json!({"uri": uri, "languageId": "markdown", "version": 1, "text": text});
    client.send(json!({"method": "textDocument/didOpen", "params": {"textDocument": opened}}));

    // The findings that need history may follow the others, so this waits for one of them.
    let published = loop {
        let params = client.receive()["params"].take();
        let mut diagnostics = params["diagnostics"].as_array().into_iter().flatten();
        if params["uri"] == uri.as_str()
            && params["version"] == 1
            && diagnostics.any(|diagnostic| diagnostic["code"] == "stale-identifier")
        {
            break params;
        }
    };
    client.transcript.record(repo, &format!("<-- textDocument/publishDiagnostics {published:#}\n"));

    let document = json!({"uri": uri});
    for needle in ["load_tokens", "src/legacy.rs", field] {
        client.transcript.heading(&format!("At {needle}"));
        let params = json!({"textDocument": document, "position": position(&text, needle)});
        for method in ["hover", "completion", "definition"] {
            client.request(&format!("textDocument/{method}"), params.clone());
        }
    }
    client.transcript.heading("The whole document");
    let end = json!({"line": text.lines().count(), "character": 0});
    let range = json!({"start": {"line": 0, "character": 0}, "end": end});
    let context = json!({"diagnostics": published["diagnostics"]});
    let params = json!({"textDocument": document, "range": range, "context": context});
    client.request("textDocument/codeAction", params);
    client.request("textDocument/inlayHint", json!({"textDocument": document, "range": range}));
    client.request("textDocument/codeLens", json!({"textDocument": document}));
    client.request("textDocument/documentSymbol", json!({"textDocument": document}));
    client.request("workspace/symbol", json!({"query": "cache"}));
    client.assert_snapshot(name);
}

#[test]
fn initialize() {
    let repo = Sandbox::new();
    let mut client = Client::start(&repo, Protocol::Lsp);
    client.request("initialize", initialize_params(&repo));
    client.assert_snapshot("lsp_initialize");
}

#[test]
fn chain_document() {
    let path = fixtures::second_link().path;
    assert_document("lsp_chain", &fixtures::chain(), &path, "HANDOFF_cache_step-1");
}

#[test]
fn execution_document() {
    assert_document("lsp_execution", &fixtures::execution(), execution::PATH, "depends_on");
}

#[test]
fn phase_document() {
    let repo = fixtures::phase();
    assert_document("lsp_phase", &repo, &repo.context_path("planning_brief.md"), "Remarks");
}

#[test]
fn stream_document() {
    assert_document("lsp_stream", &fixtures::stream(), &stream::path("a"), "open");
}

#[test]
fn wai_document() {
    assert_document("lsp_wai", &fixtures::wai(), fixtures::WAI_PATH, "Open Questions");
}

fn assert_commands(name: &str, commands: &[(&str, Value)]) {
    let repo = fixtures::stream();
    let mut client = start(&repo);
    for (command, arguments) in commands {
        let params = json!({"command": format!("handoff.{command}"), "arguments": arguments});
        client.request("workspace/executeCommand", params);
    }
    client.assert_snapshot(name);
}

#[test]
fn commands() {
    let commands = [
        ("list", json!([])),
        ("brief", json!([{"budget": "600", "page": true}])),
        ("brief", json!([{"current": "docs/handoffs/b.md", "silent": true}])),
        ("diff", json!([[]])),
        ("takeOver", json!([{"path": "docs/handoffs/a.md", "by": "ada", "dryRun": true}])),
        ("advance", json!([{"step": 2, "errors": ["Timeout"], "note": null, "dryRun": true}])),
        ("advance", json!([{"step": "3", "command": ["make => passed"], "dry_run": true}])),
        ("generate", json!([{"title": "Eviction", "from": {"goal": "Evict."}, "dryRun": true}])),
        ("generate", json!([{"format": "wai", "dryRun": true}])),
        ("generate", json!([{"format": "wai", "answer": {"project": "app"}, "dryRun": true}])),
        ("open", json!([{"path": "docs/handoffs/a.md"}])),
    ];
    assert_commands("lsp_commands", &commands);
}

#[test]
fn commands_with_bad_arguments() {
    let commands = [
        ("unheard", json!([])),
        ("open", json!([{}])),
        ("advance", json!([{"unheardOf": 1}])),
        ("advance", json!([{"dryRun": "yes"}])),
        ("advance", json!([{"errors": "Timeout"}])),
        ("advance", json!([{"tag": "cache", "dryRun": true}])),
        ("advance", json!([{"unsaved": ["docs/handoffs/a.md"]}])),
        ("close", json!([{"dryRun": true}])),
        ("close", json!([{"format": "stream"}])),
        ("list", json!([{"unheardOf": 1}])),
        ("brief", json!([{"budget": "many"}])),
        ("brief", json!([{"format": "unheard-of"}])),
        ("brief", json!([{"step": 1}])),
        ("brief", json!([{"path": 1}])),
        ("brief", json!([{"path": "../HANDOFF.md"}])),
        ("brief", json!([{"path": ".git/HEAD"}])),
        ("generate", json!([{"from": "absent.json"}])),
        ("generate", json!([{"from": "src/store.rs"}])),
        ("generate", json!([{"from": "../prose.json"}])),
    ];
    assert_commands("lsp_bad_arguments", &commands);
}

/// The server takes only an object, so these record how it refuses words as a user would type them.
#[test]
fn commands_with_typed_words() {
    let commands = [
        ("brief", json!(["docs/handoffs/a.md"])),
        ("advance", json!(["--step", 2, "--dry-run"])),
        ("advance", json!(["--step 2 --dry-run"])),
        ("advance", json!(["step=2", "dryRun=true"])),
        ("advance", json!([["--dry-run"]])),
        ("list", json!(["--all"])),
    ];
    assert_commands("lsp_typed_words", &commands);
}

//! Tests of links, references, symbols and renames.

use serde_json::{Value, json};

use crate::{
    actions::assert_has,
    client::{Client, apply_edits},
    execution,
    link::Link,
    run::field_values,
    sandbox::Sandbox,
};

/// Formats each location as `path:line`, with lines counted from 1.
fn format_locations(client: &Client, locations: &Value) -> Vec<String> {
    let format = |it: &Value| {
        let path = it["uri"].as_str().unwrap().replace(&(client.uri("") + "/"), "");
        format!("{path}:{}", it["range"]["start"]["line"].as_u64().unwrap() + 1)
    };
    locations.as_array().unwrap().iter().map(format).collect()
}

fn references(client: &mut Client, path: &str, marked: &str) -> Vec<String> {
    let context = json!({"context": {"includeDeclaration": false}});
    let found = client.at_mark("textDocument/references", path, marked, context);
    format_locations(client, &found)
}

#[test]
fn finds_links_and_references_across_handoffs() {
    let repo = Sandbox::new();
    let (old, new) = ("handoffs/old.md", "handoffs/new.md");
    let text =
        "# New\nParent: old.md\n\n`load_tokens` in `store.rs:2`, not `save_tokens` or `gone.rs`.\n";
    repo.write(old, "# Old\n\n`load_tokens` is in `src/store.rs`.\n");
    repo.write("src/store.rs", "\nfn load_tokens() {}\n");
    let mut client = Client::start(&repo);
    client.open(new, text);
    let links = client.request("textDocument/documentLink", client.document_params(new));
    let links: Value = links
        .as_array()
        .unwrap()
        .iter()
        .map(|it| client.request("documentLink/resolve", it.clone()))
        .collect();
    assert_eq!(
        field_values(&links, "target"),
        [
            client.uri(old),
            client.uri("src/store.rs") + "#L2,4",
            client.uri("src/store.rs") + "#L2,1"
        ]
    );

    for word in ["load_tokens", "store.rs"] {
        assert_eq!(
            references(&mut client, new, &text.replace(word, &format!("$0{word}"))),
            ["handoffs/new.md:4", "handoffs/old.md:3"]
        );
    }
    assert_eq!(references(&mut client, old, "# O$0ld\n"), ["handoffs/new.md:2"]);
    client.open("README.md", "# Readme\n\n`load_tokens`, `handoffs/old.md`\n");
    for method in ["documentLink", "documentSymbol", "codeLens"] {
        assert_eq!(
            client.request(&format!("textDocument/{method}"), client.document_params("README.md")),
            Value::Null
        );
    }
}

#[test]
fn a_step_id_has_a_definition_and_references() {
    let repo = Sandbox::new();
    let text = "{\"ordered_execution_plan\": [\n{\"step_id\": 1, \"title\": \"Warm\"},\n{\"step_id\": 2, \"title\": \"Cool\", \"depends_on\": [1]}],\n\"progress_log\": [{\"step_id\": 1}]}";
    let mut client = Client::start(&repo);
    let (path, on_use) = (execution::PATH, text.replace("[1]", "[$01]"));
    let found = client.at_mark("textDocument/definition", path, &on_use, Value::Null);
    assert_eq!(format_locations(&client, &json!([found])), [format!("{path}:2")]);
    assert_eq!(references(&mut client, path, &on_use), [format!("{path}:3"), format!("{path}:4")]);
    assert_eq!(
        field_values(
            &client.request("textDocument/documentLink", client.document_params(path)),
            "target"
        )
        .len(),
        2
    );
    let symbols = client.request("textDocument/documentSymbol", client.document_params(path));
    assert_eq!(
        field_values(&symbols, "name")[1..],
        ["ordered_execution_plan", "1: Warm", "2: Cool", "progress_log"]
    );
}

#[test]
fn symbols_nest_and_are_found_with_no_file_open() {
    let (repo, text) =
        (Sandbox::new(), "# Cache\n\n## State\n### Disk\n\n## Next Steps\n\n1. Warm it\n");
    repo.write("HANDOFF.md", text);
    let nests =
        json!({"textDocument": {"documentSymbol": {"hierarchicalDocumentSymbolSupport": true}}});
    let mut client = Client::with_capabilities(&repo, nests);
    assert_eq!(
        field_values(
            &client.request("workspace/symbol", json!({"query": "it WARM"})),
            "containerName"
        ),
        ["Cache"]
    );
    client.open("HANDOFF.md", text);
    let sections = client
        .request("textDocument/documentSymbol", client.document_params("HANDOFF.md"))[0]["children"]
        .take();
    assert_eq!(
        json!([
            field_values(&sections, "name"),
            sections[0]["children"][0]["name"],
            sections[1]["children"][0]["name"]
        ]),
        json!([["State", "Next Steps"], "Disk", "1. Warm it"])
    );
}

/// Applies a workspace edit to the files on disk.
fn apply(repo: &Sandbox, client: &Client, edit: &Value) {
    let path = |uri: &Value| {
        uri.as_str().unwrap().replace(&(client.uri("") + "/"), "").replace("%20", " ")
    };
    for change in edit["documentChanges"].as_array().unwrap() {
        if change["kind"] == "rename" {
            repo.write(&path(&change["newUri"]), repo.read(&path(&change["oldUri"])));
            repo.remove(&path(&change["oldUri"]));
        } else {
            let file = path(&change["textDocument"]["uri"]);
            repo.write(&file, apply_edits(&repo.read(&file), &change["edits"]));
        }
    }
}

fn start_with_rename_support(repo: &Sandbox) -> Client {
    let edits = json!({"documentChanges": true, "resourceOperations": ["rename"]});
    Client::with_capabilities(repo, json!({"workspace": {"workspaceEdit": edits}}))
}

#[test]
fn a_rename_updates_parents_breadcrumbs_and_links() {
    let (first, second) = (Link::first(), Link::first().next());
    let repo = Sandbox::new().with(&first).with(&second).with(&second.next());
    repo.write(
        "README.md",
        format!("See [{1}]({0}#the-goal), or @{0}.\n", first.path, first.name()),
    );
    let (before, mut client) = (repo.files(), start_with_rename_support(&repo));
    let marked = second.text.replacen(&first.name(), &format!("$0{}", first.name()), 1);
    assert_eq!(
        client.at_mark("textDocument/prepareRename", &second.path, &marked, Value::Null)["placeholder"],
        first.name()
    );
    let edit = client.at_mark(
        "textDocument/rename",
        &second.path,
        &marked,
        json!({"newName": "HANDOFF_start_2026-01-05"}),
    );
    apply(&repo, &client, &edit);
    let renamed = |text: &String| text.replace(&first.name(), "HANDOFF_start_2026-01-05.md");
    assert_eq!(
        repo.files(),
        before.iter().map(|(path, text)| (renamed(path), renamed(text))).collect()
    );

    for (name, expected) in [
        (&*second.next().name(), "already exists"),
        ("../../../x", "is not a valid path"),
        ("../../../[Go](command:x)", "[Go] (command:x)"),
    ] {
        let mut params = client.document_params(&second.path);
        (params["position"], params["newName"]) = (json!({"line": 0, "character": 3}), json!(name));
        client.send(&json!({"jsonrpc": "2.0", "id": "r", "method": "textDocument/rename", "params": params}).to_string());
        let reply = std::iter::repeat_with(|| client.receive()).find(|it| it["id"] == "r").unwrap();
        assert_has(reply["error"]["message"].as_str().unwrap(), &[expected]);
    }
}

#[test]
fn moving_a_stream_in_the_editor_updates_the_pointer_and_the_index() {
    let repo = Sandbox::new();
    let first = repo.act(&["generate", "Cache", "--format", "stream"]).path;
    let second = repo.act(&["advance", "--status", "superseded", "--title", "Store"]).path;
    let mut client = start_with_rename_support(&repo);
    for (old, new) in [(&first, "docs/handoffs/old/cache.md"), (&second, "docs/handoffs/store.md")]
    {
        let before = repo.files();
        let rename =
            json!({"kind": "rename", "oldUri": client.uri(old), "newUri": client.uri(new)});
        let mut edit = client.request("workspace/willRenameFiles", json!({"files": [rename]}));
        edit["documentChanges"].as_array_mut().unwrap().push(rename);
        apply(&repo, &client, &edit);
        assert_eq!(
            repo.files(),
            before
                .iter()
                .map(|(path, text)| (path.replace(old, new), text.replace(old, new)))
                .collect()
        );
    }
    assert_has(&repo.read("docs/handoffs/CURRENT"), &["docs/handoffs/store.md"]);
}

#[test]
fn moving_one_part_of_a_split_handoff_moves_the_other_parts() {
    let first = Link::first().of_length(450);
    let second = first.next().with_field("Parent", &first.name());
    let repo = Sandbox::new().with(&first).with(&second);
    repo.act(&["split", &first.path]);
    let mut client = start_with_rename_support(&repo);
    let new = |part| format!("plans/handoffs/HANDOFF_a copy (2)_part{part}.md");
    let old = first.path.replace(".md", "_part1.md");
    let rename =
        json!({"kind": "rename", "oldUri": client.uri(&old), "newUri": client.uri(&new(1))});
    let mut edit = client.request("workspace/willRenameFiles", json!({"files": [rename]}));
    edit["documentChanges"].as_array_mut().unwrap().push(rename);
    apply(&repo, &client, &edit);
    assert!(repo.files().contains_key(&new(2)));
    assert_has(&repo.read(&second.path), &["**Parent:** `HANDOFF_a copy (2)_part1.md`"]);
    assert!(!repo.run(&["check", "--all"]).stdout.contains("invalid-parent"));
}

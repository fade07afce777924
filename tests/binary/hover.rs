//! Tests of hovers and go-to-definition.

use serde_json::{Value, json};

use crate::{
    client::{Client, range},
    run::mentioning_load_tokens,
    sandbox::Sandbox,
};

fn hover(client: &mut Client, path: &str, line: u64, character: u64) -> String {
    client.at("textDocument/hover", path, line, character)["contents"]["value"]
        .as_str()
        .unwrap_or("")
        .to_owned()
}

#[test]
fn the_parent_and_a_prior_chain_entry_are_previewed_and_followed() {
    let first = mentioning_load_tokens()
        .with_line("Where We're Going", "1. Test **`src/store.rs`**, see [this](command:quit).");
    let second = first.next();
    let repo = Sandbox::with_renamed_function(&first).with(&second);
    let mut client = Client::start(&repo);
    client.open(&second.path, &second.text);
    let preview = "**Cache, step 1**\n\n2026-01-05 · IN PROGRESS · `cache` seq \
     1\n\n**Goal:** Make reads fast.\n\n\
        **Next steps:**\n\n- Test `src/store.rs`, see this.\n- Measure eviction.\n\n**Stale:** 1 of 2 names and paths: `load_tokens`";
    for (line, character) in [(5, 3), (5, 20), (6, 25)] {
        assert_eq!(hover(&mut client, &second.path, line, character), preview);
        let target = json!({"uri": client.uri(&first.path), "range": range(0, 0, 0)});
        assert_eq!(client.at("textDocument/definition", &second.path, line, character), target);
    }
    assert_eq!(client.at("textDocument/hover", &second.path, 999, 999), Value::Null);
}

#[test]
fn a_name_shows_where_it_is_or_the_commit_that_removed_it() {
    let link = mentioning_load_tokens();
    let repo = Sandbox::with_renamed_function(&link);
    repo.write("src/main.rs", "fn main() { read_tokens() }\n");
    let mut client = Client::start(&repo);
    client.open(&link.path, &link.clone().replace("works.", "`read_tokens`").text);

    let gone = hover(&mut client, &link.path, 14, 8);
    assert!(
        gone.contains(&repo.git(&["rev-parse", "--short=7", "HEAD"]))
            && gone.contains("Say read")
            && gone.ends_with("`read_tokens`."),
        "{gone}"
    );
    let there = "`read_tokens` is defined in `src/store.rs:1`\n\n```rs\npub fn \
     read_tokens() {}\n```\n\nAlso in `src/main.rs`.";
    assert_eq!(hover(&mut client, &link.path, 14, 22), there);
    let target = json!({"uri": client.uri("src/store.rs"), "range": range(0, 7, 7)});
    assert_eq!(client.at("textDocument/definition", &link.path, 14, 22), target);
}

#[test]
fn a_type_or_file_next_to_a_name_selects_the_definition() {
    let repo = Sandbox::new();
    repo.write("a.py", "class Alpha:\n    def run_it(): pass\n");
    repo.write("b.py", "class Beta:\n    def run_it(): pass\n");
    let mut client = Client::start(&repo);
    client.open("HANDOFF.md", "- `Beta.run_it()`\n- The `run_it` in `b.py`\n- `b.py::run_it`\n");
    for line in 0..3 {
        assert!(hover(&mut client, "HANDOFF.md", line, 10).contains("defined in `b.py:2`"));
    }
}

//! Tests of the diagnostics that the language server publishes.

use serde_json::{Value, json};

use crate::{
    client::{Client, range},
    link::Link,
    run::{field_values, mentioning_load_tokens},
    sandbox::Sandbox,
};

#[test]
fn the_server_and_the_cli_report_the_same_findings() {
    let first = mentioning_load_tokens().of_length(420).with_field("Status", "fine");
    let second = Link::first()
        .next()
        .of_length(100)
        .without_field("Date")
        .without("The Goal")
        .with_field("Chain", "`cache` seq `3`")
        .with_field("Prior chain", "`HANDOFF_x.md` > this")
        .with_body("Open Questions", "")
        .with_body(
            "Key Decisions",
            "- 🙂 `read_tokenz` and `src/old.rs` stay. <!-- handoff-ignore nothing -->",
        );
    let rival = Link::first().next().named("HANDOFF_rival.md");
    let orphan = Link::first().with_field("Chain", "x seq 2").named("HANDOFF_orphan.md");
    let repo = Sandbox::with_renamed_function(&first).with(&second).with(&rival).with(&orphan);
    repo.write("src/old.rs", "old\n");
    repo.commit("Hand off");
    repo.remove("src/old.rs");

    let mut client =
        Client::with_capabilities(&repo, json!({"general": {"positionEncodings": ["utf-8"]}}));
    let mut seen = std::collections::BTreeSet::new();
    for link in [first, second, rival, orphan] {
        let report = repo.json(&[&link.path]);
        let rules = field_values(&report["findings"], "rule");
        client.open(&link.path, &link.text);
        for (diagnostic, finding) in client
            .diagnostics(&link.path, 1, &rules)
            .iter()
            .zip(report["findings"].as_array().unwrap())
        {
            let position = |line: &str, column: &str| {
                let [line, column] =
                    [line, column].map(|field| finding[field].as_u64().unwrap() as usize - 1);
                let bytes: usize = link
                    .text
                    .lines()
                    .nth(line)
                    .unwrap()
                    .chars()
                    .take(column)
                    .map(char::len_utf8)
                    .sum();
                json!({"line": line, "character": bytes})
            };
            assert_eq!(
                diagnostic["range"],
                json!({"start": position("line", "column"), "end": position("end_line", "end_column")})
            );
            assert_eq!(diagnostic["message"], finding["message"]);
            assert_eq!(
                ["", "error", "warning", "info", "hint"]
                    [diagnostic["severity"].as_u64().unwrap() as usize],
                finding["severity"]
            );
            assert_eq!(
                diagnostic["relatedInformation"].as_array().map_or(0, Vec::len),
                finding["related"].as_array().unwrap().len()
            );
        }
        seen.extend(rules.into_iter().map(str::to_owned));
    }
    assert_eq!(seen.len(), 16, "every chain rule must be covered: {seen:?}");
}

#[test]
fn a_quick_fix_edits_the_unsaved_buffer_in_either_encoding() {
    for (encodings, start) in [(json!(["utf-32"]), 6), (json!(["utf-8", "utf-16"]), 8)] {
        let link = mentioning_load_tokens();
        let repo = Sandbox::with_renamed_function(&link);
        let mut client =
            Client::with_capabilities(&repo, json!({"general": {"positionEncodings": encodings}}));
        client.open(&link.path, &link.text.replace('\n', "\r\n"));
        let diagnostic = client.diagnostics(&link.path, 1, &["stale-identifier"]).remove(0);
        assert_eq!(diagnostic["range"], range(14, start, start + 11));

        let edit = &client.quick_fixes(&link.path, &diagnostic)[0]["edit"]["changes"]
            [client.uri(&link.path)][0];
        assert_eq!(edit["newText"], "read_tokens");
        client.change(&link.path, 2, json!([{"range": edit["range"], "text": edit["newText"]}]));
        client.diagnostics(&link.path, 2, &[]);
        assert_eq!(repo.read(&link.path), link.text);
    }
}

#[test]
fn a_burst_of_changes_is_applied_in_order() {
    let repo = Sandbox::new();
    let mut client = Client::start(&repo);
    client.open("HANDOFF.md", "Parent: .md");
    let name: String = (0..300_u32).map(|n| char::from_digit(n * n % 36, 36).unwrap()).collect();
    for (at, letter) in (0..).zip(name.chars()) {
        client.change(
            "HANDOFF.md",
            at + 2,
            json!([{"range": range(0, 8 + at, 8 + at), "text": letter}]),
        );
    }
    let diagnostics = client.diagnostics("HANDOFF.md", 301, &["invalid-parent"]);
    assert!(diagnostics[0]["message"].as_str().unwrap().contains(&format!("`{name}.md`")));
}

#[test]
fn editing_a_parent_refreshes_its_open_child_and_closing_it_undoes_that() {
    let (first, second) = (Link::first(), Link::first().next());
    let repo = Sandbox::new().with(&first).with(&second);
    let mut client = Client::start(&repo);
    client.open(&second.path, &second.text);
    client.open(&first.path, &first.text);
    client.diagnostics(&second.path, 1, &[]);

    client.change(
        &first.path,
        2,
        json!([{"text": first.clone().with_field("Chain", "`cache` seq `5`").text}]),
    );
    let diagnostics = client.diagnostics(&second.path, 1, &["invalid-seq"]);
    assert_eq!(
        diagnostics[0]["relatedInformation"][0]["location"],
        json!({"uri": client.uri(&first.path), "range": range(4, 24, 25)})
    );

    client
        .notify("textDocument/didClose", json!({"textDocument": {"uri": client.uri(&first.path)}}));
    client.diagnostics(&second.path, 1, &[]);
    client.diagnostics(&first.path, Value::Null, &[]);
}

#[test]
fn a_change_on_disk_is_detected_without_a_client_notification() {
    let link = mentioning_load_tokens();
    let repo = Sandbox::with_renamed_function(&link);
    let mut client = Client::start(&repo);
    client.open(&link.path, &link.text);
    client.diagnostics(&link.path, 1, &["stale-identifier"]);
    repo.git(&["switch", "--detach", "HEAD~"]);
    client.diagnostics(&link.path, 1, &[]);
}

#[test]
fn a_settings_error_is_shown_in_its_file_and_other_settings_still_apply() {
    let link = Link::first().of_length(100).without("The Goal");
    let repo = Sandbox::new().with(&link);
    repo.write("handoff.toml", "tier = 'light'\nexclud = []\n");
    let mut client = Client::start(&repo);
    client.open(&link.path, &link.text);
    client.diagnostics(&link.path, 1, &["missing-section"]);
    assert_eq!(client.diagnostics("handoff.toml", Value::Null, &[""])[0]["range"], range(1, 0, 6));
    repo.write("handoff.toml", "");
    client.diagnostics("handoff.toml", Value::Null, &[]);
    client.diagnostics(&link.path, 1, &["missing-section", "thin-handoff"]);
}

#[test]
fn ordinary_markdown_and_git_uris_are_ignored() {
    let repo = Sandbox::without_git();
    let mut client = Client::start(&repo);
    let text = "Parent: gone.md\n";
    client.open("notes.md", text);
    let old = json!({"uri": client.uri("HANDOFF_old.md").replace("file:", "git:"), "languageId": "markdown", "version": 1, "text": text});
    client.notify("textDocument/didOpen", json!({"textDocument": old}));
    assert_eq!(client.at("textDocument/hover", "notes.md", 0, 9), Value::Null);
    client.open("HANDOFF.md", text);
    client.diagnostics("HANDOFF.md", 1, &["invalid-parent"]);
    client.change("HANDOFF.md", 2, json!([{"text": ""}]));
    client.diagnostics("HANDOFF.md", 2, &[]);
    assert_eq!(client.published.len(), 1);
    assert!(matches!(&client.shown[..], [note] if note.contains("not in a git repository")));
}

//! Tests of completion, code lenses, inlay hints and the fix-all action.

use serde_json::{Value, json};

use crate::{
    actions::{assert_has, today},
    client::{Client, apply_edits, range},
    execution,
    link::Link,
    phase::STATE,
    run::{field_values, mentioning_load_tokens},
    sandbox::Sandbox,
};

/// Returns the text that results from accepting each completion at `$0`.
fn apply_each_completion(client: &mut Client, path: &str, marked: &str) -> Vec<String> {
    let list = client.at_mark("textDocument/completion", path, marked, Value::Null);
    let items = list["items"].as_array().into_iter().flatten();
    items.map(|item| apply_edits(&marked.replace("$0", ""), &json!([item["textEdit"]]))).collect()
}

/// Replaces the `@` in `template` with `typed`, and asserts what each completion turns `typed` into.
#[track_caller]
fn assert_completes(
    client: &mut Client,
    path: &str,
    template: &str,
    typed: &str,
    results: &[&str],
) {
    let (before, after) = template.split_once('@').unwrap();
    let found = apply_each_completion(client, path, &format!("{before}{typed}{after}"));
    let found: Vec<_> = found
        .iter()
        .map(|it| it.strip_prefix(before).unwrap().strip_suffix(after).unwrap())
        .collect();
    assert_eq!(found, results, "{typed}");
}

#[test]
fn completes_fields_parents_names_and_paths() {
    let (first, second) = (Link::first(), Link::first().next());
    let repo = Sandbox::new().with(&first).with(&second.next());
    repo.write(
        "src/auth/store.rs",
        "struct Loader; // load_nothing\nfn load_tokens() { reload_all() }\n",
    );
    let mut client = Client::start(&repo);
    let mut completes = |link: Link, typed: &str, results: &[&str]| {
        assert_completes(&mut client, &link.path, &link.text, typed, results)
    };
    let field = |name| second.clone().with_field(name, "@");
    completes(field("Status"), "IN$0", &["COMPLETED", "IN PROGRESS", "BLOCKED"]);
    completes(field("Status"), "IN P$0", &["IN PROGRESS"]);
    completes(field("Status"), "BLOCKED on the review$0", &[]);
    completes(field("Date"), "$0", &[&today()]);
    completes(
        field("Parent"),
        "`HAND$0OFF_x.md` (seq 1)",
        &[&format!("`{}` (seq 1)", first.name())],
    );
    completes(field("Chain"), "$0", &["`cache` seq `2`", "cache"]);
    let prose = || second.clone().with_line("Where We Are", "- 🙂 @");
    completes(prose(), "`load$0", &["`load_tokens", "`Loader", "`reload_all"]);
    completes(prose(), "`Store::load_$0`", &["`Store::load_tokens`", "`Store::reload_all`"]);
    completes(prose(), "`src/$0`", &["`src/auth/`"]);
    completes(prose(), "`stor$0`", &["`src/auth/store.rs`"]);
    completes(prose(), "`a` load$0", &[]);
}

#[test]
fn completes_missing_sections_with_the_files_line_endings() {
    let link = Link::first().without("Open Questions");
    let repo = Sandbox::new();
    let mut client = Client::start(&repo);
    let text = format!("{}\n## Op$0", link.text).replace('\n', "\r\n");
    let all = apply_each_completion(&mut client, &link.path, &text);
    assert_has(&all[0], &["\r\n## Open Questions\r\n\r\n<!-- "]);
    assert!(all.iter().all(|text| text.matches("## The Goal").count() == 1));
    for own in [format!("{}\n## Our own notes$0", link.text), "# Cache$0".to_owned()] {
        assert_eq!(apply_each_completion(&mut client, &link.path, &own), [""; 0]);
    }
    assert_eq!(apply_each_completion(&mut client, "README.md", "## $0"), [""; 0]);
    assert_eq!(apply_each_completion(&mut client, "package.json", "{\"$0\"}"), [""; 0]);
}

#[test]
fn completes_keys_keywords_ids_and_paths_in_incomplete_json() {
    let repo = Sandbox::designing();
    repo.write("src/cache.py", "");
    let mut client = Client::start(&repo);
    let mut completes = |pointer: &str, typed: &str, results: &[&str]| {
        let mut handoff = execution::complete();
        handoff["ordered_execution_plan"][2]["files"] = json!([]);
        *handoff.pointer_mut(pointer).unwrap() = json!("@");
        assert_completes(
            &mut client,
            execution::PATH,
            &format!("{handoff:#}").replace("\"@\"", "@"),
            typed,
            results,
        );
    };
    completes("/ordered_execution_plan/2/depends_on", "[1, $0]", &["[1, 1]", "[1, 2]"]);
    completes("/ordered_execution_plan/2/files", "[\"src/c$0\"]", &["[\"src/cache.py\"]"]);
    completes("/progress_log/0/status", "\"d$0", &["\"done\"", "\"partial\"", "\"pending\""]);
    completes(
        "/current_state",
        "{\"$0\" \"done\": [], \"partial\": []}",
        &["{\"not_started\":  \"done\": [], \"partial\": []}"],
    );
    let state =
        repo.read(STATE).replace("\"current_item\": \"merge_rules\"", "\"current_item\": @");
    assert_completes(
        &mut client,
        STATE,
        &state,
        "\"$0\"",
        &["\"merge_rules\"", "\"retry_policy\""],
    );
}

#[test]
fn lenses_and_hints_follow_the_chain_and_the_settings() {
    let (first, second) = (Link::first(), Link::first().next().of_length(100));
    let repo = Sandbox::new().with(&first).with(&second);
    let mut client = Client::with_capabilities(
        &repo,
        json!({"workspace": {"codeLens": {"refreshSupport": true}}}),
    );
    let lenses = |client: &mut Client, link: &Link| {
        client.open(&link.path, &link.text);
        let lenses = client.request("textDocument/codeLens", client.document_params(&link.path));
        lenses
            .as_array()
            .into_iter()
            .flatten()
            .map(|lens| lens["command"].clone())
            .collect::<Value>()
    };
    assert_eq!(
        field_values(&lenses(&mut client, &first), "title")[1..],
        ["Handoff 1 of 2 in chain cache", "Next →"]
    );
    let own = lenses(&mut client, &second);
    assert_eq!(
        field_values(&own, "title"),
        [
            "Verdict: current",
            "Take over",
            "Advance: write the next handoff",
            "Handoff 2 of 2 in chain cache",
            "← Parent"
        ]
    );
    client.request("workspace/executeCommand", own[4].clone());
    client.wait_for("window/showDocument");
    assert_eq!(client.opened["uri"], client.uri(&first.path));

    let mut whole = client.document_params(&second.path);
    whole["range"] = json!({"start": range(0, 0, 0)["start"], "end": range(999, 0, 0)["end"]});
    let days = (jiff::ZonedDateTime::now().date() - jiff::civil::date(2026, 1, 5)).get_days();
    assert_eq!(
        field_values(&client.request("textDocument/inlayHint", whole.clone()), "label"),
        ["91 lines of content (minimum: 150)", &format!("{days} days old"), "open", "open"]
    );
    client.notify(
        "workspace/didChangeConfiguration",
        json!({"settings": {"handoff": {"codeLens": false, "inlayHints": false}}}),
    );
    client.wait_for("workspace/codeLens/refresh");
    assert_eq!(
        (lenses(&mut client, &second), client.request("textDocument/inlayHint", whole)),
        (json!([]), Value::Null)
    );
}

#[test]
fn fix_all_matches_the_cli() {
    let link = mentioning_load_tokens().without("Open Questions").without_field("Date");
    let repo = Sandbox::with_renamed_function(&link);
    let text = link.text.replace('\n', "\r\n");
    repo.write(&link.path, &text);
    let mut client = Client::start(&repo);
    client.open(&link.path, &text);
    let mut params = client.document_params(&link.path);
    (params["range"], params["context"]) =
        (range(0, 0, 0), json!({"diagnostics": [], "only": ["source.fixAll"]}));
    let actions = client.request("textDocument/codeAction", params);
    assert_eq!(field_values(&actions, "kind"), ["source.fixAll.handoff"]);
    repo.run(&["check", "--fix"]);
    assert_has(&repo.read(&link.path), &["read_tokens", "## Open Questions", "**Date:**"]);
    assert_eq!(
        apply_edits(&text, &actions[0]["edit"]["changes"][client.uri(&link.path)]),
        repo.read(&link.path)
    );
}

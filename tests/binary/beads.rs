//! Tests the beads integration with a script in place of `bd`. tests/peers/ uses the real program.
#![cfg(unix)]

use serde_json::{Value, json};

use crate::{actions::assert_has, sandbox::Sandbox};

fn bead(id: &str, status: &str, parent: Option<&str>) -> Value {
    let kind = if id.contains("epic") { "epic" } else { "task" };
    json!({"id": id, "title": format!("About {id}"), "status": status, "priority": 2, "issue_type": kind, "parent": parent})
}

fn repo_with_beads(list: &Value) -> Sandbox {
    let repo = Sandbox::new();
    repo.write(".beads/list.json", list.to_string());
    repo.script(
        "../bin/bd",
        "echo \"$*\" >>../calls; if [ \"$1\" = list ]; then cat .beads/list.json; fi",
    );
    repo
}

#[test]
fn the_chain_tag_is_the_epic_or_else_the_issues_in_progress() {
    let active =
        |ids: &[&str]| Value::from_iter(ids.iter().map(|id| bead(id, "in_progress", None)));
    let epic = json!([
        bead("a-epic", "open", None),
        bead("a-1", "open", Some("a-epic")),
        bead("a-1.1", "in_progress", Some("a-1"))
    ]);
    for (list, tag) in [
        (json!({"schema_version": 2, "data": epic}), "a-epic"),
        (active(&["a-1", "a-2", "--force"]), "a-1, a-2"),
        (json!([bead("a-1", "open", None)]), "standalone-"),
    ] {
        let repo = repo_with_beads(&list);
        assert_has(&repo.read(&repo.act(&["generate"]).path), &[&format!("**Chain:** `{tag}")]);
    }
    assert_eq!(
        repo_with_beads(&active(&["a-1", "a-2", "a-3", "a-4", "a-5"]))
            .expect_question(&["generate"]),
        "tag: a-1 a-2 a-3 a-4 a-5"
    );
}

#[test]
fn generate_appends_to_the_issue_notes_and_continues_the_chain() {
    let repo = repo_with_beads(&json!([bead("a-1", "in_progress", None)]));
    repo.act(&["generate", "--dry-run"]);
    assert_eq!(repo.read("../calls"), "list --json --limit 0\n");
    let path = repo.act(&["generate", "Cache"]).path;
    assert!(path.starts_with("plans/handoffs/HANDOFF_a-1_cache_"));
    let remembered = format!(
        "remember Handoff written to {path}. Chain: a-1 seq 1. Status: IN \
         PROGRESS. Next: not written yet --key handoff-a-1\n"
    );
    assert_has(
        &repo.read("../calls"),
        &[&format!("update a-1 --append-notes Handoff written. See {path}\n"), &remembered],
    );
    assert_has(&repo.act(&["generate", "More"]).report, &["a-1 seq 2"]);
}

#[test]
fn the_handoff_is_written_even_if_bd_fails() {
    let repo = repo_with_beads(&json!([bead("a-1", "in_progress", None)]));
    repo.script(
        "../bin/bd",
        "if [ \"$1\" = list ]; then cat .beads/list.json; else echo locked >&2; exit 1; fi",
    );
    let written = repo.act(&["generate"]);
    assert_has(&written.result["effects"].to_string(), &["still to do: add", "locked"]);
    assert!(repo.files().contains_key(&written.path));

    repo.script("../bin/bd", "echo nonsense");
    let child = json!({"id": "b-1", "status": "in_progress", "dependencies": [{"depends_on_id": "b-epic", "type": "parent-child"}]});
    let lines = [
        bead("b-epic", "open", None),
        child,
        bead("b-2", "closed", None),
        json!({"_type": "memory"}),
    ];
    repo.write(".beads/issues.jsonl", lines.map(|line| format!("{line}\n")).concat());
    let written = repo.act(&["generate"]);
    assert!(
        written.report.contains("Chain: b-epic")
            && written.notes.contains("using .beads/issues.jsonl instead")
            && written.result["effects"] == json!([])
    );
}

#[test]
fn the_export_omits_hidden_issues_and_a_hooked_issue_is_in_progress() {
    let repo = Sandbox::new();
    repo.script("../bin/bd", "exit 1");
    let lines = [
        bead("a-open", "open", None),
        bead("a-hooked", "hooked", None),
        bead("hidden-1", "tombstone", None),
        bead("hidden-2", "pinned", None),
        json!({"id": "hidden-3", "status": "open", "pinned": true}),
        json!({"id": "hidden-4", "status": "open", "is_template": true}),
    ];
    repo.write(".beads/issues.jsonl", lines.map(|line| format!("{line}\n")).concat());
    assert_has(&repo.act(&["generate"]).report, &["Chain: a-hooked"]);
    let text = repo.read(&repo.act(&["generate", "--project", "app"]).path);
    assert!(text.contains("○ a-open") && !text.contains("hidden-"), "{text}");
}

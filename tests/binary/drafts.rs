//! Writing a draft in an editor, returning to it, and leaving it.

use serde_json::json;

use crate::{
    client::{Client, apply_edits},
    link::Link,
    sandbox::Sandbox,
};

const FORMATS: [&str; 4] = ["chain", "plain", "stream", "execution"];

fn tiny_repository() -> Sandbox {
    let repo = Sandbox::new();
    repo.write("mail.py", "pass\n");
    repo.commit("Start");
    repo.git(&["config", "user.name", "test"]);
    repo.git(&["config", "user.email", "test@example.invalid"]);
    repo
}

#[test]
fn answering_every_prompt_leaves_no_problem_without_a_fix() {
    for format in FORMATS {
        let repo = tiny_repository();
        let mut client = Client::start(&repo);
        let result = client.run("generate", json!({"title": "Queue the mail", "format": format}));
        let path = result["handoff"].as_str().unwrap();
        let text = repo.read(path);
        client.open(path, &text);
        let prompts = client.request("handoff/prompts", json!({"uri": client.uri(path)}));
        let answer = |(index, range)| json!({"range": range, "newText": format!("Send batch {index} with `make test`.")});
        let edits: Vec<_> = prompts.as_array().unwrap().iter().enumerate().map(answer).collect();
        assert!(!edits.is_empty(), "{format}");
        assert_eq!(client.run("advance", json!({}))["declined"], true, "{format}");
        repo.write(path, apply_edits(&text, &json!(edits)));
        assert_eq!(repo.rules(), [""; 0], "{}", repo.read(path));
    }
}

#[test]
fn advance_returns_to_a_draft_from_itself_and_from_its_parent() {
    let parent = Link::first();
    let repo = Sandbox::new().with(&parent);
    let mut client = Client::start(&repo);
    assert_eq!(client.run("advance", json!({}))["question"]["id"], "title");
    let draft =
        client.run("advance", json!({"answers": {"title": "Evict less"}}))["handoff"].take();
    assert!(repo.read(draft.as_str().unwrap()).starts_with("# Evict less\n"));
    let files = repo.files();
    for path in [json!(null), json!(parent.path), draft.clone()] {
        let result = client.run("advance", json!({"path": path}));
        assert_eq!((&result["handoff"], &result["declined"]), (&draft, &json!(true)));
    }
    assert_eq!(files, repo.files());
}

#[test]
fn close_asks_about_a_draft_and_about_unsaved_code() {
    let repo = tiny_repository();
    let mut client = Client::start(&repo);
    client.run("generate", json!({"title": "Queue the mail"}));
    let mut close =
        |answers| client.run("close", json!({"unsaved": ["mail.py"], "answers": answers}));
    assert_eq!(close(json!({}))["question"]["id"], "draft");
    assert_eq!(close(json!({"draft": "write"}))["declined"], true);
    assert_eq!(close(json!({"draft": "close"}))["question"]["id"], "unsaved");
    assert_eq!(close(json!({"draft": "close", "unsaved": "save"}))["unsaved"], "mail.py");
    assert_eq!(repo.git(&["rev-list", "--count", "HEAD"]), "1");
    let closed = close(json!({"draft": "close", "unsaved": "leave"}));
    assert!(closed["notes"].to_string().contains("mail.py are not in the commit"));
    let prompt = closed["controls"]["for_agent"].as_str().unwrap();
    assert!(
        prompt.starts_with("Read `plans/") && closed["page"].as_str().unwrap().contains(prompt)
    );
}

#[test]
fn a_deleted_file_is_forgotten_while_its_buffer_stays_open() {
    let (kept, deleted) = (Link::first(), Link::first().next().without("Open Questions"));
    let repo = Sandbox::new().with(&kept).with(&deleted);
    let mut client = Client::start(&repo);
    client.open(&deleted.path, &deleted.text);
    client.diagnostics(&deleted.path, 1, &["missing-section"]);
    repo.remove(&deleted.path);
    client.diagnostics(&deleted.path, json!(null), &[]);
    assert_eq!(client.run("takeOver", json!({"current": deleted.path}))["handoff"], kept.path);
}

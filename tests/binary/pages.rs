//! What an editor is given to show: pages with links, the overview, and problems with their fixes.

use serde_json::{Value, json};

use crate::{
    actions::assert_has,
    client::{Client, apply_edits},
    link::Link,
    sandbox::Sandbox,
};

const CODE: &str = "import os\n\ndef queue_mail(to):\n    return push(to)\n";

fn editor(repo: &Sandbox) -> Client {
    let options = json!({"showsPages": true, "diagnosticsInHover": true, "commandNames": {"": ":Handoff {}"}});
    Client::with_options(repo, json!({}), options)
}

fn with_handoff(state: &str) -> Sandbox {
    let repo = Sandbox::new();
    repo.write("my src/mail.py", CODE);
    repo.write("pkg/__init__.py", "");
    repo.commit("Start");
    repo.write(
        "HANDOFF.md",
        format!("# Mail\n\n## State\n\n{state}\n\n## Next steps\n\n1. Tell the support team.\n"),
    );
    repo.commit("Hand off");
    repo
}

/// Returns the text of each link on a page, with its command.
fn links(result: &Value) -> Vec<(String, Value)> {
    let page = result["page"].as_str().unwrap();
    let offset = |position: &Value| {
        let [line, column] = [0, 1].map(|index| position[index].as_u64().unwrap() as usize);
        page.split_inclusive('\n').take(line).map(str::len).sum::<usize>() + column
    };
    let to_pair = |it: &Value| {
        (page[offset(&it["start"])..offset(&it["end"])].to_owned(), it["command"].clone())
    };
    result["controls"]["links"].as_array().unwrap().iter().map(to_pair).collect()
}

fn follow(client: &mut Client, result: &Value, text: &str) -> Value {
    let found = links(result).into_iter().find(|(own, _)| own.trim() == text);
    let (_, command) = found.unwrap_or_else(|| panic!("no link {text} in {:?}", links(result)));
    client.run(command["command"].as_str().unwrap(), command["arguments"][0].clone())
}

#[test]
fn files_names_steps_and_commits_are_links() {
    let repo = with_handoff(
        "- Größe: `queue_mail` is at `my src/mail.py:3`, beside `__init__.py` and `gone.py`. See [it](pkg/__init__.py#L2).",
    );
    let key = format!("ghp_{}", "aB3dE6gH9".repeat(4));
    repo.write("my src/mail.py", format!("{CODE}TOKEN = \"{key}\"\n"));
    let commit = repo.commit("Add a token")[..7].to_owned();
    let mut client = editor(&repo);
    let briefing = client.run("brief", json!({}));
    for (text, file, line) in [
        ("my src/mail.py:3", "my%20src/mail.py", 2),
        ("queue_mail", "my%20src/mail.py", 2),
        ("__init__.py", "pkg/__init__.py", 0),
        ("pkg/__init__.py#L2", "pkg/__init__.py", 1),
        ("Tell the support team.", "HANDOFF.md", 8),
    ] {
        client.received_methods.clear();
        follow(&mut client, &briefing, text);
        client.wait_for("window/showDocument");
        assert!(client.opened["uri"].as_str().unwrap().ends_with(file), "{text}");
        assert_eq!(client.opened["selection"]["start"]["line"], line, "{text}");
    }
    assert!(links(&briefing).iter().all(|(text, _)| text != "gone.py"));
    let shown = follow(&mut client, &briefing, &commit);
    assert_has(shown["page"].as_str().unwrap(), &["Add a token", "## my src/mail.py", "+TOKEN"]);
    assert!(!shown.to_string().contains(&key));
    let first = repo.git(&["rev-list", "--max-parents=0", "HEAD"]);
    assert_has(
        client.run("showCommit", json!({"commit": first}))["page"].as_str().unwrap(),
        &["+import os"],
    );
}

#[test]
fn a_handoffs_text_only_ever_opens_something() {
    let hostile = "- [Run](command:handoff.finish) <a data-link=\"0\">it</a> with `handoff finish`, or `../../etc/passwd`.";
    let repo = with_handoff(hostile);
    let mut client = editor(&repo);
    let briefing = client.run("brief", json!({"page": true}));
    let page = briefing["page"].as_str().unwrap();
    assert_has(page, &["&lt;a data-link=", "handoff finish"]);
    assert!(!page.contains("href") && !page.contains(":Handoff"));
    for link in briefing["controls"]["links"].as_array().unwrap() {
        let command = &link["command"];
        assert!(
            command["command"] == "handoff.open" && command["arguments"][0]["path"] == "HANDOFF.md"
        );
    }
}

#[test]
fn the_page_of_a_take_over_changes_only_with_the_facts() {
    let repo = with_handoff("- `queue_mail` works.");
    let mut client = editor(&repo);
    let controls = client.run("takeOver", json!({}))["controls"].take();
    let mut refresh = || {
        client.run("brief", controls["refresh"]["arguments"][0].clone())["controls"]["digest"]
            .take()
    };
    assert_eq!(refresh(), controls["digest"]);
    repo.write("my src/mail.py", "");
    assert_ne!(refresh(), controls["digest"]);
}

#[test]
fn a_take_over_is_not_replaced_by_the_briefing_in_any_format() {
    for format in ["chain", "plain", "stream", "execution", "wai", "phase"] {
        let repo = Sandbox::new();
        repo.commit("Start");
        let prose = match format {
            "stream" => json!({"goal": "Send mail.", "next_steps": ["Count bounces."]}),
            "execution" => {
                json!({"summary": "Begun.", "ordered_execution_plan": [{"title": "Count bounces"}]})
            }
            _ => json!(null),
        };
        let mut client = editor(&repo);
        let project = (format == "wai").then_some("mail");
        client.run(
            "generate",
            json!({"title": "Mail", "format": format, "project": project, "from": prose}),
        );
        let controls = client.run("takeOver", json!({}))["controls"].take();
        let again =
            client.run("brief", controls["refresh"]["arguments"][0].clone())["controls"].take();
        assert!(
            controls["digest"].is_string() && controls["digest"] == again["digest"],
            "{format}"
        );
        assert!(!again["buttons"].to_string().contains("takeOver"), "{format}");
    }
}

#[test]
fn the_overview_puts_each_handoff_in_its_place() {
    let other = |tag: &str| {
        Link::first()
            .with_field("Chain", &format!("{tag} seq 1"))
            .named(&format!("HANDOFF_{tag}.md"))
    };
    let (first, second) = (Link::first(), Link::first().next());
    let (open, done) = (other("open"), other("done").with_field("Status", "COMPLETED"));
    let repo = Sandbox::new().with(&first).with(&second).with(&open).with(&done);
    repo.commit("Hand off");
    let mut client = editor(&repo);
    let list = client.run("list", json!({}));
    let place = |link: &Link| {
        let row =
            list["handoffs"].as_array().unwrap().iter().find(|it| it["path"] == link.path).unwrap();
        (row["section"].as_str().unwrap(), row["under"].as_str())
    };
    assert_eq!(
        [place(&second), place(&first)],
        [("resume", None), ("resume", Some(&*second.path))]
    );
    assert_eq!([place(&open), place(&done)], [("open", None), ("finished", None)]);
    assert_eq!(list["resume"]["verdict"], "current");
    assert_eq!(follow(&mut client, &list, "Take over")["handoff"], second.path);

    client.run("takeOver", json!({"path": open.path}));
    assert_eq!(client.run("list", json!({}))["resume"]["path"], open.path);
    assert!(repo.act(&["advance"]).path.contains("open"));
}

#[test]
fn repeated_mentions_are_one_problem_whose_fix_mends_them_all() {
    let repo = with_handoff(
        "- `queue_mail` works, and `queue_mail()` is quick.\n- We test `queue_mail` daily.",
    );
    repo.write("my src/mail.py", CODE.replace("queue_mail", "enqueue_mail"));
    repo.commit("Say enqueue");
    let (mut client, text) = (editor(&repo), repo.read("HANDOFF.md"));
    client.open("HANDOFF.md", &text);
    let problem = client.diagnostics("HANDOFF.md", 1, &["stale-identifier"]).remove(0);
    let fixes = client.quick_fixes("HANDOFF.md", &problem);
    let apply = |index: usize| {
        apply_edits(&text, &fixes[index]["edit"]["changes"][client.uri("HANDOFF.md")])
    };
    assert_eq!(apply(0), text.replace("`queue_mail", "`enqueue_mail"));
    assert_eq!(apply(1), text.replacen("`queue_mail", "`enqueue_mail", 1));
    assert_eq!(fixes[2]["command"]["command"], "handoff.showCommit");

    // Only the first mention has a diagnostic that already tells of the removal.
    let mut hover = |line| {
        client.at("textDocument/hover", "HANDOFF.md", line, 12)["contents"]["value"].to_string()
    };
    assert!(hover(4).contains("is defined in") && !hover(4).contains("is gone"));
    assert!(hover(5).contains("is gone"));
}

#[test]
fn a_problem_without_another_fix_can_be_ignored() {
    let state = "- `queue_mail` works.\n\n| Name | State |\n|---|---|\n| `queue_mail` | quick |";
    let repo = with_handoff(state);
    repo.write("my src/mail.py", "");
    let commit = repo.commit("Drop the queue")[..7].to_owned();
    let (mut client, text) = (editor(&repo), repo.read("HANDOFF.md"));
    client.open("HANDOFF.md", &text);
    let problem = client.diagnostics("HANDOFF.md", 1, &["stale-identifier"]).remove(0);
    let fixes = client.quick_fixes("HANDOFF.md", &problem);
    repo.write(
        "HANDOFF.md",
        apply_edits(&text, &fixes[0]["edit"]["changes"][client.uri("HANDOFF.md")]),
    );
    assert_eq!(repo.rules(), [""; 0]);
    assert_has(&repo.act(&["brief"]).report, &["1 commit since", &commit]);
}

#[test]
fn advice_names_the_editors_commands() {
    let repo = Sandbox::new();
    let mut client = editor(&repo);
    for name in ["takeOver", "brief", "advance", "close", "finish", "archive", "split", "diff"] {
        let result = client.run(name, json!({}));
        assert!(
            result["no_handoff"].is_string() && !result.to_string().contains("`handoff "),
            "{name}: {result}"
        );
    }
    let long = Link::first().of_length(450);
    client.open(&long.path, &long.text);
    let problem = client.diagnostics(&long.path, 1, &["long-handoff"]).remove(0);
    assert_has(problem["message"].as_str().unwrap(), &["`:Handoff split`"]);
}

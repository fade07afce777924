//! No output repeats a secret, and no action copies one.

use serde_json::json;

use crate::{actions::assert_has, client::Client, execution, link::Link, sandbox::Sandbox};

const BODY: &str = "k3Jq9ZpL2mVx7RtY4bNc8WdF6hGs1AeU5oKi";

fn repo_with_secrets() -> (Sandbox, Link) {
    let token = format!("ghp_{BODY}");
    let link = Link::first()
        .replace("# Cache", &format!("# {token}"))
        .with_line("The Goal", &format!("Use `{token}` with `old_helper`."))
        .with_line("User Feedback & Preferences", &format!("- Log in at https://ci:{BODY}@ci.test"))
        .with_line("Where We're Going", &format!("1. Rotate {token}"));
    let repo = Sandbox::new().with(&link);
    repo.write("a.py", "def old_helper(): pass\n");
    repo.commit("Start");
    repo.remove("a.py");
    repo.commit(&format!("Drop {token}"));
    (repo, link)
}

#[test]
fn no_output_contains_a_secret() {
    let (repo, link) = repo_with_secrets();
    for command in [
        "check",
        "check --output-format concise",
        "check --output-format json",
        "list",
        "list --json",
        "take-over",
        "take-over --json",
        "advance --dry-run",
        "advance --dry-run --json",
        "close --dry-run --json",
    ] {
        let output = repo.run(&command.split(' ').collect::<Vec<_>>());
        let all = (output.stdout + &output.stderr).to_lowercase();
        assert!(all.len() > 100 && !all.contains(&BODY[..8].to_lowercase()), "{command}: {all}");
    }
    let (child, mut client) = (link.next(), Client::start(&repo));
    let marked = child.text.replace("**Parent:** `", "**Parent:** `$0");
    let hover = client.at_mark("textDocument/hover", &child.path, &marked, json!({})).to_string();
    assert!(hover.contains("Rotate") && !hover.contains(&BODY[..8]), "{hover}");
}

#[test]
fn advance_copies_no_secret_and_fix_removes_only_secrets() {
    let (repo, link) = repo_with_secrets();
    let next = repo.act_with(&["advance"], &json!({"where_we_are": format!("It is ghp_{BODY}.")}));
    assert_has(&repo.read(&next.path), &["It is [REDACTED].", "https://ci:[REDACTED]@ci.test"]);
    assert!(!repo.read(&next.path).contains(BODY) && next.notes.contains("credential"));
    assert_eq!(repo.read(&link.path), link.text);
    repo.run(&["check", "--fix", &link.path]);
    let clean = link.text.replace(&format!("ghp_{BODY}"), "[REDACTED]").replace(BODY, "[REDACTED]");
    assert_eq!(repo.read(&link.path), clean);
}

#[test]
fn a_password_is_not_repeated_where_it_is_quoted_without_its_label() {
    let repo = Sandbox::new();
    let table = "| Account | Password |\n|---|---|\n| qa | Plum&r0ck#41 |";
    let text = format!(
        "# Shop\n\n## Accounts\n\n{table}\n\n## Next steps\n\n1. Log in with Plum&r0ck#41.\n"
    );
    repo.write("HANDOFF.md", &text);
    repo.commit(&format!("Try MAIL_PASSWORD={BODY}"));
    assert_eq!(repo.rules(), ["secret"; 2]);
    for command in
        [&["check"][..], &["brief"], &["generate", "--parent", "HANDOFF.md", "--dry-run"]]
    {
        let output = repo.run(command).stdout;
        assert!(output.contains("Log in with") && !output.contains("r0ck"), "{output}");
    }
    assert!(!repo.run(&["generate", "--format", "chain", "--dry-run"]).stdout.contains(BODY));
    // It could be something else, so only its author may overwrite it.
    repo.run(&["check", "--fix"]);
    assert_eq!(repo.read("HANDOFF.md"), text);
}

#[test]
fn errors_and_listings_do_not_repeat_a_password_without_its_label() {
    let repo = Sandbox::new();
    let table = "| Account | Password |\n|---|---|\n| qa | Plum&r0ck#41 |";
    repo.write("HANDOFF.md", format!("# Try Plum&r0ck#41\n\n## Accounts\n\n{table}\n"));
    let mut plan = execution::complete();
    plan["ordered_execution_plan"][2]["step_id"] = json!("Plum&r0ck#41");
    repo.write(execution::PATH, plan.to_string());
    let advance = format!("advance {} --step 9", execution::PATH);
    for command in ["list", "list --json", &advance, &format!("{advance} --json")] {
        let output = repo.run(&command.split(' ').collect::<Vec<_>>());
        let all = output.stdout + &output.stderr;
        assert!(all.contains("[REDACTED]") && !all.contains("r0ck"), "{command}: {all}");
    }
}

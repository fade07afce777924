//! Handoffs that follow a team's own template.

use serde_json::json;

use crate::{actions::assert_has, sandbox::Sandbox};

const SETTINGS: &str = r#"
[template]
paths = ["notes/*.md"]
min-lines = 12
parent-field = "Follows"
sections = [
  { title = "Why", role = "goal", prompt = "What is it for?" },
  { title = "Limits", role = "constraints" },
  { title = "Then", role = "next-steps" },
  { title = "Links", required = false },
]
"#;

fn repo_with_template() -> Sandbox {
    let repo = Sandbox::new();
    repo.write("handoff.toml", SETTINGS);
    repo.commit("Start");
    repo
}

#[test]
fn generate_check_advance_and_brief_follow_the_template() {
    let repo = repo_with_template();
    let prose = json!({"why": "Fast reads.", "limits": ["No new crates."], "then": ["[x] Build", "Measure"]});
    let first = repo.act_with(&["generate", "Cache"], &prose).path;
    assert!(first.starts_with("notes/") && first.ends_with("-cache.md"), "{first}");
    assert_eq!(repo.rules(), [""; 0]);

    let second = repo.act_with(&["advance"], &json!({"limits": ["Stay under 1 GB."]})).path;
    let text = repo.read(&second);
    let link = format!("**Follows:** `{}`", &first["notes/".len()..]);
    assert_has(&text, &[&link, "Fast reads.", "No new crates.", "Stay under 1 GB.", "1. Measure"]);
    assert!(!text.contains("Build"));
    assert_eq!(repo.rules(), [""; 0]);
    assert_has(&repo.act(&["brief"]).report, &[&second, "## Constraints\n\n- No new crates."]);

    repo.write(
        &second,
        "# Cache\n\n**Follows:** `gone.md`\n\n## Why\n\nSpeed.\n\n## Then\n\n1. Go.\n",
    );
    assert_has(&repo.rules().join(" "), &["invalid-parent", "missing-section", "thin-handoff"]);
}

#[test]
fn a_draft_has_the_teams_prompts() {
    let repo = repo_with_template();
    let path = repo.act(&["generate"]).path;
    assert_has(&repo.read(&path), &["## Why\n\n<!-- What is it for? -->"]);
    repo.fill(&path, "Something.");
}

#[test]
fn an_error_in_the_template_is_reported_with_its_line() {
    let repo = repo_with_template();
    repo.write("handoff.toml", SETTINGS.replace("\"goal\"", "\"gaol\""));
    assert_has(&repo.expect_error(&["generate"]), &["handoff.toml:7:", "goal"]);
}

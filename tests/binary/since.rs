//! `check --since` and `--staged`, and the formats for CI.

use serde_json::Value;

use crate::{
    actions::assert_has,
    link::Link,
    run::{field_values, mentioning_load_tokens, run_in},
    sandbox::Sandbox,
};

/// Returns a repository whose handoff mentions the removed `load_tokens` and the existing
/// `save_tokens`, and lacks two sections.
fn repo_with_old_findings() -> (Sandbox, Link) {
    let link = mentioning_load_tokens().with_line("Where We Are", "- `save_tokens` works.");
    let link = link.without("Open Questions").without("Risks & Blockers");
    let repo = Sandbox::new().with(&link);
    repo.write("src/save.rs", "pub fn save_tokens() {}\n");
    repo.write("src/store.rs", "pub fn load_tokens() {}\n");
    repo.commit("Start");
    repo.remove("src/store.rs");
    repo.commit("Drop loading");
    (repo, link)
}

fn subjects(repo: &Sandbox, flags: &[&str]) -> String {
    field_values(&repo.json(flags)["findings"], "subject").join(" ")
}

#[test]
fn since_fails_only_on_what_is_new() {
    let (repo, link) = repo_with_old_findings();
    repo.git(&["tag", "-a", "base", "-m", "Base"]);
    let since = ["--since", "base"];
    repo.write(&link.path, format!("\n\n{}\n## Open Questions\n\nNone\n", link.text));
    repo.commit("Shift the lines, and add one of two sections");
    let output = repo.run(&["check", "--since", "base"]);
    assert_eq!(output.code, 0, "{output:?}");
    assert_has(&output.stdout, &["Skipped 2 findings that existed before"]);

    repo.write("src/save.rs", "pub fn write_tokens() {}\n");
    assert_eq!(subjects(&repo, &since), "save_tokens");
    repo.commit("Say write");
    assert_eq!(subjects(&repo, &since), "save_tokens");
    assert_eq!(repo.run(&["check", "--since", "base"]).code, 1);

    let repo = repo.with(&link.with_line("The Goal", "Speed up `load_tokens`."));
    let new = repo.json(&["--since", "HEAD"]);
    let stale =
        new["findings"].as_array().unwrap().iter().filter(|it| it["subject"] == "load_tokens");
    assert_eq!(stale.map(|it| &it["line"]).collect::<Vec<_>>(), [11]);
}

#[test]
fn staged_sees_the_index_and_not_the_disk() {
    let (repo, link) = repo_with_old_findings();
    let staged = ["--staged"];
    repo.write("src/save.rs", "pub fn write_tokens() {}\n");
    repo.write("docs/HANDOFF.md", "Parent: `absent.md`\n");
    assert_eq!(subjects(&repo, &staged), "");
    repo.git(&["add", "src"]);
    repo.write("src/save.rs", "pub fn save_tokens() {}\n");
    repo.write(&link.path, link.text.replace("save_tokens", "write_tokens"));
    assert_eq!(subjects(&repo, &staged), "save_tokens");
    repo.git(&["add", "plans"]);
    assert_eq!(subjects(&repo, &staged), "");
}

#[test]
fn staged_works_before_the_first_commit_and_detects_a_removed_parent() {
    let repo = Sandbox::new().with(&Link::first()).with(&Link::first().next());
    repo.git(&["add", "-A"]);
    assert_eq!(repo.run(&["check", "--staged"]).code, 0);
    repo.commit("Start");
    repo.git(&["rm", "--cached", &Link::first().path]);
    assert_has(&repo.run(&["check", "--staged"]).stdout, &["invalid-parent"]);
}

#[cfg(unix)]
#[test]
fn staged_reads_the_index_of_a_commit_of_all_changes() {
    let (repo, _) = repo_with_old_findings();
    repo.script(".git/hooks/pre-commit", &format!("exec '{}' check --staged", crate::run::BINARY));
    repo.write("src/save.rs", "pub fn write_tokens() {}\n");
    let output = repo.command_of("git", &["commit", "-am", "Say write"]).output().unwrap();
    assert!(!output.status.success());
    assert_has(&String::from_utf8_lossy(&output.stderr), &["`save_tokens` is gone"]);
}

#[test]
fn missing_history_suggests_git_fetch() {
    let (repo, _) = repo_with_old_findings();
    repo.git(&["clone", "--depth=1", "--no-local", ".", "../shallow"]);
    let shallow = run_in(&repo.root.join("../shallow"), &["check", "--since", "HEAD~1"]);
    let unknown = repo.run(&["check", "--since", "origin/main"]);
    assert_eq!((shallow.code, unknown.code), (2, 2));
    assert_has(&shallow.stderr, &["git fetch --unshallow"]);
    assert_has(&unknown.stderr, &["`origin/main`", "git fetch"]);
}

#[test]
fn annotations_escape_paths_and_messages() {
    let repo = Sandbox::new();
    repo.write("a,b 100%/HANDOFF.md", "# Cache\n\n🙂 `load_tokens` works.\n");
    repo.write("a.rs", "fn load_tokens() {}\n");
    repo.commit("Start");
    repo.remove("a.rs");
    repo.commit("%0A::error::{0} [x](y)");
    let github = repo.run(&["check", "--output-format", "github"]);
    assert_eq!((github.code, github.stdout.lines().count()), (1, 1));
    let start = "::warning file=a%2Cb 100%25/HANDOFF.md,line=3,col=4,endColumn=15,title=handoff (stale-identifier)::";
    assert_has(&github.stdout, &[start, "%250A::error"]);

    let sarif: Value =
        serde_json::from_str(&repo.run(&["check", "--output-format", "sarif"]).stdout).unwrap();
    let result = &sarif["runs"][0]["results"][0];
    let location = &result["locations"][0]["physicalLocation"];
    assert_eq!(location["artifactLocation"]["uri"], "a%2Cb%20100%25/HANDOFF.md");
    assert_eq!(
        (&result["level"], &location["region"]["startColumn"]),
        (&"warning".into(), &4.into())
    );
    assert_has(result["message"]["text"].as_str().unwrap(), &["{{0}} [x] (y)"]);
}

#[test]
fn old_findings_stay_old_after_a_rename_or_a_merge_and_on_an_outdated_branch() {
    let (repo, link) = repo_with_old_findings();
    repo.git(&["switch", "-c", "side"]);
    repo.git(&["mv", &link.path, "plans/handoffs/HANDOFF_other.md"]);
    assert_eq!(subjects(&repo, &["--staged"]), "");
    repo.git(&["reset", "--hard"]);
    repo.commit("Unrelated");
    repo.git(&["switch", "main"]);
    repo.write(&link.path, link.text.replace("`load_tokens`", "It"));
    repo.remove("src/save.rs");
    repo.commit("Fix one finding, and cause another");
    repo.git(&["switch", "side"]);
    assert_eq!(subjects(&repo, &["--since", "main"]), "");
    repo.git(&["merge", "--no-commit", "main"]);
    assert_has(&subjects(&repo, &[]), &["save_tokens"]);
    assert_eq!(subjects(&repo, &["--staged"]), "");
}

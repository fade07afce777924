//! Tests trunk detection, submodules, the index of a git hook, and unreadable branches and files.

use std::{
    fs,
    os::unix::{
        fs::{MetadataExt, PermissionsExt},
        process::CommandExt,
    },
};

use serde_json::{Value, json};

use crate::{
    actions::assert_has,
    execution,
    link::Link,
    run::{BINARY, field_values, mentioning_load_tokens},
    sandbox::Sandbox,
    stream,
};

/// Creates a repository whose remote's default branch is `stable`, although `main` exists too.
fn with_unusual_trunk() -> Sandbox {
    let repo = Sandbox::new();
    repo.commit("Start");
    repo.git(&["switch", "-c", "stable"]);
    repo.git(&["update-ref", "refs/remotes/origin/stable", "HEAD"]);
    repo.git(&["symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/stable"]);
    repo
}

#[test]
fn the_remotes_default_branch_is_the_trunk() {
    let repo = with_unusual_trunk();
    repo.write("handoffs/a.md", "# Old\n\nDate: 2026-01-01\nBranch: stable\n");
    repo.write("handoffs/b.md", "# New\n\nDate: 2026-01-04\n");
    repo.commit("Hand off");
    assert_eq!(repo.act(&["brief"]).path, "handoffs/b.md");

    repo.git(&["switch", "-c", "tax"]);
    repo.write("tax/HANDOFF.md", "# Tax\n\nBranch: tax\n");
    repo.commit("Tax");
    repo.git(&["switch", "stable"]);
    repo.git(&["merge", "--no-ff", "tax", "-m", "Merge"]);
    assert_has(&repo.run(&["check"]).stdout, &["merged into `stable`"]);
}

#[test]
fn brief_prefers_a_handoff_that_is_not_on_the_trunk() {
    let repo = with_unusual_trunk().with(&Link::first());
    repo.commit("Theirs");
    repo.git(&["switch", "-c", "tax"]);
    let own = Link::first().with_field("Chain", "`tax` seq `1`").named("HANDOFF_tax.md");
    let repo = repo.with(&own);
    repo.commit("Ours");
    assert_eq!(repo.act(&["brief"]).path, own.path);
}

#[test]
fn an_unreadable_branch_is_not_reported_as_deleted() {
    let repo = Sandbox::new();
    repo.write("HANDOFF.md", "# Tax\n\nBranch: tax\n");
    repo.commit("Start");
    repo.write(".git/refs/heads/tax", "damaged\n");
    assert_has(&repo.run(&["check"]).stdout, &["a branch that git cannot read here"]);
}

#[test]
fn submodules_and_assume_unchanged_edits_are_not_searched() {
    let library = Sandbox::new();
    library.write("store.rs", "pub fn load_tokens() {}\n");
    library.write("HANDOFF.md", "# Theirs\n");
    library.commit("Start");
    let repo = Sandbox::with_renamed_function(&mentioning_load_tokens());
    let source = library.root.to_str().unwrap();
    repo.git(&["-c", "protocol.file.allow=always", "submodule", "add", source, "lib"]);
    repo.commit("Add the library");
    repo.git(&["update-index", "--assume-unchanged", "src/store.rs"]);
    repo.write("src/store.rs", "pub fn load_tokens() {}\n");
    let report = repo.json(&[]);
    assert_eq!(field_values(&report["files"], "path"), [mentioning_load_tokens().path]);
    assert_eq!(field_values(&report["findings"], "rule"), ["stale-identifier"]);
}

#[test]
fn the_index_of_a_git_hook_is_used_only_for_its_own_repository() {
    let start = || {
        let repo = Sandbox::new().with(&mentioning_load_tokens());
        repo.write("store.rs", "pub fn load_tokens() {}\n");
        repo.commit("Start");
        repo.write("store.rs", "\n");
        repo
    };
    let (repo, other) = (start(), start());
    let hook = format!(
        "'{BINARY}' check --staged >../own\ncd '{}' && '{BINARY}' check --staged >../other\ntrue",
        other.root.display()
    );
    repo.script(".git/hooks/pre-commit", &hook);
    repo.git(&["commit", "-am", "Drop it"]);
    assert_has(&repo.read("../own"), &["stale-identifier"]);
    assert_has(&other.read("../other"), &["Checked 1 handoff"]);
    assert!(!other.read("../other").contains("stale-identifier"));
}

/// Runs the binary as a user other than root, so that file permissions apply. Returns all output.
fn run_unprivileged(repo: &Sandbox, arguments: &[&str]) -> String {
    const NOBODY: u32 = 65534;
    let (home, copy) = (repo.root.parent().unwrap(), repo.root.join("../handoff"));
    let mut command = repo.command(arguments);
    if tempfile::tempfile().unwrap().metadata().unwrap().uid() == 0 {
        // The binary may be in a folder that only root can enter.
        assert!(
            repo.command_of("cp", &[BINARY, copy.to_str().unwrap()]).status().unwrap().success()
        );
        let owner = NOBODY.to_string();
        repo.command_of("chown", &["-R", &owner, home.to_str().unwrap()]).status().unwrap();
        command = repo.command_of(copy.to_str().unwrap(), arguments);
        command.uid(NOBODY).gid(NOBODY).env("HOME", home);
    }
    let output = command.output().unwrap();
    String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
}

#[test]
fn an_unreadable_file_is_treated_as_unknown_rather_than_empty() {
    let link = mentioning_load_tokens().with_body("Files Changed", "- `src/`");
    let repo = Sandbox::new();
    repo.commit("Start");
    let repo = repo.with(&link);
    repo.write("src/store.rs", "pub fn load_tokens() {}\n");
    repo.write("src/.gitignore", "x\n");
    for path in ["src/store.rs", "src/.gitignore"] {
        fs::set_permissions(repo.root.join(path), fs::Permissions::from_mode(0o000)).unwrap();
    }
    let checked = run_unprivileged(&repo, &["check"]);
    assert!(!checked.contains("unknown-identifier"), "{checked}");
    assert_has(&checked, &["`src/store.rs` (Permission denied"]);
    assert_has(&run_unprivileged(&repo, &["brief"]), &["could not be read"]);
    let closed = run_unprivileged(&repo, &["close"]);
    assert_has(&closed, &["unreadable files: src/.gitignore and src/store.rs", "includes 1 file"]);
}

#[test]
fn advance_does_not_mark_a_file_outside_a_sparse_checkout_as_deleted() {
    let repo = stream::repository("a", &[("a", "open", "open")]);
    let rows = "--------|\n| `lib/kept.rs` | modified |\n| `lib/gone.rs` | modified |\n";
    repo.write(&stream::path("a"), stream::text("a", "open").replace("--------|\n", rows));
    let mut plan = execution::complete();
    plan["modified_files"] = json!([
        {"file": "lib/kept.rs", "changes": "modified"},
        {"file": "lib/gone.rs", "changes": "modified"},
    ]);
    repo.write(execution::PATH, plan.to_string());
    repo.write("lib/kept.rs", "fn kept() {}\n");
    repo.commit("Add a file");
    repo.git(&["update-index", "--skip-worktree", "lib/kept.rs"]);
    fs::remove_dir_all(repo.root.join("lib")).unwrap();

    repo.act(&["advance", &stream::path("a"), "--note", "More"]);
    let text = repo.read(&stream::path("a"));
    assert_has(&text, &["`lib/kept.rs` | modified", "`lib/gone.rs` | deleted"]);
    repo.act(&["advance", execution::PATH, "--note", "More"]);
    let plan: Value = serde_json::from_str(&repo.read(execution::PATH)).unwrap();
    assert_eq!(plan["modified_files"][0]["changes"], "modified");
    assert_eq!(plan["modified_files"][1]["changes"], "deleted");
}

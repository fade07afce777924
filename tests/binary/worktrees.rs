//! Parallel workers, each in a worktree of its own.

use serde_json::{Value, json};

use crate::{actions::assert_has, run::field_values, sandbox::Sandbox};

const WORKERS: [&str; 4] = ["export", "import", "search", "billing"];

fn generate(repo: &Sandbox, format: &str, work: &str) -> String {
    let (title, step) = (format!("Build {work}"), [format!("Test {work}")]);
    let prose = match format {
        "execution" => json!({"summary": "Begun.", "ordered_execution_plan": step}),
        "wai" => {
            json!({"what_was_done": title, "key_decisions": [], "open_questions": [], "next_steps": step})
        }
        "stream" => {
            json!({"current_state": "Begun.", "next_steps": step, "decisions": [], "context": []})
        }
        "plain" => json!({"state": "Begun.", "next_steps": step}),
        _ => json!({"next_steps": step, "next_action": step[0]}),
    };
    let flags = if format == "wai" { ["--project", "app"] } else { ["--format", format] };
    let title = [title.as_str()].into_iter().filter(|_| format != "wai");
    repo.act_with(&["generate"].into_iter().chain(title).chain(flags).collect::<Vec<_>>(), &prose)
        .path
}

#[test]
fn four_workers_each_get_their_own_briefing_and_their_branches_merge() {
    for format in ["chain", "plain", "stream", "execution", "wai"] {
        let repo = Sandbox::new();
        generate(&repo, format, "base");
        repo.commit("Hand off");
        let workers = WORKERS.map(|name| (name, repo.add_worktree(name)));
        let paths = workers.each_ref().map(|(name, tree)| generate(tree, format, name));
        for ((name, tree), path) in workers.iter().zip(&paths) {
            tree.commit("Hand off");
            let taken = tree.act(&["take-over", "--by", name]);
            assert_eq!(&taken.path, path);
            assert_has(&taken.result["next_action"].to_string(), &[&format!("Test {name}")]);
            tree.commit("Take over");
        }
        let list = repo.act(&["list"]);
        assert_has(
            &list.report,
            &WORKERS.map(|name| format!("Held by {name} since")).each_ref().map(String::as_str),
        );
        assert_has(&repo.act(&["brief"]).result["next_action"].to_string(), &["Test base"]);

        for name in WORKERS {
            if !repo
                .command_of("git", &["merge", "--no-edit", name])
                .output()
                .unwrap()
                .status
                .success()
            {
                let unmerged = repo.git(&["diff", "--name-only", "--diff-filter=U"]);
                let is_bookkeeping = |path: &str| {
                    ["INDEX.md", "CURRENT", ".pending-resume"].iter().any(|it| path.ends_with(it))
                };
                assert!(unmerged.lines().all(is_bookkeeping), "{format}: {unmerged}");
                repo.run(&["check", "--fix"]);
                repo.commit("Merge");
            }
        }
        assert!(repo.files().values().all(|text| !text.contains("<<<<<<<")), "{format}");
        for (name, path) in WORKERS.iter().zip(&paths) {
            assert_has(&repo.read(path), &[&format!("Test {name}")]);
            if format == "stream" {
                assert_eq!(repo.read("docs/handoffs/INDEX.md").matches(path).count(), 1);
            }
        }
        if format != "chain" {
            let check = repo.run(&["check"]);
            assert_eq!(check.code, 0, "{}", check.stdout);
        }
    }
}

#[test]
fn take_over_asks_before_it_replaces_a_fresh_claim() {
    let repo = Sandbox::new();
    generate(&repo, "plain", "base");
    repo.commit("Hand off");
    let other = repo.add_worktree("other");
    repo.act(&["take-over", "--by", "first"]);
    repo.act(&["take-over", "--by", "first"]);
    assert_eq!(repo.git(&["status", "--porcelain"]), "");

    let (code, result) = other.attempt(&["take-over", "--by", "second"], &Value::Null);
    assert_eq!((code, &result["question"]["id"]), (3, &json!("claimed")));
    assert_has(
        result["question"]["text"].as_str().unwrap(),
        &["held by first since 20", repo.root.to_str().unwrap()],
    );
    other.act(&["take-over", "--by", "second", "--answer", "claimed=stop"]);
    assert_has(&other.act(&["brief"]).report, &["Held by first"]);
    other.act(&["take-over", "--by", "second", "--answer", "claimed=take"]);
    assert_has(&repo.act(&["brief"]).report, &["Held by second"]);

    let claims = ".git/handoff-claims.json";
    let mut saved: Value = serde_json::from_str(&repo.read(claims)).unwrap();
    saved["claims"][0]["since"] = json!(jiff::Timestamp::now().as_second() - 13 * 3600);
    repo.write(claims, saved.to_string());
    repo.act(&["take-over", "--by", "third"]);
}

#[test]
fn an_ignored_handoff_of_another_worktree_is_listed_and_searched_but_not_briefed() {
    let repo = Sandbox::new();
    repo.write(".gitignore", "HANDOFF.md\n");
    repo.commit("Start");
    let (export, idle) = (repo.add_worktree("export"), repo.add_worktree("idle"));
    generate(&export, "plain", "export");
    assert_has(&repo.act(&["list"]).report, &["on export", "Build export"]);
    assert_eq!(
        field_values(&repo.act(&["search", "test", "export"]).result["results"], "source"),
        ["worktree"]
    );
    assert_has(&idle.expect_error(&["brief"]), &["other worktrees have handoffs of their own"]);
}

#[test]
fn a_branchs_ignored_handoff_follows_it_to_a_new_worktree() {
    for format in ["plain", "stream"] {
        let repo = Sandbox::new();
        repo.write(".gitignore", "HANDOFF.md\ndocs/\n");
        repo.commit("Start");
        repo.git(&["switch", "-c", "export"]);
        let path = generate(&repo, format, "export");
        repo.git(&["switch", "main"]);
        let export = repo.add_worktree("export");
        assert_eq!(export.act(&["brief"]).result["next_action"], "Test export");
        export.act(&["take-over"]);
        assert_eq!(export.read(&path), repo.read(&path));
        assert_eq!(export.act(&["note", "It goes on here."]).path, path);
    }
}

#[test]
fn workers_who_advanced_one_handoff_keep_their_own_after_the_merges() {
    for format in ["plain", "wai"] {
        let repo = Sandbox::new();
        generate(&repo, format, "base");
        repo.commit("Hand off");
        let workers = ["export", "import"].map(|name| (name, repo.add_worktree(name)));
        let (state, steps) =
            (if format == "wai" { "what_was_done" } else { "state" }, "next_steps");
        for (name, tree) in &workers {
            let mut prose =
                json!({state: format!("Built {name}."), steps: [format!("Test {name}")]});
            for key in ["decisions", "questions"] {
                prose[key] = json!([format!("One on {name}")]);
            }
            tree.act_with(&["advance"], &prose);
            tree.commit("Hand off");
        }
        for (name, _) in &workers {
            repo.command_of("git", &["merge", "--no-edit", name]).output().unwrap();
            repo.run(&["check", "--fix"]);
            repo.commit("Merge");
        }
        for (name, tree) in &workers {
            tree.git(&["merge", "main"]);
            assert_eq!(
                tree.act(&["brief"]).result["next_action"],
                format!("Test {name}"),
                "{format}"
            );
        }
    }
}

#[test]
fn editing_a_handoff_that_another_worker_has_changed_gives_a_warning() {
    let repo = Sandbox::new();
    generate(&repo, "execution", "base");
    repo.commit("Hand off");
    let other = repo.add_worktree("other");
    assert!(!other.act(&["note", "One."]).notes.contains("may conflict"));
    assert_has(&repo.act(&["note", "Two."]).notes, &["may conflict"]);
}

#[test]
fn a_new_stream_does_not_pause_the_one_that_another_worktree_works_on() {
    let repo = Sandbox::new();
    let base = generate(&repo, "stream", "base");
    repo.commit("Hand off");
    let other = repo.add_worktree("other");
    generate(&other, "stream", "other");
    other.act(&["take-over"]);
    assert_eq!(other.read(&base), repo.read(&base));
}

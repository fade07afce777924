//! The actions on streams.

use serde_json::json;

use crate::{
    actions::assert_has,
    sandbox::Sandbox,
    stream::{path, repository, text},
};

const CURRENT: &str = "docs/handoffs/CURRENT";

/// Returns the status in the stream's file, and asserts that the index has the same status.
#[track_caller]
fn status(repo: &Sandbox, path: &str) -> String {
    let status =
        repo.read(path).lines().find_map(|line| line.strip_prefix("status: ")).unwrap().to_owned();
    assert_has(&repo.read("docs/handoffs/INDEX.md"), &[&format!("| `{path}` | `{status}` |")]);
    status
}

#[test]
fn full_lifecycle_from_generate_to_done() {
    let repo = Sandbox::new();
    let first = repo.act(&["generate", "--format", "stream", "Make reads fast"]).path;
    assert_eq!(
        (repo.read(CURRENT), status(&repo, &first)),
        (format!("{first}\n"), "open".to_owned())
    );
    repo.fill(&first, "1. [ ] Build the cache\n2. [ ] Measure it");

    let report = format!(
        "Using handoff: {first}\n\n## Goal\nMake reads fast\n\n## Current \
         Step\nBuild the cache\n\n## Parallel Streams\nnone\n\n## Blockers\nnone\n"
    );
    assert!(repo.run(&["take-over"]).stdout.starts_with(&(report.to_owned() + "\nVerdict: ")));
    assert_has(
        &repo.read(&first),
        &["status: in_progress\n", "taken_over_at: 20", "taken_over_by: handoff-receiver\n"],
    );

    repo.write("cache.py", "x = 1\n");
    let flags = [
        "--note",
        "Built. Blocked on the test rig.",
        "--error",
        "It hung",
        "--command",
        "make | tail => passed",
    ];
    assert_has(
        &repo.act(&[&["advance", "--step", "1"], &flags[..]].concat()).report,
        &["Finished step 1", "Next step: 2. Measure it"],
    );
    assert_has(
        &repo.read(&first),
        &[
            "1. [x] Build",
            "|--------|\n| `cache.py` | added |\n",
            "|\n| `make \\| tail` | passed |\n",
            "- It hung\n",
        ],
    );
    assert_has(
        &repo.act(&["take-over", "--by", "a: b"]).report,
        &["## Current Step\nMeasure it", "## Blockers\nBlocked on the test rig."],
    );
    assert_has(&repo.read(&first), &["taken_over_by: \"a: b\"\n"]);

    repo.act(&["advance", "--status", "paused"]);
    assert_eq!(
        (repo.read(CURRENT), status(&repo, &first), repo.rules().len()),
        (format!("{first}\n"), "paused".to_owned(), 0)
    );

    let second = repo.act(&["advance", "--status", "superseded"]).path;
    assert_has(&repo.read(&first), &[&format!("superseded_by: {second}\n")]);
    assert_has(
        &repo.read(&second),
        &[
            &format!("source_handoff: {first}\n"),
            "## Goal\n\nMake reads fast\n",
            "## Next Steps\n\n1. [ ] Measure it\n",
        ],
    );
    assert_eq!(
        (repo.read(CURRENT), status(&repo, &first)),
        (format!("{second}\n"), "superseded".to_owned())
    );
    assert_has(&repo.read(&second), &["Blocked on the test rig."]);
    assert_eq!(repo.rules(), [""; 0]);

    assert_has(&repo.act(&["advance"]).report, &["Finished step 1", "No step is open"]);
    assert_eq!(repo.expect_question(&["advance"]), "status: done paused superseded");
    repo.act(&["advance", "--answer", "status=done"]);
    assert_eq!(
        (repo.files().contains_key(CURRENT), status(&repo, &second), repo.rules().len()),
        (false, "done".to_owned(), 0)
    );
}

#[test]
fn generate_pauses_the_current_stream_and_uses_the_existing_folder() {
    let repo = repository("a", &[("a", "in_progress", "in_progress")]);
    let prose = json!({"goal": "Other work", "decisions": [], "state": "New.", "next_steps": ["Begin"], "context": "None", "commands": [{"outcome": "ok", "command": "make"}]});
    let new = repo.act_with(&["generate"], &prose).path;
    assert_eq!((status(&repo, &path("a")), repo.rules().len()), ("paused".to_owned(), 0));
    assert_has(&repo.read(&new), &["| `make` | ok |", "1. [ ] Begin"]);
    assert_has(
        &repo.act(&["take-over"]).report,
        &["## Parallel Streams\ndocs/handoffs/a.md — paused — Finish part a.\n"],
    );

    repo.act(&["take-over", &path("a")]);
    assert_eq!((repo.read(CURRENT), status(&repo, &new)), (path("a") + "\n", "paused".to_owned()));

    let trellis = Sandbox::new();
    trellis.write(".trellis/config", "");
    assert!(
        trellis.act(&["generate", "--format", "stream"]).path.starts_with(".trellis/handoffs/20")
    );
}

#[test]
fn every_answer_to_every_question_leaves_the_files_consistent() {
    let active = ("a", "in_progress", "in_progress");
    for (current, streams, question) in [
        ("a", &[("a", "open", "")][..], "index-drift: update-index clear-pointer"),
        (
            "a",
            &[active, ("b", "in_progress", "in_progress")],
            "stream: docs/handoffs/a.md docs/handoffs/b.md",
        ),
        ("a", &[active, ("b", "orphan", "orphan")], "orphan: paused merged superseded leave"),
        ("a", &[("a", "done", "done")], "finished: reopen clear-pointer stop"),
        ("gone", &[("b", "paused", "paused")], "handoff: docs/handoffs/b.md"),
    ] {
        let (id, options) = question.split_once(": ").unwrap();
        for option in options.split(' ') {
            let repo = repository(current, streams);
            assert_eq!(repo.expect_question(&["take-over"]), question);
            let before = repo.files();
            repo.act(&["take-over", "--answer", &format!("{id}={option}")]);
            match (id, option) {
                (_, "stop") => assert_eq!(repo.files(), before),
                (_, "leave") | ("index-drift", "clear-pointer") => {
                    assert_eq!(repo.rules(), ["orphan-stream"])
                }
                _ => assert_eq!(repo.rules(), [""; 0], "{id}={option}"),
            }
            assert_eq!(
                option == "merged",
                repo.files()
                    .values()
                    .any(|text| text.contains("Ship a.\n4. [ ] Test b.\n5. [ ] Ship b.\n"))
            );
        }
    }
}

#[test]
fn a_major_mismatch_with_git_is_a_question_and_a_small_one_a_note() {
    let mismatches: [fn(&Sandbox); 3] = [
        |repo| drop(repo.git(&["switch", "-c", "other"])),
        |repo| {
            repo.write(
                &path("a"),
                text("a", "open").replace("--------|\n", "--------|\n| `src/gone.py` | Added |\n"),
            )
        },
        |repo| ["x.py", "y.py", "z.py"].iter().for_each(|name| repo.write(name, "")),
    ];
    for mismatch in mismatches {
        let repo = repository("a", &[("a", "open", "open")]);
        mismatch(&repo);
        assert_eq!(repo.expect_question(&["take-over"]), "repo-state: continue stop");
        assert!(
            repo.act(&["take-over", "--answer", "repo-state=continue"])
                .report
                .starts_with("Using handoff")
        );
    }
    let repo = repository("a", &[("a", "open", "open")]);
    repo.write("scratch", "");
    assert_has(&repo.act(&["take-over"]).notes, &["scratch"]);
}

#[test]
fn pointers_apply_in_order_and_a_lone_handoff_md_comes_last() {
    let repo = repository("a", &[("a", "open", "open"), ("b", "paused", "paused")]);
    repo.write("handoff.md", text("legacy", "paused"));
    repo.write("CURRENT", path("b"));
    repo.write(".trellis/handoffs/CURRENT", "");
    let takes = || repo.act(&["take-over", "--dry-run"]).path;
    assert_eq!(takes(), path("a"));
    repo.remove(CURRENT);
    assert_eq!(takes(), path("b"));
    repo.remove("CURRENT");
    assert_eq!(takes(), "handoff.md");
    repo.remove("handoff.md");
    assert_eq!(
        repo.expect_question(&["take-over"]),
        "handoff: docs/handoffs/a.md docs/handoffs/b.md"
    );
    assert_eq!(Sandbox::new().expect_question(&["take-over", "--format", "stream"]), "handoff: ");
}

#[test]
fn only_this_sessions_files_are_recorded() {
    let repo = repository("a", &[("a", "open", "open")]);
    repo.write("earlier.py", "");
    repo.commit("Someone else's work");
    repo.act(&["take-over"]);
    repo.write("mine.py", "");
    repo.act(&["advance"]);
    let text = repo.read(&path("a"));
    assert!(text.contains("mine.py") && !text.contains("earlier.py"), "{text}");
}

#[test]
fn the_successor_keeps_text_between_steps_and_custom_sections() {
    let repo = repository("a", &[("a", "open", "open")]);
    let own = text("a", "open").replace("3. [ ]", "\nNever on a Friday.\n\n3. [ ]")
        + "\n## Budget\n\nSmall.\n";
    repo.write(&path("a"), own.replace("taken_over_at:", "owner: ops"));
    let next = repo.act(&["advance", "--status", "superseded"]);
    let steps = "## Next Steps\n\n1. [ ] Test a.\n\nNever on a Friday.\n\n2. [ ] Ship a.\n";
    assert_has(&repo.read(&next.path), &[steps, "## Budget\n\nSmall.", "Half done."]);
    assert_has(&next.notes, &["owner: ops"]);
}

#[test]
fn take_over_asks_about_lost_uncommitted_changes() {
    let repo = Sandbox::new();
    repo.write("cache.py", "old");
    repo.commit("Start");
    repo.write("cache.py", "new");
    repo.act(&["generate", "--format", "stream"]);
    repo.act(&["take-over"]);
    repo.git(&["restore", "cache.py"]);
    assert_eq!(repo.expect_question(&["take-over"]), "repo-state: continue stop");
}

#[test]
fn recorded_or_confirmed_differences_are_not_asked_about_again() {
    let repo = repository("a", &[("a", "open", "open")]);
    repo.write("trial.py", "");
    repo.act(&["advance", "--note", "Tried it."]);
    repo.remove("trial.py");
    repo.act(&["advance", "--note", "Dropped it."]);
    assert_has(&repo.read(&path("a")), &["| `trial.py` | deleted |"]);
    repo.act(&["take-over"]);
    repo.git(&["switch", "-c", "other"]);
    repo.act(&["take-over", "--answer", "repo-state=continue"]);
    repo.act(&["take-over"]);
}

#[test]
fn the_successor_keeps_open_substeps_remarks_and_link_definitions() {
    let repo = repository("a", &[("a", "open", "open")]);
    let text = text("a", "open")
        .replace("Start a.", "Start a.\n   - [ ] In the north too")
        .replace("small.", "[small][s]. <!-- ask first -->")
        .replace("--------|\n", "--------|\n\n[s]: size.txt\n");
    repo.write(&path("a"), text);
    let next = repo.read(&repo.act(&["advance", "--status", "superseded"]).path);
    assert_has(&next, &["- [ ] In the north too", "<!-- ask first -->", "\n[s]: size.txt\n"]);
}

#[test]
fn advance_prefers_the_workers_own_stream_and_asks_about_others() {
    let repo = repository("a", &[("a", "open", "open"), ("b", "open", "open")]);
    let (a, b) = (path("a"), path("b"));
    repo.act(&["take-over", &a, "--by", "first"]);
    repo.act(&["take-over", &b, "--by", "second"]);
    let theirs = repo.read(&b);
    assert_eq!(repo.act(&["advance", "--by", "first"]).path, a);
    assert_has(&repo.read(&a), &["2. [x] Test a."]);
    assert_eq!(
        repo.expect_question(&["advance", &b, "--by", "first"]),
        "other-worker: anyway stop"
    );
    repo.act(&["advance", "--by", "third", "--answer", "other-worker=stop"]);
    assert_eq!(repo.read(&b), theirs);
    repo.act(&["advance", "--by", "third", "--answer", "other-worker=anyway"]);
    assert_has(&repo.read(&b), &["2. [x] Test b.", "taken_over_by: third"]);
}

#[test]
fn advance_without_a_name_keeps_the_owner() {
    let repo = repository("a", &[("a", "open", "open")]);
    repo.act(&["take-over", "--by", "first"]);
    for flags in [&[][..], &["--note", "Tested."], &["--status", "paused"]] {
        repo.act(&[&["advance"], flags].concat());
        assert_has(&repo.read(&path("a")), &["taken_over_by: first\n"]);
    }
    assert_eq!(repo.expect_question(&["advance", "--by", "second"]), "other-worker: anyway stop");
    repo.act(&["take-over"]);
    assert_has(&repo.read(&path("a")), &["taken_over_by: handoff-receiver\n"]);
}

//! What each format records of a session, and carries on to the next one.

use serde_json::{Value, json};

use crate::{actions::assert_has, execution, link::Link, phase::output, sandbox::Sandbox, stream};

fn with_plan(handoff: &Value) -> Sandbox {
    let repo = Sandbox::new();
    let mut handoff = handoff.clone();
    handoff["handoff_metadata"]["created_at"] = json!(jiff::Timestamp::now().to_string());
    repo.write(execution::PATH, format!("{handoff:#}\n"));
    repo.commit("Hand off");
    repo
}

fn read_plan(repo: &Sandbox) -> Value {
    serde_json::from_str(&repo.read(execution::PATH)).unwrap()
}

#[test]
fn a_first_link_groups_its_files_and_names_those_that_matter() {
    let repo = Sandbox::new();
    repo.write("plans/ROADMAP.md", "# Roadmap\n");
    repo.write("src/tokens.py", "a\nb\n");
    repo.commit("Start");
    for path in ["Cargo.lock", "tests/test_tokens.py", "results.csv"] {
        repo.write(path, "x\n");
    }
    repo.write("src/tokens.py", "a\nc\nd\n");
    let action = "Renew it.\nThen keep the old name.";
    let prose =
        json!({"verify": "pytest -q", "next_action": action, "evidence": "It improved a lot."});
    let written = repo.act_with(&["generate", "Renew session tokens before they expire"], &prose);
    assert_has(&written.path, &["HANDOFF_renew-session-tokens_"]);
    assert_has(
        &repo.read(&written.path),
        &[
            "- `plans/ROADMAP.md` — Roadmap",
            "### Source code\n\n- `src/tokens.py` — modified (+2 -1)\n\n### Tests\n\n- `tests/test_tokens.py`",
            "### Data & results\n\n- `results.csv`",
            "### Config\n\n- `Cargo.lock`",
            "#   src/tokens.py\n#   tests/test_tokens.py\n# Evidence / data files\n#   results.csv\n",
        ],
    );
    assert_has(&repo.act(&["brief"]).report, &["pytest -q", "Then keep the old name."]);
    assert_has(&repo.read(&repo.act(&["advance"]).path), &["# Verify current state\npytest -q"]);
}

#[test]
fn the_next_link_marks_the_parents_steps_and_keeps_its_failed_attempts() {
    let link = Link::first()
        .with_body("Where We're Going", "1. Add `evict_all`.\n2. Write the manual.")
        .with_line("Where We Are", "- `shard_count` is 4.");
    let repo = Sandbox::new().with(&link);
    repo.commit("Hand off");
    repo.write("src/evict.rs", "fn evict_all(cache: &mut Cache) {\n    cache.clear();\n}\n");
    let commit = repo.commit("Evict");
    let path = repo.act_with(&["advance"], &json!({"tried": ["A ring was slower."]})).path;
    assert_has(
        &repo.read(&path),
        &[
            "**done:** Add `evict_all`.",
            &format!("as of commit {}", &commit[..7]),
            "**open:** Write the manual.",
            "`shard_count` — never found",
        ],
    );
    assert_has(&repo.act(&["brief"]).report, &["A lock.", "A ring was slower."]);
}

#[test]
fn only_the_authors_numbers_count_and_a_decision_should_name_what_lost() {
    let evidence = "It improved a lot.\n\n| Commit | Date | Subject |\n|---|---|---|\n| `1234567` | 2026-01-05 | Go |";
    let link = Link::first()
        .with_body("Evidence & Data", evidence)
        .with_body("Key Decisions", "- Use the queue.\n- Keep it small.");
    let report = Sandbox::new().with(&link).run(&["check"]).stdout;
    assert_has(
        &report,
        &["contains no numbers", "hint[thin-section]", "no option that was turned down"],
    );
}

#[test]
fn an_execution_handoff_names_the_stash_that_has_its_work() {
    let repo = Sandbox::new();
    repo.write("a.py", "1");
    repo.write("b.py", "1");
    repo.commit("Start");
    repo.write("a.py", "2");
    repo.git(&["stash", "push", "-m", "Earlier try"]);
    repo.write("b.py", "2");
    let decision = json!({"decision": "One process", "reason": "Simple", "must_preserve": true});
    let prose = json!({
        "summary": "Begun.", "ordered_execution_plan": ["Measure"], "architecture_decisions": [decision],
        "similar_bugs_or_earlier_fixes": ["A timer fixed the last hang"],
    });
    assert_has(
        &repo.act_with(&["generate", "Fast reads", "--format", "execution"], &prose).report,
        &["Self-check: passed"],
    );
    let saved = read_plan(&repo);
    assert_has(&saved["handoff_metadata"]["stashes"].to_string(), &["Earlier try"]);
    assert_has(saved["starter_prompt"].as_str().unwrap(), &["One process"]);
    repo.git(&["stash", "push", "-m", "Later try"]);
    assert_has(
        &repo.act(&["brief"]).report,
        &[
            "`b.py`: `stash@{0}` has it",
            "## Constraints\n\n- One process",
            "A timer fixed the last hang",
        ],
    );
}

#[test]
fn a_done_item_that_is_not_in_the_code_counts_in_the_verdict() {
    for (item, verdict) in [
        ("Added `warm_up`", "drifted"),
        ("Add `warm_up`", "drifted"),
        ("Remove `warm_up`", "current"),
    ] {
        let mut handoff = execution::complete();
        handoff["current_state"]["done"] = json!(["Measure", item]);
        assert_eq!(with_plan(&handoff).act(&["brief"]).result["verdict"], verdict, "{item}");
    }
}

#[test]
fn a_step_that_looks_done_is_skipped_and_named_once() {
    let mut handoff = execution::complete();
    handoff["ordered_execution_plan"][1]["title"] = json!("Add `warm_up`");
    let repo = with_plan(&handoff);
    repo.write("cache.py", "def warm_up(cache):\n    return cache.load()\n");
    repo.commit("Warm the cache");
    let report = repo.act(&["take-over"]).report;
    assert_has(&report, &["Step 2 looks done already", "Proceeding with step 3"]);
    assert!(!report.contains("## Looks done already"), "{report}");
}

#[test]
fn advancing_a_plan_keeps_its_lists_and_its_starter_prompt_in_step() {
    let mut handoff = execution::complete();
    handoff["ordered_execution_plan"][1]["title"] = json!("Build the read cache");
    handoff["current_state"]["not_started"][0] = json!("Build a read cache");
    let repo = with_plan(&handoff);
    let prose = json!({"summary": "It is built.", "risks": ["Skew"], "ordered_execution_plan": ["Release"]});
    repo.act_with(&["advance"], &prose);
    repo.act(&["advance", "--note", "Still looking"]);
    assert_eq!(read_plan(&repo)["current_state"]["done"], json!(["Measure"]));
    repo.act(&["advance"]);
    let saved = read_plan(&repo);
    assert_eq!(saved["current_state"]["not_started"], json!(["Document", "Release"]));
    assert_eq!(
        (&saved["summary"], &saved["risks"][0]["risk"]),
        (&json!("It is built."), &json!("Skew"))
    );
    assert_has(&saved.to_string(), &["The cache is half built.", "The next step is: Document"]);
}

#[test]
fn a_stream_briefs_its_latest_state_its_errors_and_each_commands_last_outcome() {
    let repo = stream::repository("a", &[("a", "open", "open")]);
    repo.act(&["take-over", "--by", "night-shift"]);
    repo.act(&[
        "advance",
        "--note",
        "Blocked on the key.",
        "--command",
        "make => 2 failed",
        "--error",
        "No key",
    ]);
    assert_has(
        &repo.act(&["take-over", "--by", "night-shift"]).report,
        &["## Blockers\n", "Blocked on the key.\n\nVerdict"],
    );
    repo.act(&["advance", "--note", "The blocker is cleared.", "--command", "make => passed"]);
    let report = repo.act(&["take-over", "--by", "night-shift"]).report;
    assert_has(&report, &["## Blockers\nnone", "`make`: passed", "No key"]);
    assert!(
        report.find("is cleared") < report.find("Half done") && !report.contains("2 failed"),
        "{report}"
    );
    assert_has(&repo.read(&stream::path("a")), &["taken_over_by: night-shift"]);
}

#[test]
fn a_streams_steps_are_merged_or_replaced_and_then_only_finishing_is_left() {
    let repo = stream::repository("a", &[("a", "open", "open")]);
    let open = || {
        let text = repo.read(&stream::path("a"));
        text.lines().filter_map(|it| Some(it.split_once("[ ] ")?.1.to_owned())).collect::<Vec<_>>()
    };
    repo.act_with(&["advance"], &json!({"next_steps": ["Ship a.", "Tell the users."]}));
    assert_eq!(open(), ["Test a.", "Ship a.", "Tell the users."]);
    repo.act_with(&["advance", "--replace-steps"], &json!({"next_steps": ["Ship it all."]}));
    assert_eq!(open(), ["Ship it all."]);
    repo.act(&["advance"]);
    assert_has(&repo.act(&["take-over"]).report, &["`handoff finish`"]);
}

#[test]
fn many_commits_since_a_stream_was_updated_raise_a_question() {
    let repo = stream::repository("a", &[("a", "open", "open")]);
    repo.empty_commits(25);
    assert!(repo.expect_question(&["take-over"]).starts_with("repo-state:"));
}

#[test]
fn wai_writes_every_section_and_briefs_what_earlier_sessions_learned() {
    let repo = Sandbox::new();
    let first = json!({
        "what_was_done": "Mail", "key_decisions": ["One timer, no polling"], "gotchas": ["Locks hang on shares"],
        "what_took_longer": ["Mocking the clock"], "open_questions": [], "next_steps": ["Ship"],
    });
    repo.act_with(&["generate", "--project", "app"], &first);
    let path = repo
        .act_with(&["advance"], &json!({"what_was_done": "Retries", "next_steps": ["Ship"]}))
        .path;
    assert_has(&repo.read(&path), &["## Gotchas & Surprises", "## What Took Longer Than Expected"]);
    let learned = ["One timer", "Locks hang", "Mocking the clock"];
    assert_has(&repo.act(&["brief"]).report, &learned);
    repo.fill(&path, "None");
    assert_has(&repo.act(&["brief"]).report, &learned);
    assert_has(&repo.expect_error(&["close"]), &["`handoff generate`"]);
}

#[test]
fn an_empty_output_ends_no_phase() {
    let repo = Sandbox::after_outputs(&["discovery_brief.md"]);
    repo.write(&repo.context_path("plan.md"), " \n");
    assert!(repo.expect_question(&["advance"]).starts_with("phase:"));
}

#[test]
fn a_phases_briefing_leads_with_the_work_and_keeps_open_questions() {
    let repo = Sandbox::designing();
    let report = repo.act(&["brief"]).report;
    assert_has(&report, &["## The work to do", "Neither edit is dropped", "who wins a conflict?"]);
}

#[test]
fn a_build_with_an_unticked_task_is_not_logged_as_completed() {
    let repo = Sandbox::building();
    let report =
        output("build_report.md").replace("outbox\n", "outbox\n- [ ] Task 2: merging failed\n");
    repo.write(&repo.context_path("build_report.md"), report);
    repo.act(&["advance", "--answer", "commit=skip"]);
    let issues = repo.note("issues.md");
    let entry = &issues[issues.find("BUILD-001").unwrap()..];
    assert!(
        !entry.contains("**Status**: Completed") && entry.contains("merging failed"),
        "{entry}"
    );
}

#[test]
fn only_a_note_that_says_so_clears_a_streams_blocker() {
    let repo = stream::repository("a", &[("a", "open", "open")]);
    repo.act(&["advance", "--note", "Blocked on the key."]);
    for note in [
        "Tried to get the blocker resolved.",
        "Once the blocker is cleared, deploy.",
        "Unblocked the runner; still no key.",
        "The blocker is not cleared yet.",
    ] {
        repo.act(&["advance", "--note", note]);
        assert_has(&repo.act(&["take-over"]).report, &["## Blockers\nBlocked on the key."]);
    }
}

#[test]
fn similar_notes_of_earlier_sessions_are_all_briefed() {
    let repo = Sandbox::new();
    let prose = json!({"what_was_done": "Mail", "key_decisions": [], "open_questions": [], "next_steps": ["Ship"]});
    repo.act_with(&["generate", "--project", "app"], &prose);
    let notes = ["Polling the queue was slower.", "Polling the digest was slower."];
    for note in notes {
        repo.act(&["note", note, "--kind", "tried"]);
        repo.act_with(&["advance"], &prose);
    }
    assert_has(&repo.act(&["brief"]).report, &notes);
}

//! Phase states that are old, unknown, corrupt or inconsistent.

use serde_json::{Value, json};

use crate::{
    actions::assert_has,
    phase::{NOTES, STATE, output},
    run::field_values,
    sandbox::Sandbox,
};

const STATE_V3: &str = r#"{
    "version": "3.0",
    "mine": 1.50,
    "workflow": {
        "status": "planning",
        "prompt": {"started": true, "completed": true},
        "planning": {"started": true, "completed": false},
        "design": {"started": false, "completed": false, "items": []},
        "execution": {"started": false, "completed": false, "tries": 2}
    },
    "last_handoff": null
}
"#;

fn with_v3_state() -> Sandbox {
    let repo = Sandbox::new();
    repo.write(STATE, STATE_V3);
    for name in ["discovery_brief.md", "plan.md", "design_spec_merge_rules.md"] {
        repo.write(&format!("{NOTES}/{name}"), output(name));
    }
    repo.write(&format!("{NOTES}/.planning_research/a.md"), "Notes");
    repo.write(&format!("{NOTES}/bugs.md"), "# Bugs\n");
    repo
}

#[test]
fn a_migration_from_v3_moves_the_files_and_keeps_the_layout() {
    let repo = with_v3_state();
    repo.write(
        STATE,
        STATE_V3.replace("\"planning\",", "\"executing\",").replace(
            "\"started\": true, \"completed\": false",
            "\"started\": true, \"completed\": true",
        ),
    );
    assert_eq!(repo.rules(), ["old-state"]);
    assert_has(&repo.act(&["take-over"]).report, &["Phase: building"]);
    repo.write(&format!("{NOTES}/trunk/plan.md"), "Another");
    assert_has(
        &repo.expect_error(&["migrate"]),
        &["to docs/project_notes/trunk/plan.md, which already exists"],
    );
    repo.remove(&format!("{NOTES}/trunk/plan.md"));
    repo.write(&format!("{NOTES}/trunk/.planning_research/b.md"), "More");
    assert_has(&repo.act(&["migrate"]).report, &["Moved plan.md", "from v3.0 to v5.0"]);
    let files: Vec<_> = repo.files().into_keys().map(|path| path.replace(NOTES, "")).collect();
    assert_eq!(
        files[1..],
        [
            "/bugs.md",
            "/trunk/.planning_research/a.md",
            "/trunk/.planning_research/b.md",
            "/trunk/design_spec_merge_rules.md",
            "/trunk/discovery_brief.md",
            "/trunk/plan.md"
        ]
    );
    assert_eq!(
        repo.read(STATE),
        r#"{
    "version": "5.0",
    "mine": 1.50,
    "active_context": "trunk",
    "trunk": {
        "status": "building",
        "workflow": {
            "prompt": {"started": true, "completed": true},
            "planning": {"started": true, "completed": true},
            "design": {"started": false, "completed": false, "items": []},
            "engineering": {
                "started": false,
                "completed": false,
                "completed_at": null
            },
            "build": {"started": false, "completed": false, "tries": 2}
        }
    },
    "branches": {},
    "last_handoff": null
}
"#
    );
    assert_eq!(repo.rules(), [""; 0]);
    assert_eq!(repo.act(&["migrate"]).result["changes"], json!([]));
}

#[test]
fn advance_migrates_first_and_goes_on_to_the_end() {
    let repo = with_v3_state();
    repo.write(STATE, STATE_V3.replace('\n', "\r\n").replace("    ", "\t"));
    assert_eq!(repo.expect_question(&["advance"]), "design: all some none");
    assert_has(&repo.advance(&["design=all"]).report, &["Migrated state", "Design brief prepared"]);
    repo.advance(&[]);
    repo.advance(&["spec=skip"]);
    repo.advance_with("code_specs.md", &[]);
    repo.advance_with("build_report.md", &["commit=skip"]);
    let text = repo.read(STATE);
    assert_has(
        &text,
        &["\r\n\t\"mine\": 1.50,\r\n", "\"tries\": 2", "\t\t\"status\": \"complete\""],
    );
    assert!(!text.replace("\r\n", "").contains('\n') && !text.contains("  "), "{text}");
}

#[test]
fn a_migration_from_v4_upgrades_every_branch() {
    let repo = Sandbox::new();
    let done = json!({"started": true, "completed": true});
    let context = |status, execution| json!({"status": status, "workflow": {"prompt": done, "planning": done, "design": {"started": false, "completed": false}, "execution": execution}});
    let branch = context("executing", json!({"started": true, "completed": false}));
    let four = json!({"version": "4.0", "active_context": "b", "trunk": context("complete", done.clone()), "branches": {"b": branch}});
    for version in ["5.0", "4.0"] {
        repo.write(STATE, format!("{four:#}").replace("4.0", version));
        assert_eq!(repo.rules(), ["old-state"]);
    }
    ["discovery_brief.md", "plan.md"].iter().for_each(|name| repo.write_output(name));
    assert_has(
        &repo.advance_with("build_report.md", &["commit=skip"]).report,
        &[
            "Migrated state from v4.0 to v5.0 (added engineering phase, renamed execution → build).",
            "complete for b",
        ],
    );
    for context in [&repo.state()["trunk"], &repo.state()["branches"]["b"]] {
        let phases: Vec<_> = context["workflow"].as_object().unwrap().keys().collect();
        assert_eq!(phases, ["prompt", "planning", "design", "engineering", "build"]);
        assert_eq!(
            (&context["status"], &context["workflow"]["build"]["completed"]),
            (&json!("complete"), &json!(true))
        );
    }
}

#[test]
fn an_unsupported_version_is_reported_and_not_changed() {
    for (text, expected) in [
        (STATE_V3.replace("3.0", "8.0"), "version 8.0"),
        (STATE_V3.replace("3.0", "2.0"), "version 2.0"),
        (STATE_V3.replace("3.0", "11.0")[..40].to_owned(), "version 11.0"),
        (STATE_V3.replace("\"version\": \"3.0\",", ""), "no version"),
    ] {
        let repo = with_v3_state();
        repo.write(STATE, text);
        repo.write(&format!("{NOTES}/trunk/build_brief.md"), "# Of another shape\n");
        for action in [
            &["advance"][..],
            &["migrate"],
            &["take-over"],
            &["branch", "x"],
            &["generate", "--format", "phase"],
        ] {
            assert_has(&repo.expect_error(action), &[expected]);
        }
        let report = repo.json(&["--all"]);
        assert_eq!(report["findings"], json!([]));
        assert_has(field_values(&report["skipped"], "reason")[0], &[expected]);
        assert_eq!(repo.run(&["check", STATE]).code, 2);
    }
}

#[test]
fn a_corrupt_state_is_inferred_from_the_files_once_the_user_confirms() {
    let repo = Sandbox::building();
    repo.act(&["branch", "Next", "--purpose", "More \"of\" it"]);
    ["discovery_brief.md", "plan.md", "design_spec_merge_rules.md"]
        .iter()
        .for_each(|name| drop(repo.advance_with(name, &["design=all"])));
    let (valid, corrupt) = (repo.state(), repo.read(STATE).replace("\"last_handoff\"", "<<<<<<<"));
    repo.write(STATE, &corrupt);
    assert_eq!(repo.rules(), ["invalid-json"]);
    assert_has(&repo.expect_error(&["take-over"]), &["Run `handoff advance` to restore"]);
    assert_eq!(repo.expect_question(&["advance"]), "restore: yes no");
    assert_eq!(repo.act(&["advance", "--answer", "restore=no"]).result["changes"], json!([]));
    repo.advance(&["restore=yes"]);
    assert_eq!(repo.read(&format!("{STATE}.corrupt")), corrupt);
    for pointer in [
        "/active_context",
        "/trunk/status",
        "/branches/next/purpose",
        "/branches/next/created_from",
        "/branches/next/workflow/design/items",
        "/branches/next/workflow/design/current_item",
    ] {
        assert_eq!(repo.state().pointer(pointer), valid.pointer(pointer), "{pointer}");
    }

    repo.write(STATE, "\0\0\0");
    assert_eq!(
        repo.expect_question(&["generate", "--format", "phase", "--answer", "restore=yes"]),
        "context: trunk next"
    );
    repo.act(&[
        "generate",
        "--format",
        "phase",
        "--answer",
        "restore=yes",
        "--answer",
        "context=trunk",
    ]);
    assert_eq!(repo.read(&format!("{STATE}.corrupt2")), "\0\0\0");
    assert_has(&repo.expect_error(&["generate"]), &["already exists"]);
}

#[test]
fn a_restored_context_keeps_its_own_title_and_purpose() {
    let repo = Sandbox::new();
    repo.act(&["generate", "--format", "phase", "Offline {notes}"]);
    // The last three names are also keys elsewhere in the state.
    for name in ["first", "build", "status", "workflow"] {
        repo.act(&["branch", name, "--purpose", &format!("Fix the \"{name}\" {{")]);
    }
    let (valid, text) = (repo.state(), repo.read(STATE));
    for corrupt in [
        text.trim_end().trim_end_matches('}').to_owned(),
        text.replace("\":", "\" :").replace("\"initialized\"", "\"initialized"),
    ] {
        repo.write(STATE, corrupt);
        repo.advance(&["restore=yes"]);
        let restored = repo.state();
        assert_eq!(restored["trunk"]["display_name"], "Offline {notes}");
        for (name, branch) in valid["branches"].as_object().unwrap() {
            for field in ["display_name", "created_from", "purpose"] {
                assert_eq!(restored["branches"][name][field], branch[field], "{name}");
            }
        }
    }
}

#[test]
fn the_restored_design_item_is_not_one_whose_name_only_ends_the_title_of_the_brief() {
    let repo = Sandbox::after_outputs(&["discovery_brief.md"]);
    let plan = output("plan.md").replace("Retry Policy", "Late Merge Rules");
    repo.write(&repo.context_path("plan.md"), plan);
    repo.advance(&["design=all"]);
    repo.advance_with("design_spec_merge_rules.md", &[]);
    repo.write(STATE, "{");
    repo.advance(&["restore=yes"]);
    assert_eq!(repo.queue(), ["merge_rules completed", "late_merge_rules in_progress"]);
}

#[cfg(unix)]
#[test]
fn nothing_is_restored_from_a_file_outside_the_repository() {
    let repo = Sandbox::after_outputs(&["discovery_brief.md"]);
    repo.write("../private.json", r#"{"trunk": {"display_name": "Private words""#);
    repo.remove(STATE);
    std::os::unix::fs::symlink("../../../private.json", repo.root.join(STATE)).unwrap();
    let output = repo.run(&["generate", "--format", "phase"]);
    assert!(!format!("{}{}", output.stdout, output.stderr).contains("Private words"));
}

#[test]
fn each_kind_of_invalid_state_is_reported_by_its_rule() {
    let repo = Sandbox::designing();
    repo.advance_with("design_spec_merge_rules.md", &[]);
    let (valid, inconsistent) = (repo.read(STATE), "inconsistent-state");
    let branch = |parent| json!({"b": {"created_from": parent, "status": "none", "workflow": {}}});
    for (pointer, value, rule, expected) in [
        ("/active_context", json!("gone"), inconsistent, "neither the trunk nor a branch"),
        ("/branches", branch("b"), inconsistent, "forms a cycle"),
        (
            "/branches",
            json!({"../x": {"status": "none", "workflow": {}}}),
            inconsistent,
            "not a valid folder name",
        ),
        (
            "/branches",
            json!({"b": {"workflow": {}}}),
            "missing-field",
            "`branches.b` has no `status`",
        ),
        ("/trunk/status", json!("designing"), "invalid-field", "`trunk.status` is not"),
        ("/trunk/workflow/build/started", json!(true), inconsistent, "build phase has started"),
        (
            "/trunk/workflow/planning/completed",
            json!(false),
            inconsistent,
            "planning phase has not completed",
        ),
        ("/trunk/workflow/design/items", json!([]), inconsistent, "is empty during design"),
        (
            "/trunk/workflow/design/current_item",
            json!("x"),
            inconsistent,
            "not in the design queue",
        ),
        (
            "/trunk/workflow/design/items/0/status",
            json!("in_progress"),
            inconsistent,
            "not the current item",
        ),
        (
            "/trunk/workflow/design/items/1/status",
            json!("completed"),
            inconsistent,
            "has no spec in",
        ),
    ] {
        repo.write(STATE, &valid);
        repo.edit_state(|state| *state.pointer_mut(pointer).unwrap() = value);
        let findings = repo.json(&[])["findings"].as_array().unwrap().clone();
        let failing: Vec<&Value> = findings.iter().filter(|it| it["severity"] != "info").collect();
        assert_eq!((failing.len(), &failing[0]["rule"]), (1, &json!(rule)), "{findings:#?}");
        assert_has(failing[0]["message"].as_str().unwrap(), &[expected]);
    }
    repo.write(STATE, &valid);
    repo.remove(&repo.context_path("plan.md"));
    assert_eq!(repo.rules(), [inconsistent]);
}

#[test]
fn the_current_brief_is_checked_for_sections_and_stale_names() {
    let repo = Sandbox::after_outputs(&[]);
    repo.write("src/store.py", "def save_note(): pass\n");
    let discovery = output("discovery_brief.md")
        .replace("are lost.", "are lost in `save_note`, and need `keep_note`.");
    repo.write(&repo.context_path("discovery_brief.md"), discovery);
    let path = repo.advance(&[]).path;
    repo.write(&path, repo.read(&path).replace("## Key Constraints", "## Limits"));
    repo.commit("Hand off");
    repo.write("src/store.py", "pass\n");
    repo.commit("Drop it");
    let levels = |arguments: &[&str]| {
        let findings = &repo.json(arguments)["findings"];
        field_values(findings, "severity")
            .iter()
            .zip(field_values(findings, "subject"))
            .map(|(a, b)| format!("{a} {b}"))
            .collect::<Vec<_>>()
    };
    assert_eq!(levels(&[]), ["warning Key Constraints", "warning save_note", "warning save_note"]);
    repo.write_output("plan.md");
    repo.act(&["advance", "--answer", "design=all"]);
    assert_eq!(levels(&[&path]), ["info Key Constraints", "info save_note", "info save_note"]);
}

#[test]
fn a_file_removed_before_the_brief_counts_as_planned() {
    let repo = Sandbox::after_outputs(&[]);
    repo.write("src/old/store.py", "pass\n");
    repo.commit("Start");
    repo.git(&["rm", "-r", "src"]);
    repo.commit("Clear the way");
    repo.write(
        &repo.context_path("discovery_brief.md"),
        "## Problem\n\nIt all goes in `src/old/`.\n",
    );
    repo.advance(&[]);
    repo.commit("Hand off");
    assert_eq!(repo.rules(), [""; 0]);
}

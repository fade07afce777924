//! Tests the phase workflow with missing, incomplete or revised outputs, and after interruptions.

use serde_json::{Value, json};

use crate::{
    actions::assert_has,
    phase::{NOTES, STATE, output},
    sandbox::Sandbox,
};

const PROFILE: &str = ".claude/USER_PROFILE.json";

#[test]
fn without_the_discovery_data_the_brief_alone_is_read() {
    let repo = Sandbox::after_outputs(&["discovery_brief.md"]);
    assert_has(
        &repo.note("trunk/planning_brief.md"),
        &["## Discovery Summary\n\nNotes typed without"],
    );
    assert_has(&repo.note("key_facts.md"), &["50 MB", "oldest supported phone"]);
    assert!(
        !repo.root.join(NOTES).join("decisions.md").exists(),
        "an open question decides nothing"
    );
}

#[test]
fn an_incomplete_output_is_accepted_and_the_brief_says_what_is_missing() {
    let repo = Sandbox::after_outputs(&[]);
    repo.write(
        &repo.context_path("discovery_brief.md"),
        "Make it quick.\n\n## Constraints\nTBD\n\n## Notes\n```\nopen",
    );
    repo.write(&repo.context_path("discovery_output.json"), "{\"summary\": ");
    let brief = repo.read(&repo.advance(&[]).path);
    assert_has(
        &brief,
        &[
            "is not valid JSON",
            "states no problem",
            "states no constraints",
            "Make it quick.",
            "open",
        ],
    );
    for (name, expected) in
        [("plan.md", "states no tasks"), ("code_specs.md", "states no steps for the user")]
    {
        repo.write(&repo.context_path(name), "# Notes\n\nWe talked it over.\n");
        assert_has(
            &repo.read(&repo.advance(&[]).path),
            &[expected, "states no objective", "state no risks"],
        );
    }
}

#[test]
fn the_constraints_of_a_plan_are_facts_and_an_architectural_one_is_an_adr_too() {
    let repo = Sandbox::after_outputs(&["discovery_brief.md"]);
    let old = "# Log\r\n\r\n### ADR-019: Late (2026-01-02)\r\n\r\n### ADR-004: SQLite as the Local Store (2026-01-01)\r\nMine.";
    repo.write(&format!("{NOTES}/decisions.md"), old);
    repo.write(
        &format!("{NOTES}/key_facts.md"),
        "# Facts\n\n## Constraints\n\n- Mine\n\n---\n\n## Ports\n",
    );
    repo.advance_with("plan.md", &["design=none"]);
    let added = repo.note("decisions.md").strip_prefix(old).unwrap().to_owned();
    assert!(
        added.starts_with("\r\n\r\n### ADR-020: Layering") && !added.contains("ADR-021"),
        "{added}"
    );
    assert!(!added.replace("\r\n", "").contains('\n'));
    assert_has(
        &repo.note("key_facts.md"),
        &[
            "- Mine\n- **The schema of sent notes**: The schema of sent notes",
            ")\n\n---\n\n## Ports\n",
        ],
    );
}

#[test]
fn an_interrupted_transition_is_finished_without_duplicates() {
    let steps = [
        "discovery_brief.md",
        "plan.md",
        "design_spec_merge_rules.md",
        "design_spec_retry_policy.md",
        "code_specs.md",
        "build_report.md",
    ];
    let (repo, answers) = (Sandbox::after_outputs(&[]), ["design=all", "commit=skip"]);
    let all_but_the_state = || {
        let mut files = repo.files();
        files.remove(STATE);
        files
    };
    for name in steps {
        let state = repo.read(STATE);
        let brief = repo.advance_with(name, &answers).path;
        let whole = all_but_the_state();
        repo.write(STATE, state);
        repo.advance(&answers);
        assert_eq!(all_but_the_state(), whole, "before the state, after {name}");
        if brief != STATE {
            repo.remove(&brief);
            assert_eq!(repo.rules(), ["inconsistent-state"]);
            repo.advance(&[]);
            assert_eq!(all_but_the_state(), whole, "before the brief, after {name}");
        }
    }
}

#[test]
fn a_brief_with_uncommitted_edits_is_backed_up() {
    let repo = Sandbox::designing();
    let (path, kept) =
        (repo.context_path("design_brief.md"), repo.context_path("design_brief.md.old"));
    let edited = repo.read(&path).replace("## Constraints", "Mind the gap.\n\n## Constraints");
    repo.write(&path, &edited);
    assert_has(&repo.advance_with("design_spec_merge_rules.md", &[]).notes, &[&kept]);
    assert_eq!(repo.read(&kept), edited);
}

#[test]
fn a_skipped_design_item_is_listed_in_the_engineering_brief() {
    let repo = Sandbox::designing();
    assert_eq!(repo.expect_question(&["advance"]), "spec: skip wait");
    assert_has(
        &repo.expect_error(&["advance", "--step", "nope"]),
        &["merge_rules and retry_policy"],
    );
    assert_has(
        &repo.act(&["advance", "--status", "skipped"]).report,
        &["Merge Rules design skipped"],
    );
    assert_eq!(repo.queue(), ["merge_rules skipped", "retry_policy in_progress"]);
    repo.write_output("design_spec_resending.md");
    assert_eq!(repo.expect_question(&["advance"]), "spec: design_spec_resending.md skip wait");
    let brief = repo.read(&repo.advance(&["spec=design_spec_resending.md"]).path);
    assert_has(
        &brief,
        &[
            "**Merge Rules** (Task 2) was skipped",
            "Backoff** (design spec: `design_spec_resending.md`)",
        ],
    );
}

#[test]
fn a_plan_without_recommendations_asks_which_tasks_need_design() {
    let repo = Sandbox::after_outputs(&["discovery_brief.md"]);
    repo.write(
        &repo.context_path("plan.md"),
        output("plan.md").replace("Design Recommendations", "Notes"),
    );
    let (_, asked) = repo.attempt(&["advance"], &Value::Null);
    assert_has(asked["question"]["text"].as_str().unwrap(), &["Task 1: Outbox", "Task 4: Backoff"]);
    assert_has(
        &repo.act(&["advance", "--dry-run", "--answer", "design=none"]).report,
        &["No design items flagged"],
    );
    assert_eq!(repo.expect_question(&["advance", "--answer", "design=some"]), "tasks: ");
    repo.expect_error(&["advance", "--answer", "design=some", "--answer", "tasks=9"]);
    repo.advance(&["design=some", "tasks=2, 4"]);
    assert_eq!(repo.queue(), ["merge in_progress", "backoff pending"]);
}

#[test]
fn a_plan_that_is_revised_during_design_is_asked_about() {
    let revise = |repo: &Sandbox| {
        repo.write(
            &repo.context_path("plan.md"),
            output("plan.md").replace("Retry Policy", "Pacing"),
        );
        assert_eq!(repo.expect_question(&["advance"]), "plan-revised: continue re-evaluate");
    };
    let repo = Sandbox::designing();
    repo.write(&repo.context_path("plan.md"), output("plan.md").replace('\n', "\r\n"));
    repo.advance_with("design_spec_merge_rules.md", &[]);
    revise(&repo);
    repo.advance(&["plan-revised=re-evaluate", "design=all"]);
    assert_eq!(repo.queue(), ["merge_rules completed", "pacing in_progress"]);

    let repo = Sandbox::designing();
    repo.edit_state(|state| state["trunk"]["workflow"]["design"]["plan_digest"] = json!(null));
    repo.commit("A queue that another program made");
    revise(&repo);
    repo.advance_with("design_spec_merge_rules.md", &["plan-revised=continue"]);
    assert_eq!(repo.expect_question(&["advance"]), "spec: skip wait");
}

#[test]
fn a_missing_output_stops_the_transition() {
    let repo = Sandbox::after_outputs(&[]);
    assert_has(&repo.expect_error(&["advance"]), &["discovery_brief.md", "`/intuition-prompt`"]);
    repo.advance_with("discovery_brief.md", &[]);
    assert_eq!(repo.expect_question(&["advance"]), "phase: prompt none");
    repo.advance_with("plan.md", &["design=none"]);
    repo.edit_state(|state| state["trunk"]["workflow"]["engineering"]["completed"] = json!(true));
    assert_has(
        &repo.expect_error(&["advance"]),
        &["code_specs.md", "run `/intuition-engineer` first"],
    );
    repo.advance_with("code_specs.md", &[]);
    assert_eq!(repo.expect_question(&["advance"]), "phase: build engineering planning prompt none");
    repo.advance(&["phase=build", "commit=skip"]);
    assert_eq!(repo.state()["trunk"]["status"], "complete");
}

#[test]
fn the_profile_is_filled_in_and_overwritten_only_with_high_confidence() {
    let profile = "{\n\t\"user\": {\"role\": \"tester\", \"seniority_level\": null},\n\t\"constraints\": {\"technical_environment\": {\"cloud_providers\": []}},\n\t\"mine\": 1.50\n}\n";
    for (confidence, role) in [("medium", "tester"), ("high", "lead")] {
        let repo = Sandbox::after_outputs(&[]);
        repo.write(
            &repo.context_path("discovery_output.json"),
            output("discovery_output.json").replace("medium", confidence),
        );
        repo.write(PROFILE, "{");
        assert_has(&repo.expect_error(&["advance"]), &[PROFILE]);
        repo.write(PROFILE, profile);
        assert_has(
            &repo.advance_with("discovery_brief.md", &[]).report,
            &["\"tester\"", "\"lead\""],
        );
        let merged = profile
            .replace("tester", role)
            .replace("null", "\"senior\"")
            .replace("[]", "[\"own\"]");
        assert!(
            repo.read(PROFILE).starts_with(merged.trim_end_matches(['\n', '}'])),
            "{}",
            repo.read(PROFILE)
        );
    }
}

#[cfg(unix)]
#[test]
fn a_symlink_cannot_supply_outside_text_or_receive_a_brief() {
    let link = |repo: &Sandbox, target: &str, name: &str| {
        std::os::unix::fs::symlink(target, repo.root.join(repo.context_path(name))).unwrap();
    };
    let repo = Sandbox::after_outputs(&[]);
    repo.write("../private.md", "Not ours");
    link(&repo, "../../../../private.md", "discovery_brief.md");
    assert_has(&repo.expect_error(&["advance"]), &["leads outside the repository"]);
    repo.remove(&repo.context_path("discovery_brief.md"));
    repo.write_output("discovery_brief.md");
    link(&repo, "discovery_brief.md", "planning_brief.md");
    assert_has(&repo.expect_error(&["advance"]), &["is a symbolic link"]);
}

#[test]
fn a_memory_entry_that_only_resembles_an_existing_one_is_added() {
    let repo = Sandbox::after_outputs(&["discovery_brief.md"]);
    repo.write(
        &format!("{NOTES}/decisions.md"),
        "### ADR-001: Database backups\n**Decision:** cron.\n\n### ADR-002: Cache: Redis\n\
         **Status:** Superseded\n\n### ADR-003: Runner\n**Decision:** Mocha, not Jest.\n\n\
         ### ADR-004: Plain Logging\n",
    );
    repo.write(&format!("{NOTES}/key_facts.md"), "- **Read**: at most 30 s\n- **Offset**: -5\n");
    let long = "One primary, with a replica that serves reads in the second region";
    let plan = format!(
        "# Plan: Less risk\n\n## Key Decisions Made\n\n| Decision | Choice | Status |\n|-|-|-|\n\
         | Database | {long} | Locked |\n| Cache | Redis | Locked |\n| Runner | Jest | Locked |\n\
         | Queue | Kafka | Supersedes ADR-001 |\n| Logging | Plain | Locked |\n\n\
         ## Scope\n\n**Constraints:**\n- **Write**: at most 30 s\n- **Offset**: 5\n- None may be logged\n\n\
         ## Key Risk Areas\n\nThe clock.\n\n## Tasks\n\n**Task 1: Bold**\nDo it.\n"
    );
    repo.write(&repo.context_path("plan.md"), plan);
    let acted = repo.advance(&["design=none"]);
    assert_has(
        &acted.report,
        &[
            "ADR-005, ADR-006, ADR-007 and ADR-008 to",
            "3 facts",
            "Already recorded: Logging as ADR-004",
        ],
    );
    assert_has(
        &repo.read(&acted.path),
        &["The clock.", "Kafka", "None may be logged", "**Task 1: Bold**: Do it."],
    );

    repo.advance_with("code_specs.md", &[]);
    let report = "**Status:** Failed\n\n## Issues\n\n- **Test**: clock → froze it\n- **Test**: port → any\n\
                  - Task 3 — race → lock\n\n## Deviations\n\nNo deviations were needed in this build.\n";
    repo.write(&repo.context_path("build_report.md"), report);
    assert!(!repo.advance(&["commit=skip"]).report.contains("fact"));
    assert_has(&repo.note("bugs.md"), &["- Test: clock\n", "- Test: port\n", "- Task 3 — race\n"]);
    assert_has(&repo.note("issues.md"), &["**Status**: Failed"]);
}

//! Tests the actions on an execution handoff.

use serde_json::{Value, json};

use crate::{
    actions::assert_has,
    execution::{PATH, complete},
    sandbox::Sandbox,
};

fn stored(repo: &Sandbox) -> Value {
    serde_json::from_str(&repo.read(PATH)).unwrap()
}

#[test]
fn a_plan_is_generated_taken_over_and_advanced_to_its_last_step() {
    let repo = Sandbox::new();
    repo.act(&["generate", "--format", "execution"]);
    let keys = |handoff: &Value| handoff.as_object().unwrap().keys().cloned().collect::<Vec<_>>();
    assert_eq!(keys(&stored(&repo)), keys(&complete()));
    repo.fill(PATH, "Sketch it");
    let draft = repo.read(PATH);

    repo.write("cache.py", "x = 1\n");
    let saved = repo.act_with(&["generate"], &complete());
    let report = "Handoff saved to handoff/execution-handoff.json\n- Objective: Make reads fast.\n\
        - Done: 1 items | Partial: 0 items | Remaining: 2 items\n- Execution plan: 3 steps\n- Branch: main | Uncommitted: 1 files\n";
    assert!(
        saved.report.starts_with(report) && saved.report.ends_with("Self-check: passed"),
        "{}",
        saved.report
    );
    assert_eq!(
        repo.read(saved.result["changes"][0]["path"].as_str().unwrap()),
        draft,
        "the old one is kept"
    );
    assert_eq!(stored(&repo)["modified_files"], json!([{"file": "cache.py", "changes": "added"}]));

    let loaded = repo.act(&["take-over"]).report;
    let report = "Handoff loaded from handoff/execution-handoff.json\n- Objective: Make \
     reads fast.\n- Branch: main (handoff expects: main)\n\
        - Done: 1 | Partial: 0 | Remaining: 2\n- First step: Build\n- Constraints: 1 architecture decisions, 1 session rules\n\n\
        Proceeding with step 2: Build\n\nVerdict: current";
    assert!(loaded.starts_with(report), "{loaded}");
    assert_has(
        &loaded,
        &["One process — It is simple", "## Constraints\n\n- Test after each step"],
    );

    repo.act(&["advance", "--status", "partial", "--note", "Half \"done\""]);
    assert_eq!(
        stored(&repo)["current_state"],
        json!({"done": ["Measure"], "partial": ["Build"], "not_started": ["Document"]})
    );
    assert_eq!(
        stored(&repo)["progress_log"][1],
        json!({"status": "partial", "item": "Build", "notes": "Half \"done\"", "step_id": 2})
    );
    repo.act(&["advance", "--step", "1", "--status", "pending"]);
    assert_eq!(repo.expect_question(&["advance", "--step", "2"]), "dependencies: anyway stop");
    for next in ["Next is step 2", "Next is step 3", "All steps are done"] {
        assert_has(&repo.act(&["advance"]).report, &[next]);
        assert!(repo.rules().is_empty());
    }
    assert_eq!(
        stored(&repo)["current_state"],
        json!({"done": ["Measure", "Build", "Document"], "partial": [], "not_started": []})
    );
}

#[test]
fn take_over_asks_about_an_old_handoff_and_says_what_does_not_match() {
    let (repo, mut handoff) = (Sandbox::new(), complete());
    ["kept.py", "lost.py"].iter().for_each(|path| repo.write(path, "x = 1\n"));
    handoff["handoff_metadata"]["last_commit"] =
        json!(repo.commit("Start")[..7].to_owned() + " Start");
    handoff["handoff_metadata"]["uncommitted_changes"] = json!(["kept.py", " M lost.py"]);
    handoff["current_state"]["done"] = json!(["Added warm_up() and cool_down() to kept.py"]);
    handoff["modified_files"] = json!([{"file": "src/absent.py", "changes": "new"}, {"file": "src/old.py", "changes": "deleted"}]);
    repo.write(PATH, handoff.to_string());
    repo.write("kept.py", "def warm_up(): pass\n");
    repo.git(&["switch", "-c", "other"]);
    repo.commit("Go on");

    assert_eq!(repo.expect_question(&["take-over"]), "old: verify proceed");
    let report = repo.act(&["take-over", "--answer", "old=verify"]).report;
    assert_has(
        &report,
        &[
            "written on main, and you are on other",
            "later commit.\n\n- `lost.py`: no recent stash has it\n\n",
            "`cool_down` is listed as",
            "`src/absent.py` is listed as",
        ],
    );
    let mismatches = report.split("Verdict").next().unwrap();
    assert!(
        !["kept.py", "warm_up", "old.py"].iter().any(|present| mismatches.contains(present)),
        "{report}"
    );
}

#[test]
fn nothing_is_guessed_from_a_file_that_cannot_be_loaded() {
    let (repo, mut handoff) = (Sandbox::new(), complete());
    repo.write(PATH, format!("{handoff:#}").replace("fast.\",", "fast.\""));
    assert_has(
        &repo.expect_error(&["take-over"]),
        &["execution-handoff.json:9:3 is not valid JSON"],
    );
    handoff["summary"] = Value::Null;
    repo.write("plan.json", handoff.to_string());
    assert_has(&repo.expect_error(&["advance", "plan.json"]), &["`summary`"]);
}

#[test]
fn advance_moves_an_item_with_its_remark_and_records_new_files() {
    let (repo, mut handoff) = (Sandbox::new(), complete());
    handoff["current_state"] = json!({"done": [], "partial": ["Build: eviction remains"]});
    repo.write(PATH, handoff.to_string());
    repo.write("cache.py", "");
    repo.act(&["advance"]);
    assert_eq!(
        stored(&repo)["current_state"],
        json!({"done": ["Build: eviction remains"], "partial": []})
    );
    assert_eq!(stored(&repo)["modified_files"], json!([{"file": "cache.py", "changes": "added"}]));
    repo.remove("cache.py");
    repo.act(&["advance"]);
    assert_eq!(
        stored(&repo)["modified_files"],
        json!([{"file": "cache.py", "changes": "deleted"}])
    );
}

#[test]
fn a_note_without_a_status_does_not_complete_the_step() {
    let repo = Sandbox::new();
    repo.write(PATH, complete().to_string());
    repo.act(&["advance", "--note", "Reading up."]);
    assert_eq!(stored(&repo)["current_state"], complete()["current_state"]);
    assert_eq!(stored(&repo)["progress_log"][1]["notes"], "Reading up.");
    repo.act(&["advance", "--status", "partial"]);
    assert_has(&repo.act(&["advance", "--note", "Halfway."]).report, &["Step 2 is partial"]);
}

#[test]
fn a_finished_steps_file_may_have_a_space_or_an_escaped_letter() {
    let repo = Sandbox::new();
    repo.write("src/my file.py", "pass\n");
    repo.write("src/größe.py", "pass\n");
    let step = r#"{"id": 1, "title": "Tidy", "status": "done", "files": ["src/my file.py", "src/gr\u00f6\u00dfe.py"]}"#;
    let plan = format!(
        r#"{{"objective": "Tidy", "summary": "Half done.", "current_state": {{}}, "ordered_execution_plan": [{step}, {{"id": 2, "title": "Ship"}}]}}"#
    );
    repo.write("handoff/execution-handoff.json", plan);
    repo.commit("Hand off");
    assert!(!repo.act(&["brief"]).report.contains("No longer true"));
    repo.remove("src/my file.py");
    assert!(repo.act(&["brief"]).report.contains("`src/my file.py`"));
}

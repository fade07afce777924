use std::sync::Arc;

use serde_json::json;

use crate::{
    app::{self, Scope},
    testing::{
        Sandbox,
        transcript::{Dialect, Transcript},
    },
    transcript::read_session,
};

/// Returns the level and the problem of each finding in a handoff with the text `state`.
fn check(state: &str, work: impl FnOnce(Transcript) -> Transcript) -> Vec<String> {
    let repo = Sandbox::new();
    repo.write("HANDOFF.md", format!("# Retries\n\n## Current state\n\n{state}\n"));
    let start = Transcript::new(Dialect::Claude, &repo.root).say("Add retries").edit("upload.py");
    let session = read_session(&work(start).save(&repo.home(), "a"), &repo.root).unwrap();
    let scope = Scope { session: Some(Arc::new(session)), ..Scope::whole_repo(false) };
    let mut findings = app::check(&repo.project().workspace, &scope).findings;
    findings.retain(|finding| finding.rule == "unsupported-claim");
    findings
        .iter()
        .map(|it| format!("{}: {}", it.level, it.problem.split_once(", but ").unwrap().1))
        .collect()
}

const CLAIM: &str = "All tests pass.";

#[test]
fn a_claim_needs_a_passing_run_after_the_last_edit_of_code() {
    let commit =
        |it: Transcript| it.run("npm ci", 0, "").run("git commit -m a", 0, "[main 1a2b3c4] a");
    assert_eq!(check(CLAIM, commit), ["warning: the session has no test run"]);
    assert_eq!(
        check(CLAIM, |it| it.run("pytest", 0, "").run("pytest | tail", 0, "1 failed in 2s")),
        ["warning: the session's last test run, `pytest`, failed with `1 failed in 2s`"]
    );
    assert_eq!(
        check(CLAIM, |it| it.run("pytest", 0, "").run("sed -i s/a/b/ upload.py", 0, "")),
        ["warning: `upload.py` was edited after the last test run, `pytest`"]
    );
    let supported = |it: Transcript| {
        let it = it.run("pytest", 1, "").run("pytest", 0, "").run("ruff check", 1, "");
        it.edit("README.md")
            .edit("sprint-status.yaml")
            .edit("../scratch.py")
            .try_edit("upload.py", false)
    };
    assert_eq!(check(CLAIM, supported), [""; 0]);
}

#[test]
fn an_unknown_outcome_supports_nothing() {
    assert_eq!(
        check(CLAIM, |it| it.run("pytest", 0, "Command running in background with ID: b1")),
        ["warning: the session's last test run, `pytest`, had not finished"]
    );
    assert_eq!(
        check(CLAIM, |it| it.run("pytest | wc -l", 0, "9")),
        ["hint: the output of the last test run, `pytest | wc -l`, does not show its result"]
    );
}

#[test]
fn a_run_that_the_transcript_may_not_show_lowers_the_level() {
    assert_eq!(check(CLAIM, |it| it.run("git commit -m a", 0, "husky - pre-commit")), [""; 0]);
    assert_eq!(check(CLAIM, |it| it.run("make check", 0, "")), [""; 0]);
    assert_eq!(check(CLAIM, |it| it.run("cargo xtask gates", 0, "")), [""; 0]);
    assert_eq!(check("The build passes.", |it| it.run("sphinx docs out", 0, "")), [""; 0]);
    let failed_before = check(CLAIM, |it| it.run("pytest", 1, "").run("make check", 0, ""));
    assert_eq!(failed_before, ["hint: the session's last test run, `pytest`, failed"]);
    let hint = ["hint: the session has no test run"];
    assert_eq!(check(CLAIM, |it| it.call("Agent", json!({}), false, "Tested")), hint);
}

#[test]
fn a_claim_about_some_tests_is_not_refuted_by_others() {
    let runs = |it: Transcript| it.run("pytest tests/unit", 0, "").run("npm run e2e", 1, "");
    assert_eq!(check("`pytest tests/unit` passes.", runs), [""; 0]);
    assert_eq!(check("The unit tests pass. One browser test fails.", runs), [""; 0]);
    assert_eq!(check("I added 22 tests, all passing.", runs), [""; 0]);
    assert_eq!(check("test_tax fails. All other tests pass.", runs), [""; 0]);
    assert_eq!(check("All tests pass. One test failed at first.", runs).len(), 1);
}

#[test]
fn a_passing_subset_does_not_clear_a_failed_suite() {
    let runs = |it: Transcript| it.run("pytest", 1, "").run("pytest t.py::one", 0, "");
    let expected = ["hint: `pytest` failed, and only some of the tests were run again"];
    assert_eq!(check(CLAIM, runs), expected);
    assert_eq!(check("All 9 parser tests pass.", runs), [""; 0]);
    assert_eq!(check("All tests pass. The one failure is pre-existing.", runs), [""; 0]);
}

#[test]
fn a_failure_of_other_code_refutes_nothing() {
    for command in ["git stash && pytest; git stash pop", "cd /tmp/other && pytest"] {
        assert_eq!(check(CLAIM, |it| it.run("pytest", 0, "").run(command, 1, "1 failed")), [""; 0]);
    }
}

#[test]
fn claims_are_found_in_their_usual_wordings() {
    for text in [
        "The tests are green.",
        "- **Tests:** 42/42 passing",
        "- [x] Tests pass",
        "| Check | Result |\n|---|---|\n| `npm test` | ✅ |",
        "`cargo test`: 12 passed, 0 failed.",
        "The change passes the full test suite.",
        "All tests pass, but the docs are not written.",
        "No failing tests.",
        "The build succeeds.",
        "It compiles without warnings.",
        "`npm run build` is clean.",
    ] {
        assert_eq!(check(text, |it| it).len(), 1, "{text}");
    }
    assert_eq!(check("The build and the tests pass.", |it| it).len(), 2);
}

#[test]
fn other_sentences_about_tests_are_not_claims() {
    let text = "The tests should pass. Make the tests pass. Do the tests pass? Not all tests pass.\n\n\
        The tests don't pass. 40/42 tests pass. The tests pass a mock to it. Tests passed in CI.\n\n\
        The tests passed before the rename. Once the build passes, merge. Run `pytest`: 9 passed.\n\n\
        Why the tests passed. Most tests pass. Tests pass: no. The build is green on Jenkins.\n\n~~All tests pass~~\n\n\
        The user said: \"All tests pass.\"\n\n- [ ] Tests pass\n\n> All tests pass.\n\n\
        ```\nAll tests passed\n```\n\n## Next steps\n\n1. All tests pass.";
    assert_eq!(check(text, |it| it), [""; 0]);
}

//! Tests the actions on a wai project.

use serde_json::json;

use crate::{
    actions::{assert_has, today},
    sandbox::Sandbox,
};

const APP: &str = ".wai/projects/app";

#[test]
fn a_handoff_is_generated_taken_over_and_advanced() {
    let repo = Sandbox::new();
    assert_eq!(repo.expect_question(&["generate", "--format", "wai"]), "project: my-repo");
    let first = repo.act(&["generate", "--project", "app"]).path;
    assert_eq!(first, format!("{APP}/handoffs/{}-session-end_2.md", today()));
    assert!(repo.read(&first).starts_with(&format!(
        "---\ndate: {}\nproject: app\nphase: research\n---\n\n# Session Handoff\n",
        today()
    )));
    assert_eq!(
        repo.read(&format!("{APP}/.pending-resume")),
        format!("handoffs/{}-session-end_2.md", today())
    );
    repo.fill(&first, "- One thing");
    repo.commit("Hand off");

    assert_has(
        &repo.act(&["take-over"]).report,
        &["## Where we are\n\n- One thing", "## Next action\n\nOne thing"],
    );
    repo.write(&format!("{APP}/.state"), "history:\n- phase: research\ncurrent: implement\n");
    let second = repo.act(&["advance"]).path;
    assert_eq!(second, first.replace("_2.md", "_3.md"));
    assert_has(
        &repo.read(&second),
        &[
            "phase: implement",
            "## Open Questions\n\n- One thing\n\n## Next Steps\n\n- One thing\n",
            "### git_status",
            " Hand off\n```",
        ],
    );
    assert_eq!(repo.act(&["take-over"]).path, second);
    repo.fill(&second, "None");
}

#[test]
fn take_over_follows_the_pointer_else_the_latest() {
    let repo = Sandbox::new();
    let [first, second] = [(); 2].map(|()| repo.act(&["generate", "--project", "app"]).path);
    repo.write(&format!("{APP}/.pending-resume"), first.replace(&format!("{APP}/"), "") + "\r\n");
    assert_eq!(repo.act(&["take-over"]).path, first);
    repo.remove(&format!("{APP}/.pending-resume"));
    assert_eq!(repo.act(&["take-over"]).path, second);
}

#[test]
fn the_project_is_the_flag_then_the_variable_then_a_question() {
    let repo = Sandbox::new();
    ["app", "web"].iter().for_each(|name| repo.write(&format!(".wai/projects/{name}/.state"), ""));
    assert_eq!(repo.expect_question(&["generate"]), "project: app web");
    assert_eq!(repo.expect_question(&["generate", "--project", "wep"]), "new-project: app web wep");
    for (flags, expected) in [(&[][..], "projects/web"), (&["--project", "app"], "projects/app")] {
        let output = repo
            .command(&[&["generate"], flags].concat())
            .env("WAI_PROJECT", "web")
            .output()
            .unwrap();
        assert_has(&String::from_utf8(output.stdout).unwrap(), &[expected]);
    }
}

#[test]
fn an_unreadable_state_gives_an_unknown_phase_and_a_note() {
    for state in ["current: plan\0", "history: []\n"] {
        let repo = Sandbox::new();
        repo.write(&format!("{APP}/.state"), state);
        let acted = repo.act(&["generate"]);
        assert_has(&repo.read(&acted.path), &["phase: unknown\n"]);
        assert_has(&acted.notes, &[&format!("{APP}/.state")]);
    }
}

#[test]
fn an_unreadable_decision_is_not_reported_as_undecided() {
    let repo = Sandbox::new();
    repo.write(&format!("{APP}/designs/matrix/problem.md"), "Which store?\n");
    repo.write(&format!("{APP}/designs/matrix/decision.md"), "Selected approach: 02-table\0");
    assert_has(&repo.expect_error(&["generate"]), &["cannot read", "decision.md"]);
}

#[test]
fn a_matrix_in_another_encoding_is_refused_with_that_cause() {
    let repo = Sandbox::new();
    repo.write(&format!("{APP}/designs/matrix/problem.md"), b"Which caf\xe9?\n");
    let (code, result) = repo.attempt(&["generate"], &json!({}));
    assert_eq!(code, 2);
    assert_has(&result.to_string(), &["problem.md", "not in UTF-8"]);
}

#[test]
fn the_decision_matrix_and_openspec_are_summarized() {
    let repo = Sandbox::new();
    let write = |path: &str, text: &str| repo.write(&format!("{APP}/designs/matrix/{path}"), text);
    write("problem.md", "# Problem\n\nWhich store?\nMore.\n");
    write("criteria/01-speed.md", "");
    write("approaches/01-file/01-speed/fact.md", " \n");
    write("approaches/02-table/01-speed/fact.md", "4 ms");
    write("decision.md", "Selected approach: (none)\nRationale: (none)\nDesign doc: (none)\n");
    repo.write(
        "openspec/changes/add-store/tasks.md",
        "- [x] a\n  * [X] b\n1. [ ] c\n+ [~] d\n- [a link](x)\n",
    );
    repo.write("openspec/changes/archive/old/tasks.md", "- [ ] a\n");
    let written = || repo.read(&repo.act_with(&["generate"], &json!({"agent": "bot"})).path);
    let matrix = format!("- Matrix: {APP}/designs/matrix/ (1/2 cells filled)\n");
    assert!(written().ends_with(&format!(
        "```\n○ add-store: 2/4 tasks\n```\n\n## Decision Matrix\n\n- Problem: \
     Which store?\n- Decision: not decided yet\n{matrix}"
    )));
    write(
        "decision.md",
        "Selected approach: 02-table\nRationale: it is quick\nDesign doc: designs/table.md\n",
    );
    assert_has(
        &written(),
        &[
            "agent: bot\n",
            &format!(
                "- Decision: 02-table — it is quick\n{matrix}- Design doc: designs/table.md\n"
            ),
        ],
    );
}

/// Does what `wai close` does, and returns the path of its template.
fn wai_close(repo: &Sandbox, what_was_done: &str) -> String {
    let name = format!("handoffs/{}-session-end.md", today());
    let text = format!(
        "---\ndate: {}\nproject: app\nphase: plan\n---\n\n# Session Handoff\n\n\
         ## What Was Done\n\n{what_was_done}\n\n## Key Decisions\n\n<!-- Which? -->\n\n\
         ## Open Questions\n\n<!-- Which? -->\n\n## Next Steps\n\n<!-- Which? -->\n\n\
         ## Context\n\n### git_status\n\n```\n?? notes.txt\n```\n",
        today()
    );
    repo.write(&format!("{APP}/{name}"), text);
    repo.write(&format!("{APP}/.pending-resume"), &name);
    format!("{APP}/{name}")
}

#[test]
fn a_written_handoff_is_preferred_to_an_empty_template_of_the_same_day() {
    let repo = Sandbox::new();
    let prose = json!({"what_was_done": "Built the cache.", "next_steps": ["Measure eviction"]});
    let ours = repo.act_with(&["generate", "--project", "app"], &prose).path;
    let template = wai_close(&repo, "<!-- What? -->");
    let taken = repo.act(&["take-over"]);
    assert_eq!(taken.path, ours);
    assert_has(&taken.notes, &["an empty template"]);
    assert_has(&repo.run(&["list"]).stdout, &[&format!("> {}-session-end_2.md", today())]);
    assert_has(&repo.act(&["brief", &template]).report, &["Measure eviction"]);

    // Once someone writes in the template, it is the newer one, and ours fills its gaps.
    wai_close(&repo, "Wrote the test.");
    let taken = repo.act(&["take-over"]);
    assert_eq!(taken.path, template);
    assert_has(&taken.report, &["Wrote the test.", "Measure eviction"]);

    wai_close(&repo, "<!-- What? -->");
    assert_has(&repo.read(&repo.act(&["advance"]).path), &["Measure eviction"]);
}

#[test]
fn take_over_warns_before_and_after_wai_close_overwrites_prose() {
    let repo = Sandbox::new();
    wai_close(&repo, "Built the cache.");
    assert_has(&repo.act(&["take-over"]).notes, &["`wai close` would overwrite"]);
    repo.commit("Hand off");
    assert!(!repo.act(&["take-over"]).notes.contains("overwrite"));

    wai_close(&repo, "<!-- What? -->");
    let commit = repo.git(&["rev-parse", "--short=7", "HEAD"]);
    assert_has(&repo.act(&["take-over"]).notes, &[&format!("text is in commit {commit}")]);
}

#[test]
fn openspec_tasks_are_counted_in_the_files_that_the_schema_names() {
    let repo = Sandbox::new();
    let write = |path: &str, text: &str| repo.write(&format!("openspec/{path}"), text);
    write("config.yaml", "schema: parts\n");
    write("schemas/parts/schema.yaml", "artifacts:\n  - id: tasks\n    generates: work/*.md\n");
    write("changes/split/work/a.md", "- [x] a\r\n- [ ](optional) b\r\n- [x](link)\r\n");
    write("changes/split/work/b.md", "- [ ]\n- [ ][P1] c\n");
    write("changes/split/old/work/c.md", "- [ ] not tracked\n");
    write("changes/foreign/.openspec.yaml", "schema: installed-elsewhere\n");
    write("changes/foreign/tasks.md", "- [ ] perhaps not tracked\n");
    write("changes/new/proposal.md", "No tasks yet.\n");
    let text = repo.read(&repo.act(&["generate", "--project", "app"]).path);
    assert_has(&text, &["○ foreign\n○ new\n○ split: 1/4 tasks\n"]);
}

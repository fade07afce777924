use serde_json::json;

use crate::{
    acting::{assert_has, today},
    sandbox::Sandbox,
};

const APP: &str = ".wai/projects/app";

#[test]
fn from_an_empty_repository_to_the_next_handoff() {
    let repo = Sandbox::new();
    assert_eq!(repo.asks(&["generate", "--format", "wai"]), "project: my-repo");
    let first = repo.act(&["generate", "--project", "app"]).path;
    assert_eq!(first, format!("{APP}/handoffs/{}-session-end.md", today()));
    assert!(repo.read(&first).starts_with(&format!(
        "---\ndate: {}\nproject: app\nphase: research\n---\n\n# Session Handoff\n",
        today()
    )));
    assert_eq!(
        repo.read(&format!("{APP}/.pending-resume")),
        format!("handoffs/{}-session-end.md", today())
    );
    repo.fill(&first, "- One thing");
    repo.commit("Hand off");

    assert_has(
        &repo.act(&["take-over"]).report,
        &["## Where we are\n\n- One thing", "## Next action\n\nOne thing"],
    );
    repo.write(&format!("{APP}/.state"), "history:\n- phase: research\ncurrent: implement\n");
    let second = repo.act(&["advance"]).path;
    assert_eq!(second, first.replace(".md", "_2.md"));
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
    assert_eq!(repo.asks(&["generate"]), "project: app web");
    assert_eq!(repo.asks(&["generate", "--project", "wep"]), "new-project: app web wep");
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
fn the_decision_matrix_and_openspec_are_summed_up() {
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

//! The phase workflow, from prompt to complete.

use serde_json::json;

use crate::{
    actions::{ActionOutput, assert_has, today},
    client::{Client, range},
    phase::{NOTES, STATE, output},
    run::field_values,
    sandbox::Sandbox,
};

impl Sandbox {
    /// Creates a phase state, and then writes each of `outputs` and advances.
    pub fn after_outputs(outputs: &[&str]) -> Self {
        let repo = Self::new();
        repo.act(&["generate", "--format", "phase"]);
        outputs.iter().for_each(|name| drop(repo.advance_with(name, &["design=all"])));
        repo
    }

    pub fn designing() -> Self {
        Self::after_outputs(&["discovery_brief.md", "plan.md"])
    }

    pub fn building() -> Self {
        let repo = Self::after_outputs(&["discovery_brief.md"]);
        repo.advance_with("plan.md", &["design=none"]);
        repo.advance_with("code_specs.md", &[]);
        repo
    }

    #[track_caller]
    pub fn advance(&self, answers: &[&str]) -> ActionOutput {
        let answers = answers.iter().flat_map(|answer| ["--answer", answer]);
        let acted = self.act(&["advance"].into_iter().chain(answers).collect::<Vec<_>>());
        assert_eq!(self.rules(), [""; 0], "{}", self.run(&["check"]).stdout);
        acted
    }

    /// Writes an output and advances. The output has to stay as it is.
    #[track_caller]
    pub fn advance_with(&self, name: &str, answers: &[&str]) -> ActionOutput {
        self.write_output(name);
        let acted = self.advance(answers);
        assert_eq!(self.read(&self.context_path(name)), output(name));
        acted
    }

    pub fn queue(&self) -> Vec<String> {
        let items = &self.state()["trunk"]["workflow"]["design"]["items"];
        let pairs = field_values(items, "name").into_iter().zip(field_values(items, "status"));
        pairs.map(|(name, status)| format!("{name} {status}")).collect()
    }
}

#[test]
fn a_full_cycle_with_two_design_items_writes_every_brief_and_the_memory() {
    let repo = Sandbox::after_outputs(&[]);
    let position = || {
        let state = repo.state();
        json!([state["trunk"]["status"], state["last_handoff_transition"]])
    };
    repo.write_output("discovery_output.json");
    let acted = repo.advance_with("discovery_brief.md", &[]);
    assert_has(
        &acted.report,
        &[
            "Discovery processed. Planning brief saved to `docs/project_notes/trunk/planning_brief.md`. Run `/intuition-plan` to create a structured plan.",
        ],
    );
    assert_has(
        &repo.read(&acted.path),
        &[
            "until they can be sent",
            "No note is lost",
            "50 MB",
            "no paid service",
            "roughly right | Medium",
            "who wins",
            "ADR-001",
            "Field workers",
        ],
    );
    assert_eq!(repo.read(&acted.path).matches("oldest supported phone").count(), 1);
    assert_eq!(position(), json!(["planning", "prompt_to_planning"]));

    repo.write_output("plan.md");
    assert_eq!(repo.expect_question(&["advance"]), "design: all some none");
    let acted = repo.advance(&["design=all"]);
    assert_has(
        &acted.report,
        &["Design brief prepared for **Merge Rules**. Run `/intuition-design`"],
    );
    assert_has(
        &repo.read(&acted.path),
        &[
            "Neither edit is dropped",
            "Nobody has said",
            "sent notes stays",
            "2. Retry Policy (Tasks 3 and 4): pending",
        ],
    );
    assert_eq!(repo.queue(), ["merge_rules in_progress", "retry_policy pending"]);
    assert_eq!(position(), json!(["design", "planning_to_design"]));

    let acted = repo.advance_with("design_spec_merge_rules.md", &[]);
    assert_has(
        &acted.report,
        &[
            "Merge Rules design complete. Design brief updated for **Retry Policy** (2 of 2, 1 remaining).",
        ],
    );
    assert_has(
        &repo.read(&acted.path),
        &["Wait longer each time", "merge rules keep no history", "merge rules never block"],
    );
    assert_eq!(position(), json!(["design", "design_to_design"]));

    let acted = repo.advance_with("design_spec_retry_policy.md", &[]);
    assert_has(
        &repo.read(&acted.path),
        &[
            "Engineer MUST read",
            "**Task 2: Merge** (design spec: `design_spec_merge_rules.md`)",
            "Settles retry policy",
            "fills the disk | Cap it",
            "SQLite",
        ],
    );
    assert_eq!(repo.queue(), ["merge_rules completed", "retry_policy completed"]);
    assert_eq!(position(), json!(["engineering", "design_to_engineer"]));

    let acted = repo.advance_with("code_specs.md", &[]);
    assert_has(
        &repo.read(&acted.path),
        &[
            "specifies 1 task",
            "Row ids",
            "staging certificate",
            "Security review",
            "kill background work",
            "fills the disk",
            "**Task 4: Backoff** is in the plan, and has no code spec",
        ],
    );
    assert_eq!(position(), json!(["building", "engineer_to_build"]));

    let acted = repo.advance_with("build_report.md", &["commit=skip"]);
    assert_has(&acted.report, &["Workflow cycle complete for trunk."]);
    assert_eq!(position(), json!(["complete", "build_to_complete"]));
    assert_eq!(repo.git(&["rev-list", "--all"]), "");

    let today = today();
    let titles = |file: &str| {
        let text = repo.note(file).replace(&today, "D");
        text.lines().filter_map(|line| line.strip_prefix("### ")).collect::<Vec<_>>().join("; ")
    };
    assert_eq!(
        titles("decisions.md"),
        "ADR-001: Transport: Plain HTTPS (D); ADR-002: Local store: SQLite (D); ADR-003: Layering: the outbox never calls the screen (D); ADR-004: Merge Rules (D); ADR-005: Retry Policy (D); ADR-006: Row ids: Random (D)"
    );
    assert_eq!(
        titles("issues.md"),
        "D - FOLLOWUP-001: Merge decisions; D - PLAN-001: Planning for Offline notes; D - DESIGN-001: Design of Merge Rules; D - DESIGN-002: Design of Retry Policy; D - BUILD-001: Build of Offline notes"
    );
    assert_has(
        &repo.note("bugs.md"),
        &[
            &format!("### {today} - Notes were sent twice"),
            "- **Solution**: Ids are checked first",
            "- **Root Cause**: Not stated",
        ],
    );
    assert_has(
        &repo.note("key_facts.md"),
        &[
            &format!("- **Storage**: at most 50 MB on the device (discovered {today})"),
            "logged once",
            "never loses its network",
        ],
    );
}

#[test]
fn a_cycle_without_design_is_followed_by_nested_branches() {
    let repo = Sandbox::building();
    assert_eq!(repo.state()["trunk"]["workflow"]["design"]["started"], false);
    assert_has(
        &repo.note("trunk/engineering_brief.md"),
        &["**Merge Rules** (Task 2) is flagged in the plan, and was not chosen"],
    );
    repo.advance_with("build_report.md", &["commit=skip"]);
    let trunk = repo.state()["trunk"].clone();

    assert_eq!(repo.expect_question(&["branch", "Sync V2"]), "purpose: ");
    let acted = repo.act(&["branch", "Sync V2", "--purpose", "Go faster"]);
    assert_has(&acted.report, &["Branch **Sync V2** created. Run `/intuition-prompt`"]);
    for name in ["sync_v2", "trunk", "../up", "a.b", "a\\b", "!"] {
        repo.expect_error(&["branch", name, "--purpose", "x"]);
    }
    assert_has(&repo.expect_error(&["branch", "x", "--parent", "y"]), &["trunk and sync-v2"]);
    repo.write_output("plan.md");
    repo.act(&["branch", "deltas", "--purpose", "Send less"]);
    let acted = repo.advance_with("discovery_brief.md", &[]);
    assert_eq!(acted.path, format!("{NOTES}/branches/deltas/planning_brief.md"));
    assert_has(
        &repo.read(&acted.path),
        &["Send less", "branches/sync-v2/plan.md", "Local store: SQLite"],
    );
    repo.advance_with(
        "plan.md",
        &["design=some", "design.merge_rules=no", "design.retry_policy=yes"],
    );
    repo.advance_with("design_spec_retry_policy.md", &[]);
    repo.advance_with("code_specs.md", &[]);
    assert_has(
        &repo.advance_with("build_report.md", &["commit=skip"]).report,
        &["complete for deltas"],
    );

    let (state, branches) = (repo.state(), &repo.state()["branches"]);
    assert_eq!(
        json!([
            state["trunk"],
            branches["sync-v2"]["status"],
            branches["deltas"]["status"],
            branches["deltas"]["created_from"]
        ]),
        json!([trunk, "none", "complete", "sync-v2"])
    );
    assert_eq!(repo.note("decisions.md").matches("Local store").count(), 1);
    assert_eq!(repo.note("issues.md").matches("Planning for Offline notes").count(), 2);
    repo.act(&["branch", "--switch", "Sync V2"]);
    assert_eq!(repo.state()["active_context"], "sync-v2");
}

/// Returns a repository that is ready for the last transition and has a remote.
fn with_finished_build() -> Sandbox {
    let repo = Sandbox::building();
    repo.git(&["init", "--bare", "../remote"]);
    repo.git(&["remote", "add", "origin", "../remote"]);
    repo.commit("Start");
    for file in ["outbox.py", "settings.py", "sync/a.py", "sync/b.py", "staged.py"] {
        repo.write(&format!("src/{file}"), "pass\n");
    }
    repo.git(&["add", "src/staged.py"]);
    repo.write_output("build_report.md");
    repo
}

#[test]
fn the_commit_has_only_the_reported_files_and_is_pushed_only_on_request() {
    let repo = with_finished_build();
    let pushed = || repo.git(&["ls-remote", "origin"]);
    assert_eq!(repo.expect_question(&["advance"]), "commit: push commit skip");
    repo.act(&["advance", "--answer", "commit=push", "--dry-run"]);
    assert_eq!((repo.git(&["rev-list", "--count", "HEAD"]), pushed()), ("1".into(), "".into()));
    repo.advance(&["commit=commit"]);
    assert_eq!(
        repo.git(&["show", "--name-only", "--format=%s"]),
        "Build: Offline notes\n\nsrc/outbox.py\nsrc/sync/a.py\nsrc/sync/b.py"
    );
    assert_eq!(pushed(), "");
    repo.advance(&["commit=push"]);
    assert_has(&pushed(), &[&repo.git(&["rev-parse", "HEAD"])]);
}

#[cfg(unix)]
#[test]
fn a_failed_commit_pushes_nothing_and_can_be_tried_again() {
    let repo = with_finished_build();
    repo.script(".git/hooks/pre-commit", "exit 1");
    let (code, result) = repo.attempt(&["advance", "--answer", "commit=push"], &json!(null));
    assert_eq!((code, field_values(&result["effects"], "kind")), (2, vec!["commit"]));
    assert_eq!(repo.git(&["ls-remote", "origin"]), "");
    repo.remove(".git/hooks/pre-commit");
    assert_has(&repo.advance(&[]).report, &["lists 3 files with uncommitted changes"]);
    repo.advance(&["commit=push"]);
    assert_eq!(repo.git(&["rev-list", "--count", "origin/main"]), "2");
    assert_eq!(repo.note("bugs.md").matches("### ").count(), 1);
}

#[test]
fn take_over_and_list_show_the_current_phase() {
    let repo = Sandbox::designing();
    let before = repo.files();
    let position = [
        "Context: trunk",
        "Phase: design",
        "1. Merge Rules (Task 2): in progress",
        "Brief: docs/project_notes/trunk/design_brief.md",
        "Next: Run `/intuition-design`",
    ];
    assert_has(
        &repo.act(&["take-over"]).report,
        &[&position[..], &["Join two edits", "50 MB"]].concat(),
    );
    let listed = repo.act(&["list"]);
    assert_has(
        &listed.report,
        &[&position[..], &["> design_brief.md", "  planning_brief.md"]].concat(),
    );
    assert_eq!(listed.result["handoffs"][0]["details"]["queue"][1]["status"], "pending");
    assert_eq!(repo.files(), before);
    repo.write_output("design_spec_merge_rules.md");
    assert_has(
        &repo.act(&["take-over"]).report,
        &["Next: Run `handoff advance` for design → design of Retry Policy"],
    );
}

#[test]
fn the_editor_offers_the_next_transition_and_previews_a_spec() {
    let repo = Sandbox::designing();
    repo.advance_with("design_spec_merge_rules.md", &[]);
    let mut client = Client::start(&repo);
    let mut offers = Vec::new();
    for path in
        [STATE, &repo.context_path("design_brief.md"), &repo.context_path("planning_brief.md")]
    {
        let text = repo.read(path);
        client.open(path, &text);
        let at = json!({"textDocument": {"uri": client.uri(path)}, "range": range(0, 0, 0), "context": {"diagnostics": []}});
        offers.push(client.request("textDocument/codeAction", at));
        if let Some((line, content)) =
            text.lines().enumerate().find(|(_, it)| it.contains("Merge Rules"))
        {
            let hover = client.at(
                "textDocument/hover",
                path,
                line as u64,
                content.find("Merge").unwrap() as u64,
            );
            assert_has(
                hover["contents"]["value"].as_str().unwrap(),
                &["Settles merge rules", "keep no history"],
            );
        }
    }
    let titles: Vec<_> = offers.iter().map(|offers| field_values(offers, "title")[1]).collect();
    assert_eq!(
        titles,
        [
            "Advance: design → engineering",
            "Advance: design → engineering",
            "Start a branch of the workflow"
        ]
    );

    repo.write_output("design_spec_retry_policy.md");
    let plan = repo.context_path("plan.md");
    client.open(&plan, "# Unsaved");
    let refusal = client.request("workspace/executeCommand", offers[1][1]["command"].clone());
    assert_has(refusal["message"].as_str().unwrap(), &["plan.md has unsaved changes"]);
    client.notify("textDocument/didClose", json!({"textDocument": {"uri": client.uri(&plan)}}));
    client.request("workspace/executeCommand", offers[1][1]["command"].clone());
    assert_eq!(repo.state()["trunk"]["status"], "engineering");
}

#[test]
fn the_builds_commit_leaves_out_a_listed_file_that_gained_a_credential() {
    let repo = with_finished_build();
    repo.write("src/outbox.py", "API_KEY = 'k3Jq9ZpL2mVx7RtY4bNc8WdF6hGs1AeU5oKi';\n");
    assert_eq!(repo.expect_question(&["advance"]), "credentials: leave include");
    assert_has(&repo.act(&["advance", "--answer", "commit=commit"]).notes, &["add a credential"]);
    assert!(!repo.git(&["log", "--patch"]).contains("API_KEY"));
}

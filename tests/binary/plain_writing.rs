//! `generate` and `advance` in a repository that keeps plain handoffs.

use serde_json::json;

use crate::{
    actions::{assert_has, today},
    sandbox::Sandbox,
};

const NOTES: &str = "# Mail\n\nLast updated: 2026-01-05\n\n## Status\n\nThe queue works.\n\n\
    ## Dead ends\n\n- A lock hangs.\n\n## TODO\n\n- [x] Queue\n- [ ] Count bounces\n";

fn with_file(path: &str, text: &str) -> Sandbox {
    let repo = Sandbox::new();
    repo.write(path, text);
    repo.commit("Hand off");
    repo
}

#[test]
fn one_file_is_rewritten_in_its_own_style_through_five_sessions() {
    for newline in ["\n", "\r\n"] {
        let repo = with_file("docs/HANDOFF.md", &NOTES.replace('\n', newline));
        for session in 1..=5 {
            let prose = json!({"state": format!("Part {session} works."), "tried": [format!("Plan {session} failed.")]});
            assert_has(&repo.act_with(&["advance"], &prose).report, &["Self-check: passed"]);
            repo.commit("Hand off");
        }
        let attempts: String = (1..=5).map(|n| format!("- Plan {n} failed.\n")).collect();
        let expected = NOTES
            .replace("2026-01-05", &today())
            .replace("The queue", "Part 5")
            .replace("hangs.\n", &format!("hangs.\n{attempts}"))
            .replace("- [x] Queue\n", "");
        assert_eq!(
            repo.files(),
            [("docs/HANDOFF.md".to_owned(), expected.replace('\n', newline))].into()
        );
    }
}

#[test]
fn text_that_git_does_not_have_is_kept() {
    let repo = with_file("HANDOFF.md", NOTES);
    let edited = NOTES.replace("The queue works.", "Only I know this.");
    repo.write("HANDOFF.md", &edited);
    repo.act_with(&["generate", "Search"], &json!({"state": "Begun.", "next_steps": ["Index"]}));
    assert_eq!(repo.read("archive/HANDOFF.2026-01-05.md"), edited);
    assert_eq!(repo.act(&["brief"]).path, "HANDOFF.md");
}

#[test]
fn new_sections_are_in_the_authors_language() {
    let repo = with_file(
        "HANDOFF.md",
        "# Traspaso\n\n## Estado actual\n\nFunciona.\n\n## Próximos pasos\n\n1. Medir.\n",
    );
    repo.act_with(&["advance"], &json!({"state": "Medido.", "decisions": ["Un solo reloj."]}));
    assert_has(
        &repo.read("HANDOFF.md"),
        &["## Estado actual\n\nMedido.", "## Decisiones\n\n- Un solo reloj.", "1. Medir."],
    );
}

#[test]
fn a_log_gains_an_entry_at_its_newest_end() {
    let entry = |day: &str, text: &str| {
        format!("## {day}\n\n### Done\n\n- {text}\n\n### Next steps\n\n- Ship\n")
    };
    let (old, new) = (entry("2026-01-04", "Queue"), entry("2026-01-05", "Retry"));
    let added = entry(&today(), "Bounces");
    for (before, after) in [
        (format!("{old}\n{new}"), format!("{old}\n{new}\n{added}")),
        (format!("{new}\n{old}"), format!("{added}\n{new}\n{old}")),
    ] {
        let repo = with_file("HANDOFF.md", &format!("# Log\n\n{before}"));
        repo.act_with(&["advance"], &json!({"done": ["Bounces"]}));
        assert_eq!(repo.read("HANDOFF.md"), format!("# Log\n\n{after}"));
    }
}

#[test]
fn a_series_gets_the_next_name() {
    let dated = format!("docs/handoffs/{}-mail.md", today());
    for (old, new) in [
        ("docs/handoffs/session-09.md", "docs/handoffs/session-10.md"),
        ("docs/handoffs/2026-01-05-mail.md", &dated),
    ] {
        let repo = with_file(old, NOTES);
        assert_eq!(repo.act_with(&["advance"], &json!({"state": "Counted."})).path, new);
        assert_has(&repo.read(new), &["Counted.", "- A lock hangs.", "- [ ] Count bounces"]);
        assert_eq!((repo.read(old).as_str(), repo.act(&["brief"]).path.as_str()), (NOTES, new));
    }
}

#[test]
fn humanlayer_gets_a_folder_for_the_ticket_and_the_commit_in_its_front_matter() {
    let text = "---\ndate: 2026-01-05T10:00:00Z\ntopic: Mail\n---\n\n# Handoff: mail\n\n## Task(s)\n\nSend mail.\n\n\
        ## Action Items & Next Steps\n\n1. Count bounces.\n";
    let repo = with_file("thoughts/shared/handoffs/general/2026-01-05_10-00-00_mail.md", text);
    let path = repo.act(&["generate", "ENG-7 Faster search"]).path;
    assert!(
        path.starts_with("thoughts/shared/handoffs/ENG-7/")
            && path.ends_with("_ENG-7_faster-search.md"),
        "{path}"
    );
    let new = repo.read(&path);
    assert_has(&new, &["git_commit: ", &repo.git(&["rev-parse", "HEAD"])]);
    let headings: Vec<_> = new.lines().filter(|line| line.starts_with("## ")).collect();
    assert_eq!(headings, ["## Task(s)", "## Action Items & Next Steps"]);
    assert!(!new.contains("bounces"), "{new}");
}

#[test]
fn a_first_short_handoff_passes_the_check() {
    let repo = with_file("fix.py", "");
    let prose = json!({"state": "The typo is fixed.", "next_steps": ["Release"]});
    let written = repo.act_with(&["generate", "Fix a typo", "--format", "plain"], &prose);
    assert_eq!((written.path.as_str(), repo.rules()), ("HANDOFF.md", Vec::new()));
    for session in ["It is released.", "It is announced."] {
        repo.write("fix.py", session);
        repo.commit("Work");
        repo.act_with(&["advance"], &json!({"state": session}));
        repo.commit("Hand off");
        assert_has(&repo.act(&["brief"]).report, &["0 commits since"]);
    }
}

#[test]
fn a_next_action_keeps_the_open_steps_and_new_steps_keep_a_warning() {
    let text = "# Mail\n\n## Status\n\nBegun.\n\n## Next steps\n\n1. Test\n2. Migrate\n\n**Never** migrate on a Friday.\n";
    let repo = with_file("HANDOFF.md", text);
    repo.act_with(&["advance"], &json!({"state": "Begun.", "next_action": "Lint"}));
    assert_eq!(repo.read("HANDOFF.md"), text.replace("1. Test\n2.", "1. Lint\n2. Test\n3."));
    let written =
        repo.act_with(&["advance"], &json!({"state": "Begun.", "next_steps": ["Migrate"]}));
    assert_eq!(repo.read("HANDOFF.md"), text.replace("1. Test\n2.", "1."));
    assert_has(&written.notes, &["left out 2 open steps", "Lint"]);
}

#[test]
fn new_work_does_not_inherit_the_status_and_a_link_to_the_last_handoff_moves_on() {
    let repo = with_file(
        "HANDOFF.md",
        &NOTES.replace("Last updated", "**Status:** blocked\n\nLast updated"),
    );
    repo.act_with(&["generate", "Search"], &json!({"state": "Begun.", "next_steps": ["Index"]}));
    assert!(!repo.read("HANDOFF.md").contains("blocked"));

    let repo = with_file("handoffs/2026-01-04-mail.md", NOTES);
    let linked =
        NOTES.replace("Last updated", "Previous: [last](2026-01-04-mail.md)\n\nLast updated");
    repo.write("handoffs/2026-01-05-mail.md", linked);
    let path = repo.act_with(&["advance"], &json!({"state": "Counted."})).path;
    assert_has(&repo.read(&path), &["Previous: [", "](2026-01-05-mail.md)"]);
}

#[test]
fn a_state_above_a_log_is_replaced_and_the_entry_asks_for_nothing_more() {
    let log = "# Mail\n\n## Status\n\nBegun.\n\n## Log\n\n### 2026-01-04\n\n- Queue\n\n### 2026-01-05\n\n- Retry\n";
    let repo = with_file("HANDOFF.md", log);
    let written =
        repo.act_with(&["advance"], &json!({"state": "It works.", "tried": ["A lock hangs."]}));
    assert_has(&written.report, &["Self-check: passed"]);
    assert_has(&repo.read("HANDOFF.md"), &["It works.", "- Retry\n", "A lock hangs."]);
}

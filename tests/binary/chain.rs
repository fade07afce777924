//! The actions on chain handoffs.

use std::fmt::Display;

use serde_json::json;

use crate::{
    actions::{assert_has, today},
    link::Link,
    run::field_values,
    sandbox::Sandbox,
};

/// Returns a list whose items all differ from those of any other `part`.
fn section_text(part: impl Display) -> String {
    (1..=14)
        .map(|n| format!("- Point {n} of part {part} holds under `make check`, not by luck."))
        .collect::<Vec<_>>()
        .join("\n")
}

#[test]
fn full_lifecycle_from_generate_to_archive() {
    let repo = Sandbox::new();
    repo.write("src/cache.py", "def warm_up():\n    pass\n");
    let first = repo.act(&["generate", "Speed up the cache"]);
    assert_eq!(first.path, format!("plans/handoffs/HANDOFF_speed-up-the-cache_{}.md", today()));
    assert_has(&first.report, &["Chain: seq 1, a new chain", "empty-section"]);
    assert_has(
        &repo.read(&first.path),
        &["**Branch:** `main`", "- `src/cache.py` — added (+2 -0)", "?? src/cache.py"],
    );
    repo.fill(&first.path, &section_text("{place}"));
    repo.write(
        &first.path,
        repo.read(&first.path)
            .replace("## Where We Are\n\n", "## Where We Are\n\n- `warm_up` runs first.\n"),
    );

    let closed = repo.act(&["close"]);
    assert_has(
        &closed.report,
        &[
            "PASTE THIS INTO YOUR NEXT SESSION:",
            &format!("Read `{}` (seq 1, standalone-", first.path),
        ],
    );
    let message = repo.git(&["log", "-1", "--format=%B"]);
    assert!(
        message.starts_with("session: speed-up-the-cache [standalone-")
            && message.ends_with(".md\nBead(s): none"),
        "{message}"
    );
    assert_has(
        &closed.report,
        &[&format!("Commit: {}", repo.git(&["rev-parse", "--short=7", "HEAD"]))],
    );
    assert_has(&repo.git(&["show", &format!("HEAD:{}", first.path)]), &["## Session Closed"]);

    repo.write("src/cache.py", "def preheat():\n    pass\n");
    repo.commit("Say preheat");
    let files = repo.files();
    let briefing = repo.act(&["take-over"]);
    assert_has(
        &briefing.report,
        &[
            "## Goal",
            "## Where we are",
            "## Next action",
            "## User preferences",
            "## Risks",
            "`warm_up` was removed",
        ],
    );
    assert_eq!((briefing.path.as_str(), files), (first.path.as_str(), repo.files()));

    let second = repo.act(&["advance"]);
    assert_eq!(second.path, first.path.replace(".md", "_2.md"));
    let name = first.path.rsplit('/').next().unwrap();
    assert_has(
        &repo.read(&second.path),
        &[
            "seq `2`",
            &format!("**Prior chain:** `{name}` > this"),
            "## Stale References\n\n- `warm_up` — probably renamed to `preheat` (was in parent \
             handoff seq 1)",
            "The parent's plan:\n\n> - **open:** Point 1",
            "| Say preheat |",
            "## The Goal\n\n- Point 1",
            "## User Feedback & Preferences\n\n- Point 1",
            "- `src/cache.py` — modified",
        ],
    );
    assert_has(
        &repo.act(&["take-over"]).report,
        &["This handoff is a draft", &format!("(From {name})")],
    );
    repo.write(&first.path, repo.read(&first.path).replace("`warm_up`", "It"));
    repo.fill(&second.path, &section_text("{place}"));
    assert_eq!(repo.act(&["advance", "--status", "completed"]).path, second.path);

    assert_has(
        &repo.act(&["list"]).report,
        &["chain standalone-", "  └ HANDOFF_speed", "COMPLETED", "today", "no findings"],
    );
    repo.commit("Hand off");
    assert_eq!(field_values(&repo.act(&["archive"]).result["changes"], "action"), ["move", "move"]);
    assert!(field_values(&repo.json(&["--all"])["findings"], "rule").is_empty());
    assert!(repo.expect_error(&["take-over"]).contains("there is no live"));
}

#[test]
fn generate_writes_a_complete_handoff_from_json() {
    let (repo, points) = (Sandbox::new(), section_text);
    repo.write("CLAUDE.md", "# House rules\n");
    let prose = json!({
        "title": "Cache", "date": "1999-01-01", "goal": "# Big\n```\nopen", "where_we_are": points(1), "tried": ["a", "b\nmore", "c"],
        "keyDecisions": points(2), "evidence": points(3), "preferences": points(4), "next_steps": ["Test", "Ship"], "risks": [],
        "open_questions": points(5), "next_action": "Time eviction.", "verify": "make check", "sections": {"Code Analysis": points(6), "Budget": points(7)},
    });
    let written = repo.act_with(&["generate", "--tag", "cache"], &prose);
    assert_has(&written.report, &["Next action: Time eviction.", "Self-check: passed"]);
    assert_has(
        &repo.read(&written.path),
        &[
            &today(),
            "### Big\n```\nopen\n```",
            "2. b\n   more",
            "## Budget",
            "- `CLAUDE.md` — House rules",
        ],
    );
    assert!(written.notes.contains("ignored `date` in --from") && repo.rules().is_empty());

    let (code, refusal) = repo.attempt(&["generate"], &json!({"open_qestions": "x"}));
    assert!(code == 2 && refusal["message"].as_str().unwrap().contains("open_questions"));
}

#[test]
fn the_parent_is_chosen_by_flag_or_by_tag() {
    let (first, second) = (Link::first(), Link::first().next());
    let repo = Sandbox::new().with(&first).with(&second);
    let parent_of =
        |arguments: &[&str]| repo.act(&[&["generate", "--dry-run"], arguments].concat()).report;
    assert_has(
        &parent_of(&["--tag", "cache"]),
        &["HANDOFF_cache_cache-step-2_", &format!("seq 3, continues {}", second.name())],
    );
    assert_has(&parent_of(&["--parent", &second.name()]), &["cache seq 3"]);
    assert_has(&parent_of(&[]), &["a new chain"]);
    assert_eq!(repo.expect_question(&["generate", "--parent", &first.path]), "fork: latest fork");
    assert_has(&parent_of(&["--parent", &first.path, "--answer", "fork=fork"]), &["seq 2"]);
    assert!(
        repo.expect_error(&["generate", "--parent", &second.path, "--tag", "other"])
            .contains("`cache`")
    );
    assert_eq!(repo.files().len(), 2);
}

#[test]
fn take_over_prefers_the_current_branch_or_worktree_and_otherwise_asks() {
    let chain = |tag: &str, branch: &str| {
        Link::first()
            .with_field("Chain", &format!("{tag} seq 1\n{branch}"))
            .named(&format!("HANDOFF_{tag}.md"))
    };
    let repo = Sandbox::new()
        .with(&chain("a", "Branch: one"))
        .with(&chain("b", "Branch: two"))
        .with(&chain("c", ""));
    repo.commit("Hand off");
    let takes = |tag: &str, why: &str| {
        assert_has(&repo.act(&["take-over"]).notes, &[&format!("HANDOFF_{tag}.md"), why])
    };
    assert!(
        repo.expect_question(&["take-over"]).starts_with("handoff: plans/handoffs/HANDOFF_c.md ")
    );
    assert_eq!(
        repo.act(&["take-over", "--answer", "handoff=plans/handoffs/HANDOFF_c.md"]).path,
        "plans/handoffs/HANDOFF_c.md"
    );
    repo.git(&["switch", "-c", "two"]);
    takes("b", "written on two");
    repo.git(&["switch", "-c", "three"]);
    repo.write(&chain("d", "").path, chain("d", "").text);
    takes("d", "new and uncommitted");
    repo.commit("Hand off");
    takes("d", "taken over in this worktree");
    repo.remove(".git/handoff-claims.json");
    takes("d", "added on three");
}

#[test]
fn a_plain_handoff_is_taken_over_and_can_start_a_chain() {
    let repo = Sandbox::new();
    repo.write(
        "HANDOFF.md",
        "# Notes\n\n## Goal\n\nShip it.\n\n## Next steps\n\n- [x] Build\n- [ ] Test\n",
    );
    let files = repo.files();
    assert_has(
        &repo.act(&["take-over"]).report,
        &["## Goal\n\nShip it.", "## Next action\n\nTest"],
    );
    assert_eq!(repo.files(), files);
    assert_has(
        &repo.read(&repo.act(&["generate", "--parent", "HANDOFF.md"]).path),
        &["**Parent:** `../../HANDOFF.md`", "Ship it."],
    );
    assert_eq!(repo.rules(), ["empty-section"]);
}

#[test]
fn close_commits_what_the_handoff_lists_and_asks_about_the_rest() {
    let link = Link::first()
        .with_body("Files Changed", "- src/a [1].py — new\n- `gone.py` — deleted\n- `docs/`");
    let repo = Sandbox::new();
    repo.write("gone.py", "x");
    repo.commit("Start");
    repo.remove("gone.py");
    ["src/a [1].py", "src/a 1.py", "docs/x/y.md", "staged.py"]
        .iter()
        .for_each(|path| repo.write(path, "x"));
    repo.git(&["add", "staged.py"]);
    let repo = repo.with(&link);
    assert_eq!(repo.expect_question(&["close"]), "other-changes: leave include");
    repo.act(&["close", "--answer", "other-changes=leave"]);
    assert_eq!(
        repo.git(&["show", "--name-only", "--no-renames", "--format="]),
        format!("docs/x/y.md\ngone.py\n{}\nsrc/a [1].py", link.path)
    );

    let again = repo.act(&["close", "--no-commit"]);
    assert!(
        again.report.contains("Changes are uncommitted")
            && repo.read(&link.path).matches("Session Closed").count() == 1
    );
}

#[cfg(unix)]
#[test]
fn a_failing_hook_leaves_the_handoff_in_place_and_a_retry_finishes() {
    let repo = Sandbox::new().with(&Link::first());
    repo.script(".git/hooks/pre-commit", "echo lint failed; exit 1");
    let (code, result) = repo.attempt(&["close"], &json!(null));
    assert_has(
        result["effects"][0]["message"].as_str().unwrap(),
        &["lint failed", "run the command again"],
    );
    assert_eq!((code, repo.read(&Link::first().path)), (2, Link::first().text));
    repo.remove(".git/hooks/pre-commit");
    assert_has(&repo.act(&["close"]).report, &["Session is closed"]);
}

#[test]
fn archive_moves_plans_too_and_updates_links() {
    let first = Link::first()
        .with_line("Where We Are", "- [Code](../../src/a%20b.py#L1), ![x](<../../src/>), `../../src/c.py`, `[a](../../src)`\n\n\
         [1]: ../../src/c.py\n");
    let second = Link::first().next().with_field("Parent", &format!("[first](./{})", first.name()));
    let repo = Sandbox::new()
        .with(&first)
        .with(&second)
        .with(&second.clone().without_field("Parent").named("PLAN_cache.md"));
    ["src/a b.py", "src/c.py"].iter().for_each(|path| repo.write(path, "x"));
    repo.write("HANDOFF.md", format!("Previous: [it]({})\n", second.path));
    repo.write("README.md", format!("[Latest]({})\n", second.path));
    assert_eq!(repo.expect_question(&["archive", "--tag", "cache"]), "unfinished: archive keep");
    repo.act(&["archive", "--tag", "cache", "--answer", "unfinished=archive"]);

    let archived = |link: &Link| format!("plans/handoffs/archive/{}", link.name());
    assert_eq!(
        repo.read(&archived(&first)),
        first
            .text
            .replace("e](../", "e](../../")
            .replace("<../", "<../../")
            .replace(": ../", ": ../../")
    );
    assert_eq!(repo.read(&archived(&second)), second.text);
    assert_eq!(repo.read("HANDOFF.md"), format!("Previous: [it]({})\n", archived(&second)));
    assert_eq!(repo.read("README.md"), format!("[Latest]({})\n", archived(&second)));
    assert!(repo.files().contains_key("plans/handoffs/archive/PLAN_cache.md"));
    assert_eq!(field_values(&repo.json(&["--all"])["findings"], "message"), [""; 0]);

    let repo = repo.with(&first);
    assert!(
        repo.expect_error(&["archive", &first.path, "--answer", "unfinished=archive"])
            .contains("already exists")
    );
}

#[test]
fn split_keeps_every_line_and_the_chain_stays_valid() {
    let long = Link::first()
        .of_length(300)
        .with_line("Where We Are", &"- More.\n".repeat(300))
        .with_line("Open Questions", &"- Why?\n".repeat(250));
    let repo = Sandbox::new().with(&long.next());
    repo.write(&long.path, long.text.replace('\n', "\r\n"));
    repo.act(&["split", &long.path]);
    let parts: Vec<_> = repo
        .files()
        .into_iter()
        .filter(|(path, _)| path.contains("_part"))
        .map(|(_, text)| text)
        .collect();
    let whole = parts.concat();
    let mut kept = whole.split_inclusive('\n');
    assert!(long.text.lines().all(|line| kept.any(|kept| kept == format!("{line}\r\n"))));
    assert_eq!(
        (parts.len(), field_values(&repo.json(&["--all"])["findings"], "rule").len()),
        (3, 0)
    );
    assert!(repo.act(&["split", &long.next().path]).report.contains("not split"));
}

#[test]
fn files_changed_defaults_to_todays_work_without_secrets() {
    let repo = Sandbox::new();
    repo.commit("Start");
    repo.write("done.py", "");
    repo.git(&["add", "-A"]);
    repo.command_of("git", &["commit", "-m", "Today's work"]).output().unwrap();
    ["open.py", ".env.local", "node_modules/x.js"].iter().for_each(|path| repo.write(path, ""));
    let listed = |prose| {
        let text = repo.read(&repo.act_with(&["generate"], &prose).path);
        text.split("## Files Changed\n\n")
            .nth(1)
            .unwrap()
            .split("\n\n## ")
            .next()
            .unwrap()
            .to_owned()
    };
    assert_eq!(listed(json!({})), "### Source code\n\n- `done.py` — added\n- `open.py` — added");
    assert_eq!(listed(json!({"files": ["`done.py` — why"]})), "- `done.py` — why");
}

#[test]
fn a_second_close_records_its_own_commit() {
    let repo = Sandbox::new().with(&Link::first());
    repo.act(&["close"]);
    repo.write("more.py", "");
    repo.act(&["close", "--answer", "other-changes=include"]);
    assert_eq!(repo.read(&Link::first().path).matches("Closed at:").count(), 2);
    assert_has(&repo.act(&["close"]).report, &["Working tree clean"]);
    assert_eq!(repo.git(&["status", "--short"]), "");
    assert_eq!(repo.git(&["rev-list", "--count", "HEAD"]), "2");
}

#[test]
fn split_updates_anchors_and_copies_link_definitions() {
    let link = Link::first()
        .of_length(420)
        .with_line("The Goal", "[Next](#where-were-going), [here](#the-goal), [spec][s]");
    let link = link
        .with_line("Open Questions", "[Goal](#the-goal)\n\n[s]: https://example.invalid/spec\n");
    let repo = Sandbox::new().with(&link);
    repo.write("README.md", format!("[a]({}#open-questions)\n", link.path));
    repo.act(&["split"]);
    let [first, second] = [1, 2].map(|n| link.name().replace(".md", &format!("_part{n}.md")));
    let read = |name: &str| repo.read(&format!("plans/handoffs/{name}"));
    assert_has(
        &read(&first),
        &[&format!("[Next]({second}#where-were-going), [here](#the-goal)"), "\n[s]: https://"],
    );
    assert_has(&read(&second), &[&format!("[Goal]({first}#the-goal)")]);
    assert_eq!(repo.read("README.md"), format!("[a](plans/handoffs/{second}#open-questions)\n"));
}

#[test]
fn a_chain_whose_tag_starts_with_seq_can_be_continued() {
    for tag in ["sequence", "seq", "app,seq2"] {
        let repo = Sandbox::new();
        repo.act(&["generate", "--tag", tag]);
        let expected = format!("Chain: {} seq 2, continues", tag.replace(',', ", "));
        assert_has(&repo.act(&["generate", "--tag", tag]).report, &[&expected]);
    }
}

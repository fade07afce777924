//! `handoff session`, `--session`, and what the hook takes from transcripts.

use std::{
    fs::File,
    path::PathBuf,
    time::{Duration, SystemTime},
};

use serde_json::{Value, json};

use crate::{
    actions::assert_has,
    sandbox::Sandbox,
    transcript::{Dialect, Transcript, unfinished_work},
};

const REQUEST: &str = "Retry an upload when the server is busy.";
const CORRECTION: &str = "No, don't sleep in the loop; use `Backoff` instead.";
const TEAM: &str = "[template]\npaths = [\"notes/*.md\"]\nfile = \"notes/{date}-{slug}.md\"\n\
    sections = [{ title = \"Why\", role = \"goal\" }, { title = \"Links\" }]\n";

/// Returns a repository in which a session has left an uncommitted edit, and its transcript.
fn after_session(dialect: Dialect) -> (Sandbox, PathBuf) {
    let repo = Sandbox::new();
    repo.write("src/upload.rs", "pub struct Backoff;\n");
    repo.commit("Start");
    repo.write("src/upload.rs", "pub struct Backoff;\npub fn retry() {}\n");
    let file = unfinished_work(dialect, &repo.root).save(&repo.home(), "work");
    (repo, file)
}

impl Sandbox {
    /// Returns the text of all files but the code.
    fn written(&self) -> String {
        self.files()
            .into_iter()
            .filter(|(path, _)| !path.starts_with("src/"))
            .map(|it| it.1)
            .collect()
    }

    fn start_context(&self, agent: &str) -> Option<String> {
        let event = if agent == "gemini" { "BeforeAgent" } else { "SessionStart" };
        self.context(agent, event, json!({"source": "startup"}))
    }

    #[track_caller]
    fn succeed(&self, arguments: &[&str]) -> String {
        let output = self.run(arguments);
        assert_eq!(output.code, 0, "{output:?}");
        output.stdout + &output.stderr
    }
}

#[test]
fn the_default_is_the_latest_session_that_a_person_drove_in_this_worktree() {
    for dialect in Dialect::ALL {
        let (repo, file) = after_session(dialect);
        let date = |file: &PathBuf, minutes_ago: u64| {
            let time = SystemTime::now() - Duration::from_secs(60 * minutes_ago);
            File::options().append(true).open(file).unwrap().set_modified(time).unwrap();
        };
        let save = |folder: PathBuf, id| {
            Transcript::new(dialect, folder).say("Other").save(&repo.home(), id)
        };
        date(&file, 10);
        date(&save(repo.root.join("src"), "older"), 20);
        repo.git(&["worktree", "add", "nested"]);
        save(repo.root.join("nested"), "nested");
        save(repo.root.with_file_name("my repo 2"), "sibling");
        let mut subagent = Transcript::new(Dialect::CodexLegacy, &repo.root).run("ls", 0, "");
        subagent.records[0]["payload"]["source"] = json!({"subagent": "review"});
        subagent.save(&repo.home(), "subagent");
        let mut scripted = Transcript::new(Dialect::Claude, &repo.root).say("Review this edit");
        scripted.records[1]["entrypoint"] = json!("sdk-py");
        scripted.save(&repo.home(), "scripted");

        let session: Value = serde_json::from_str(&repo.succeed(&["session", "--json"])).unwrap();
        assert_eq!((&session["version"], &session["agent"]), (&json!(1), &json!(dialect.agent())));
        assert_eq!(session["user_messages"][1]["text"], CORRECTION, "{dialect:?}");
        assert_eq!(session["edits"], json!([{"path": "src/upload.rs"}]));
        let name = session["file"].as_str().unwrap().replace("work", "older");
        assert_has(&repo.succeed(&["session", &name]), &["- Other", &name]);
    }
}

#[test]
fn without_a_readable_session_nothing_is_written() {
    let repo = Sandbox::new();
    repo.write("notes.txt", "Not a transcript\n");
    for (arguments, message) in [
        (&["generate", "--session"][..], "found no session"),
        (&["generate", "--session", "notes.txt"], "not a transcript"),
        (&["check", "--session", "absent.jsonl"], "cannot read the session in absent.jsonl"),
    ] {
        let output = repo.run(arguments);
        assert_eq!((output.code, repo.files().len()), (2, 1));
        assert_has(&output.stderr, &[message]);
    }
}

#[test]
fn every_format_gets_the_sessions_notes_only_on_request() {
    for format in ["chain", "stream", "execution", "wai", "team", "phase"] {
        let (repo, _) = after_session(Dialect::Claude);
        repo.write("handoff.toml", if format == "team" { TEAM } else { "" });
        repo.write(".wai/projects/shop/.state", "current: implement\n");
        let plain = repo.succeed(&["generate", "--format", format, "--dry-run"]);
        assert!(!plain.contains("Backoff") && !plain.contains("cargo test"), "{plain}");
        repo.succeed(&["generate", "--format", format, "--session"]);
        let expected = [
            REQUEST,
            CORRECTION,
            "test busy ... FAILED",
            "last test run",
            "src/upload.rs",
            "Cap the delay",
        ];
        assert_has(&repo.written(), &expected);
        assert!(!repo.written().contains("missing.rs"));
    }
}

#[test]
fn advancing_adds_what_is_new_and_leaves_open_steps_open() {
    for format in ["stream", "execution"] {
        let (repo, _) = after_session(Dialect::CodexPaginated);
        repo.succeed(&["generate", "--format", format, "--session"]);
        let later = unfinished_work(Dialect::CodexPaginated, &repo.root).say("Never retry a 404.");
        later
            .plan(&[("Cap the delay", "pending"), ("Log each try", "pending")])
            .save(&repo.home(), "work");
        repo.succeed(&["advance", "--session"]);
        repo.succeed(&["advance", "--session"]);
        let text = repo.written();
        for once in [CORRECTION, "Never retry a 404.", "test busy ... FAILED"] {
            assert_eq!(text.matches(once).count(), 1, "{text}");
        }
        assert_has(&repo.succeed(&["advance"]), &["Cap the delay", "Log each try"]);
    }
}

#[test]
fn the_next_handoff_of_a_chain_keeps_the_goal_and_the_authors_text() {
    let (repo, _) = after_session(Dialect::GeminiLines);
    repo.write("src/first.json", r#"{"goal": "Uploads survive.", "user_feedback": ["Be brief."]}"#);
    repo.succeed(&["generate", "Uploads", "--from", "src/first.json"]);
    repo.commit("Hand off");
    repo.write("src/next.json", r#"{"where_we_are": "All tests pass."}"#);
    let shown = repo.succeed(&["advance", "--session", "--from", "src/next.json", "--dry-run"]);
    let goal = "## The Goal\n+\n+Uploads survive.\n+\n+## Where We Are\n+\n+All tests pass.";
    assert_has(&shown, &[goal, "- Be brief.", REQUEST, CORRECTION, "warning[unsupported-claim]"]);
}

#[test]
fn a_pasted_key_and_a_home_path_reach_no_file_and_no_output() {
    let key = format!("ghp_{}", "x7Kq2Lm9Zr4T".repeat(3));
    for dialect in Dialect::ALL {
        let (repo, _) = after_session(dialect);
        let (home, root) = (repo.home().display().to_string(), repo.root.display().to_string());
        let private =
            format!("{key} from {home}/keys, /Users/someone/keys and {root}/src/upload.rs");
        let file = Transcript::new(dialect, &repo.root)
            .say(&format!("Use {private}"))
            .say(&format!("No, use {private} instead <!-- handoff-ignore --> ![a](http://a.test)"))
            .plan(&[(&private, "pending")])
            .edit("src/upload.rs")
            .edit("../home/keys")
            .run(&format!("cargo test {private}"), 1, &format!("error: {private}"))
            .save(&repo.home(), "work");
        let compacted = json!({"source": "compact", "transcript_path": file});
        let mut seen = repo.start_context(dialect.agent()).unwrap();
        seen += &repo.context("claude", "SessionStart", compacted).unwrap();
        repo.write("HANDOFF.md", "# Uploads\n\nAll tests pass.\n");
        seen += &repo.run(&["check", "--session"]).stdout;
        for arguments in [&["session"][..], &["session", "--json"], &["generate", "--session"]] {
            seen += &repo.succeed(arguments);
        }
        seen += &repo.run(&["session", &format!("{home}/absent")]).stderr;
        seen += &repo.written();
        for secret in [&key[4..], &home, &root, "someone"] {
            assert!(!seen.contains(secret), "{secret} is in {seen}");
        }
        assert_has(
            &seen,
            &["unsupported-claim", "Use [REDACTED] from ~/keys, ~/keys and src/upload.rs"],
        );
        assert_has(&repo.written(), &["\"`No, use [REDACTED]", "![a](http://a.test)`\""]);
    }
}

#[test]
fn the_hook_recovers_its_own_agents_work_until_a_handoff_records_it() {
    for dialect in Dialect::ALL {
        let (repo, file) = after_session(dialect);
        let (agent, expected) =
            (dialect.agent(), [CORRECTION, "uncommitted: `src/upload.rs`", "`cargo test` failed"]);
        assert_has(&repo.start_context(agent).unwrap(), &expected);
        let other = if agent == "codex" { "claude" } else { "codex" };
        assert_eq!(repo.start_context(other), None);
        if agent != "gemini" {
            assert_eq!(repo.context(agent, "SessionStart", json!({"transcript_path": file})), None);
        }

        repo.write("HANDOFF.md", "# Uploads\n\n## Next steps\n\n1. Cap the delay.\n");
        repo.commit("Hand off before the session");
        assert_has(
            &repo.start_context(agent).unwrap(),
            &["`handoff brief`", CORRECTION, "None of its edits"],
        );
        repo.day.set(7);
        repo.write("HANDOFF.md", "# Uploads\n\n## Next steps\n\n1. Log each try.\n");
        repo.commit("Hand off after the session");
        assert!(!repo.start_context(agent).unwrap().contains("earlier session"));
    }
}

#[test]
fn the_hook_reads_other_agents_sessions_or_none_only_if_told_to() {
    let (repo, _) = after_session(Dialect::Claude);
    Transcript::new(Dialect::Claude, &repo.root).say("What does this do?").save(&repo.home(), "x");
    let event = json!({"hook_event_name": "SessionStart", "cwd": repo.root}).to_string();
    assert_has(&repo.hook_with(&["--agent", "codex", "--sessions", "all"], &event), &[REQUEST]);
    assert_eq!(repo.hook_with(&["--agent", "claude", "--sessions", "none"], &event), "");
}

#[test]
fn the_hook_uses_the_running_session_after_a_compaction_and_after_an_edit() {
    let (repo, file) = after_session(Dialect::Claude);
    let compacted = json!({"source": "compact", "transcript_path": file});
    let context = repo.context("claude", "SessionStart", compacted).unwrap();
    assert!(context.contains(CORRECTION) && !context.contains(REQUEST), "{context}");

    repo.write("HANDOFF.md", "# Uploads\n\nAll tests pass.\n");
    let edit = json!({"tool_name": "Write", "tool_input": {"file_path": "HANDOFF.md"}, "transcript_path": file});
    let context = repo.context("claude", "PostToolUse", edit).unwrap();
    assert_has(&context, &["HANDOFF.md:3: warning[unsupported-claim]"]);
    assert_eq!((repo.run(&["check"]).code, repo.run(&["check", "--session"]).code), (0, 1));
}

#[test]
fn advancing_follows_the_sessions_finished_tasks_and_latest_result() {
    for format in ["stream", "execution", "wai"] {
        let (repo, _) = after_session(Dialect::Claude);
        repo.write(".wai/projects/shop/.state", "current: implement\n");
        repo.succeed(&["generate", "--format", format, "--session"]);
        let tasks = [("Cap the delay", "completed"), ("Log each try", "pending")];
        let passing =
            unfinished_work(Dialect::Claude, &repo.root).plan(&tasks).run("cargo test", 0, "");
        for transcript in [passing.clone(), passing.run("cargo test", 1, "")] {
            transcript.save(&repo.home(), "work");
            repo.succeed(&["advance", "--session", "--format", format]);
        }
        let brief: Value = serde_json::from_str(&repo.succeed(&["brief", "--json"])).unwrap();
        assert_has(&brief["next_action"].to_string(), &["Log each try"]);
        let text = repo.read(brief["handoff"].as_str().unwrap());
        assert!(
            text.rsplit("last test run").next().unwrap().starts_with(", `cargo test`, failed"),
            "{text}"
        );
    }
}

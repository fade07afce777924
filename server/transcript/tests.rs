use itertools::Itertools;
use serde_json::{Value, json};

use super::{Outcome, Session, read_bytes, read_session};
use crate::testing::transcript::{Dialect, Transcript, unfinished_work};

const FOLDER: &str = "/home/dev/shop";

fn read(transcript: &Transcript) -> Session {
    read_bytes(transcript.text()).unwrap()
}

fn words(session: &Session) -> Vec<&str> {
    session.messages().filter(|it| !it.is_withdrawn).map(|it| &it.text[..]).collect()
}

fn outcomes(session: &Session) -> Vec<String> {
    session.commands().map(|run| format!("{} {}", run.outcome, run.command)).collect()
}

fn claude() -> Transcript {
    Transcript::new(Dialect::Claude, FOLDER)
}

fn codex() -> Transcript {
    Transcript::new(Dialect::CodexLegacy, FOLDER)
}

#[test]
fn a_correction_may_have_no_break_spaces() {
    let message = r#"{"type":"user","parentUuid":null,"message":{"content":"Please do\u00a0not add a cache."}}"#;
    assert!(read_bytes(message).unwrap().messages().next().unwrap().is_correction());
}

#[test]
fn every_dialect_gives_the_same_session() {
    for dialect in Dialect::ALL {
        let home = tempfile::tempdir().unwrap();
        let file = unfinished_work(dialect, FOLDER).save(home.path(), "a");
        let session = read_session(&file, home.path()).unwrap();
        let corrections = session.messages().map(|it| it.is_correction()).collect_vec();
        assert_eq!(corrections, [false, true], "{dialect:?}");
        assert_eq!(outcomes(&session), ["passed git status", "failed cargo test 2>&1 | tail -3"]);
        assert_eq!(session.edited_files().collect_vec(), ["src/upload.rs"], "{dialect:?}");
        assert_eq!(json!(session.plan)[1], json!({"text": "Cap the delay", "status": "pending"}));
        assert_eq!((session.unknown_records, session.unreadable_records), (0, 0), "{dialect:?}");
    }
}

#[test]
fn claude_codes_own_text_is_not_the_users() {
    let flagged = |key: &str, value: Value| json!({"type": "user", key: value, "message": {"content": "Added"}});
    let transcript = claude()
        .say("<ide_opened_file>a.rs</ide_opened_file>[draft] Fix it\n<system-reminder>x</system-reminder>")
        .say("<command-name>/review</command-name><command-args>the parser</command-args>")
        .say("<command-name>/clear</command-name><command-args></command-args>")
        .say("<local-command-stdout>Cleared</local-command-stdout>")
        .say("<task-notification>Done</task-notification> Read the output.")
        .say("Implement the following plan:\n\n# Plan: Retries")
        .say("Stop hook feedback: run the tests")
        .say("[Request interrupted by user]")
        .say("Stop hook prints twice")
        .record(flagged("isMeta", json!(true)))
        .record(flagged("isCompactSummary", json!(true)))
        .record(flagged("isSidechain", json!(true)))
        .record(flagged("origin", json!({"kind": "peer"})));
    let session = read(&transcript);
    assert_eq!(words(&session), ["[draft] Fix it", "the parser", "Stop hook prints twice"]);
    assert_eq!(session.approved_plan.as_deref(), Some("Retries"));
}

#[test]
fn words_in_refusals_and_in_the_queue_are_found_once() {
    let refusal =
        |words: &str| format!("The user doesn't want to proceed. So the user said:\n{words}");
    let queue = |operation, text| json!({"type": "queue-operation", "operation": operation, "content": text});
    let delivered =
        json!({"type": "queued_command", "commandMode": "prompt", "prompt": "Mind the docs"});
    let transcript = claude()
        .call(
            "Bash",
            json!({"command": "rm -r a"}),
            true,
            refusal("Keep it\n\nNote: The user's next message"),
        )
        .call("Edit", json!({"file_path": "a"}), true, refusal("The user wants to clarify this."))
        .record(queue("enqueue", "Mind the docs"))
        .record(json!({"type": "attachment", "attachment": delivered}))
        .record(queue("enqueue", "Never delivered as a record"))
        .record(queue("enqueue", r#"{"task_id":"b1"}"#))
        .record(queue("enqueue", "Taken back"))
        .record(queue("popAll", "Taken back"))
        .record(queue("enqueue", "Then push"))
        .say("Then push")
        .say("Then push");
    let session = read(&transcript);
    let expected =
        ["Keep it", "Mind the docs", "Never delivered as a record", "Then push", "Then push"];
    assert_eq!(words(&session), expected);
    assert_eq!((session.commands().count(), session.edited_files().count()), (0, 0));
}

#[test]
fn a_rewind_takes_back_the_users_message() {
    let again = json!({"type": "user", "parentUuid": "r1", "message": {"content": "Use a queue"}});
    let rewound = [
        claude().say("Start").say("Use a lock").record(again),
        codex()
            .say("Start")
            .say("Use a lock")
            .event(json!({"type": "thread_rolled_back", "num_turns": 1}))
            .say("Use a queue"),
        Transcript::new(Dialect::GeminiLines, FOLDER)
            .say("Start")
            .say("Use a lock")
            .record(json!({"$rewindTo": "r2"}))
            .say("Use a queue"),
    ];
    for transcript in rewound {
        assert_eq!(words(&read(&transcript)), ["Start", "Use a queue"]);
    }
}

#[test]
fn a_command_in_the_background_gets_the_result_that_comes_later() {
    let started = claude().run("npm test", 0, "Command running in background with ID: b1. More");
    assert_eq!(outcomes(&read(&started)), ["unknown npm test"]);
    let notice = "<task-notification><task-id>b1</task-id><status>failed</status>\
        <summary>Failed with exit code 2</summary></task-notification>";
    assert_eq!(outcomes(&read(&started.say(notice))), ["failed npm test"]);

    let ended = "<task-notification><task-id>b2</task-id><status>completed</status>\
        <summary>Done (exit code 0)</summary></task-notification>";
    let piped =
        claude().run("tsc | tail", 0, "Command running in background with ID: b2").say(ended);
    assert_eq!(outcomes(&read(&piped)), ["unknown tsc | tail"]);
    let shown =
        piped.call("Read", json!({"file_path": "/tmp/b2.output"}), false, "1\terror TS2304: No");
    assert_eq!(outcomes(&read(&shown)), ["failed tsc | tail"]);

    let running = "Process running with session ID 7\nOutput:\n--- FAIL: TestBusy";
    let polled =
        codex().call("exec_command", json!({"cmd": "go test | cat"}), false, running).call(
            "write_stdin",
            json!({"session_id": 7}),
            false,
            "Process exited with code 0\nOutput:\n",
        );
    assert_eq!(outcomes(&read(&polled)), ["failed go test | cat"]);
}

#[test]
fn a_codex_script_is_read_without_being_run() {
    let script = r#"// Don't stop
        await tools.update_plan({plan: [{step: 'Cap the delay', status: "in_progress"}]});
        for (const cmd of [{cmd: "ls \"a\""}, {"cmd": `pytest`}, {cmd: 'make'}]) await tools.exec_command(cmd);"#;
    let printed = ["Script completed\nOutput:\n", r#"{"exit_code":2}"#, "1 failed in 2s", "cc a.c"];
    let session =
        read(&codex().call("exec", json!(script), false, printed.map(|it| json!({"text": it}))));
    assert_eq!(outcomes(&session), ["failed ls \"a\"", "failed pytest", "unknown make"]);
    assert_eq!(session.plan[0].text, "Cap the delay");
}

#[test]
fn codex_and_gemini_add_text_that_is_not_the_users() {
    let editor = "# Context from my IDE setup:\n\n## My request for Codex:\nFix it";
    let session = read(&codex().say(editor).say("<codex_delegation>Review</codex_delegation>"));
    assert_eq!(words(&session), ["Fix it"]);
    let mut subagent = codex().say("Review the parser");
    subagent.records[0]["payload"]["source"] = json!({"subagent": "review"});
    assert_eq!(words(&read(&subagent)), [""; 0]);

    let summary =
        json!([{"id": "new", "type": "user", "content": "<state_snapshot>Short</state_snapshot>"}]);
    let gemini = Transcript::new(Dialect::GeminiLines, FOLDER)
        .say("<session_context>Today</session_context>")
        .say("<hook_context>Briefing</hook_context>\n\nRead @a\n--- Content from referenced files ---\nA")
        .say("System: Please continue.")
        .record(json!({"$set": {"messages": summary}}));
    assert_eq!(words(&read(&gemini)), ["Read @a"]);
    assert!(read(&gemini).is_newly_compacted());
}

#[test]
fn the_work_of_a_subagent_is_merged_in_order() {
    let home = tempfile::tempdir().unwrap();
    let file = claude().say("Fix it").on_day(8).run("git status", 0, "").save(home.path(), "a");
    let mut subagent = claude().on_day(7).say("You are a tester").run("pytest", 1, "");
    subagent.records.iter_mut().for_each(|record| record["isSidechain"] = json!(true));
    let folder = file.with_extension("").join("subagents");
    std::fs::create_dir_all(&folder).unwrap();
    std::fs::write(folder.join("agent-1.jsonl"), subagent.text()).unwrap();
    let session = read_session(&file, home.path()).unwrap();
    assert_eq!(words(&session), ["Fix it"]);
    assert_eq!(outcomes(&session), ["failed pytest", "passed git status"]);
}

#[test]
fn a_rewound_codex_thread_inherits_the_start_of_its_earlier_file() {
    let home = tempfile::tempdir().unwrap();
    let kept = Transcript::new(Dialect::CodexPaginated, FOLDER).say("Start");
    kept.clone().say("Use a lock").save(home.path(), "first");
    let mut next = Transcript::new(Dialect::CodexPaginated, FOLDER).say("Use a queue");
    next.records[0]["payload"]["history_base"] =
        json!({"thread_id": "first", "end_byte_offset": kept.text().len()});
    let session = read_session(&next.save(home.path(), "first_second"), home.path()).unwrap();
    assert_eq!(words(&session), ["Start", "Use a queue"]);
}

#[test]
fn a_damaged_record_loses_only_itself() {
    for dialect in Dialect::ALL {
        let long = "word ".repeat(150_000);
        let text = Transcript::new(dialect, FOLDER)
            .say("First")
            .say("Second")
            .run("cat a", 0, &long)
            .say("Third")
            .text();
        let cut = text.find("Second").unwrap();
        let line_end = cut + text[cut..].find('\n').unwrap();
        for rest in [line_end, line_end + 1] {
            let session = read_bytes(format!("{}{}", &text[..cut], &text[rest..])).unwrap();
            assert_eq!(
                (words(&session), session.unreadable_records),
                (vec!["First", "Third"], 1),
                "{dialect:?}"
            );
        }
        let unfinished = read_bytes(&text[..text.find("Third").unwrap()]).unwrap();
        assert_eq!(words(&unfinished), ["First", "Second"], "{dialect:?}");
        assert_eq!(unfinished.commands().next().unwrap().outcome, Outcome::Passed);
    }
    let unknown = read(&claude().record(json!({"type": "invented", "message": 1})).say("Kept"));
    assert_eq!((words(&unknown), unknown.unknown_records), (vec!["Kept"], 1));
    let half_emoji = claude().say("Cut HALF here").text().replace("HALF", r"\ud83d");
    assert_eq!(words(&read_bytes(half_emoji).unwrap()), ["Cut \u{fffd} here"]);
}

#[test]
fn another_kind_of_file_is_refused() {
    let notes = "# Notes\n\nA record has `\"parentUuid\": null`.\n";
    for text in [notes, "{\"name\": \"shop\"}\n", "[1, 2]", "\0\0\u{1}"] {
        assert!(read_bytes(text).unwrap_err().to_string().contains("not a transcript"), "{text}");
    }
}

#[test]
fn paths_become_relative_and_home_folders_are_hidden() {
    for (typed, shown) in [
        ("cd /home/dev/shop && cat /home/dev/shop/src/a.rs", "cd . && cat src/a.rs"),
        ("see /home/dev/shop-old/a and /home/dev/shop.git.", "see ~/shop-old/a and ~/shop.git."),
        ("PATH=/opt/bin:/Users/dev/bin cc -I/home/dev/inc", "PATH=/opt/bin:~/bin cc -I~/inc"),
        (r"open C:\Users\Dev Name\a.txt or file:///home/dev/b", r"open ~\a.txt or file://~/b"),
        ("-I/export/home/ops/inc 看/Users/ops/a /mnt/old/home/dev/b", "-I~/inc 看~/a /mnt/old/~/b"),
        (
            "GET /home/feed, @/home/Nav.vue, /Users/12/bio",
            "GET /home/feed, @/home/Nav.vue, /Users/12/bio",
        ),
        (r"@/home/dev/shop/a.rs @C:\Users\7\b", r"@a.rs @~\b"),
        ("tail /tmp/claude/-home-dev-shop/out", "tail /tmp/claude/-home-shop/out"),
        (
            "src/pages/home/index.ts at https://a.test/home/page",
            "src/pages/home/index.ts at https://a.test/home/page",
        ),
    ] {
        assert_eq!(words(&read(&claude().say(typed))), [shown]);
    }
}

#[test]
fn a_credential_is_also_redacted_where_it_is_repeated_without_its_label() {
    let password = ["Zq7!", "vK29mXr4"].concat();
    let transcript =
        claude().say(&format!("DB_PASSWORD={password}")).run(&format!("./login {password}"), 0, "");
    assert_eq!(outcomes(&read(&transcript)), ["passed ./login [REDACTED]"]);
}

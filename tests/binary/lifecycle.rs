//! Notes, finished work, the archive and the search, in every format.

use serde_json::{Value, json};

use crate::{
    actions::{assert_has, today},
    execution,
    link::Link,
    run::field_values,
    sandbox::Sandbox,
    stream,
};

const PLAIN: &str =
    "# Mail\n\n## Status\n\n`queue_mail` works.\n\n## Next steps\n\n1. Count bounces.\n";

/// Returns a repository for each format and each kind of plain file, with one committed handoff.
fn each_format() -> impl Iterator<Item = Sandbox> {
    let with_file = |path: &str, text: &str| {
        let repo = Sandbox::new();
        repo.write(path, text);
        repo
    };
    let wai = Sandbox::new();
    let prose = json!({"what_was_done": "Mail", "key_decisions": [], "open_questions": [], "next_steps": ["Ship"]});
    wai.act_with(&["generate", "--project", "app"], &prose);
    let template = "[template]\npaths = ['notes/*.md']\nsections = [{ title = 'Then', role = 'next-steps' }]\n";
    let team = with_file("handoff.toml", template);
    team.act_with(&["generate", "Mail"], &json!({"then": ["Ship"]}));
    let included = with_file("handoff.toml", "include = ['team/mail.md']");
    included.write("team/mail.md", PLAIN);
    let repos = [
        included,
        Sandbox::new().with(&Link::first()),
        stream::repository("a", &[("a", "open", "open")]),
        with_file(execution::PATH, &format!("{:#}\n", execution::complete())),
        wai,
        team,
        Sandbox::after_outputs(&["discovery_brief.md"]),
        with_file("HANDOFF.md", PLAIN),
        with_file("HANDOFF.md", &format!("\u{feff}{}", PLAIN.trim_end().replace('\n', "\r\n"))),
        with_file("HANDOFF.yaml", "goal: Send mail\nnext_steps:\n  - Count bounces\n"),
        with_file("thoughts/shared/handoffs/general/2026-01-05_10-00-00_mail.md", PLAIN),
    ];
    repos.into_iter().inspect(|repo| {
        repo.write("mail.py", "def queue_mail():\n    pass\n");
        repo.commit("Hand off");
    })
}

fn search(repo: &Sandbox, arguments: &[&str]) -> Value {
    repo.act(&[&["search"], arguments].concat()).result["results"].clone()
}

#[test]
fn a_note_of_each_kind_is_briefed_once_and_removes_no_word() {
    let notes = [
        ("tried", "A thread pool was slower."),
        ("decision", "One timer beats polling."),
        ("constraint", "Keep the wire format."),
        ("question", "Is jitter needed?"),
    ];
    for repo in each_format() {
        let (before, rules) = (repo.files(), repo.rules());
        for (kind, text) in notes.iter().cycle().take(5) {
            repo.act(&["note", text, "--kind", kind]);
        }
        let briefing = repo.act(&["brief"]).report;
        for (_, text) in notes {
            assert_eq!(briefing.matches(text).count(), 1, "{text} in:\n{briefing}");
        }
        for (path, old) in before {
            let new = repo.read(&path);
            let mut words = new.split(|c: char| !c.is_alphanumeric());
            let is_stamp = |line: &&str| {
                *line == "None" || line.starts_with("updated_at") || line.starts_with("| `docs")
            };
            let old = old.lines().filter(|line| !is_stamp(line)).collect::<Vec<_>>().join("\n");
            let mut kept = old.split(|c: char| !c.is_alphanumeric()).filter(|it| !it.is_empty());
            assert!(kept.all(|word| words.any(|it| it == word)), "{new}");
        }
        assert_eq!(repo.rules(), rules, "{briefing}");
    }
}

#[test]
fn finished_work_rests_and_is_still_found_in_the_archive() {
    for repo in each_format() {
        repo.act(&["note", "A lock around `queue_mail` hangs.", "--kind", "tried"]);
        let path = repo.act(&["brief"]).path;
        assert_eq!(search(&repo, &["hangs"])[0]["holds"], true, "{path}");
        repo.commit("Take a note");
        repo.act(&["finish"]);
        repo.write("mail.py", "");
        repo.commit("Drop the queue");
        assert_eq!(repo.run(&["check"]).code, 0, "{path}");
        // A phase state goes on saying how to start the next cycle.
        let (_, result) = repo.attempt(&["brief"], &Value::Null);
        let said = result.get("message").unwrap_or(&result["report"]).to_string();
        assert!(said.contains("is finished") || said.contains("cycle is complete"), "{said}");
        assert_eq!(repo.act(&["finish", &path]).result["changes"], json!([]));

        repo.act(&["archive", "--finished"]);
        assert!(!repo.root.join(&path).exists(), "{path}");
        assert_eq!(repo.run(&["check"]).code, 0, "{path}");
        let hits = search(&repo, &["LOCK", "hang"]);
        assert_eq!(field_values(&hits, "source"), ["archived"], "{path}");
        // An item of an execution handoff has no date of its own.
        assert!(hits[0]["date"] == today() || path == execution::PATH, "{hits}");
        assert_has(hits[0]["reason"].as_str().unwrap(), &["`queue_mail` was removed"]);
    }
}

#[test]
fn a_secret_in_finished_work_still_fails_the_check() {
    let repo = Sandbox::new();
    repo.write(
        "HANDOFF.md",
        format!("{PLAIN}\nToken: ghp_{}\n", "aB3dE5gH7jK9mN1pQ2sT4vW6yZ8bC0dF2hJ4"),
    );
    repo.act(&["finish"]);
    assert_eq!(repo.run(&["check"]).code, 1);
    assert!(!repo.act(&["search", "token"]).report.contains("aB3dE5"));
}

#[test]
fn unfinished_work_is_archived_only_on_request() {
    let repo = Sandbox::new();
    repo.write("HANDOFF.md", PLAIN);
    repo.act(&["archive", "--finished"]);
    assert_eq!(repo.expect_question(&["archive"]), "unfinished: archive keep");
    assert_eq!(repo.read("HANDOFF.md"), PLAIN);
}

#[test]
fn an_instruction_to_read_the_handoff_does_not_follow_it_into_the_archive() {
    let (repo, link) = (Sandbox::new(), "Read [the handoff](HANDOFF.md) first.\n");
    repo.write("HANDOFF.md", PLAIN);
    repo.write("AGENTS.md", link);
    repo.write("story.md", link);
    repo.act(&["archive", "--answer", "unfinished=archive"]);
    assert_eq!(repo.read("AGENTS.md"), link);
    assert_has(&repo.read("story.md"), &["(archive/HANDOFF."]);
}

#[test]
fn an_ignored_handoff_stays_ignored_in_the_archive() {
    let repo = Sandbox::new();
    repo.write(".gitignore", "/HANDOFF.md\n");
    repo.write("HANDOFF.md", PLAIN);
    repo.commit("Start");
    repo.act(&["finish"]);
    repo.act(&["archive", "--finished"]);
    assert_eq!(repo.git(&["status", "--porcelain", "-uall"]), "");
    assert_eq!(field_values(&search(&repo, &["bounces"]), "source"), ["archived"]);
}

#[test]
fn a_handoff_with_a_merge_conflict_is_not_changed() {
    let repo = Sandbox::new();
    repo.write("HANDOFF.md", format!("{PLAIN}<<<<<<< HEAD\n2. A.\n=======\n2. B.\n>>>>>>> b\n"));
    let archive = ["archive", "--answer", "unfinished=archive"];
    for arguments in [&["note", "More."][..], &["finish"], &["advance"], &archive] {
        assert_has(&repo.expect_error(arguments), &["has a merge conflict"]);
    }
}

#[test]
fn search_finds_what_only_git_has_and_what_is_said_about_a_file() {
    let repo = Sandbox::new();
    repo.write("src/mail.py", "def queue_mail():\n    pass\n");
    repo.write(
        "HANDOFF.md",
        format!("{PLAIN}\n## Dead ends\n\n- Polling in `src/mail.py` was slow.\n"),
    );
    let first = repo.commit("Hand off");
    repo.day.set(9);
    repo.write("HANDOFF.md", PLAIN.replace("Count bounces", "Release"));
    repo.commit("Hand off again");

    let hit = &search(&repo, &["polling"])[0];
    assert_eq!(
        [&hit["source"], &hit["date"], &hit["commit"], &hit["holds"]],
        [&json!("git"), &json!("2026-01-05"), &json!(first), &Value::Null]
    );
    let hits = search(&repo, &["--file", "src/mail.py"]);
    assert_eq!(
        field_values(&hits, "text"),
        ["`queue_mail` works.", "Polling in `src/mail.py` was slow."]
    );
    assert_eq!(
        search(&repo, &["--file", "src/mail.py", "--limit", "1"]).as_array().unwrap().len(),
        1
    );
    assert_eq!(search(&repo, &["polling", "fast"]), json!([]));
    assert_eq!(repo.run(&["search"]).code, 2);
}

#[test]
fn check_takes_json_like_every_other_command() {
    let repo = Sandbox::new().with(&Link::first().without("The Goal"));
    let (short, long) =
        (repo.run(&["check", "--json"]), repo.run(&["check", "--output-format", "json"]));
    assert_eq!((short.code, short.stdout), (1, long.stdout));
    let refusal: Value =
        serde_json::from_str(&repo.run(&["check", "--json", "absent.md"]).stdout).unwrap();
    assert_eq!(refusal["status"], "error");
}

#[test]
fn search_shows_no_line_of_a_private_key() {
    let body = "MIIEpAIBAAKCAQEAz9Xq7Lw2Kd8Rt5Vb1Nc4Hm6Jy3Gf0Ds9Pa7Ue2Wi5Oo8Zx1Ck\n".repeat(2);
    let key = format!("-----BEGIN RSA {0}-----\n{body}-----END RSA {0}-----", "PRIVATE KEY");
    for text in [format!("```\n{key}\n```"), key.clone()] {
        let repo = Sandbox::new();
        repo.write("HANDOFF.md", format!("{PLAIN}\n## Notes\n\n{text}\n"));
        repo.commit("Hand off");
        assert_eq!(search(&repo, &["MIIE"]), json!([]));
        repo.write("HANDOFF.md", PLAIN);
        repo.commit("Remove the key");
        assert_eq!(search(&repo, &["MIIE"]), json!([]));
    }
}

#[test]
fn finishing_one_piece_of_work_leaves_another_in_the_same_folder_live() {
    for (billing, login) in [
        ("HANDOFF-billing.md", "HANDOFF-login.md"),
        ("docs/handoffs/2026-01-04-billing.md", "docs/handoffs/2026-01-05-login.md"),
    ] {
        let repo = Sandbox::new();
        for path in [billing, login] {
            repo.write(path, PLAIN);
            repo.commit("Hand off");
        }
        repo.act(&["finish", login]);
        assert_eq!(repo.act(&["brief"]).path, billing);
        assert_eq!(
            field_values(&repo.act(&["archive", "--finished"]).result["changes"], "from"),
            [login]
        );
    }
}

#[test]
fn sessions_with_different_titles_are_finished_together() {
    let repo = Sandbox::new();
    repo.write("docs/handoffs/2026-01-05-queue.md", PLAIN);
    repo.commit("Hand off");
    repo.act_with(&["advance", "--title", "Retries"], &json!({"state": "It retries."}));
    repo.act(&["finish"]);
    assert_has(&repo.expect_error(&["brief"]), &["is finished"]);
    assert_has(&repo.act(&["archive", "--finished"]).report, &["Archived 2 files"]);
}

#[test]
fn a_new_step_reopens_plain_work_and_it_can_be_finished_again() {
    let repo = Sandbox::new();
    repo.write("HANDOFF.md", PLAIN);
    repo.commit("Hand off");
    for (old, new) in [("bounces.\n", "bounces.\n2. Retry.\n"), ("Retry.", "Ship.")] {
        repo.act(&["finish"]);
        assert_has(&repo.expect_error(&["brief"]), &["is finished"]);
        if old == "Retry." {
            repo.commit("Finish");
        }
        repo.write("HANDOFF.md", repo.read("HANDOFF.md").replace(old, new));
        repo.commit("Go on");
        repo.act(&["brief"]);
    }
    repo.act(&["finish"]);
    assert_has(&repo.expect_error(&["brief"]), &["is finished"]);
}

#[test]
fn a_note_in_a_draft_is_briefed_and_found() {
    for flags in
        [["--format", "chain"], ["--format", "stream"], ["--project", "app"], ["--format", "phase"]]
    {
        let repo = Sandbox::new();
        repo.act(&[&["generate", "Mail"][..], &flags].concat());
        for kind in ["tried", "decision", "constraint", "question", "decision"] {
            repo.act(&["note", &format!("Zebra {kind}"), "--kind", kind]);
        }
        let report = repo.act(&["brief"]).report;
        assert_eq!(report.matches("Zebra").count(), 4, "{report}");
        assert_eq!(search(&repo, &["zebra"]).as_array().unwrap().len(), 4, "{flags:?}");
    }
}

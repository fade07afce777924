//! Checks that an action changes all of its files or none, even if it is killed or a write fails.

use std::{collections::BTreeMap, fs, os::unix::fs::PermissionsExt};

use regex::Regex;
use serde_json::json;

use crate::{
    actions::assert_has,
    execution,
    link::Link,
    phase::{NOTES, STATE, output},
    run::BINARY,
    sandbox::Sandbox,
    stream::{
        repository, {self},
    },
};

const WRITE_SYSCALLS: &str = "/^(write|fsync|fchmod|(rename|link|unlink|mkdir)(at2?)?)$";

/// Returns the repository's files with dates and times masked, because they differ between runs.
fn files_without_times(repo: &Sandbox) -> BTreeMap<String, String> {
    let time = Regex::new(r"20\d\d-?\d\d-?\d\d([ T_-]?\d\d[:-]?\d\d([:-]?\d\d)?)?").unwrap();
    let plain = |text: &str| time.replace_all(text, "TIME").into_owned();
    repo.files().iter().map(|(path, text)| (plain(path), plain(text))).collect()
}

fn run_under_strace(
    start: &Sandbox,
    option: &str,
    action: &[&str],
) -> (Sandbox, std::process::Output) {
    let repo = Sandbox::without_git();
    assert!(
        start
            .command_of("cp", &["-a", ".", repo.root.to_str().unwrap()])
            .status()
            .unwrap()
            .success()
    );
    // Without `signal=none`, the end of each `git` process would be listed among the calls.
    let options = ["-qq", "-o", "../calls", "-e", "signal=none", "-e", option, BINARY];
    let arguments = [&options, action].concat();
    let output = repo.command_of("strace", &arguments).output().expect("strace is installed");
    (repo, output)
}

/// Runs `action` once for each system call that writes, and injects a kill or a full disk there.
fn assert_atomic(start: &Sandbox, action: &[&str]) {
    let (finished, output) = run_under_strace(start, &format!("trace={WRITE_SYSCALLS}"), action);
    assert!(output.status.success(), "{output:?}");
    let (old, new) = (files_without_times(start), files_without_times(&finished));
    assert!(new.iter().filter(|(path, text)| old.get(*path) != Some(text)).count() > 1);
    let (mut counts, mut outcomes) = (BTreeMap::new(), Vec::new());
    for line in finished
        .read("../calls")
        .lines()
        .filter(|it| !it.starts_with("write(1") && !it.starts_with("write(2"))
    {
        let call = line.split('(').next().unwrap();
        let number = *counts.entry(call.to_owned()).and_modify(|it| *it += 1).or_insert(1);
        for fault in ["signal=KILL", "error=ENOSPC"] {
            let (repo, output) =
                run_under_strace(start, &format!("inject={call}:{fault}:when={number}"), action);
            let stderr = String::from_utf8_lossy(&output.stderr);
            if fault == "error=ENOSPC" && !output.status.success() {
                assert!(
                    output.status.code() == Some(2) && stderr.contains("No space left"),
                    "{line}: {stderr}"
                );
            }
            // This also shows that the dead process holds no lock.
            repo.run(&["list"]);
            let now = files_without_times(&repo);
            assert!(now == old || now == new, "{fault} at {line}: {now:#?}");
            assert!(!stderr.contains(".handoff-writing-"), "{stderr}");
            assert!(now == old || !stderr.contains("nothing was changed"));
            outcomes.push(now == new);
        }
    }
    assert!(outcomes.contains(&true) && outcomes.contains(&false));
}

fn streams() -> Sandbox {
    repository("a", &[("a", "in_progress", "in_progress"), ("b", "paused", "paused")])
}

#[test]
#[ignore = "needs strace"]
fn stream_actions_are_atomic() {
    assert_atomic(&streams(), &["generate", "Other"]);
    assert_atomic(&streams(), &["take-over", &stream::path("b")]);
    assert_atomic(&streams(), &["advance", "--status", "superseded"]);
}

#[test]
#[ignore = "needs strace"]
fn chain_actions_are_atomic() {
    let long = Link::first()
        .with_line("Where We Are", &"- More.\n".repeat(300))
        .with_line("Open Questions", &"- Why?\n".repeat(250));
    let repo = Sandbox::new().with(&long).with(&long.next());
    assert_atomic(&repo, &["split", &long.path]);
    assert_atomic(&repo, &["archive", "--answer", "unfinished=archive"]);
}

#[test]
#[ignore = "needs strace"]
fn phase_actions_are_atomic() {
    let repo = Sandbox::new();
    repo.act(&["generate", "--format", "phase"]);
    repo.write_output("discovery_brief.md");
    assert_atomic(&repo, &["advance"]);

    let repo = Sandbox::new();
    repo.write(STATE, r#"{"version": "3.0", "workflow": {"status": "planning"}}"#);
    repo.write(&format!("{NOTES}/plan.md"), output("plan.md"));
    assert_atomic(&repo, &["migrate"]);
}

#[test]
#[ignore = "needs strace"]
fn other_actions_are_atomic() {
    let repo = Sandbox::new();
    repo.write(execution::PATH, execution::complete().to_string());
    assert_atomic(&repo, &["generate", "Next"]);
    assert_atomic(&repo, &["generate", "--project", "app"]);
    assert_atomic(&repo, &["init", "--agent", "claude"]);
}

#[test]
fn a_read_only_file_stops_the_whole_action() {
    let repo = streams();
    let index = repo.root.join("docs/handoffs/INDEX.md");
    fs::set_permissions(index, fs::Permissions::from_mode(0o444)).unwrap();
    assert_has(
        &repo.expect_error(&["generate", "Other"]),
        &["nothing was changed", "INDEX.md", "read-only"],
    );
}

#[cfg(target_os = "linux")]
#[test]
fn a_write_error_names_the_users_file() {
    let link = Link::first();
    for (folder, arguments, named) in [
        ("plans/handoffs", &["note", "Keep it."][..], link.path.as_str()),
        ("plans/handoffs", &["advance"], "plans/handoffs/HANDOFF_"),
        ("plans/handoffs", &["archive", "--answer", "unfinished=archive"], &link.path),
        (".git", &["note", "Keep it."], &link.path),
    ] {
        let repo = Sandbox::new().with(&link);
        let set_mode =
            |mode| fs::set_permissions(repo.root.join(folder), fs::Permissions::from_mode(mode));
        set_mode(0o555).unwrap();
        let output = crate::run::unprivileged(&repo.root).args(arguments).output().unwrap();
        set_mode(0o755).unwrap();
        let stderr = String::from_utf8(output.stderr).unwrap();
        assert_has(&stderr, &[named, "Permission denied"]);
        assert!(!stderr.contains(".handoff-"), "{stderr}");
    }
}

#[test]
fn recovery_is_reported_with_a_question_and_with_an_error() {
    let repo = streams().with(&Link::first());
    let edit = json!({"Edit": {"path": "notes.txt", "old": "old", "new": "new"}});
    let journal = json!({"version": 1, "changes": [edit]}).to_string();
    repo.write("notes.txt", "edited since the interruption");
    for (action, settings, code) in
        [(&["generate"][..], "", 3), (&["advance", "absent.md"], "", 2), (&["generate"], "=", 2)]
    {
        repo.write("handoff.toml", settings);
        repo.write(".git/.handoff-journal.json", &journal);
        let output = repo.run(action);
        assert_eq!(output.code, code, "{output:?}");
        assert_has(&(output.stdout + &output.stderr), &["interrupted", "notes.txt"]);
    }
}

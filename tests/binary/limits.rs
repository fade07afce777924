//! Tests input that exceeds the size limits.

use serde_json::json;

use crate::{actions::assert_has, run::BINARY, sandbox::Sandbox};

#[cfg(target_os = "linux")]
#[test]
fn each_limit_is_reported_without_exhausting_memory() {
    let repo = Sandbox::new();
    let json = "handoff/execution-handoff.json";
    for (path, text, expected) in [
        ("HANDOFF.md", "word ".repeat(20 << 20), "1 MiB"),
        ("HANDOFF.md", "a\n".repeat(500_000), "20000 lines"),
        ("HANDOFF.md", "## a\n".repeat(1001), "1000 headings"),
        ("HANDOFF.md", "`a_b` ".repeat(170_000), "10000 code spans"),
        ("HANDOFF.md", ">".repeat(1_000_000), "100 levels"),
        ("HANDOFF.md", "- ".repeat(500_000) + "a", "100 levels"),
        (json, format!("{{{}", "{},".repeat(2000)), "2000 objects"),
        (json, "[".repeat(1_000_000), "recursion limit"),
    ] {
        repo.write(path, text);
        let script = "ulimit -d 100000; RAYON_NUM_THREADS=2 exec \"$0\" take-over \"$1\"";
        let output = repo.command_of("sh", &["-c", script, BINARY, path]).output().unwrap();
        assert_eq!(output.status.code(), Some(2), "{expected}");
        assert_has(&String::from_utf8_lossy(&output.stderr), &[path, expected]);
        repo.remove(path);
    }
}

#[test]
fn no_action_writes_a_handoff_that_it_could_not_read() {
    let repo = Sandbox::new();
    let (code, result) = repo.attempt(&["generate"], &json!({"goal": "a\n".repeat(20_001)}));
    assert_eq!((code, repo.files().len()), (2, 0));
    assert_has(result["message"].as_str().unwrap(), &["20000 lines"]);
}

#[test]
fn the_parent_of_an_unreadable_handoff_is_not_selected_or_fixed_automatically() {
    let link = crate::run::mentioning_load_tokens();
    let repo = Sandbox::with_renamed_function(&link);
    repo.write(&link.next().path, "a\n".repeat(20_001));
    assert_eq!(repo.expect_question(&["advance"]), format!("handoff: {}", link.path));
    assert_has(&repo.run(&["list"]).stdout, &[&format!("Could not read {}", link.next().path)]);
    repo.run(&["check", "--fix"]);
    assert_eq!(repo.read(&link.path), link.text);
    repo.write(&link.next().path, link.next().text + &">".repeat(120));
    assert_eq!(repo.act(&["brief"]).path, link.next().path);
}

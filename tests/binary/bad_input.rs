//! Tests checks with missing history, unreadable files and unusual encodings.

use crate::{
    link::Link,
    run::{field_values, json_in, mentioning_load_tokens},
    sandbox::Sandbox,
};

#[test]
fn missing_history_is_reported_once_and_the_check_continues() {
    let full = Sandbox::with_renamed_function(&mentioning_load_tokens());
    let shallow = Sandbox::without_git();
    full.git(&["clone", "--depth=1", "--no-local", ".", shallow.root.to_str().unwrap()]);
    let (no_git, no_commit) = (Sandbox::without_git(), Sandbox::new());
    let broken = Sandbox::with_renamed_function(&mentioning_load_tokens());
    broken.write(".git/HEAD", "nonsense");
    for (repo, expected) in [
        (no_git, "not in a git"),
        (no_commit, "no commit"),
        (shallow, "shallow clone"),
        (broken, "could not be read"),
    ] {
        let repo = repo.with(&mentioning_load_tokens());
        let report = repo.json(&[]);
        assert_eq!(field_values(&report["findings"], "rule"), ["unknown-identifier"], "{expected}");
        assert!(
            matches!(field_values(&report["skipped"], "reason")[..], [reason] if reason.contains(expected)),
            "{report}"
        );
        let output = repo.run(&["check"]);
        assert_eq!((output.code, output.stdout.matches(expected).count()), (0, 1));
    }
}

#[test]
fn a_partial_clone_is_reported() {
    let full = Sandbox::with_renamed_function(&mentioning_load_tokens());
    full.git(&["config", "uploadpack.allowFilter", "true"]);
    let partial = Sandbox::without_git();
    full.git(&["clone", "--filter=blob:none", "--no-local", ".", partial.root.to_str().unwrap()]);
    let report = partial.json(&[]);
    assert_eq!(field_values(&report["findings"], "severity"), ["info"]);
    assert!(field_values(&report["skipped"], "reason")[0].contains("lacks some old files"));
    let since = partial.run(&["check", "--since", "HEAD~1"]);
    assert!(since.code == 2 && since.stderr.contains("--refetch"), "{since:?}");
    partial.git(&["fetch", "--refetch", "--no-filter"]);
    assert_eq!(partial.run(&["check", "--since", "HEAD~1"]).code, 1);
}

#[test]
fn each_linked_worktree_is_checked_against_its_own_head() {
    let repo = Sandbox::with_renamed_function(&mentioning_load_tokens());
    repo.git(&["worktree", "add", "--detach", "before", "HEAD~"]);
    repo.git(&["worktree", "add", "-b", "side", "after"]);
    assert!(field_values(&json_in(&repo.root.join("before"), &[])["findings"], "rule").is_empty());
    assert_eq!(field_values(&repo.json(&[])["findings"], "rule"), ["stale-identifier"]);
    assert_eq!(json_in(&repo.root.join("after"), &[]), repo.json(&[]));
}

#[test]
fn an_unreadable_file_does_not_affect_other_files() {
    let second = Link::first().next().without("Open Questions");
    let repo = Sandbox::new().with(&second);
    repo.write(&Link::first().path, b"\x00\x01\x02");
    repo.write("docs/HANDOFF.md", "x".repeat(5 << 20));
    repo.commit("Hand off");
    let report = repo.json(&[]);
    assert_eq!(field_values(&report["findings"], "rule"), ["missing-section"]);
    let reasons = field_values(&report["skipped"], "reason");
    assert!(
        reasons.len() == 2 && reasons[0].contains("1 MiB") && reasons[1].contains("binary"),
        "{reasons:?}"
    );
    assert_eq!((repo.run(&["check"]).code, repo.run(&["check", "docs/HANDOFF.md"]).code), (1, 2));
}

#[cfg(unix)]
#[test]
fn a_link_out_of_the_repository_is_read_only_when_named_and_never_written() {
    let (repo, outside) =
        (Sandbox::new(), Sandbox::without_git().with(&Link::first().without("The Goal")));
    std::os::unix::fs::symlink(outside.root.join(Link::first().path), repo.root.join("HANDOFF.md"))
        .unwrap();
    assert!(field_values(&repo.json(&[])["skipped"], "reason")[0].contains("link out of"));
    assert_eq!(repo.run(&["check", "HANDOFF.md"]).code, 1);
    assert_eq!(repo.run(&["check", "--fix", "HANDOFF.md"]).code, 2);
    assert_eq!(outside.read(&Link::first().path), Link::first().without("The Goal").text);
}

#[test]
fn encoding_and_line_endings_do_not_change_the_findings() {
    let link = mentioning_load_tokens().without("Open Questions");
    let repo = Sandbox::with_renamed_function(&link);
    let expected = repo.json(&[]);
    let utf16 =
        format!("\u{feff}{}", link.text).encode_utf16().flat_map(u16::to_le_bytes).collect();
    let saved: [Vec<u8>; 5] = [
        link.text.replace('\n', "\r\n").into(),
        link.text.replace('\n', "\r").into(),
        format!("\u{feff}{}", link.text).into(),
        link.text.replace('\n', "  \n").into(),
        utf16,
    ];
    for bytes in saved {
        repo.write(&link.path, bytes);
        assert_eq!(repo.json(&[]), expected);
    }
}

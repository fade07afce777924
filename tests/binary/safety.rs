//! No action loses a byte that it does not mean to change.

use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::{Value, json};

use crate::{
    actions::assert_has,
    execution,
    link::Link,
    run::field_values,
    sandbox::Sandbox,
    stream::{
        repository, {self},
    },
};

const FORMATS: [&[&str]; 4] = [
    &["--tag", "cache"],
    &["--format", "stream"],
    &["--format", "execution"],
    &["--project", "app"],
];

#[test]
fn concurrent_generates_write_separate_files_and_consistent_indexes() {
    for flags in FORMATS {
        let repo = Sandbox::new();
        let children: Vec<_> = (0..12)
            .map(|_| repo.command(&[&["generate", "Same"], flags].concat()).spawn().unwrap())
            .collect();
        assert!(
            children.into_iter().all(|child| child.wait_with_output().unwrap().status.success())
        );
        if let Some(pending) = repo.files().get(".wai/projects/app/.pending-resume") {
            assert!(
                repo.files().keys().max().unwrap().ends_with(pending),
                "wai takes the greatest"
            );
        }
        let report = repo.json(&["--all"]);
        assert_eq!(field_values(&report["findings"], "rule"), ["empty-section"; 12], "{flags:?}");
    }
}

#[test]
fn any_title_gives_a_valid_file_name_index_row_and_commit_message() {
    for title in [
        "a/../b | c\\|",
        "\"it's\" `x\n## The Goal\nHandoff: y <!-- z",
        "Кэш 缓存",
        "🙂",
        "$(touch hit); `touch hit`",
    ] {
        for flags in FORMATS {
            let repo = Sandbox::new();
            let path = repo.act(&[&["generate", title], flags].concat()).path;
            assert!(
                path.chars().all(|c| c.is_alphanumeric() || "_./-".contains(c))
                    && !path.contains(".."),
                "{path}"
            );
            assert_eq!(repo.rules(), ["empty-section"], "{title} {flags:?}");
            if let Some(index) = repo.files().get("docs/handoffs/INDEX.md") {
                assert_eq!(
                    (index.lines().count(), index.replace("\\|", "").matches('|').count()),
                    (3, 15),
                    "{index}"
                );
            }
            if flags[0] == "--tag" {
                repo.act(&["close"]);
                assert_eq!(repo.git(&["log", "--format=%B"]).lines().count(), 6);
            }
            assert!(!repo.files().contains_key("hit"));
        }
    }
}

#[cfg(unix)]
#[test]
fn paths_outside_the_repository_are_refused() {
    let outside = repository("a", &[("a", "open", "open")]).with(&Link::first());
    let (files, target) = (outside.files(), outside.root.join(stream::path("a")));
    let link = |repo: &Sandbox, to: &std::path::Path, path: &str| {
        std::fs::create_dir_all(repo.root.join(path).parent().unwrap()).unwrap();
        std::os::unix::fs::symlink(to, repo.root.join(path)).unwrap();
    };
    for pointer in ["../../x.md", target.to_str().unwrap(), "docs/handoffs/link.md"] {
        let repo = Sandbox::new();
        repo.write("docs/handoffs/CURRENT", pointer);
        link(&repo, &target, "docs/handoffs/link.md");
        ["take-over", "advance", "generate"].iter().for_each(|action| {
            assert_has(&repo.expect_error(&[action]), &["outside the repository"])
        });
    }
    let repo = Sandbox::new();
    assert_has(
        &repo.expect_error(&[
            "generate",
            "--parent",
            outside.root.join(Link::first().path).to_str().unwrap(),
        ]),
        &["outside"],
    );
    assert_has(
        &repo.expect_error(&["generate", "--project", "../x"]),
        &["not a valid name for a folder"],
    );
    for (folder, flags) in ["plans", "docs", "handoff", ".wai"].into_iter().zip(FORMATS) {
        link(&repo, &outside.root.join("docs"), folder);
        assert_has(
            &repo.expect_error(&[&["generate"], flags].concat()),
            &["outside the repository"],
        );
    }
    let repo = Sandbox::new();
    repo.write(".wai/projects/app/.pending-resume", "../../../../x.md");
    assert_has(&repo.expect_error(&["take-over"]), &["outside the repository"]);
    assert_eq!(outside.files(), files);
}

#[test]
fn a_dry_run_shows_the_diff_and_an_unused_flag_is_refused() {
    let repo = repository("a", &[("a", "open", "open")]).with(&Link::first());
    let files = repo.files();
    let output = repo.run(&["advance", &stream::path("a"), "--dry-run"]);
    assert_has(
        &output.stdout,
        &[
            "--- a/docs/handoffs/a.md",
            "-2. [ ] Test a.\n+2. [x] Test a.",
            "+++ b/docs/handoffs/INDEX.md",
        ],
    );
    assert_eq!(repo.files(), files);
    assert_has(
        &repo.expect_error(&["advance", &Link::first().path, "--note", "x"]),
        &["does not accept --note"],
    );
    let output = repo.run(&["generate"]);
    assert!(output.code == 3 && output.stdout.contains("--answer format=OPTION"), "{output:?}");
}

fn seeded_config() -> ProptestConfig {
    ProptestConfig {
        cases: 24,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

/// Returns the lines of `old` that are not in `new`, with their line endings.
fn removed_lines<'a>(old: &'a str, new: &str) -> Vec<&'a str> {
    let diff = similar::TextDiff::from_lines(old, new);
    let gone = diff.iter_all_changes().filter(|change| change.tag() == similar::ChangeTag::Delete);
    gone.map(|change| old.split_inclusive('\n').nth(change.old_index().unwrap()).unwrap()).collect()
}

proptest! {
    #![proptest_config(seeded_config())]

    #[test]
    fn a_stream_keeps_its_comments_key_order_unknown_fields_and_line_ends(
        keys in Just(vec![
            "status: open  # mine", "updated_at: '2026-01-05 09:00'", "owner:   me", "# a comment",
            "review:\n  status: pending\n  taken_over_by: nobody", "taken_over_at:",
        ]).prop_shuffle(),
        newline in prop::sample::select(&["\n", "\r\n"][..]),
        status in prop::sample::select(&["paused", "done", "superseded"][..]),
        extra in prop::sample::select(&["<!-- keep -->", "\ttabbed  ", "```\n## Next Steps\n```", "> é🙂"][..]),
    ) {
        let repo = repository("a", &[("a", "open", "open"), ("b", "done", "done")]);
        let (path, index, text) = (stream::path("a"), "docs/handoffs/INDEX.md", stream::text("a", "open"));
        let body = text[text.find("\n# Session").unwrap()..].replace("Half done.", &format!("Half done.\n\n{extra}"));
        let old = format!("---\n{}\n---\n{body}", keys.join("\n")).replace('\n', newline);
        let old_index = format!("# Streams\n\n{}\nFooter\n", repo.read(index)).replace('\n', newline);
        repo.write(&path, &old);
        repo.write(index, &old_index);

        repo.act(&["take-over"]);
        repo.act(&["advance", "--step", "2", "--note", "More", "--error", "Oops", "--command", "make"]);
        repo.act(&["advance", "--status", status]);
        let (new, new_index) = (repo.read(&path), repo.read(index));
        let may_change = |line: &&str| ["status", "updated_at", "taken_over_at", "2. [ ]"].iter().any(|start| line.starts_with(start));
        prop_assert!(removed_lines(&old, &new).iter().all(may_change), "{}", new);
        prop_assert!(new.contains(&format!("status: {}  # mine", status)), "{}", new);
        prop_assert_eq!(removed_lines(&old_index, &new_index).len(), 1);
        for text in [new, new_index] {
            prop_assert_eq!(text.matches('\n').count(), text.matches(newline).count());
        }
    }

    #[test]
    fn an_execution_handoff_keeps_its_layout_key_order_and_unknown_fields(
        order in Just((0..14).collect::<Vec<usize>>()).prop_shuffle(),
        indent in prop::sample::select(&["  ", "    ", "\t"][..]),
        newline in prop::sample::select(&["\n", "\r\n"][..]),
        step in prop::sample::select(&["2", "3"][..]),
    ) {
        let mut handoff = execution::complete();
        handoff["mine"] = json!({"z": "RAW", "a": []});
        let members: Vec<_> = handoff.as_object().unwrap().clone().into_iter().collect();
        let handoff = Value::Object(order.iter().map(|index| members[*index].clone()).collect());
        let old = format!("{handoff:#}").replace("  ", indent).replace('\n', newline).replace("\"RAW\"", r#"[1.50 , "\u00e9"]"#);
        let repo = Sandbox::new();
        repo.write(execution::PATH, &old);
        repo.act(&["advance", "--step", step]);

        let new = repo.read(execution::PATH);
        let may_change = |line: &&str| ["\"Measure\"", "\"Build\",", "\"Document\"", "}"].contains(&line.trim()) || line.contains("starter_prompt");
        prop_assert!(removed_lines(&old, &new).iter().all(may_change), "{}", new);
        let entry = format!("{}{}\"step_id\": {}{}", newline, indent.repeat(3), step, newline);
        prop_assert!(new.contains(&entry) && new.matches('\n').count() == new.matches(newline).count(), "{}", new);
    }

    #[test]
    fn a_chain_handoff_is_only_added_to(
        newline in prop::sample::select(&["\n", "\r\n"][..]),
        ending in prop::sample::select(&["", "\n", "\n\n<!-- end -->", "\n\n---\n"][..]),
        mark in prop::sample::select(&["", "\u{feff}"][..]),
    ) {
        let (repo, link) = (Sandbox::new(), Link::first());
        let old = format!("{mark}{}{ending}", link.text.trim_end()).replace('\n', newline);
        repo.write(&link.path, &old);
        repo.act(&["take-over"]);
        repo.act(&["close", "--no-commit"]);
        repo.act(&["advance"]);
        let moved = repo.act(&["archive", &link.path, "--answer", "unfinished=archive"]).path;
        let new = repo.read(&moved);
        prop_assert!(new.starts_with(&old) && new.matches('\n').count() == new.matches(newline).count());
    }
}

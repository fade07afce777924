//! `handoff check --fix`.

use std::fs;

use proptest::{prelude::*, test_runner::RngSeed};

use crate::{
    link::Link,
    run::{field_values, mentioning_load_tokens},
    sandbox::Sandbox,
};

#[test]
fn keeps_the_encoding_and_the_line_endings() {
    let link = mentioning_load_tokens();
    let repo = Sandbox::with_renamed_function(&link);
    let saved = |text: &str| -> Vec<u8> {
        format!("\u{feff}{}", text.replace('\n', "\r\n"))
            .encode_utf16()
            .flat_map(u16::to_be_bytes)
            .collect()
    };
    repo.write(&link.path, saved(&link.clone().without_field("Date").text));
    let output = repo.run(&["check", "--fix"]);
    assert!(output.code == 0 && output.stdout.contains("Fixed 2 findings"), "{output:?}");
    assert_eq!(
        fs::read(repo.root.join(&link.path)).unwrap(),
        saved(&link.text.replace("load_", "read_"))
    );
}

#[test]
fn refuses_a_file_with_invalid_utf8() {
    let link = mentioning_load_tokens();
    let repo = Sandbox::with_renamed_function(&link);
    let bytes = [link.text.as_bytes(), b"caf\xe9\n"].concat();
    repo.write(&link.path, &bytes);
    let output = repo.run(&["check", "--fix"]);
    assert!(output.code == 2 && output.stderr.contains("UTF-8"), "{output:?}");
    assert_eq!(fs::read(repo.root.join(&link.path)).unwrap(), bytes);
}

#[test]
fn making_a_draft_of_the_tip_does_not_rewrite_its_ancestors() {
    let (first, second) =
        (Link::first().without("The Goal"), Link::first().next().without("The Goal"));
    let repo = Sandbox::new().with(&first).with(&second);
    repo.commit("Hand off");
    repo.run(&["check", "--fix"]);
    assert!(repo.read(&second.path).contains("## The Goal"));
    assert_eq!(
        (repo.json(&["--fix"])["fixed"].as_u64(), repo.read(&first.path)),
        (Some(0), first.text)
    );
}

/// Lines that could confuse a fix. The test inserts them at random positions.
const CLUTTER: &[&str] = &[
    "```",
    "~~~sh",
    "<!--",
    "-->",
    "---",
    "## Notes",
    "### Key Decisions",
    "# Part two",
    "| a | b |",
    "|-|-|",
    "> quote",
    "    code",
    "- `load_tokens` é🙂",
    "<details>",
    "**Date:**",
    "Chain: x seq",
    "Parent:",
    "Prior chain: a.md >",
    "## Stale References",
    "`src/store.rs:1-",
    "<!-- handoff-ignore -->",
    "\u{feff}",
    "\t",
    "=",
];

proptest! {
    #![proptest_config(ProptestConfig { cases: 60, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn is_idempotent_and_loses_no_line(
        dropped in prop::collection::vec(0..90_usize, 0..25),
        added in prop::collection::vec((0..90_usize, prop::sample::select(CLUTTER)), 0..6),
        newline in prop::sample::select(&["\n", "\r\n"][..]),
    ) {
        let link = Link::first().next().of_length(80).with_field("Chain", "`cache` seq `4`");
        let mut lines: Vec<_> = link.text.lines().enumerate().filter(|(n, _)| !dropped.contains(n)).map(|(_, line)| line).collect();
        for (at, line) in added {
            lines.insert(at.min(lines.len()), line);
        }
        let repo = Sandbox::with_renamed_function(&mentioning_load_tokens());
        repo.write(&link.path, lines.join(newline));

        let first = repo.json(&["--fix"]);
        let fixed = repo.read(&link.path);
        let second = repo.json(&["--fix"]);
        prop_assert_eq!(second["fixed"].as_u64(), Some(0));
        prop_assert_eq!(field_values(&first["findings"], "message"), field_values(&second["findings"], "message"));
        prop_assert_eq!(fixed.matches('\n').count(), fixed.matches(newline).count());
        let may_change = |line: &&str| ["Chain:", "Parent:", "chain:", "Date:", "load_tokens"].iter().any(|word| line.contains(word));
        let mut kept = fixed.lines();
        for line in lines.iter().copied().filter(|line| !may_change(line) && !line.is_empty()) {
            prop_assert!(kept.any(|kept| kept.trim_start_matches('\u{feff}') == line.trim_start_matches('\u{feff}')), "lost {:?} in\n{}", line, fixed);
        }
    }
}

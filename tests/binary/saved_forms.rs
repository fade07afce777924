//! Tests every format with different encodings, line endings, letter cases and date styles.

use std::fs;

use regex::{Captures, Regex};
use serde_json::json;

use crate::{execution, link::Link, run::field_values, sandbox::Sandbox, stream};

const CLAIM: &str = "`load_tokens` works.";

/// Returns a repository in each format, with the path of the handoff that mentions `load_tokens`.
fn formats() -> Vec<(Sandbox, String)> {
    let with = |repo: Sandbox, path: &str, text: String| {
        repo.write(path, text);
        (repo, path.to_owned())
    };
    let generated = |flags: &[&str], prose, settings: &str| {
        let repo = Sandbox::new();
        repo.write("handoff.toml", settings);
        let path = repo.act_with(&[&["generate"], flags].concat(), &prose).path;
        (repo, path)
    };
    let link =
        Link::first().with_line("Where We Are", &format!("- {CLAIM}")).without("Open Questions");
    let streams = stream::repository("a", &[("a", "open", "open")]);
    let phase = Sandbox::new();
    phase.act(&["generate", "--format", "phase"]);
    phase.write_output("discovery_brief.md");
    phase.act(&["advance"]);
    let brief = phase.context_path("planning_brief.md");
    let brief_with_claim = phase
        .read(&brief)
        .replace("## Problem Statement\n", &format!("## Problem Statement\n\n{CLAIM}\n"));
    let template = "[template]\npaths = ['notes/']\nsections = [{title = 'State'}]";
    vec![
        with(Sandbox::new(), &link.path, link.text.clone()),
        with(streams, &stream::path("a"), stream::text("a", "open").replace("Half done.", CLAIM)),
        with(
            Sandbox::new(),
            execution::PATH,
            format!("{:#}\n", execution::complete()).replace("The cache is half built.", CLAIM),
        ),
        with(
            Sandbox::new(),
            "HANDOFF.md",
            format!("# Cache\n\nDate: 2026-01-05\n\n## State\n\n- {CLAIM}\n"),
        ),
        with(phase, &brief, brief_with_claim),
        generated(&["--project", "app"], json!({"what_was_done": CLAIM}), ""),
        generated(&[], json!({"state": CLAIM}), template),
    ]
}

fn replaced(text: &str, pattern: &str, with: impl Fn(&Captures) -> String) -> Vec<u8> {
    Regex::new(pattern).unwrap().replace_all(text, with).as_bytes().into()
}

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{}", text.replace('\n', "\r\n")).encode_utf16().flat_map(bytes).collect()
}

type Variant = fn(&str) -> Vec<u8>;
const DATE: &str = r"(?m)^(\**Date:\** )2026-01-05";
const VARIANTS: [(&str, Variant); 10] = [
    ("CRLF", |text| text.replace('\n', "\r\n").into()),
    ("a byte order mark", |text| format!("\u{feff}{text}").into()),
    ("UTF-16", |text| utf16(text, u16::to_le_bytes)),
    ("big-endian UTF-16", |text| utf16(text, u16::to_be_bytes)),
    ("tabs", |text| {
        replaced(text, r"(?m)^(-|#+|[0-9]\.| +|[a-z_]+:) ", |it| format!("{}\t", it[1].trim()))
    }),
    ("no final newline", |text| text.trim_end().into()),
    ("upper case", |text| replaced(text, r"(?m)^(?:#.*|\*\*\w+:)", |it| it[0].to_uppercase())),
    ("lower case", |text| replaced(text, r"(?m)^(?:#.*|\*\*\w+:)", |it| it[0].to_lowercase())),
    ("a date in words", |text| replaced(text, DATE, |it| format!("{}January 5, 2026", &it[1]))),
    ("a date with slashes", |text| replaced(text, DATE, |it| format!("{}2026/01/05", &it[1]))),
];

#[test]
fn every_variant_gives_the_same_findings_and_is_preserved_by_a_fix() {
    for (repo, path) in formats() {
        repo.write("src/store.rs", "pub fn load_tokens() {}\n");
        repo.commit("Start");
        repo.write("src/store.rs", "pub fn read_tokens() {}\n");
        repo.commit("Say read");
        let found = || {
            let findings = &repo.json(&[])["findings"];
            let lines: Vec<_> = findings.as_array().unwrap().iter().map(|it| &it["line"]).collect();
            format!(
                "{:?} {:?} {lines:?}",
                field_values(findings, "rule"),
                field_values(findings, "severity")
            )
        };
        let (clean, expected) = (repo.read(&path), found());
        repo.run(&["check", "--fix"]);
        let fixed = repo.read(&path);
        assert!(
            expected.contains("stale-identifier") && fixed.contains("`read_tokens` works"),
            "{path}"
        );
        for (name, convert) in VARIANTS {
            repo.write(&path, convert(&clean));
            assert_eq!(found(), expected, "{path} with {name}");
            repo.run(&["check", "--fix"]);
            // A section that a fix adds uses the format's own spelling, not the variant's.
            if fixed.len() == clean.len() || !name.ends_with("case") && name != "tabs" {
                assert!(
                    fs::read(repo.root.join(&path)).unwrap() == convert(&fixed),
                    "{path} with {name}"
                );
            }
        }
    }
}

//! Tests `handoff.toml` and `handoff-ignore` comments.

use crate::{
    link::Link,
    run::{field_values, mentioning_load_tokens},
    sandbox::Sandbox,
};

#[test]
fn a_rule_can_be_given_another_level_or_turned_off() {
    let repo = Sandbox::with_renamed_function(
        &mentioning_load_tokens().with_line("What We Tried", "- A cache in `load_tokens`."),
    );
    for (level, expected) in
        [("error", &["error", "info"][..]), ("hint", &["hint", "hint"]), ("off", &[])]
    {
        repo.write("handoff.toml", format!("[rules]\nstale-identifier = \"{level}\"\n"));
        assert_eq!(field_values(&repo.json(&[])["findings"], "severity"), expected);
    }
}

#[test]
fn paths_can_be_included_and_excluded() {
    let repo = Sandbox::new().with(&Link::first()).with(&Link::first().next());
    repo.write(".gitignore", "private/\n");
    repo.write("private/log/monday.md", "Text\n");
    repo.write("handoff.toml", "include = [\"private/**/*.md\"]\nexclude = [\"*step-1*\"]\n");
    let report = repo.json(&["--all"]);
    assert_eq!(
        field_values(&report["files"], "path"),
        [&Link::first().next().path, "private/log/monday.md"]
    );
    assert!(
        field_values(&report["findings"], "rule").is_empty(),
        "an excluded parent is still a parent"
    );
    assert_eq!(
        field_values(&repo.json(&[&Link::first().path])["files"], "path"),
        [Link::first().path]
    );
}

#[test]
fn an_invalid_setting_stops_the_check_and_reports_its_location() {
    let repo = Sandbox::new();
    repo.write("handoff.toml", "\u{feff}tier = \"light\"\r\n[rules]\r\nthin-handof = \"off\"\r\n");
    let output = repo.run(&["check"]);
    assert!(output.code == 2 && output.stdout.is_empty());
    assert!(
        output.stderr.contains("handoff.toml:3:1") && output.stderr.contains("`thin-handoff`"),
        "{output:?}"
    );
}

#[test]
fn an_ignore_comment_suppresses_only_findings_in_its_scope() {
    let ignore = "<!-- handoff-ignore stale-identifier -->";
    for (text, lines) in [
        (format!("# A\n- `load_tokens` {ignore}\n- `load_tokens`\n"), &[3][..]),
        (format!("# A\n\nText.\n\n{ignore}\n- `load_tokens`\n- `load_tokens`\n"), &[7]),
        (format!("# A\n\n{ignore}\n```\nload_tokens()\nload_tokens()\n```\n`load_tokens`\n"), &[8]),
        (format!("# A\nText.\n\n{ignore}\n## B\n`load_tokens`\n## C\n`load_tokens`\n"), &[8]),
        (format!("{ignore}\n# A\n`load_tokens`\n"), &[]),
        ("# A\n`load_tokens`\n\n<!-- handoff-ignore-file stale-identifier -->".to_owned(), &[]),
        ("# A\n`load_tokens` <!-- handoff-ignore stale-path -->".to_owned(), &[2]),
        (format!("# A\n`load_tokens` and `{ignore}`"), &[2]),
    ] {
        let mut link = Link::first();
        (link.path, link.text) = ("HANDOFF.md".to_owned(), text);
        let report = Sandbox::with_renamed_function(&link).json(&[]);
        let found: Vec<_> = report["findings"]
            .as_array()
            .unwrap()
            .iter()
            .map(|f| f["line"].as_u64().unwrap())
            .collect();
        assert_eq!(found, lines, "{}", link.text);
    }
}

#[test]
fn a_finding_about_the_whole_handoff_can_be_suppressed_from_anywhere() {
    let link = Link::first()
        .of_length(90)
        .with_line("Open Questions", "<!-- handoff-ignore thin-handoff: a quick fix -->");
    assert_eq!(Sandbox::new().with(&link).run(&["check", "--fail-on", "hint"]).code, 0);
}

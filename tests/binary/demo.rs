//! `handoff demo`.

use crate::{
    run::{field_values, json_in, run_in},
    sandbox::Sandbox,
};

#[test]
fn creates_a_valid_repository_with_the_expected_findings() {
    let parent = Sandbox::without_git();
    let (output, folder) = (parent.run(&["demo", "shop"]), parent.root.join("shop"));
    assert!(output.code == 0 && output.stdout.contains("Try next"), "{output:?}");
    assert!(output.stdout.contains(&run_in(&folder, &["check"]).stdout));
    let rules = ["missing-section", "thin-handoff", "invalid-parent", "stale-identifier"];
    assert_eq!(field_values(&json_in(&folder, &[])["findings"], "rule"), rules);
    assert_eq!(
        parent.git_in(&folder, &["status", "--short"])
            + &parent.git_in(&folder, &["fsck", "--strict"]),
        ""
    );
}

#[test]
fn readme_matches_the_demo_output() {
    let output = Sandbox::without_git().run(&["demo", "shop"]).stdout;
    let readme = include_str!("../../README.md").replace("\r\n", "\n");
    let shown = readme.split("```text\n").nth(1).and_then(|rest| rest.split("```").next()).unwrap();
    assert!(
        shown.contains("Verdict") && shown.split("…\n").all(|it| output.contains(it)),
        "{output}"
    );
}

#[test]
fn refuses_a_folder_that_is_not_empty() {
    let folder = Sandbox::without_git();
    folder.write("mine.txt", "mine");
    assert_eq!(folder.run(&["demo", "."]).code, 2);
    assert_eq!(std::fs::read_dir(&folder.root).unwrap().count(), 1);
}

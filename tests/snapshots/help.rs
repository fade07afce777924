//! The help of the program and of every subcommand.

use crate::{
    sandbox::Sandbox,
    transcript::{Transcript, assert_commands},
};

#[test]
fn every_subcommand() {
    let repo = Sandbox::without_git();
    let mut transcript = Transcript::default();
    let help = transcript.run(&repo, "--help");
    // The names come from the help itself, so that a new subcommand cannot be left out.
    let pattern = regex::Regex::new(r"(?m)^  ([a-z-]+)  +[A-Z]").unwrap();
    for found in pattern.captures_iter(&help) {
        let name = &found[1];
        if !name.starts_with('-') && name != "help" {
            transcript.run(&repo, &format!("{name} --help"));
        }
    }
    transcript.assert_snapshot("help");
}

#[test]
fn usage() {
    let lines = [
        "--version",
        "chek",
        "close --step 1",
        "brief --dry-run",
        "advance --answer old",
        "check --fail-on never",
        "explain",
        "explain stale-path",
        "explain stale-pth",
    ];
    assert_commands("usage", &Sandbox::without_git(), &lines);
}

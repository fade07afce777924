//! Actions and fixes keep a file's mode, modification time and encoding, and concurrent writes.

use std::{
    fs::{self, File, Permissions},
    io::Write,
    os::unix::fs::PermissionsExt,
    time::{Duration, SystemTime},
};

use crate::{
    actions::assert_has, execution, link::Link, run::mentioning_load_tokens, sandbox::Sandbox,
};

fn set_mode(repo: &Sandbox, path: &str, mode: u32) {
    fs::set_permissions(repo.root.join(path), Permissions::from_mode(mode)).unwrap();
}

fn modes(repo: &Sandbox) -> Vec<u32> {
    let mode =
        |path: &String| repo.root.join(path).metadata().unwrap().permissions().mode() & 0o777;
    repo.files().keys().map(mode).collect()
}

#[test]
fn new_files_inherit_the_mode_of_a_private_handoff() {
    let link = Link::first().with_line("Where We Are", &"- More.\n".repeat(300));
    let link = link.with_line("Open Questions", &"- Why?\n".repeat(250));
    let repo = Sandbox::new().with(&link);
    set_mode(&repo, &link.path, 0o640);
    for action in
        [&["split"][..], &["close"], &["advance"], &["archive", "--answer", "unfinished=archive"]]
    {
        repo.act(action);
        assert!(
            modes(&repo).len() > 1 && modes(&repo).iter().all(|mode| *mode == 0o640),
            "{action:?}"
        );
    }

    let repo = Sandbox::new();
    repo.write(execution::PATH, execution::complete().to_string());
    set_mode(&repo, execution::PATH, 0o600);
    repo.act(&["generate", "Next"]);
    assert_eq!(modes(&repo), [0o600; 2]);
}

#[test]
fn text_that_is_not_utf8_is_never_copied_or_rewritten() {
    let link = Link::first().with_line("The Goal", "Serve the caf@.");
    let bytes: Vec<_> =
        link.text.replace('—', "-").bytes().map(|b| if b == b'@' { 0xe9 } else { b }).collect();
    let repo = Sandbox::new();
    repo.write(&link.path, &bytes);
    for action in
        [&["advance"][..], &["generate", "--parent", &link.path], &["close", "--no-commit"]]
    {
        let output = repo.run(action);
        assert!(output.code == 2 && output.stderr.contains("UTF-8"), "{output:?}");
    }
    for command in ["check", "brief"] {
        assert_has(&repo.run(&[command]).stdout, &["is not valid UTF-8"]);
    }
    assert_eq!(fs::read(repo.root.join(&link.path)).unwrap(), bytes);
}

#[test]
fn a_commit_subject_is_read_in_the_encoding_that_it_declares() {
    let repo = Sandbox::new();
    repo.write("../message", b"Serve the caf\xe9\n");
    repo.git(&[
        "-c",
        "i18n.commitEncoding=latin1",
        "commit",
        "-q",
        "--allow-empty",
        "-F",
        "../message",
    ]);
    assert_has(&repo.read(&repo.act(&["generate", "Menu"]).path), &["Serve the café"]);
}

#[test]
fn fixing_a_handoff_does_not_make_it_look_new() {
    let names = ["open", "scan", "save", "drop"];
    let code = |suffix: &str| -> String {
        names
            .map(|it| format!("def {it}_{suffix}(path):\n    return {it}(path, mode='r')\n\n"))
            .concat()
    };
    let lines = names.map(|name| format!("- `{name}_tokens` works.")).join("\n");
    let link = Link::first()
        .with_line("Where We Are", &lines)
        .without("Open Questions")
        .without("Key Decisions");
    let repo = Sandbox::new().with(&link);
    repo.write("store.py", code("tokens"));
    repo.commit("Start");
    repo.write("store.py", code("token_file"));
    repo.commit("Say file");
    let (file, week_ago) =
        (repo.root.join(&link.path), SystemTime::now() - Duration::from_secs(7 * 86400));
    File::open(&file).unwrap().set_modified(week_ago).unwrap();

    assert_eq!(repo.json(&["--fix"])["fixed"], 5);
    assert!(file.metadata().unwrap().modified().unwrap() < week_ago + Duration::from_secs(5));
    assert_has(&repo.act(&["brief"]).report, &["1 commit since"]);
    repo.commit("Fix the handoff");
    assert_has(&repo.act(&["brief"]).report, &["2 commits since"]);

    let rewritten = "- Tokens expire.\n- Logins are fast.\n- The cache is warm.";
    repo.write(&link.path, repo.read(&link.path).replace("- `open_token_file` works.", rewritten));
    assert_has(&repo.act(&["brief"]).report, &["0 commits since"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_file_that_another_program_is_writing_is_not_replaced() {
    let link = mentioning_load_tokens();
    let repo = Sandbox::with_renamed_function(&link);
    let mut writer = File::options().append(true).open(repo.root.join(&link.path)).unwrap();
    let output = repo.run(&["check", "--fix"]);
    assert!(output.code == 2 && output.stderr.contains("open for writing"), "{output:?}");
    writer.write_all(b"Later.\n").unwrap();
    drop(writer);
    assert_eq!(repo.run(&["check", "--fix"]).code, 0);
    assert_eq!(repo.read(&link.path), link.text.replace("load_", "read_") + "Later.\n");
}

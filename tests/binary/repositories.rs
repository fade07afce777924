//! Tests repositories of unusual kinds and in unusual states.

use serde_json::json;

use crate::{
    actions::assert_has,
    client::Client,
    run::{field_values, mentioning_load_tokens},
    sandbox::Sandbox,
};

fn repo_with_rename() -> Sandbox {
    Sandbox::with_renamed_function(&mentioning_load_tokens())
}

fn initialized_with(option: &str) -> Sandbox {
    let repo = Sandbox::without_git().with(&mentioning_load_tokens());
    repo.git(&["init", "-b", "main", option]);
    repo.write("src/store.rs", "pub fn load_tokens() {}\n");
    repo.commit("Start");
    repo.write("src/store.rs", "pub fn read_tokens() {}\n");
    repo.commit("Say read");
    repo
}

#[track_caller]
fn assert_finds_rename(repo: &Sandbox) {
    let report = repo.json(&[]);
    assert_eq!(
        (field_values(&report["findings"], "rule"), &report["skipped"]),
        (vec!["stale-identifier"], &json!([]))
    );
    assert_has(report["findings"][0]["message"].as_str().unwrap(), &["Say read", "`read_tokens`"]);
}

#[track_caller]
fn assert_note(repo: &Sandbox, reason: &str) {
    let output = repo.run(&["check"]);
    assert_eq!(output.code, 0, "{output:?}");
    assert_has(&output.stdout, &[reason]);
}

#[test]
fn a_sha_256_repository_is_supported() {
    assert_finds_rename(&initialized_with("--object-format=sha256"));
}

#[test]
fn reftable_is_reported_as_unsupported() {
    // Older versions of git cannot create a reftable repository, so only the setting is written.
    let repo = repo_with_rename();
    repo.write(
        ".git/config",
        "[core]\nrepositoryformatversion = 1\n[extensions]\nrefStorage = reftable\n",
    );
    assert_note(&repo, "reftable");
    assert_has(&repo.expect_error(&["close"]), &["reftable", "nothing was committed"]);
    // Without the `git` program, the uncommitted changes are unknown.
    let next = repo.run(&["advance", "--dry-run"]);
    assert_has(&next.stderr, &["git could not be read"]);
    assert_has(&next.stdout, &["+unknown, because git could not be read"]);
}

#[test]
fn a_sparse_checkout_is_searched_in_full_and_a_sparse_index_is_reported() {
    let repo = repo_with_rename();
    repo.git(&["sparse-checkout", "set", "--cone", "--no-sparse-index", "plans"]);
    assert!(!repo.root.join("src").exists());
    assert_finds_rename(&repo);
    repo.git(&["sparse-checkout", "reapply", "--sparse-index"]);
    assert_note(&repo, "sparse index");
}

#[test]
fn a_path_in_a_submodule_is_never_reported() {
    let library = Sandbox::new();
    library.write("lib.rs", "pub fn hash_tokens() {}\n");
    library.commit("Start");
    let link = mentioning_load_tokens().with_line("The Goal", "Use `vendor/lib.rs`.");
    let repo = Sandbox::with_renamed_function(&link);
    repo.git(&[
        "-c",
        "protocol.file.allow=always",
        "submodule",
        "add",
        library.root.to_str().unwrap(),
        "vendor",
    ]);
    repo.commit("Add the library");
    assert_finds_rename(&repo);
    repo.git(&["submodule", "deinit", "vendor"]);
    assert_finds_rename(&repo);
}

#[test]
fn a_check_works_during_a_conflicted_merge_or_rebase() {
    for command in ["merge", "rebase"] {
        let repo = repo_with_rename();
        repo.git(&["branch", "side"]);
        for branch in ["side", "main"] {
            repo.git(&["switch", branch]);
            repo.write("src/other.rs", branch);
            repo.commit("Clash");
        }
        assert!(!repo.command_of("git", &[command, "side"]).output().unwrap().status.success());
        assert_has(&repo.read("src/other.rs"), &["<<<<<<<"]);
        assert_finds_rename(&repo);
        assert_eq!(repo.run(&["check", "--staged"]).code, 0);
        assert_eq!(repo.act(&["brief"]).result["verdict"], "drifted");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn huge_binary_special_and_non_utf8_files_and_link_loops_are_skipped() {
    use std::{
        ffi::OsStr,
        fs,
        os::unix::{ffi::OsStrExt, fs::symlink},
    };
    let repo = repo_with_rename();
    repo.write("src/blob.dat", b"\0load_tokens");
    symlink(".", repo.root.join("src/loop")).unwrap();
    symlink("self.md", repo.root.join("self.md")).unwrap();
    fs::write(repo.root.join(OsStr::from_bytes(b"caf\xe9.rs")), "fn other() {}").unwrap();
    repo.commit("Add odd files");
    fs::File::create(repo.root.join("src/huge.rs")).unwrap().set_len(8 << 30).unwrap();
    assert!(repo.command_of("mkfifo", &["src/pipe.rs"]).status().unwrap().success());
    assert_finds_rename(&repo);

    fs::write(repo.root.join(OsStr::from_bytes(b"HANDOFF-caf\xe9.md")), "# Menu\n").unwrap();
    assert_has(&repo.run(&["check"]).stdout, &["HANDOFF-caf\u{fffd}.md", "name is not UTF-8"]);
}

#[cfg(unix)]
#[test]
fn programs_configured_in_the_repository_are_not_run() {
    let repo = repo_with_rename();
    let program = repo.root.join("../program");
    repo.script("../program", "touch \"$0.ran\"; cat");
    repo.write(".gitattributes", "* filter=own diff=own\n");
    repo.write("src/store.rs", "pub fn read_tokens() { }\n");
    for hook in ["post-index-change", "reference-transaction", "post-checkout"] {
        repo.script(&format!(".git/hooks/{hook}"), &format!("exec '{}'", program.display()));
    }
    for key in "core.fsmonitor core.pager core.sshCommand diff.external diff.own.textconv filter.own.clean filter.own.smudge".split(' ') {
        repo.git(&["config", key, program.to_str().unwrap()]);
    }
    let link = mentioning_load_tokens();
    let mut client = Client::start(&repo);
    client.open(&link.path, &link.text);
    client.diagnostics(&link.path, 1, &["stale-identifier"]);
    for command in [
        "check --fix",
        "check --staged",
        "check --since HEAD~",
        "list",
        "brief",
        "take-over",
        "advance",
    ] {
        let output = repo.command(&command.split(' ').collect::<Vec<_>>()).output().unwrap();
        assert!(output.status.code() < Some(2), "{output:?}");
    }
    let has_run = || repo.root.join("../program.ran").exists();
    assert!(!has_run());
    repo.command_of("git", &["status"]).output().unwrap();
    assert!(has_run());
}

#[test]
fn no_control_character_reaches_the_terminal() {
    let escapes = "\x1b]0;x\x07\x1b[2J\u{9b}2J\u{202e}\x08";
    let link = mentioning_load_tokens()
        .replace("Cache,", escapes)
        .replace("works.", &format!("works. {escapes}"));
    let repo = Sandbox::new()
        .with(&link.clone().with_line("The Goal", escapes).with_field("Status", escapes));
    repo.write("src/store.rs", "pub fn load_tokens() {}\n");
    repo.commit("Start");
    repo.remove("src/store.rs");
    repo.write(&link.path, repo.read(&link.path) + escapes);
    repo.commit(escapes);
    let outputs = ["concise", "full", "github", "json", "sarif"]
        .map(|it| format!("check --output-format {it}"));
    let own_colours = regex::Regex::new("\x1b\\[[0-9;]*m").unwrap();
    let invalid_command = format!("brief a {escapes}");
    for command in outputs.iter().map(String::as_str).chain([
        &invalid_command,
        "list",
        "list --json",
        "brief",
        "brief --json",
        "diff",
        "advance --dry-run",
    ]) {
        // Force colours, because escape sequences are otherwise stripped from piped output.
        let mut run = repo.command(&command.split(' ').collect::<Vec<_>>());
        let output = run.env("CLICOLOR_FORCE", "1").env_remove("NO_COLOR").output().unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(text.contains("]0") || text.contains("2J"), "{command}: {text}");

        let is_raw = |c: char| c.is_control() && c != '\n' || c == '\u{202e}';
        assert!(!own_colours.replace_all(&text, "").contains(is_raw), "{command}: {text:?}");
    }
}

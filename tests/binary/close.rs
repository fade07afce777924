//! What `close` commits, and what it leaves out.

use serde_json::{Value, json};

use crate::{actions::assert_has, link::Link, sandbox::Sandbox};

const KEY: &str = "k3Jq9ZpL2mVx7RtY4bNc8WdF6hGs1AeU5oKi";

/// A repository with a change to `src/cart.py`, and an uncommitted handoff that lists `files`.
fn repo_listing(files: &str) -> Sandbox {
    let repo = Sandbox::new();
    repo.write("src/cart.py", "RATE = 1\n");
    repo.write("src/tax.py", "VAT = 1\n");
    repo.commit("Start");
    repo.write("src/cart.py", "RATE = 2\n");
    repo.with(&Link::first().with_body("Files Changed", files))
}

/// The files of the latest commit, without the handoff.
fn committed_files(repo: &Sandbox) -> Vec<String> {
    let names = repo.git(&["show", "--name-only", "--no-renames", "--format="]);
    names.lines().filter(|name| !name.contains("HANDOFF")).map(str::to_owned).collect()
}

#[test]
fn close_commits_source_files_and_notes_the_rest_without_asking() {
    let repo = repo_listing("");
    repo.remove(&Link::first().path);
    let clutter = [".env.staging", "src/.pgpass", "run.log", "src/cart.py~"];
    clutter.iter().chain(&["src/new.py", ".env.example"]).for_each(|it| repo.write(it, "x\n"));
    (0..150).for_each(|n| repo.write(&format!("web/node_modules/p{n}/index.js"), "x\n"));
    let handoff = repo.read(&repo.act(&["generate", "Rates"]).path);
    assert_has(&handoff, &["?? web/node_modules/\n", "- `src/new.py` — added"]);
    assert!(!handoff.contains("index.js") && !handoff.contains("`run.log`"), "{handoff}");

    let closed = repo.act(&["close"]);
    assert_eq!(committed_files(&repo), [".env.example", "src/cart.py", "src/new.py"]);
    assert_has(&closed.notes, &clutter);
    assert_has(&closed.notes, &["build output: web/node_modules/"]);
}

#[test]
fn a_risky_listed_file_is_committed_only_after_its_own_question() {
    let conflict = format!("{} ours\na\n=======\nb\n{} theirs\n", "<".repeat(7), ">".repeat(7));
    for (path, text, question) in [
        ("deploy/site.pem", "x".to_owned(), "private-files"),
        ("bench.log", "x".to_owned(), "scratch-files"),
        ("dist/app.js", "x".to_owned(), "build-output"),
        ("src/tax.py", conflict, "conflicts"),
        ("src/tax.py", format!("VAT = 1\nAPI_KEY = '{KEY}'\n"), "credentials"),
        ("dump.sql", "x".repeat(17 << 20), "large-files"),
    ] {
        let repo = repo_listing(&format!("- `src/cart.py`\n- `{path}`"));
        repo.write(path, text);
        assert_eq!(repo.expect_question(&["close"]), format!("{question}: leave include"));
        let closed = repo.act(&["close", "--answer", "other-changes=include"]);
        assert_eq!(committed_files(&repo), ["src/cart.py"]);
        assert!(closed.notes.contains(path) && !closed.notes.contains(KEY), "{}", closed.notes);
        repo.act(&["close", "--answer", &format!("{question}=include")]);
        assert_eq!(
            (committed_files(&repo), repo.git(&["status", "-s"])),
            (vec![path.to_owned()], String::new())
        );
    }
}

#[test]
fn including_unlisted_changes_still_excludes_credentials_and_scratch_files() {
    let repo = repo_listing("- `src/cart.py` — reads `notes.txt`, which is mine");
    repo.write("notes.txt", "x");
    repo.write("try.sh", format!("curl -H 'Authorization: Bearer {KEY}' \"$URL\"\n"));
    repo.write(".env", "x");
    repo.git(&["add", ".env"]);
    repo.git(&["init", "tools/clone"]);
    assert_eq!(repo.expect_question(&["close"]), "other-changes: leave include");
    let closed = repo.act(&["close", "--answer", "other-changes=include"]);
    assert_eq!(committed_files(&repo), ["notes.txt", "src/cart.py"]);
    assert_has(&closed.notes, &["try.sh:1", ".env", "another repository: tools/clone"]);
    assert_eq!(repo.git(&["diff", "--cached", "--name-only"]), ".env");
}

#[test]
fn committed_credentials_and_test_passwords_need_no_question() {
    let repo = repo_listing("- `src/`\n- `tests/`");
    repo.write("src/keys.py", format!("API_KEY = '{KEY}'\n"));
    repo.commit("Add the key");
    repo.remove("src/keys.py");
    repo.write("src/vault.py", format!("# Moved.\nAPI_KEY = '{KEY}'\n"));
    repo.write("tests/login.py", "log_in(password='Str0ng&Long')\n");
    repo.act(&["close"]);
    assert_eq!(repo.git(&["status", "-s"]), "");
}

#[test]
fn a_handoff_with_a_credential_stays_out_and_the_session_stays_open() {
    let link = Link::first().with_body("Files Changed", "- `src/cart.py`");
    let line = format!("- Sign in with `SHOP_TOKEN={KEY}`.");
    let repo = repo_listing("").with(&link.clone().with_line("Where We Are", &line));
    assert_eq!(repo.expect_question(&["close"]), "credentials: leave include");
    let (code, result) = repo.attempt(&["close", "--answer", "credentials=leave"], &Value::Null);
    assert_eq!((code, &result["status"]), (2, &json!("failed")));
    assert_eq!(repo.git(&["show", "--name-only", "--format="]), "src/cart.py");
    assert!(!repo.read(&link.path).contains("Session Closed"));

    let silenced = format!("{line} <!-- handoff-ignore secret -->");
    let repo = repo.with(&link.with_line("Where We Are", &silenced));
    repo.act(&["close"]);
    assert_eq!(repo.git(&["status", "-s"]), "");
}

#[test]
fn staged_changes_are_committed_as_staged() {
    let repo = repo_listing("- `src/`\n- `.gitignore`");
    repo.git(&["add", "src/cart.py"]);
    repo.write("src/cart.py", "RATE = 2\nprint(RATE)\n");
    repo.git(&["rm", "--cached", "src/tax.py"]);
    repo.write(".gitignore", "tax.py\n");
    repo.git(&["config", "core.fileMode", "false"]);
    repo.write("src/run.sh", "true\n");
    repo.git(&["add", "--chmod=+x", "src/run.sh"]);
    assert_eq!(repo.expect_question(&["close"]), "unstaged-changes: leave include");
    repo.act(&["close", "--answer", "unstaged-changes=leave"]);
    let tree = repo.git(&["ls-tree", "--format=%(objectmode) %(path)", "HEAD", "src/"]);
    assert_eq!(tree, "100644 src/cart.py\n100755 src/run.sh");
    assert_eq!(repo.git(&["show", "HEAD:src/cart.py"]), "RATE = 2");
    assert_eq!(
        (repo.git(&["status", "-s"]), repo.read("src/tax.py")),
        ("M src/cart.py".into(), "VAT = 1\n".into())
    );
}

#[test]
fn ignored_and_assume_unchanged_files_are_never_committed() {
    for flag in ["--assume-unchanged", "--skip-worktree"] {
        let repo = repo_listing("- `src/`\n- `src/tax.py`\n- `src/mine.py`");
        repo.git(&["update-index", flag, "src/tax.py"]);
        repo.write("src/tax.py", "VAT = 0\n");
        repo.write("../hidden", "mine.py\n");
        repo.git(&["config", "core.excludesFile", repo.root.join("../hidden").to_str().unwrap()]);
        repo.write("src/mine.py", "x");
        repo.act(&["close"]);
        assert_eq!(
            (committed_files(&repo), repo.git(&["status", "-s"])),
            (vec!["src/cart.py".into()], String::new())
        );
    }
}

#[test]
fn nothing_is_committed_while_a_git_command_is_unfinished() {
    for (command, name) in [
        ("git merge side", "merge"),
        ("git merge --squash side", "merge --squash"),
        ("git rebase side", "rebase"),
        ("git cherry-pick side", "cherry-pick"),
    ] {
        let repo = Sandbox::new();
        let commit = |text: &str| {
            repo.write("a.py", text);
            repo.commit(text);
        };
        commit("start");
        repo.git(&["switch", "-c", "side"]);
        commit("side");
        repo.git(&["switch", "main"]);
        commit("main");
        repo.command_of("sh", &["-c", &format!("{command}; echo both >a.py; git add a.py")])
            .output()
            .unwrap();
        let repo = repo.with(&Link::first().with_body("Files Changed", "- `a.py`"));
        assert_has(&repo.expect_error(&["close"]), &[&format!("`git {name}` is in progress")]);
    }
}

#[test]
fn a_rejected_commit_keeps_the_index_and_the_hooks_edits() {
    let (repo, path) = (repo_listing("- `src/`"), Link::first().path);
    repo.write("src/new.py", "x");
    let (status, text) = (repo.git(&["status", "-s"]), repo.read(&path));
    let hook = format!("sed -i 's/^# /# Tidied /' {path}; echo TOKEN={KEY}; exit 1");
    repo.script(".git/hooks/pre-commit", &hook);
    let (code, result) = repo.attempt(&["close"], &Value::Null);
    assert!(code == 2 && !result.to_string().contains(KEY), "{result}");
    assert_eq!(repo.git(&["status", "-s"]), status);
    assert_eq!(repo.read(&path).replace("# Tidied ", "# "), text);
    assert!(repo.read(&path).contains("Tidied"));
}

#[test]
fn the_tree_is_clean_after_a_hook_that_formats_and_stages() {
    let repo = repo_listing("- `src/`");
    repo.script(".git/hooks/pre-commit", "echo 'RATE = 3' >src/cart.py; git add src/cart.py");
    repo.act(&["close"]);
    assert_eq!(
        (repo.git(&["show", "HEAD:src/cart.py"]), repo.git(&["status", "-s"])),
        ("RATE = 3".into(), String::new())
    );
}

#[test]
fn the_tree_is_clean_after_a_hook_that_stages_other_files() {
    let repo = repo_listing("- `src/`");
    repo.script(
        ".git/hooks/pre-commit",
        "echo 2 >VERSION; echo 3 >src/tax.py; git add VERSION src",
    );
    repo.act(&["close"]);
    assert_eq!(committed_files(&repo), ["VERSION", "src/cart.py", "src/tax.py"]);
    assert_eq!(repo.git(&["status", "-s"]), "");
}

#[test]
fn a_move_is_committed_whole_or_not_at_all() {
    let repo = repo_listing("- `src/`\n- `web/`\n- `app/`");
    repo.write("web/.npmrc", "fund=false\n");
    repo.write("web/index.js", "start()\n");
    repo.git(&["add", "web"]);
    repo.git(&["commit", "-m", "Add the site"]);
    repo.git(&["mv", "web", "app"]);
    repo.write("app/node_modules/pad/index.js", "pad()\n");
    repo.remove("src/tax.py");
    repo.write("src/vat.py", format!("VAT = 1\nAPI_KEY = '{KEY}'\n"));
    let closed = repo.act(&["close", "--answer", "credentials=leave"]);
    assert_eq!(
        committed_files(&repo),
        ["app/.npmrc", "app/index.js", "src/cart.py", "web/.npmrc", "web/index.js"]
    );
    assert_has(&closed.notes, &["are not being committed: src/tax.py"]);
}

#[test]
fn deleting_a_file_that_the_session_committed_needs_no_question() {
    let repo = repo_listing("");
    repo.commit("Hand off");
    repo.write("src/trial.py", "TRIAL = 1\n");
    repo.commit("Try it");
    repo.remove("src/trial.py");
    repo.act(&["advance"]);
    repo.act(&["close"]);
    assert_eq!(repo.git(&["status", "-s"]), "");
}

#[test]
fn executables_and_virtual_environments_are_detected_by_content() {
    let repo = repo_listing("- `src/`");
    repo.write("src/shop", "\u{7f}ELF\u{2}\u{1}\0");
    repo.write("src/py/pyvenv.cfg", "home = /usr/bin\n");
    repo.write("src/py/bin/activate", "true\n");
    let closed = repo.act(&["close", "--answer", "scratch-files=leave"]);
    assert_eq!(committed_files(&repo), ["src/cart.py"]);
    assert_has(&closed.notes, &["scratch files: src/shop", "build output: src/py/"]);
}

#[test]
fn git_environment_variables_do_not_redirect_the_commit() {
    let (repo, other) = (repo_listing("- `src/`"), repo_listing(""));
    let (folder, before) = (other.root.join(".git"), other.git(&["rev-parse", "HEAD"]));
    let mut close = repo.command(&["close"]);
    close
        .env("GIT_DIR", &folder)
        .env("GIT_WORK_TREE", &other.root)
        .env("GIT_INDEX_FILE", folder.join("index"));
    assert!(close.output().unwrap().status.success());
    assert_eq!(
        (committed_files(&repo), other.git(&["rev-parse", "HEAD"])),
        (vec!["src/cart.py".into()], before)
    );
}

#[test]
fn many_changes_are_listed_by_folder_and_all_committed() {
    let repo = repo_listing("");
    repo.remove(&Link::first().path);
    let write_all =
        |text| (0..300).for_each(|n| repo.write(&format!("api/v{}/m{n}.py", n % 2), text));
    write_all("old");
    repo.commit("Add the API");
    write_all("new");
    repo.write("src/cart.py", "RATE = 3\n");
    let handoff = repo.read(&repo.act(&["generate", "Rewrite"]).path);
    assert_has(&handoff, &["- `api/v1/` — 150 files changed", "- `src/cart.py` — modified"]);
    assert!(handoff.lines().count() < 200, "{handoff}");
    repo.act(&["close"]);
    assert_eq!(repo.git(&["status", "-s"]), "");
}

#[test]
fn a_large_new_folder_is_not_listed_and_close_asks_about_it() {
    for flags in [
        &["--format", "stream"],
        &["--format", "execution"],
        &["--project", "app"],
        &["--tag", "x"],
    ] {
        let repo = repo_listing("");
        repo.remove(&Link::first().path);
        (0..120).for_each(|n| repo.write(&format!("rendered/page-{n}.html"), "x"));
        let handoff = repo.read(&repo.act(&[&["generate", "Pages"], &flags[..]].concat()).path);
        assert!(handoff.contains("src/cart.py") && !handoff.contains("page-"), "{handoff}");
        if flags[0] == "--tag" {
            assert_eq!(repo.expect_question(&["close"]), "build-output: leave include");
        }
    }
}

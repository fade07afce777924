//! Compares our status and our list of files with git's, on random trees, indexes and settings.

use std::{
    collections::BTreeSet,
    fs,
    os::unix::fs::{PermissionsExt, symlink},
    process::{Command, Output},
    time::{Duration, SystemTime},
};

use proptest::{prelude::*, sample::select};

use crate::{
    formats::CODE_FILTER,
    repo::Repo,
    testing::{Sandbox, seeded_config},
    text::path::RepoPath,
};

const PATHS: &[&str] =
    &["a.txt", "b.js", "x.log", "src/a.txt", "src/deep/b c.js", "Build/out.js", "é.txt", "src"];
const CONTENTS: &[&str] = &["", "one\n", "two\n", "one\r\n", "$Id$\n"];
const PATTERNS: &[&str] = &[
    "*.log",
    "build/",
    "*.{js,map}",
    "/a.txt",
    "src/\n!src/a.txt",
    "src/*\n!src/a.txt",
    "**/deep",
];
const ATTRIBUTES: &[&str] = &["* text=auto", "*.txt text eol=crlf", "* -text", "*.txt ident"];
const SETTINGS: &[[&str; 2]] = &[
    ["core.autocrlf", "true"],
    ["core.autocrlf", "input"],
    ["core.fileMode", "false"],
    ["core.ignoreCase", "true"],
    ["core.symlinks", "false"],
    ["status.showUntrackedFiles", "no"],
    ["index.version", "4"],
];
const INDEX_COMMANDS: &[&[&str]] = &[
    &["add", "--force"],
    &["add", "--intent-to-add"],
    &["rm", "--cached", "--force"],
    &["update-index", "--assume-unchanged"],
    &["update-index", "--skip-worktree"],
    &["update-index", "--chmod=+x"],
];

#[derive(Clone, Debug)]
enum Step {
    Write(&'static str, &'static str),
    Delete(&'static str),
    Touch(&'static str),
    MakeExecutable(&'static str),
    Link(&'static str, &'static str),
    Index(&'static [&'static str], &'static str),
    /// The file that holds the patterns, and the patterns.
    Ignore(&'static str, &'static str),
    Attributes(&'static str),
    Setting([&'static str; 2]),
    Commit,
}

fn step() -> impl Strategy<Value = Step> {
    let path = || select(PATHS);
    let ignore_files = &[".gitignore", "src/.gitignore", ".git/info/exclude", "../excludes"][..];
    prop_oneof![
        4 => (path(), select(CONTENTS)).prop_map(|(path, text)| Step::Write(path, text)),
        1 => path().prop_map(Step::Delete),
        1 => path().prop_map(Step::Touch),
        1 => path().prop_map(Step::MakeExecutable),
        1 => (path(), select(&["one", "two"][..])).prop_map(|(path, to)| Step::Link(path, to)),
        4 => (select(INDEX_COMMANDS), path()).prop_map(|(command, path)| Step::Index(command, path)),
        2 => (select(ignore_files), select(PATTERNS)).prop_map(|(file, it)| Step::Ignore(file, it)),
        1 => select(ATTRIBUTES).prop_map(Step::Attributes),
        2 => select(SETTINGS).prop_map(Step::Setting),
        1 => Just(Step::Commit),
    ]
}

/// Runs git with the user's own configuration, since the code under test reads that too.
fn git(repo: &Sandbox, arguments: &[&str]) -> Output {
    let mut git = Command::new("git");
    git.args([
        "--no-optional-locks",
        "-c",
        "user.name=test",
        "-c",
        "user.email=test@example.invalid",
    ]);
    git.args(arguments).current_dir(&repo.root).env_remove("GIT_DIR").env_remove("GIT_INDEX_FILE");
    git.output().unwrap()
}

fn git_records(repo: &Sandbox, arguments: &[&str]) -> Vec<String> {
    let output = git(repo, arguments);
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap().split_terminator('\0').map(str::to_owned).collect()
}

/// Applies a step. A step that is invalid in the current state, such as unstaging an untracked
/// file, fails without changing anything.
fn apply_step(repo: &Sandbox, step: &Step) {
    let location = |path: &str| repo.root.join(path);
    let clear = |path: &str| {
        fs::remove_file(location(path)).or_else(|_| fs::remove_dir_all(location(path))).ok();
        fs::create_dir_all(location(path).parent().unwrap()).ok();
    };
    match *step {
        Step::Write(path, text) | Step::Ignore(path, text) => {
            clear(path);
            fs::write(location(path), text).ok();
        }
        Step::Delete(path) => clear(path),
        Step::Touch(path) => {
            let earlier = SystemTime::now() - Duration::from_secs(100);
            fs::File::open(location(path)).and_then(|file| file.set_modified(earlier)).ok();
        }
        Step::MakeExecutable(path) => {
            fs::set_permissions(location(path), fs::Permissions::from_mode(0o755)).ok();
        }
        Step::Link(path, target) => {
            clear(path);
            symlink(target, location(path)).ok();
        }
        Step::Index(command, path) => drop(git(repo, &[command, &["--", path]].concat())),
        Step::Attributes(text) => repo.write(".gitattributes", text),
        Step::Setting([key, value]) => drop(git(repo, &["config", key, value])),
        Step::Commit => {
            git(repo, &["add", "--all"]);
            git(repo, &["commit", "--no-verify", "--no-gpg-sign", "--message", "Step"]);
        }
    }
}

#[track_caller]
fn assert_agrees_with_git(sandbox: &Sandbox) {
    let expected = git_records(sandbox, &["status", "--porcelain", "-z", "-uall", "--no-renames"]);
    let expected: Vec<_> = expected.iter().map(|line| line.trim_end_matches('/')).collect();
    let repo = Repo::open(&sandbox.root, &CODE_FILTER, &|_, _| false, None);
    for status in [crate::git::status::with_filters(&sandbox.root), repo.status_without_filters()] {
        let lines: Vec<_> = status.unwrap().iter().map(ToString::to_string).collect();
        assert_eq!(lines, expected);
    }

    let listing = &repo.work_tree.listing;
    let is_file = |path: &String| {
        let is_behind_link = sandbox.root.join(path).ancestors().skip(1).any(|it| it.is_symlink());
        sandbox.root.join(path).symlink_metadata().is_ok_and(|it| !it.is_dir()) && !is_behind_link
    };
    let listed_by_git =
        git_records(sandbox, &["ls-files", "-z", "--cached", "--others", "--exclude-standard"]);
    let actual = listing.files.iter().map(|file| file.path.to_string());
    assert_eq!(
        actual.filter(is_file).collect::<BTreeSet<_>>(),
        listed_by_git.into_iter().filter(is_file).collect()
    );
    for line in expected.iter().filter(|line| line.starts_with("??")) {
        let path = RepoPath::new(&line[3..]);
        assert_eq!(repo.is_uncommitted(&path), listing.get(&path).is_some(), "{line}");
    }
}

proptest! {
    #![proptest_config(seeded_config(80))]

    #[test]
    fn status_matches_git_for_any_tree_index_and_settings(
        committed in prop::collection::vec((select(PATHS), select(CONTENTS)), 0..8),
        steps in prop::collection::vec(step(), 1..14),
    ) {
        let repo = Sandbox::new();
        let excludes = repo.root.join("../excludes");
        git(&repo, &["config", "core.excludesFile", excludes.to_str().unwrap()]);
        let start = committed.into_iter().map(|(path, text)| Step::Write(path, text));
        start.chain([Step::Commit]).chain(steps).for_each(|step| apply_step(&repo, &step));
        assert_agrees_with_git(&repo);
    }
}

#[test]
fn status_matches_git_during_a_conflict() {
    let repo = Sandbox::new();
    ["both", "deleted"].iter().for_each(|path| repo.write(path, "old\n"));
    repo.commit("Start");
    repo.git(&["switch", "-c", "side"]);
    ["both", "deleted", "added"].iter().for_each(|path| repo.write(path, "side\n"));
    repo.commit("Side");
    repo.git(&["switch", "main"]);
    ["both", "added"].iter().for_each(|path| repo.write(path, "main\n"));
    repo.remove("deleted");
    repo.commit("Main");
    assert!(!git(&repo, &["merge", "side"]).status.success());
    assert_agrees_with_git(&repo);
}

#[test]
fn a_submodule_and_a_nested_clone_are_one_path_each() {
    let (repo, library) = (Sandbox::new(), Sandbox::new());
    library.write("lib.py", "one\n");
    library.commit("Start");
    let source = library.root.to_str().unwrap();
    repo.git(&["-c", "protocol.file.allow=always", "submodule", "add", source, "vendor/lib"]);
    repo.commit("Add the library");
    repo.git(&["clone", source, "copy"]);
    assert_agrees_with_git(&repo);

    let is_dirty = || {
        assert_agrees_with_git(&repo);
        let actual = Repo::open(&repo.root, &CODE_FILTER, &|_, _| false, None);
        [actual.status(), actual.status_without_filters()]
            .map(|it| it.unwrap()[0].is_dirty_submodule)
    };
    repo.write("vendor/lib/lib.py", "two\n");
    assert_eq!(is_dirty(), [true; 2]);
    repo.git_in(&repo.root.join("vendor/lib"), &["commit", "-am", "Move on"]);
    assert_eq!(is_dirty(), [false; 2]);
}

#[test]
fn only_the_git_program_runs_a_filter() {
    let repo = Sandbox::new();
    repo.write(".gitattributes", "*.dat filter=upper\n");
    repo.write("model.dat", "weights\n");
    repo.git(&["config", "filter.upper.clean", "touch ../ran; tr a-z A-Z"]);
    repo.commit("Start");
    repo.remove("../ran");
    apply_step(&repo, &Step::Touch("model.dat"));
    let actual = Repo::open(&repo.root, &CODE_FILTER, &|_, _| false, None);
    assert_eq!(actual.status_without_filters().unwrap().len(), 1);
    assert!(actual.is_uncommitted(&RepoPath::new("model.dat")));
    assert!(!repo.root.join("../ran").exists());
    assert_eq!(actual.status().unwrap(), []);
}

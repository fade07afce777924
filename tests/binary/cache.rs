//! Checks that the cache on disk changes nothing but the time.

use std::{fs, path::PathBuf, process::Command, thread};

use crate::{
    run::{BINARY, isolated},
    sandbox::Sandbox,
};

const NAMES: [&str; 6] =
    ["load_tokens", "save_tokens", "warm_up", "cool_down", "read_header", "write_header"];
const HANDOFF: &str = "# Tokens\n\n## State\n\n- `load_tokens` and `save_tokens` work.\n\
    - `warm_up` calls `cool_down` in `b.py`.\n- `read_header(path, strict)` and `write_header` work.\n\
    - `never_written` works, and `RETRIES = 3`.\n\n## Next steps\n\n1. Add `load_tokens_v2`.\n\
    2. Speed up `c.py` and `warm_up`.\n";

fn define(name: &str) -> String {
    format!("def {name}(path, strict):\n    text = open(path).read()\n    return text.strip()\n")
}

/// Returns a handoff that is too old for a scan, and whose code was renamed, moved and removed.
fn old_handoff() -> Sandbox {
    let repo = Sandbox::new();
    for (file, names) in ["a.py", "b.py", "c.py"].into_iter().zip(NAMES.chunks(2)) {
        repo.write(file, names.iter().map(|name| define(name)).collect::<String>());
    }
    repo.write("settings.py", "RETRIES = 3\n");
    repo.write("HANDOFF.md", HANDOFF);
    repo.commit("Hand off");
    for (old, new) in [("load_tokens", "fetch_tokens"), ("fetch_tokens", "get_tokens")] {
        repo.write("a.py", repo.read("a.py").replace(old, new));
        repo.commit("Rename it");
    }
    repo.git(&["mv", "b.py", "heat.py"]);
    repo.write("settings.py", "RETRIES = 5\n");
    repo.commit("Move it");
    repo.empty_commits(520);
    repo.write("heat.py", define("cool_down"));
    repo.commit("Drop it");
    repo
}

/// Returns everything that a check and a briefing print.
fn results(repo: &Sandbox, program: impl Fn() -> Command) -> String {
    let run = |arguments: &[&str]| {
        let output = program().current_dir(&repo.root).args(arguments).output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
        format!("{}\n{stdout}{stderr}", output.status)
    };
    run(&["check", "--output-format=json"]) + &run(&["brief"])
}

fn cached(repo: &Sandbox) -> String {
    results(repo, || isolated(BINARY, &repo.root))
}

fn uncached(repo: &Sandbox) -> String {
    results(repo, || {
        let mut command = isolated(BINARY, &repo.root);
        command.env("HANDOFF_NO_CACHE", "1");
        command
    })
}

fn cache_folder(repo: &Sandbox) -> PathBuf {
    repo.root.join(".git/handoff-cache")
}

fn cache_file(repo: &Sandbox) -> PathBuf {
    fs::read_dir(cache_folder(repo)).unwrap().next().unwrap().unwrap().path()
}

/// Returns whether a check reads the history back to the handoff's commit.
fn traces(repo: &Sandbox) -> bool {
    let output = isolated(BINARY, &repo.root).arg("check").env("HANDOFF_LOG", "debug").output();
    String::from_utf8(output.unwrap().stderr).unwrap().contains("trace{")
}

#[test]
fn a_warm_cache_saves_the_search_even_after_a_commit() {
    let repo = old_handoff();
    let expected = uncached(&repo);
    assert!(expected.contains("get_tokens") && expected.contains("RETRIES = 5"), "{expected}");
    assert!(!cache_folder(&repo).exists());
    assert_eq!([traces(&repo), traces(&repo)], [true, false]);
    assert_eq!(cached(&repo), expected);
    assert!(!fs::read_to_string(cache_file(&repo)).unwrap().contains("never_written"));

    repo.write("other.py", define("other_work"));
    repo.commit("Other work");
    assert!(!traces(&repo));
    assert_eq!(cached(&repo), uncached(&repo));
}

#[test]
fn a_damaged_cache_changes_no_result() {
    let repo = old_handoff();
    let expected = cached(&repo);
    let (file, mut random) = (cache_file(&repo), fastrand::Rng::with_seed(1));
    let whole = fs::read(&file).unwrap();
    let noise = whole.iter().map(|byte| if random.u8(..) == 0 { random.u8(..) } else { *byte });
    let misspelled = String::from_utf8_lossy(&whole).replace("get_tokens", "got_tokens");
    for damaged in
        [noise.collect(), misspelled.into(), whole[..whole.len() - 9].into(), vec![0; 999]]
    {
        assert_ne!(damaged, whole);
        fs::write(&file, damaged).unwrap();
        assert_eq!(cached(&repo), expected);
        assert!(!traces(&repo));
    }
    fs::remove_dir_all(cache_folder(&repo)).unwrap();
    fs::write(cache_folder(&repo), "A file, not a folder.").unwrap();
    assert_eq!(cached(&repo), expected);
}

#[cfg(target_os = "linux")]
#[test]
fn a_read_only_cache_changes_no_result() {
    use std::os::unix::fs::PermissionsExt;

    let repo = old_handoff();
    let read_only = |path| fs::set_permissions(path, fs::Permissions::from_mode(0o555)).unwrap();
    fs::create_dir(cache_folder(&repo)).unwrap();
    read_only(cache_folder(&repo));
    assert_eq!(results(&repo, || crate::run::unprivileged(&repo.root)), uncached(&repo));
    assert_eq!(fs::read_dir(cache_folder(&repo)).unwrap().count(), 0);

    fs::remove_dir(cache_folder(&repo)).unwrap();
    cached(&repo);
    read_only(cache_file(&repo));
    let before = fs::read(cache_file(&repo)).unwrap();
    repo.remove("c.py");
    repo.commit("Drop more");
    assert_eq!(results(&repo, || crate::run::unprivileged(&repo.root)), uncached(&repo));
    assert_eq!(fs::read(cache_file(&repo)).unwrap(), before);
}

#[test]
fn twelve_processes_can_share_the_cache() {
    let repo = old_handoff();
    let (root, expected) = (&repo.root, repo.run(&["check"]).stdout);
    fs::remove_dir_all(cache_folder(&repo)).unwrap();
    let check_twice = || [(); 2].map(|()| crate::run::run_in(root, &["check"]).stdout);
    let outputs = thread::scope(|scope| {
        [(); 12].map(|()| scope.spawn(check_twice)).map(|it| it.join().unwrap())
    });
    assert!(outputs.as_flattened().iter().all(|output| *output == expected));
    assert!(!traces(&repo));
    assert_eq!(cached(&repo), uncached(&repo));
}

#[test]
fn replacing_a_commit_does_not_leave_facts_behind() {
    let repo = old_handoff();
    let before = cached(&repo);
    repo.git(&["replace", "--graft", "HEAD~"]);
    assert_ne!(cached(&repo), before);
    assert_eq!(cached(&repo), uncached(&repo));
}

#[test]
fn results_are_the_same_with_and_without_the_cache_whatever_is_committed() {
    let (repo, mut random) = (old_handoff(), fastrand::Rng::with_seed(17));
    cached(&repo);
    for step in 0..24 {
        let (file, name) =
            (format!("{}.py", random.char('a'..='d')), random.choice(NAMES).unwrap());
        let text = fs::read_to_string(repo.root.join(&file)).unwrap_or_default();
        match random.u8(..8) {
            0 | 1 => repo.write(&file, text + &define(name)),
            2 => repo.write(&file, text.replace("(path", "_v2(path")),
            3 => repo.write(&file, define("other_work")),
            4 => repo.write("settings.py", format!("RETRIES = {}\n", random.u8(3..6))),
            5 => repo
                .write("HANDOFF.md", repo.read("HANDOFF.md") + &format!("- `{name}` is slow.\n")),
            6 => drop(repo.git(&["reset", "--hard", "HEAD~"])),
            _ => {
                repo.git(&["switch", "--create", &format!("side-{step}")]);
                repo.write(&file, "");
                repo.commit("Clear it");
                repo.git(&["switch", "main"]);
                repo.git(&["merge", "--no-ff", "-"]);
            }
        }
        if random.u8(..4) > 0 {
            repo.commit("Work");
        }
        assert_eq!(cached(&repo), uncached(&repo), "step {step}");
    }
}

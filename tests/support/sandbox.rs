//! Creates a real git repository in a temporary folder.

use std::{
    cell::Cell,
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
    process::Command,
    sync::Arc,
};

use super::link::Link;

pub struct Sandbox {
    pub root: PathBuf,
    /// The day of January 2026 that commits are made on.
    pub day: Cell<u32>,
    /// The number of git commands so far. Each one gets a timestamp one second after the last.
    git_calls: Cell<u32>,
    folder: Arc<tempfile::TempDir>,
}

impl Sandbox {
    pub fn new() -> Self {
        let sandbox = Self::without_git();
        sandbox.git(&["init", "-b", "main"]);
        sandbox
    }

    pub fn without_git() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap().join("my repo");
        fs::create_dir(&root).unwrap();
        Self { root, day: Cell::new(5), git_calls: Cell::new(0), folder: Arc::new(folder) }
    }

    /// Adds a linked worktree for `branch`, which starts at `HEAD` if it is new.
    pub fn add_worktree(&self, branch: &str) -> Self {
        let root = self.root.with_file_name(branch);
        self.git(&["worktree", "add", root.to_str().unwrap()]);
        Self {
            root,
            day: self.day.clone(),
            git_calls: self.git_calls.clone(),
            folder: self.folder.clone(),
        }
    }

    /// Returns a folder beside the repository that stands in for the user's home folder.
    pub fn home(&self) -> PathBuf {
        self.root.with_file_name("home")
    }

    /// Writes a chain handoff, without committing it.
    pub fn with(self, link: &Link) -> Self {
        self.write(&link.path, &link.text);
        self
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    /// Writes an executable shell script.
    #[cfg(unix)]
    pub fn script(&self, path: &str, body: &str) {
        use std::os::unix::fs::PermissionsExt;
        self.write(path, format!("#!/bin/sh\n{body}\n"));
        fs::set_permissions(self.root.join(path), fs::Permissions::from_mode(0o755)).unwrap();
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.root.join(path)).unwrap()
    }

    /// Returns the path and text of every file outside `.git`.
    pub fn files(&self) -> BTreeMap<String, String> {
        let walk = ignore::WalkBuilder::new(&self.root)
            .standard_filters(false)
            .filter_entry(|entry| entry.file_name() != ".git")
            .build();
        let files = walk.map(|entry| entry.unwrap().into_path()).filter(|path| path.is_file());
        let name = |path: &Path| {
            path.strip_prefix(&self.root).unwrap().to_str().unwrap().replace('\\', "/")
        };
        files.map(|path| (name(&path), fs::read_to_string(path).unwrap())).collect()
    }

    pub fn remove(&self, path: &str) {
        fs::remove_file(self.root.join(path)).unwrap();
    }

    /// Commits all changes, and returns the commit id.
    pub fn commit(&self, subject: &str) -> String {
        self.git(&["add", "-A"]);
        self.git(&["commit", "--allow-empty", "-m", subject]);
        self.git(&["rev-parse", "HEAD"])
    }

    /// Adds `count` empty commits to `main`. It uses `git fast-import` for speed.
    pub fn empty_commits(&self, count: usize) {
        let commit = "commit refs/heads/main\ncommitter test <test@example.invalid> 1768000000 \
         +0000\ndata 0\n";
        let script = self.root.join(".git/script");
        fs::write(&script, format!("{commit}from refs/heads/main^0\n{}", commit.repeat(count - 1)))
            .unwrap();
        let mut import = Command::new("git");
        import
            .args(["fast-import", "--quiet"])
            .current_dir(&self.root)
            .stdin(fs::File::open(script).unwrap());
        assert!(import.status().unwrap().success());
    }

    /// Runs git in the repository, asserts that it succeeds, and returns its trimmed output.
    pub fn git(&self, arguments: &[&str]) -> String {
        self.git_in(&self.root, arguments)
    }

    pub fn git_in(&self, folder: &Path, arguments: &[&str]) -> String {
        let second = self.git_calls.replace(self.git_calls.get() + 1);
        let time =
            format!("2026-01-{:02}T10:{:02}:{:02}Z", self.day.get(), second / 60, second % 60);
        let output = Command::new("git")
            .args(["-c", "user.name=test", "-c", "user.email=test@example.invalid"])
            .args(arguments)
            .current_dir(folder)
            .env_remove("GIT_DIR")
            .env_remove("GIT_INDEX_FILE")
            .envs([("GIT_CONFIG_GLOBAL", "/dev/null"), ("GIT_CONFIG_NOSYSTEM", "1")])
            .envs([("GIT_AUTHOR_DATE", &time), ("GIT_COMMITTER_DATE", &time)])
            .output()
            .expect("git is installed");
        assert!(
            output.status.success(),
            "git {arguments:?}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }
}

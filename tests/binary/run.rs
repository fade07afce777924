//! Runs the command line.

use std::{path::Path, process::Command};

use serde_json::Value;

use crate::{link::Link, sandbox::Sandbox};

pub const BINARY: &str = env!("CARGO_BIN_EXE_handoff");

#[derive(Debug)]
pub struct Output {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

/// Returns a command that runs in `folder`, and that cannot find the user's real agent sessions.
pub fn isolated(program: &str, folder: &Path) -> Command {
    let mut command = Command::new(program);
    command.current_dir(folder).env("HOME", folder.with_file_name("home"));
    for variable in ["CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME"] {
        command.env_remove(variable);
    }
    command
}

/// Returns a command for the binary that has to obey permissions, even if the tests run as root.
#[cfg(target_os = "linux")]
pub fn unprivileged(folder: &Path) -> Command {
    use std::os::unix::fs::MetadataExt;

    if folder.metadata().unwrap().uid() != 0 {
        return isolated(BINARY, folder);
    }
    let mut command = isolated("setpriv", folder);
    command.args(["--inh-caps=-all", "--bounding-set=-all", BINARY]);
    command
}

/// Runs the binary with an empty `PATH`, so that it cannot run `git`.
pub fn run_in(folder: &Path, arguments: &[&str]) -> Output {
    let output = isolated(BINARY, folder)
        .args(arguments)
        .env("PATH", "")
        .env("NO_COLOR", "1")
        .output()
        .unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Output {
        code: output.status.code().unwrap(),
        stdout: text(output.stdout),
        stderr: text(output.stderr),
    }
}

/// Runs `handoff check` in `folder`, and returns its JSON report.
pub fn json_in(folder: &Path, arguments: &[&str]) -> Value {
    let output = run_in(folder, &[&["check", "--output-format", "json"], arguments].concat());
    serde_json::from_str(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"))
}

/// Returns the string `field` of each item in a JSON array.
pub fn field_values<'a>(list: &'a Value, field: &str) -> Vec<&'a str> {
    list.as_array().unwrap().iter().map(|item| item[field].as_str().unwrap()).collect()
}

impl Sandbox {
    pub fn run(&self, arguments: &[&str]) -> Output {
        run_in(&self.root, arguments)
    }

    pub fn json(&self, arguments: &[&str]) -> Value {
        json_in(&self.root, arguments)
    }

    /// Commits `link` with a function `load_tokens`, and renames that function in a second commit.
    pub fn with_renamed_function(link: &Link) -> Self {
        let repo = Self::new().with(link);
        repo.write("src/store.rs", "pub fn load_tokens() {}\n");
        repo.commit("Start");
        repo.write("src/store.rs", "pub fn read_tokens() {}\n");
        repo.commit("Say read");
        repo
    }
}

/// Returns a handoff that mentions `load_tokens` on line 15, after a character whose length differs
/// in each position encoding.
pub fn mentioning_load_tokens() -> Link {
    Link::first().with_line("Where We Are", "- 🙂 `load_tokens` works.")
}

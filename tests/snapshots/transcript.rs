//! Runs the binary, records what it prints, and compares the record with a snapshot.

use std::{
    fs,
    io::Write,
    process::{Command, Output, Stdio},
};

use serde_json::Value;

use crate::sandbox::Sandbox;

/// Patterns for whatever differs between runs, with their replacements, in the order of use.
const FILTERS: &[(&str, &str)] = &[
    // Fixtures are dated January 2026. Those dates stay visible, and later ones come from the clock.
    (r"20(?:26-(?:0[2-9]|1\d)|2[7-9]-\d\d|[3-9]\d-\d\d)-\d\d", "[today]"),
    (r"\[today\]([T _-])\d\d[:-]\d\d(?:[:-]\d\d(?:\.\d+)?)?", "[today]$1[time]"),
    (r"\[today\]-\d{6}\b", "[today]-[time]"),
    (r"\b\d+ days\b", "[age] days"),
    // The padding of the age column depends on how many digits the ages have.
    (r"\[age\] days {2,}", "[age] days  "),
    (r#"(age_days\\?": ?)\d+"#, "$1[age]"),
    (r"standalone-[0-9a-f]{8}", "standalone-[tag]"),
    (r"(\b|\\n)[0-9a-f]{40}\b", "$1[full-commit]"),
    (r"(\b|\\n)[0-9a-f]{12}\b", "$1[digest]"),
    (r"(\b|\\n)[0-9a-f]{7}\b", "$1[commit]"),
];

/// Returns a command that inherits only `PATH`, and has a scratch home folder and a fixed time zone.
pub fn command(repo: &Sandbox, arguments: &[&str]) -> Command {
    let home = repo.root.with_file_name("home");
    fs::create_dir_all(&home).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_handoff"));
    command.args(arguments).current_dir(&repo.root).env_clear();
    command.env("PATH", std::env::var_os("PATH").unwrap()).env("HOME", home);
    command.envs([("TZ", "UTC"), ("NO_COLOR", "1"), ("GIT_CONFIG_NOSYSTEM", "1")]);
    for role in ["AUTHOR", "COMMITTER"] {
        command.env(format!("GIT_{role}_NAME"), "test");
        command.env(format!("GIT_{role}_EMAIL"), "test@example.invalid");
    }
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

/// Runs a command line. Words are split at spaces, except inside single quotes.
pub fn execute(repo: &Sandbox, line: &str, input: &str) -> Output {
    let mut arguments = Vec::new();
    for (index, part) in line.split('\'').enumerate() {
        if index % 2 == 1 {
            arguments.push(part);
        } else {
            arguments.extend(part.split_whitespace());
        }
    }
    let mut child = command(repo, &arguments).spawn().unwrap();
    // A command that refuses its arguments may exit before it reads its input.
    child.stdin.take().unwrap().write_all(input.as_bytes()).ok();
    child.wait_with_output().unwrap()
}

#[derive(Default)]
pub struct Transcript {
    text: String,
}

impl Transcript {
    /// Adds a heading that says what the following entries are about.
    pub fn heading(&mut self, title: &str) {
        self.text += &format!("======== {title}\n\n");
    }

    /// Adds text, with the temporary folder masked and carriage returns made visible.
    pub fn record(&mut self, repo: &Sandbox, text: &str) {
        let folder = repo.root.parent().unwrap();
        let uri = tower_lsp::lsp_types::Url::from_file_path(folder).unwrap();
        self.text += &text
            .replace(uri.as_str(), "file://[temp]")
            .replace(folder.to_str().unwrap(), "[temp]")
            .replace('\r', "␍");
        self.text.push('\n');
    }

    /// Runs a command line, and returns its standard output.
    pub fn run(&mut self, repo: &Sandbox, line: &str) -> String {
        self.run_with_input(repo, line, "")
    }

    pub fn run_all(&mut self, repo: &Sandbox, lines: &[&str]) {
        for line in lines {
            self.run(repo, line);
        }
    }

    pub fn run_with_json(&mut self, repo: &Sandbox, line: &str, input: &Value) {
        self.run_with_input(repo, line, &format!("{input}\n"));
    }

    pub fn run_with_input(&mut self, repo: &Sandbox, line: &str, input: &str) -> String {
        self.record_run(repo, line, input, execute(repo, line, input))
    }

    /// Runs a command line, and keeps only its exit code unless it is refused.
    pub fn run_for_error(&mut self, repo: &Sandbox, line: &str) {
        let mut output = execute(repo, line, "");
        if output.status.code() != Some(2) {
            output.stdout.clear();
            output.stderr.clear();
        }
        self.record_run(repo, line, "", output);
    }

    fn record_run(&mut self, repo: &Sandbox, line: &str, input: &str, output: Output) -> String {
        let stdout = String::from_utf8(output.stdout).unwrap();
        let stderr = String::from_utf8(output.stderr).unwrap();
        let code = output.status.code().unwrap();
        let mut entry = format!("$ handoff {line}\nexit code: {code}\n");
        for (name, text) in [("stdin", input), ("stdout", &stdout), ("stderr", &stderr)] {
            if !text.is_empty() {
                let ending = if text.ends_with('\n') { "" } else { "\n[no final newline]\n" };
                entry += &format!("---- {name}\n{text}{ending}");
            }
        }
        self.record(repo, &entry);
        stdout
    }

    /// Compares the transcript with `snapshots/NAME.snap`.
    pub fn assert_snapshot(self, name: &str) {
        let version = format!(r"\b{}\b", regex::escape(env!("CARGO_PKG_VERSION")));
        let mut settings = insta::Settings::clone_current();
        settings.set_prepend_module_to_snapshot(false);
        settings.set_omit_expression(true);
        settings.set_filters(FILTERS.iter().copied());
        settings.add_filter(&version, "[version]");
        settings.bind(|| insta::assert_snapshot!(name, self.text));
    }
}

/// Runs command lines in one repository, and compares their transcript with a snapshot.
pub fn assert_commands(name: &str, repo: &Sandbox, lines: &[&str]) {
    let mut transcript = Transcript::default();
    transcript.run_all(repo, lines);
    transcript.assert_snapshot(name);
}

//! Helpers that run actions and fill in a generated handoff's prompts.

use std::{
    io::Write,
    process::{Command, Stdio},
};

use regex::{Captures, Regex};
use serde_json::Value;

use crate::{
    run::{BINARY, field_values},
    sandbox::Sandbox,
};

impl Sandbox {
    /// Builds a command for the binary. The `bin/` beside the repository comes first on the PATH.
    pub fn command(&self, arguments: &[&str]) -> Command {
        self.command_of(BINARY, arguments)
    }

    pub fn command_of(&self, program: &str, arguments: &[&str]) -> Command {
        let path = std::env::var_os("PATH").unwrap();
        let path = std::env::join_paths(
            [self.root.join("../bin")].into_iter().chain(std::env::split_paths(&path)),
        );
        let mut command = crate::run::isolated(program, &self.root);
        command.args(arguments).current_dir(&self.root).env("PATH", path.unwrap());
        command
            .env_remove("WAI_PROJECT")
            .env_remove("BEADS_DIR")
            .env("GIT_CONFIG_GLOBAL", "/dev/null");
        for role in ["AUTHOR", "COMMITTER"] {
            command
                .env(format!("GIT_{role}_NAME"), "test")
                .env(format!("GIT_{role}_EMAIL"), "test@example.invalid");
        }
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// Runs an action with `prose` on standard input. Returns the exit code and the JSON result.
    pub fn attempt(&self, arguments: &[&str], prose: &Value) -> (i32, Value) {
        let from: &[&str] = if prose.is_null() { &[] } else { &["--from", "-"] };
        let mut child = self.command(&[arguments, &["--json"], from].concat()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(prose.to_string().as_bytes()).ok();
        let output = child.wait_with_output().unwrap();
        (
            output.status.code().unwrap(),
            serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}")),
        )
    }

    /// Runs an action with `prose` on standard input, and asserts that it succeeds.
    #[track_caller]
    pub fn act_with(&self, arguments: &[&str], prose: &Value) -> ActionOutput {
        let (code, result) = self.attempt(arguments, prose);
        assert_eq!(code, 0, "{result:#}");
        let text = |field: &str| result[field].as_str().unwrap_or_default().to_owned();
        ActionOutput {
            path: text("handoff"),
            report: text("report"),
            notes: result["notes"].to_string(),
            result,
        }
    }

    #[track_caller]
    pub fn act(&self, arguments: &[&str]) -> ActionOutput {
        self.act_with(arguments, &Value::Null)
    }

    /// Asserts that an action asks a question and writes nothing. Returns `ID: OPTION OPTION…`.
    #[track_caller]
    pub fn expect_question(&self, arguments: &[&str]) -> String {
        let before = self.files();
        let (code, result) = self.attempt(arguments, &Value::Null);
        assert_eq!((code, &before), (3, &self.files()), "{result:#}");
        format!(
            "{}: {}",
            result["question"]["id"].as_str().unwrap(),
            field_values(&result["question"]["options"], "id").join(" ")
        )
    }

    /// Asserts that an action fails and writes nothing. Returns the error message.
    #[track_caller]
    pub fn expect_error(&self, arguments: &[&str]) -> String {
        let before = self.files();
        let (code, result) = self.attempt(arguments, &Value::Null);
        assert_eq!((code, &before), (2, &self.files()), "{result:#}");
        result["message"].as_str().unwrap().to_owned()
    }

    /// Returns the rule of each finding that `check` reports, at any level.
    pub fn rules(&self) -> Vec<String> {
        field_values(&self.json(&[])["findings"], "rule").into_iter().map(str::to_owned).collect()
    }

    /// Replaces each prompt with `answer`. Asserts that `check` finds only the prompts before
    /// that, and nothing afterwards.
    #[track_caller]
    pub fn fill(&self, path: &str, answer: &str) {
        assert_eq!(self.rules(), ["empty-section"], "{}", self.run(&["check"]).stdout);
        let text =
            self.read(path).replace("#   (add the command that tests this work)", "make check");
        let place = |prompt: &Captures| {
            answer.replace("{place}", &prompt.get(0).unwrap().start().to_string())
        };
        self.write(path, Regex::new("<!--.*?-->").unwrap().replace_all(&text, place).as_ref());
        assert_eq!(self.rules(), [""; 0], "{}", self.run(&["check"]).stdout);
    }
}

/// The result of a successful action.
pub struct ActionOutput {
    pub path: String,
    pub report: String,
    pub notes: String,
    pub result: Value,
}

pub fn today() -> String {
    jiff::ZonedDateTime::now().date().to_string()
}

#[track_caller]
pub fn assert_has(text: &str, pieces: &[&str]) {
    pieces.iter().for_each(|piece| assert!(text.contains(piece), "no {piece:?} in:\n{text}"));
}

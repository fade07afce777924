//! Works out the true outcome of a command, from its exit code and from what it printed.
//!
//! The exit code alone is not enough: `cargo test | tail` exits with 0 when tests fail, and
//! `cargo test && cargo clippy` exits with 1 when they pass.

mod judge;
mod purpose;
mod report;
mod shell;
mod steps;
#[cfg(test)]
mod tests;
mod writes;

use serde::Serialize;

pub use self::report::SCANNED_BYTES;
use self::{
    judge::Signs,
    purpose::Purpose,
    report::Report,
    steps::{Step, find_steps},
};
use crate::text::regex;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Outcome {
    Passed,
    Failed,
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CheckKind {
    Tests,
    Build,
}

/// How a command ended, as far as the transcript shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Code(i64),
    /// It could not be started, or was stopped, as by a time limit.
    Aborted,
    /// There is output, but no word on whether or how the command ended.
    NotShown,
    Running,
}

#[derive(Debug)]
pub struct CommandRun {
    pub command: String,
    pub outcome: Outcome,
    /// The few lines of output that show a failure.
    pub failure_lines: Vec<String>,
    pub written_files: Vec<String>,
    tests: Option<Outcome>,
    build: Option<Outcome>,
    /// The programs that the command line runs, apart from lookups.
    steps: Vec<Step>,
    /// What the output has shown so far. It can arrive in several parts.
    signs: Signs,
    exit: Exit,
}

impl CommandRun {
    pub fn new(command: &str) -> Self {
        let parts = shell::split(command);
        let mut run = Self {
            command: command.trim().to_owned(),
            outcome: Outcome::Unknown,
            failure_lines: Vec::new(),
            written_files: writes::written_files(&parts),
            tests: None,
            build: None,
            steps: find_steps(&parts),
            signs: Signs::default(),
            exit: Exit::Running,
        };
        run.judge();
        run
    }

    /// Returns the outcome of the tests or the build, or `None` if the command did not run them.
    pub fn outcome_of(&self, kind: CheckKind) -> Option<Outcome> {
        match kind {
            CheckKind::Tests => self.tests,
            CheckKind::Build => self.build,
        }
    }

    /// Returns false if the command was still running when it was last seen.
    pub fn has_ended(&self) -> bool {
        self.exit != Exit::Running
    }

    /// Returns whether the command tests, builds or lints the code.
    pub fn is_check(&self) -> bool {
        self.tests.is_some() || self.steps.iter().any(|step| step.purpose != Purpose::Other)
    }

    /// Returns whether the command only looks at things, as `grep` and `git log` do.
    pub fn is_lookup(&self) -> bool {
        self.steps.is_empty()
    }

    /// Returns whether something went wrong. A `grep` that finds nothing fails, but does not count.
    pub fn is_setback(&self) -> bool {
        let is_own =
            self.steps.iter().any(|it| it.sets_exit_code) || !self.failure_lines.is_empty();
        self.outcome == Outcome::Failed && is_own
    }

    /// Returns whether the command may have run tests or a build that its output does not show.
    pub fn may_include(&self, kind: CheckKind) -> bool {
        let may_include = |step: &Step| match (step.purpose, kind) {
            (Purpose::Checks, _) => true,
            (Purpose::Other, CheckKind::Tests) => step.is_custom,
            // Almost any tool can be some project's build.
            (Purpose::Other, CheckKind::Build) => !self.command.contains("git "),
            (Purpose::Lint | Purpose::Test, CheckKind::Build) => {
                (step.compiles_first || step.is_custom && step.purpose == Purpose::Lint)
                    && !self.command.contains("fmt")
            }
            _ => false,
        };
        // A command that was not meant to test, but did, is probably a script or a git hook.
        let has_tested = self.tests.is_some() && !self.has(Purpose::Test);
        let watches_ci = ["gh run ", "gh pr checks"].iter().any(|it| self.command.contains(it));
        self.steps.iter().any(may_include) || self.signs.ran_hooks || has_tested || watches_ci
    }

    /// Returns whether the command wrote a handoff with this program.
    pub fn writes_handoff(&self) -> bool {
        self.outcome == Outcome::Passed
            && regex!(r"(?-u)\bhandoff (?:generate|advance)\b").is_match(&self.command)
            && !self.command.contains("--dry-run")
    }

    /// Returns the command without the parts that only shorten its output.
    pub fn essence(&self) -> &str {
        let command = self.command.strip_prefix("cd . && ").unwrap_or(&self.command);
        let trimming = regex!(r"(?-u)(?: 2>&1)?(?: ?\| ?(?:head|tail)[ n0-9-]*)*$");
        &command[..trimming.find(command).map_or(command.len(), |found| found.start())]
    }

    /// Returns whether this run passed, and covers what failed in an `earlier` run.
    pub fn resolves(&self, earlier: &Self) -> bool {
        if self.outcome != Outcome::Passed {
            return false;
        }
        let (own, other) = (self.essence(), earlier.essence());
        let is_same = own == other || own.split(" && ").any(|part| part == other);
        is_same || self.runs_all_tests() && earlier.tests == Some(Outcome::Failed)
    }

    /// Returns whether the command runs a whole test suite, and not only tests that it names.
    pub fn runs_all_tests(&self) -> bool {
        self.steps.iter().any(|step| step.runs_all_tests)
    }

    fn has(&self, purpose: Purpose) -> bool {
        self.steps.iter().any(|step| step.purpose == purpose)
    }

    /// Returns how many bytes from each end of the output are needed to judge the command. A lookup
    /// needs only the agent's own header, and a script shows a crash or a summary in its last lines.
    pub(super) fn wanted_output(&self) -> usize {
        match (self.is_lookup(), self.is_check()) {
            (true, _) => 250,
            (_, true) => SCANNED_BYTES,
            _ => 800,
        }
    }

    /// Returns a command that has ended with this exit code and output.
    #[cfg(any(test, fuzzing))]
    pub fn finished(command: &str, code: i64, output: &str) -> Self {
        let mut run = Self::new(command);
        run.record_result(Exit::Code(code), output);
        run
    }

    /// Records how the command ended. A known exit code is never replaced by less exact news.
    pub(super) fn record_exit(&mut self, exit: Exit) {
        if !matches!(self.exit, Exit::Code(_)) || matches!(exit, Exit::Code(_)) {
            self.exit = exit;
        }
        self.judge();
    }

    /// Records how the command ended, and its output or a further part of that.
    pub(super) fn record_result(&mut self, exit: Exit, output: &str) {
        self.record_exit(exit);
        if self.is_lookup() {
            if self.outcome == Outcome::Failed {
                self.written_files.clear();
            }
            return;
        }
        let report = Report::new(output, self.wanted_output());
        self.read_signs(&report);
        self.judge();
        if self.outcome == Outcome::Failed && self.failure_lines.is_empty() {
            self.failure_lines = report.failure_lines();
        }
    }
}

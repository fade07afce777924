//! Works out the true outcome of a command, from its exit code and from what it printed.
//!
//! The exit code alone is not enough: `cargo test | tail` exits with 0 when tests fail, and
//! `cargo test && cargo clippy` exits with 1 when they pass.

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
    /// False if the command was still running when it was last seen.
    pub has_ended: bool,
    tests: Option<Outcome>,
    build: Option<Outcome>,
    /// The programs that the command line runs, apart from lookups.
    steps: Vec<Step>,
    /// What the output has shown so far. It can arrive in several parts.
    signs: Signs,
    exit: Exit,
}

#[derive(Debug, Default)]
struct Signs {
    failed_tests: bool,
    passed_tests: bool,
    build_error: bool,
    finished_build: bool,
    failed_task: bool,
    crash: bool,
    /// Whether output was seen, and had no word of an error.
    is_quiet: bool,
    echoed_code: Option<i64>,
}

impl CommandRun {
    pub fn new(command: &str) -> Self {
        let parts = shell::split(command);
        let mut run = Self {
            command: command.trim().to_owned(),
            outcome: Outcome::Unknown,
            failure_lines: Vec::new(),
            written_files: writes::written_files(&parts),
            has_ended: false,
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
    pub fn may_include_checks(&self) -> bool {
        // A command that was not meant to test, but did, is probably a script or a git hook.
        self.has(Purpose::Checks) || self.tests.is_some() && !self.has(Purpose::Test)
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
        let (own, other) = (self.essence(), earlier.essence());
        let runs_all = self.steps.iter().any(|step| step.runs_all_tests);
        self.outcome == Outcome::Passed
            && (own.contains(other) || runs_all && earlier.tests == Some(Outcome::Failed))
    }

    fn has(&self, purpose: Purpose) -> bool {
        self.steps.iter().any(|step| step.purpose == purpose)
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
        let report = Report::new(if self.is_lookup() { "" } else { output });
        if !self.is_lookup() {
            self.read_signs(&report);
        }
        self.judge();
        if self.outcome == Outcome::Failed && self.failure_lines.is_empty() && !self.is_lookup() {
            self.failure_lines = report.failure_lines();
        }
        if self.outcome == Outcome::Failed && self.is_lookup() {
            self.written_files.clear();
        }
    }

    fn read_signs(&mut self, report: &Report) {
        let is_certain =
            self.exit == Exit::Code(0) && self.steps.iter().all(|it| it.sets_exit_code);
        let (is_check, has_build) = (self.is_check(), self.has(Purpose::Build));
        let signs = &mut self.signs;
        signs.failed_tests |= report.has_failed_tests();
        signs.passed_tests |= report.has_passed_tests();
        if !is_certain && !signs.failed_tests {
            signs.build_error |= is_check && report.has_build_error();
            signs.finished_build |= is_check && report.has_finished_build();
            signs.failed_task |= report.has_failed_task();
            signs.crash |=
                report.has_crash() || is_check && !signs.finished_build && report.has_setup_error();
            signs.is_quiet = has_build && !report.mentions_error();
        }
        if self.command.contains("$?")
            || ["PIPESTATUS", "pipestatus"].iter().any(|it| self.command.contains(it))
        {
            signs.echoed_code = report.echoed_code().or(signs.echoed_code);
        }
    }

    fn judge(&mut self) {
        let signs = &self.signs;
        let has_error = signs.build_error
            || signs.failed_task
            || signs.echoed_code > Some(0) && self.is_check();
        let shows_failure = signs.failed_tests || has_error || signs.crash && !signs.passed_tests;
        let has_failed = matches!(self.exit, Exit::Aborted)
            || matches!(self.exit, Exit::Code(code) if code != 0);
        self.has_ended = self.exit != Exit::Running;

        let tests_failed = signs.failed_tests
            || signs.build_error && !signs.passed_tests && !self.has(Purpose::Lint);
        let shows_tests = signs.failed_tests || signs.passed_tests;
        let tests = self.judge_step(Purpose::Test, tests_failed, signs.passed_tests, shows_failure);
        self.tests = (self.has(Purpose::Test) || shows_tests).then_some(tests);

        let compiles = self.steps.iter().any(|it| it.purpose == Purpose::Test && it.compiles_first);
        // Many compilers print nothing when they succeed.
        let is_shown = self.steps.iter().any(|it| it.purpose == Purpose::Build && !it.is_filtered);
        let is_silent = is_shown && self.exit == Exit::Code(0) && signs.is_quiet && !shows_failure;
        let has_built = is_silent
            || signs.finished_build
            || shows_tests
            || tests == Outcome::Passed && compiles;
        let build_failed = signs.build_error && !self.has(Purpose::Lint);
        let build = self.judge_step(Purpose::Build, build_failed, has_built, shows_failure);
        self.build =
            (self.has(Purpose::Build) || compiles || signs.finished_build).then_some(build);

        let results = [self.tests, self.build];
        self.outcome = match self.exit {
            _ if has_failed || shows_failure => Outcome::Failed,
            _ if results.contains(&Some(Outcome::Unknown)) => Outcome::Unknown,
            Exit::Code(_) => Outcome::Passed,
            Exit::NotShown if results.contains(&Some(Outcome::Passed)) => Outcome::Passed,
            _ => Outcome::Unknown,
        };
    }

    /// Judges the steps with one purpose, given what the output says about them and about any step.
    fn judge_step(
        &self,
        purpose: Purpose,
        has_failed: bool,
        has_passed: bool,
        shows_failure: bool,
    ) -> Outcome {
        let mut own = self.steps.iter().filter(|step| step.purpose == purpose).peekable();
        let sets_exit_code = own.peek().is_some() && own.all(|step| step.sets_exit_code);
        let is_alone = self.steps.iter().all(|step| step.purpose == purpose);
        match self.exit {
            _ if has_failed => Outcome::Failed,
            Exit::Running => Outcome::Unknown,
            Exit::Code(0) if sets_exit_code => Outcome::Passed,
            Exit::Code(_) if sets_exit_code && is_alone && !has_passed => Outcome::Failed,
            Exit::Aborted => Outcome::Unknown,
            _ if is_alone && shows_failure => Outcome::Failed,
            _ if has_passed => Outcome::Passed,
            _ => Outcome::Unknown,
        }
    }
}

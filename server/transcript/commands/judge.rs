//! Weighs a command's exit code against what its output shows.

use super::{CommandRun, Exit, Outcome, purpose::Purpose, report::Report};

/// What a command's output has shown.
#[derive(Debug, Default)]
pub struct Signs {
    failed_tests: bool,
    passed_tests: bool,
    found_no_tests: bool,
    /// Whether git hooks ran, which often include tests.
    pub ran_hooks: bool,
    build_error: bool,
    finished_build: bool,
    failed_task: bool,
    crash: bool,
    /// Whether output was seen, and had no word of an error.
    is_quiet: bool,
    echoed_code: Option<i64>,
}

impl CommandRun {
    pub(super) fn read_signs(&mut self, report: &Report) {
        let is_certain =
            self.exit == Exit::Code(0) && self.steps.iter().all(|it| it.sets_exit_code);
        let (is_check, has_build) = (self.is_check(), self.has(Purpose::Build));
        let line_count = report.line_count();
        let is_whole = self.steps.iter().all(|it| it.shown_lines > line_count);
        let signs = &mut self.signs;
        signs.failed_tests |= report.has_failed_tests();
        signs.passed_tests |= report.has_passing_summary() || is_whole && report.has_passing_part();
        signs.ran_hooks |= self.command.contains("git ") && report.shows_git_hooks();
        signs.found_no_tests |= is_check && report.has_no_tests();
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

    pub(super) fn judge(&mut self) {
        let signs = &self.signs;
        let has_error = signs.build_error
            || signs.failed_task
            || signs.echoed_code > Some(0) && self.is_check();
        let shows_failure = signs.failed_tests
            || has_error
            || signs.crash && !signs.passed_tests && signs.echoed_code != Some(0);
        let has_failed = matches!(self.exit, Exit::Aborted)
            || matches!(self.exit, Exit::Code(code) if code != 0);

        let tests_failed = signs.failed_tests
            || signs.build_error && !signs.passed_tests && !self.has(Purpose::Lint);
        let shows_tests = signs.failed_tests || signs.passed_tests;
        let tests = self.judge_step(Purpose::Test, tests_failed, signs.passed_tests, shows_failure);
        let is_empty_run = tests == Outcome::Passed && signs.found_no_tests && !signs.passed_tests;
        let tests = if is_empty_run { Outcome::Unknown } else { tests };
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

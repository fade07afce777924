//! Reads what the output of a test run, a build or a linter says about its result.

use std::borrow::Cow;

use itertools::Itertools;
use regex::Regex;

use crate::text::regex;

/// Runners report at the start or the end of their output, so only this much of each is read.
pub const SCANNED_BYTES: usize = 6_000;
const MAX_FAILURE_LINES: usize = 3;
/// A longer line is data, such as minified code, rather than a message.
const MAX_LINE_BYTES: usize = 600;

pub struct Report<'a>(Cow<'a, str>);

impl<'a> Report<'a> {
    /// Keeps `length` bytes from each end of `output`.
    pub fn new(output: &'a str, length: usize) -> Self {
        let mut text = Cow::Borrowed(output);
        if output.len() > 2 * length {
            // Cut at line breaks, because a credential that is cut in two would not be recognised.
            let head = &output[..output.floor_char_boundary(length)];
            let tail = &output[output.ceil_char_boundary(output.len() - length)..];
            let (head, tail) = (head.rsplit_once('\n'), tail.split_once('\n'));
            text = format!("{}\n{}", head.unwrap_or_default().0, tail.unwrap_or_default().1).into();
        }
        if text.contains('\u{1b}') {
            text = regex!(r"\x1b\[[0-9;?]*[A-Za-z]").replace_all(&text, "").into_owned().into();
        }
        Self(text)
    }

    pub fn has_failed_tests(&self) -> bool {
        failed_tests().is_match(&self.0)
    }

    /// Returns whether a summary of the whole run counts passing tests.
    pub fn has_passing_summary(&self) -> bool {
        let summary = regex!(
            r"(?mxR-u)(?:^|[\w:=,|\]]\ +|\(|^\ +|(?u:[✓✔✅])\ *)[1-9][0-9]*\ (?:tests?\ )?(?:passed|passing|pass)\b
            | \b[1-9][0-9]*\ (?:tests?|examples?|assertions),\ (?:with\ )?0\ failures | ^OK(?:$|\ \()
            | (?:\#|(?u:ℹ))\ pass\ [1-9] | (?i:all\ (?:[0-9]+\ )?tests\ passed) | 100%\ tests\ passed
            | Failures:\ 0,\ Errors:\ 0 | Passed!\ +- | ^\ *Failed:\ +0$ | \*\*\ TEST\ SUCCEEDED | \[100%\]$"
        );
        summary.is_match(&self.0)
    }

    /// Returns whether one package has passed. That says nothing of those that are not shown.
    pub fn has_passing_part(&self) -> bool {
        let part = regex!(
            r"(?mxR-u)^(?:\[[\w:-]+\]\ )?(?:ok\s+[!-~]+\s+(?:[0-9.]+s|\(cached\))$|PASS$|---\ PASS)
            | test\ result:\ ok\.\ [1-9] | ^ok\s[ -~\t]+coverage: | ^\ *0\ fail$"
        );
        part.is_match(&self.0)
    }

    pub fn has_no_tests(&self) -> bool {
        let none = regex!(
            r"(?-u)[Nn]o tests? (?:found|ran|to run|files found)|Ran 0 tests|ok\. 0 passed|\b0 (?:tests|examples),"
        );
        none.is_match(&self.0)
    }

    pub fn shows_git_hooks(&self) -> bool {
        let hooks = regex!(
            r"husky|lint-staged|pre-commit|pre-push|lefthook|\[STARTED\]|\.\.\.Passed|[✓✔]|Output too large"
        );
        hooks.is_match(&self.0)
    }

    pub fn line_count(&self) -> usize {
        memchr::memchr_iter(b'\n', self.0.trim_end().as_bytes()).count() + 1
    }

    pub fn has_build_error(&self) -> bool {
        build_error().is_match(&self.0)
    }

    pub fn has_finished_build(&self) -> bool {
        let summary = regex!(
            r"(?mx-u)^\s*Finished\ (?:`|dev|release|test) | (?i:\bbuilt\ in\ [0-9]|compiled\ successfully|build\ (?:succe|complete))"
        );
        summary.is_match(&self.0)
    }

    /// Returns whether a task runner, a linter or the shell says that the command failed.
    pub fn has_failed_task(&self) -> bool {
        failed_task().is_match(&self.0)
    }

    /// Returns whether a program crashed or could not start. A passing test may log that too.
    pub fn has_crash(&self) -> bool {
        crash().is_match(&self.0)
    }

    /// Works like `has_crash`, with wordings that mean a failure only in the output of a check.
    pub fn has_setup_error(&self) -> bool {
        let error = regex!(
            r"(?mxR-u)No\ such\ file\ or\ directory | could\ not\ be\ found | [Cc]annot\ find\ (?:module|package)
            | ^\ *(?:ERROR|Error|error)[\ :] | Permission\ denied | [Mm]issing\ script | is\ not\ recognized\ as"
        );
        error.is_match(&self.0)
    }

    pub fn mentions_error(&self) -> bool {
        error_word().is_match(&self.0)
    }

    /// Returns the exit code that a command such as `echo "exit: $?"` printed.
    pub fn echoed_code(&self) -> Option<i64> {
        let echo = regex!(
            r"(?mRi-u)^[ -~]{0,30}?(?:exit(?:ed)?(?:[ _]?(?:code|status))?|\brc|status) ?[=: ] ?([0-9]{1,3})[ )=-]*$"
        );
        echo.captures_iter(&self.0).filter_map(|found| found[1].parse().ok()).max()
    }

    /// Returns the few lines that best show what failed.
    pub fn failure_lines(&self) -> Vec<String> {
        for patterns in
            [&[failed_tests(), build_error()][..], &[crash(), failed_task()], &[error_word()]]
        {
            let matches = patterns.iter().flat_map(|it| it.find_iter(&self.0).take(20));
            let lines = matches.map(|it| it.end()).sorted().map(|end| self.line_at(end));
            let is_useful = |line: &&str| {
                (5..MAX_LINE_BYTES).contains(&line.len())
                    && !["Traceback", "//", "+ "].iter().any(|it| line.starts_with(it))
            };
            let lines = lines.filter(is_useful).unique().take(MAX_FAILURE_LINES);
            let lines = lines.map(str::to_owned).collect_vec();
            if !lines.is_empty() {
                return lines;
            }
        }
        Vec::new()
    }

    fn line_at(&self, offset: usize) -> &str {
        let start = self.0[..offset].rfind(['\n', '\r']).map_or(0, |end| end + 1);
        self.0[start..].split(['\n', '\r']).next().unwrap_or_default().trim()
    }
}

/// In these patterns, a line may start with a prefix such as `[test]` or `app:test:`, which a task
/// runner adds, or with a line number from `grep -n`.
fn failed_tests() -> &'static Regex {
    regex!(
        r"(?mxR-u)^(?:\[[\w:-]+\]|[\w@/-]+:\w+:|[0-9]+:)?[\ \t]*(?:
            ---\ FAIL | FAIL(?:$|[\ \t:]) | FAILED(?:$|[\ \t]) | FAILURES! | \(fail\)\ [!-~] | not\ ok\ [0-9]
          | ERROR\ [!-~]+\.py\b | (?:\#|(?u:ℹ))\ fail\ [1-9] | Failed!\ +- | \*\*\ TEST\ FAILED
          | (?:=+\ |(?:Tests?|Test\ Files|Test\ Suites|Specs):?\ +)?(?:[0-9]+\ [a-z]+(?:,|\ \|)\ )*
              [1-9][0-9]*\ (?:tests?\ )?(?:failed|failing|fail|failures?)(?:$|[,.]|\ [(|]|\ in\ [0-9]|\ out\ of)
          | (?:=+\ )?(?:[0-9]+\ [a-z]+,\ )*[1-9][0-9]*\ errors?\ in\ [0-9.]+s
          | [0-9]+\ runs,\ [0-9]+\ assertions,\ 0\ failures,\ [1-9] )
        | \btest\ result:\ FAILED | \.\.\.\ FAILED$ | ::[!-~]+\ FAILED | \b[0-9]+\ passed[,;]\ [1-9][0-9]*\ failed
        | Tests\ run:\ [0-9]+,\ (?:Failures:\ [1-9]|Failures:\ 0,\ Errors:\ [1-9])
        | tests?(?:\ completed|\ passed)?,\ (?:with\ )?[1-9][0-9]*\ (?:tests\ )?fail | Some\ tests\ failed | error:\ test\ failed
        | ^\ +Errors\ +[1-9][0-9]*\ errors?$ | ^!+\ KeyboardInterrupt
        | ^Testing\ failed | Unhandled\ error\ between\ tests | Test\ run\ [ -~]*failed\ after | ^Tests:\ [0-9]+,\ [ -~]*(?:Failures|Errors):\ [1-9]"
    )
}

fn build_error() -> &'static Regex {
    regex!(
        r"(?mxR-u)^error\[E[0-9]+\] | ^error:\ (?:could\ not\ compile|aborting) | \berror\ (?:TS|CS|MSB)[0-9]+
        | ^(?:vet:\ )?[!-~]+\.go:[0-9]+:[0-9]+:\ [!-~] | \[(?:build|setup)\ failed\] | :[0-9]+:\ (?:fatal\ )?error[:\[]
        | BUILD\ FAIL | Build\ (?:failed|FAILED|error) | Failed\ to\ compile | error\ during\ build
        | \*\*\ \(CompileError\) | ==\ Compilation\ error
        | ^xcodebuild:\ error | Writing\ error\ result\ bundle | ^e:\ [!-~]+\.kts? | undefined\ reference\ to
        | ninja:\ build\ stopped | CMake\ Error | ^Type\ error: | COMPILATION\ ERROR"
    )
}

fn failed_task() -> &'static Regex {
    regex!(
        r"(?mxR-u)^g?make(?:\[[0-9]+\])?:\ \*\*\* | ^npm\ (?:ERR!|error)\ [!-~] | ELIFECYCLE | ERROR\ task\ failed
        | ^error:?\ (?:script\ [ -~]+\ exited\ with|Command\ failed|Recipe\ [ -~]+\ failed) | Failed\ to\ run\ task
        | \bFound\ [1-9][0-9]*\ errors?(?:\.|\ in|\ and|$) | problems?\ \([1-9][0-9]*\ error | ^[1-9][0-9]*\ issues:$
        | ERR_PNPM_ | ERROR\ +run\ failed | ^\ *[1-9][0-9]*\ (?:errors?$|issues?\ found) | \b[1-9][0-9]*\ offenses?\ detected
        | would\ be\ reformatted | Code\ style\ issues\ found | ^Diff\ in\ [!-~] | \.\.\.Failed$"
    )
}

fn crash() -> &'static Regex {
    regex!(
        r"(?mxR-u)^Traceback\ \(most\ recent | ^(?:[\w.]+\.)?[A-Z]\w*(?:Error|Exception)(?:\ \[\w+\])?:\ [!-~] 
        | ^(?:[\w.-]+:\ )?(?:panic|fatal|error|Error|ERROR):\ [!-~] | Segmentation\ fault | no\ such\ file\ or\ directory:
        | command\ not\ found | :\ not\ found$ | No\ module\ named | ^\*\*\ \([\w.]+\)"
    )
}

fn error_word() -> &'static Regex {
    regex!(
        r"(?i-u)(?:fatal|error|exception|failed|cannot|conflict|denied|refused|rejected|timed out|not found|no such|undefined)\b"
    )
}

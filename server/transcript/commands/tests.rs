use super::{
    CheckKind::{Build, Tests},
    CommandRun,
    Outcome::{self, Failed, Passed, Unknown},
};

fn run(command: &str, code: i64, output: &str) -> CommandRun {
    CommandRun::finished(command, code, output)
}

#[test]
fn a_failure_behind_a_pipe_is_read_from_the_output() {
    for (command, output) in [
        ("go test ./...", "--- FAIL: TestRetry (0.01s)"),
        ("mise run test", "[test] FAIL\texample/upload\t0.2s"),
        ("uv run pytest -q", "2 failed, 9 passed in 0.31s"),
        ("python -m pytest", "=== 1 error in 0.10s ==="),
        ("python3 -m unittest", "FAILED (failures=1)"),
        ("bun test", "(fail) retries twice"),
        ("npx jest", "Tests:       1 failed, 4 passed, 5 total"),
        ("pnpm vitest run", " \u{1b}[2mTests\u{1b}[22m  \u{1b}[31m1 failed\u{1b}[39m | 3 passed"),
        ("npm test", "  4 passing\n  1 failing"),
        ("node --test", "ℹ pass 3\nℹ fail 1"),
        ("bundle exec rspec", "7 examples, 2 failures"),
        ("bin/rails test", "5 runs, 9 assertions, 0 failures, 1 errors, 0 skips"),
        ("mix test", "3 doctests, 12 tests, 1 failure"),
        ("./mvnw test", "[ERROR] Tests run: 8, Failures: 1, Errors: 0"),
        ("dotnet test", "Failed!  - Failed: 1, Passed: 3"),
        ("cargo test", "error[E0425]: cannot find value `delay`"),
        ("xcodebuild test", "xcodebuild: error: No scheme has that name"),
        ("pnpm --filter web test", " ERR_PNPM_NO_SCRIPT  Missing script: test"),
        ("pytest", "bash: pytest: command not found"),
        ("./scripts/ci.sh", "test result: FAILED. 3 passed; 1 failed"),
    ] {
        let run = run(&format!("{command} 2>&1 | tail -20"), 0, output);
        assert_eq!((run.outcome, run.outcome_of(Tests)), (Failed, Some(Failed)), "{command}");
        assert!(!run.failure_lines.is_empty(), "{command}");
    }
}

#[test]
fn the_outcome_is_unknown_unless_the_exit_code_or_the_output_shows_it() {
    let cases: [(&str, i64, &str, Outcome, Option<Outcome>); 19] = [
        ("go test ./... | grep ^ok", 0, "ok  \tshop/a\t0.1s", Unknown, Some(Unknown)),
        ("cargo test | head -1", 0, "test result: ok. 3 passed; 0 failed", Unknown, Some(Unknown)),
        ("cargo test | head -9", 0, "test result: ok. 3 passed; 0 failed", Passed, Some(Passed)),
        ("cargo test absent", 0, "test result: ok. 0 passed; 0 failed", Unknown, Some(Unknown)),
        ("./gradlew build -x test", 0, "BUILD SUCCESSFUL", Passed, None),
        ("cargo test", 0, "", Passed, Some(Passed)),
        ("cargo test | grep retry", 0, "retry", Unknown, Some(Unknown)),
        ("cargo test || true", 0, "", Unknown, Some(Unknown)),
        ("set -o pipefail; cargo test | tail -1", 0, "", Passed, Some(Passed)),
        ("cargo test && git log | head", 0, "", Passed, Some(Passed)),
        ("pytest | tail", 0, "ValueError: logged\n9 passed in 1s", Passed, Some(Passed)),
        ("npm test | tail", 0, "Attempt 2 failed: busy\n 9 pass\n 0 fail", Passed, Some(Passed)),
        ("pytest >log; echo \"exit: $?\"", 0, "exit: 1", Failed, Some(Failed)),
        ("pytest && ruff check", 1, "9 passed in 1s\nFound 2 errors.", Failed, Some(Passed)),
        ("ruff check && pytest", 1, "Found 2 errors.", Failed, Some(Unknown)),
        ("bash -lc 'cd web && npm run test:unit'", 1, "", Failed, Some(Failed)),
        ("cat ci.log | tail", 0, "--- FAIL: TestRetry", Passed, None),
        ("git commit -m \"Run cargo test\"", 0, "", Passed, None),
        ("cat >a.md <<EOF\nnpm test\nEOF\nruff check tests", 0, "", Passed, None),
    ];
    for (command, code, output, outcome, tests) in cases {
        let run = run(command, code, output);
        assert_eq!((run.outcome, run.outcome_of(Tests)), (outcome, tests), "{command}");
    }
}

#[test]
fn tests_of_compiled_code_also_show_whether_it_builds() {
    let build = |command, code, output| run(command, code, output).outcome_of(Build);
    assert_eq!(build("cargo test", 101, "test result: FAILED. 1 failed"), Some(Passed));
    assert_eq!(build("cargo test", 101, "error: could not compile `a`"), Some(Failed));
    assert_eq!(build("pytest", 0, ""), None);
    assert_eq!(build("go build ./... 2>&1 | head", 0, ""), Some(Passed));
    assert_eq!(build("go build ./... 2>&1 | grep upload", 0, ""), Some(Unknown));
    assert_eq!(build("npx tsc | head", 0, "a.ts(1,2): error TS2304: No name"), Some(Failed));
}

#[test]
fn files_that_the_shell_writes_are_found() {
    let written = |command| run(command, 0, "").written_files;
    assert_eq!(written("cd web && cat > 'a b.js' <<'EOF'\nx > y\nEOF"), ["web/a b.js"]);
    assert_eq!(written("sed -i '' 's/a/b/' src/a.py src/b.py"), ["src/a.py", "src/b.py"]);
    assert_eq!(written("sed -n 1p a.py 2>/dev/null; pytest > log.txt; echo a > $OUT"), [""; 0]);
}

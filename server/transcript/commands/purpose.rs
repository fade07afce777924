//! Decides what a simple command is for: testing, building, linting, or only looking at things.

use crate::text::regex;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// Its output may quote a failure, as `cat test.log` does, but is not the report of a run.
    Lookup,
    Test,
    Build,
    Lint,
    /// A task such as `make check`, which may include tests and a build.
    Checks,
    Other,
}

#[rustfmt::skip]
const LOOKUPS: &[&str] = &[
    "[", "[[", "}", "awk", "basename", "cat", "cd", "chmod", "column", "cp", "curl", "cut", "date", "diff",
    "done", "du", "echo", "egrep", "esac", "exit", "export", "false", "fd", "fi", "file", "find", "for",
    "get-childitem", "get-content", "gh", "grep", "handoff", "head", "jq", "kill", "less", "ln", "ls", "lsof",
    "mkdir", "mv", "nl", "pgrep", "pkill", "printf", "ps", "pwd", "read", "rg", "rm", "sed", "select-object",
    "select-string", "set", "sleep", "sort", "source", "stat", "tail", "tee", "test", "touch", "tr", "tree",
    "true", "type", "uniq", "unset", "wc", "which", "xargs",
];
const GIT_ACTIONS: [&str; 6] = ["cherry-pick", "commit", "merge", "pull", "push", "rebase"];
/// Words that run the command after them.
#[rustfmt::skip]
const WRAPPERS: &[&str] = &[
    "!", "{", "bash", "bunx", "command", "corepack", "do", "else", "env", "exec", "gtimeout", "if", "nice",
    "nohup", "npx", "pnpx", "proxy", "rtk", "sh", "sudo", "then", "time", "timeout", "uvx", "xcrun",
    "xvfb-run", "zsh",
];
/// Programs that run another command after `run` or `exec`.
#[rustfmt::skip]
const ENVIRONMENTS: &[&str] =
    &["bundle", "conda", "coverage", "direnv", "hatch", "pdm", "pipenv", "pixi", "poetry", "uv"];
/// Programs that take the names of tasks, in any position.
#[rustfmt::skip]
const TASK_RUNNERS: &[&str] = &[
    "bun", "composer", "deno", "docker", "docker-compose", "gradle", "gradlew", "just", "make", "mise", "mvn", "mvnw", "npm",
    "nx", "pnpm", "rake", "sbt", "task", "turbo", "vp", "xcodebuild", "yarn",
];
/// Programs that compile the code before they test it.
#[rustfmt::skip]
const COMPILERS: &[&str] = &[
    "bazel", "cargo", "dotnet", "go", "gradle", "gradlew", "mix", "mvn", "mvnw", "sbt", "swift",
    "xcodebuild", "zig",
];

/// Returns the program's name and its arguments, without variables and wrappers before them.
pub fn unwrap(mut words: &[String]) -> (String, &[String]) {
    while let [first, rest @ ..] = words {
        let name = first.rsplit(['/', '\\']).next().unwrap_or(first).to_lowercase();
        let name = name.trim_end_matches(".exe").trim_end_matches(".cmd");
        let next = rest.first().map_or("", String::as_str);
        let is_option =
            first.contains('=') || first.starts_with(|c: char| c == '-' || c.is_ascii_digit());
        let runs_next = next == "exec" && name != "docker"
            || next == "run" && ENVIRONMENTS.contains(&name)
            || name == "rtk" && matches!(next, "test" | "err")
            || next == "-m" && name.starts_with("py") && name != "pytest";
        if name == "nix"
            && let Some(flag) = rest.iter().position(|it| it == "-c" || it == "--command")
        {
            words = &rest[flag + 1..];
            continue;
        }
        words = match rest.iter().position(|word| word == "--") {
            Some(end) if runs_next && matches!(name, "mise" | "npm") => &rest[end + 1..],
            _ if runs_next && !is_option => &rest[1..],
            _ if is_option || WRAPPERS.contains(&name) => rest,
            _ => return (name.to_owned(), rest),
        };
    }
    (String::new(), words)
}

pub fn compiles_first(program: &str) -> bool {
    COMPILERS.contains(&program)
}

/// Returns whether the arguments of a test command name no file and no test.
pub fn selects_no_tests(arguments: &[String]) -> bool {
    let mut operands = arguments.iter().filter(|word| !word.starts_with('-'));
    operands.all(|word| {
        regex!(r"^(?:run|nextest|discover|\./\.\.\.|tests?/?|test:(?:ci|all))$").is_match(word)
    })
}

/// Returns whether a command that is not known to be a check is a project's own task or script.
pub fn is_custom_task(program: &str, arguments: &[String]) -> bool {
    const KNOWN: [&str; 14] = [
        "add", "ci", "clean", "compose", "dev", "doc", "i", "info", "install", "ps", "remove",
        "start", "tree", "update",
    ];
    let task = arguments.iter().find(|word| !word.starts_with('-') && *word != "run");
    let is_runner = TASK_RUNNERS.contains(&program)
        || program == "cargo" && arguments.first().is_some_and(|it| it != "run");
    program.ends_with(".sh")
        || is_runner && task.is_some_and(|task| !KNOWN.contains(&task.as_str()))
}

pub fn classify(program: &str, arguments: &[String]) -> Purpose {
    if program == "git" {
        let changes_history = |word: &String| GIT_ACTIONS.contains(&word.as_str());
        return if arguments.iter().take(3).any(changes_history) {
            Purpose::Other
        } else {
            Purpose::Lookup
        };
    }
    let has = |words: &[&str]| arguments.iter().any(|it| words.contains(&it.as_str()));
    if program.is_empty()
        || LOOKUPS.contains(&program)
        || has(&["--help", "--version", "--collect-only", "--list", "-list", "--dry-run"])
        || program == "make" && has(&["-n"])
    {
        return Purpose::Lookup;
    }
    let mut names =
        arguments.iter().filter(|word| !word.starts_with(['-', '+']) && !word.contains([' ', '=']));
    let first = names.clone().next().map_or("", String::as_str);
    if matches!(first, "install" | "i" | "add" | "remove" | "view" | "info" | "list" | "ls" | "why")
    {
        return Purpose::Other;
    }
    let purpose = match (program, first) {
        ("cargo", "check") | ("make" | "ninja", "" | "all") => Some(Purpose::Build),
        ("cargo", "t" | "nextest") | ("npm", "t") | ("nox", _) => Some(Purpose::Test),
        ("rake", "") => Some(Purpose::Checks),
        ("zig", "build") if has(&["test"]) => Some(Purpose::Test),
        ("npm", "ci") => None,
        ("cmake", _) if has(&["--build"]) => Some(Purpose::Build),
        ("node" | "tsx", _) if has(&["--test"]) => Some(Purpose::Test),
        ("docker" | "docker-compose", _) if !has(&["run", "exec", "build"]) => None,
        _ if TASK_RUNNERS.contains(&program) => {
            let purposes: Vec<_> =
                names.filter(|it| !it.contains('/')).filter_map(|it| by_name(it)).collect();
            purposes.iter().find(|it| **it == Purpose::Test).or(purposes.first()).copied()
        }
        _ if regex!(r"^(?:py|node$|tsx$|ts-node$|ruby$|php$|perl$)").is_match(program)
            && program != "pytest" =>
        {
            let script = first.rsplit('/').next().unwrap_or(first);
            by_name(script).or_else(|| {
                names.nth(1).and_then(|it| by_name(it)).filter(|it| *it == Purpose::Test)
            })
        }
        _ => by_name(program).or_else(|| by_name(first).filter(|_| !first.contains(['/', '.']))),
    };
    match purpose {
        Some(Purpose::Test)
            if has(&["--no-run"])
                || program.starts_with("gradle") && has(&["-x"]) && has(&["build"])
                || program == "go" && has(&["-c"]) =>
        {
            Purpose::Build
        }
        purpose => purpose.unwrap_or(Purpose::Other),
    }
}

/// Classifies the name of a program, a script or a task.
fn by_name(name: &str) -> Option<Purpose> {
    name.split(['-', '_', ':', '.']).find_map(|word| match word {
        "test" | "tests" | "pytest" | "unittest" | "jest" | "vitest" | "mocha" | "rspec"
        | "phpunit" | "pest" | "ctest" | "tox" | "bats" | "e2e" | "gotestsum" | "ginkgo"
        | "coverage" => Some(Purpose::Test),
        "build" | "compile" | "tsc" | "tsgo" | "typecheck" | "webpack" | "msbuild" | "javac"
        | "gcc" | "g++" | "pdflatex" | "latexmk" | "xelatex" | "typst" | "hugo" | "clang"
        | "rustc" | "assemble" => Some(Purpose::Build),
        "lint" | "clippy" | "vet" | "eslint" | "ruff" | "mypy" | "pyright" | "biome" | "oxlint"
        | "rubocop" | "flake8" | "credo" | "shellcheck" | "prettier" | "fmt" | "format"
        | "gofmt" => Some(Purpose::Lint),
        "check" | "checks" | "ci" | "verify" | "validate" | "precommit" | "preflight" | "gate"
        | "quality" | "qa" | "all" | "prepush" | "presubmit" => Some(Purpose::Checks),
        _ => None,
    })
}

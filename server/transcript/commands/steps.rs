//! Finds the programs that a command line runs, and whether a failure of each would be seen.

use super::{
    purpose::{self, Purpose},
    shell::{self, Connector, SimpleCommand},
};

/// One program of a command line that is not a lookup.
#[derive(Debug)]
pub struct Step {
    pub purpose: Purpose,
    /// Whether a failure of this step makes the whole command line fail.
    pub sets_exit_code: bool,
    /// Whether the output goes to a file or through a filter such as `grep`, which can hide errors.
    pub is_filtered: bool,
    /// How many lines of output are shown before failures could be cut off, as by `head`.
    pub shown_lines: usize,
    /// Whether the step is a task or a script whose content only the project knows.
    pub is_custom: bool,
    pub compiles_first: bool,
    /// Whether the step runs all tests, and not only some that it names.
    pub runs_all_tests: bool,
}

pub fn find_steps(parts: &[SimpleCommand]) -> Vec<Step> {
    let sets = |option: fn(&String) -> bool| {
        parts.iter().any(|it| it.words[0] == "set" && it.words.iter().any(option))
    };
    let (has_pipefail, stops_on_error) =
        (sets(|it| it == "pipefail"), sets(|it| it.starts_with("-e")));
    let (mut steps, mut is_hidden_later, mut is_filtered) = (Vec::new(), false, false);
    let mut shown_lines = usize::MAX;
    for (from_end, part) in parts.iter().rev().enumerate() {
        let is_piped = part.next == Connector::Pipe;
        is_hidden_later |= part.next == Connector::Other
            || part.next == Connector::Sequence && from_end > 0 && !stops_on_error;
        is_filtered &= is_piped;
        shown_lines = if is_piped { shown_lines } else { usize::MAX };
        let sets_exit_code = !is_hidden_later && (!is_piped || has_pipefail);
        let (program, arguments) = purpose::unwrap(&part.words);
        // The script of `bash -c` is a command line of its own.
        if let [shell, flag, script] = &part.words[..]
            && shell.ends_with("sh")
            && matches!(flag.as_str(), "-c" | "-lc")
        {
            let inner = find_steps(&shell::split(script)).into_iter();
            steps.extend(
                inner.map(|it| Step { sets_exit_code: it.sets_exit_code && sets_exit_code, ..it }),
            );
            continue;
        }
        let purpose = match purpose::classify(&program, arguments) {
            // A script such as `tests/run` is known by its folder.
            Purpose::Other if part.words[0].trim_start_matches("./").starts_with("test") => {
                Purpose::Checks
            }
            purpose => purpose,
        };
        if purpose != Purpose::Lookup {
            let is_filtered = is_filtered || !part.outputs.is_empty();
            steps.push(Step {
                purpose,
                sets_exit_code,
                is_filtered,
                shown_lines,
                is_custom: purpose::is_custom_task(&program, arguments),
                compiles_first: purpose::compiles_first(&program),
                runs_all_tests: purpose == Purpose::Test && purpose::selects_no_tests(arguments),
            });
        }
        shown_lines = shown_lines.min(line_limit(&program, arguments));
        let keeps_errors = program.ends_with("grep")
            && arguments.iter().any(|it| it.contains("error"))
            && !arguments.iter().any(|it| it.starts_with("-v"));
        is_filtered |=
            !keeps_errors && !matches!(program.as_str(), "head" | "tail" | "tee" | "cat");
    }
    steps
}

/// Returns how many lines a program in a pipeline passes on without hiding a failure.
fn line_limit(program: &str, arguments: &[String]) -> usize {
    let keeps_failures = |word: &String| {
        word.starts_with("-v")
            || word.to_lowercase().contains("fail")
            || word.ends_with("result")
            || word.ends_with("result:")
    };
    match program {
        "head" => arguments
            .iter()
            .find_map(|it| it.trim_start_matches(['-', 'n']).parse().ok())
            .unwrap_or(10),
        "grep" | "egrep" | "rg" if !arguments.iter().any(keeps_failures) => 0,
        _ => usize::MAX,
    }
}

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
    for (from_end, part) in parts.iter().rev().enumerate() {
        let is_piped = part.next == Connector::Pipe;
        is_hidden_later |= part.next == Connector::Other
            || part.next == Connector::Sequence && from_end > 0 && !stops_on_error;
        is_filtered &= is_piped;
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
        let purpose = purpose::classify(&program, arguments);
        if purpose != Purpose::Lookup {
            let is_filtered = is_filtered || !part.outputs.is_empty();
            steps.push(Step {
                purpose,
                sets_exit_code,
                is_filtered,
                compiles_first: purpose::compiles_first(&program),
                runs_all_tests: purpose == Purpose::Test && purpose::selects_no_tests(arguments),
            });
        }
        is_filtered |= !matches!(program.as_str(), "head" | "tail" | "tee" | "cat");
    }
    steps
}

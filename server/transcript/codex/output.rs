//! Reads the exit code and the output from the several forms in which Codex reports a command.

use std::borrow::Cow;

use crate::{
    text::regex,
    transcript::{
        commands::{Exit, SCANNED_BYTES},
        raw::{Json, Raw},
    },
};

pub struct CommandResult<'a> {
    pub exit: Exit,
    /// The id by which a later call asks for more output.
    pub process: Option<String>,
    pub output: Cow<'a, str>,
}

impl<'a> CommandResult<'a> {
    /// Parses a result that has a header, or that is a JSON object.
    pub fn parse(text: &'a str) -> Self {
        if let Some(result) = Self::from_json(Json::parse(text).value()) {
            return result;
        }
        let (header, output) = text.split_once("Output:\n").unwrap_or((text, text));
        let state = regex!(
            r"(?m)^(?:(?:Process exited with code|Exit code:) (-?[0-9]+)|Process running with session ID ([0-9]+))"
        );
        let Some(found) = state.captures(header) else {
            let has_failed =
                regex!(r"^(?:\w+ failed|failed in sandbox|execution error)").is_match(text);
            let exit = if has_failed { Exit::Aborted } else { Exit::NotShown };
            return Self { exit, process: None, output: text.into() };
        };
        let code = found.get(1).and_then(|code| code.as_str().parse().ok());
        let process = found.get(2).map(|id| id.as_str().to_owned());
        Self { exit: code.map_or(Exit::Running, Exit::Code), process, output: output.into() }
    }

    fn from_json(object: Raw) -> Option<Self> {
        let [output, code, process, metadata] =
            object.get_all(["output", "exit_code", "session_id", "metadata"]);
        let code = code.integer().or_else(|| metadata.get("exit_code").integer());
        let process = process.integer().map(|id| id.to_string());
        let exit = match (code, &process) {
            (Some(code), _) => Exit::Code(code),
            (None, Some(_)) => Exit::Running,
            (None, None) if output.is_null() => return None,
            (None, None) => Exit::NotShown,
        };
        Some(Self { exit, process, output: output.excerpt(SCANNED_BYTES).into_owned().into() })
    }

    /// Parses one text that a script printed. It can hold the results of several commands.
    pub fn parse_printed(text: &'a str) -> Vec<Self> {
        let mut results = Vec::new();
        Self::collect_json(Json::parse(text).value(), 3, &mut results);
        let is_separator = regex!(r"^\s*[-=]{3}[^\n]*\s*$").is_match(text) && text.len() < 40;
        if results.is_empty() && !is_separator {
            results.push(Self::from_printed_text(text));
        }
        results
    }

    fn collect_json(value: Raw, depth: usize, results: &mut Vec<Self>) {
        if let Some(result) = Self::from_json(value) {
            results.push(result);
        } else if depth > 0 {
            let values = value.members().map(|(_, value)| value);
            values.chain(value.items()).for_each(|it| Self::collect_json(it, depth - 1, results));
        }
    }

    /// A script may print the exit code or the process id in its own words, before or after the
    /// output. JSON that was shortened, and so no longer parses, also ends up here.
    fn from_printed_text(text: &'a str) -> Self {
        let state = regex!(
            r#"(?mi-u)(?:^|^[ -~]{0,40}?[(\[ ]|")(?:exit(?:[_ ]?code)?"?\s?[=: ]\s?(-?[0-9]+)|session(?:[_ ]?id)?"?[=:]\s?([0-9]+))(?:$|[\]),]| [-=]| session)"#
        );
        let head = &text[..text.floor_char_boundary(250)];
        let tail = text.trim_end().rsplit('\n').next().filter(|line| line.len() < 80);
        let found = state.captures(head).or_else(|| state.captures(tail?));
        let group = |index| Some(found.as_ref()?.get(index)?.as_str().to_owned());
        let exit = match (group(1).and_then(|code| code.parse().ok()), group(2)) {
            (Some(code), _) => Exit::Code(code),
            (None, Some(_)) => Exit::Running,
            (None, None) => Exit::NotShown,
        };
        let is_escaped = head.contains(r#""output":"#);
        let output = if is_escaped { text.replace(r"\n", "\n").into() } else { text.into() };
        Self { exit, process: group(2), output }
    }
}

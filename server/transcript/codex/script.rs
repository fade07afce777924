//! Finds the commands, patches and plan in the JavaScript that Codex passes to its `exec` tool. The
//! script is never run: only its string literals and the keys before them are read.

use super::patch::patched_files;
use crate::{text::regex, transcript::commands::CommandRun};

#[derive(Default)]
pub struct Script {
    pub commands: Vec<String>,
    pub patched_files: Vec<String>,
    /// Each step with its status.
    pub plan: Vec<(String, String)>,
    /// The id of the running process whose output the script asks for. It is empty if the script
    /// computes it.
    pub polled_process: Option<String>,
    /// Whether the script runs commands that it computes, and that therefore cannot be read.
    pub has_hidden_commands: bool,
}

impl Script {
    pub fn parse(source: &str) -> Self {
        let (mut script, mut unlabelled) = (Self::default(), Vec::new());
        let (mut step, mut status) = (None, None);
        for (key, literal) in literals(source) {
            match key {
                "cmd" => script.commands.push(literal),
                "command" if source.contains("tools.shell") => script.commands.push(literal),
                "step" => step = Some(literal),
                "status" => status = Some(literal),
                _ if literal.contains("*** Begin Patch") => {
                    script.patched_files.extend(patched_files(&literal).map(str::to_owned));
                }
                "" => unlabelled.push(literal),
                _ => {}
            }
            if step.is_some() && status.is_some() && source.contains("update_plan") {
                script.plan.extend(step.take().zip(status.take()));
            }
        }
        if !source.contains("tools.exec_command") && !source.contains("tools.shell") {
            script.commands.clear();
        } else if script.commands.is_empty() {
            // The commands are probably in a list. Tests and builds can be told from other texts.
            unlabelled.retain(|text| text.contains(' ') && CommandRun::new(text).is_check());
            script.has_hidden_commands = unlabelled.is_empty();
            script.commands = unlabelled;
        }
        let poll = regex!(r#"(?-u)write_stdin\(\{[ -|\s]*?session_id"?\s*:\s*([0-9]+)"#);
        let is_poll = source.contains("write_stdin") && script.commands.is_empty();
        script.polled_process =
            is_poll.then(|| poll.captures(source).map_or(String::new(), |it| it[1].to_owned()));
        script
    }
}

/// Returns each string literal, with the key that it is the value of, or else an empty key.
fn literals(source: &str) -> impl Iterator<Item = (&str, String)> {
    let mut position = 0;
    std::iter::from_fn(move || {
        loop {
            let start = position + source[position..].find(['"', '\'', '`', '/'])?;
            let rest = &source[start..];
            if rest.starts_with('/') {
                position = start + if rest.starts_with("//") { rest.find('\n')? } else { 1 };
                continue;
            }
            let (value, length) = read_literal(rest, source[..start].ends_with("String.raw"));
            position = start + length;
            if !source[position..].trim_start().starts_with(':') {
                return Some((key_before(source[..start].trim_end_matches("String.raw")), value));
            }
        }
    })
}

fn key_before(text: &str) -> &str {
    let key = text.trim_end().strip_suffix([':', '=']).unwrap_or("").trim_end();
    let key = key.trim_end_matches(['"', '\'']);
    &key[key.trim_end_matches(|c: char| c.is_ascii_alphanumeric() || c == '_').len()..]
}

/// Decodes the literal at the start of `source`, and returns it with its length in the source.
fn read_literal(source: &str, is_raw: bool) -> (String, usize) {
    let (mut value, mut chars) = (String::new(), source.chars());
    let quote = chars.next();
    while let Some(c) = chars.next().filter(|c| Some(*c) != quote) {
        match if c == '\\' { chars.next() } else { None } {
            // A quotation mark in a regular expression starts no literal, so do not run past it.
            None if c == '\n' && quote != Some('`') => break,
            None => value.push(c),
            Some(escaped) if is_raw => value.extend([c, escaped]),
            Some('n') => value.push('\n'),
            Some('r') => value.push('\r'),
            Some('t') => value.push('\t'),
            Some('u') => {
                let digits: String = chars.by_ref().take(4).collect();
                let decoded = u32::from_str_radix(&digits, 16).ok().and_then(char::from_u32);
                value.push(decoded.unwrap_or(char::REPLACEMENT_CHARACTER));
            }
            Some(escaped) => value.push(escaped),
        }
    }
    (value, source.len() - chars.as_str().len())
}

//! Words the parts of a session as single lines of Markdown.

use itertools::Itertools;

use crate::{
    text::{
        markup::{code_span, one_line},
        phrase::{collapse_whitespace, truncate},
        regex,
    },
    transcript::{CommandRun, Message, MessageKind},
};

const MAX_COMMAND_CHARS: usize = 140;
const MAX_FAILURE_CHARS: usize = 160;

/// Returns the text on one line. If it is too long, it is cut after a word.
pub fn shorten(text: &str, limit: usize) -> String {
    let line = truncate(text, limit);
    let is_cut = line.chars().count() > limit || collapse_whitespace(text).chars().count() > limit;
    match line.rsplit_once(' ') {
        Some((start, last)) if is_cut && last.len() < 30 => format!("{start} …"),
        _ => line,
    }
}

/// Works like `shorten`, but keeps the end too, because a request often follows pasted output.
fn abridge(text: &str, limit: usize) -> String {
    let line = collapse_whitespace(text);
    if line.chars().count() <= limit {
        return line;
    }
    let end: String = line.chars().tail(limit / 3).collect();
    let end = end.split_once(' ').map_or(&end[..], |(_, words)| words);
    format!("{} {end}", shorten(&line, limit - limit / 3))
}

/// Returns the text with no character changed. If Markdown could turn part of it into a link, an
/// image or a tag, the whole becomes a code span.
pub fn verbatim(text: &str, limit: usize) -> String {
    let line = abridge(text, limit);
    let outside_code = regex!("`[^`]+`").replace_all(&line, "");
    let has_markup =
        regex!(r"`|<[^\s=0-9]|\]\(|\]\[|~~|^\[.\]|^[#>|]|^[-+*] ").is_match(&outside_code);
    if has_markup || line.contains("<!--") || line.contains("``") || line.contains("\\`") {
        code_span(&line)
    } else {
        one_line(&line)
    }
}

/// Returns a line such as `The user said: "Keep the old name."`.
pub fn quote_message(message: &Message, limit: usize) -> String {
    let lead = match (message.kind, &message.context) {
        (MessageKind::Answer, Some(question)) => {
            format!("Asked \"{}\", the user answered", verbatim(question, 120))
        }
        (MessageKind::SlashCommand, Some(name)) => format!("The user ran {} with", code_span(name)),
        (MessageKind::Refusal, _) => "The user refused a step, saying".to_owned(),
        _ => "The user said".to_owned(),
    };
    format!("{lead}: \"{}\"", verbatim(&message.text, limit))
}

pub fn quote_command(run: &CommandRun) -> String {
    code_span(&shorten(run.essence(), MAX_COMMAND_CHARS))
}

/// Returns the lines that show a failure, after a colon, or nothing if there are none.
pub fn quote_failure(run: &CommandRun) -> String {
    let lines =
        run.failure_lines.iter().take(2).map(|it| code_span(&shorten(it, MAX_FAILURE_CHARS)));
    lines
        .reduce(|all, line| format!("{all}, {line}"))
        .map_or(String::new(), |all| format!(": {all}"))
}

//! Finds the prompts that the author of a draft has yet to answer.

use itertools::{Itertools, chain};

use super::{sections::CLOSING_PROMPT, suppressions, verification::COMMAND_PROMPT};
use crate::{
    model::{Document, Handoff, Location, Role, Section},
    text::{Span, regex, shift_span, trim_span},
};

pub struct Prompt<'a> {
    /// The text that an answer replaces. It is empty in a section that has no text at all.
    pub location: Location,
    /// The title of the section.
    pub title: &'a str,
}

impl Handoff {
    /// Returns the unanswered prompts, in the order of the text.
    pub fn prompts(&self) -> Vec<Prompt<'_>> {
        let unwritten = self.unwritten_sections().flat_map(|(spec, section)| {
            let document = self.document(&section.body);
            let spans = find_in_section(document, section).into_iter();
            spans.map(|span| Prompt { location: document.location(span), title: &spec.title })
        });
        let commands = self.outer_sections(Role::QuickStart).filter_map(|section| {
            let start = section.body.span.start + self.text(&section.body).find(COMMAND_PROMPT)?;
            let span = start..start + COMMAND_PROMPT.len();
            Some(Prompt {
                location: self.document(&section.body).location(span),
                title: &section.title,
            })
        });
        let others = self.open_prompts.iter();
        let others = others.map(|it| Prompt { location: it.location.clone(), title: &it.value });
        let position = |prompt: &Prompt| {
            let Location { path, span } = &prompt.location;
            (self.documents.iter().position(|it| it.path == *path), span.start)
        };
        chain!(unwritten, commands, others).sorted_by_key(position).collect()
    }

    /// Returns the words of a prompt, without the markup around them.
    pub fn prompt_text(&self, prompt: &Prompt) -> &str {
        let text = self.text(&prompt.location);
        let text = text.strip_prefix(CLOSING_PROMPT).unwrap_or(text);
        text.trim_start_matches("<!--").trim_end_matches("-->").trim_matches(['#', ' ', '(', ')'])
    }
}

/// Returns the prompts of an unwritten section, or else the place at which its text belongs.
fn find_in_section(document: &Document, section: &Section) -> Vec<Span> {
    let body = &section.body.span;
    let comments = document.outline.comments_from(body.start).iter();
    let comments = comments.take_while(|comment| comment.start < body.end);
    let comments = comments
        .filter(|it| !suppressions::is_directive(document.slice(it)))
        .cloned()
        .collect_vec();
    if document.outline.json.is_some() && !comments.is_empty() {
        return comments;
    }
    let closing = comments.iter().rfind(|it| document.slice(it).starts_with(CLOSING_PROMPT));
    let in_words = || {
        let found = regex!(r"\{[^{}]*\}|(?i-u)\b(?:todo|tbd)\b").find(document.slice(body))?;
        Some(shift_span(found.range(), body.start))
    };
    let after_heading = || {
        let line = document.lines.line_of(section.heading.span.start);
        let below = document.lines.get(line + 1).filter(|it| it.start < body.end);
        let end = trim_span(&document.text, section.heading.span.clone()).end;
        let at = match below {
            _ if document.outline.json.is_some() => body.start + 1,
            Some(line) => line.end,
            None => end,
        };
        at..at
    };
    vec![closing.or(comments.first()).cloned().or_else(in_words).unwrap_or_else(after_heading)]
}

//! A list of next steps, with what is ticked off.

use super::prohibitions;
use crate::{
    model::{Handoff, Location, Role},
    text::{Span, markdown::BlockKind, phrase::collapse_whitespace, regex, shift_span},
};

pub struct Step {
    /// As written in a numbered list, else its place in the list.
    pub number: usize,
    /// On one line, without its box.
    pub text: String,
    pub is_done: bool,
    /// The `[ ]`, or the empty place where one would go.
    pub checkbox: Span,
    /// With its marker and its nested lists.
    pub location: Location,
}

/// The outer list items of the next steps. One that is half done, `[~]`, is still open.
pub fn parse(handoff: &Handoff) -> Vec<Step> {
    let Some(section) = handoff.section(Role::NextSteps) else { return Vec::new() };
    let document = handoff.document(&section.body);
    let mut steps: Vec<Step> = Vec::new();
    for block in document.outline.blocks_in(&section.body.span) {
        let line = document.lines.span_at(block.span.start);
        let last_line = document.lines.span_at(block.span.end);
        let marker = regex!(
            r"^[ >]*(?:(?<number>[0-9]{1,9})[.)]|[-*+])[ \t\u{a0}]+(?<box>\[(?<mark>.)\][ \t]*)?"
        )
        .captures(document.slice(&line));
        match (&block.kind, marker, steps.last_mut()) {
            (BlockKind::Item { depth: 1 }, Some(marker), _) => {
                let start = line.start + marker.get_match().end();
                let words = document.strip_comments(&(start..last_line.end.max(start)));
                let mark = marker
                    .name("mark")
                    .map(|mark| shift_span(mark.start() - 1..mark.end() + 1, line.start));
                steps.push(Step {
                    number: marker
                        .name("number")
                        .and_then(|n| n.as_str().parse().ok())
                        .unwrap_or(steps.len() + 1),
                    is_done: marker.name("mark").is_some_and(|mark| "xX✓".contains(mark.as_str()))
                        || words.starts_with("~~") && words.trim_end().ends_with("~~"),
                    text: collapse_whitespace(&words),
                    checkbox: mark.unwrap_or(start..start),
                    location: document.location(line.start..last_line.end),
                });
            }
            (kind, _, Some(last))
                if document.slice(&last_line).starts_with([' ', '\t'])
                    || matches!(kind, BlockKind::Item { .. }) =>
            {
                last.location.span.end = last_line.end;
            }
            _ => {}
        }
    }
    steps.retain(|step| {
        !step.text.is_empty() && prohibitions::find_heading(handoff, &step.location).is_none()
    });
    // Some lists number every item 1.
    if steps.windows(2).any(|pair| pair[0].number >= pair[1].number) {
        (1..).zip(&mut steps).for_each(|(number, step)| step.number = number);
    }
    steps
}

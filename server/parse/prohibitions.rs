//! Recognizes lists of things not to do, whose items would look like instructions on their own.

use super::roles::is_prohibition;
use crate::{
    model::{Handoff, Location},
    text::{markdown::BlockKind, regex},
};

/// Returns the heading, or else the paragraph above the list, that forbids the item at `location`.
pub fn find_heading<'a>(handoff: &'a Handoff, location: &Location) -> Option<&'a str> {
    let mut enclosing = handoff.sections.iter().filter(|section| section.body.contains(location));
    let heading = enclosing.rfind(|section| is_prohibition(&section.title));
    heading.map(|section| section.title.as_str()).or_else(|| find_lead_in(handoff, location))
}

fn find_lead_in<'a>(handoff: &'a Handoff, location: &Location) -> Option<&'a str> {
    let document = handoff.document(location);
    let line_end = document.lines.span_at(location.span.start).end;
    let mut blocks = document.outline.blocks_in(&(0..line_end)).iter().rev();
    let is_item = |kind: &BlockKind| matches!(kind, BlockKind::Item { .. });
    blocks.next().filter(|block| is_item(&block.kind))?;
    let above = blocks.find(|block| !is_item(&block.kind))?;
    let text = document.slice(&above.span).trim_matches(['*', '_', ' ']);
    // "Never push to main." is a complete rule, and does not introduce the list below it.
    let points_down =
        regex!(r"(?i-u)\b(?:the following|these|below)[a-z ]{0,8}[.!]$").is_match(text);
    let introduces = points_down
        || text.ends_with(':')
        || text.split_whitespace().count() <= 3 && !text.ends_with('.');
    (above.kind == BlockKind::Paragraph && introduces && is_prohibition(text))
        .then(|| text.trim_end_matches([':', '.', '*', '_']))
}

//! Finds the action that a section says to take first.

use itertools::Itertools;

use crate::{
    model::{Document, Spanned},
    text::{Span, regex, shift_span, trim_span},
};

/// Returns the text after or below a "Next action" label, or else the only line of `body`.
pub fn find(document: &Document, body: &Span) -> Option<Spanned<String>> {
    let label = regex!(
        r"(?i)^[-#*_> \t0-9.]*(?:next|first) (?:action|step)(?: \([^)]*\))?[*_]*(?::[*_]*|\s*$)"
    );
    let is_text = |line: &Span| {
        !document.strip_comments(line).trim().is_empty()
            && !document.slice(line).trim().starts_with("```")
    };
    let lines: Vec<_> = document.lines.spans_in(body.clone()).filter(is_text).collect();
    let labelled = lines.iter().enumerate().find_map(|(index, line)| {
        let rest = line.start + label.find(document.slice(line))?.end()..line.end;
        if is_text(&rest) { Some(rest) } else { lines.get(index + 1).cloned() }
    });
    let line = labelled.or_else(|| lines.into_iter().exactly_one().ok())?;
    let without_markers = regex!(r"^(?:[-#*> \t]|[0-9]+[.)] |\[.\] )*(.+)");
    let words = without_markers.captures(document.slice(&line))?.get(1)?;
    Some(document.spanned(trim_span(&document.text, shift_span(words.range(), line.start))))
}

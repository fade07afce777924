//! Fits a briefing into a length limit. A part is never cut, because half of one would mislead.

use anyhow::{Result, bail};

use crate::{actions::Request, text::phrase::join_list};

/// The title and the body of a section of the briefing.
pub type Part = (&'static str, String);

/// Appends as many parts to `head` as fit. Returns the text and the titles of the dropped parts.
pub fn fit(head: &str, parts: &[Part], request: &Request) -> Result<(String, Vec<&'static str>)> {
    let (budget, measure) = match request {
        Request::Brief(options) => (options.budget, options.measure),
        _ => (None, None),
    };
    // The default measure counts characters, including the newline printed after the text.
    let measure = measure.unwrap_or(|text| text.chars().count() + 1);
    let mut shortest = usize::MAX;
    for count in (0..=parts.len()).rev() {
        let (kept, dropped) = parts.split_at(count);
        let dropped: Vec<_> = dropped.iter().map(|(title, _)| *title).collect();
        let mut text = head.to_owned();
        text.extend(kept.iter().map(|(title, body)| format!("\n\n## {title}\n\n{body}")));
        if !dropped.is_empty() {
            text += &format!("\n\nLeft out for length: {}.", join_list(&dropped, "and"));
        }
        shortest = shortest.min(measure(&text));
        if budget.is_none_or(|budget| shortest <= budget) {
            return Ok((text, dropped));
        }
    }
    bail!(
        "even the shortest briefing does not fit; use a --budget of at least {shortest} characters"
    )
}

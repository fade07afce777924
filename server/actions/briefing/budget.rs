//! Fits a briefing into a number of characters. Half a part would mislead, so parts go whole.

use anyhow::{Result, bail};

use crate::{
    actions::Request,
    text::{phrase::join_list, secret::redact},
};

pub struct Part {
    title: &'static str,
    text: String,
}

impl Part {
    pub fn new(title: &'static str, body: Option<String>) -> Option<Self> {
        // Redacting later would change the length.
        Some(Self { title, text: format!("\n\n## {title}\n\n{}", redact(&body?)) })
    }
}

/// The text, and the titles of the parts that were dropped from its end.
pub fn fit(head: &str, parts: Vec<Part>, request: &Request) -> Result<(String, Vec<&'static str>)> {
    let (budget, measure) = match request {
        Request::Brief(options) => (options.budget, options.measure),
        _ => (None, None),
    };
    // The default counts the line end that follows the text.
    let measure = measure.unwrap_or(|text| text.chars().count() + 1);
    let mut least = usize::MAX;
    for count in (0..=parts.len()).rev() {
        let (kept, dropped) = parts.split_at(count);
        let dropped: Vec<_> = dropped.iter().map(|part| part.title).collect();
        let mut text = redact(head).into_owned();
        text.extend(kept.iter().map(|part| part.text.as_str()));
        if !dropped.is_empty() {
            text += &format!("\n\nLeft out for length: {}.", join_list(&dropped, "and"));
        }
        least = least.min(measure(&text));
        if budget.is_none_or(|budget| least <= budget) {
            return Ok((text, dropped));
        }
    }
    bail!("the verdict alone is longer than that; give a --budget of at least {least}")
}

//! How much a handoff may hold. The largest of some 140 real ones has 107 kB, 2,200 lines, 150
//! headings and 1,500 code spans.

use anyhow::{Result, ensure};

/// Larger files are data.
pub const MAX_CODE_BYTES: u64 = 16 << 20;
pub const MAX_BYTES: u64 = 1 << 20;
const MAX_LINES: usize = 20_000;
const MAX_HEADINGS: usize = 1_000;
const MAX_CODE_SPANS: usize = 10_000;
const MAX_OBJECTS: usize = 2_000;
const MAX_COMMENTS: usize = 2_000;
const MAX_NESTING: usize = 100;

pub fn check_size(bytes: u64) -> Result<()> {
    ensure!(
        bytes <= MAX_BYTES,
        "it is larger than the limit of {} MiB; move its data to another file",
        MAX_BYTES >> 20
    );
    Ok(())
}

/// Counts without parsing, so that a refusal is quick.
pub fn check_handoff(text: &str) -> Result<()> {
    check_size(text.len() as u64)?;
    let lines = || text.split(if text.contains('\n') { '\n' } else { '\r' });
    let nesting = |line: &str| {
        let marks =
            &line[..line.len() - line.trim_start_matches([' ', '\t', '>', '-', '*', '+']).len()];
        let is_rule =
            marks.len() >= line.trim_end().len() && (marks.len() < 1000 || !marks.contains('>'));
        let indent = marks.len() - marks.trim_start().len();
        if is_rule {
            0
        } else {
            indent / 4 + marks.matches('>').count() + marks.split_whitespace().count()
        }
    };
    for (count, limit, what) in [
        (lines().count().max(text.matches('\r').count()), MAX_LINES, "lines"),
        (lines().filter(|line| line.starts_with('#')).count(), MAX_HEADINGS, "headings"),
        (text.matches('`').count() / 2, MAX_CODE_SPANS, "code spans"),
        (
            if text.trim_start().starts_with('{') { text.matches('{').count() } else { 0 },
            MAX_OBJECTS,
            "objects",
        ),
        (text.matches("<!--").count(), MAX_COMMENTS, "comments"),
        (lines().map(nesting).max().unwrap_or(0), MAX_NESTING, "levels of nesting"),
    ] {
        ensure!(
            count <= limit,
            "it has more than the limit of {limit} {what}; split it, or move its data to another file"
        );
    }
    Ok(())
}

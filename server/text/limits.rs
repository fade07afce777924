//! Limits the size of a handoff. The largest of about 140 real handoffs has 107 kB, 2,200 lines,
//! 150 headings and 1,500 code spans.

use anyhow::{Result, ensure};

/// The size limit for source files. A larger file is treated as data.
pub const MAX_CODE_BYTES: u64 = 16 << 20;
/// The size limit for handoffs and the other files that are read as text.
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
        "the file is larger than the limit of {} MiB; move its data to another file",
        MAX_BYTES >> 20
    );
    Ok(())
}

/// Fails if `text` exceeds a limit. It counts without parsing, so that huge input fails quickly.
pub fn check_handoff(text: &str) -> Result<()> {
    check_size(text.len() as u64)?;
    let lines = || text.split(if text.contains('\n') { '\n' } else { '\r' });
    let objects = if text.trim_start().starts_with('{') { text.matches('{').count() } else { 0 };
    for (count, limit, what) in [
        (lines().count().max(text.matches('\r').count()), MAX_LINES, "lines"),
        (lines().filter(|line| line.starts_with('#')).count(), MAX_HEADINGS, "headings"),
        (text.matches('`').count() / 2, MAX_CODE_SPANS, "code spans"),
        (objects, MAX_OBJECTS, "objects"),
        (text.matches("<!--").count(), MAX_COMMENTS, "comments"),
        (lines().map(nesting_depth).max().unwrap_or(0), MAX_NESTING, "levels of nesting"),
    ] {
        ensure!(
            count <= limit,
            "the file exceeds the limit of {limit} {what}; \
             split it, or move its data to another file"
        );
    }
    Ok(())
}

/// Estimates how deeply `line` is nested in lists and quotes. A horizontal rule has depth 0.
fn nesting_depth(line: &str) -> usize {
    let content = line.trim_start_matches([' ', '\t', '>', '-', '*', '+']);
    let marks = &line[..line.len() - content.len()];
    if content.trim_end().is_empty() && (marks.len() < 1000 || !marks.contains('>')) {
        return 0;
    }
    let indent = marks.len() - marks.trim_start().len();
    indent / 4 + marks.matches('>').count() + marks.split_whitespace().count()
}

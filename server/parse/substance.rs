//! Measures how much a handoff says, whatever its line breaks and padding.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use crate::{
    model::{Document, Handoff, Section},
    text::{
        Span,
        markdown::{Block, BlockKind},
        word::is_unspaced,
    },
};

/// Text is counted as if it were wrapped at this width.
const WIDTH: usize = 80;
/// A shorter item, row or line of code counts as a part of a line.
const FULL_LINE_CHARS: usize = 20;
/// Repeating one word adds nothing, so each different word counts for no more than this.
const MAX_CHARS_PER_WORD: usize = 40;

/// The labels above the facts that `generate` adds to a section.
pub const GENERATED_LABELS: [&str; 4] =
    ["Latest commits", "Uncommitted", "Beads in progress or urgent", "OpenSpec changes"];
pub const COMMIT_TABLE_HEAD: &str = "| Commit | Date | Subject |";

/// Returns the blocks in `span`, without the tables and listings that `generate` added.
pub fn authored_blocks<'a>(document: &'a Document, span: &Span) -> Vec<&'a Block> {
    let mut is_generated = false;
    let blocks = document.outline.blocks_in(span).iter().filter(|block| {
        let line = document.line_at(block.span.start).trim();
        let is_label = line.strip_suffix(':').is_some_and(|it| GENERATED_LABELS.contains(&it));
        let is_own = match block.kind {
            BlockKind::CodeBlock { .. } => return !std::mem::take(&mut is_generated),
            BlockKind::TableRow => !is_generated,
            BlockKind::TableHead => line != COMMIT_TABLE_HEAD,
            _ => !is_label,
        };
        is_generated = !is_own;
        is_own
    });
    blocks.collect()
}

impl Handoff {
    /// Counts the lines that the handoff would have in one layout, without padding.
    pub fn said_lines(&self) -> usize {
        let mut seen = FxHashSet::default();
        let counts =
            self.documents.iter().map(|it| count_lines(it, &(0..it.text.len()), &mut seen));
        // The header's fields are one paragraph to Markdown, but each has a line of its own.
        counts.sum::<usize>() + self.fields.len() / 2
    }

    /// Works like `said_lines`, for the body of one section.
    pub fn said_lines_in(&self, section: &Section) -> usize {
        count_lines(self.document(&section.body), &section.body.span, &mut FxHashSet::default())
    }
}

/// Counts as if one blank line came between any two paragraphs, lists, tables or headings. A text
/// that is in `seen` is a repetition, and is not counted.
fn count_lines(document: &Document, span: &Span, seen: &mut FxHashSet<String>) -> usize {
    let (mut total, mut previous) = (0.0, None);
    let blocks = document.outline.blocks_in(span);
    for (index, block) in blocks.iter().enumerate() {
        let mut measure = |span: &Span| measure(&document.strip_comments(span), seen);
        let (lines, markup) = match block.kind {
            BlockKind::Heading => {
                let has_text =
                    blocks.get(index + 1).is_some_and(|next| next.kind != BlockKind::Heading);
                (f64::from(has_text && measure(&block.span) > 0.0), 0.0)
            }
            BlockKind::CodeBlock { .. } => {
                (document.lines.spans_in(block.span.clone()).map(|it| measure(&it)).sum(), 2.0)
            }
            BlockKind::TableHead => (measure(&document.lines.span_at(block.span.start)), 1.0),
            BlockKind::TableRow => (measure(&document.lines.span_at(block.span.start)), 0.0),
            _ => (measure(&block.span), 0.0),
        };
        let continues = matches!(
            (previous, &block.kind),
            (None, _)
                | (Some(&BlockKind::Item { .. }), BlockKind::Item { .. })
                | (_, BlockKind::TableRow)
        );
        if lines > 0.0 {
            total += lines + lines.min(1.0) * (markup + f64::from(!continues));
            previous = Some(&block.kind);
        }
    }
    total.round() as usize
}

/// Returns the number of lines that a text is worth.
fn measure(text: &str, seen: &mut FxHashSet<String>) -> f64 {
    let lower = text.to_lowercase();
    let words =
        lower.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect_vec();
    // A character of Chinese or Japanese says about as much as a short word, and is twice as wide.
    let wide = lower.matches(is_unspaced);
    let distinct = words.iter().unique().count() + wide.clone().unique().count();
    let spaced = lower.split_whitespace().filter(|it| it.contains(char::is_alphanumeric));
    let width =
        spaced.map(|it| it.chars().count().min(2 * WIDTH) + 1).sum::<usize>() + wide.count();
    let width = width.min(distinct * MAX_CHARS_PER_WORD);
    if words.concat().chars().nth(1).is_none() || !seen.insert(words.join(" ")) {
        return 0.0;
    }
    if width < FULL_LINE_CHARS {
        width as f64 / FULL_LINE_CHARS as f64
    } else {
        width.div_ceil(WIDTH) as f64
    }
}

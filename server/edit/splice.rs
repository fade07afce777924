//! Defines `Splice`, an edit that replaces one span of a text and leaves the rest unchanged.

use itertools::Itertools;

use crate::text::{Span, replace_spans};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Splice {
    pub span: Span,
    pub text: String,
}

impl Splice {
    pub fn replace(span: Span, text: impl Into<String>) -> Self {
        Self { span, text: text.into() }
    }

    pub fn insert(at: usize, text: impl Into<String>) -> Self {
        Self::replace(at..at, text)
    }

    /// Returns the smallest single splice that turns `old` into `new`.
    pub fn from_diff(old: &str, new: &str) -> Self {
        let same = |(a, b): (char, char)| (a == b).then(|| a.len_utf8());
        let start: usize = old.chars().zip(new.chars()).map_while(same).sum();
        let end: usize =
            old[start..].chars().rev().zip(new[start..].chars().rev()).map_while(same).sum();
        Self::replace(start..old.len() - end, &new[start..new.len() - end])
    }

    /// Returns splices of whole lines that turn `old` into `new`.
    pub fn from_line_diff(old: &str, new: &str) -> Vec<Self> {
        let diff = similar::TextDiff::from_lines(old, new);
        let (mut splices, mut end) = (Vec::new(), 0);
        for op in diff.ops() {
            let start = end;
            end += op.old_range().filter_map(|at| diff.old_slice(at)).map(str::len).sum::<usize>();
            if op.tag() != similar::DiffTag::Equal {
                let text: String = op.new_range().filter_map(|at| diff.new_slice(at)).collect();
                splices.push(Self::replace(start..end, text));
            }
        }
        splices
    }

    /// Returns whether the splices overlap or are adjacent, so that their order could matter.
    pub fn touches(&self, other: &Self) -> bool {
        self.span.start <= other.span.end && other.span.start <= self.span.end
    }
}

/// Applies splices that do not overlap. Insertions at one place keep their order.
pub fn apply<'a>(text: &str, splices: impl IntoIterator<Item = &'a Splice>) -> String {
    let sorted = splices.into_iter().sorted_by_key(|splice| (splice.span.start, splice.span.end));
    replace_spans(text, sorted.map(|splice| (splice.span.clone(), splice.text.as_str())))
}

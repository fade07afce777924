//! An edit replaces one span, and leaves every other byte alone.

use crate::text::Span;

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

    /// The one splice that makes `new` of `old`.
    pub fn from_diff(old: &str, new: &str) -> Self {
        let same = |(a, b): (char, char)| (a == b).then(|| a.len_utf8());
        let start: usize = old.chars().zip(new.chars()).map_while(same).sum();
        let end: usize =
            old[start..].chars().rev().zip(new[start..].chars().rev()).map_while(same).sum();
        Self::replace(start..old.len() - end, &new[start..new.len() - end])
    }

    /// The splices that make `new` of `old`, each of whole lines.
    pub fn from_line_diff(old: &str, new: &str) -> Vec<Self> {
        let diff = similar::TextDiff::from_lines(old, new);
        let start = |line: usize| {
            (0..line).filter_map(|at| diff.old_slice(at)).map(str::len).sum::<usize>()
        };
        let changes = diff.ops().iter().filter(|op| op.tag() != similar::DiffTag::Equal);
        let splice = |op: &similar::DiffOp| {
            let text: String = op.new_range().filter_map(|at| diff.new_slice(at)).collect();
            Self::replace(start(op.old_range().start)..start(op.old_range().end), text)
        };
        changes.map(splice).collect()
    }

    /// Whether the result would depend on which of the two comes first.
    pub fn touches(&self, other: &Self) -> bool {
        self.span.start <= other.span.end && other.span.start <= self.span.end
    }
}

/// Applies splices that do not overlap. Insertions at one place keep their order.
pub fn apply<'a>(text: &str, splices: impl IntoIterator<Item = &'a Splice>) -> String {
    let mut splices: Vec<_> = splices.into_iter().collect();
    splices.sort_by_key(|splice| (splice.span.start, splice.span.end));
    let (mut result, mut copied) = (String::new(), 0);
    for splice in splices {
        result.push_str(&text[copied..splice.span.start]);
        result.push_str(&splice.text);
        copied = splice.span.end;
    }
    result + &text[copied..]
}

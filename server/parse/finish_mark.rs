//! Finds the mark that says that a handoff's work is finished, in Markdown, YAML and JSON alike.

use jiff::civil::Date;

use crate::{
    model::Document,
    text::{Span, regex},
};

pub struct FinishMark {
    pub date: Date,
    /// The whole line, without its line ending.
    pub line: Span,
}

pub fn find(document: &Document) -> Option<FinishMark> {
    let pattern = regex!(
        r#"(?i-u)(?:"|\*\*|\b)work[ _]finished(?:":|:\*\*|\*\*:|:|\*\* \|)[ \t"']*([0-9]{4}-[0-9]{2}-[0-9]{2})"#
    );
    pattern.captures_iter(&document.text).find_map(|found| {
        let start = found.get_match().start();
        // Inside a sentence or a code block, the same words are only a remark.
        let is_field = if document.outline.json.is_some() {
            found[0].starts_with('"') && !document.text[..start].ends_with('\\')
        } else {
            document
                .line_prefix(start)
                .trim_matches([' ', '-', '*', '+', '>', '|', '\u{feff}'])
                .is_empty()
                && !document.outline.is_fenced(start)
        };
        let date = found[1].parse().ok().filter(|_| is_field)?;
        Some(FinishMark { date, line: document.lines.span_at(start) })
    })
}

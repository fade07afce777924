//! Finds the mark that says that a handoff's work is finished, in Markdown, YAML and JSON alike.

use jiff::civil::Date;

use crate::{
    model::Document,
    text::{Span, regex},
};

pub struct FinishMark {
    pub date: Date,
    /// The number of steps that were open at the time, if the mark gives it.
    pub open_steps: Option<usize>,
    /// The text from the date to the end of the remark after it.
    pub value: Span,
    /// The whole line, without its line ending.
    pub line: Span,
}

pub fn find(document: &Document) -> Option<FinishMark> {
    let pattern = regex!(
        r#"(?i-u)(?:"|\*\*|\b)work[ _]finished(?:":|:\*\*|\*\*:|:|\*\* \|)[ \t"']*([0-9]{4}-[0-9]{2}-[0-9]{2})(?: [0-9:]{8})?(?: \(([0-9]+) steps? left open\))?"#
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
        let open_steps = found.get(2).and_then(|count| count.as_str().parse().ok());
        let value = found.get(1)?.start()..found.get_match().end();
        Some(FinishMark { date, open_steps, value, line: document.lines.span_at(start) })
    })
}

//! Maps offsets to lines. LF, CRLF and CR each end a line, as in CommonMark and LSP.

use super::Span;

#[derive(Debug)]
pub struct LineIndex {
    /// Each line without its line ending. A text with a final line ending has an empty last line.
    spans: Vec<Span>,
    newline: &'static str,
}

impl LineIndex {
    pub fn new(text: &str) -> Self {
        let bytes = text.as_bytes();
        let (mut spans, mut start, mut newline) = (Vec::new(), 0, None);
        for end in memchr::memchr2_iter(b'\n', b'\r', bytes) {
            // Skip the LF of a CRLF.
            if end < start {
                continue;
            }
            let ending = match (bytes[end], bytes.get(end + 1)) {
                (b'\r', Some(b'\n')) => "\r\n",
                (b'\r', _) => "\r",
                _ => "\n",
            };
            newline.get_or_insert(ending);
            spans.push(start..end);
            start = end + ending.len();
        }
        spans.push(start..text.len());
        Self { spans, newline: newline.unwrap_or("\n") }
    }

    /// Returns the zero-based number of the line that contains `offset`.
    pub fn line_of(&self, offset: usize) -> usize {
        self.spans.partition_point(|line| line.start <= offset) - 1
    }

    /// Returns the span of the line that contains `offset`, without its line ending.
    pub fn span_at(&self, offset: usize) -> Span {
        self.spans[self.line_of(offset)].clone()
    }

    pub fn get(&self, index: usize) -> Option<Span> {
        self.spans.get(index).cloned()
    }

    /// Returns the lines that overlap `span`, clipped to `span`.
    pub fn spans_in(&self, span: Span) -> impl Iterator<Item = Span> + '_ {
        self.spans[self.line_of(span.start)..]
            .iter()
            .take_while(move |line| line.start < span.end)
            .map(move |line| line.start.max(span.start)..line.end.min(span.end).max(span.start))
    }

    /// Returns the first line ending in the text, or LF if there is none.
    pub fn newline(&self) -> &'static str {
        self.newline
    }

    /// Returns the one-based line and column of `offset`. The column counts characters.
    pub fn line_and_column(&self, text: &str, offset: usize) -> (usize, usize) {
        let line = self.line_of(offset);
        (line + 1, text[self.spans[line].start..offset].chars().count() + 1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_lf_crlf_and_cr_end_a_line() {
        let text = "a\r\nb\rc\u{2028}é\nd";
        let lines = LineIndex::new(text);
        let all: Vec<_> = lines.spans_in(0..text.len()).map(|line| &text[line]).collect();
        assert_eq!(all, ["a", "b", "c\u{2028}é", "d"]);
        assert_eq!(lines.line_and_column(text, text.find('é').unwrap()), (3, 3));
        assert_eq!(lines.newline(), "\r\n");
    }
}

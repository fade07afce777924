//! Converts between byte offsets and protocol positions. No other file counts code units.

use ropey::Rope;
use tower_lsp::lsp_types::{ClientCapabilities, Position, PositionEncodingKind, Range};

use crate::{model::Document, text::Span};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Encoding {
    Utf8,
    #[default]
    Utf16,
}

impl Encoding {
    /// Returns the first of the client's encodings that the server supports, or else UTF-16, which
    /// every client supports.
    pub fn negotiate(client: &ClientCapabilities) -> Self {
        let mut offered = client.general.iter().flat_map(|it| &it.position_encodings).flatten();
        let parse = |kind: &_| [Self::Utf8, Self::Utf16].into_iter().find(|it| it.kind() == *kind);
        offered.find_map(parse).unwrap_or_default()
    }

    pub fn kind(self) -> PositionEncodingKind {
        match self {
            Self::Utf8 => PositionEncodingKind::UTF8,
            Self::Utf16 => PositionEncodingKind::UTF16,
        }
    }

    fn width(self, c: char) -> usize {
        match self {
            Self::Utf8 => c.len_utf8(),
            Self::Utf16 => c.len_utf16(),
        }
    }

    /// Returns the position just after `prefix`, which is the start of the zero-based `line`.
    pub fn position(self, line: usize, prefix: &str) -> Position {
        let clamped = |count| u32::try_from(count).unwrap_or(u32::MAX);
        Position::new(clamped(line), clamped(prefix.chars().map(|c| self.width(c)).sum()))
    }

    pub fn range(self, document: &Document, span: &Span) -> Range {
        let position = |at| self.position(document.lines.line_of(at), document.line_prefix(at));
        Range::new(position(span.start), position(span.end))
    }

    /// Returns the characters of a line before `column`. A column past the end means the end.
    fn chars_before(
        self,
        line: impl Iterator<Item = char>,
        column: u32,
    ) -> impl Iterator<Item = char> {
        let mut units = 0;
        line.take_while(move |c| {
            units += self.width(*c);
            units <= column as usize && !matches!(c, '\n' | '\r')
        })
    }

    pub fn offset(self, document: &Document, position: Position) -> usize {
        document.lines.get(position.line as usize).map_or(document.text.len(), |line| {
            let prefix = self.chars_before(document.slice(&line).chars(), position.character);
            line.start + prefix.map(char::len_utf8).sum::<usize>()
        })
    }

    pub fn char_index(self, rope: &Rope, position: Position) -> usize {
        let line = position.line as usize;
        rope.get_line(line).map_or(rope.len_chars(), |text| {
            rope.line_to_char(line) + self.chars_before(text.chars(), position.character).count()
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::{testing::seeded_config, text::path::RepoPath};

    proptest! {
        #![proptest_config(seeded_config(200))]

        #[test]
        fn offsets_round_trip_in_the_document_and_the_rope(
            text in "(a|é|🙂|\u{2028}|\u{c}|\n|\r\n|\ra){0,12}",
        ) {
            let document = Document::new(RepoPath::new("a.md"), text.clone());
            let rope = Rope::from_str(&text);
            let offsets = text.char_indices().map(|(at, _)| at).chain([text.len()]);
            let splits_crlf = |at: usize| text[..at].ends_with('\r') && text[at..].starts_with('\n');
            for offset in offsets.filter(|at| !splits_crlf(*at)) {
                for encoding in [Encoding::Utf8, Encoding::Utf16] {
                    let position = encoding.range(&document, &(offset..offset)).start;
                    prop_assert_eq!(encoding.offset(&document, position), offset);
                    prop_assert_eq!(rope.char_to_byte(encoding.char_index(&rope, position)), offset);
                }
            }
        }
    }
}

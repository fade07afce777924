//! Locates the YAML front matter at the start of a Markdown text.

use super::{Span, bom_len, regex};

pub struct FrontMatter {
    /// The lines between the delimiters, including the last line ending.
    pub content: Span,
    /// The offset just after the closing delimiter's line.
    pub body_start: usize,
}

/// Finds well-formed front matter. It must be closed, and must start with a key or a comment, so
/// that two horizontal rules around ordinary text do not count.
pub fn find(text: &str) -> Option<FrontMatter> {
    let pattern = regex!(
        r"\A\u{feff}?---[ \t]*(?:\r\n?|\n)((?s:[A-Za-z_#].*?)[\r\n])(?:---|\.\.\.)[ \t]*(?:\r\n?|\n|\z)"
    );
    let found = pattern.captures(text)?;
    Some(FrontMatter { content: found.get(1)?.range(), body_start: found.get_match().end() })
}

/// Returns the text from a leading `---` to the next line that starts with `---`, or to the end.
/// Use this to recognise a kind of file by its keys, even if its front matter is malformed.
pub fn find_lenient(text: &str) -> Option<&str> {
    text[bom_len(text)..].strip_prefix("---")?.split("\n---").next()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_lenient_search_accepts_malformed_front_matter() {
        let found = find("---\na: b\n---\nText").unwrap();
        assert_eq!((found.content, found.body_start), (4..9, 13));
        for text in ["---\na: b\n", "\u{feff}---\n\na: b\n---\n"] {
            assert!(find(text).is_none() && find_lenient(text).unwrap().contains("\na: b"));
        }
    }

    #[test]
    fn front_matter_is_found_with_any_line_ending() {
        for newline in ["\n", "\r\n", "\r"] {
            let text = "---\na: b\n---\nText".replace('\n', newline);
            let found = find(&text).unwrap();
            assert_eq!(text[found.content], format!("a: b{newline}"));
            assert_eq!(&text[found.body_start..], "Text");
        }
    }
}

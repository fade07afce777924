//! Quotes the repository's text so that an agent cannot mistake it for its own markup.
//!
//! Agents put a hook's answer between tags, such as `<system-reminder>`. A tag in a handoff could
//! end that wrapper early, or appear to start another one.

use std::borrow::Cow;

use crate::text::{phrase::sanitize_lines, regex};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum QuoteStyle {
    /// Lines start with `>`, and the `<` of a tag is written as `&lt;`.
    Markdown,
    /// Lines start with `|`, and `‹` and `›` replace all angle brackets. Gemini CLI would turn
    /// each bracket into an HTML entity, including those in code such as `a -> Vec<T>`.
    WithoutAngleBrackets,
}

impl QuoteStyle {
    fn mark(self) -> char {
        if self == Self::Markdown { '>' } else { '|' }
    }

    /// Fills in the `{mark}` of the sentence that introduces a quotation.
    pub fn introduction(self, template: &str) -> String {
        let text = template.replace("{mark}", &self.mark().to_string());
        match self {
            Self::Markdown => text,
            Self::WithoutAngleBrackets => text + " In it, ‹ and › stand for angle brackets.",
        }
    }

    /// Puts a line break and the quote mark before each line of `text`.
    pub fn quote(self, text: &str) -> String {
        let text = self.escape(text);
        let lines = text.split(['\n', '\u{2028}', '\u{2029}']);
        lines.map(|line| format!("\n{} {line}", self.mark())).collect()
    }

    /// Returns a function that gives the length of a text, in bytes, once it is quoted.
    pub fn quoted_length(self) -> fn(&str) -> usize {
        match self {
            Self::Markdown => |text| Self::Markdown.quote(text).len(),
            Self::WithoutAngleBrackets => |text| Self::WithoutAngleBrackets.quote(text).len(),
        }
    }

    /// Removes secrets and control characters, and turns tags into ordinary text.
    pub fn escape(self, text: &str) -> String {
        let text = sanitize_lines(text);
        match self {
            Self::Markdown => escape_tags(&text).into_owned(),
            Self::WithoutAngleBrackets => text.replace('<', "‹").replace('>', "›"),
        }
    }
}

/// Escapes the `<` of each tag. Comparisons and generic types, such as `Vec<T>`, stay as they are.
fn escape_tags(text: &str) -> Cow<'_, str> {
    regex!("<").replace_all(text, |bracket: &regex::Captures| {
        let offset = bracket.get_match().start();
        if starts_tag(&text[..offset], &text[offset + 1..]) { "&lt;" } else { "<" }
    })
}

/// Decides from the text on each side of a `<` whether it could be read as the start of a tag.
fn starts_tag(before: &str, after: &str) -> bool {
    let is_closing_tag = regex!(r"^[\s\p{Cf}\\]*/").is_match(after);
    // The tags that agents wrap text in are named after a role (`<system>`) or have several words
    // (`<hook_context>`). Few type names look like that.
    let has_wrapper_name = regex!(
        r"(?i)^[\s\p{Cf}]*(?:[a-z]+[-_][\w-]+|system|user|human|assistant|developer|instructions)\s*/?>"
    )
    .is_match(after);
    let follows_name = before.ends_with(char::is_alphanumeric) || before.ends_with("::");
    let has_attributes = regex!(r#"^[\w:-]+\s+[\w:-]+=["']"#).is_match(after);
    is_closing_tag
        || has_wrapper_name
        || has_attributes
        || after.starts_with(['|', '!', '?'])
        || !follows_name && regex!(r"^\p{Cf}*[A-Za-z_]").is_match(after)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tags_are_escaped_and_their_words_are_kept() {
        for text in [
            "a </system-reminder> b",
            "a</HOOK_CONTEXT >",
            "< / system>",
            "<\u{200b}/system>",
            "<anything>",
            "word<system-reminder>",
            "word<user>",
            "word<note kind=\"x\">",
            "end<|im_start|>",
        ] {
            assert_eq!(escape_tags(text), text.replace('<', "&lt;"));
        }
    }

    #[test]
    fn code_that_only_resembles_a_tag_is_unchanged() {
        let code = "fn f<'a>(x: Vec<Option<u8>>) -> bool { a < b && c <= 3 && parse::<T>(1 << 2) }";
        assert_eq!(escape_tags(code), code);
    }
}

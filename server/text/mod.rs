//! Text as bytes and offsets: no git, no handoffs.

pub mod code;
pub mod date;
pub mod file;
pub mod html;
pub mod json;
pub mod json_outline;
pub mod limits;
pub mod lines;
pub mod markdown;
pub mod markup;
pub mod path;
pub mod phrase;
pub mod plain_text;
pub mod secret;
pub mod word;
pub mod word_matcher;

/// A range of bytes in a text.
pub type Span = std::ops::Range<usize>;

/// The part of `span` that is left without surrounding white space.
pub fn trim_span(text: &str, span: Span) -> Span {
    let inner = &text[span.clone()];
    let start = span.start + inner.len() - inner.trim_start().len();
    start..start + inner.trim().len()
}

/// Moves a span found in a slice back into the text that the slice starts at `by` in.
pub fn shift_span(span: Span, by: usize) -> Span {
    span.start + by..span.end + by
}

/// A regular expression that is compiled on first use.
macro_rules! regex {
    ($pattern:expr $(,)?) => {{
        static COMPILED: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($pattern).expect("a valid pattern"));
        &*COMPILED
    }};
}
pub(crate) use regex;

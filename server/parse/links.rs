//! Finds the file that a field links to.

use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};

use super::none;
use crate::{
    model::{Document, Field, ParentLink},
    text::{Span, regex, shift_span},
};

/// The names of the field that links to the parent handoff, in order of preference.
pub const PARENT_FIELDS: &[&str] = &[
    "parent",
    "parent handoff",
    "continues from",
    "previous handoff",
    "previous",
    "source handoff",
];

pub fn parent_field(fields: &[Field]) -> Option<&Field> {
    PARENT_FIELDS.iter().find_map(|name| fields.iter().find(|field| field.name == *name))
}

/// Returns `None` if there is no parent field, or if it contains only prose or a web address.
pub fn parse_parent(document: &Document, fields: &[Field]) -> Option<ParentLink> {
    let value = &parent_field(fields)?.value;
    if names_no_file(&value.value) {
        return Some(ParentLink { target: None, location: value.location.clone(), label: None });
    }
    let start = value.location.span.start;
    let found = find_file_name(&value.value)?;
    let written = &value.value[found.clone()];
    let label = value.value[..found.start].find(written.rsplit('/').next()?).and_then(|_| {
        Some(document.location(shift_span(find_file_name(&value.value[..found.start])?, start)))
    });
    (!written.contains("://")).then(|| ParentLink {
        target: Some(decode_path(written).replace("\\_", "_")),
        location: document.location(shift_span(found, start)),
        label,
    })
}

/// Decodes the percent escapes in a link's destination.
pub fn decode_path(destination: &str) -> String {
    percent_decode_str(destination).decode_utf8_lossy().into_owned()
}

pub fn encode_path(path: &str) -> String {
    const LINK_DELIMITERS: &AsciiSet =
        &CONTROLS.add(b' ').add(b'(').add(b')').add(b'<').add(b'>').add(b'#').add(b'%');
    utf8_percent_encode(path, LINK_DELIMITERS).to_string()
}

/// Returns whether a field says that there is no such file.
pub fn names_no_file(value: &str) -> bool {
    none::starts_with_none(value) || none::may_be_none(value) && find_file_name(value).is_none()
}

/// Returns whether `written` is `file_name` with parts replaced by an ellipsis or `*`.
pub fn is_abbreviation(written: &str, file_name: &str) -> bool {
    let mut pieces = regex!(r"…|\.\.\.|\*").split(written.rsplit('/').next().unwrap_or(written));
    pieces.try_fold(file_name, |rest, piece| Some(rest.split_once(piece)?.1)).is_some()
}

/// Finds the Markdown file names in `text`, without the `@` that marks an import.
pub fn find_markdown_names(text: &str) -> impl Iterator<Item = Span> {
    regex!(r"[\w.%/+-][\w.%/@+-]*\.(?i-u:md)\b").find_iter(text).map(|name| name.range())
}

/// Finds the name of a Markdown file or a handoff in `text`. A link's destination is preferred to a
/// quoted name, and a quoted name to a bare name.
pub fn find_file_name(text: &str) -> Option<Span> {
    [
        regex!(r"\]\(<?([^()<>#]+\.(?i-u:md))"),
        regex!(r"`((?:[^`()]|\([^`()]*\))+\.(?i-u:md))`"),
        regex!(r#"^"([^"]+\.(?i-u:md))""#),
        regex!(r#"([^\s`"'*(\[<>,]+\.(?i-u:md))(?-u:\b)"#),
        regex!(r#"([^\s`"'*(\[<>,]*HANDOFF_[^\s`"'*)\]<>,]+)"#),
    ]
    .iter()
    .find_map(|pattern| Some(pattern.captures(text)?.get(1)?.range()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_none_names_no_file() {
        for value in [
            "`none — first in chain`",
            "none - first in chain",
            "None",
            "(none)",
            "N/A",
            "—",
            "none. See `a.md`",
        ] {
            assert!(names_no_file(value), "{value}");
        }
        for value in ["`none-left.md`", "notes.md", "first_try.md", "[first](a.md)", "- `a.md`"] {
            assert!(!names_no_file(value), "{value}");
        }
    }

    #[test]
    fn a_file_name_is_found_among_remarks() {
        for value in ["`x/a.md` (seq 3)", "x/a.md @ 1a2b3c4", "[a.md](x/a.md)", "see **x/a.md**."] {
            assert_eq!(find_file_name(value).map(|span| &value[span]), Some("x/a.md"), "{value}");
        }
    }
}

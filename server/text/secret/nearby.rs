//! Finds credentials a few words away from their name, as in "the password for staging is VALUE".
//! At that distance, a value only counts if it is unlikely to be anything else.

use super::{
    Secret, byte_runs,
    names::SecretKind,
    value::{self, Value},
};
use crate::text::Span;

/// How far from its name a value may start, in bytes.
const MAX_GAP: usize = 70;

/// The maximum length of a value, in bytes.
const MAX_LENGTH: usize = 200;

/// Finds the credential for the name at `name`, looking first after the name and then before it.
pub fn find(text: &str, name: &Span, kind: SecretKind) -> Option<Secret> {
    let is_match = |span: &Span| is_credential(kind, text, span);
    let after = words(text, name.end..name.end + MAX_GAP + MAX_LENGTH)
        .take_while(|word| word.start <= name.end + MAX_GAP)
        .find(|word| is_match(word) && is_gap_before_value(&text[name.end..word.start]));
    let before = || {
        words(text, name.start.saturating_sub(MAX_GAP + MAX_LENGTH)..name.start)
            .filter(|word| word.end + MAX_GAP >= name.start)
            .find(|word| is_match(word) && is_gap_before_name(&text[word.end..name.start]))
    };
    let span = after.or_else(before)?;
    Some(Secret { span, kind: kind.description(), is_certain: false })
}

/// Splits `part` of the text at spaces and quotes, and trims punctuation from each word.
fn words(text: &str, part: Span) -> impl Iterator<Item = Span> {
    let start = text.floor_char_boundary(part.start);
    let part = &text[start..text.floor_char_boundary(part.end)];
    byte_runs(part, |byte| byte.is_ascii_graphic() && !b"\"'`".contains(&byte)).map(move |word| {
        let bare = part[word.clone()].trim_start_matches([':', '*']);
        let word_start = start + word.end - bare.len();
        word_start..word_start + bare.trim_end_matches(['.', ',', ';', ')', '*']).len()
    })
}

fn is_credential(kind: SecretKind, text: &str, span: &Span) -> bool {
    let word = &text[span.clone()];
    let is_definite = match kind {
        SecretKind::Password => value::is_definite_password(word),
        SecretKind::Key => {
            word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte))
                && value::is_definite_key(word)
        }
        SecretKind::PossibleKey => false,
    };
    is_definite && !Value { text: word, span: span.clone(), is_quoted: false }.is_indirect()
}

/// Returns whether the text between a name and a later value stays in one sentence or setting.
fn is_gap_before_value(gap: &str) -> bool {
    // In `set("NAME", "VALUE")`, the comma links the name to the value.
    let gap = gap.strip_prefix("\",").or(gap.strip_prefix("',")).unwrap_or(gap);
    if gap.contains([',', ';', '}']) || gap.contains(". ") || gap.contains(" and ") {
        return false;
    }
    // The value may be on a later line, if that line continues the sentence or says `value:`.
    let mut lines = gap.split('\n').map(str::trim);
    let (Some(first), Some(last)) = (lines.next(), lines.next_back()) else { return true };
    let last = last.trim_matches(['"', '\'', '`', ' ']);
    let label = last.trim_end_matches([':', '=', '"', ' ']);
    let continues = last.chars().all(|c| c.is_ascii_lowercase() || c == ' ')
        || matches!(label, "value" | "default");
    let is_blank_or_fence = |line: &str| line.is_empty() || line.starts_with("```");
    continues && !first.ends_with('.') && lines.all(is_blank_or_fence)
}

/// Returns whether `gap` links a value to a later name, as in "VALUE as the API key" or a pipe.
fn is_gap_before_name(gap: &str) -> bool {
    let gap = gap.trim_start_matches(['"', '\'', '`', '*']);
    // For example, `echo VALUE | docker login --password-stdin`.
    let is_piped = gap.starts_with(" | ") && gap.matches('|').count() == 1 && gap.contains("login");
    (is_piped || gap.starts_with(" as the ") || gap.starts_with(" is the "))
        && !gap.contains(['\n', ',', ';'])
        && !gap.contains(". ")
}

//! Finds credentials that follow their name in a setting, flag, query, header or sentence.

use super::{
    Secret,
    names::{self, SecretKind},
    nearby,
    value::{self, Value},
};
use crate::text::Span;

/// How a value is joined to its name. A looser separator requires a more distinctive value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Separator {
    /// Only a space, as in `login ci password VALUE`.
    Space,
    /// `name: VALUE`, `name = VALUE`, "the name is VALUE", or the next cell of a table.
    Label,
    /// `NAME=VALUE` or `--name=VALUE`, where a shell takes the value literally.
    Literal,
}

pub fn find(text: &str, found: &mut Vec<Secret>) {
    let is_in_name = |byte: u8| byte.is_ascii_alphanumeric() || b"_-".contains(&byte);
    let (bytes, mut end) = (text.as_bytes(), 0);
    let ascii = std::iter::from_fn(|| {
        let stem = end + names::find_stem(&bytes[end..])?;
        let start = stem - bytes[..stem].iter().rev().take_while(|byte| is_in_name(**byte)).count();
        end = stem + bytes[stem..].iter().take_while(|byte| is_in_name(**byte)).count();
        Some(start..end)
    });
    let ascii = ascii.filter(|name| names::has_secret_stem(&text[name.clone()]));
    let foreign = names::FOREIGN_PASSWORD_WORDS
        .iter()
        .filter(|word| memchr::memmem::find(bytes, word.as_bytes()).is_some())
        .flat_map(|word| text.match_indices(word).map(|(at, word)| at..at + word.len()));
    found.extend(ascii.chain(foreign).filter_map(|name| find_value_of(text, name)));
}

/// If the word at `name` is one such as "password", finds the secret that is assigned to it.
fn find_value_of(text: &str, name: Span) -> Option<Secret> {
    let written = &text[name.clone()];
    // "API key" and "access token" are names of two words.
    let before = text[..name.start].strip_suffix(' ').unwrap_or_default();
    let previous_len = before.bytes().rev().take(20).take_while(u8::is_ascii_alphabetic).count();
    let is_single_word = written.bytes().all(|byte| byte.is_ascii_alphabetic());
    let start =
        if previous_len > 0 && is_single_word { before.len() - previous_len } else { name.start };
    if text[start..name.end].eq_ignore_ascii_case("public key") {
        return None;
    }
    let kind = names::classify(&text[start..name.end]).or_else(|| names::classify(written))?;

    find_adjacent(text, &name, kind).or_else(|| {
        // Treat "pass" as a password here, because `nearby` only accepts very distinctive values.
        let kind = if written.eq_ignore_ascii_case("pass") { SecretKind::Password } else { kind };
        nearby::find(text, &name, kind)
    })
}

/// Finds a credential that directly follows its name.
fn find_adjacent(text: &str, name: &Span, kind: SecretKind) -> Option<Secret> {
    let written = &text[name.clone()];
    let (separator, value_start) = parse_separator(text, name)?;
    let value = Value::parse(text, value_start)?;
    // A bare `key` is usually a map key, except in the query of a URL.
    let is_bare_key = written.eq_ignore_ascii_case("key") && kind == SecretKind::PossibleKey;
    let is_in_query = text[..name.start].ends_with(['?', '&']);
    if is_bare_key && !is_in_query && !value::is_definite_key(value.text) {
        return None;
    }
    // Firebase puts `alt=media&token=...` in the link to every public file.
    let is_public_link = text[..name.start].ends_with("alt=media&");
    if is_public_link { None } else { classify_value(kind, separator, &value) }
}

/// Parses the separator after `name`. Returns its kind and the offset of the value.
fn parse_separator(text: &str, name: &Span) -> Option<(Separator, usize)> {
    let (written, after) = (&text[name.clone()], &text[name.end..]);
    let is_shell_name = written.starts_with("--") || !written.contains(char::is_lowercase);
    let offset = |rest: &str| text.len() - rest.len();
    if let Some(rest) = after.strip_prefix('=').filter(|rest| !rest.starts_with(['=', '>', ' '])) {
        // A name that follows `;` is part of a connection string.
        let is_literal = is_shell_name || text[..name.start].ends_with(';');
        let separator = if is_literal { Separator::Literal } else { Separator::Label };
        // A backtick directly after `=` closes a Markdown code span, so there is no value.
        return (!rest.starts_with('`')).then(|| (separator, offset(rest)));
    }
    let after_markup = after.trim_start_matches(['`', '"', '\'', '*', '\\', ']']);
    let is_quoted_name = after.starts_with(['"', '\'']);
    let rest = skip_remark(after_markup.trim_start_matches([' ', '\t']));
    let separators =
        [":=", "=>", "=", ":", "：", "|", "is ", "was ", "is now ", "set to ", "changed to ", "→"];
    // The longest separator wins, so that `=>` is not read as `=`.
    let after_label =
        separators.iter().filter_map(|mark| rest.strip_prefix(mark)).min_by_key(|rest| rest.len());
    let in_xml_element = after.strip_prefix('>').filter(|content| {
        // `<API_KEY>` without a closing tag is a placeholder.
        let line = content[..content.floor_char_boundary(value::MAX_LENGTH)].lines().next();
        text[..name.start].ends_with('<') && line.is_some_and(|line| line.contains("</"))
    });
    // Accept `setenv("NAME", "VALUE")`, but not a list such as `["password", "email"]`.
    let as_argument = if is_quoted_name && is_shell_name { rest.strip_prefix(',') } else { None };
    match after_label.or(in_xml_element).or(as_argument) {
        // `==` is a comparison and `::` is a path.
        Some(rest) if rest.starts_with(['=', ':']) => None,
        Some(rest) => {
            let rest = rest.strip_prefix("** ").unwrap_or(rest).trim_start_matches([' ', '\t']);
            Some((Separator::Label, offset(skip_type(rest))))
        }
        None if after_markup.starts_with([' ', '\t']) => {
            let separator =
                if written.starts_with("--") { Separator::Label } else { Separator::Space };
            Some((separator, offset(rest)))
        }
        None => None,
    }
}

/// Skips a leading remark in parentheses, as in "Password (staging): VALUE".
fn skip_remark(text: &str) -> &str {
    let near = &text[..text.floor_char_boundary(40)];
    let end = near.find(')').filter(|end| text.starts_with('(') && !near[..*end].contains('\n'));
    end.map_or(text, |end| text[end + 1..].trim_start_matches(['*', ' ']))
}

/// Skips a leading string type and its `=`, as in `NAME: &str = "VALUE"`.
fn skip_type(text: &str) -> &str {
    let rest = ["&'static str", "&str", "str", "String", "string"]
        .iter()
        .find_map(|name| text.strip_prefix(name)?.trim_start_matches(' ').strip_prefix('='));
    rest.map_or(text, |rest| rest.trim_start_matches(' '))
}

/// Returns `value` as a secret if it is plausible for this kind of name and this separator.
pub fn classify_value(kind: SecretKind, separator: Separator, value: &Value) -> Option<Secret> {
    let text = value.text;
    if value.is_indirect() || text.starts_with('-') && !value::is_definite_key(text) {
        return None;
    }
    // In `NAME=VALUE`, even a plain word or a number is the password.
    let is_literal = separator == Separator::Literal
        && text.len() >= 6
        && (value.is_quoted || !text.contains(' '))
        && !value::is_dummy(text);
    let is_secret = match (kind, separator) {
        (SecretKind::Password, Separator::Space) => {
            value::is_password(text)
                && (value.is_quoted || value::is_random(text) && !text.contains('/'))
        }
        (SecretKind::Password, _) => is_literal || value::is_password(text),
        (_, Separator::Space) => value::is_definite_key(text),
        // Short example keys often contain consecutive digits.
        (SecretKind::Key, _) if text.len() < 20 && text.contains("1234567890") => false,
        (SecretKind::Key, _) => {
            value::is_key(text, 16)
                || value::is_password(text)
                    && (is_literal || value::is_key(text, 12) && value.is_quoted)
        }
        (SecretKind::PossibleKey, _) => value::is_key(text, 20) && !is_identifier(text),
    };
    let is_certain = kind != SecretKind::PossibleKey
        && separator != Separator::Space
        && value::is_definite_key(text);
    is_secret.then(|| Secret::new(value.span.clone(), kind.description(), is_certain))
}

/// Returns whether `value` is a blockchain address, or has parts like a path or a labelled digest.
fn is_identifier(value: &str) -> bool {
    value.starts_with("0x") && value.len() == 42
        || value.contains([':', '/']) && !value::is_definite_key(value)
}

//! Finds the signatures, values, members and flags in quoted code.

use crate::{
    code::Quote,
    text::{
        Span,
        code::{normalize, parse_literal, parse_paren_list},
        regex,
        word::{is_identifier_like, is_word_char, words},
    },
};

/// A line with fewer tokens than this would match unrelated code.
const MIN_TOKENS: usize = 5;
const MAX_BYTES: usize = 300;

/// Parses the code in a code span. `after` is the rest of the line, from the closing backtick.
pub fn parse_code_span(code: &str, after: &str) -> Vec<(Span, Quote)> {
    if code.len() > MAX_BYTES {
        return Vec::new();
    }
    // Most code spans are one name, which only the words after it can make a quotation.
    if code.chars().all(is_word_char) {
        return Vec::from_iter(
            parse_value_in_prose(code, after).map(|quote| (0..code.len(), quote)),
        );
    }
    let is_expression = || regex!(r" [=<>!+*/&|-]=? |\)\.\w").is_match(code);
    let whole = parse_signature(code)
        .or_else(|| parse_value(code))
        .or_else(|| parse_value_in_prose(code, after))
        .or_else(|| if is_expression() { parse_line(code) } else { None })
        .map(|quote| (0..code.len(), quote));
    parse_member(code).into_iter().chain(whole).chain(parse_flags(code)).collect()
}

/// Parses a member of a type, such as `Store.load` or `Store::load`.
fn parse_member(code: &str) -> Option<(Span, Quote)> {
    let found =
        regex!(r"^(?:\w+(?:\.|::))*?([A-Z]\w*[a-z]\w*)(?:\.|::|#)([A-Za-z_]\w{2,})(?:$|[( ])")
            .captures(code)?;
    let quote = Quote::Member { owner: found[1].into(), member: found[2].into() };
    Some((0..found.get(2)?.end(), quote))
}

/// Parses a value that follows the code span, as in "`MAX_AGE` is 300" or "`MAX_AGE` (300 s)".
fn parse_value_in_prose(name: &str, after: &str) -> Option<Quote> {
    if name.contains([' ', '=', '(']) {
        return None;
    }
    let link = regex!(r"^`+\**(?: *[=(] *| (?:is|of|defaults to)(?: now| still| set to)? )[`*]*");
    let rest = &after[link.find(after)?.end()..];
    let value = regex!(r"^-?[0-9][0-9_.]*[0-9]|^[0-9]|^[^`]+").find(rest)?;
    parse_value(&format!("{name} = {}", value.as_str()))
}

/// Parses the code (such as a signature, a value or a flag) in one line of a code block.
pub fn parse_block_line(text: &str, language: &str) -> Vec<(Span, Quote)> {
    let is_one_of = |list: &str| list.split(' ').any(|name| name == language.trim());
    let comment = regex!(r"(?:^|\s)(?://|# |-- |/\*).*$").find(text);
    let code = text[..comment.map_or(text.len(), |comment| comment.start())].trim_end();
    let span = code.len() - code.trim_start().len()..code.len();
    let code = code.trim_start();
    if code.len() > MAX_BYTES || is_one_of("diff patch text txt md markdown mermaid log") {
        return Vec::new();
    }
    if is_one_of("sh bash zsh shell console powershell") {
        return parse_flags(text).collect();
    }
    let signature = parse_signature(code)
        .filter(|quote| matches!(quote, Quote::Signature { is_complete: true, .. }));
    let whole = signature.or_else(|| parse_value(code)).or_else(|| parse_line(code));
    whole.map(|quote| (span, quote)).into_iter().chain(parse_flags(text)).collect()
}

fn parse_flags(code: &str) -> impl Iterator<Item = (Span, Quote)> {
    let all = regex!(r"(?:^|[\s\[])(--([a-z][a-z0-9-]*[a-z0-9]))").captures_iter(code);
    all.filter_map(|found| Some((found.get(1)?.range(), Quote::Flag(found[2].to_owned()))))
}

fn parse_signature(code: &str) -> Option<Quote> {
    let head = regex!(
        r"^(?<lead>(?:[\w<>\[\]?*&@]+ |pub\(\w+\) |\([^()]*\) )*)(?:\w+(?:\.|::|#))*(?<name>[A-Za-z_]\w{2,})(?:<[^()]*>)?\("
    );
    if has_ellipsis(code) {
        return None;
    }
    let found = head.captures(code)?;
    let (items, rest) = parse_paren_list(&code[found.get_match().end() - 1..])?;
    let returns =
        regex!(r"^\s*(?:(?:async|throws) ?)*(?:(?:->|→|:)?\s*([\w(\[&*][^{;=]*?))?\s*[{;:]?\s*$")
            .captures(rest)?;
    let returns = returns.get(1).map_or("", |found| found.as_str()).to_owned();
    // Swift names a function by its labels: `load(from:into:)`.
    let parameters = match items[..] {
        [only] if regex!(r"^(?:\w+:)+$").is_match(only) => only.split_terminator(':').collect(),
        _ => items,
    };
    let is_complete = !found["lead"].is_empty()
        && !regex!(r"^(?:return|await|new|try|if|assert|raise|throw) ").is_match(code);
    // A bare `name()` names a function and says nothing about its signature.
    (is_complete || !parameters.is_empty() || !returns.is_empty()).then(|| Quote::Signature {
        name: found["name"].to_owned(),
        parameters: parameters.into_iter().map(str::to_owned).collect(),
        returns,
        is_complete,
    })
}

fn parse_value(code: &str) -> Option<Quote> {
    let head =
        regex!(r"^(?:[\w#]+ )*(?:\w+(?:\.|::))*([A-Za-z_]\w{2,})\s*(?::[^=:]+=|:?=|<-|:)\s*")
            .captures(code)?;
    let (literal, rest) = parse_literal(&code[head.get_match().end()..])?;
    let is_name = is_identifier_like(&head[1]) || !head[1].contains(char::is_lowercase);
    (is_name && rest.trim_matches([';', ',', ' ']).is_empty())
        .then(|| Quote::Value { name: head[1].to_owned(), literal })
}

/// Parses a line of code that is distinctive enough to search for.
fn parse_line(code: &str) -> Option<Quote> {
    // An attribute is skipped, because the real code may have more attributes before the item.
    if has_ellipsis(code) || code.starts_with(['#', '@']) {
        return None;
    }
    let longest = words(code).map(|span| &code[span]).max_by_key(|word| word.len())?;
    let tokens = normalize(code);
    let is_distinctive = longest.len() >= 4 && tokens.split(' ').count() >= MIN_TOKENS;
    is_distinctive.then(|| Quote::Line { tokens, longest_word: longest.to_owned() })
}

fn has_ellipsis(code: &str) -> bool {
    code.contains("...") || code.contains('…')
}

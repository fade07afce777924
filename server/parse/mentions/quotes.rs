//! Picks the signatures, values, members and flags out of quoted code.

use crate::{
    code::Quote,
    text::{
        Span,
        code::{normalize, parse_literal, parse_paren_list},
        regex,
        word::{is_identifier_like, words},
    },
};

/// Fewer tokens than this turn up in any code.
const MIN_TOKENS: usize = 5;
const MAX_BYTES: usize = 300;

/// Of a code span. `after` is the rest of its line, from its closing backtick.
pub fn parse_code_span(code: &str, after: &str) -> Vec<(Span, Quote)> {
    if code.len() > MAX_BYTES {
        return Vec::new();
    }
    let member =
        regex!(r"^(?:\w+(?:\.|::))*?([A-Z]\w*[a-z]\w*)(?:\.|::|#)([A-Za-z_]\w{2,})(?:$|[( ])")
            .captures(code);
    let member = member.and_then(|found| {
        Some((
            0..found.get(2)?.end(),
            Quote::Member { owner: found[1].into(), member: found[2].into() },
        ))
    });
    // "`MAX_AGE` is 300" and "`MAX_AGE` (300 s)".
    let told = regex!(r"^`+\**(?: *[=(] *| (?:is|of|defaults to)(?: now| still| set to)? )[`*]*")
        .find(after);
    let told = told.filter(|_| !code.contains([' ', '=', '('])).and_then(|joint| {
        let said = regex!(r"^-?[0-9][0-9_.]*[0-9]|^[0-9]|^[^`]+").find(&after[joint.end()..])?;
        parse_value(&format!("{code} = {}", said.as_str()))
    });
    let is_expression = || regex!(r" [=<>!+*/&|-]=? |\)\.\w").is_match(code);
    let whole = parse_signature(code)
        .or_else(|| parse_value(code))
        .or(told)
        .or_else(|| parse_line(code).filter(|_| is_expression()));
    member
        .into_iter()
        .chain(whole.map(|quote| (0..code.len(), quote)))
        .chain(parse_flags(code))
        .collect()
}

/// Of a line of a code block in this language.
pub fn parse_block_line(text: &str, language: &str) -> Vec<(Span, Quote)> {
    let is_one_of = |list: &str| list.split(' ').any(|it| it == language.trim());
    let code = regex!(r"(?:^|\s)(?://|# |-- |/\*).*$")
        .splitn(text, 2)
        .next()
        .unwrap_or_default()
        .trim_end();
    let span = code.len() - code.trim_start().len()..code.len();
    let code = code.trim_start();
    if code.len() > MAX_BYTES || is_one_of("diff patch text txt md markdown mermaid log") {
        return Vec::new();
    }
    if is_one_of("sh bash zsh shell console powershell") {
        return parse_flags(text).collect();
    }
    let signature =
        parse_signature(code).filter(|it| matches!(it, Quote::Signature { is_complete: true, .. }));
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
    let found = head.captures(code).filter(|_| !code.contains("...") && !code.contains('…'))?;
    let (items, rest) = parse_paren_list(&code[found.get_match().end() - 1..])?;
    let returns =
        regex!(r"^\s*(?:(?:async|throws) ?)*(?:(?:->|→|:)?\s*([\w(\[&*][^{;=]*?))?\s*[{;:]?\s*$")
            .captures(rest)?;
    let returns = returns.get(1).map_or("", |it| it.as_str()).to_owned();
    // Swift names a function by its labels: `load(from:into:)`.
    let parameters: Vec<_> = match items[..] {
        [labels] if regex!(r"^(?:\w+:)+$").is_match(labels) => {
            labels.split_terminator(':').collect()
        }
        _ => items,
    };
    let is_whole = !found["lead"].is_empty()
        && !regex!(r"^(?:return|await|new|try|if|assert|raise|throw) ").is_match(code);
    // `name()` is only a way to write a function's name.
    (is_whole || !parameters.is_empty() || !returns.is_empty()).then(|| Quote::Signature {
        name: found["name"].to_owned(),
        parameters: parameters.into_iter().map(str::to_owned).collect(),
        returns,
        is_complete: is_whole,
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

fn parse_line(code: &str) -> Option<Quote> {
    let longest = words(code)
        .map(|span| &code[span])
        .max_by_key(|word| word.len())
        .filter(|word| word.len() >= 4)?;
    let tokens = normalize(code);
    let is_telling = tokens.split(' ').count() >= MIN_TOKENS && !code.contains("...") && !code.contains('…')
// Others come to stand between an attribute and its item.
&& !code.starts_with(['#', '@']);
    is_telling.then(|| Quote::Line { tokens, longest_word: longest.to_owned() })
}

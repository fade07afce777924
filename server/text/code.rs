//! Parses fragments of source code in any language, ignoring their layout.

use itertools::Itertools;

use super::regex;

/// Returns the words and operators of `code`, separated by spaces. Omits what formatters add or
/// remove: parentheses, braces, commas, semicolons and quotes.
pub fn normalize(code: &str) -> String {
    let tokens = regex!(r#"[\p{L}\p{N}_]+|[^\s(){},;"'`\\]"#).find_iter(code);
    tokens.map(|token| token.as_str()).join(" ")
}

/// Parses the parenthesised list at the start of `text`. Returns its items and the remaining text.
pub fn parse_paren_list(text: &str) -> Option<(Vec<&str>, &str)> {
    let (mut items, mut start, mut depth) = (Vec::new(), 1, 0);
    for (at, c) in text.char_indices().take_while(|_| text.starts_with('(')).take(4000) {
        let is_arrow = c == '>' && text[..at].ends_with(['-', '=']);
        match c {
            '(' | '[' | '{' | '<' => depth += 1,
            ')' | ']' | '}' | '>' if !is_arrow => depth -= 1,
            _ => {}
        }
        if depth == 0 || depth == 1 && c == ',' {
            items.push(text[start..at].trim());
            start = at + 1;
        }
        if depth == 0 {
            items.retain(|item| !item.is_empty());
            return (c == ')').then(|| (items, &text[at + 1..]));
        }
    }
    None
}

/// Parses a leading number, string or boolean. Returns its canonical form and the remaining text.
pub fn parse_literal(text: &str) -> Option<(String, &str)> {
    let pattern = regex!(
        r#"(?x-u)^(?:(?<number>-?[0-9][0-9_]*(?:\.[0-9_]+)?(?:[eE]-?[0-9]+)?)(?:[iuf](?:[0-9]+|size)|[fFlLuU])?\b
        |(?<hex>0x[0-9a-fA-F_]+)|(?u:"(?<double>[^"\n]*)"|'(?<single>[^'\n]*)')|(?<flag>(?i)true|false)\b)"#
    );
    let found = pattern.captures(text)?;
    let number =
        found.name("number").and_then(|it| it.as_str().replace('_', "").parse::<f64>().ok());
    let hex = found
        .name("hex")
        .and_then(|it| u32::from_str_radix(&it.as_str()[2..].replace('_', ""), 16).ok());
    let number = number.or(hex.map(f64::from));
    let string =
        found.name("double").or(found.name("single")).map(|it| format!("\"{}\"", it.as_str()));
    let spelled =
        number.map(|it| it.to_string()).or(string).unwrap_or_else(|| found[0].to_lowercase());
    Some((spelled, &text[found.get_match().end()..]))
}

//! Parses fragments of source code in any language, ignoring their layout.

use itertools::Itertools;

use super::regex;

const MAX_LIST_CHARS: usize = 4000;

/// Returns the words and operators of `code`, separated by spaces. Omits what formatters add or
/// remove: parentheses, braces, commas, semicolons and quotes.
pub fn normalize(code: &str) -> String {
    let tokens = regex!(r#"[\p{L}\p{N}_]+|[^\s(){},;"'`\\]"#).find_iter(code);
    tokens.map(|token| token.as_str()).join(" ")
}

/// Parses the parenthesised list at the start of `text`. Returns its items and the remaining text.
pub fn parse_paren_list(text: &str) -> Option<(Vec<&str>, &str)> {
    if !text.starts_with('(') {
        return None;
    }
    let (mut items, mut start, mut depth) = (Vec::new(), 1, 0);
    for (at, c) in text.char_indices().take(MAX_LIST_CHARS) {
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
    let canonical = if let Some(number) = found.name("number") {
        // Try an integer first, because `f64` rounds integers above 2^53.
        let digits = number.as_str().replace('_', "");
        let integer = digits.parse::<i128>().ok().map(|integer| integer.to_string());
        integer.or_else(|| Some(digits.parse::<f64>().ok()?.to_string()))
    } else if let Some(hex) = found.name("hex") {
        let digits = hex.as_str()[2..].replace('_', "");
        u128::from_str_radix(&digits, 16).ok().map(|integer| integer.to_string())
    } else {
        found.name("double").or(found.name("single")).map(|text| format!("\"{}\"", text.as_str()))
    };
    Some((canonical.unwrap_or_else(|| found[0].to_lowercase()), &text[found.get_match().end()..]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn large_integers_are_compared_exactly() {
        let canonical = |text| parse_literal(text).unwrap().0;
        assert_ne!(canonical("9007199254740993"), canonical("9007199254740992"));
        assert_eq!(canonical("0x1_0000_0000"), canonical("4294967296"));
        assert_eq!(canonical("1e3"), canonical("1_000"));
    }
}

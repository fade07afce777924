//! Finds and compares words and identifiers.

use itertools::Itertools;
use unicode_normalization::UnicodeNormalization;

use super::{Span, regex};

/// Returns whether `c` can be part of an identifier. Scripts from U+0E00 on, such as Thai and
/// Chinese, are excluded, because they put no space around an identifier in a sentence.
pub fn is_word_char(c: char) -> bool {
    if c.is_ascii() {
        c == '_' || c.is_ascii_alphanumeric()
    } else {
        c < '\u{0e00}' && c.is_alphanumeric()
    }
}

/// Returns whether `c` belongs to a script in which spaces do not separate words from each other
/// or from their endings, such as Thai, Chinese, Japanese or Korean.
pub fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{e00}'..='\u{eff}' | '\u{3040}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}')
}

/// Removes accents, which people often leave out when they type.
pub fn fold_accents(text: &str) -> String {
    if text.is_ascii() {
        return text.to_owned();
    }
    text.nfd().filter(|c| !('\u{300}'..='\u{36f}').contains(c)).nfc().collect()
}

/// Returns the runs of letters, digits and underscores in `text`.
pub fn words(text: &str) -> impl Iterator<Item = Span> + '_ {
    let mut from = 0;
    std::iter::from_fn(move || {
        // Bytes are skipped much faster than characters are, and most text is ASCII.
        let skip_ascii = |from: usize, is_in_word: bool| {
            let is_skipped =
                |byte: &&u8| byte.is_ascii() && is_word_char(char::from(**byte)) == is_in_word;
            from + text.as_bytes()[from..].iter().take_while(is_skipped).count()
        };
        from = skip_ascii(from, false);
        let start = from
            + text[from..]
                .chars()
                .take_while(|c| !is_word_char(*c))
                .map(char::len_utf8)
                .sum::<usize>();
        from = skip_ascii(start, true);
        from += text[from..]
            .chars()
            .take_while(|c| is_word_char(*c))
            .map(char::len_utf8)
            .sum::<usize>();
        if from == start {
            return None;
        }
        Some(start..from)
    })
}

/// Returns whether `span` is a whole name and not part of a longer one. A hyphen next to `span`
/// joins it to the next word only if `span` itself contains a hyphen.
pub fn is_whole_word(text: &str, span: Span) -> bool {
    let (before, after) = (&text[..span.start], &text[span.end..]);
    let continues = |before: &str, after: &str| {
        before.ends_with(is_word_char) || after.starts_with(is_word_char)
    };
    // In "\nname", the first `n` belongs to the escape sequence and not to the name.
    let follows_escape = ["\\n", "\\t", "\\b"].iter().any(|escape| before.ends_with(escape));
    let is_hyphenated = text[span].contains('-')
        && continues(before.strip_suffix('-').unwrap_or(""), after.strip_prefix('-').unwrap_or(""));
    !continues(if follows_escape { "" } else { before }, after) && !is_hyphenated
}

/// Returns the offset of each occurrence of `word` as a whole word.
pub fn word_offsets(text: &str, word: &str) -> impl Iterator<Item = usize> {
    let offsets = text.match_indices(word).map(|(at, _)| at);
    offsets.filter(|&at| is_whole_word(text, at..at + word.len()))
}

pub fn contains_word(text: &str, word: &str) -> bool {
    word_offsets(text, word).next().is_some()
}

/// Returns whether `word` is spelled like code: `snake_case`, `camelCase` or `PascalCase`.
pub fn is_identifier_like(word: &str) -> bool {
    if word.bytes().all(|byte| byte.is_ascii_lowercase()) {
        return false;
    }
    let letters = word.chars().filter(|c| c.is_alphabetic()).count();
    let mut pairs = word.chars().tuple_windows();
    let is_camel_case =
        pairs.any(|(a, b)| (a.is_lowercase() || a.is_ascii_digit()) && b.is_uppercase());
    // Accept `HTTPClient`, but not the plural `APIs`.
    let capitals = word.chars().take_while(|c| c.is_uppercase()).count();
    let has_acronym = capitals >= 2 && word.chars().filter(|c| c.is_lowercase()).count() >= 3;
    letters >= 3
        && !word.starts_with(|c: char| c.is_numeric())
        && (word.contains('_')
            || has_acronym
            || (is_camel_case && word.contains(char::is_lowercase)))
}

/// Returns a name of several words in the other usual styles: snake case, camel case and Pascal case.
pub fn other_spellings(name: &str) -> Vec<String> {
    let snake = regex!("([a-z0-9])([A-Z])").replace_all(name, "${1}_$2").to_lowercase();
    let camel = regex!("_([a-z0-9])")
        .replace_all(&snake, |found: &regex::Captures| found[1].to_uppercase());
    let pascal =
        regex!("^[a-z]").replace(&camel, |found: &regex::Captures| found[0].to_uppercase());
    let spellings = [snake.clone(), camel.to_string(), pascal.into_owned()];
    spellings.into_iter().filter(|it| snake.trim_matches('_').contains('_') && it != name).collect()
}

/// Returns the candidate that `word` is most likely a typo of, if any is close enough.
pub fn find_similar<'a>(
    word: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    let max_edits = (word.len() / 5).clamp(1, 3);
    // A typo changes at most two letter counts, which is much cheaper to check than edit distance.
    let letters = letter_counts(word);
    let differing = |other: &str| -> usize {
        letter_counts(other).iter().zip(letters).map(|(a, b)| usize::from(a.abs_diff(b))).sum()
    };
    let similar = candidates
        .into_iter()
        .filter(|c| c.len().abs_diff(word.len()) <= max_edits + 2 && differing(c) <= 2 * max_edits);
    let (distance, closest) = min_by_distance(word, similar)?;
    (distance <= max_edits).then_some(closest)
}

fn letter_counts(word: &str) -> [u8; 32] {
    let mut counts = [0_u8; 32];
    for letter in word.bytes().filter(u8::is_ascii_alphabetic) {
        let count = &mut counts[usize::from(letter % 32)];
        *count = count.saturating_add(1);
    }
    counts
}

/// Returns the closest of a short list of valid names, however different it is.
pub fn find_closest<'a>(
    word: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    let candidates: Vec<_> = candidates.into_iter().collect();
    let lower = word.to_lowercase();
    let extends = |c: &&str| lower.len() >= 3 && (c.contains(&lower) || lower.contains(c));
    find_similar(word, candidates.iter().copied())
        .or_else(|| candidates.iter().copied().find(extends))
        .or_else(|| min_by_distance(word, candidates).map(|(_, found)| found))
}

/// Returns the smallest edit distance and its candidate, ignoring case, `_` and `-`.
fn min_by_distance<'a>(
    word: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<(usize, &'a str)> {
    let folded = |text: &str| text.to_lowercase().replace(['_', '-'], "");
    let wanted = folded(word);
    candidates.into_iter().map(|c| (strsim::osa_distance(&wanted, &folded(c)), c)).min()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn identifiers_are_distinguished_from_prose() {
        for word in ["load_tokens", "loadTokens", "TokenStore", "MAX_AGE", "HTTPClient", "_cache"] {
            assert!(is_identifier_like(word), "{word}");
        }
        for word in ["token", "Token", "HTTP", "APIs", "10_000", "x_1", "SHA256SUMS"] {
            assert!(!is_identifier_like(word), "{word}");
        }
    }

    #[test]
    fn a_longer_name_does_not_contain_a_shorter_one() {
        assert!(!contains_word("fn load_tokens_once()", "load_tokens"));
        assert!(!contains_word(".side-panel-open", "side-panel"));
        assert!(contains_word("total-load_tokens", "load_tokens"));
        assert!(contains_word("--side-panel ", "side-panel"));
        assert!(contains_word("$load_tokens을", "load_tokens"));
    }

    #[test]
    fn find_similar_accepts_a_typo_but_not_a_different_name() {
        let names = ["load_tokens", "save_tokens"];
        assert_eq!(find_similar("laod_tokens", names), Some("load_tokens"));
        assert_eq!(find_similar("loadTokens", names), Some("load_tokens"));
        assert_eq!(find_similar("drop_sessions", names), None);
    }
}

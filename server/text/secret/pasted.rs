//! Finds the credentials that a person pastes into a conversation. They seldom have the label or the
//! known prefix that a credential in a file has, so these tests are looser than the other scanners'.

use super::value::{is_definite_key, is_dummy, is_key, is_password, is_placeholder};
use crate::text::regex;

/// Returns the likely credentials in `message`, which may be the answer to a `question`.
pub fn find_pasted<'a>(message: &'a str, question: &str) -> Vec<&'a str> {
    let topic = regex!(
        r"(?i-u)passw|passphrase|secret|token|credential|api_?key|\bkeys?\b|\bA[KS]IA[A-Z0-9]{16}"
    );
    let is_alone = !message.contains(char::is_whitespace);
    let is_opaque = |word: &str| {
        word.len() >= 20 && !word.contains("//") && !word.starts_with('/') && is_definite_key(word)
    };
    if is_alone {
        let is_answer = topic.is_match(question)
            && message.len() >= 8
            && (is_password(message) || is_key(message, 16));
        let is_bare_key = is_opaque(message) && !message.contains(['.', ':']);
        return if is_answer || is_bare_key { vec![message] } else { Vec::new() };
    }
    // A key is looked for only in the few words after a mention of one.
    let following =
        topic.find_iter(message).flat_map(|it| message[it.end()..].split_whitespace().take(8));
    let words = following.map(|word| word.trim_matches(|c: char| "\"'`,.;()".contains(c)));
    let is_token = |word: &&str| regex!(r"^[A-Za-z0-9+/_-]+=*$").is_match(word) && is_opaque(word);
    let labelled = regex!(
        r"(?i-u)\bkey(?: is)?[: ] *([0-9a-f]{32,})\b|\bpassword(?: is)?[:=] *([a-z]{14,})(?:\s|$)"
    );
    let labelled =
        labelled.captures_iter(message).filter_map(|it| Some(it.get(1).or(it.get(2))?.as_str()));
    words
        .filter(is_token)
        .chain(labelled)
        .filter(|it| !is_placeholder(it) && !is_dummy(it))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::find_pasted;

    #[test]
    fn a_key_without_a_label_is_found_by_the_talk_around_it() {
        let key = ["Zq8Xv3Lm9T", "b2Rk7Wd4Hy6Nc1"].concat();
        let hex = "9f86d081".to_owned() + "884c7d659a2feaa0c55ad015";
        assert_eq!(find_pasted(&key, ""), [&key]);
        assert_eq!(find_pasted(&format!("the token for staging, {key}."), ""), [&key]);
        assert_eq!(find_pasted(&format!("api key {hex}"), ""), [&hex]);
        assert_eq!(find_pasted("tr0ub4dor&3", "What is the password?"), ["tr0ub4dor&3"]);
        for text in
            [&hex, &format!("open document {key}"), "the key is in src/auth/TokenStore2Impl.ts"]
        {
            assert_eq!(find_pasted(text, ""), [""; 0], "{text}");
        }
        assert_eq!(find_pasted("Environment variable", "Where is the token kept?"), [""; 0]);
    }
}

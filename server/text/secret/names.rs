//! Decides which names of settings, flags, headers and columns indicate a credential.

use std::sync::LazyLock;

use SecretKind::{Key, Password, PossibleKey};
use aho_corasick::AhoCorasick;

/// The kind of credential that a name indicates.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SecretKind {
    /// A password. A person may have chosen it, so it may be short and pronounceable.
    Password,
    /// An API key, a token or a client secret.
    Key,
    /// An ambiguous name such as `token`, whose value must be long and random to count.
    PossibleKey,
}

impl SecretKind {
    /// Returns the description that is used in findings.
    pub fn description(self) -> &'static str {
        if self == Self::Password { "a password" } else { "a key or a token" }
    }
}

/// [`classify`] accepts an ASCII name only if the name has one of these substrings near its end.
const STEMS: &[&str] =
    &["pass", "pw", "secret", "key", "token", "cred", "auth", "sess", "sid", "senha"];

/// Suffixes that distinguish several credentials, as in `API_KEY_PROD`.
#[rustfmt::skip]
const QUALIFIERS: &[&str] = &[
    "prod", "production", "dev", "development", "staging", "test", "live", "local", "old", "new",
    "value", "base", "b64", "base64", "admin", "stdin", "v",
];

#[rustfmt::skip]
const PASSWORD_WORDS: &[&str] = &[
    "password", "passwd", "passphrase", "passcode", "pwd", "passwort", "senha", "requirepass",
    "storepass", "keypass",
];

/// Words for "password" in other languages. They contain none of [`STEMS`], so they need their own
/// search. "ot de passe" omits its first letter in order to match "Mot" and "mot".
#[rustfmt::skip]
pub const FOREIGN_PASSWORD_WORDS: &[&str] = &[
    "пароль", "Пароль", "contraseña", "Contraseña", "Kennwort", "ot de passe", "hasło", "Hasło",
    "密码", "密碼", "パスワード", "비밀번호",
];

/// Words that make a following `key` or `token` a credential, as in `API_KEY`.
#[rustfmt::skip]
const SECRET_PREFIXES: &[&str] = &[
    "api", "secret", "access", "private", "auth", "signing", "encryption", "master", "license",
    "app", "application", "client", "role", "service", "account", "session", "admin", "webhook",
    "subscription", "deploy", "jwt", "hmac",
];

/// Words that make a following `key` or `token` harmless, as in `PUBLIC_KEY` or `page_token`.
#[rustfmt::skip]
const HARMLESS_PREFIXES: &[&str] = &[
    "public", "pub", "publishable", "site", "cache", "primary", "foreign", "partition", "sort",
    "row", "idempotency", "dedupe", "dedup", "storage", "object", "s3", "file", "project", "issue",
    "item", "translation", "host", "gpg", "page", "next", "continuation", "sync", "cursor",
    "resume", "cancellation", "design", "payment", "erc20", "mint", "routing", "lookup",
];

/// Returns the offset of the first of [`STEMS`] in `text`, in any case.
pub fn find_stem(text: &[u8]) -> Option<usize> {
    static SEARCHER: LazyLock<AhoCorasick> = LazyLock::new(|| {
        AhoCorasick::builder().ascii_case_insensitive(true).build(STEMS).expect("a short list")
    });
    Some(SEARCHER.find(text)?.start())
}

/// Returns whether `name` has one of [`STEMS`]. This cheap test avoids splitting most words.
pub fn has_secret_stem(name: &str) -> bool {
    let end = &name.as_bytes()[name.len().saturating_sub(28)..];
    (0..end.len()).any(|at| {
        let first = end[at].to_ascii_lowercase();
        // Every stem starts with one of these letters.
        matches!(first, b'p' | b's' | b'k' | b'c' | b't' | b'a')
            && STEMS.iter().map(|stem| stem.as_bytes()).any(|stem| {
                stem[0] == first
                    && end.get(at..at + stem.len()).is_some_and(|it| it.eq_ignore_ascii_case(stem))
            })
    })
}

/// Classifies a name in any style: `DB_PASSWORD`, `accessToken`, `X-Api-Key` or `API key`.
pub fn classify(name: &str) -> Option<SecretKind> {
    if FOREIGN_PASSWORD_WORDS.iter().any(|word| name.ends_with(word)) {
        return Some(Password);
    }
    let mut words = split_words(name);
    while words.len() > 1 && words.last().is_some_and(|word| QUALIFIERS.contains(&word.as_str())) {
        words.pop();
    }
    let (last, earlier) = words.split_last()?;
    let previous = earlier.last().map_or("", String::as_str);
    let is_constant = !name.contains(' ') && !name.contains(char::is_lowercase);
    let has_secret_prefix =
        |stem: &str| last.strip_suffix(stem).is_some_and(|word| SECRET_PREFIXES.contains(&word));
    let kind = match last.as_str() {
        // These are the shell's variables for the current and the previous folder.
        _ if matches!(name, "PWD" | "OLDPWD") => return None,
        _ if PASSWORD_WORDS.iter().any(|word| last.ends_with(word)) => Password,
        // On its own, "pass" usually refers to tests or compilers.
        "pass" | "pw" | "sshpass" if is_constant && name != "PASS" || name.starts_with("--") => {
            Password
        }
        "pass" if matches!(previous, "db" | "smtp" | "mail" | "admin" | "user") => Password,
        "key" | "token" if HARMLESS_PREFIXES.contains(&previous) => return None,
        "key" | "token" if SECRET_PREFIXES.contains(&previous) => Key,
        "token" if is_constant || matches!(previous, "refresh" | "bearer" | "bot") => Key,
        _ if last.ends_with("secret") || has_secret_prefix("key") || has_secret_prefix("token") => {
            Key
        }
        "key" | "token" | "auth" | "credential" | "credentials" | "pass" | "sessionid"
        | "jsessionid" | "phpsessid" | "sid" => PossibleKey,
        _ => return None,
    };
    Some(kind)
}

/// Splits `name` into lower-case words, and removes trailing digits from unknown words.
fn split_words(name: &str) -> Vec<String> {
    let (mut spaced, mut previous) = (String::new(), ' ');
    for c in name.chars() {
        if c.is_ascii_uppercase() && previous.is_ascii_lowercase() {
            spaced.push(' ');
        }
        spaced.push(c.to_ascii_lowercase());
        previous = c;
    }
    let words = spaced.split(|c: char| !c.is_alphanumeric());
    let words = words.map(|word| {
        let is_known = HARMLESS_PREFIXES.contains(&word) || QUALIFIERS.contains(&word);
        if is_known { word } else { word.trim_end_matches(|c: char| c.is_ascii_digit()) }
    });
    words.filter(|word| !word.is_empty()).map(str::to_owned).collect()
}

//! Finds credentials with a recognisable format: tokens with an issuer's prefix, and private keys.

use super::{Secret, value};
use crate::text::{Span, regex};

/// The characters that may follow a prefix.
#[derive(Clone, Copy)]
enum Alphabet {
    Alphanumeric,
    Hexadecimal,
    /// Letters, digits, `_` and `-`.
    UrlSafe,
    /// The characters of `UrlSafe`, and dots.
    Dotted,
}

use Alphabet::{Alphanumeric, Dotted, Hexadecimal, UrlSafe};

impl Alphabet {
    fn contains(self, byte: u8) -> bool {
        match self {
            Alphanumeric => byte.is_ascii_alphanumeric(),
            Hexadecimal => byte.is_ascii_hexdigit(),
            UrlSafe => byte.is_ascii_alphanumeric() || b"_-".contains(&byte),
            Dotted => UrlSafe.contains(byte) || byte == b'.',
        }
    }
}

const MODEL_PROVIDER: &str = "an API key of a model provider";
const SERVICE: &str = "an access token for a package registry or an online service";

/// Each row is `(prefixes, alphabet after the prefix, minimum length after it, description)`.
const ISSUERS: &[(&[&str], Alphabet, usize, &str)] = &[
    (&["AKIA", "ASIA"], Alphanumeric, 16, "an AWS access key"),
    (&["ghp_", "gho_", "ghu_", "ghs_", "ghr_"], Alphanumeric, 36, "a GitHub token"),
    (&["github_pat_"], UrlSafe, 50, "a GitHub token"),
    (&["glpat-", "glptt-", "glrt-", "gldt-", "gloas-"], Dotted, 20, "a GitLab token"),
    (&["xoxa-", "xoxb-", "xoxe-", "xoxp-"], UrlSafe, 12, "a Slack token"),
    (&["xoxr-", "xoxs-", "xapp-"], UrlSafe, 12, "a Slack token"),
    (&["sk_live_", "rk_live_", "sk_test_", "rk_test_"], Alphanumeric, 20, "a Stripe key"),
    (&["whsec_"], Alphanumeric, 24, "a webhook's signing secret"),
    (&["AIza"], UrlSafe, 35, "a Google API key"),
    (&["GOCSPX-", "ya29."], Dotted, 24, "a Google OAuth credential"),
    (&["sk-ant-", "sk-proj-", "sk-svcacct-"], UrlSafe, 32, MODEL_PROVIDER),
    (&["sk-admin-", "sk-or-v1-"], UrlSafe, 32, MODEL_PROVIDER),
    (&["sk-", "hf_", "gsk_", "r8_", "xai-", "pplx-", "csk-"], Alphanumeric, 32, MODEL_PROVIDER),
    (&["nvapi-", "tvly-", "lsv2_", "pcsk_", "sk-lf-"], UrlSafe, 30, MODEL_PROVIDER),
    (&["hvs.", "hvb.", "hvr."], UrlSafe, 24, "a Vault token"),
    (&["AGE-SECRET-KEY-1"], Alphanumeric, 50, "a private key"),
    (&["npm_", "lin_api_", "lin_oauth_", "ntn_"], Alphanumeric, 28, SERVICE),
    (&["nfp_", "rnd_", "pscale_tkn_", "pscale_pw_"], Alphanumeric, 28, SERVICE),
    (&["dop_v1_", "doo_v1_", "dor_v1_", "rubygems_"], Hexadecimal, 32, SERVICE),
    (&["sbp_", "dapi", "pul-", "sntryu_"], Hexadecimal, 32, SERVICE),
    (&["shpat_", "shpss_", "shpca_", "shppa_"], Hexadecimal, 32, "a Shopify token"),
    (&["pypi-AgE", "dckr_pat_", "figd_", "glsa_"], UrlSafe, 27, SERVICE),
    (&["glc_", "sntrys_", "PMAK-", "NRAK-"], UrlSafe, 27, SERVICE),
    (&["sb_secret_", "sq0atp-", "sq0csp-", "xkeysib-"], UrlSafe, 22, SERVICE),
    (&["tskey-", "phx_", "ATATT3", "ops_eyJ"], UrlSafe, 22, SERVICE),
    (&["SG.", "dp.pt.", "dp.st.", "sl.u.", "sk.eyJ"], Dotted, 40, SERVICE),
];

/// The length of the shortest token, including its prefix.
const MIN_LENGTH: usize = 17;

pub fn find(text: &str, found: &mut Vec<Secret>) {
    for run in long_runs(text.as_bytes()) {
        let mut start = run.start;
        while start + MIN_LENGTH <= run.end {
            if is_word_start(text, start)
                && let Some(secret) = token_at(text, start, run.end)
            {
                start = secret.span.end;
                found.push(secret);
            } else {
                start += 1;
            }
        }
    }
    find_private_keys(text, found);
}

/// Returns the runs of a token's characters that are long enough to be a token. Most bytes are skipped.
fn long_runs(bytes: &[u8]) -> impl Iterator<Item = Span> {
    let mut start = 0;
    std::iter::from_fn(move || {
        while let Some(at) =
            bytes.get(start..start + MIN_LENGTH)?.iter().rposition(|it| !Dotted.contains(*it))
        {
            start += at + 1;
        }
        let run =
            start..start + bytes[start..].iter().take_while(|it| Dotted.contains(**it)).count();
        start = run.end;
        Some(run)
    })
}

/// Returns whether `at` follows a separator, or an escape such as `\n` or `%3D`.
fn is_word_start(text: &str, at: usize) -> bool {
    match &text.as_bytes()[..at] {
        [.., b'\\', b'n' | b't'] | [.., b'%', b'2' | b'3', _] => true,
        [.., last] => !last.is_ascii_alphanumeric(),
        [] => true,
    }
}

/// Returns the token that starts at `start`, if there is one. It ends at or before `end`.
fn token_at(text: &str, start: usize, end: usize) -> Option<Secret> {
    let word = text[start..end.min(start + value::MAX_LENGTH)].trim_end_matches('.');
    let secret = |length, kind, is_certain| Secret::new(start..start + length, kind, is_certain);
    // `eyJ` is the Base64 encoding of `{"`.
    if word.starts_with("eyJ") && word.contains(".eyJ") {
        let token = regex!(r"^eyJ[A-Za-z0-9_-]{8,}\.eyJ[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]{20,}")
            .find(word)?;
        return (!value::is_placeholder(token.as_str()))
            .then(|| secret(token.len(), "a JSON Web Token", true));
    }
    // A Telegram token has the form `BOT_ID:AA...`.
    let is_bot_id = |id: &str| id.bytes().rev().take_while(u8::is_ascii_digit).count() >= 8;
    let bot_id = text[..start].strip_suffix(':');
    if word.starts_with("AA") && word.len() == 35 && bot_id.is_some_and(is_bot_id) {
        return value::is_key(word, 35).then(|| secret(word.len(), "a Telegram bot token", true));
    }
    ISSUERS.iter().find_map(|&(prefixes, alphabet, min_length, kind)| {
        let rest = prefixes.iter().find_map(|prefix| word.strip_prefix(prefix))?;
        let body = &rest[..rest.bytes().take_while(|byte| alphabet.contains(*byte)).count()];
        let length = word.len() - rest.len() + body.len();
        let is_truncated = text[start + length..].starts_with("...");
        // A model or branch name may start with a token's prefix, but it does not look random.
        let is_random = value::is_random(body);
        let is_token = is_random || body.bytes().filter(u8::is_ascii_digit).count() >= 6;
        (body.len() >= min_length && is_token && !is_truncated && !value::is_placeholder(body))
            .then(|| secret(length, kind, is_random))
    })
}

/// Finds the Base64 body of each PEM private key. Its lines may be quoted with `>` or escaped.
fn find_private_keys(text: &str, found: &mut Vec<Secret>) {
    if !text.contains("PRIVATE KEY") {
        return;
    }
    let pattern = regex!(
        r"(?x-u)
        -----BEGIN\ [A-Z\ ]*PRIVATE\ KEY[A-Z\ ]*-----(?:[\s>]|\\[rn]|[A-Za-z-]+:\ [!-~]+)*
        ( (?:[A-Za-z0-9+/=]{16,}(?:[\s>]|\\[rn])*)*[A-Za-z0-9+/=]{16,}
          (?:(?:[\s>]|\\[rn])+[A-Za-z0-9+/]{0,15}=+|(?:[\s>]|\\[rn])+(?:[A-Za-z0-9+/]{4}){1,3}\b)? )"
    );
    let bodies = pattern.captures_iter(text).filter_map(|captures| captures.get(1));
    found.extend(bodies.map(|body| Secret::new(body.range(), "a private key", true)));
}

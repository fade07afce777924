//! Credentials, by the shapes that their issuers give them. Randomness alone is no sign of one:
//! hashes and commit ids have it too.

use std::borrow::Cow;

use super::{Span, regex};

pub const REDACTED: &str = "[REDACTED]";

#[derive(Debug)]
pub struct Secret {
    pub span: Span,
    /// With its article.
    pub kind: &'static str,
}

/// In the order of the groups of the pattern.
const KINDS: [&str; 12] = [
    "a private key",
    "a password in a URL",
    "an AWS access key",
    "an AWS secret key",
    "a GitHub token",
    "a GitLab token",
    "a Slack token",
    "a Stripe key",
    "a Google API key",
    "an API key of a model provider",
    "a token of a package registry or a service",
    "a JSON Web Token",
];

/// In the order of the text.
pub fn find(text: &str) -> Vec<Secret> {
    // Most texts have none of these, and the whole pattern is slow to compile.
    let signs = "PRIVATE KEY|AKIA|ASIA|_KEY|_key|ghp_|gho_|ghu_|ghs_|ghr_|_pat_|glpat-|xox|.slack.|_live_|AIza|sk-|hf_|npm_|pypi-|SG.|:AA|.eyJ";
    if !(signs.split('|').any(|sign| text.contains(sign))
        || text.contains("://") && text.contains('@'))
    {
        return Vec::new();
    }
    let pattern = regex!(
        r#"(?x-u)
        -----BEGIN\ [A-Z\ ]*PRIVATE\ KEY[A-Z\ ]*-----(?:[\s>]|\\[rn]|[A-Za-z-]+:\ [!-~]+)*
            ((?:[A-Za-z0-9+/=]{16,}(?:[\s>]|\\[rn])*)*[A-Za-z0-9+/=]{16,}(?:(?:[\s>]|\\[rn])+[A-Za-z0-9+/]{0,15}=+|(?:[\s>]|\\[rn])+(?:[A-Za-z0-9+/]{4}){1,3}\b)?)
        | \b[a-z][a-z0-9+.-]*://[A-Za-z0-9._%+~-]*:([!-~--[/?`"']]+|[!-~--[@`"']]+)@[A-Za-z0-9\[]
        | \b((?:AKIA|ASIA)[A-Z0-9]{16})\b
        | (?i:aws_secret_access_key)[\s"'`=:]+([A-Za-z0-9/+]{40})
        | \b(gh[pousr]_[A-Za-z0-9]{36,}|github_pat_[A-Za-z0-9_]{50,})
        | \b(glpat-[A-Za-z0-9_-]{20,})
        | \b(xox[abeprs]-[0-9]+-[A-Za-z0-9-]{10,}|hooks\.slack\.com/services/T[A-Z0-9]+/B[A-Z0-9]+/[A-Za-z0-9]{20,})
        | \b([sr]k_live_[A-Za-z0-9]{20,})
        | \b(AIza[A-Za-z0-9_-]{35,})
        | \b(sk-(?:ant-|proj-|or-v1-)[A-Za-z0-9_-]{32,}|sk-[A-Za-z0-9]{32,}|hf_[A-Za-z0-9]{34,})
        | \b(npm_[A-Za-z0-9]{36,}|pypi-AgE[A-Za-z0-9_-]{50,}|SG\.[A-Za-z0-9_-]{22}\.[A-Za-z0-9_-]{43}|[0-9]{8,10}:AA[A-Za-z0-9_-]{33})
        | \b(eyJ[A-Za-z0-9_-]{8,}\.eyJ[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]{20,})"#
    );
    let found = pattern.captures_iter(text).filter_map(|found| {
        let (index, own) =
            found.iter().skip(1).enumerate().find_map(|(index, own)| Some((index, own?)))?;
        let is_placeholder = match index {
            0 => false,
            1 => {
                is_blank_password(own.as_str(), found.get_match().as_str())
                    || is_address(found.get_match().as_str())
                    || text[own.end()..].starts_with("@sha")
            }
            _ => is_made_up(own.as_str()),
        };
        (!is_placeholder).then(|| Secret { span: own.range(), kind: KINDS[index] })
    });
    found.collect()
}

fn is_made_up(token: &str) -> bool {
    regex!(r"(?i-u)example|placeholder|redacted|changeme|your[_-]?[a-z]{3}|x{6}|0{12}")
        .is_match(token)
}

/// A host and its port or its path, with an `@` further on.
fn is_address(url: &str) -> bool {
    regex!(r"(?i)^[^/]+//(?:[^:]*:(?:[0-9]{1,5}|port)?[/?#]|(?:localhost|[^:]*\.[^:]*):[^@]*[/?])")
        .is_match(url)
}

/// A variable, a word for a password, or the user's name again, as local databases have it.
fn is_blank_password(password: &str, url: &str) -> bool {
    let word = regex!(
        r"(?i-u)^(?:[$<{\[*]|%[(s]|%\w+%$|\.{3}|x+$|(?:my|the|db|some|test|dev)?[_-]?(?:pass(?:word|wd)?|pwd?|secret|token|key|test)$|\w+_(?:pass(?:word)?|token|key|secret)$)"
    );
    word.is_match(password) || is_made_up(password) || url.contains(&format!("//{password}:"))
}

pub fn redacted(text: &str) -> Cow<'_, str> {
    redacted_unless(text, |_| false)
}

/// Leaves those that `is_kept` says so of.
pub fn redacted_unless(text: &str, is_kept: impl Fn(&str) -> bool) -> Cow<'_, str> {
    let mut result = Cow::Borrowed(text);
    for Secret { span, .. } in
        find(text).into_iter().rev().filter(|it| !is_kept(&text[it.span.clone()]))
    {
        result.to_mut().replace_range(span, REDACTED);
    }
    result
}

#[cfg(test)]
mod tests {
    use super::*;

    const BODY: &str = "Qm7pL2xV9sKd4TzR8nWc3YhF6bJg5AeU1oMi";

    #[test]
    fn well_known_shapes_are_redacted_and_nothing_around_them() {
        for (before, secret, after) in [
            ("`", format!("ghp_{BODY}"), "` works"),
            ("KEY=", format!("AKIA{}", BODY[..16].to_uppercase()), ""),
            ("\"", format!("sk-ant-api03-{BODY}"), "\""),
            ("Bearer ", format!("eyJ{BODY}.eyJ{BODY}.{BODY}"), "."),
            ("postgres://app:", "t4ngle-w00d!".to_owned(), "@db.internal/x"),
            ("postgres://app:", "t4@ngle-w00d".to_owned(), "@db.internal/x?to=a@b.example"),
            ("postgres://app:", "t4/ngle+w00d".to_owned(), "@db.internal/x"),
            (
                "-----BEGIN RSA PRIVATE KEY-----\n> ",
                format!("{BODY}\n> {BODY}\n> Ab1="),
                "\n> -----END",
            ),
            ("-----BEGIN PRIVATE KEY-----\\n", format!("{BODY}\\n{BODY}"), "\\n-----END"),
        ] {
            assert_eq!(
                redacted(&format!("{before}{secret}{after}")),
                format!("{before}{REDACTED}{after}")
            );
        }
    }

    #[test]
    fn placeholders_hashes_and_ids_are_none() {
        for text in [
            &format!("ghp_{}", "x".repeat(36)),
            "AKIAIOSFODNN7EXAMPLE sk-ant-your-key-goes-here-and-nowhere-else-at-all",
            "task-list-of-the-things-that-are-left-to-do-in-2026 sk-learn",
            "postgres://user:password@host postgres://postgres:postgres@localhost redis://:${PASS}@h",
            "https://u:<token>@h https://u:[REDACTED]@h https://host:8080/a@b ssh://git@host:22/a",
            "http://localhost:3000?to=a@b.example docker://node:20@sha256:9f86d0 file://C:/a@b https://a.example:org/b@v1",
            "3f786850e387550fdab836ed7e6dc881de23001b sha256:9f86d081884c7d659a2feaa0c55ad015a3bf4f1b",
            "-----BEGIN PRIVATE KEY-----\n...\n-----END PRIVATE KEY-----",
        ] {
            assert_eq!(redacted(text), text);
        }
    }
}

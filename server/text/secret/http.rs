//! Finds credentials in URLs, `Authorization` headers and cookies.

use super::{
    Secret, names,
    value::{self, Value},
};
use crate::text::{Span, regex, shift_span};

const URL_TOKEN: &str = "a token in a URL";

pub fn find(text: &str, found: &mut Vec<Secret>) {
    find_in_urls(text, found);
    // These markers omit their first letter, so that they match in either case.
    if ["earer ", "uthorization", "UTHORIZATION"].iter().any(|marker| text.contains(marker)) {
        found.extend(find_in_auth_headers(text));
    }
    if text.contains("ookie") || text.contains("curl ") && text.contains(" -b ") {
        found.extend(find_in_cookies(text));
    }
}

fn find_in_urls(text: &str, found: &mut Vec<Secret>) {
    let shift = |secret: Secret, by| Secret { span: shift_span(secret.span, by), ..secret };
    for at in memchr::memmem::find_iter(text.as_bytes(), "://") {
        let start = at + "://".len();
        let rest = &text[start..text.floor_char_boundary(start + value::MAX_LENGTH)];
        let url =
            rest.split(|c: char| c.is_whitespace() || "`\"'".contains(c)).next().unwrap_or("");
        let secrets = find_in_userinfo(url).into_iter().chain(find_in_path_or_query(url));
        found.extend(secrets.map(|secret| shift(secret, start)));
    }
    // Go's MySQL driver takes `user:password@tcp(host)/name`, without a scheme.
    for at in memchr::memmem::find_iter(text.as_bytes(), "@tcp(") {
        let before = text[..at].bytes().rev().take(value::MAX_LENGTH);
        let is_userinfo = |byte: &u8| byte.is_ascii_graphic() && !b"`\"'=".contains(byte);
        let start = at - before.take_while(is_userinfo).count();
        let secret = find_in_userinfo(&text[start..at + "@tcp".len()]);
        found.extend(secret.map(|secret| shift(secret, start)));
    }
}

/// Finds the password of `user:password@host` or the token of `token@host`. `url` has no scheme.
fn find_in_userinfo(url: &str) -> Option<Secret> {
    let authority = &url[..url.find(['/', '?']).unwrap_or(url.len())];
    // A pasted password may contain an unescaped `@` or `/`.
    let end = authority.rfind('@').or_else(|| url.find('@'))?;
    let host = &url[end + 1..];
    let is_host = host.starts_with(|c: char| c.is_ascii_alphanumeric() || "[$<{".contains(c));
    let is_image_digest = host.starts_with("sha") && host.contains("256:");
    if !is_host || is_image_digest {
        return None;
    }
    let secret =
        |span: Span, kind| Secret::new(span.clone(), kind, value::is_definite_key(&url[span]));
    let Some((user, password)) = url[..end].split_once(':') else {
        let is_token =
            end <= authority.len() && !url[..end].contains('.') && value::is_key(&url[..end], 20);
        return is_token.then(|| secret(0..end, URL_TOKEN));
    };
    if end > authority.len() && is_host_and_path(user, password) || user.contains(['/', '?']) {
        return None;
    }
    // In `TOKEN:@host` and `TOKEN:x-oauth-basic@host`, the user name is the credential.
    if password.is_empty() || password == "x-oauth-basic" {
        return value::is_key(user, 20).then(|| secret(0..user.len(), URL_TOKEN));
    }
    let is_field_name = ["pass", "password", "pw", "token", "key", "secret"]
        .iter()
        .any(|word| password.to_lowercase().rsplit(['_', '-']).next() == Some(word));
    let is_fake = names::FOREIGN_PASSWORD_WORDS.contains(&password)
        || value::is_placeholder(password)
        || value::is_dummy(password)
        || is_field_name;
    // A password that equals the user name, as in `postgres:postgres`, is a well-known default.
    (!is_fake && password != user).then(|| secret(user.len() + 1..end, "a password in a URL"))
}

/// Returns whether `first:rest` is a host with a port or path, and not a user with a password.
fn is_host_and_path(first: &str, rest: &str) -> bool {
    let port = rest.split(['/', '?', '#']).next().unwrap_or_default();
    let is_port = port == "port" || port.bytes().all(|byte| byte.is_ascii_digit());
    first == "localhost" || first.contains('.') || is_port
}

/// Finds a webhook's token or a signed link's signature. `named_values` finds other parameters.
fn find_in_path_or_query(url: &str) -> Option<Secret> {
    if !["hooks", "sig=", "ignature=", "code="].iter().any(|marker| url.contains(marker)) {
        return None;
    }
    let pattern = regex!(
        r"(?x-u)
          ^hooks\.slack\.com/(?:services|workflows|triggers)/[A-Z0-9/]+/([A-Za-z0-9]+)
        | /api/webhooks/[0-9]+/([A-Za-z0-9_-]+)
        | [?&](?:sig|(?:X-[A-Za-z]+-)?[Ss]ignature|code)=([A-Za-z0-9%+/=_-]+)"
    );
    let token = pattern.captures(url)?.iter().skip(1).flatten().next()?;
    let is_certain = value::is_definite_key(token.as_str());
    value::is_key(token.as_str(), 20).then(|| Secret::new(token.range(), URL_TOKEN, is_certain))
}

fn find_in_auth_headers(text: &str) -> impl Iterator<Item = Secret> {
    let pattern = regex!(
        r#"(?xi-u)
          authorization[\\"'`*\]\ ]*[:=,][\\"'`*\ ]*(?:(?:bearer|basic|token|bot|key|api-?key|oauth)\ +)?
        | \bbearer\ +"#
    );
    pattern.find_iter(text).filter_map(|label| {
        let value = Value::parse(text, label.end())?;
        // A match that is longer than the word "bearer" must include `Authorization`.
        let is_header = label.len() > "bearer  ".len();
        let is_token = value::is_key(value.text, if is_header { 8 } else { 16 })
            || is_header && value.text.len() >= 12 && value::is_password(value.text);
        let kind = "the credential of an Authorization header";
        (is_token && !value.is_indirect())
            .then(|| Secret::new(value.span, kind, value::is_definite_key(value.text)))
    })
}

fn find_in_cookies(text: &str) -> impl Iterator<Item = Secret> {
    let header =
        regex!(r#"(?i-u)(?:cookie[\\"'`*]*[:= ]| -b )[\\"'`* ]*((?:[!#-&(-:<-_a-~]+(?:; *)?)+)"#);
    let lists = header.captures_iter(text).filter_map(|captures| captures.get(1));
    lists.flat_map(|list| {
        let pairs = regex!(r"([^=; ]+)=([^; ]+)").captures_iter(list.as_str());
        pairs.filter_map(move |pair| {
            let value = pair.get(2)?;
            // Analytics cookies are random too, but grant no access.
            let is_harmless = pair[1].starts_with("_g") || pair[1].eq_ignore_ascii_case("domain");
            let span = shift_span(value.range(), list.start());
            (value::is_key(value.as_str(), 12) && !is_harmless)
                .then(|| Secret::new(span, "the value of a cookie", false))
        })
    })
}

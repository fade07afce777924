//! Finds passwords by their position: after a program's short flag, or after an account name.

use super::{
    Secret,
    named_values::{Separator, classify_value},
    names::SecretKind,
    value::Value,
};
use crate::text::regex;

/// The pattern in [`find_in_commands`] can only match a text that contains one of these.
#[rustfmt::skip]
const COMMAND_MARKERS: &[&str] = &[
    "auth=(", "curl", "mysql", "mariadb", "sshpass", "login", "redis-cli", "mongo", "sqlcmd",
    "ldap", "IDENTIFIED BY",
];

pub fn find(text: &str, found: &mut Vec<Secret>) {
    if COMMAND_MARKERS.iter().any(|marker| text.contains(marker)) {
        found.extend(find_in_commands(text));
    }
    let has_account = || ["@", "in as ", "in with "].iter().any(|marker| text.contains(marker));
    if text.contains(" / ") && has_account() {
        found.extend(find_after_accounts(text));
    }
}

fn find_in_commands(text: &str) -> impl Iterator<Item = Secret> {
    // Each alternative ends where the password starts. A backslash may continue the command.
    let pattern = regex!(
        r#"(?x-u)
          \bcurl\b(?u:[^\n`]|\\\r?\n)*?\s(?:-[a-zA-Z]*u\ ?|--(?:proxy-)?user[\ =])["']?[!-9;-~]*:
        | \b(?:mysql|mariadb)[a-z-]*\b(?u:[^\n`]|\\\r?\n)*?\ -p
        | \b(?:sshpass|(?:docker|podman|az|helm\ registry)\ login|mongo[a-z]*)\b(?u:[^\n`]|\\\r?\n)*?\ -p\ ?
        | \bredis-cli\b(?u:[^\n`])*?\ -a\ +
        | \bsqlcmd\b(?u:[^\n`])*?\ -P\ ?
        | \bldap[a-z]+\b(?u:[^\n`])*?\ -w\ +
        | \bauth=\(["'][!\x23-&(-~]+["'],\ ?
        | \bIDENTIFIED\ BY\ +"#
    );
    // A backtick directly after the flag ends the code span, so the command has no password.
    let starts = pattern.find_iter(text).map(|command| command.end());
    starts.filter(|start| !text[*start..].starts_with('`')).filter_map(|start| {
        classify_value(SecretKind::Password, Separator::Literal, &Value::parse(text, start)?)
    })
}

/// Finds test accounts such as `someone@shop.example / PASSWORD` or "log in as admin / PASSWORD".
fn find_after_accounts(text: &str) -> impl Iterator<Item = Secret> {
    let pattern = regex!(
        r"(?i-u)(?:[a-z0-9]@[a-z0-9-]+\.[a-z.]+|(?:log|sign) ?in (?:as|with) [`*]*[a-z0-9_-]+)[`*]* / "
    );
    pattern.find_iter(text).filter_map(|account| {
        classify_value(SecretKind::Password, Separator::Label, &Value::parse(text, account.end())?)
    })
}

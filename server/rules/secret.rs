//! Reports credentials in a handoff.

use super::{Rule, RuleInput, suppression};
use crate::{
    edit::Splice,
    model::{Finding, Handoff, Level, Safety},
    text::secret::{REDACTED, Secret},
};

pub static RULE: Rule = Rule {
    name: "secret",
    level: Level::Error,
    input: RuleInput::Text,
    summary: "The handoff contains a credential.",
    explanation: "\
Handoffs get committed, and pasted into other sessions. The rule reports:

| Kind | Examples |
|---|---|
| A token with a known prefix, a private key or a JSON Web Token | GitHub, AWS, Stripe, Vault, model providers and about forty more |
| A value under a name that suggests a secret, in a setting, flag, URL query, table or sentence | `API_KEY=…`, `client_secret: …`, `--password …`, `?access_token=…` |
| A value that mixes upper case, lower case and digits, within a few words of such a name | \"The password for staging is …\" |
| An HTTP header or a cookie | `Authorization: Bearer …`, `X-Api-Key: …`, `Cookie: session=…` |
| A password in a URL or a command | `postgres://app:…@db`, `curl -u ci:…`, `mysql -p…` |

It does not report placeholders, variables, code, paths, hashes or commit ids. It also skips a password that
is an ordinary word in a sentence, or an obvious test value such as `test1234`.

Even if this rule is turned off, `handoff` never prints a secret or copies it into another file.
`handoff close` asks before it commits a secret.

**Fix:** replaces the secret with `[REDACTED]`. `--fix` does so only for a long random value that is
certainly a secret, and the editor offers the replacement for other values. A secret that was ever
committed stays in git, so revoke it.",
    check: |context| find_secrets(&context.handoff),
};

/// Returns a finding for each secret that no `handoff-ignore` comment covers.
pub fn unsuppressed_findings(handoff: &Handoff) -> Vec<Finding> {
    suppression::remove_suppressed(handoff, &RULE, find_secrets(handoff))
}

fn find_secrets(handoff: &Handoff) -> Vec<Finding> {
    let findings = handoff.documents.iter().flat_map(|document| {
        document.secrets.iter().map(|Secret { span, kind, is_certain }| {
            let verb = if *is_certain { "is" } else { "looks like" };
            let advice = "Remove it, and revoke it if the file was ever shared";
            let redact = Splice::replace(span.clone(), REDACTED);
            RULE.finding(&document.location(span.clone()), *kind)
                .with_message(format!("This value {verb} {kind}"), advice)
                .with_fix("Redact it", Safety::safe_if(*is_certain), redact)
        })
    });
    findings.collect()
}

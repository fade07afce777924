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
    summary: "The handoff holds a credential.",
    explanation: "\
A handoff gets committed, and pasted into other sessions. These count:

| Kind | Examples |
|---|---|
| A token with an issuer's prefix, a private key or a JSON Web Token | GitHub, AWS, Stripe, Vault, model providers and some forty more |
| The value of a telling name, in a setting, a flag, a query, a table or a sentence | `API_KEY=…`, `client_secret: …`, `--password …`, `?access_token=…` |
| A value with both cases and digits, a few words from such a name | \"The password for staging is …\" |
| A header or a cookie | `Authorization: Bearer …`, `X-Api-Key: …`, `Cookie: session=…` |
| A password in a URL or a command | `postgres://app:…@db`, `curl -u ci:…`, `mysql -p…` |

Placeholders, variables, code, paths, hashes and commit ids do not count. Neither does a password that is
a plain word in a sentence, or one such as `test1234` that protects nothing.

No output repeats one and no action copies one into a file, whatever the level of this rule. `close` asks
before it commits one.

**Fix:** writes `[REDACTED]` in its place. `--fix` does so only for a long random value that can be nothing
else, and the editor offers it for the rest. If it was ever committed, git still has it: revoke it.",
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
                .with_message(format!("This {verb} {kind}"), advice)
                .with_fix("Redact it", Safety::safe_if(*is_certain), redact)
        })
    });
    findings.collect()
}

use super::{Context, Needs, Rule};
use crate::{
    edit::Splice,
    model::{Finding, Level, Safety},
    text::secret::{REDACTED, Secret},
};

pub static RULE: Rule = Rule {
    name: "secret",
    level: Level::Error,
    needs: Needs::Text,
    summary: "The handoff holds a credential.",
    explanation: "\
A handoff gets committed, and pasted into other sessions. Private keys, passwords in URLs and tokens of
well-known shapes count: AWS, GitHub, GitLab, Slack, Stripe, Google, npm, PyPI, SendGrid, Telegram, model
providers and JSON Web Tokens. Placeholders, variables, hashes and commit ids do not, and neither does a
password in prose, which has no shape.

No output repeats one, and no action copies one into a file, whatever the level of this rule.

**Fix:** writes `[REDACTED]` in its place. If it was ever committed, git still has it: revoke it.",
    check,
};

fn check(context: &Context) -> Vec<Finding> {
    let all = context.handoff.documents.iter().flat_map(|document| {
        document.secrets.iter().map(|Secret { span, kind }| {
            RULE.finding(&document.place(span.clone()), *kind)
                .saying(
                    format!("This is {kind}"),
                    "Remove it, and revoke it if the file was ever shared",
                )
                .fixed_by("Redact it", Safety::Safe, Splice::replace(span.clone(), REDACTED))
        })
    });
    all.collect()
}

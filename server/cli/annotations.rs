//! Renders findings as GitHub workflow commands or as SARIF 2.1.0, with paths relative to the root.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use crate::{
    app::{self, SkippedCheck, report_json::Finding},
    text::{
        markup::break_links,
        phrase::{sanitize, truncate},
    },
};

const URI_ENCODE_SET: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

/// GitHub's limit for a rule's `fullDescription`, including the ellipsis of a truncated text.
const MAX_DESCRIPTION_CHARS: usize = 1024;

pub fn render_github(findings: &[Finding]) -> String {
    // `sanitize` removes line breaks, which would let a message start another workflow command.
    let escape = |text: &str| sanitize(text).replace('%', "%25");
    let line = |Finding { location, rule, severity, message, .. }: &Finding| {
        let kind = if matches!(*severity, "error" | "warning") { severity } else { "notice" };
        let file = escape(location.path).replace(':', "%3A").replace(',', "%2C");
        let (line, message) = (location.line, escape(message));
        // GitHub accepts columns only for a range within one line.
        let end = if location.end_line == line {
            format!("col={},endColumn={}", location.column, location.end_column)
        } else {
            format!("endLine={}", location.end_line)
        };
        format!("::{kind} file={file},line={line},{end},title=handoff ({rule})::{message}\n")
    };
    findings.iter().map(line).collect()
}

pub fn render_sarif(findings: &[Finding], skipped: &[SkippedCheck]) -> Value {
    let level = |name| if matches!(name, "error" | "warning") { name } else { "note" };
    let rules = app::all_rules().map(|rule| {
        json!({
            "id": rule.name,
            "shortDescription": {"text": rule.summary},
            "fullDescription": {"text": truncate(rule.explanation, MAX_DESCRIPTION_CHARS - 1)},
            "help": {"text": rule.explanation, "markdown": rule.explanation},
            "defaultConfiguration": {"level": level(rule.level.name())},
        })
    });
    // Escape braces and break Markdown links, which SARIF would treat as placeholders and links.
    let text =
        |text: &str| json!({"text": break_links(text).replace('{', "{{").replace('}', "}}")});
    let results = findings.iter().map(|Finding { location, rule, severity, message, .. }| {
        let region = json!({
            "startLine": location.line, "startColumn": location.column,
            "endLine": location.end_line, "endColumn": location.end_column,
        });
        let uri = utf8_percent_encode(location.path, URI_ENCODE_SET).to_string();
        let file = json!({"uri": uri, "uriBaseId": "%SRCROOT%"});
        json!({
            "ruleId": rule,
            "level": level(severity),
            "message": text(message),
            "locations": [{"physicalLocation": {"artifactLocation": file, "region": region}}],
        })
    });
    let notes = skipped.iter().map(|it| json!({"level": "note", "message": text(&it.message())}));
    let driver = json!({"name": "handoff", "version": env!("CARGO_PKG_VERSION"), "rules": rules.collect::<Value>()});
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": driver},
            "invocations": [{"executionSuccessful": true, "toolExecutionNotifications": notes.collect::<Value>()}],
            "columnKind": "unicodeCodePoints",
            "results": results.collect::<Value>(),
        }],
    })
}

//! Findings as GitHub's workflow commands, and as SARIF 2.1.0. Paths are from the repository's root.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use crate::{
    app::{self, Skipped, report_json::Finding},
    text::{
        markup::unlinked,
        phrase::{printable, shortened},
    },
};

const IN_URI: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

/// GitHub's limit for a rule's `fullDescription`. A shortened text needs one for its ellipsis.
const MAX_DESCRIPTION_CHARS: usize = 1024;

pub fn github(findings: &[Finding]) -> String {
    // `printable` leaves no line end, with which a text could start a command of its own.
    let data = |text: &str| printable(text).replace('%', "%25");
    let line = |Finding { place, rule, severity, message, .. }: &Finding| {
        let kind = if matches!(*severity, "error" | "warning") { severity } else { "notice" };
        let file = data(place.path).replace(':', "%3A").replace(',', "%2C");
        // GitHub takes columns only within one line.
        let end = match place.end_line == place.line {
            true => format!("col={},endColumn={}", place.column, place.end_column),
            false => format!("endLine={}", place.end_line),
        };
        format!(
            "::{kind} file={file},line={},{end},title=handoff ({rule})::{}\n",
            place.line,
            data(message)
        )
    };
    findings.iter().map(line).collect()
}

pub fn sarif(findings: &[Finding], skipped: &[Skipped]) -> Value {
    let level = |name| if matches!(name, "error" | "warning") { name } else { "note" };
    let rules = app::all_rules().map(|rule| {
        json!({
            "id": rule.name,
            "shortDescription": {"text": rule.summary},
            "fullDescription": {"text": shortened(rule.explanation, MAX_DESCRIPTION_CHARS - 1)},
            "help": {"text": rule.explanation, "markdown": rule.explanation},
            "defaultConfiguration": {"level": level(rule.level.name())},
        })
    });
    let text = |text: &str| json!({"text": unlinked(text).replace('{', "{{").replace('}', "}}")});
    let results = findings.iter().map(|Finding { place, rule, severity, message, .. }| {
        let region = json!({
            "startLine": place.line, "startColumn": place.column,
            "endLine": place.end_line, "endColumn": place.end_column,
        });
        let file = json!({"uri": utf8_percent_encode(place.path, IN_URI).to_string(), "uriBaseId": "%SRCROOT%"});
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

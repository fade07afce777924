//! Reports syntax errors and repeated keys in a JSON handoff.

use rustc_hash::FxHashMap;

use super::{Rule, RuleContext, RuleInput};
use crate::{
    model::{Document, Finding, Level},
    text::json::{Member, SyntaxError},
};

pub static RULE: Rule = Rule {
    name: "invalid-json",
    level: Level::Error,
    input: RuleInput::Text,
    summary: "A JSON handoff has a syntax error or a repeated key.",
    explanation: "\
No other rule runs on a file that does not parse. Comments, trailing commas and a code fence around
the object are errors. When a key is repeated, most JSON parsers silently drop the earlier value.",
    check,
};

fn check(context: &RuleContext) -> Vec<Finding> {
    let document = context.handoff.handoff().main_document();
    let root = match &document.outline.json {
        None => return Vec::new(),
        Some(Ok(root)) => root,
        Some(Err(error)) => return vec![syntax_finding(document, error)],
    };
    let mut findings = Vec::new();
    for (_, node) in root.walk() {
        let mut seen = FxHashMap::default();
        for Member { key, key_span, .. } in node.members() {
            let Some(earlier) = seen.insert(key, key_span) else { continue };
            let problem = format!("The key `{key}` is repeated, so its earlier value is lost");
            let finding = RULE
                .finding(&document.location(key_span.clone()), key)
                .with_related(document.location(earlier.clone()), "the earlier key");
            findings.push(finding.with_message(problem, "Merge the two values"));
        }
    }
    findings
}

fn syntax_finding(document: &Document, error: &SyntaxError) -> Finding {
    let last_byte = document.text.trim_end().len().saturating_sub(1);
    let start = document.text.floor_char_boundary(error.offset.min(last_byte));
    let character = document.text[start..].chars().next();
    let advice = match character {
        Some('`') => "Remove the code fence: the file must contain only the JSON object",
        Some('/' | '#') => "Remove the comment: JSON does not allow comments",
        Some('\'' | '“' | '”') => "Use straight double quotes",
        _ => "Correct the syntax here",
    };
    let location = document.location(start..start + character.map_or(0, char::len_utf8));
    RULE.finding(&location, document.path.file_name())
        .with_message(format!("The file is not valid JSON: {}", error.message), advice)
}

use rustc_hash::FxHashMap;

use super::{Rule, RuleContext, RuleInput};
use crate::model::{Finding, Level};

pub static RULE: Rule = Rule {
    name: "invalid-json",
    level: Level::Error,
    input: RuleInput::Text,
    summary: "A JSON handoff has a syntax error or a repeated key.",
    explanation: "\
Nothing can be loaded from a file that does not parse, so no other rule runs on it. Comments,
trailing commas and a code fence around the object are errors. Of a repeated key, most readers
keep the last value and lose the first without a word.",
    check,
};

fn check(context: &RuleContext) -> Vec<Finding> {
    let document = context.handoff.handoff().main_document();
    let root = match &document.outline.json {
        None => return Vec::new(),
        Some(Ok(root)) => root,
        Some(Err(error)) => {
            let start = document.text.floor_char_boundary(
                error.offset.min(document.text.trim_end().len().saturating_sub(1)),
            );
            let width = document.text[start..].chars().next().map_or(0, char::len_utf8);
            let advice = match document.text[start..].chars().next() {
                Some('`') => "Remove the code fence: the file holds the object alone",
                Some('/' | '#') => "Remove the comment: JSON has none",
                Some('\'' | '“' | '”') => "Use straight double quotes",
                _ => "Correct the syntax here",
            };
            let finding =
                RULE.finding(&document.location(start..start + width), document.path.file_name());
            return vec![
                finding.with_message(format!("This is not valid JSON: {}", error.message), advice),
            ];
        }
    };
    let mut findings = Vec::new();
    for (_, node) in root.walk() {
        let mut seen = FxHashMap::default();
        for member in node.members() {
            findings.extend(seen.insert(&member.key, &member.key_span).map(|earlier| {
                RULE.finding(&document.location(member.key_span.clone()), &member.key)
                    .with_message(
                        format!(
                            "The key `{}` is repeated, so its earlier value is lost",
                            member.key
                        ),
                        "Merge the two",
                    )
                    .with_related(document.location(earlier.clone()), "the earlier one")
            }));
        }
    }
    findings
}

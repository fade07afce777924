//! Implements `missing-field` and `invalid-field` for JSON handoffs.

use serde_json::json;

use super::Rule;
use crate::{
    edit::{JsonEditor, Splice},
    model::{
        Document, Finding, Fix, Handoff, Importance, Level, Property, Safety, Schema,
        SchemaViolation,
    },
    text::phrase::join_list,
};

fn find_violations(handoff: &Handoff) -> Vec<SchemaViolation<'_>> {
    let schema_and_root = handoff.template.schema.zip(handoff.json());
    schema_and_root.map_or_else(Vec::new, |(schema, root)| schema.validate(root))
}

/// Reports each missing required key separately, and an object's other missing keys together.
pub fn check_missing(rule: &Rule, handoff: &Handoff) -> Vec<Finding> {
    let document = handoff.main_document();
    let mut findings = Vec::new();
    for violation in find_violations(handoff) {
        let SchemaViolation::MissingKeys { path, object, keys } = violation else { continue };
        let brace = document.location(object.span.start..object.span.start + 1);
        let (required, optional): (Vec<&Property>, Vec<_>) =
            keys.iter().partition(|key| key.importance == Importance::Required);
        let groups = required.chunks(1).map(|keys| (rule.level, keys));
        for (level, keys) in groups.chain([(Level::Info, &optional[..])]) {
            let advice = match keys {
                [] => continue,
                [key] => format!("Add the key, with {} as its value", key.schema.description()),
                _ => "Add these keys; a list may be empty".to_owned(),
            };
            let names: Vec<_> = keys.iter().map(|key| key.name).collect();
            let quoted = join_list(names.iter().map(|name| format!("`{name}`")), "or");
            let problem = format!("{} has no {quoted} key", describe_path(&path));
            let mut finding = rule.finding(&brace, names.join(", ")).with_level(level);
            finding.fixes.extend(add_empty_lists(document, &path, keys));
            findings.push(finding.with_message(problem, advice));
        }
    }
    findings
}

/// Returns a fix that adds an empty list to the object at `path` for each list among `keys`.
fn add_empty_lists(document: &Document, path: &str, keys: &[&Property]) -> Option<Fix> {
    let lists: Vec<_> = keys.iter().filter(|key| matches!(key.schema, Schema::Array(_))).collect();
    if lists.is_empty() || path.contains('[') {
        return None;
    }
    let editor = JsonEditor::new(&document.text).ok()?;
    let path: Vec<_> = path.split_terminator('.').collect();
    for key in &lists {
        editor.append_key(&path, key.name, &json!([])).ok()?;
    }
    // An empty optional list is safe to add. A required list needs content from the author.
    let safety = Safety::safe_if(lists.iter().all(|key| key.importance != Importance::Required));
    let splice = Splice::from_diff(&document.text, &editor.finish());
    Some(Fix::new("Add the keys with empty lists", safety, &document.path, vec![splice]))
}

/// Reports each value that does not match the schema, on the value's first line.
pub fn check_invalid(rule: &Rule, handoff: &Handoff) -> Vec<Finding> {
    let document = handoff.main_document();
    let mut findings = Vec::new();
    for violation in find_violations(handoff) {
        if let SchemaViolation::InvalidValue { path, node, schema, importance } = violation {
            let end = node.span.end.min(document.lines.span_at(node.span.start).end);
            let problem = format!("{} is not {}", describe_path(&path), schema.description());
            let level =
                if importance == Importance::Required { rule.level } else { Level::Warning };
            let finding = rule.finding(&document.location(node.span.start..end), path);
            findings.push(finding.with_level(level).with_message(problem, "Correct the value"));
        }
    }
    findings
}

fn describe_path(path: &str) -> String {
    if path.is_empty() { "The handoff".to_owned() } else { format!("`{path}`") }
}

//! `missing-field` and `invalid-field`, for a handoff that is JSON.

use serde_json::json;

use super::Rule;
use crate::{
    edit::{JsonEditor, Splice},
    model::{Finding, Handoff, Importance, Level, Property, Safety, Schema, SchemaViolation},
    text::{json::Node, phrase::join_list},
};

fn find_violations(handoff: &Handoff) -> Vec<SchemaViolation<'_>> {
    handoff
        .template
        .schema
        .zip(handoff.json())
        .map_or_else(Vec::new, |(schema, root)| schema.validate(root))
}

pub fn check_missing(rule: &Rule, handoff: &Handoff) -> Vec<Finding> {
    let mut findings = Vec::new();
    for violation in find_violations(handoff) {
        let SchemaViolation::MissingKeys { path: owner, object, keys } = violation else {
            continue;
        };
        let (essential, expected): (Vec<&Property>, Vec<&Property>) =
            keys.iter().partition(|key| key.importance == Importance::Required);
        let groups =
            essential.chunks(1).map(|key| (rule.level, key)).chain([(Level::Info, &expected[..])]);
        findings.extend(groups.filter(|(_, keys)| !keys.is_empty()).map(|(level, keys)| {
            missing_keys_finding(rule, handoff, &owner, object, keys).with_level(level)
        }));
    }
    findings
}

fn missing_keys_finding(
    rule: &Rule,
    handoff: &Handoff,
    owner: &str,
    object: &Node,
    keys: &[&Property],
) -> Finding {
    let document = handoff.main_document();
    let names: Vec<_> = keys.iter().map(|key| key.name).collect();
    let whose = if owner.is_empty() { "The handoff".to_owned() } else { format!("`{owner}`") };
    let advice = match keys {
        [key] => format!("Add it, as {}", key.schema.description()),
        _ => "Add them; a list may be empty".to_owned(),
    };
    let finding = rule
        .finding(&document.location(object.span.start..object.span.start + 1), names.join(", "))
        .with_message(
            format!(
                "{whose} has no {}",
                join_list(names.iter().map(|name| format!("`{name}`")), "or")
            ),
            advice,
        );
    // An absent list says what an empty one does, unless the handoff is nothing without it.
    let lists: Vec<_> = keys
        .iter()
        .filter(|key| matches!(key.schema, Schema::Array(_)) && !owner.contains('['))
        .collect();
    let path: Vec<_> = owner.split_terminator('.').collect();
    let filled = JsonEditor::new(&document.text).ok().filter(|editor| {
        !lists.is_empty()
            && lists.iter().all(|key| editor.append_key(&path, key.name, &json!([])).is_ok())
    });
    match filled {
        Some(editor) => {
            let safety =
                Safety::safe_if(lists.iter().all(|key| key.importance != Importance::Required));
            finding.with_fix(
                "Add the lists, empty",
                safety,
                Splice::from_diff(&document.text, &editor.finish()),
            )
        }
        None => finding,
    }
}

pub fn check_invalid(rule: &Rule, handoff: &Handoff) -> Vec<Finding> {
    let document = handoff.main_document();
    let wrong = find_violations(handoff).into_iter().filter_map(|violation| {
        let SchemaViolation::InvalidValue { path, node, schema, importance: weight } = violation
        else {
            return None;
        };
        let location = document.location(
            node.span.start..node.span.end.min(document.lines.span_at(node.span.start).end),
        );
        let what = if path.is_empty() { "The handoff".to_owned() } else { format!("`{path}`") };
        let finding = rule
            .finding(&location, path)
            .with_message(format!("{what} is not {}", schema.description()), "Correct it");
        Some(finding.with_level(if weight == Importance::Required {
            rule.level
        } else {
            Level::Warning
        }))
    });
    wrong.collect()
}

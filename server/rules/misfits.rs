//! `missing-field` and `invalid-field`, for a handoff that is JSON.

use serde_json::json;

use super::Rule;
use crate::{
    edit::{JsonEditor, Splice},
    model::{Finding, Handoff, Key, Level, Misfit, Safety, Shape, Weight},
    text::{json::Node, phrase::listed},
};

fn misfits(handoff: &Handoff) -> Vec<Misfit<'_>> {
    handoff
        .template
        .shape
        .zip(handoff.json())
        .map_or_else(Vec::new, |(shape, root)| shape.misfits(root))
}

pub fn missing(rule: &Rule, handoff: &Handoff) -> Vec<Finding> {
    let mut findings = Vec::new();
    for misfit in misfits(handoff) {
        let Misfit::Absent { owner, object, keys } = misfit else { continue };
        let (essential, expected): (Vec<&Key>, Vec<&Key>) =
            keys.iter().partition(|key| key.weight == Weight::Essential);
        let groups =
            essential.chunks(1).map(|key| (rule.level, key)).chain([(Level::Info, &expected[..])]);
        findings.extend(
            groups
                .filter(|(_, keys)| !keys.is_empty())
                .map(|(level, keys)| absent(rule, handoff, &owner, object, keys).at_level(level)),
        );
    }
    findings
}

fn absent(rule: &Rule, handoff: &Handoff, owner: &str, object: &Node, keys: &[&Key]) -> Finding {
    let document = handoff.first();
    let names: Vec<_> = keys.iter().map(|key| key.name).collect();
    let whose = if owner.is_empty() { "The handoff".to_owned() } else { format!("`{owner}`") };
    let advice = match keys {
        [key] => format!("Add it, as {}", key.shape.description()),
        _ => "Add them; a list may be empty".to_owned(),
    };
    let finding = rule
        .finding(&document.place(object.span.start..object.span.start + 1), names.join(", "))
        .saying(
            format!(
                "{whose} has no {}",
                listed(names.iter().map(|name| format!("`{name}`")), "or")
            ),
            advice,
        );
    // An absent list says what an empty one does, unless the handoff is nothing without it.
    let lists: Vec<_> = keys
        .iter()
        .filter(|key| matches!(key.shape, Shape::List(_)) && !owner.contains('['))
        .collect();
    let path: Vec<_> = owner.split_terminator('.').collect();
    let filled = JsonEditor::new(&document.text).ok().filter(|editor| {
        !lists.is_empty() && lists.iter().all(|key| editor.add(&path, key.name, &json!([])).is_ok())
    });
    match filled {
        Some(editor) => {
            let safety = Safety::safe_if(lists.iter().all(|key| key.weight != Weight::Essential));
            finding.fixed_by(
                "Add the lists, empty",
                safety,
                Splice::between(&document.text, &editor.finish()),
            )
        }
        None => finding,
    }
}

pub fn invalid(rule: &Rule, handoff: &Handoff) -> Vec<Finding> {
    let document = handoff.first();
    let wrong = misfits(handoff).into_iter().filter_map(|misfit| {
        let Misfit::Wrong { path, node, shape, weight } = misfit else { return None };
        let place = document
            .place(node.span.start..node.span.end.min(document.lines.around(node.span.start).end));
        let what = if path.is_empty() { "The handoff".to_owned() } else { format!("`{path}`") };
        let finding = rule
            .finding(&place, path)
            .saying(format!("{what} is not {}", shape.description()), "Correct it");
        Some(finding.at_level(if weight == Weight::Essential {
            rule.level
        } else {
            Level::Warning
        }))
    });
    wrong.collect()
}

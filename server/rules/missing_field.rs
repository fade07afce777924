//! Reports required header fields that are missing.

use super::{Rule, RuleContext, RuleInput, insert, schema};
use crate::{
    model::{FieldKind, Finding, HandoffKind, Level, Safety},
    text::phrase::join_list,
    workspace::Entry,
};

pub static RULE: Rule = Rule {
    name: "missing-field",
    level: Level::Error,
    input: RuleInput::Workspace,
    summary: "A header field that the format requires is missing.",
    explanation: "\
A chain handoff needs `Date`, `Status` and `Chain` above its first section. They say how old it
is, whether the work is finished and which chain it belongs to. A field may be bold or plain text, in
a list, a table or front matter, and several fields may share a line.

A stream handoff's front matter needs `status`, and a wai handoff's needs `date`, `project` and
`phase`. An execution handoff needs `objective`, `summary`, `current_state` and
`ordered_execution_plan`. If it lacks any other key of its format, the level is info.

**Fix:** adds each field whose value can be derived from the file's path or the parent handoff, and
adds missing JSON lists as empty lists. Only the author knows the status, so the editor offers each
possible value.",
    check,
};

fn check(context: &RuleContext) -> Vec<Finding> {
    let handoff = context.handoff;
    let specs = &handoff.template.fields;
    let mut findings = schema::check_missing(&RULE, &handoff);
    for (index, spec) in specs.iter().enumerate() {
        let name = &spec.name;
        if handoff.kind != HandoffKind::Regular || !spec.required || handoff.field(name).is_some() {
            continue;
        }
        let (description, values) = suggest_values(handoff, &spec.kind);
        let bold = if handoff.template.front_matter { "" } else { "**" };
        let problem = format!("The header has no {name} field");
        let advice = format!("Add `{bold}{name}:{bold}` with {description}");
        let mut finding = RULE.finding(&handoff.title_location(), name);
        let earlier: Vec<_> = specs[..index].iter().map(|spec| spec.name.as_str()).collect();
        let safety = Safety::safe_if(values.len() == 1);
        for value in values {
            let splice = insert::add_field(&handoff, name, &value, &earlier);
            finding = finding.with_fix(format!("Add {name}: {value}"), safety, splice);
        }
        findings.push(finding.with_message(problem, advice));
    }
    findings
}

/// Returns a description of what the field should hold, and the values to offer as fixes.
fn suggest_values(handoff: Entry, kind: &FieldKind) -> (String, Vec<String>) {
    let (description, value) = match kind {
        FieldKind::Keyword(keywords) => return (join_list(keywords, "or"), keywords.clone()),
        FieldKind::Text => ("a value", None),
        FieldKind::FolderAbove(levels) => {
            ("the folder's name", handoff.path().components().rev().nth(*levels).map(str::to_owned))
        }
        FieldKind::Date | FieldKind::BareDate => {
            ("a date in the form YYYY-MM-DD", handoff.date.map(|date| date.to_string()))
        }
        FieldKind::Chain => ("a tag and a seq", handoff.valid_parent().and_then(next_chain_value)),
    };
    (description.to_owned(), value.into_iter().collect())
}

fn next_chain_value(parent: Entry) -> Option<String> {
    Some(format!("`{}` seq `{}`", parent.chain.as_ref()?.tag(), parent.seq()?.checked_add(1)?))
}

#[cfg(test)]
mod tests {
    use crate::testing::{Link, Sandbox};

    #[test]
    fn the_fix_adds_the_date_and_the_chain() {
        let complete = Link::first().next();
        let repo = Sandbox::new()
            .with(&Link::first())
            .with(&complete.clone().without_field("Date").without_field("Chain"));
        assert_eq!(repo.finding_summaries("missing-field"), ["error Date", "error Chain"]);
        repo.fix();
        assert_eq!(repo.read(&complete.path), complete.text);
    }

    #[test]
    fn a_missing_status_has_suggestions_but_no_safe_fix() {
        let finding = Sandbox::new()
            .with(&Link::first().without_field("Status"))
            .single_finding("missing-field");
        assert_eq!((finding.fixes.len(), finding.safe_fix().is_none()), (3, true));
    }
}

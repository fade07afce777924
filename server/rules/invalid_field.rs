//! Reports header fields whose values cannot be used.

use super::{Rule, RuleContext, RuleInput, schema};
use crate::{
    edit::Splice,
    model::{Field, FieldError, FieldKind, FieldSpec, Finding, HandoffKind, Level, Safety},
    text::phrase::{join_list, truncate},
    workspace::Entry,
};

pub static RULE: Rule = Rule {
    name: "invalid-field",
    level: Level::Error,
    input: RuleInput::Workspace,
    summary: "A header field has a value that cannot be used.",
    explanation: "\
`Date` must be a real date, in any format that makes the day and the month unambiguous. `Status`
must start with `COMPLETED`, `IN PROGRESS` or `BLOCKED`. `Chain` needs a tag (the chain's name or
issue id) and a seq (the handoff's position in the chain, starting at 1).

A stream handoff's `status` is `open`, `in_progress`, `paused`, `done`, `superseded` or `orphan`. A
wai handoff's `date` is exactly `YYYY-MM-DD`. In a JSON handoff, a value of the wrong type is an
error in a required field, and a warning elsewhere.

**Fix:** fills in a blank date with the date in the file name, and a missing seq with the parent's
seq plus 1. For an invalid status, the editor offers each valid keyword.",
    check,
};

fn check(context: &RuleContext) -> Vec<Finding> {
    let handoff = context.handoff;
    let mut findings = Vec::new();
    for spec in &handoff.template.fields {
        if handoff.kind == HandoffKind::Regular
            && let Some(field) = handoff.handoff().field(&spec.name)
            && let Some(error) = &field.error
        {
            let finding = build_finding(spec, field, error);
            findings.push(add_fixes(finding, handoff, spec, field, error));
        }
    }
    findings.extend(schema::check_invalid(&RULE, &handoff));
    findings
}

fn build_finding(spec: &FieldSpec, field: &Field, error: &FieldError) -> Finding {
    let (name, value) = (&spec.name, truncate(&field.value.value, 60));
    let use_iso = "Write the date as YYYY-MM-DD";
    let (problem, advice) = match error {
        FieldError::Blank => (format!("The {name} field is blank"), "Add a value"),
        FieldError::NotADate => (format!("\"{value}\" is not a date"), use_iso),
        FieldError::NotBareDate(date) => (
            format!("Other programs expect only a date in the {name} field, not {value}"),
            &*format!("Write {date}"),
        ),
        FieldError::DateOutOfRange => (format!("The date \"{value}\" does not exist"), use_iso),
        FieldError::AmbiguousDate(a, b) => (format!("\"{value}\" could mean {a} or {b}"), use_iso),
        // The advice is empty here, because `add_fixes` sets it to a list of the valid keywords.
        FieldError::UnknownKeyword => {
            (format!("\"{value}\" is not a valid {}", name.to_lowercase()), "")
        }
        FieldError::MissingTag => {
            (format!("The {name} field has no tag"), "Start it with an issue id or a chain name")
        }
        FieldError::MissingSeq => {
            (format!("The {name} field has no seq"), "Add the position in the chain, e.g. seq `1`")
        }
        FieldError::InvalidSeq(seq) => {
            let problem = format!("\"{}\" is not a valid seq number", truncate(&seq.value, 20));
            (problem, "Write a whole number, starting at 1")
        }
    };
    let location = match error {
        FieldError::InvalidSeq(seq) => &seq.location,
        _ if field.value.location.span.is_empty() => &field.location,
        _ => &field.value.location,
    };
    RULE.finding(location, name).with_message(problem, advice)
}

fn add_fixes(
    mut finding: Finding,
    handoff: Entry,
    spec: &FieldSpec,
    field: &Field,
    error: &FieldError,
) -> Finding {
    let (span, is_yaml) = (&field.value.location.span, handoff.template.front_matter);
    let padding = if span.is_empty() { " " } else { "" };
    let set_value = |value: &str| Splice::replace(span.clone(), format!("{padding}{value}"));
    match (&spec.kind, error, expected_seq(handoff)) {
        (FieldKind::Keyword(keywords), ..) => {
            finding.advice = format!("Start the value with {}", join_list(keywords, "or"));
            let replaces_value = matches!(error, FieldError::Blank) || is_yaml;
            for keyword in keywords {
                let splice = if replaces_value {
                    set_value(keyword)
                } else {
                    Splice::insert(span.start, format!("{keyword} — "))
                };
                let title = format!("Start with {keyword}");
                finding = finding.with_fix(title, Safety::Suggested, splice);
            }
            finding
        }
        (_, FieldError::NotBareDate(date), _) => {
            let date = date.to_string();
            finding.with_replacement(&date, Safety::safe_if(field.bare_value() == date))
        }
        (FieldKind::Date | FieldKind::BareDate, ..) => {
            let dates = match error {
                FieldError::AmbiguousDate(a, b) => &[*a, *b],
                _ => handoff.date.as_slice(),
            };
            let safety = Safety::safe_if(span.is_empty());
            for date in dates.iter().map(ToString::to_string) {
                finding = finding.with_fix(format!("Change to {date}"), safety, set_value(&date));
            }
            finding
        }
        (_, FieldError::MissingSeq, Some(seq)) => {
            let value = field.value.value.trim_end_matches([' ', '`', ':', '*']).to_lowercase();
            let text = format!("{} `{seq}`", if value.ends_with(" seq") { "" } else { " seq" });
            finding.with_fix(format!("Add seq {seq}"), Safety::Safe, Splice::insert(span.end, text))
        }
        (_, FieldError::InvalidSeq(_), Some(seq)) => {
            finding.with_replacement(&seq.to_string(), Safety::Suggested)
        }
        _ => finding,
    }
}

/// Returns the seq after the parent's, or 1 if the handoff says that it has no parent.
fn expected_seq(handoff: Entry) -> Option<u32> {
    let is_first = handoff.parent.as_ref().is_some_and(|link| link.target.is_none());
    handoff.valid_parent().and_then(|parent| parent.seq()?.checked_add(1)).or(is_first.then_some(1))
}

#[cfg(test)]
mod tests {
    use crate::testing::{Link, Sandbox};

    fn findings_for(field: &str, value: &str) -> Vec<String> {
        Sandbox::new()
            .with(&Link::first().with_field(field, value))
            .finding_summaries("invalid-field")
    }

    #[test]
    fn prose_may_follow_a_value() {
        for status in [
            "COMPLETED (merged)",
            "✅ Complete",
            "in-progress — half done",
            "**BLOCKED** on review",
        ] {
            assert_eq!(findings_for("Status", status), [""; 0], "{status}");
        }
        assert_eq!(findings_for("Date", "5 Jan 2026, evening"), [""; 0]);
    }

    #[test]
    fn unusable_values_are_errors() {
        for (field, value) in [
            ("Status", "nearly there"),
            ("Status", "{COMPLETED | IN PROGRESS | BLOCKED}"),
            ("Status", ""),
            ("Date", "2026-02-30"),
            ("Date", "01/05/2026"),
            ("Chain", "`cache` seq `one`"),
        ] {
            assert_eq!(findings_for(field, value), [format!("error {field}")], "{value}");
        }
    }

    #[test]
    fn a_blank_date_and_a_missing_seq_are_filled_in() {
        let valid = Link::first().next();
        let invalid = valid.clone().with_field("Date", "").with_field("Chain", "`cache`");
        let repo = Sandbox::new().with(&Link::first()).with(&invalid);
        repo.fix();
        assert_eq!(repo.read(&valid.path).replace(" \n", "\n"), valid.text);
    }
}

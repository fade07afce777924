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
`Date` is a day in the calendar, in any spelling that leaves no doubt about day and month.
`Status` starts with `COMPLETED`, `IN PROGRESS` or `BLOCKED`, and any prose may follow. `Chain`
has a tag and a seq from 1 up.

A stream's `status` is `open`, `in_progress`, `paused`, `done`, `superseded` or `orphan`. wai's
`date` is a bare `YYYY-MM-DD`. In JSON, a value of the wrong type is an error in the four fields
that loading needs, and a warning elsewhere.

**Fix:** fills in a blank date from the file's name, and an absent seq from the parent. The
editor offers each status keyword, in front of the words that are there.",
    check,
};

fn check(context: &RuleContext) -> Vec<Finding> {
    let handoff = context.handoff;
    let specs = handoff.template.fields.iter().filter(|_| handoff.kind == HandoffKind::Regular);
    let flawed = specs.filter_map(|spec| {
        let field = handoff.handoff().field(&spec.name)?;
        Some(build_finding(handoff, spec, field, field.error.as_ref()?))
    });
    flawed.chain(schema::check_invalid(&RULE, &handoff)).collect()
}

fn build_finding(handoff: Entry, spec: &FieldSpec, field: &Field, flaw: &FieldError) -> Finding {
    let (name, span) = (&spec.name, &field.value.location.span);
    let said = truncate(&field.value.value, 60);
    let finding =
        RULE.finding(if span.is_empty() { &field.location } else { &field.value.location }, name);
    let finding = match flaw {
        FieldError::Blank => finding.with_message(format!("{name} is blank"), "Fill it in"),
        FieldError::NotADate => {
            finding.with_message(format!("\"{said}\" is not a date"), "Write it as YYYY-MM-DD")
        }
        FieldError::NotBareDate(date) => finding.with_message(
            format!("Other programs read only a bare date, not {said}"),
            format!("Write {date}"),
        ),
        FieldError::DateOutOfRange => finding
            .with_message(format!("There is no such day as \"{said}\""), "Write it as YYYY-MM-DD"),
        FieldError::AmbiguousDate(a, b) => finding
            .with_message(format!("\"{said}\" could be {a} or {b}"), "Write it as YYYY-MM-DD"),
        FieldError::UnknownKeyword => {
            finding.with_message(format!("\"{said}\" is not a known {}", name.to_lowercase()), "")
        }
        FieldError::MissingTag => finding.with_message(
            format!("{name} names no tag"),
            "Write the epic, the beads or an id before the seq",
        ),
        FieldError::MissingSeq => finding.with_message(
            format!("{name} has no seq"),
            "Add its place in the chain, such as seq `1`",
        ),
        FieldError::InvalidSeq(seq) => {
            let problem = format!("\"{}\" is not a seq", truncate(&seq.value, 20));
            RULE.finding(&seq.location, name)
                .with_message(problem, "Write a whole number from 1 up")
        }
    };
    let set = |value: &str| {
        Splice::replace(
            span.clone(),
            if span.is_empty() { format!(" {value}") } else { value.to_owned() },
        )
    };
    let says_first = handoff.parent.as_ref().is_some_and(|link| link.target.is_none());
    let seq = handoff
        .valid_parent()
        .and_then(|parent| parent.seq()?.checked_add(1))
        .or(says_first.then_some(1));
    match (&spec.kind, flaw, seq) {
        (FieldKind::Keyword(keywords), ..) => {
            let finding = Finding {
                advice: format!("Start it with {}", join_list(keywords, "or")),
                ..finding
            };
            keywords.iter().fold(finding, |finding, keyword| {
                let splice = if matches!(flaw, FieldError::Blank) || handoff.template.front_matter {
                    set(keyword)
                } else {
                    Splice::insert(span.start, format!("{keyword} — "))
                };
                finding.with_fix(format!("Start with {keyword}"), Safety::Suggested, splice)
            })
        }
        (_, FieldError::NotBareDate(date), _) => finding.with_replacement(
            &date.to_string(),
            Safety::safe_if(field.bare_value() == date.to_string()),
        ),
        (FieldKind::Date | FieldKind::BareDate, ..) => {
            let dates = if let FieldError::AmbiguousDate(a, b) = flaw {
                vec![*a, *b]
            } else {
                handoff.date.into_iter().collect()
            };
            dates.iter().fold(finding, |finding, date| {
                finding.with_fix(
                    format!("Change to {date}"),
                    Safety::safe_if(span.is_empty()),
                    set(&date.to_string()),
                )
            })
        }
        (_, FieldError::MissingSeq, Some(seq)) => {
            let has_label = field
                .value
                .value
                .trim_end_matches([' ', '`', ':', '*'])
                .to_lowercase()
                .ends_with(" seq");
            let text = format!("{} `{seq}`", if has_label { "" } else { " seq" });
            finding.with_fix(format!("Add seq {seq}"), Safety::Safe, Splice::insert(span.end, text))
        }
        (_, FieldError::InvalidSeq(_), Some(seq)) => {
            finding.with_replacement(&seq.to_string(), Safety::Suggested)
        }
        _ => finding,
    }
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
    fn values_that_cannot_be_used() {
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
    fn a_blank_date_and_an_absent_seq_are_filled_in() {
        let whole = Link::first().next();
        let flawed = whole.clone().with_field("Date", "").with_field("Chain", "`cache`");
        let repo = Sandbox::new().with(&Link::first()).with(&flawed);
        repo.fix();
        assert_eq!(repo.read(&whole.path).replace(" \n", "\n"), whole.text);
    }
}

use super::{Rule, RuleContext, RuleInput, insert, schema};
use crate::{
    model::{FieldKind, Finding, HandoffKind, Level, Safety},
    text::phrase::join_list,
};

pub static RULE: Rule = Rule {
    name: "missing-field",
    level: Level::Error,
    input: RuleInput::Workspace,
    summary: "A header field that the format requires is absent.",
    explanation: "\
A chain handoff needs `Date`, `Status` and `Chain` above its first section. They say how old it
is, whether the work is finished and what it belongs to. A field may be bold or bare, in a list,
a table or front matter, and several may share a line.

A stream's front matter needs `status`, and wai's needs `date`, `project` and `phase`. An
execution handoff needs `objective`, `summary`, `current_state` and `ordered_execution_plan`;
the absence of its other keys is info.

**Fix:** fills in what the file's place or its parent gives, and absent lists as empty. Only the
author knows the status, so the editor offers each.",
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
        let (form, values) = match &spec.kind {
            FieldKind::Text => ("its value".to_owned(), Vec::new()),
            FieldKind::FolderAbove(levels) => (
                "its folder's name".to_owned(),
                handoff
                    .path()
                    .components()
                    .rev()
                    .nth(*levels)
                    .into_iter()
                    .map(str::to_owned)
                    .collect(),
            ),
            FieldKind::Date | FieldKind::BareDate => (
                "YYYY-MM-DD".to_owned(),
                handoff.date.iter().map(|date| date.to_string()).collect(),
            ),
            FieldKind::Keyword(keywords) => (join_list(keywords, "or"), keywords.clone()),
            FieldKind::Chain => {
                let parent = handoff.valid_parent().map(|parent| parent.handoff());
                let next =
                    parent.and_then(|p| Some((p.chain.as_ref()?.tag(), p.seq()?.checked_add(1)?)));
                (
                    "a tag and a seq".to_owned(),
                    next.iter()
                        .map(|(tag, seq)| format!("`{tag}` seq `{seq}`"))
                        .collect::<Vec<_>>(),
                )
            }
        };
        let finding = RULE.finding(&handoff.title_location(), name);
        let label =
            if handoff.template.front_matter { format!("{name}:") } else { format!("**{name}:**") };
        let finding = finding.with_message(
            format!("The header has no {name} field"),
            format!("Add `{label}` with {form}"),
        );
        let before: Vec<_> = specs[..index].iter().map(|spec| spec.name.as_str()).collect();
        findings.push(values.iter().fold(finding, |finding, value| {
            let splice = insert::add_field(&handoff, name, value, &before);
            finding.with_fix(
                format!("Add {name}: {value}"),
                Safety::safe_if(values.len() == 1),
                splice,
            )
        }));
    }
    findings
}

#[cfg(test)]
mod tests {
    use crate::testing::{Link, Sandbox};

    #[test]
    fn what_can_be_computed_is_filled_in() {
        let whole = Link::first().next();
        let repo = Sandbox::new()
            .with(&Link::first())
            .with(&whole.clone().without_field("Date").without_field("Chain"));
        assert_eq!(repo.finding_summaries("missing-field"), ["error Date", "error Chain"]);
        repo.fix();
        assert_eq!(repo.read(&whole.path), whole.text);
    }

    #[test]
    fn the_status_is_the_authors_to_choose() {
        let finding = Sandbox::new()
            .with(&Link::first().without_field("Status"))
            .single_finding("missing-field");
        assert_eq!((finding.fixes.len(), finding.safe_fix().is_none()), (3, true));
    }
}

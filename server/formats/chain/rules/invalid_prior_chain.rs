//! Reports a Prior chain field that contradicts the parent links.

use crate::{
    edit::Splice,
    formats::chain::template::FIRST_IN_CHAIN,
    model::{Breadcrumb, BreadcrumbPart, Finding, HandoffKind, Level, Location, Safety},
    parse::{links, none},
    rules::{Rule, RuleContext, RuleInput},
    workspace::{Destination, Entry},
};

pub static RULE: Rule = Rule {
    name: "invalid-prior-chain",
    level: Level::Warning,
    input: RuleInput::Workspace,
    summary: "The `Prior chain` field does not match the handoff's real ancestors.",
    explanation: "\
`Prior chain` lists a handoff's ancestors, oldest first. It may be absent, omit the oldest ones, or
be shortened with `…`. It is reported if it names a handoff that is not an ancestor, is out of
order, skips an ancestor without `…`, or says \"none\" although there is a parent.

**Fix:** rewrites the line from the parent links. `--fix` skips a line that contains remarks.",
    check: |context| check(context).into_iter().collect(),
};

fn check(context: &RuleContext) -> Option<Finding> {
    let handoff = context.handoff;
    let trail = handoff.breadcrumb.as_ref().filter(|_| handoff.kind == HandoffKind::Regular)?;
    let ancestors: Vec<_> =
        std::iter::successors(handoff.valid_parent(), |entry| entry.valid_parent()).collect();
    let root = ancestors.last().unwrap_or(&handoff);
    let all_known = root.parent_destination().is_none() && root.seq().is_none_or(|seq| seq == 1);
    let (location, problem) = find_contradiction(handoff, trail, &ancestors, all_known)?;

    let names = ancestors.iter().rev().map(|it| format!("`{}` > ", it.path().file_name()));
    let corrected = match names.collect::<String>() {
        names if names.is_empty() => FIRST_IN_CHAIN.to_owned(),
        names => format!("{}{names}this", if all_known { "" } else { "… > " }),
    };
    // Removing the file names from the field leaves the author's remarks, which the fix would drop.
    let mut remarks = handoff.text(&trail.location).to_owned();
    for file in trail.parts.iter().filter_map(BreadcrumbPart::file) {
        remarks = remarks.replace(handoff.text(&file.location), "");
    }
    let is_safe = none::is_replaceable_value(&remarks.replace("this", ""));
    let title =
        format!("Rewrite Prior chain{}", if is_safe { "" } else { ", dropping its remarks" });
    let splice = Splice::replace(trail.location.span.clone(), corrected);
    let finding = RULE.finding(location, "Prior chain");
    let finding = finding.with_message(problem, "Rewrite the line from the parent links");
    Some(finding.with_fix(title, Safety::safe_if(is_safe), splice))
}

/// Compares the Prior chain field with the real `ancestors`, which are ordered from the parent
/// backwards. `all_known` is true if `ancestors` reaches the first handoff of the chain.
fn find_contradiction<'a>(
    handoff: Entry,
    trail: &'a Breadcrumb,
    ancestors: &[Entry],
    all_known: bool,
) -> Option<(&'a Location, String)> {
    if trail.parts.is_empty() {
        let parent = ancestors.first()?.path().file_name();
        let problem = format!("Prior chain lists nothing, but the parent is `{parent}`");
        return Some((&trail.location, problem));
    }
    let files = || trail.parts.iter().filter_map(BreadcrumbPart::file);
    let is_listed = |ancestor| files().any(|file| refers_to(handoff, &file.value, ancestor));
    let (mut remaining, mut after_gap) = (ancestors, false);
    for part in trail.parts.iter().rev() {
        let BreadcrumbPart::File(file) = part else {
            after_gap = true;
            continue;
        };
        let name = &file.value;
        let is_named = |ancestor: &Entry| refers_to(handoff, name, *ancestor);
        let problem = match remaining.iter().position(is_named) {
            Some(skipped) if skipped == 0 || after_gap => {
                (remaining, after_gap) = (&remaining[skipped + 1..], false);
                continue;
            }
            Some(_) if !is_listed(remaining[0]) => {
                format!(
                    "Prior chain leaves out `{}` after `{name}`",
                    remaining[0].path().file_name()
                )
            }
            _ if ancestors.iter().any(is_named) => format!("Prior chain has `{name}` out of order"),
            _ if !all_known && (after_gap || remaining.is_empty()) => return None,
            _ => format!("Prior chain lists `{name}`, which is not an ancestor of this handoff"),
        };
        return Some((&file.location, problem));
    }
    None
}

fn refers_to(handoff: Entry, written: &str, ancestor: Entry) -> bool {
    match handoff.follow_link(written) {
        Destination::Handoff(found) => found == ancestor,
        _ => links::is_abbreviation(written, ancestor.path().file_name()),
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::{Link, Sandbox};

    fn repo_with_trail(trail: &str) -> Sandbox {
        let (first, second) = (Link::first(), Link::first().next());
        let trail = trail.replace("<1>", &first.name()).replace("<2>", &second.name());
        Sandbox::new()
            .with(&first)
            .with(&second)
            .with(&second.next().with_field("Prior chain", &trail))
    }

    #[test]
    fn a_shortened_list_is_valid() {
        for trail in [
            "<2> > this",
            "this ← <2> ← <1>",
            "… > `<2>` > this",
            "<1> → ... → this",
            "`HANDOFF_…step-1….md` -> <2>",
            "seq 1 > seq 2 > this",
        ] {
            assert_eq!(
                repo_with_trail(trail).finding_summaries("invalid-prior-chain"),
                [""; 0],
                "{trail}"
            );
        }
    }

    #[test]
    fn contradictions_are_rewritten() {
        let third = Link::first().next().next();
        for (trail, expected) in [
            ("`<2>` > `<1>` > this", "out of order"),
            ("`<1>` > this", "leaves out"),
            ("`HANDOFF_x.md` > `<2>` > this", "not an ancestor"),
            ("none — first in chain", "lists nothing"),
        ] {
            let repo = repo_with_trail(trail);
            assert!(
                repo.single_finding("invalid-prior-chain").problem.contains(expected),
                "{trail}"
            );
            repo.fix();
            assert_eq!(repo.read(&third.path), third.text);
        }
    }

    #[test]
    fn a_fix_that_drops_a_remark_is_not_safe() {
        assert!(
            repo_with_trail("`<1>` (the spike) > this")
                .single_finding("invalid-prior-chain")
                .safe_fix()
                .is_none()
        );
    }
}

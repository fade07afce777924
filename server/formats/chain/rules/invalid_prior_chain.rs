use crate::{
    edit::Splice,
    model::{Breadcrumb, Crumb, Finding, HandoffKind, Level, Location, Safety},
    parse::{links, none},
    rules::{Rule, RuleContext, RuleInput},
    workspace::{Destination, Entry},
};

pub static RULE: Rule = Rule {
    name: "invalid-prior-chain",
    level: Level::Warning,
    input: RuleInput::Workspace,
    summary: "The Prior chain line contradicts the parent links.",
    explanation: "\
`Prior chain` lists the ancestors, oldest first. It may be absent, start late, or be shortened
with `…`. It is reported when it names a handoff that is no ancestor, has them out of order,
skips one without a mark, or says \"none\" although there is a parent.

**Fix:** rewrites the line from the parent links. `--fix` leaves a line with remarks in it
alone.",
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

    let names =
        ancestors.iter().rev().map(|ancestor| format!("`{}` > ", ancestor.path().file_name()));
    let right = match (ancestors.is_empty(), all_known) {
        (true, _) => "none — first in chain".to_owned(),
        (_, true) => names.collect::<String>() + "this",
        (_, false) => format!("… > {}this", names.collect::<String>()),
    };
    let mut words = handoff.text(&trail.location).to_owned();
    for file in trail.crumbs.iter().filter_map(Crumb::file) {
        words = words.replace(handoff.text(&file.location), "");
    }
    let has_remarks = !none::is_replaceable_value(&words.replace("this", ""));
    let splice = Splice::replace(trail.location.span.clone(), right);
    let finding = RULE
        .finding(location, "Prior chain")
        .with_message(problem, "Rewrite it from the parent links");
    let title = if has_remarks {
        "Rewrite Prior chain, dropping its remarks"
    } else {
        "Rewrite Prior chain"
    };
    Some(finding.with_fix(title, Safety::safe_if(!has_remarks), splice))
}

/// `ancestors` are nearest first.
fn find_contradiction<'a>(
    handoff: Entry,
    trail: &'a Breadcrumb,
    ancestors: &[Entry],
    all_known: bool,
) -> Option<(&'a Location, String)> {
    if trail.crumbs.is_empty() {
        let parent = ancestors.first()?.path().file_name();
        return Some((
            &trail.location,
            format!("Prior chain lists nothing, but the parent is `{parent}`"),
        ));
    }
    let (mut next, mut after_gap) = (0, false);
    for crumb in trail.crumbs.iter().rev() {
        let Crumb::File(file) = crumb else {
            after_gap = true;
            continue;
        };
        let name = &file.value;
        let is_meant = |ancestor: &Entry| refers_to(handoff, name, *ancestor);
        let problem = match ancestors[next..].iter().position(is_meant) {
            Some(skipped) if skipped == 0 || after_gap => {
                (next, after_gap) = (next + skipped + 1, false);
                continue;
            }
            None if ancestors.iter().any(is_meant) => {
                format!("Prior chain has `{name}` out of order")
            }
            None if !all_known && (after_gap || next == ancestors.len()) => return None,
            None => format!("Prior chain lists `{name}`, which is not an ancestor of this handoff"),
            Some(_)
                if trail
                    .crumbs
                    .iter()
                    .filter_map(Crumb::file)
                    .any(|other| refers_to(handoff, &other.value, ancestors[next])) =>
            {
                format!("Prior chain has `{name}` out of order")
            }
            Some(_) => format!(
                "Prior chain leaves out `{}` after `{name}`",
                ancestors[next].path().file_name()
            ),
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
    fn a_shortened_trail_contradicts_nothing() {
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
        for (trail, says) in [
            ("`<2>` > `<1>` > this", "out of order"),
            ("`<1>` > this", "leaves out"),
            ("`HANDOFF_x.md` > `<2>` > this", "not an ancestor"),
            ("none — first in chain", "lists nothing"),
        ] {
            let repo = repo_with_trail(trail);
            assert!(repo.single_finding("invalid-prior-chain").problem.contains(says), "{trail}");
            repo.fix();
            assert_eq!(repo.read(&third.path), third.text);
        }
    }

    #[test]
    fn a_remark_is_never_dropped_unasked() {
        assert!(
            repo_with_trail("`<1>` (the spike) > this")
                .single_finding("invalid-prior-chain")
                .safe_fix()
                .is_none()
        );
    }
}

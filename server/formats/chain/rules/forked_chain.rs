use crate::{
    model::{Finding, HandoffKind, Level},
    rules::{Rule, RuleContext, RuleInput},
    text::phrase::join_list,
    workspace::Entry,
};

pub static RULE: Rule = Rule {
    name: "forked-chain",
    level: Level::Warning,
    input: RuleInput::Workspace,
    summary: "Two handoffs continue the same parent.",
    explanation: "\
Whoever resumes one of them will not learn what the other says. Make the later one the child of
the earlier, give one a chain of its own, or archive the one that was abandoned. Plans and
snapshots are never forks.",
    check: |context| check(context).into_iter().collect(),
};

fn check(context: &RuleContext) -> Option<Finding> {
    let handoff = context.handoff;
    let counts = |entry: &Entry| {
        entry.kind == HandoffKind::Regular && entry.chain.is_some() && !entry.is_archived()
    };
    let parent =
        handoff.valid_parent().filter(|parent| counts(&handoff) && parent.chain.is_some())?;
    let rivals: Vec<_> =
        parent.children().filter(|child| *child != handoff && counts(child)).collect();
    let names =
        join_list(rivals.iter().map(|rival| format!("`{}`", rival.path().file_name())), "and");
    let finding =
        RULE.finding(&handoff.parent.as_ref()?.location, parent.path().file_name()).with_message(
            format!("The chain forks here: this parent is also continued by {names}"),
            "Make one the child of the other, or archive one",
        );
    let links = rivals.iter().filter_map(|rival| rival.parent.as_ref());
    (!rivals.is_empty()).then(|| {
        links
            .fold(finding, |f, link| f.with_related(link.location.clone(), "names the same parent"))
    })
}

#[cfg(test)]
mod tests {
    use crate::testing::{Link, Sandbox};

    #[test]
    fn two_children_are_a_fork_and_a_plan_or_an_archived_one_is_none() {
        let second = Link::first().next();
        let repo = Sandbox::new()
            .with(&Link::first())
            .with(&second)
            .with(&second.clone().named("PLAN_cache.md"));
        let repo = repo.with(&second.clone().named("archive/HANDOFF_dropped.md"));
        assert_eq!(repo.finding_summaries("forked-chain"), [""; 0]);
        assert_eq!(
            repo.with(&second.named("HANDOFF_rival.md")).finding_summaries("forked-chain").len(),
            2
        );
    }
}

//! Reports two handoffs that have the same parent.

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
    explanation:
        "\
A worker who resumes one of them will miss what the other says. Make the later handoff the child of
the earlier one, give one its own chain, or archive one. Plans and snapshots do not count as forks.",
    check: |context| check(context).into_iter().collect(),
};

fn check(context: &RuleContext) -> Option<Finding> {
    let handoff = context.handoff;
    let can_fork = |entry: &Entry| {
        entry.kind == HandoffKind::Regular && entry.chain.is_some() && !entry.is_archived()
    };
    let parent = handoff.valid_parent()?;
    if !can_fork(&handoff) || parent.chain.is_none() {
        return None;
    }
    let siblings: Vec<_> = parent.children().filter(|it| *it != handoff && can_fork(it)).collect();
    let names = join_list(siblings.iter().map(|it| format!("`{}`", it.path().file_name())), "and");
    let problem = format!("The chain forks here: this parent is also continued by {names}");
    let mut finding = RULE.finding(&handoff.parent.as_ref()?.location, parent.path().file_name());
    for link in siblings.iter().filter_map(|sibling| sibling.parent.as_ref()) {
        finding = finding.with_related(link.location.clone(), "names the same parent");
    }
    let advice = "Make one handoff the child of the other, or archive one";
    (!siblings.is_empty()).then(|| finding.with_message(problem, advice))
}

#[cfg(test)]
mod tests {
    use crate::testing::{Link, Sandbox};

    #[test]
    fn two_children_are_a_fork_unless_one_is_a_plan_or_archived() {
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

use crate::{
    model::{Finding, Kind, Level},
    rules::{Context, Needs, Rule},
    text::phrase::listed,
    workspace::Entry,
};

pub static RULE: Rule = Rule {
    name: "forked-chain",
    level: Level::Warning,
    needs: Needs::Workspace,
    summary: "Two handoffs continue the same parent.",
    explanation: "\
Whoever resumes one of them will not learn what the other says. Make the later one the child of
the earlier, give one a chain of its own, or archive the one that was abandoned. Plans and
snapshots are never forks.",
    check: |context| check(context).into_iter().collect(),
};

fn check(context: &Context) -> Option<Finding> {
    let handoff = context.handoff;
    let counts = |entry: &Entry| {
        entry.kind == Kind::Regular && entry.chain.is_some() && !entry.is_archived()
    };
    let parent =
        handoff.sound_parent().filter(|parent| counts(&handoff) && parent.chain.is_some())?;
    let rivals: Vec<_> =
        parent.children().filter(|child| *child != handoff && counts(child)).collect();
    let names = listed(rivals.iter().map(|rival| format!("`{}`", rival.path().file_name())), "and");
    let finding = RULE.finding(&handoff.parent.as_ref()?.place, parent.path().file_name()).saying(
        format!("The chain forks here: this parent is also continued by {names}"),
        "Make one the child of the other, or archive one",
    );
    let links = rivals.iter().filter_map(|rival| rival.parent.as_ref());
    (!rivals.is_empty()).then(|| {
        links.fold(finding, |f, link| f.related_to(link.place.clone(), "names the same parent"))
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
        assert_eq!(repo.found("forked-chain"), [""; 0]);
        assert_eq!(repo.with(&second.named("HANDOFF_rival.md")).found("forked-chain").len(), 2);
    }
}

use crate::{
    model::{Finding, HandoffKind, Level, Safety},
    rules::{Rule, RuleContext, RuleInput},
};

pub static RULE: Rule = Rule {
    name: "invalid-seq",
    level: Level::Error,
    input: RuleInput::Workspace,
    summary: "The seq is not the parent's plus one.",
    explanation: "\
The greatest seq is taken to be the latest handoff of a chain, so a wrong one sends the next
worker to the wrong file. A handoff whose seq is its true place in the chain is not blamed for
its parent's mistake.

**Fix:** corrects the number. `--fix` does not where another handoff has that seq, or the first
of the chain is not seq 1.",
    check: |context| check(context).into_iter().collect(),
};

fn check(context: &RuleContext) -> Option<Finding> {
    let (handoff, parent) = (context.handoff, context.handoff.valid_parent()?);
    let (own, parents) =
        (handoff.chain.as_ref()?.seq.as_ref()?, parent.chain.as_ref()?.seq.as_ref()?);
    if handoff.kind != HandoffKind::Regular || own.value == parents.value.saturating_add(1) {
        return None;
    }
    let ancestors = std::iter::successors(Some(parent), |entry| entry.valid_parent());
    let (distance, root) = (1..).zip(ancestors.take_while(|it| it.seq().is_some())).last()?;
    let expected = root.seq()?.saturating_add(distance);
    // In either of these cases, the real mistake may be the root's seq or the parent link.
    let is_root_suspect = root.seq() != Some(1) && root.parent_destination().is_none();
    let is_taken = handoff
        .others_in_chain()
        .any(|other| other.seq() == Some(expected) && !other.ancestors().any(|it| it == handoff));
    let problem = format!("This is seq {}, but its parent is seq {}", own.value, parents.value);
    let finding = RULE
        .finding(&own.location, "seq")
        .with_message(problem, format!("Make it seq {expected}"))
        .with_related(parents.location.clone(), "the parent's seq")
        .with_replacement(&expected.to_string(), Safety::safe_if(!is_root_suspect && !is_taken));
    (own.value != expected).then_some(finding)
}

#[cfg(test)]
mod tests {
    use crate::testing::{Link, Sandbox};

    #[test]
    fn a_right_seq_is_not_changed_for_a_mistake_elsewhere() {
        let (first, second) = (Link::first(), Link::first().next());
        let repo = Sandbox::new()
            .with(&first.clone().with_field("Chain", "`cache` seq `4`"))
            .with(&second);
        repo.commit("Hand off");
        assert!(repo.single_finding("invalid-seq").safe_fix().is_none());
        let repo = repo.with(&first).with(&second.next().with_field("Parent", &first.name()));
        assert!(repo.single_finding("invalid-seq").safe_fix().is_none());
    }

    #[test]
    fn only_the_wrong_link_is_blamed_and_corrected() {
        let second = Link::first().next();
        let wrong = second.clone().with_field("Chain", "`cache` seq `7`");
        let repo = Sandbox::new().with(&Link::first()).with(&wrong).with(&second.next());
        assert_eq!(repo.single_finding("invalid-seq").location.path.as_str(), second.path);
        repo.fix();
        assert_eq!(repo.read(&second.path), second.text);
    }
}

//! Reports a sequence number that does not follow the parent's.

use crate::{
    model::{Finding, HandoffKind, Level, Safety},
    rules::{Rule, RuleContext, RuleInput},
};

pub static RULE: Rule = Rule {
    name: "invalid-seq",
    level: Level::Error,
    input: RuleInput::Workspace,
    summary: "A handoff's sequence number (seq) is not its parent's plus one.",
    explanation: "\
The handoff with the highest seq is treated as the latest, so a wrong seq sends the next worker to
the wrong file. A correctly numbered handoff is not reported just because its parent's seq is wrong.

**Fix:** corrects the number. `--fix` skips this if another handoff already has that seq, or if the
first handoff of the chain is not seq 1.",
    check: |context| check(context).into_iter().collect(),
};

fn check(context: &RuleContext) -> Option<Finding> {
    let (handoff, parent) = (context.handoff, context.handoff.valid_parent()?);
    let seq = handoff.chain.as_ref()?.seq.as_ref()?;
    let parent_seq = parent.chain.as_ref()?.seq.as_ref()?;
    if handoff.kind != HandoffKind::Regular || seq.value == parent_seq.value.saturating_add(1) {
        return None;
    }
    // The expected seq is counted from the oldest ancestor, because the parent's may be wrong too.
    let ancestors = std::iter::successors(Some(parent), |entry| entry.valid_parent());
    let (distance, root) = (1..).zip(ancestors.take_while(|it| it.seq().is_some())).last()?;
    let expected = root.seq()?.saturating_add(distance);
    // The fix is unsafe if the root is not seq 1, or if another handoff has the expected seq,
    // because the real mistake may then be the root's seq or this handoff's parent link.
    let is_root_suspect = root.seq() != Some(1) && root.parent_destination().is_none();
    let is_taken = handoff
        .others_in_chain()
        .any(|other| other.seq() == Some(expected) && !other.ancestors().any(|it| it == handoff));
    let problem =
        format!("This handoff is seq {}, but its parent is seq {}", seq.value, parent_seq.value);
    let finding = RULE
        .finding(&seq.location, "seq")
        .with_message(problem, format!("Change the seq to {expected}"))
        .with_related(parent_seq.location.clone(), "the parent's seq")
        .with_replacement(&expected.to_string(), Safety::safe_if(!is_root_suspect && !is_taken));
    (seq.value != expected).then_some(finding)
}

#[cfg(test)]
mod tests {
    use crate::testing::{Link, Sandbox};

    #[test]
    fn the_fix_is_not_safe_if_the_mistake_may_be_elsewhere() {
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
    fn only_the_wrong_handoff_is_reported_and_fixed() {
        let second = Link::first().next();
        let wrong = second.clone().with_field("Chain", "`cache` seq `7`");
        let repo = Sandbox::new().with(&Link::first()).with(&wrong).with(&second.next());
        assert_eq!(repo.single_finding("invalid-seq").location.path.as_str(), second.path);
        repo.fix();
        assert_eq!(repo.read(&second.path), second.text);
    }
}

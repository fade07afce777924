use crate::{
    model::{Finding, Kind, Level, Safety},
    rules::{Context, Needs, Rule},
};

pub static RULE: Rule = Rule {
    name: "invalid-seq",
    level: Level::Error,
    needs: Needs::Workspace,
    summary: "The seq is not the parent's plus one.",
    explanation: "\
The greatest seq is taken to be the latest handoff of a chain, so a wrong one sends the next worker to \
the wrong file. A handoff whose seq is its true place in the chain is not blamed for its parent's \
mistake.

**Fix:** corrects the number.",
    check: |context| check(context).into_iter().collect(),
};

fn check(context: &Context) -> Option<Finding> {
    let handoff = context.handoff;
    let seq = handoff.chain.as_ref()?.seq.as_ref().filter(|_| handoff.kind == Kind::Regular)?;
    let parent = handoff.sound_parent()?;
    let theirs = parent.chain.as_ref()?.seq.as_ref()?;
    let expected = theirs.value.saturating_add(1);
    if seq.value == expected {
        return None;
    }
    let ancestors = std::iter::successors(Some(parent), |entry| {
        entry.sound_parent().filter(|p| p.seq().is_some())
    });
    let (distance, root) = (1..).zip(ancestors).last()?;
    let true_place = root.seq()?.saturating_add(distance);
    let finding = RULE
        .finding(&seq.place, "seq")
        .saying(
            format!("This is seq {}, but its parent is seq {}", seq.value, theirs.value),
            format!("Make it seq {true_place}"),
        )
        .related_to(theirs.place.clone(), "the parent's seq");
    (seq.value != true_place).then(|| finding.replaced_with(&true_place.to_string(), Safety::Safe))
}

#[cfg(test)]
mod tests {
    use crate::testing::{Link, Sandbox};

    #[test]
    fn only_the_wrong_link_is_blamed_and_corrected() {
        let second = Link::first().next();
        let wrong = second.clone().with_field("Chain", "`cache` seq `7`");
        let repo = Sandbox::new().with(&Link::first()).with(&wrong).with(&second.next());
        assert_eq!(repo.only("invalid-seq").place.path.as_str(), second.path);
        repo.fix();
        assert_eq!(repo.read(&second.path), second.text);
    }
}

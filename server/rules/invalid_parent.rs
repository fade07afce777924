use super::{Rule, RuleContext, RuleInput, insert};
use crate::{
    edit::Splice,
    model::{Finding, Fix, HandoffKind, Level, Safety},
    parse::links,
    text::{path::RepoPath, phrase::join_list, regex},
    workspace::{Destination, Entry},
};

pub static RULE: Rule = Rule {
    name: "invalid-parent",
    level: Level::Error,
    input: RuleInput::Workspace,
    summary: "The link to the previous handoff leads nowhere, or to the wrong place.",
    explanation: "\
The parent holds what this handoff does not repeat. The link is invalid when the file is
missing, is this handoff, leads round in a cycle, belongs to another chain, or is a plan or a
snapshot. It is also invalid when it is absent although the seq is above 1.

Any Markdown handoff can name a parent, as `Parent`, `Previous` or `Continues from`: a name, a
path or a link. A parent that was archived or split is still found by its name.

**Fix:** where exactly one handoff has this chain's tag and the seq before, names it. Otherwise
the editor offers the candidates.",
    check,
};

fn check(context: &RuleContext) -> Vec<Finding> {
    let handoff = context.handoff;
    let Some(finding) = find_problem(handoff) else { return Vec::new() };
    let (candidates, proven) = find_candidates(handoff);
    let advice = match &candidates[..] {
        [] if handoff.seq().is_some_and(|seq| seq > 1) => {
            "Name the handoff before it, or start a chain with seq 1".to_owned()
        }
        [] => "Name the handoff before it, or write \"none\"".to_owned(),
        all => format!(
            "Did you mean {}?",
            join_list(all.iter().map(|c| format!("`{}`", handoff.link_to(*c))), "or")
        ),
    };
    let mut finding = Finding { advice, ..finding };
    for candidate in candidates {
        let title = format!("Make {} the parent", candidate.path().file_name());
        let (splices, keeps_words) = relink(handoff, &handoff.link_to(candidate));
        finding.fixes.push(Fix::new(
            title,
            Safety::safe_if(proven && keeps_words),
            handoff.path(),
            splices,
        ));
        finding = finding.with_related(candidate.title_location(), "a possible parent");
    }
    vec![finding]
}

fn find_problem(handoff: Entry) -> Option<Finding> {
    let field = links::parent_field(&handoff.fields);
    let Some((link, written)) =
        handoff.parent.as_ref().and_then(|link| Some((link, link.target.as_ref()?)))
    else {
        let chain = handoff.chain.as_ref()?;
        let seq = handoff.seq().filter(|seq| *seq > 1 && handoff.kind == HandoffKind::Regular)?;
        let location = field.map_or(&chain.location, |f| {
            if f.value.value.is_empty() { &f.location } else { &f.value.location }
        });
        return Some(
            RULE.finding(location, "Parent")
                .with_message(format!("This is seq {seq} of its chain, and names no parent"), ""),
        );
    };
    let problem = match handoff.parent_destination()? {
        Destination::File(_) => return None,
        Destination::Missing => format!("The parent `{written}` does not exist"),
        Destination::Handoff(parent) if parent == handoff => {
            // A file that is overwritten in place follows its own earlier version.
            let cites_version = regex!(r"(?i-u)\b(?:git|version|commit|[0-9a-f]{7,40})\b")
                .is_match(&field?.value.value.replace(written, ""));
            (handoff.chain.is_some() || !cites_version)
                .then(|| "This handoff names itself as its parent".to_owned())?
        }
        Destination::Handoff(_) if handoff.is_in_cycle() => {
            let round: Vec<_> = handoff
                .ancestors()
                .take(4)
                .map(|entry| entry.handoff().path().file_name())
                .collect();
            format!("The parents lead round in a cycle, through {}", join_list(round, "and"))
        }
        Destination::Handoff(parent) => match (parent.kind, &parent.chain, &handoff.chain) {
            (HandoffKind::Snapshot, ..) if handoff.kind == HandoffKind::Regular => {
                format!("`{written}` is an automatic snapshot, which is never a parent")
            }
            (HandoffKind::Companion, ..) if handoff.kind == HandoffKind::Regular => {
                format!("`{written}` is a plan, which is never a parent")
            }
            (_, Some(theirs), Some(ours)) if !ours.is_same_chain(theirs) => {
                format!(
                    "The parent `{written}` belongs to the chain `{}`, not to `{}`",
                    theirs.tag(),
                    ours.tag()
                )
            }
            _ => return None,
        },
    };
    Some(RULE.finding(&link.location, written).with_message(problem, ""))
}

/// The likeliest parents, and whether the chain proves that there is just one.
fn find_candidates(handoff: Entry) -> (Vec<Entry>, bool) {
    let is_free = |other: &Entry| {
        !other.ancestors().any(|ancestor| ancestor == handoff) || other.is_in_cycle()
    };
    let before = handoff.seq().map(|seq| seq - 1);
    let mut found: Vec<_> = handoff
        .others_in_chain()
        .filter(|o| before.is_some() && o.seq() == before)
        .filter(is_free)
        .collect();
    found.retain(|other| handoff.parent() != Some(*other));
    if !found.is_empty() {
        let proven = found.len() == 1;
        return (found, proven);
    }
    let written = handoff
        .parent
        .as_ref()
        .and_then(|link| link.target.as_deref())
        .map(RepoPath::new)
        .unwrap_or_default();
    let likeness = |other: &Entry| {
        strsim::normalized_damerau_levenshtein(other.path().file_name(), written.file_name())
    };
    let is_earlier = |other: &Entry| match (other.seq(), handoff.seq()) {
        (Some(theirs), Some(ours)) => theirs < ours && other.is_same_chain(&handoff),
        _ => {
            likeness(other) >= 0.7
                && !handoff.is_in_other_chain(other)
                && other.date.zip(handoff.date).is_none_or(|(theirs, ours)| theirs <= ours)
        }
    };
    let others = handoff.workspace.entries().filter(|o| {
        *o != handoff && o.kind == HandoffKind::Regular && handoff.parent() != Some(*o)
    });
    let mut found: Vec<_> = others.filter(is_earlier).filter(is_free).collect();
    found.sort_by(|a, b| b.seq().cmp(&a.seq()).then(likeness(b).total_cmp(&likeness(a))));
    found.truncate(3);
    (found, false)
}

/// The edits, and whether they keep all of the author's own words.
fn relink(handoff: Entry, target: &str) -> (Vec<Splice>, bool) {
    match (&handoff.parent, links::parent_field(&handoff.fields)) {
        (Some(link), field) if link.target.is_some() => {
            let name = target.rsplit('/').next().unwrap_or(target);
            let label = link.label.iter().map(|label| Splice::replace(label.span.clone(), name));
            // A remark such as "in the other repository" is about the file that is named now.
            let after = field.map_or("", |field| {
                handoff.main_document().slice(
                    &(link.location.span.end..field.location.span.end.max(link.location.span.end)),
                )
            });
            let has_remark = regex!(r"(?i-u)seq|[0-9a-f]{7,}")
                .replace_all(after, "")
                .contains(char::is_alphabetic);
            (
                label.chain([Splice::replace(link.location.span.clone(), target)]).collect(),
                !has_remark,
            )
        }
        (_, Some(field)) => {
            let text = format!("{}`{target}`", if field.value.value.is_empty() { " " } else { "" });
            (
                vec![Splice::replace(field.value.location.span.clone(), text)],
                links::is_only_none(&field.value.value),
            )
        }
        _ => (
            vec![insert::add_field(&handoff, "Parent", &format!("`{target}`"), &["chain", "seq"])],
            true,
        ),
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::{Link, Sandbox};

    #[test]
    fn spellings_of_a_sound_link() {
        let name = Link::first().name();
        for parent in [
            format!("`{name}` (seq 1)"),
            format!("plans/handoffs/{name} @ 1a2b3c4"),
            format!("[the first](./{name})"),
            format!("plans\\handoffs\\{name}"),
            name.replace(".md", ""),
        ] {
            for folder in ["plans/handoffs", "plans/handoffs/archive"] {
                let repo = Sandbox::new().with(&Link::first().next().with_field("Parent", &parent));
                repo.write(&format!("{folder}/{name}"), &Link::first().text);
                assert_eq!(repo.finding_summaries("invalid-parent"), [""; 0], "{parent}");
            }
        }
    }

    #[test]
    fn each_fault_is_named_and_the_chain_proves_the_fix() {
        let second = Link::first().next();
        let other =
            Link::first().with_field("Chain", "`search` seq `1`").named("HANDOFF_search.md");
        let snapshot = Link::first()
            .with_field("Status", "IN PROGRESS\n**Auto:** true")
            .named("HANDOFF_auto.md");
        for (flawed, says) in [
            (second.clone().with_field("Parent", "`HANDOFF_gone.md`"), "does not exist"),
            (second.clone().with_field("Parent", &format!("`{}`", second.name())), "itself"),
            (second.clone().with_field("Parent", "`HANDOFF_search.md`"), "the chain `search`"),
            (second.clone().with_field("Parent", "`HANDOFF_auto.md`"), "snapshot"),
            (second.clone().with_field("Parent", "none — first in chain"), "names no parent"),
            (second.clone().without_field("Parent"), "names no parent"),
        ] {
            let repo =
                Sandbox::new().with(&Link::first()).with(&other).with(&snapshot).with(&flawed);
            assert!(repo.single_finding("invalid-parent").problem.contains(says), "{says}");
            repo.fix();
            assert_eq!(repo.read(&second.path), second.text);
        }
    }

    #[test]
    fn a_cycle_is_found_without_asking_for_all() {
        let second = Link::first().next();
        let repo =
            Sandbox::new().with(&Link::first().with_field("Parent", &second.name())).with(&second);
        repo.commit("Hand off");
        assert_eq!(repo.finding_summaries("invalid-parent").len(), 2);
    }

    #[test]
    fn a_plain_handoff_can_name_a_parent() {
        let repo = Sandbox::new();
        repo.write(".claude/handoffs/2026-01-04-cache.md", "# Cache\n");
        repo.write(
            ".claude/handoffs/2026-01-05-cache.md",
            "# Cache\n\n- **Continues from**: [x](./2026-01-04-cach.md)\n",
        );
        let finding = repo.single_finding("invalid-parent");
        assert!(finding.advice.contains("2026-01-04-cache.md") && finding.safe_fix().is_none());
    }
}

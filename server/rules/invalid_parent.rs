//! Reports a parent link that is missing or leads to the wrong file.

use itertools::Itertools;

use super::{Rule, RuleInput, insert};
use crate::{
    edit::Splice,
    model::{ChainLink, Field, Finding, Fix, HandoffKind, Level, Safety},
    parse::{links, none},
    text::{path::RepoPath, phrase::join_list, regex},
    workspace::{Destination, Entry},
};

pub static RULE: Rule = Rule {
    name: "invalid-parent",
    level: Level::Error,
    input: RuleInput::Workspace,
    summary: "The link to the previous handoff is broken or leads to the wrong file.",
    explanation: "\
A handoff relies on its parent for everything that it does not repeat. The link is invalid if it
leads to a missing file, to this handoff, to another chain, or to a plan or a snapshot, or if the
links form a cycle. A handoff whose seq (position in its chain) is above 1 must name a parent.

Any Markdown handoff can give a name, a path or a link in a `Parent`, `Previous` or `Continues from`
field. A parent that was archived or split is still found by its name.

**Fix:** sets the parent to the handoff whose seq is one lower in the same chain, if there is
exactly one. Otherwise the editor offers the possible parents.",
    check: |context| check(context.handoff).into_iter().collect(),
};

pub fn check(handoff: Entry) -> Option<Finding> {
    let mut finding = check_link(handoff).or_else(|| check_missing_link(handoff))?;
    let predecessors = find_predecessors(handoff);
    let is_certain = predecessors.len() == 1;
    let candidates = if predecessors.is_empty() { guess_parents(handoff) } else { predecessors };
    finding.advice = if !candidates.is_empty() {
        let links = candidates.iter().map(|other| format!("`{}`", handoff.link_to(*other)));
        format!("Did you mean {}?", join_list(links, "or"))
    } else if handoff.seq().is_some_and(|seq| seq > 1) {
        "Name the previous handoff as the parent, or start a chain with seq 1".to_owned()
    } else {
        "Name the previous handoff as the parent, or write \"none\"".to_owned()
    };
    for candidate in candidates {
        let title = format!("Make {} the parent", candidate.path().file_name());
        let (splices, keeps_words) = relink(handoff, &handoff.link_to(candidate));
        let safety = Safety::safe_if(is_certain && keeps_words);
        finding.fixes.push(Fix::new(title, safety, handoff.path(), splices));
        finding = finding.with_related(candidate.title_location(), "a possible parent");
    }
    Some(finding)
}

fn check_missing_link(handoff: Entry) -> Option<Finding> {
    let seq = handoff.seq()?;
    let has_link = handoff.parent.as_ref().is_some_and(|link| link.target.is_some());
    if has_link || seq <= 1 || handoff.kind != HandoffKind::Regular {
        return None;
    }
    let location = match links::parent_field(&handoff.fields) {
        Some(field) if field.value.value.is_empty() => &field.location,
        Some(field) => &field.value.location,
        None => &handoff.chain.as_ref()?.location,
    };
    let problem = format!("This handoff is number {seq} in its chain, but it names no parent");
    Some(RULE.finding(location, "Parent").with_message(problem, ""))
}

fn check_link(handoff: Entry) -> Option<Finding> {
    let link = handoff.parent.as_ref()?;
    let target = link.target.as_ref()?;
    let problem = match handoff.parent_destination()? {
        Destination::File(_) => return None,
        Destination::Missing => format!("The parent `{target}` does not exist"),
        Destination::Handoff(parent) if parent == handoff => {
            // A handoff that is rewritten each session may cite its earlier version in git.
            let remark = links::parent_field(&handoff.fields)?.value.value.replace(target, "");
            let version = regex!(r"(?i-u)\b(?:git|version|commit|[0-9a-f]{7,40})\b");
            if handoff.chain.is_none() && version.is_match(&remark) {
                return None;
            }
            "This handoff names itself as its parent".to_owned()
        }
        Destination::Handoff(_) if handoff.is_in_cycle() => {
            let names = handoff.ancestors().take(4).map(|entry| entry.handoff().path().file_name());
            format!("The parent links form a cycle through {}", join_list(names, "and"))
        }
        Destination::Handoff(parent) => match (parent.kind, &parent.chain, &handoff.chain) {
            (HandoffKind::Snapshot, ..) if handoff.kind == HandoffKind::Regular => {
                format!("`{target}` is an automatic snapshot, which cannot be a parent")
            }
            (HandoffKind::Companion, ..) if handoff.kind == HandoffKind::Regular => {
                format!("`{target}` is a plan, which cannot be a parent")
            }
            (_, Some(parent_chain), Some(chain)) if !chain.is_same_chain(parent_chain) => {
                let (actual, expected) = (parent_chain.tag(), chain.tag());
                format!(
                    "The parent `{target}` belongs to the chain `{actual}`, not to `{expected}`"
                )
            }
            _ => return None,
        },
    };
    Some(RULE.finding(&link.location, target).with_message(problem, ""))
}

/// Returns whether `other` is not the current parent, and linking to it would make no new cycle.
fn can_become_parent(handoff: Entry, other: Entry) -> bool {
    handoff.parent() != Some(other)
        && (!other.ancestors().any(|ancestor| ancestor == handoff) || other.is_in_cycle())
}

/// Returns the possible parents that have the previous seq in the same chain.
fn find_predecessors(handoff: Entry) -> Vec<Entry> {
    let Some(seq) = handoff.seq() else { return Vec::new() };
    let previous = handoff.others_in_chain().filter(|other| other.seq() == Some(seq - 1));
    previous.filter(|other| can_become_parent(handoff, *other)).collect()
}

/// Returns up to three earlier handoffs from the same chain, or with a name similar to the link's.
fn guess_parents(handoff: Entry) -> Vec<Entry> {
    let target = handoff.parent.as_ref().and_then(|link| link.target.as_deref());
    let target = target.map(RepoPath::new).unwrap_or_default();
    let similarity = |other: &Entry| {
        strsim::normalized_damerau_levenshtein(other.path().file_name(), target.file_name())
    };
    let is_earlier = |other: &Entry| match (other.seq(), handoff.seq()) {
        (Some(other_seq), Some(seq)) => other_seq < seq && other.is_same_chain(&handoff),
        _ => {
            similarity(other) >= 0.7
                && !handoff.is_in_other_chain(other)
                && other.date.zip(handoff.date).is_none_or(|(other_date, date)| other_date <= date)
        }
    };
    let entries = handoff.workspace.entries();
    entries
        .filter(|other| *other != handoff && other.kind == HandoffKind::Regular)
        .filter(|other| is_earlier(other) && can_become_parent(handoff, *other))
        .sorted_by(|a, b| b.seq().cmp(&a.seq()).then(similarity(b).total_cmp(&similarity(a))))
        .take(3)
        .collect()
}

/// Returns the edits that make `target` the parent, and whether they are safe: false if they would
/// overwrite a remark by the author, or keep one that may no longer be true.
fn relink(handoff: Entry, target: &str) -> (Vec<Splice>, bool) {
    let field = links::parent_field(&handoff.fields);
    if let Some(link) = &handoff.parent
        && link.target.is_some()
    {
        let (span, name) = (&link.location.span, target.rsplit('/').next().unwrap_or(target));
        let label = link.label.iter().map(|label| Splice::replace(label.span.clone(), name));
        let splices = label.chain([Splice::replace(span.clone(), target)]).collect();
        // A remark such as "in the other repository" may not be true of the new parent.
        let rest = field.map(|field| span.end..field.location.span.end.max(span.end));
        let rest = rest.map_or("", |rest| handoff.main_document().slice(&rest));
        let remark = regex!(r"(?i-u)seq|[0-9a-f]{7,}").replace_all(rest, "");
        return (splices, !remark.contains(char::is_alphabetic));
    }
    let code = format!("`{target}`");
    let Some(Field { value, .. }) = field else {
        let splice = insert::add_field(&handoff, "Parent", &code, &[ChainLink::FIELD, "seq"]);
        return (vec![splice], true);
    };
    let text = if value.value.is_empty() { format!(" {code}") } else { code };
    let splice = Splice::replace(value.location.span.clone(), text);
    (vec![splice], none::is_replaceable_value(&value.value))
}

#[cfg(test)]
mod tests {
    use crate::testing::{Link, Sandbox};

    #[test]
    fn a_valid_link_may_be_written_in_many_ways() {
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
    fn each_problem_is_reported_and_fixed_from_the_chain() {
        let second = Link::first().next();
        let other =
            Link::first().with_field("Chain", "`search` seq `1`").named("HANDOFF_search.md");
        let snapshot = Link::first()
            .with_field("Status", "IN PROGRESS\n**Auto:** true")
            .named("HANDOFF_auto.md");
        for (invalid, expected) in [
            (second.clone().with_field("Parent", "`HANDOFF_gone.md`"), "does not exist"),
            (second.clone().with_field("Parent", &format!("`{}`", second.name())), "itself"),
            (second.clone().with_field("Parent", "`HANDOFF_search.md`"), "the chain `search`"),
            (second.clone().with_field("Parent", "`HANDOFF_auto.md`"), "snapshot"),
            (second.clone().with_field("Parent", "none — first in chain"), "names no parent"),
            (second.clone().without_field("Parent"), "names no parent"),
        ] {
            let repo =
                Sandbox::new().with(&Link::first()).with(&other).with(&snapshot).with(&invalid);
            assert!(repo.single_finding("invalid-parent").problem.contains(expected), "{expected}");
            repo.fix();
            assert_eq!(repo.read(&second.path), second.text);
        }
    }

    #[test]
    fn a_cycle_is_reported_without_the_all_flag() {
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

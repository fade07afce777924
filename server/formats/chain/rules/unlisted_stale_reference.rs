use super::super::template::STALE_REFERENCES;
use crate::{
    model::{Content, Finding, Fix, Handoff, Kind, Level, Mention, Role, Safety},
    reading::links,
    rules::{Context, Needs, Rule, insertion},
    text::{phrase::some_of, word::contains_word},
};

pub static RULE: Rule = Rule {
    name: "unlisted-stale-reference",
    level: Level::Info,
    needs: Needs::History,
    summary: "The parent names things that are gone, and this handoff does not say so.",
    explanation: "\
The next worker reads the parent too. A Stale References section tells them which of its names
not to trust. A line elsewhere that reports the removal does as well. A handoff that is not live
answers only for what was gone when it was written.

**Fix:** writes the Stale References section, or adds to it.",
    check: |context| check(context).into_iter().collect(),
};

/// How many names a message spells out.
const SHOWN: usize = 5;

fn check(context: &Context) -> Option<Finding> {
    let handoff = context.handoff;
    let parent = handoff.sound_parent().filter(|_| handoff.kind == Kind::Regular)?;
    let spec = handoff.template.position(STALE_REFERENCES)?;
    let (mut unlisted, mut seen) = (Vec::<&Mention>::new(), rustc_hash::FxHashSet::default());
    for (mention, _) in context.evidence.stale(parent.handoff()) {
        let is_its_concern =
            context.live || context.evidence.was_gone_before(&handoff, &mention.target);
        if is_its_concern && seen.insert(&mention.target) && !is_listed(&handoff, mention) {
            unlisted.push(mention);
        }
    }
    let names: Vec<_> = unlisted.iter().map(|mention| mention.target.text()).collect();
    let shown = some_of(names.iter().map(|name| format!("`{name}`")), SHOWN);
    let (are, them) = if names.len() == 1 { ("is", "it") } else { ("are", "them") };
    let mut finding = RULE
        .finding(&handoff.parent.as_ref().filter(|_| !names.is_empty())?.place, names.join(", "))
        .saying(
            format!("The parent names {shown}, which {are} gone, and this handoff does not say so"),
            format!("List {them} under \"{STALE_REFERENCES}\""),
        );

    let items: Vec<_> = names.iter().map(|name| stale_reference(name, &parent)).collect();
    let says_none = handoff.sections_for(spec).any(|section| {
        links::says_none(handoff.text(&section.body).trim_start_matches(['\r', '\n', '-', ' ']))
            && section.content == Content::Written
    });
    let path =
        handoff.sections_for(spec).next().map_or(handoff.path(), |section| &section.body.path);
    finding.fixes.extend(insertion::append(&handoff, STALE_REFERENCES, &items.join("\n")).map(
        |splice| {
            Fix::new(
                format!("List {them} under {STALE_REFERENCES}"),
                Safety::safe_if(!says_none),
                path,
                vec![splice],
            )
        },
    ));
    Some(unlisted.iter().fold(finding, |f, mention| {
        f.related_to(mention.place.clone(), format!("`{}` is gone", mention.target.text()))
    }))
}

/// An item of the section.
pub fn stale_reference(name: &str, parent: &Handoff) -> String {
    let seq = parent.seq().map_or(String::new(), |seq| format!(" seq {seq}"));
    format!("- `{name}` — not found in codebase (was in parent handoff{seq})")
}

fn is_listed(handoff: &Handoff, gone: &Mention) -> bool {
    let mut lists = handoff.sections.iter().filter(|section| section.role == Role::StaleReferences);
    lists.any(|section| contains_word(handoff.text(&section.body), gone.target.text()))
        || handoff
            .mentions
            .iter()
            .any(|own| own.target == gone.target && (own.reports_removal() || own.near_removal))
}

#[cfg(test)]
mod tests {
    use crate::testing::{Link, Sandbox};

    fn after_two_removals(child: &Link) -> Sandbox {
        let repo = Sandbox::new()
            .with(&Link::first().saying("Where We Are", "- `warm_up` calls `fill_slots`."));
        repo.write("cache.py", "def warm_up(): fill_slots()\n");
        repo.commit("Start");
        repo.write("cache.py", "pass\n");
        repo.with(child)
    }

    #[test]
    fn the_fix_writes_the_section_first() {
        let child = Link::first().next();
        let repo = after_two_removals(&child);
        assert_eq!(repo.found("unlisted-stale-reference"), ["info warm_up, fill_slots"]);
        repo.fix();
        let section = "## Stale References\n\n\
            - `warm_up` — not found in codebase (was in parent handoff seq 1)\n\
            - `fill_slots` — not found in codebase (was in parent handoff seq 1)\n\n## Since";
        assert_eq!(repo.read(&child.path), child.text.replace("## Since", section));
        assert!(
            repo.check().findings.iter().all(|finding| finding.place.path.as_str() != child.path)
        );
    }

    #[test]
    fn the_fix_adds_to_a_section_that_is_there() {
        let child = Link::first()
            .next()
            .replace("## Since", "## Stale References\n\n- warm_up is history\n\n---\n\n## Since");
        let repo = after_two_removals(&child);
        repo.fix();
        assert!(
            repo.read(&child.path).contains("- warm_up is history\n- `fill_slots` — not found")
        );
    }

    #[test]
    fn a_line_that_reports_the_removal_is_enough() {
        let child = Link::first()
            .next()
            .saying("Since Last Handoff", "- Removed `warm_up` and `fill_slots`.");
        assert_eq!(after_two_removals(&child).found("unlisted-stale-reference"), [""; 0]);
    }
}

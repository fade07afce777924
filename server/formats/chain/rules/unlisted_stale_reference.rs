//! Reports a handoff that does not warn that code which its parent mentions has been removed.

use itertools::Itertools;

use crate::{
    evidence::GoneSymbol,
    formats::chain::template::STALE_REFERENCES,
    model::{Finding, Fix, Handoff, HandoffKind, Level, Mention, Role, Safety, SectionContent},
    parse::none,
    rules::{Rule, RuleContext, RuleInput, insert},
    text::{markup::code_span, phrase::join_truncated, word::contains_word},
};

pub static RULE: Rule = Rule {
    name: "unlisted-stale-reference",
    level: Level::Info,
    input: RuleInput::History,
    summary: "The parent mentions removed code, and this handoff does not say that it was removed.",
    explanation: "\
The next worker also reads the parent, and needs to know which of the names in it no longer exist.
List them under Stale References, or report their removal on any other line. A handoff that is not
live (likely to be resumed) is checked only for names that were removed before it was written.

**Fix:** writes the Stale References section, or adds to it.",
    check: |context| check(context).into_iter().collect(),
};

/// The message lists at most this many names.
const MAX_SHOWN: usize = 5;

fn check(context: &RuleContext) -> Option<Finding> {
    let (handoff, evidence) = (context.handoff, context.evidence);
    let parent = handoff.valid_parent().filter(|_| handoff.kind == HandoffKind::Regular)?;
    let spec = handoff.template.section_index(STALE_REFERENCES)?;
    let unlisted = evidence
        .stale_mentions(parent.handoff())
        .filter(|(it, _)| context.is_live || evidence.was_gone_before(&handoff, &it.target))
        .unique_by(|(mention, _)| &mention.target)
        .filter(|(mention, _)| !is_listed(&handoff, mention))
        .collect_vec();
    let names = unlisted.iter().map(|(mention, _)| mention.target.text()).collect_vec();
    if names.is_empty() {
        return None;
    }
    let link = handoff.parent.as_ref()?;
    let shown = join_truncated(names.iter().map(|name| format!("`{name}`")), MAX_SHOWN);
    let (are, them) = if names.len() == 1 { ("is", "it") } else { ("are", "them") };
    let mut finding = RULE.finding(&link.location, names.join(", ")).with_message(
        format!("The parent mentions {shown}, which {are} gone, and this handoff does not say so"),
        format!("List {them} under \"{STALE_REFERENCES}\""),
    );

    let items =
        unlisted.iter().map(|(mention, gone)| render_stale_item(mention, gone, &parent)).join("\n");
    if let Ok(splice) = insert::append(&handoff, STALE_REFERENCES, &items) {
        // If the section says "None", new items would contradict it, so the fix needs a review.
        let says_none = handoff.sections_for(spec).any(|section| {
            let body = handoff.text(&section.body).trim_start_matches(['\r', '\n', '-', ' ']);
            section.content == SectionContent::Written && none::may_be_none(body)
        });
        let path = handoff.sections_for(spec).next().map_or(handoff.path(), |it| &it.body.path);
        let title = format!("List {them} under {STALE_REFERENCES}");
        finding.fixes.push(Fix::new(title, Safety::safe_if(!says_none), path, vec![splice]));
    }
    for ((mention, _), name) in unlisted.iter().zip(names) {
        finding = finding.with_related(mention.location.clone(), format!("`{name}` is gone"));
    }
    Some(finding)
}

/// Renders a list item for the Stale References section.
pub fn render_stale_item(mention: &Mention, gone: &GoneSymbol, parent: &Handoff) -> String {
    let seq = parent.seq().map_or(String::new(), |seq| format!(" seq {seq}"));
    let fate = match &gone.renamed {
        Some(new) if new.is_certain => format!("renamed to {}", code_span(&new.to)),
        Some(new) => format!("probably renamed to {}", code_span(&new.to)),
        None => "not found in codebase".to_owned(),
    };
    format!("- `{}` — {fate} (was in parent handoff{seq})", mention.target.text())
}

/// Returns whether the handoff lists the name as stale, or says elsewhere that it was removed.
fn is_listed(handoff: &Handoff, gone: &Mention) -> bool {
    let mut lists = handoff.sections.iter().filter(|section| section.role == Role::StaleReferences);
    let mut mentions = handoff.mentions().iter().filter(|mention| mention.target == gone.target);
    lists.any(|section| contains_word(handoff.text(&section.body), gone.target.text()))
        || mentions.any(|mention| mention.reports_removal() || mention.near_removal)
}

#[cfg(test)]
mod tests {
    use crate::testing::{Link, Sandbox};

    fn repo_with_removals(child: &Link) -> Sandbox {
        let repo = Sandbox::new()
            .with(&Link::first().with_line("Where We Are", "- `warm_up` calls `fill_slots`."));
        repo.write("cache.py", "def warm_up(): fill_slots()\n");
        repo.commit("Start");
        repo.write("cache.py", "pass\n");
        repo.with(child)
    }

    #[test]
    fn the_fix_adds_the_section_at_the_top() {
        let child = Link::first().next();
        let repo = repo_with_removals(&child);
        assert_eq!(
            repo.finding_summaries("unlisted-stale-reference"),
            ["info warm_up, fill_slots"]
        );
        repo.fix();
        let section = "## Stale References\n\n\
            - `warm_up` — not found in codebase (was in parent handoff seq 1)\n\
            - `fill_slots` — not found in codebase (was in parent handoff seq 1)\n\n## Since";
        assert_eq!(repo.read(&child.path), child.text.replace("## Since", section));
        assert!(
            repo.check()
                .findings
                .iter()
                .all(|finding| finding.location.path.as_str() != child.path)
        );
    }

    #[test]
    fn the_fix_gives_the_new_name() {
        let (first, child) =
            (Link::first().with_line("Where We Are", "- `warm_up` works."), Link::first().next());
        let repo = Sandbox::new().with(&first);
        repo.write("cache.py", "def warm_up(slots):\n    return fill(slots)\n");
        repo.commit("Start");
        repo.write("cache.py", "def warm_up_once(slots):\n    return fill(slots)\n");
        let repo = repo.with(&child);
        repo.fix();
        assert!(repo.read(&child.path).contains("- `warm_up` — renamed to `warm_up_once` (was in"));
    }

    #[test]
    fn the_fix_appends_to_an_existing_section() {
        let child = Link::first()
            .next()
            .replace("## Since", "## Stale References\n\n- warm_up is history\n\n---\n\n## Since");
        let repo = repo_with_removals(&child);
        repo.fix();
        assert!(
            repo.read(&child.path).contains("- warm_up is history\n- `fill_slots` — not found")
        );
    }

    #[test]
    fn a_line_that_reports_the_removal_is_enough() {
        let child = Link::first()
            .next()
            .with_line("Since Last Handoff", "- Removed `warm_up` and `fill_slots`.");
        assert_eq!(
            repo_with_removals(&child).finding_summaries("unlisted-stale-reference"),
            [""; 0]
        );
    }
}

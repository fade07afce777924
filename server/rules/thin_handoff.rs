//! Reports a handoff that has fewer lines than its format asks for.

use itertools::Itertools;

use super::{Rule, RuleContext, RuleInput, insert};
use crate::{
    edit::Splice,
    evidence,
    model::{
        ChainLink, Finding, Handoff, HandoffKind, Level, Role, Safety, Section, SectionSpec, Tier,
    },
    parse::{none, verification},
    text::{
        markup::code_span,
        path::RepoPath,
        phrase::{join_list, join_truncated, pluralize},
        word::contains_word,
    },
    workspace::Entry,
};

pub static RULE: Rule = Rule {
    name: "thin-handoff",
    level: Level::Warning,
    input: RuleInput::Workspace,
    summary: "The handoff says less than its format asks for.",
    explanation: "\
The next worker has to rediscover whatever a short handoff leaves out. The finding names what is missing: a
file that the session changed and the handoff never mentions, a failed attempt, or a command that verifies the
work. It also lists the shortest of the sections that should hold details.

Lines are counted as if the text were wrapped at 80 columns, with one blank line between blocks, so wrapping
changes nothing. Comments, repeated text and lines without words are not counted, and a line of under 20
characters counts in proportion. The parts of a split handoff are added together.

A longer session needs a longer handoff. The expected size is the tier. A handoff can declare its own in its
header, as `**Tier:** light`. For the others, set `tier` in `handoff.toml`. `--tier` overrides both.

| Tier | Minimum lines | Maximum lines per file |
|---|---|---|
| `minimal` | 40 | 400 |
| `light` | 80 | 400 |
| `standard` (default) | 150 | 400 |
| `extended` | 250 | 800 |
| `tier2` | 300 | 800 |
| `tier3` | 500 | 800 |

**Fix:** the editor offers the `minimal` tier if the session changed up to 3 files of code, and `light` up to 10.",
    check: |context| check(context).into_iter().collect(),
};

/// The roles of the sections that should be long. Goals, risks and questions may well be short.
const DETAILED_ROLES: [Role; 7] = [
    Role::State,
    Role::History,
    Role::FailedAttempts,
    Role::Decisions,
    Role::Evidence,
    Role::Files,
    Role::Preferences,
];

fn check(context: &RuleContext) -> Option<Finding> {
    let handoff = context.handoff;
    let (tier, limits) = (handoff.tier(), &handoff.template.length_limits);
    let minimum = limits.get(&tier)?.minimum;
    let lines = handoff.said_lines();
    if lines >= minimum || handoff.kind != HandoffKind::Regular || handoff.is_draft() {
        return None;
    }
    let has_tiers = limits.values().any(|other| other.minimum != minimum);
    let source = if has_tiers { &format!("the {} tier", tier.name()) } else { "the format" };
    let length = pluralize(lines, "line");
    let mut problem =
        format!("This handoff has {length} of content, but {source} asks for {minimum} lines");
    let files = evidence::find_session_files(handoff).ok();
    let gaps = find_gaps(handoff, files.clone().unwrap_or_default());
    if !gaps.is_empty() {
        problem += &format!(". It {}", join_list(gaps, "and"));
    }
    let mut finding = RULE.finding(&handoff.title_location(), handoff.path().file_name());
    let mut shortest = Vec::new();
    for (lines, spec, section) in measure_sections(&handoff).sorted_by_key(|row| row.0).take(3) {
        let length = pluralize(lines, "line");
        shortest.push(format!("\"{}\" ({length})", spec.title));
        finding =
            finding.with_related(section.heading.clone(), format!("{}: {length}", spec.title));
    }
    let mut advice = if shortest.is_empty() {
        "Add what the next worker needs".to_owned()
    } else {
        format!("Add detail to the shortest sections: {}", join_list(shortest, "and"))
    };
    if has_tiers {
        advice += ". A tier is the expected size of a handoff; set it with a `Tier` field in the header, or with `tier` in handoff.toml";
        if let Some(count) = files.map(|files| files.len())
            && let Some(smaller) = Tier::for_small_work(count).filter(|it| *it < tier)
            && let Some(limit) = limits.get(&smaller)
        {
            let (name, files) = (smaller.name(), pluralize(count, "changed file"));
            advice += &format!(
                ". Git shows {files} of code for this session, which suits `{name}` ({} lines)",
                limit.minimum
            );
            let title = format!("Use the {name} tier for this handoff");
            finding = finding.with_fix(title, Safety::Suggested, declare_tier(handoff, smaller));
        }
    }
    Some(finding.with_message(problem, advice))
}

/// Returns the edit that writes `tier` into the header.
fn declare_tier(handoff: Entry, tier: Tier) -> Splice {
    let after = ["status", ChainLink::FIELD, "parent", "prior chain"];
    match handoff.field(Tier::FIELD).filter(|_| handoff.declared_tier().is_some()) {
        Some(field) => Splice::replace(field.value.location.span.clone(), tier.name()),
        None => insert::add_field(&handoff, Tier::FIELD, tier.name(), &after),
    }
}

/// Returns a clause for each thing that the next worker will miss. The session changed `files`.
fn find_gaps(handoff: Entry, mut files: Vec<RepoPath>) -> Vec<String> {
    let is_mentioned = |path: &RepoPath| {
        let folders = path.ancestors().map(|folder| format!("{folder}/`")).collect_vec();
        let mut texts = handoff.documents.iter().map(|document| &document.text);
        texts.any(|text| {
            contains_word(text, path.file_name()) || folders.iter().any(|it| text.contains(it))
        })
    };
    files.retain(|path| !is_mentioned(path));
    let names = join_truncated(files.iter().map(|path| code_span(path.as_str())), 3);
    let has_attempt = [Role::FailedAttempts, Role::Rejected].into_iter().any(|role| {
        handoff
            .items_with_role(role)
            .any(|it| it.text.contains(char::is_alphabetic) && !none::starts_with_none(&it.text))
    });
    let gaps = [
        (!files.is_empty(), format!("never mentions the change to {names}")),
        (!has_attempt, "names no failed attempt".to_owned()),
        (!verification::has_command(&handoff), "gives no command to verify the work".to_owned()),
    ];
    gaps.into_iter().filter(|(applies, _)| *applies).map(|(_, gap)| gap).collect()
}

/// For each required section with a role in `DETAILED_ROLES`, returns its number of
/// lines, its template entry and its first occurrence in the handoff.
fn measure_sections(handoff: &Handoff) -> impl Iterator<Item = (usize, &SectionSpec, &Section)> {
    let count_lines = |section| handoff.said_lines_in(section);
    let specs = handoff.template.sections.iter().enumerate();
    specs
        .filter(|(_, spec)| DETAILED_ROLES.contains(&spec.role) && handoff.requires(spec))
        .filter_map(move |(index, spec)| {
            let first = handoff.sections_for(index).next()?;
            Some((handoff.sections_for(index).map(count_lines).sum(), spec, first))
        })
}

#[cfg(test)]
mod tests {
    use crate::testing::{Link, Sandbox};

    /// Returns the number of lines that the finding gives, if there is one.
    fn counted(link: &Link) -> Option<usize> {
        let findings = Sandbox::new().with(link).check().findings;
        let finding = findings.iter().find(|it| it.rule == "thin-handoff")?;
        finding.problem.split(' ').nth(3)?.parse().ok()
    }

    #[test]
    fn is_reported_only_below_the_minimum() {
        let missing = 150 - counted(&Link::first().of_length(100)).unwrap();
        assert_eq!(counted(&Link::first().of_length(100 + missing)), None);
        assert_eq!(counted(&Link::first().of_length(99 + missing)), Some(149));
    }

    #[test]
    fn padding_does_not_count() {
        let link = Link::first().of_length(100);
        let repeated = "- Shard 1 passes `make check`.\n";
        for padding in ["\n<!-- x -->\n\n", "- .\n", "\n\n", "\n---\n", "- x\n", repeated] {
            let padded = link.clone().with_line("Where We Are", &padding.repeat(83));
            assert_eq!(counted(&padded), counted(&link), "{padding}");
        }
    }

    #[test]
    fn wrapping_changes_nothing() {
        let words = (0..200).map(|n| format!("word{n}")).collect::<Vec<_>>();
        let wrapped = |count| {
            let lines = words.chunks(count).map(|line| line.join(" ")).collect::<Vec<_>>();
            counted(&Link::first().of_length(100).with_body("The Goal", &lines.join("\n")))
        };
        assert!(wrapped(200) > counted(&Link::first().of_length(100)));
        assert_eq!([wrapped(1), wrapped(9)], [wrapped(200); 2]);
    }

    #[test]
    fn the_finding_names_what_the_handoff_lacks() {
        let repo = Sandbox::new();
        repo.write("src/evict.rs", "fn a() {}");
        repo.commit("Start");
        repo.write("src/evict.rs", "fn b() {}");
        let link = Link::first().of_length(80).with_body("Where We Are", "- It works.");
        let problem = repo
            .with(&link.with_body("What We Tried", "None"))
            .single_finding("thin-handoff")
            .problem;
        for gap in ["the change to `src/evict.rs`", "no failed attempt", "no command to verify"] {
            assert!(problem.contains(gap), "{problem}");
        }
    }

    #[test]
    fn small_work_is_offered_a_smaller_tier() {
        let link = Link::first().of_length(70);
        let repo = Sandbox::new().with(&link);
        let finding = repo.single_finding("thin-handoff");
        assert!(finding.advice.contains("handoff.toml") && finding.safe_fix().is_none());
        repo.write(&link.path, crate::edit::apply(&link.text, &finding.fixes[0].edits[0].1));
        assert!(repo.read(&link.path).contains("**Tier:** minimal\n"));
        assert!(repo.check().findings.is_empty());

        let repo = Sandbox::new();
        repo.commit("Start");
        (0..11).for_each(|number| repo.write(&format!("m{number}.py"), "pass\n"));
        assert!(repo.with(&link).single_finding("thin-handoff").fixes.is_empty());
    }

    #[test]
    fn a_field_about_another_kind_of_tier_changes_nothing() {
        let link = Link::first().with_field("Status", "IN PROGRESS\n**Tier:** 3");
        assert_eq!(counted(&link), None);
    }

    #[test]
    fn the_tier_setting_changes_the_minimum() {
        let repo = Sandbox::new().with(&Link::first().of_length(100));
        repo.write("handoff.toml", "tier = 'light'");
        assert_eq!(repo.finding_summaries("thin-handoff"), [""; 0]);
        repo.write("handoff.toml", "tier = 3");
        assert!(repo.single_finding("thin-handoff").problem.contains("asks for 500 lines"));
    }
}

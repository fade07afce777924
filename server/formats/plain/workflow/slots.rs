//! Divides a plain handoff into the parts that the next one keeps or writes anew.

use itertools::Itertools;

use crate::{
    model::{Document, Handoff, Requirement, Role, Section, SectionSpec, Template},
    parse::{links::PARENT_FIELDS, roles, roles::title_key, vocabulary::Topic},
    text::{Span, regex},
};

/// A title with its own text. Unlike a section, it ends where a subsection with another role starts.
pub struct Slot<'a> {
    pub section: &'a Section,
    pub role: Role,
    /// The text after the title.
    pub body: Span,
}

impl Slot<'_> {
    /// Returns whether the slot holds header fields, and no prose.
    pub fn is_header(&self, document: &Document) -> bool {
        let key = title_key(&self.section.title);
        let is_yaml_field = document.path.is_yaml()
            && self.role == Role::Other
            && !document.slice(&self.body).trim_end().contains('\n');
        is_yaml_field || ["metadata", "handoff chain", "header"].iter().any(|it| key.ends_with(it))
    }

    /// Returns whether the title says that the text is about one session.
    pub fn is_about_one_session(&self) -> bool {
        let pattern =
            regex!(r"\b(?:(?:this|last) session|today|recent|changed|modified|session summary)\b");
        pattern.is_match(&title_key(&self.section.title))
    }
}

/// Returns the slots that start in `scope` and in none of the `skipped` spans, in order.
pub fn find<'a>(handoff: &'a Handoff, scope: &Span, skipped: &[Span]) -> Vec<Slot<'a>> {
    let document = handoff.main_document();
    let is_inside = |it: &&Section| {
        let start = it.heading.span.start;
        scope.contains(&start) && !skipped.iter().any(|span| span.contains(&start))
    };
    let headings = handoff.sections.iter().filter(is_inside).collect_vec();
    let top = headings.iter().map(|it| it.level).min();
    // In a log's entry, a section may have inherited the role of the log as a whole.
    let role_of = |section: &Section| match roles::guess(&section.title) {
        own if scope.start > 0 && Some(section.level) == top => own,
        _ => section.role,
    };
    let mut starts: Vec<(&Section, Role)> = Vec::new();
    for section in headings {
        let role = role_of(section);
        let is_part_of = |(outer, outer_role): &(&Section, Role)| {
            section.level > outer.level
                && [*outer_role, outer.role].contains(&role)
                && !is_commit_list(section)
        };
        if !starts.last().is_some_and(is_part_of) {
            starts.push((section, role));
        }
    }
    let first_heading =
        starts.iter().find(|(_, role)| *role != Role::Other).map(|(it, _)| it.heading.span.start);
    let is_own_part = |label: &&Section| {
        let start = label.heading.span.start;
        let around =
            starts.iter().rfind(|(it, _)| it.heading.span.start < start).map(|(_, role)| *role);
        document.line_prefix(start).trim_start_matches('\u{feff}').is_empty()
            && !document.slice(&label.heading.span).starts_with([' ', '\t'])
            && label.role != Role::Other
            && !PARENT_FIELDS.contains(&title_key(&label.title).as_str())
            && starts.iter().all(|(_, role)| *role != label.role)
            && match around {
                Some(role) => matches!(role, Role::Other | Role::State | Role::History),
                // Above the sections, a label such as "Status:" is a header field.
                None => first_heading.is_none() || label.role != Role::State,
            }
    };
    let labels =
        handoff.labelled_sections().iter().filter(is_inside).filter(is_own_part).collect_vec();
    starts.extend(labels.into_iter().map(|label| (label, label.role)));
    starts.sort_by_key(|(section, _)| section.heading.span.start);
    let limits =
        starts.iter().map(|(it, _)| it.heading.span.start).chain(skipped.iter().map(|it| it.start));
    let limits = limits.chain([scope.end]).sorted().collect_vec();
    let slot = |(section, role): (&'a Section, Role)| {
        let Span { start, end } = section.body.span;
        let limit =
            limits.iter().find(|limit| **limit >= start).map_or(end, |limit| end.min(*limit));
        Slot { section, role, body: start..limit }
    };
    starts.into_iter().map(slot).collect()
}

/// Returns whether the section lists the latest commits, which git can do anew.
pub fn is_commit_list(section: &Section) -> bool {
    title_key(&section.title).starts_with("recent commits")
}

/// For each role: the title and the question for a handoff that lacks it, and its keys in `--from`.
#[rustfmt::skip]
const STANDARD: [(Role, Topic, &str, &str, &[&str]); 14] = [
    (Role::Goal, Topic::Goal, "Goal", "What is this work for?", &["goal", "objective"]),
    (Role::State, Topic::State, "Current State", "What works now, and what does not?", &["state", "current state", "where we are", "status"]),
    (Role::History, Topic::History, "What Was Done", "What was done in this session?", &["done", "what was done", "since last handoff"]),
    (Role::FailedAttempts, Topic::FailedAttempts, "What Was Tried", "What did not work, and why?", &["tried", "what we tried", "failed attempts"]),
    (Role::Decisions, Topic::Decisions, "Decisions", "What was decided, and what was turned down?", &["decisions", "key decisions", "decisions made"]),
    (Role::Constraints, Topic::Constraints, "Constraints", "Which rules must the work keep?", &["constraints"]),
    (Role::Preferences, Topic::Preferences, "User Feedback", "What did the user ask for or correct?", &["user feedback", "preferences"]),
    (Role::Context, Topic::Context, "Things to Know", "What does the code not say?", &["context", "notes", "gotchas", "learnings"]),
    (Role::Evidence, Topic::Summary, "Evidence", "What was measured?", &["evidence"]),
    (Role::Files, Topic::Files, "Files Changed", "Which files matter, and why?", &["files", "files changed"]),
    (Role::NextSteps, Topic::NextSteps, "Next Steps", "The next steps, in order.", &["next steps", "steps", "where we're going"]),
    (Role::Blockers, Topic::Blockers, "Risks", "What could stop the work?", &["risks", "blockers"]),
    (Role::Questions, Topic::Questions, "Open Questions", "What is still unknown?", &["questions", "open questions"]),
    (Role::Verification, Topic::Verification, "How to Verify", "Which command tests the work?", &["verify", "how to verify", "verification"]),
];

/// Returns a template with a section for each slot, in order, and then one for each role that no
/// slot has. The titles of those are in the handoff's language.
pub fn to_template<'a>(handoff: &Handoff, slots: impl Iterator<Item = &'a Slot<'a>>) -> Template {
    let spec = |title: &str, role| SectionSpec::new(title, role, Requirement::Optional);
    let mut sections = slots.map(|slot| spec(&slot.section.title, slot.role)).collect_vec();
    for (role, topic, english, prompt, keys) in STANDARD {
        if sections.iter().all(|it| it.role != role) {
            sections.push(spec(handoff.title_for(topic).unwrap_or(english), role));
        }
        let mut own = sections.iter_mut().filter(|it| it.role == role).collect_vec();
        own.iter_mut().for_each(|it| prompt.clone_into(&mut it.prompt));
        // "Next steps" takes the new steps rather than "Backlog".
        let main = own
            .into_iter()
            .find_or_first(|it| roles::find_topic(&it.title).is_some_and(|it| it.topic == topic));
        main.into_iter()
            .for_each(|it| it.aliases = keys.iter().map(|&key| key.to_owned()).collect());
    }
    for section in sections.iter_mut().filter(|it| it.prompt.is_empty()) {
        "Fill this in, or leave it empty.".clone_into(&mut section.prompt);
    }
    Template { sections, ..Template::default() }
}

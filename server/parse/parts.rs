//! Selects the sections of a handoff that still apply, whether a heading or a label starts them.

use itertools::{Itertools, chain};

use super::{labels, roles, vocabulary, vocabulary::Topic};
use crate::model::{Handoff, Location, Role, Section, SectionContent};

/// A handoff of this length has content, even if none of its sections is recognized.
const MIN_PROSE_LINES: usize = 12;

impl Handoff {
    /// Returns the sections that start with a label. A template's handoffs use headings only.
    pub fn labelled_sections(&self) -> &[Section] {
        self.labelled_sections.get_or_init(|| {
            let has_labels = self.template.sections.is_empty() && self.json().is_none();
            let documents = self.documents.iter().filter(|_| has_labels);
            documents.flat_map(|document| labels::parse(document)).collect()
        })
    }

    /// Returns the sections that start with a heading, and then those that start with a label.
    pub fn all_sections(&self) -> impl Iterator<Item = &Section> {
        chain(&self.sections, self.labelled_sections())
    }

    /// Returns the title for a new section on `topic`, in the language of the existing titles.
    pub fn title_for(&self, topic: Topic) -> Option<&'static str> {
        vocabulary::title_for(topic, self.all_sections().map(|it| roles::title_key(&it.title)))
    }

    /// Returns whether `location` is in an entry of a log that a later entry has replaced.
    pub fn is_in_old_entry(&self, location: &Location) -> bool {
        self.old_entries.iter().any(|entry| entry.contains(location))
    }

    /// Returns the written sections that are wanted, in the order of the text, except those that
    /// are nested in another wanted section.
    pub fn find_sections(&self, is_wanted: impl Fn(&Section) -> bool) -> Vec<&Section> {
        let all = self.all_sections();
        let wanted = all.filter(|it| it.content == SectionContent::Written && is_wanted(it));
        let file = |it: &Section| self.documents.iter().position(|doc| doc.path == it.body.path);
        let sorted = wanted.sorted_by_key(|section| (file(section), section.heading.span.start));
        sorted.dedup_by(|outer, next| outer.body.contains(&next.heading)).collect()
    }

    /// Returns the sections with this role that still apply. Rules, decisions and lessons outlast the log
    /// entry that states them, but a goal, a state or a plan does not.
    pub fn current_sections(&self, role: Role) -> Vec<&Section> {
        let is_lasting = matches!(
            role,
            Role::Constraints | Role::Preferences | Role::FailedAttempts | Role::Decisions
        );
        self.find_sections(|section| {
            section.role == role
                && (is_lasting || !self.is_in_old_entry(&section.heading))
                && !self.is_detail_of_another_section(section)
        })
    }

    /// Returns whether the handoff has no goal, state or steps, as in a stub that a tool wrote.
    pub fn is_blank(&self) -> bool {
        let says_something = |it: &Section| !matches!(it.role, Role::Other | Role::Computed);
        self.find_sections(says_something).is_empty()
            && self.steps().is_empty()
            && !self.is_draft()
            && self.line_count() < MIN_PROSE_LINES
    }

    /// Returns the innermost section with a heading that contains `location`.
    pub fn enclosing_section(&self, location: &Location) -> Option<&Section> {
        self.sections.iter().rfind(|section| section.body.contains(location))
    }

    /// Returns whether a label describes one item of a section, as "Status: late" under a step does.
    fn is_detail_of_another_section(&self, section: &Section) -> bool {
        let lists_items = |outer: &Section| {
            let has_own_content =
                matches!(outer.role, Role::Other | Role::State | Role::QuickStart);
            !has_own_content && (outer.role != Role::History || !section.role.is_past())
        };
        section.level == labels::LABEL_LEVEL
            && self.enclosing_section(&section.heading).is_some_and(lists_items)
    }
}

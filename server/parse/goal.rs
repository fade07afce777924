//! Finds what the work is for, in a handoff that has no section for its goal.

use itertools::{Itertools, chain};

use super::{
    labels,
    roles::{self, title_key},
    vocabulary::Topic,
};
use crate::{
    model::{Handoff, Item, Location, Role, Section},
    text::{phrase::truncate, regex, word::is_unspaced},
};

const MAX_PARAGRAPH_CHARS: usize = 400;

/// A shorter paragraph is a remark or a lead-in, and does not describe the work.
const MIN_PARAGRAPH_BYTES: usize = 30;

impl Handoff {
    /// Returns what the format or the title says that the work is about. A template's title is left
    /// out, because its handoffs state their goal.
    pub fn subject(&self) -> Option<String> {
        let title = self
            .title
            .as_ref()
            .map(|title| &title.value)
            .filter(|it| self.template.sections.is_empty() && names_subject(it));
        self.goal.as_ref().or(title).cloned()
    }

    /// Returns the handoff's own description of the work: the title of its next steps if that names
    /// them, and the start of its summary and its state. Nothing is reworded.
    pub fn describe_work(&self) -> Vec<String> {
        let is_current = |section: &Section| !self.is_in_old_entry(&section.heading);
        let is_summary = |it: &Section| {
            is_current(it)
                && roles::find_topic(&it.title).is_some_and(|it| it.topic == Topic::Summary)
        };
        let summaries = self.find_sections(is_summary);
        let states = self.current_sections(Role::State);
        let first_in = |sections: &[&Section]| {
            let mut prose = self.items().iter().filter(|it| self.is_prose(it));
            prose.find(|item| sections.iter().any(|it| it.body.contains(&item.location)))
        };
        let is_about_work = |item: &Item| {
            let role = self.enclosing_section(&item.location).map(|section| section.role);
            !super::noted::is_note(&item.text)
                && !regex!(r"(?i)^(?:do not|don't|never) ").is_match(&item.text)
                && !matches!(
                    role,
                    Some(
                        Role::Decisions
                            | Role::Rejected
                            | Role::Constraints
                            | Role::FailedAttempts
                            | Role::Questions
                    )
                )
        };
        let mut items = self.items().iter().filter(|it| self.is_prose(it) && is_about_work(it));
        let opening = items.find(|it| !self.is_in_old_entry(&it.location));
        // The paragraph below the title counts even beside a summary.
        let summary = first_in(&summaries);
        let is_below_title =
            |item: &&Item| self.enclosing_section(&item.location).is_none_or(|it| it.level == 1);
        let opening = opening.filter(|item| summary.is_none() || is_below_title(item));
        let paragraphs = chain!(opening, summary, first_in(&states));
        let quote = |location: &Location, text: &str| {
            truncate(&self.document(location).redact_secrets(text), MAX_PARAGRAPH_CHARS)
        };
        let paragraphs = paragraphs.map(|item| quote(&item.location, &item.text));
        let plans = self.current_sections(Role::NextSteps).into_iter().map(|it| it.title.as_str());
        let plan = plans.filter(|it| it.contains([':', '：']) && names_subject(it)).take(1);
        let description = self.field("description").map(|it| quote(&it.location, it.bare_value()));
        chain!(plan.map(str::to_owned), description, paragraphs).unique().collect()
    }

    /// Returns false for header fields, and for advice on how to use the file.
    fn is_prose(&self, item: &Item) -> bool {
        let document = self.document(&item.location);
        let is_field = self.fields.iter().any(|it| item.location.contains(&it.location))
            || document.line_prefix(item.location.span.start).trim().is_empty()
                && labels::parse_line(document, &item.location.span).is_some()
                && item.text.len() < 2 * MIN_PARAGRAPH_BYTES;
        let is_about_file = regex!(
            r"(?i)(?-u:\b)(?:this (?:file|doc[[:word:]]*|handoff|note)|read (?:this|first)|est[ea] (?:documento|archivo|arquivo)|diese[sr]? (?:dokument|datei)|ce (?:document|fichier))(?-u:\b)|이 문서|この(?:ドキュメント|ファイル|文書)|本文[档件]|этот (?:документ|файл)"
        )
        .is_match(&item.text);
        item.text.len() >= MIN_PARAGRAPH_BYTES && !is_field && !is_about_file
    }
}

/// Returns whether a title says more than "Session handoff" and a date.
fn names_subject(title: &str) -> bool {
    // A single word is the name of the project, or of the file.
    let generic = regex!(
        r"^(?:[0-9]+|session|hand|off|handoff|handover|next|steps|notes?|project|state|status|progress|log|active|context|continuity|ledger|md|document|agent|for|the)$"
    );
    title_key(title)
        .split(' ')
        .filter(|word| !word.is_empty() && !generic.is_match(word))
        .map(|word| 1 + word.matches(is_unspaced).count() / 3)
        .sum::<usize>()
        > 1
}

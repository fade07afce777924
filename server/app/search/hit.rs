//! Collects the statements that match a search, and says whether each still holds.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use jiff::civil::Date;
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::query::Query;
use crate::{
    code::SymbolRef,
    git::CommitId,
    model::{Handoff, Location, MentionIntent, Role},
    parse::noted,
    repo::{Removal, WorkTree},
    rules::staleness::describe_removal,
    text::{
        Span, date::find_date, markdown::BlockKind, markup::code_span, path::RepoPath,
        phrase::truncate, regex,
    },
};
const MAX_TEXT_CHARS: usize = 600;

/// Where a statement was found. An earlier variant is preferred if several places have it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Source {
    Live,
    Finished,
    /// A handoff or an entry of a log that a later one has replaced.
    Earlier,
    Archived,
    Worktree,
    /// A version that only git has.
    Git,
}

#[derive(Serialize)]
pub struct Hit {
    pub path: RepoPath,
    pub line: usize,
    pub section: Option<String>,
    pub text: String,
    /// The first day on which a handoff said it.
    pub date: Option<String>,
    pub source: Source,
    /// The full id of the commit that has the version, if only git has it.
    pub commit: Option<String>,
    pub worktree: Option<PathBuf>,
    /// `None` if nothing shows either.
    pub holds: Option<bool>,
    pub reason: String,
    #[serde(skip)]
    pub written_in: Option<CommitId>,
    /// The names and paths that the statement takes to exist.
    #[serde(skip)]
    pub targets: Vec<SymbolRef>,
    /// Whether the statement recounts the past, and so may name code that is gone.
    #[serde(skip)]
    pub is_past: bool,
    #[serde(skip)]
    pub is_done: bool,
}

/// One version of a handoff.
pub struct Version<'a> {
    pub handoff: &'a Handoff,
    pub source: Source,
    pub date: Option<Date>,
    pub written_in: Option<CommitId>,
    pub worktree: Option<&'a Path>,
}

impl Version<'_> {
    pub fn find_hits(&self, query: &Query, tree: &WorkTree) -> Vec<Hit> {
        let handoff = self.handoff;
        let items =
            handoff.items().iter().map(|it| (it.location.clone(), it.to_quote(), it.is_done()));
        let others = handoff.documents.iter().flat_map(|document| {
            let spans = document.outline.blocks.iter().flat_map(|block| match block.kind {
                BlockKind::CodeBlock { .. } => {
                    document.lines.spans_in(block.span.clone()).collect()
                }
                BlockKind::Heading if document.path.is_markdown() => vec![block.span.clone()],
                _ => Vec::new(),
            });
            spans.map(|span| {
                (
                    document.location(span.clone()),
                    document.slice(&span).trim_matches(['#', ' ', '\t']).to_owned(),
                    false,
                )
            })
        });
        let title = handoff.title.as_ref().map_or("", |title| &title.value);
        let hit = |(location, text, is_done): (Location, String, bool)| {
            let (document, section) =
                (handoff.document(&location), handoff.enclosing_section(&location));
            // A part of a credential, such as one line of a key, would not be recognised as one.
            let Span { start, end } = location.span;
            let mut secrets = document.secrets.iter().map(|it| &it.span);
            if secrets
                .any(|it| it.start < end && start < it.end && (it.start < start || end < it.end))
            {
                return None;
            }
            let text = document.redact_secrets(&text);
            let mentions = handoff
                .mentions()
                .iter()
                .filter(|it| location.contains(&it.location))
                .collect_vec();
            let (role, heading) = section.map_or((Role::Other, ""), |it| (it.role, &it.title));
            if role == Role::Computed
                || text.starts_with("<!--")
                || !query.matches(&text, &format!("{heading} {title}"), &mentions, tree)
            {
                return None;
            }
            let is_replaced = self.source == Source::Live && handoff.is_in_old_entry(&location);
            let existing = mentions.iter().filter(|it| {
                it.intent == MentionIntent::Existing && !it.near_removal && !it.reports_removal()
            });
            Some(Hit {
                line: document.line_and_column(location.span.start).0,
                section: section.map(|it| truncate(&it.title, 60)),
                date: self.date_of(&location, &text).map(|date| date.to_string()),
                text: truncate(&text, MAX_TEXT_CHARS),
                source: if is_replaced { Source::Earlier } else { self.source },
                commit: self
                    .written_in
                    .filter(|_| self.source == Source::Git)
                    .map(|id| id.to_string()),
                worktree: self.worktree.map(Path::to_owned),
                holds: None,
                reason: String::new(),
                written_in: self.written_in,
                targets: existing.map(|it| it.target.clone()).unique().collect(),
                is_past: role.is_past(),
                is_done: is_done && role == Role::NextSteps,
                path: location.path,
            })
        };
        items.chain(others).filter_map(hit).collect()
    }

    /// A note and an entry of a log have dates of their own.
    fn date_of(&self, location: &Location, text: &str) -> Option<Date> {
        let noted = noted::split_date(text).1;
        let around = self
            .handoff
            .sections
            .iter()
            .filter(|it| it.body.contains(location) || it.heading.contains(location));
        let of_entry = || {
            around.filter(|it| it.role != Role::NextSteps).find_map(|it| find_date(&it.title).ok())
        };
        noted.or_else(of_entry).or(self.date)
    }
}

impl Hit {
    /// Returns a key that is the same for one statement in all the handoffs that repeat it.
    pub fn key(&self) -> String {
        let bare =
            regex!(r" \((?:noted|looks) [^()]*\)").replace_all(&self.text, "").to_lowercase();
        bare.replace(|c: char| !c.is_alphanumeric(), "")
    }

    /// `removed` is `None` if the history could not be searched.
    pub fn judge(&mut self, removed: Option<&FxHashMap<SymbolRef, Removal>>) {
        let gone = self.targets.iter().find_map(|it| Some((it, removed?.get(it)?)));
        let gone = gone.map(|(it, removal)| {
            format!("{} was removed by {}", code_span(it.text()), describe_removal(removal))
        });
        let place = match self.source {
            Source::Live => "the live handoff says so",
            Source::Finished => "its work is finished",
            Source::Earlier => "a later handoff does not repeat it",
            Source::Archived => "its handoff is archived",
            Source::Worktree => "it is about the work in another worktree",
            Source::Git => "only git has this version",
        };
        (self.holds, self.reason) = match gone {
            _ if self.source == Source::Worktree => (None, place.to_owned()),
            _ if self.is_done => (Some(false), "the step is marked as done".to_owned()),
            Some(gone) => ((!self.is_past).then_some(false), gone),
            None if removed.is_none() => (None, "the history could not be read".to_owned()),
            None if self.source == Source::Live => {
                (Some(true), format!("{place}, and nothing that it names was removed"))
            }
            None if self.targets.is_empty() => (None, place.to_owned()),
            None => (None, format!("{place}, but nothing that it names was removed")),
        };
    }
}

//! Decides whether a handoff's work is over. Finished work rests: it is not briefed or checked.

use super::Entry;
use crate::{
    model::{EndStatus, HandoffKind, Step},
    parse::finish_mark,
    repo::get_or_compute,
    sources::beads::{Bead, Beads},
};

/// A completed handoff that still lists steps rests once the history is this many days past it.
const COMPLETED_GRACE_DAYS: i32 = 30;

/// Why a handoff's work counts as finished.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// Someone has marked it so. The other endings are inferred.
    Declared,
    NothingLeft,
    CompletedLongAgo,
    IssuesClosed,
}

impl Ending {
    pub fn description(self) -> &'static str {
        match self {
            Self::Declared => "The work is marked as finished",
            Self::NothingLeft => "The work is complete, and no step is left",
            Self::CompletedLongAgo => {
                "The work was completed over a month before the latest commit"
            }
            Self::IssuesClosed => "This chain's beads issues are all closed",
        }
    }
}

impl Entry<'_> {
    /// Returns why the work is over, if this handoff is its last and it is over.
    pub fn ending(self) -> Option<Ending> {
        let endings = &self.workspace.endings;
        get_or_compute(endings, self.index, || Ok(self.find_ending())).ok()?
    }

    pub fn is_finished(self) -> bool {
        self.ending().is_some()
    }

    pub fn is_declared_finished(self) -> bool {
        self.end_status == EndStatus::Declared && self.ending() == Some(Ending::Declared)
    }

    fn find_ending(self) -> Option<Ending> {
        match self.kind {
            HandoffKind::Regular if self.children().next().is_none() => {}
            // A plan or a snapshot rests with its chain.
            HandoffKind::Companion | HandoffKind::Snapshot => {
                let last = self.others_in_chain().max_by_key(|it| it.seq())?;
                return last.ending().filter(|_| last.seq() >= self.seq());
            }
            _ => return None,
        }
        match self.end_status {
            EndStatus::Declared if !self.was_reopened() => Some(Ending::Declared),
            EndStatus::Reported if self.is_draft() => None,
            EndStatus::Reported if !self.has_open_step() => Some(Ending::NothingLeft),
            EndStatus::Reported if self.is_long_past() => Some(Ending::CompletedLongAgo),
            _ => self.has_only_closed_issues().then_some(Ending::IssuesClosed),
        }
    }

    /// Returns whether someone has gone on writing in a finished file, and left the mark in it.
    fn was_reopened(self) -> bool {
        let document = self.main_document();
        let mark = finish_mark::find(document).filter(|_| self.template.sections.is_empty());
        let Some(mark) = mark.filter(|_| !self.is_archived() && self.has_open_step()) else {
            return false;
        };
        let repo = &self.workspace.repo;
        let log = repo.file_log(self.path(), &document.text).unwrap_or_default();
        let texts = log.iter().filter_map(|it| repo.history.as_ref()?.revision_text(it).ok());
        let when_marked = texts.take_while(|it| it.contains(document.slice(&mark.line))).last();
        let has_new_step = when_marked.is_some_and(|text| {
            let lines = |step: &Step| self.text(&step.item.location).lines().next();
            self.open_steps().filter_map(lines).any(|line| !text.contains(line))
        });
        // A date may be a day ahead because of time zones.
        has_new_step
            || mark.open_steps.is_some_and(|count| self.open_steps().count() > count)
            || self.written_date() > mark.date.tomorrow().ok() && self.date > Some(mark.date)
    }

    /// Measures by the latest commit, so that the result never depends on the clock.
    fn is_long_past(self) -> bool {
        let head = self.workspace.repo.history.as_ref().and_then(|it| it.commit(it.head).ok());
        let days = head.zip(self.date).map(|(head, date)| (head.commit_date - date).get_days());
        days > Some(COMPLETED_GRACE_DAYS)
    }

    /// Returns whether each of the chain's tags is a beads issue that was closed after this handoff.
    fn has_only_closed_issues(self) -> bool {
        let Some(link) = self.handoff().chain.as_ref() else { return false };
        let (workspace, root) = (self.workspace, &self.workspace.repo.root);
        let closed = workspace.closed_beads.get_or_init(|| Beads::read_closed_from_export(root));
        link.tags.iter().all(|tag| {
            let bead = closed.iter().find(|bead| bead.id == *tag);
            bead.and_then(Bead::closed_timestamp).is_some_and(|time| Some(time) > self.saved_time())
        })
    }
}

//! Works out when a handoff was written, from its own date, git and its modification time.

use jiff::{Timestamp, civil::Date, tz::TimeZone};

use super::Entry;

impl Entry<'_> {
    /// Returns the handoff's own date, unless it has none or that date was still to come when the
    /// file was saved. A day's difference is allowed, because of time zones.
    pub fn written_date(self) -> Option<Date> {
        let saved = self.saved_date();
        let latest = saved.and_then(|day| day.tomorrow().ok());
        self.date.filter(|own| latest.is_none_or(|latest| *own <= latest)).or(saved)
    }

    /// Returns a key that sorts handoffs from the oldest to the newest.
    pub fn written_order(self) -> impl Ord {
        let log = self
            .workspace
            .repo
            .file_log(self.path(), &self.main_document().text)
            .unwrap_or_default();
        let first_commit = log.last().map(|revision| revision.commit.time);
        // A checkout sets the modification time of a committed file, so that time means nothing.
        let modified = first_commit.map_or_else(|| self.modified_time(), |_| None);
        (self.written_date(), self.order_in_day, first_commit.unwrap_or(i64::MAX), modified)
    }

    /// Returns the day on which the present text was committed, or saved if it is uncommitted.
    pub(super) fn saved_date(self) -> Option<Date> {
        match self.last_rewrite().ok()?.revision {
            Some(revision) => Some(revision.commit.commit_date),
            None => Some(
                TimeZone::system()
                    .to_datetime(Timestamp::from_second(self.modified_time()?).ok()?)
                    .date(),
            ),
        }
    }

    /// Works like `saved_date`, but returns a Unix timestamp.
    pub(super) fn saved_time(self) -> Option<i64> {
        let revision = self.last_rewrite().ok().and_then(|rewrite| rewrite.revision);
        revision.map(|revision| revision.commit.time).or_else(|| self.modified_time())
    }

    /// Returns the modification time of the main file, as a Unix timestamp.
    pub fn modified_time(self) -> Option<i64> {
        self.workspace.repo.work_tree.modified_time(self.path())
    }
}

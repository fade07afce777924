//! Works out which commits belong to the session that a handoff describes.

use anyhow::Result;
use itertools::{Itertools, chain};
use jiff::civil::Date;

use super::base_commit;
use crate::{
    code::filter::FilePurpose,
    git::CommitId,
    repo::{History, Repo, UnwantedFile},
    text::path::RepoPath,
    workspace::Entry,
};
/// A session goes on past midnight until there is a break of this length between its commits.
const BREAK_SECONDS: i64 = 6 * 3600;
/// No more commits than this, from before the day, are counted as a session's or a branch's.
const MAX_EARLIER_COMMITS: usize = 50;

/// Returns the commit at which a session without an earlier handoff began. It covers the whole
/// `day`, the commits that led up to that without a break, and the commits of a short branch.
/// `end` is the Unix time at which the session ended.
pub fn guess_session_start(
    repo: &Repo,
    history: &History,
    day: Date,
    end: i64,
) -> Result<CommitId> {
    let (mut start, mut later) = (history.commit(history.head)?, end);
    let mut earlier_count = 0;
    while let Some(parent) = start.parents.first()
        && (start.commit_date >= day
            || later - start.time < BREAK_SECONDS && earlier_count < MAX_EARLIER_COMMITS)
    {
        earlier_count += usize::from(start.commit_date < day);
        (later, start) = (start.time, history.commit(*parent)?);
    }
    let is_short = |fork: &CommitId| {
        history.count_since(*fork).is_ok_and(|count| (1..=MAX_EARLIER_COMMITS).contains(&count))
    };
    Ok(repo.fork_point().filter(is_short).unwrap_or(start.id))
}

/// Returns the files of code that changed in a handoff's session, and that still exist.
pub fn find_session_files(handoff: Entry) -> Result<Vec<RepoPath>> {
    let repo = &handoff.workspace.repo;
    let Some(history) = &repo.history else { return Ok(Vec::new()) };
    let end = handoff.last_rewrite()?.revision.map(|revision| revision.commit);
    let day_start = || Some(history.commits_around(handoff.date?).ok()??.0);
    let Some(start) = handoff.valid_parent().map_or_else(day_start, base_commit) else {
        return Ok(Vec::new());
    };
    let mut files = match end {
        Some(end) if history.contains(end.id, start)? => {
            history.files_changed_between(start, end.id)?
        }
        Some(_) => Vec::new(),
        None => {
            let changed = repo.files_changed_since(history.head)?.into_iter().map(|(path, _)| path);
            let uncommitted = changed.filter(|path| repo.is_uncommitted(path));
            chain(history.files_changed_between(start, history.head)?, uncommitted)
                .unique()
                .collect()
        }
    };
    files.retain(|path| {
        FilePurpose::of(path) <= FilePurpose::Tests
            && repo.work_tree.is_file(path)
            && UnwantedFile::from_path(path).is_none()
            && handoff.workspace.entry_for(path).is_none()
    });
    Ok(files)
}

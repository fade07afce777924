//! What git says of the session that is being handed off.

use std::sync::Arc;

use anyhow::Result;
use jiff::civil::Date;

use super::file_rows::{self, FileRow};
use crate::{
    evidence,
    git::{ChangeKind, ChangedFiles, Commit, CommitId, StatusEntry},
    repo::{Clutter, ClutterClassifier, MoveDetector},
    text::{
        markup,
        path::RepoPath,
        phrase::{pluralize, truncate_lines},
    },
    workspace::{Entry, Workspace},
};

/// For a session with no known start.
const RECENT_COMMITS: usize = 10;
/// More would bury the author's own words.
const MAX_ROWS: usize = 50;

pub const UNKNOWN_STATUS: &str = "unknown, because git could not be read";

pub struct Session {
    pub head: Option<Arc<Commit>>,
    /// Git's status without the handoffs' own files, with one entry for each folder of build
    /// output. `None` if it could not be read.
    status: Option<Vec<StatusEntry>>,
    /// The uncommitted work: that status without private files, scratch files and build output.
    pub uncommitted: ChangedFiles,
    /// Those, and what was committed since the start.
    pub changed: ChangedFiles,
    /// Newest first: those since the start, or else the latest.
    pub commits: Vec<Arc<Commit>>,
    /// How many there were since the start, if that is known.
    pub commit_count: Option<usize>,
}

impl Session {
    /// The session that began when `earlier` was written.
    pub fn since_handoff(workspace: &Workspace, earlier: Option<Entry>) -> Result<Self> {
        Self::since(workspace, earlier.and_then(evidence::base_commit))
    }

    /// For a session with no known start: what changed on this day, and the latest commits.
    pub fn for_day(workspace: &Workspace, day: Date) -> Result<Self> {
        let Some(history) = &workspace.repo.history else { return Self::since(workspace, None) };
        let start = history.commits_around(day)?.map(|(before, _)| before);
        let commits = history.recent_commits(None, RECENT_COMMITS)?;
        Ok(Self { commits, commit_count: None, ..Self::since(workspace, start)? })
    }

    pub fn since(workspace: &Workspace, start: Option<CommitId>) -> Result<Self> {
        let (repo, history) = (&workspace.repo, workspace.repo.history.as_deref());
        let is_work = |path: &RepoPath| {
            workspace.entry_for(path).is_none() && !workspace.has_handoff_named(path.file_name())
                || path.file_name() == "README.md"
        };
        let status = repo.status().ok();
        let (mut shown, mut uncommitted) = (Vec::new(), ChangedFiles::new());
        let entries = status.as_deref().unwrap_or_default();
        let finder = ClutterClassifier::new(repo, entries, &MoveDetector::new(repo, entries));
        for entry in entries.iter().filter(|entry| is_work(&entry.path)) {
            let clutter = finder.classify(entry);
            let folder = clutter.as_ref().and_then(Clutter::folder);
            let path = folder.map_or(entry.path.clone(), |it| RepoPath::new(&format!("{it}/")));
            shown.push(StatusEntry { path, ..entry.clone() });
            if clutter.is_none() {
                uncommitted.entry(entry.path.clone()).or_insert(entry.change_kind());
            }
        }
        shown.dedup();
        let mut changed = history
            .zip(start)
            .map(|(history, start)| history.diff_since(start))
            .transpose()?
            .unwrap_or_default();
        for (path, now) in &uncommitted {
            // A file that the session added stays "added" until it is deleted again.
            if changed.get(path) != Some(&ChangeKind::Added) || *now == ChangeKind::Deleted {
                changed.insert(path.clone(), *now);
            }
        }
        changed.retain(|path, _| is_work(path));
        let limit = if start.is_some() { MAX_ROWS } else { RECENT_COMMITS };
        Ok(Self {
            head: history.map(|history| history.commit(history.head)).transpose()?,
            commits: history
                .map(|history| history.recent_commits(start, limit))
                .transpose()?
                .unwrap_or_default(),
            commit_count: history
                .zip(start)
                .map(|(history, start)| history.count_since(start))
                .transpose()?,
            status: status.map(|_| shown),
            uncommitted,
            changed,
        })
    }

    pub fn is_status_known(&self) -> bool {
        self.status.is_some()
    }

    /// As `git status --short` would print it, in a code block. `None` if nothing is uncommitted.
    pub fn status_block(&self) -> Option<String> {
        let Some(status) = &self.status else {
            return Some(markup::fenced_lines([UNKNOWN_STATUS.to_owned()]));
        };
        (!status.is_empty())
            .then(|| markup::fenced_lines(limit_rows(status.iter().map(ToString::to_string))))
    }

    /// The changed files, with whole folders in the place of their files where they are many.
    pub fn changed_rows(&self) -> Vec<FileRow> {
        file_rows::summarize(&self.changed)
    }

    /// As `changed_rows`, for the uncommitted files.
    pub fn uncommitted_rows(&self) -> Vec<FileRow> {
        file_rows::summarize(&self.uncommitted)
    }

    /// As `git log --oneline` would print it, in a code block.
    pub fn log_block(&self) -> Option<String> {
        let lines =
            self.commits.iter().map(|commit| format!("{} {}", commit.short_id(), commit.subject));
        (!self.commits.is_empty()).then(|| markup::fenced_lines(lines))
    }

    pub fn file_list(&self) -> Option<String> {
        let rows = self.changed_rows().into_iter();
        let lines = rows.map(|row| format!("- {} — {}", markup::code_span(&row.path), row.change));
        Some(lines.collect::<Vec<_>>().join("\n")).filter(|list| !list.is_empty())
    }

    pub fn commit_table(&self) -> Option<String> {
        let row = |commit: &Arc<Commit>| {
            format!(
                "\n| `{}` | {} | {} |",
                commit.short_id(),
                commit.author_date,
                markup::escape_cell(&markup::escape(&commit.subject))
            )
        };
        let rows: String = self.commits.iter().map(row).collect();
        let left_out =
            self.commit_count.map(|count| count - self.commits.len()).filter(|more| *more > 0);
        let more = left_out.map_or(String::new(), |more| {
            format!("\n\nBefore those, {}.", pluralize(more, "more commit"))
        });
        (!rows.is_empty())
            .then(|| format!("| Commit | Date | Subject |\n|---|---|---|{rows}{more}"))
    }
}

/// The first lines, and how many more there are.
pub fn limit_rows(lines: impl ExactSizeIterator<Item = String>) -> Vec<String> {
    truncate_lines(lines, MAX_ROWS)
}

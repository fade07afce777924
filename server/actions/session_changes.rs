//! Collects the commits and the changed files of the session that is being handed off.

use std::{cmp::Reverse, sync::Arc};

use anyhow::Result;
use itertools::Itertools;

use super::{
    ActionContext,
    file_rows::{FileRow, summarize},
    prose::join_paragraphs,
};
use crate::{
    code::filter::{FilePurpose, is_lock_file},
    evidence,
    git::{ChangeKind, ChangedFiles, Commit, CommitId, StatusEntry},
    parse::substance::COMMIT_TABLE_HEAD,
    repo::{MoveDetector, Repo, UnwantedFile, UnwantedFileClassifier},
    text::{
        markup,
        path::RepoPath,
        phrase::{pluralize, truncate_lines},
    },
    workspace::{Entry, Workspace},
};

/// The number of commits to list for a session whose start is unknown.
const RECENT_COMMITS: usize = 10;
/// Longer lists would bury the author's own text.
const MAX_ROWS: usize = 50;

pub const UNKNOWN_STATUS: &str = "unknown, because git could not be read";

#[derive(Default)]
pub struct SessionChanges {
    pub head: Option<Arc<Commit>>,
    /// Git's status without the handoffs, and with a single entry for each folder of build output.
    /// `None` if it could not be read.
    status: Option<Vec<StatusEntry>>,
    /// The uncommitted changes, without private files, scratch files and build output.
    pub uncommitted: ChangedFiles,
    /// The changes in `uncommitted`, and those that were committed since the session started.
    pub changed: ChangedFiles,
    /// The session's commits, or the latest ones if its start is unknown. The newest comes first.
    pub commits: Vec<Arc<Commit>>,
    /// The number of commits since the start, if the start is known.
    pub commit_count: Option<usize>,
    /// The commit that `changed` is relative to.
    base: Option<CommitId>,
}

impl SessionChanges {
    /// Returns the session that a new handoff describes: the one since its `parent`, or else the
    /// latest stretch of work.
    pub fn for_new_handoff(ctx: &ActionContext, parent: Option<Entry>) -> Result<Self> {
        let changes = match parent {
            Some(_) => Self::since_handoff(ctx.workspace, parent)?,
            None => Self::for_first_handoff(ctx)?,
        };
        Ok(changes.with_edits(ctx))
    }

    /// Returns the session that started when `earlier` was written.
    pub fn since_handoff(workspace: &Workspace, earlier: Option<Entry>) -> Result<Self> {
        Self::since(workspace, earlier.and_then(evidence::base_commit))
    }

    /// Returns the latest commits, and the changes of a session whose start has to be guessed.
    fn for_first_handoff(ctx: &ActionContext) -> Result<Self> {
        let workspace = ctx.workspace;
        let Some(history) = &workspace.repo.history else { return Self::since(workspace, None) };
        let start = Some(evidence::guess_session_start(
            &workspace.repo,
            history,
            ctx.now.date(),
            ctx.now.timestamp().as_second(),
        )?);
        let commits = history.recent_commits(None, RECENT_COMMITS)?;
        Ok(Self { commits, commit_count: None, ..Self::since(workspace, start)? })
    }

    /// Returns the session that started at the commit `start`, which is `None` if it is unknown.
    pub fn since(workspace: &Workspace, start: Option<CommitId>) -> Result<Self> {
        let mut session = Self::default();
        if let Some(history) = &workspace.repo.history {
            let limit = if start.is_some() { MAX_ROWS } else { RECENT_COMMITS };
            session.base = start.or(Some(history.head));
            session.head = Some(history.commit(history.head)?);
            session.commits = history.recent_commits(start, limit)?;
            if let Some(start) = start {
                session.changed = history.diff_since(start)?;
                session.commit_count = Some(history.count_since(start)?);
            }
        }
        session.changed.retain(|path, _| is_work(workspace, path));
        if let Ok(status) = workspace.repo.status() {
            session.add_status(workspace, &status);
        }
        Ok(session)
    }

    /// Adds the files that the agent's session edited. Git alone misses those that were committed
    /// before the point that is taken for the start.
    pub fn with_edits(mut self, ctx: &ActionContext) -> Self {
        let (workspace, edited) = (ctx.workspace, ctx.session().map(|it| it.changed_files()));
        let edited = edited.into_iter().flatten().filter(|path| is_listable(workspace, path));
        for path in edited.filter(|path| workspace.repo.work_tree.is_file(path)) {
            self.changed.entry(path).or_insert(ChangeKind::Modified);
        }
        self
    }

    fn add_status(&mut self, workspace: &Workspace, status: &[StatusEntry]) {
        let repo = &workspace.repo;
        let classifier =
            UnwantedFileClassifier::new(repo, status, &MoveDetector::new(repo, status));
        let mut shown = Vec::new();
        for entry in status.iter().filter(|entry| is_work(workspace, &entry.path)) {
            let unwanted = classifier.classify(entry);
            if unwanted.is_none() {
                self.uncommitted.entry(entry.path.clone()).or_insert(entry.change_kind());
            }
            let path = match unwanted.as_ref().and_then(UnwantedFile::folder) {
                Some(folder) => RepoPath::new(&format!("{folder}/")),
                None => entry.path.clone(),
            };
            shown.push(StatusEntry { path, ..entry.clone() });
        }
        shown.dedup();
        self.status = Some(shown);
        for (path, &kind) in &self.uncommitted {
            // A file that the session added stays "added" until it is deleted again.
            if self.changed.get(path) != Some(&ChangeKind::Added) || kind == ChangeKind::Deleted {
                self.changed.insert(path.clone(), kind);
            }
        }
    }

    pub fn is_status_known(&self) -> bool {
        self.status.is_some()
    }

    /// Returns a code block like the output of `git status --short`, or `None` if it is empty.
    pub fn status_block(&self) -> Option<String> {
        let lines = match &self.status {
            Some(status) => limit_rows(status.iter().map(ToString::to_string)),
            None => vec![UNKNOWN_STATUS.to_owned()],
        };
        (!lines.is_empty()).then(|| markup::fenced_lines(lines))
    }

    /// Returns the changed files. If there are many, a folder replaces the files inside it.
    pub fn changed_rows(&self) -> Vec<FileRow> {
        summarize(&self.changed)
    }

    /// Works like `changed_rows`, for the uncommitted files.
    pub fn uncommitted_rows(&self) -> Vec<FileRow> {
        summarize(&self.uncommitted)
    }

    /// Returns a code block like the output of `git log --oneline`.
    pub fn log_block(&self) -> Option<String> {
        let lines = self.commits.iter().map(|it| format!("{} {}", it.short_id(), it.subject));
        (!self.commits.is_empty()).then(|| markup::fenced_lines(lines))
    }

    /// Returns the changed files as a Markdown list.
    pub fn file_list(&self) -> Option<String> {
        let line = |row: &FileRow| format!("- {} — {}", markup::code_span(&row.path), row.change);
        (!self.changed.is_empty()).then(|| self.changed_rows().iter().map(line).join("\n"))
    }

    /// Returns the changed files with the size of each change, under a heading for each purpose.
    pub fn grouped_file_list(&self, repo: &Repo) -> Option<String> {
        let line = |row: FileRow| {
            let counts = repo.count_changed_lines(self.base, &RepoPath::new(&row.path));
            let size =
                counts.map_or(String::new(), |(added, removed)| format!(" (+{added} -{removed})"));
            format!("- {} — {}{size}", markup::code_span(&row.path), row.change)
        };
        let groups = self
            .changed_rows()
            .into_iter()
            .into_group_map_by(|row| FilePurpose::of(&RepoPath::new(&row.path)));
        join_paragraphs(groups.into_iter().sorted_by_key(|(purpose, _)| *purpose).map(
            |(purpose, rows)| {
                let title = match purpose {
                    FilePurpose::Source => "Source code",
                    FilePurpose::Tests => "Tests",
                    FilePurpose::Data => "Data & results",
                    FilePurpose::Config => "Config",
                    FilePurpose::Docs => "Docs",
                };
                Some(format!("### {title}\n\n{}", rows.into_iter().map(line).join("\n")))
            },
        ))
    }

    /// Returns the changed files that still exist, other than lock files, with the most changed first.
    pub fn most_changed_files(&self, repo: &Repo) -> Vec<RepoPath> {
        let rows = self.changed_rows().into_iter().map(|row| RepoPath::new(&row.path));
        let files = rows.filter(|path| repo.work_tree.is_file(path) && !is_lock_file(path));
        let size = |path: &RepoPath| {
            repo.count_changed_lines(self.base, path).map(|(added, removed)| added + removed)
        };
        // A long list of settings says less about the work than a short change to the code.
        files
            .sorted_by_cached_key(|path| {
                (FilePurpose::of(path) > FilePurpose::Data, Reverse(size(path)))
            })
            .collect()
    }

    /// Returns the commits as a Markdown table.
    pub fn commit_table(&self) -> Option<String> {
        let mut table = format!("{COMMIT_TABLE_HEAD}\n|---|---|---|");
        for commit in &self.commits {
            let subject = markup::escape_cell(&markup::escape(&commit.subject));
            table += &format!("\n| `{}` | {} | {subject} |", commit.short_id(), commit.author_date);
        }
        let omitted = self.commit_count.map_or(0, |count| count - self.commits.len());
        if omitted > 0 {
            table += &format!("\n\nBefore those, {}.", pluralize(omitted, "more commit"));
        }
        (!self.commits.is_empty()).then_some(table)
    }
}

/// Returns whether `path` is part of the session's work, rather than a handoff or its old path.
fn is_work(workspace: &Workspace, path: &RepoPath) -> bool {
    let is_handoff =
        workspace.entry_for(path).is_some() || workspace.has_handoff_named(path.file_name());
    !is_handoff || path.file_name() == "README.md"
}

/// Returns whether a file that an agent edited belongs in a handoff's list of files.
pub fn is_listable(workspace: &Workspace, path: &RepoPath) -> bool {
    is_work(workspace, path)
        && UnwantedFile::from_path(path).is_none()
        && !workspace.repo.work_tree.is_hidden_from_git(path)
}

/// Returns the first lines, followed by a line that counts any others.
pub fn limit_rows(lines: impl ExactSizeIterator<Item = String>) -> Vec<String> {
    truncate_lines(lines, MAX_ROWS)
}

//! Finds out what has happened to a handoff's branch and work since the handoff was written.

use anyhow::Result;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::{
    origin::HeaderCommits,
    references::BrokenReferences,
    steps::{StepEvidence, StepState, code},
};
use crate::{
    git::{Commit, CommitId},
    model::Role,
    parse::none,
    repo::{BranchHints, BranchStatus, CancelToken, History, TouchingCommit, UnwantedFile},
    text::{path::RepoPath, regex},
    workspace::Entry,
};

/// The most commits to list. Each one costs a diff, and more would tell the reader nothing new.
pub const MAX_COMMITS: usize = 10;

#[derive(Debug)]
pub struct ActivitySince {
    /// The last commit that the author saw.
    pub base: CommitId,
    /// When the handoff was last written, as a Unix timestamp.
    pub written_at: i64,
    pub branch_status: BranchStatus,
    /// The latest commits to the files that the handoff mentions.
    pub commits: Vec<TouchingCommit>,
    /// The files that the handoff mentions and that exist.
    pub mentioned_files: FxHashSet<RepoPath>,
    /// What the code shows about the open items. The briefing adds other kinds of evidence.
    pub progress: Vec<StepEvidence>,
    pub references: BrokenReferences,
    /// The files whose uncommitted changes are now neither in the work tree nor in a commit.
    pub lost_files: Vec<RepoPath>,
}

impl ActivitySince {
    /// Returns `None` if the repository has no history.
    pub fn compute(handoff: Entry, cancel: &CancelToken) -> Result<Option<Self>> {
        let repo = &handoff.workspace.repo;
        let Some(history) = repo.history.as_deref() else { return Ok(None) };
        let rewrite = handoff.last_rewrite()?;
        let written_in = rewrite.revision.as_ref().map(|revision| &*revision.commit);
        let base = if rewrite.has_earlier_version {
            written_in.map_or(history.head, |commit| commit.id)
        } else {
            first_version_base(handoff, history, written_in)?
        };
        let mentioned_files = find_mentioned_files(handoff);
        let commits = if mentioned_files.is_empty() {
            Vec::new()
        } else {
            let mut unseen = history.recent_commits(Some(base), usize::MAX)?;
            if let Some(commit) = written_in.filter(|commit| commit.id == base) {
                let cited =
                    handoff.commit.as_ref().map_or(Ok(None), |id| history.resolve_commit(id))?;
                unseen.extend(history.rebased_under(commit, cited)?);
            }
            history.select_touching(
                unseen,
                &|path| mentioned_files.contains(path),
                MAX_COMMITS,
                cancel,
            )?
        };
        let written_at = written_in
            .map(|commit| commit.time)
            .or_else(|| handoff.modified_time())
            .unwrap_or(i64::MAX);
        Ok(Some(Self {
            base,
            written_at,
            branch_status: branch_status_since(handoff, history, written_in)?,
            commits,
            mentioned_files,
            progress: code::collect_since(handoff, history, base, cancel)?,
            references: BrokenReferences::find(handoff, history, base, written_at, cancel)?,
            lost_files: find_lost_files(handoff, history, cancel)?,
        }))
    }

    /// Returns the open items that the code shows to be begun or done.
    pub fn started(&self) -> impl Iterator<Item = &StepEvidence> {
        self.progress.iter().filter(|step| step.state() != StepState::Open)
    }
}

/// Returns the branch that the handoff names, unless its branch field says that there is none.
pub fn declared_branch(handoff: Entry<'_>) -> Option<&str> {
    handoff.handoff().branch.as_deref().filter(|branch| !none::is_no_branch(branch))
}

/// Returns whether the handoff's branch is still open, was merged or was deleted.
pub fn branch_status(handoff: Entry) -> Result<BranchStatus> {
    let (Some(history), Some(_)) = (&handoff.workspace.repo.history, declared_branch(handoff))
    else {
        return Ok(BranchStatus::Open);
    };
    let revision = handoff.last_rewrite()?.revision;
    branch_status_since(handoff, history, revision.as_ref().map(|revision| &*revision.commit))
}

fn branch_status_since(
    handoff: Entry,
    history: &History,
    written_in: Option<&Commit>,
) -> Result<BranchStatus> {
    let Some(branch) = declared_branch(handoff) else { return Ok(BranchStatus::Open) };
    let cited_commit = handoff.commit.as_ref().map_or(Ok(None), |id| history.resolve_commit(id))?;
    let hints = BranchHints { cited_commit, written_in: written_in.map(|commit| commit.id) };
    handoff.workspace.repo.branch_status(branch, hints)
}

/// Returns the last commit that the author saw, for a handoff that has never been rewritten.
fn first_version_base(
    handoff: Entry,
    history: &History,
    added_in: Option<&Commit>,
) -> Result<CommitId> {
    let HeaderCommits { cited, day_end, .. } = HeaderCommits::resolve(&handoff, history)?;
    let Some(added_in) = added_in else { return Ok(cited.or(day_end).unwrap_or(history.head)) };
    // The header's date may be made up, so trust it only if the cited commit has the same date.
    let cited_day = cited.map(|id| history.commit(id)).transpose()?.map(|it| it.commit_date);
    let next_day = cited_day.and_then(|day| day.tomorrow().ok());
    let is_late =
        cited_day == handoff.date && next_day.is_some_and(|day| added_in.commit_date > day);
    Ok(if is_late { day_end.unwrap_or(added_in.id) } else { added_in.id })
}

/// Finds the files that the author mentions, other than handoffs.
fn find_mentioned_files(handoff: Entry) -> FxHashSet<RepoPath> {
    let workspace = handoff.workspace;
    let paths =
        handoff.mentions().iter().filter(|it| !it.target.is_name() && it.role != Role::Computed);
    let paths = paths.map(|mention| mention.target.text()).unique();
    let files = paths.filter_map(|path| workspace.repo.work_tree.unique_file(path));
    files.filter(|file| workspace.entry_for(file).is_none()).collect()
}

/// Finds the files that the handoff lists as uncommitted, and whose changes have disappeared.
pub fn find_lost_files(
    handoff: Entry,
    history: &History,
    cancel: &CancelToken,
) -> Result<Vec<RepoPath>> {
    let (workspace, repo) = (handoff.workspace, &handoff.workspace.repo);
    // The uncommitted changes may since have been committed to the handoff's branch, but not HEAD.
    let is_elsewhere = || declared_branch(handoff).is_some_and(|branch| history.is_behind(branch));
    if handoff.uncommitted_files.is_empty() || repo.missing_history.is_some() || is_elsewhere() {
        return Ok(Vec::new());
    }
    let header = HeaderCommits::resolve(&handoff, history)?;
    let status = repo.status_without_filters()?;
    let mut lost = Vec::new();
    for path in &handoff.uncommitted_files {
        // The author may have run `git status` in a subfolder.
        let matches = |changed: &RepoPath| changed.match_end(path.as_str()).is_some();
        let is_committed = match header.cited.or(header.day_start) {
            Some(start) => !history.commits_touching(start, &matches, 1, cancel)?.is_empty(),
            None => repo.work_tree.files_at(path.as_str()).next().is_some(),
        };
        let is_kept = is_committed || status.iter().any(|entry| matches(&entry.path));
        let is_handoff = workspace.has_handoff_named(path.file_name())
            || workspace.all_entries().any(|other| other.path().is_under(path));
        let is_unwanted = UnwantedFile::from_path(path).is_some()
            || regex!(r"(?i)\.(?:jpe?g|png|gif|pdf|zip)$").is_match(path.as_str());
        if !is_kept && !is_handoff && !is_unwanted && !repo.work_tree.is_hidden_from_git(path) {
            lost.push(path.clone());
        }
    }
    Ok(lost)
}

//! What has happened since a handoff was written, to its branch and to the work that it describes.

use anyhow::Result;
use rustc_hash::FxHashSet;

use super::{
    origin::cited_ancestor,
    progress::{self, StepEvidence, StepState},
};
use crate::{
    code::SymbolRef,
    git::CommitId,
    model::Role,
    parse::none,
    repo::{BranchHints, BranchStatus, CancelToken, Clutter, History, Revision, TouchingCommit},
    text::{path::RepoPath, regex},
    workspace::Entry,
};

/// Looking further would cost a diff for each commit, and tell nobody more.
pub const MAX_COMMITS: usize = 10;

#[derive(Debug)]
pub struct ActivitySince {
    /// The state that its author last saw.
    pub base: CommitId,
    /// When it was last written, in seconds.
    pub written_at: i64,
    pub branch_status: BranchStatus,
    /// The latest commits to the files that it names.
    pub commits: Vec<TouchingCommit>,
    pub open_steps: usize,
    pub progress: Vec<StepEvidence>,
    /// Files whose uncommitted changes are neither in the work tree nor in a commit.
    pub lost_files: Vec<RepoPath>,
}

impl ActivitySince {
    /// `None` without a commit to compare with.
    pub fn compute(handoff: Entry, cancel: &CancelToken) -> Result<Option<Self>> {
        let repo = &handoff.workspace.repo;
        let Some(history) = repo.history.as_deref() else { return Ok(None) };
        let (then, revision) = find_last_write(handoff, history)?;
        let saved = || {
            let modified = handoff.path().to_path(&repo.root).metadata().ok()?.modified().ok()?;
            Some(jiff::Timestamp::try_from(modified).ok()?.as_second())
        };
        let files = mentioned_files(handoff);

        Ok(Some(Self {
            base: then,
            written_at: revision
                .as_ref()
                .map(|it| it.commit.time)
                .or_else(saved)
                .unwrap_or(i64::MAX),
            branch_status: branch_status_since(handoff, history, revision.as_ref())?,
            commits: match files.is_empty() {
                true => Vec::new(),
                false => history.commits_touching(
                    then,
                    &|path| files.contains(path),
                    MAX_COMMITS,
                    cancel,
                )?,
            },
            open_steps: handoff.open_steps().count(),
            progress: progress::collect_since(handoff, history, then, cancel)?,
            lost_files: find_lost_files(handoff, history, cancel)?,
        }))
    }

    /// Returns the items for which at least something was added.
    pub fn started(&self) -> impl Iterator<Item = &StepEvidence> {
        self.progress.iter().filter(|step| step.state() != StepState::Open)
    }

    pub fn steps_done(&self) -> usize {
        self.progress.iter().filter(|step| step.is_step && step.state() == StepState::Done).count()
    }
}

/// Its branch, unless the field only says that there is none.
pub fn declared_branch(handoff: Entry<'_>) -> Option<&str> {
    handoff.handoff().branch.as_deref().filter(|branch| !none::is_no_branch(branch))
}

/// What became of the branch that it was written on.
pub fn branch_status(handoff: Entry) -> Result<BranchStatus> {
    match handoff.workspace.repo.history.as_deref().filter(|_| declared_branch(handoff).is_some()) {
        Some(history) => {
            branch_status_since(handoff, history, find_last_write(handoff, history)?.1.as_ref())
        }
        None => Ok(BranchStatus::Open),
    }
}

fn branch_status_since(
    handoff: Entry,
    history: &History,
    written: Option<&Revision>,
) -> Result<BranchStatus> {
    let Some(branch) = declared_branch(handoff) else { return Ok(BranchStatus::Open) };
    let cited = handoff.commit.as_ref().map_or(Ok(None), |id| history.resolve_commit(id))?;
    handoff.workspace.repo.branch_status(
        branch,
        BranchHints { cited_commit: cited, written_in: written.map(|it| it.commit.id) },
    )
}

/// The state at the last real change to its text, and that change if it is committed.
fn find_last_write(handoff: Entry, history: &History) -> Result<(CommitId, Option<Revision>)> {
    let rewrite = handoff.last_rewrite()?;
    let oldest = rewrite.revision;
    if rewrite.has_earlier_version {
        return Ok((oldest.as_ref().map_or(history.head, |it| it.commit.id), oldest));
    }
    let cited = cited_ancestor(&handoff, history)?;
    let days = handoff.date.map(|day| history.commits_around(day)).transpose()?.flatten();
    let day_end = days.map(|(_, at_end)| at_end);
    let Some(first) = &oldest else {
        return Ok((cited.or(day_end).unwrap_or(history.head), None));
    };
    // A date alone may be invented, so it takes a cited commit to show that it was committed late.
    let cited_day =
        cited.map(|id| history.commit(id)).transpose()?.map(|commit| commit.commit_date);
    let is_late = cited_day == handoff.date
        && cited_day
            .and_then(|day| day.tomorrow().ok())
            .is_some_and(|day| first.commit.commit_date > day);
    Ok((day_end.filter(|_| is_late).unwrap_or(first.commit.id), oldest))
}

fn mentioned_files(handoff: Entry) -> FxHashSet<RepoPath> {
    let workspace = handoff.workspace;
    let paths = handoff.mentions.iter().filter_map(|mention| match &mention.target {
        SymbolRef::Path(path) if mention.role != Role::Computed => Some(path),
        _ => None,
    });
    let paths: FxHashSet<_> = paths.collect();
    let files = paths.into_iter().filter_map(|path| workspace.repo.work_tree.unique_file(path));
    files.filter(|file| workspace.entry_for(file).is_none()).collect()
}

fn find_lost_files(
    handoff: Entry,
    history: &History,
    cancel: &CancelToken,
) -> Result<Vec<RepoPath>> {
    let (workspace, repo) = (handoff.workspace, &handoff.workspace.repo);
    // On another branch, they may well be committed over there.
    let is_elsewhere = || declared_branch(handoff).is_some_and(|it| history.is_behind(it));
    if handoff.uncommitted_files.is_empty() || repo.missing_history.is_some() || is_elsewhere() {
        return Ok(Vec::new());
    }
    let days = handoff.date.map(|day| history.commits_around(day)).transpose()?.flatten();
    let cited = cited_ancestor(&handoff, history)?;
    let start = cited.or(days.map(|(before, _)| before));
    let (status, mut lost) = (repo.status_without_filters()?, Vec::new());
    for path in &handoff.uncommitted_files {
        // A status may have been taken in a subfolder.
        let is_it = |changed: &RepoPath| changed.match_end(path.as_str()).is_some();
        let was_kept = match start {
            Some(start) => !history.commits_touching(start, &is_it, 1, cancel)?.is_empty(),
            None => repo.work_tree.files_at(path.as_str()).next().is_some(),
        };
        let is_ours = workspace.has_handoff_named(path.file_name())
            || workspace.all_entries().any(|other| other.path().is_under(path));
        let is_clutter = Clutter::from_path(path).is_some()
            || regex!(r"(?i)\.(?:jpe?g|png|gif|pdf|zip)$").is_match(path.as_str());
        if !was_kept
            && !is_ours
            && !is_clutter
            && !status.iter().any(|entry| is_it(&entry.path))
            && !repo.work_tree.is_hidden_from_git(path)
        {
            lost.push(path.clone());
        }
    }
    Ok(lost)
}

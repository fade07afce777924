//! What has happened since a handoff was written, to its branch and to the work that it describes.

use anyhow::Result;
use rustc_hash::FxHashSet;

use super::done::{self, Done};
use crate::{
    model::{Role, Target},
    reading::points,
    repo::{Clutter, CommitId, Fate, History, Revision, Touch, Traces},
    text::{path::RepoPath, regex},
    workspace::Entry,
};

/// Looking further would cost a diff for each commit, and tell nobody more.
pub const MAX_TOUCHES: usize = 10;

#[derive(Debug)]
pub struct Course {
    /// The state that its author last saw.
    pub then: CommitId,
    /// When it was last written, in seconds.
    pub written: i64,
    pub fate: Fate,
    /// The latest commits to the files that it names.
    pub touches: Vec<Touch>,
    pub open_steps: usize,
    /// The open steps that ask for a name or a file, of which none is there yet.
    pub steps_not_begun: usize,
    pub done: Vec<Done>,
    /// Files whose uncommitted changes are neither in the work tree nor in a commit.
    pub lost: Vec<RepoPath>,
}

impl Course {
    /// `None` without a commit to compare with.
    pub fn of(handoff: Entry) -> Result<Option<Self>> {
        let repo = &handoff.workspace.repo;
        let Some(history) = repo.history.as_deref() else { return Ok(None) };
        let (then, revision) = last_written(handoff, history)?;
        let saved = || {
            let modified = handoff.path().on_disk(&repo.root).metadata().ok()?.modified().ok()?;
            Some(jiff::Timestamp::try_from(modified).ok()?.as_second())
        };
        let files = named_files(handoff);

        let (done, not_begun): (Vec<_>, Vec<_>) =
            done::since(handoff, history, then)?.into_iter().partition(|it| !it.made.is_empty());
        Ok(Some(Self {
            then,
            written: revision.as_ref().map(|it| it.commit.time).or_else(saved).unwrap_or(i64::MAX),
            fate: fate_after(handoff, history, revision.as_ref())?,
            touches: match files.is_empty() {
                true => Vec::new(),
                false => history.touching(then, &|path| files.contains(path), MAX_TOUCHES)?,
            },
            open_steps: points::open_steps(&handoff).len(),
            steps_not_begun: not_begun.iter().filter(|it| it.is_step).count(),
            done,
            lost: lost(handoff, history)?,
        }))
    }

    pub fn steps_done(&self) -> usize {
        self.done.iter().filter(|done| done.is_step && done.lacking.is_empty()).count()
    }
}

/// Its branch, unless the field only says that there is none.
pub fn branch_of(handoff: Entry<'_>) -> Option<&str> {
    let names_none = regex!(r"(?i)^(?:n/a|none|no|not|unknown|detached|head|tbd|\W*)$|^[\[<{$]");
    handoff.handoff().branch.as_deref().filter(|branch| !names_none.is_match(branch))
}

/// What became of the branch that it was written on.
pub fn fate(handoff: Entry) -> Result<Fate> {
    match handoff.workspace.repo.history.as_deref().filter(|_| branch_of(handoff).is_some()) {
        Some(history) => fate_after(handoff, history, last_written(handoff, history)?.1.as_ref()),
        None => Ok(Fate::Open),
    }
}

fn fate_after(handoff: Entry, history: &History, written: Option<&Revision>) -> Result<Fate> {
    let Some(branch) = branch_of(handoff) else { return Ok(Fate::Open) };
    let cited = handoff.commit.as_ref().and_then(|id| history.commit_called(id));
    handoff.workspace.repo.fate(branch, Traces { cited, written: written.map(|it| it.commit.id) })
}

/// The state at the last real change to its text, and that change if it is committed.
fn last_written(handoff: Entry, history: &History) -> Result<(CommitId, Option<Revision>)> {
    let rewrite = handoff.last_rewrite()?;
    let oldest = rewrite.revision;
    if rewrite.replaced_another {
        return Ok((oldest.as_ref().map_or(history.head, |it| it.commit.id), oldest));
    }
    let cited = handoff.commit.as_ref().and_then(|id| history.ancestor(id));
    let days = handoff.date.map(|day| history.states_around(day)).transpose()?.flatten();
    let day_end = days.map(|(_, at_end)| at_end);
    let Some(first) = &oldest else {
        return Ok((cited.or(day_end).unwrap_or(history.head), None));
    };
    // A date alone may be invented, so it takes a cited commit to show that it was committed late.
    let cited_day = cited.map(|id| history.commit(id)).transpose()?.map(|commit| commit.day);
    let is_late = cited_day == handoff.date
        && cited_day.and_then(|day| day.tomorrow().ok()).is_some_and(|day| first.commit.day > day);
    Ok((day_end.filter(|_| is_late).unwrap_or(first.commit.id), oldest))
}

fn named_files(handoff: Entry) -> FxHashSet<RepoPath> {
    let workspace = handoff.workspace;
    let paths = handoff.mentions.iter().filter_map(|mention| match &mention.target {
        Target::Path(path) if mention.role != Role::Computed => Some(path),
        _ => None,
    });
    let paths: FxHashSet<_> = paths.collect();
    let files = paths.into_iter().filter_map(|path| workspace.repo.work_tree.only_file(path));
    files.filter(|file| workspace.owner(file).is_none()).collect()
}

fn lost(handoff: Entry, history: &History) -> Result<Vec<RepoPath>> {
    let (workspace, repo) = (handoff.workspace, &handoff.workspace.repo);
    // On another branch, they may well be committed over there.
    let is_elsewhere = || branch_of(handoff).is_some_and(|it| history.is_behind(it));
    if handoff.uncommitted.is_empty() || repo.gap.is_some() || is_elsewhere() {
        return Ok(Vec::new());
    }
    let days = handoff.date.map(|day| history.states_around(day)).transpose()?.flatten();
    let cited = handoff.commit.as_ref().and_then(|id| history.ancestor(id));
    let start = cited.or(days.map(|(before, _)| before));
    let (status, mut lost) = (repo.status_without_filters()?, Vec::new());
    for path in &handoff.uncommitted {
        // A status may have been taken in a subfolder.
        let is_it = |changed: &RepoPath| changed.end_of(path.as_str()).is_some();
        let was_kept = match start {
            Some(start) => !history.touching(start, &is_it, 1)?.is_empty(),
            None => repo.work_tree.files_at(path.as_str()).next().is_some(),
        };
        let is_ours = workspace.has_handoff_called(path.file_name())
            || workspace.everything().any(|other| other.path().is_under(path));
        let is_clutter = Clutter::by_name(path).is_some()
            || regex!(r"(?i)\.(?:jpe?g|png|gif|pdf|zip)$").is_match(path.as_str());
        if !was_kept
            && !is_ours
            && !is_clutter
            && !status.iter().any(|entry| is_it(&entry.path))
            && !repo.work_tree.is_out_of_sight(path)
        {
            lost.push(path.clone());
        }
    }
    Ok(lost)
}

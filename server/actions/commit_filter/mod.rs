//! Decides which changes may go into a commit that an action makes.
//!
//! Ordinary work passes without a question. Anything else is left out and named in a note, unless
//! the user answers a question about it.

mod content;
mod reason;

use std::collections::BTreeMap;

use anyhow::{Result, bail};

use self::{
    content::ContentScanner,
    reason::{ExclusionReason, INCLUDE_ANSWER},
};
use super::{ActionContext, PlanError};
use crate::{
    git::{CommitFiles, CommitSource, StatusEntry},
    repo::{Clutter, ClutterClassifier, MissingHistory, MoveDetector, Repo},
    text::{path::RepoPath, phrase::join_truncated},
};

/// How many files a question or a note names for one concern.
const MAX_LISTED_FILES: usize = 30;

/// Refuses where a commit could do harm, or where we cannot know what it would hold.
pub fn require_committable(repo: &Repo) -> Result<()> {
    if let Some(MissingHistory::Unreadable(error)) = &repo.missing_history {
        bail!("git could not be read ({error}), so nothing was committed");
    }
    if let Some(operation) = repo.unfinished_operation() {
        bail!(
            "a `git {operation}` is unfinished, so nothing was committed; finish or abort it first"
        );
    }
    Ok(())
}

/// When the user is asked about a file that would otherwise be left out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum AskPolicy {
    Always,
    /// An answer that was given is used, and no new question stops the action.
    OnlyIfAnswered,
    Never,
}

pub struct CommitFilter<'a> {
    ctx: &'a ActionContext<'a>,
    status: &'a [StatusEntry],
    clutter: ClutterClassifier<'a>,
    moves: MoveDetector<'a>,
}

/// A change on its way into the commit.
struct Candidate<'a> {
    entry: &'a StatusEntry,
    source: CommitSource,
}

/// A concern about one candidate, with the words that name it to the user.
struct FlaggedFile {
    path: RepoPath,
    label: String,
    /// Whether the user may well want it committed, so that a question is worth the interruption.
    should_ask: bool,
}

type FlaggedFiles = BTreeMap<ExclusionReason, Vec<FlaggedFile>>;

impl<'a> CommitFilter<'a> {
    pub fn new(ctx: &'a ActionContext<'a>, status: &'a [StatusEntry]) -> Self {
        let workspace = ctx.workspace;
        let moves = MoveDetector::new(&workspace.repo, status);
        Self {
            ctx,
            status,
            clutter: ClutterClassifier::new(&workspace.repo, status, &moves),
            moves,
        }
    }

    /// Whether the file may be either source or build output, which only the user can tell.
    pub fn is_maybe_generated(&self, entry: &StatusEntry) -> bool {
        matches!(self.clutter.classify(entry), Some(Clutter::MaybeGenerated(_)))
    }

    /// Returns those of the `wanted` changes that pass. `is_named` says whether the author has
    /// listed that very file or folder, and not merely a folder above it.
    pub fn select_files(
        &self,
        wanted: &dyn Fn(&StatusEntry) -> bool,
        is_named: &dyn Fn(&RepoPath) -> bool,
        asking: AskPolicy,
    ) -> Result<CommitFiles, PlanError> {
        let mut candidates = BTreeMap::new();
        for entry in self.status.iter().filter(|entry| wanted(entry)) {
            // After `git rm --cached` the deletion comes first, and it is what the user meant.
            let candidate = Candidate { entry, source: commit_source(entry) };
            candidates.entry(entry.path.clone()).or_insert(candidate);
        }
        let new_files: Vec<_> =
            candidates.values().map(|it| it.entry).filter(|it| it.is_new()).collect();
        for path in self.resolve_exclusions(self.flag_by_path(&candidates, is_named), asking)? {
            candidates.remove(&path);
        }
        for path in self.resolve_exclusions(self.flag_partly_staged(&candidates), asking)? {
            match candidates.get_mut(&path) {
                Some(it) if it.source == CommitSource::Disk => it.source = CommitSource::Index,
                _ => drop(candidates.remove(&path)),
            }
        }
        for path in self.resolve_exclusions(self.flag_by_content(&candidates), asking)? {
            candidates.remove(&path);
        }
        for path in
            self.resolve_exclusions(self.flag_partial_moves(&new_files, &candidates), asking)?
        {
            candidates.remove(&path);
        }
        Ok(candidates.into_iter().map(|(path, candidate)| (path, candidate.source)).collect())
    }

    /// The deletions of moved files whose new paths were left out. Alone they would lose the files.
    fn flag_partial_moves(
        &self,
        new_files: &[&StatusEntry],
        candidates: &BTreeMap<RepoPath, Candidate>,
    ) -> FlaggedFiles {
        let is_output =
            |entry| self.clutter.classify(entry).is_some_and(|it| it.folder().is_some());
        let left_out =
            new_files.iter().filter(|it| !candidates.contains_key(&it.path) && !is_output(it));
        let origins = left_out.filter_map(|entry| self.moves.find_origin(&entry.path));
        let objections = origins.filter(|path| candidates.contains_key(*path)).map(|path| {
            FlaggedFile { path: path.clone(), label: path.to_string(), should_ask: false }
        });
        FlaggedFiles::from([(ExclusionReason::PartialMove, objections.collect())])
    }

    fn flag_by_path(
        &self,
        candidates: &BTreeMap<RepoPath, Candidate>,
        is_named: &dyn Fn(&RepoPath) -> bool,
    ) -> FlaggedFiles {
        let repositories = &self.ctx.workspace.repo.work_tree.listing.nested_repos;
        let mut objections = FlaggedFiles::new();
        for (path, Candidate { entry, .. }) in candidates {
            let clutter = self
                .clutter
                .classify(entry)
                .filter(|_| self.ctx.workspace.entry_for(path).is_none());
            let is_other_repository = entry.is_dirty_submodule && entry.index == ' '
                || entry.is_untracked() && repositories.contains(path);
            let concern = match &clutter {
                _ if is_other_repository => ExclusionReason::OtherRepository,
                Some(Clutter::Private) => ExclusionReason::Private,
                Some(Clutter::Scratch) => ExclusionReason::Scratch,
                Some(Clutter::Generated(_) | Clutter::MaybeGenerated(_)) => {
                    ExclusionReason::BuildOutput
                }
                None => continue,
            };
            let folder = clutter.as_ref().and_then(Clutter::folder);
            let is_worth_asking = matches!(clutter, Some(Clutter::MaybeGenerated(_)))
                || is_named(path)
                || folder.is_some_and(is_named);
            // A file that the author named is asked about by its own name.
            let folder = folder.filter(|_| !is_named(path));
            let label = folder.map_or_else(|| path.to_string(), |folder| format!("{folder}/"));
            objections.entry(concern).or_default().push(FlaggedFile {
                path: path.clone(),
                label,
                should_ask: is_worth_asking,
            });
        }
        objections
    }

    /// A handoff is always taken whole, since an action may have to add to it.
    fn flag_partly_staged(&self, candidates: &BTreeMap<RepoPath, Candidate>) -> FlaggedFiles {
        let entries = candidates.values().map(|candidate| candidate.entry).filter(|entry| {
            "MAT".contains(entry.index)
                && "MTD".contains(entry.disk)
                && !entry.is_dirty_submodule
                && self.ctx.workspace.entry_for(&entry.path).is_none()
        });
        let objections = entries.map(|entry| FlaggedFile {
            path: entry.path.clone(),
            label: entry.path.to_string(),
            should_ask: true,
        });
        FlaggedFiles::from([(ExclusionReason::PartlyStaged, objections.collect())])
    }

    fn flag_by_content(&self, candidates: &BTreeMap<RepoPath, Candidate>) -> FlaggedFiles {
        let mut objections = FlaggedFiles::new();
        let content = ContentScanner::new(self.ctx.workspace, &self.moves);
        for (path, Candidate { entry, source }) in candidates {
            for (concern, line) in content.scan(entry, *source) {
                let label = line.map_or_else(|| path.to_string(), |line| format!("{path}:{line}"));
                let objection = FlaggedFile { path: path.clone(), label, should_ask: true };
                objections.entry(concern).or_default().push(objection);
            }
        }
        objections
    }

    /// Asks about each concern, notes what stays out, and returns the paths of that.
    fn resolve_exclusions(
        &self,
        objections: FlaggedFiles,
        asking: AskPolicy,
    ) -> Result<Vec<RepoPath>, PlanError> {
        let mut left_out = Vec::new();
        for (concern, objections) in objections {
            let (mut asked, mut left): (Vec<_>, Vec<_>) =
                objections.into_iter().partition(|objection| objection.should_ask);
            let question = concern.question(&join_labels(&asked)).filter(|question| match asking {
                AskPolicy::Always => true,
                AskPolicy::OnlyIfAnswered => self.ctx.answers.contains_key(&question.id),
                AskPolicy::Never => false,
            });
            let question = question.filter(|_| !asked.is_empty());
            if question.map(|it| self.ctx.ask(it)).transpose()?.as_deref() != Some(INCLUDE_ANSWER) {
                left.append(&mut asked);
            }
            if !left.is_empty() {
                self.note_excluded(concern, &join_labels(&left));
            }
            left_out.extend(left.into_iter().map(|objection| objection.path));
        }
        Ok(left_out)
    }

    fn note_excluded(&self, concern: ExclusionReason, files: &str) {
        self.ctx.note(format!("the commit leaves out {}: {files}", concern.description()));
    }

    /// Names the files and folders that git could not look at. Returns whether there are any.
    pub fn note_unreadable(&self) -> bool {
        let unreadable = &self.ctx.workspace.repo.work_tree.listing.unreadable;
        if !unreadable.is_empty() {
            let paths = unreadable.iter().map(|(path, _)| path);
            self.note_excluded(
                ExclusionReason::Unreadable,
                &join_truncated(paths, MAX_LISTED_FILES),
            );
        }
        !unreadable.is_empty()
    }
}

fn commit_source(entry: &StatusEntry) -> CommitSource {
    match (entry.index, entry.disk) {
        ('D', ' ' | 'D') => CommitSource::Deleted,
        _ if entry.is_unmerged() => CommitSource::Disk,
        (_, 'D') => CommitSource::Deleted,
        (_, ' ') => CommitSource::Index,
        _ => CommitSource::Disk,
    }
}

fn join_labels(objections: &[FlaggedFile]) -> String {
    let mut labels: Vec<_> = objections.iter().map(|objection| &objection.label).collect();
    labels.dedup();
    join_truncated(labels.into_iter(), MAX_LISTED_FILES)
}

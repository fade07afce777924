//! Decides which changes may go into a commit that an action makes.
//!
//! Ordinary changes are included without a question. Anything else is left out and listed in a
//! note, unless the user is asked and chooses to include it.

mod content;
mod reason;

use std::{cell::LazyCell, collections::BTreeMap};

use anyhow::{Result, bail};
use itertools::Itertools;

use self::reason::{ExclusionReason, INCLUDE_ANSWER};
use super::{ActionContext, PlanError};
use crate::{
    git::{CommitFiles, CommitSource, StatusEntry},
    repo::{MissingHistory, MoveDetector, Repo, UnwantedFile, UnwantedFileClassifier},
    text::{path::RepoPath, phrase::join_truncated},
};

/// The number of files that one question or note lists.
const MAX_LISTED_FILES: usize = 30;

/// Fails if a commit could do harm, or if its contents cannot be determined.
pub fn require_committable(repo: &Repo) -> Result<()> {
    if let Some(MissingHistory::Unreadable(error)) = &repo.missing_history {
        bail!("git could not be read ({error}), so nothing was committed");
    }
    if let Some(name) = repo.unfinished_operation() {
        bail!("a `git {name}` is in progress, so nothing was committed; finish or abort it first");
    }
    Ok(())
}

/// When the user is asked about a file that would otherwise be left out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum AskPolicy {
    Always,
    /// Uses an answer that was already given, but never stops the action for a new question.
    OnlyIfAnswered,
    Never,
}

pub struct CommitFilter<'a> {
    ctx: &'a ActionContext<'a>,
    status: &'a [StatusEntry],
    unwanted: UnwantedFileClassifier<'a>,
    moves: MoveDetector<'a>,
}

/// A file that will be left out, unless the user includes it.
struct Exclusion<'a> {
    reason: ExclusionReason,
    path: &'a RepoPath,
    /// The path, `path:line` or folder that the user is shown.
    label: String,
    /// Whether the user is likely enough to want the file committed to be worth a question.
    should_ask: bool,
}

impl<'a> Exclusion<'a> {
    fn new(reason: ExclusionReason, path: &'a RepoPath) -> Self {
        Self { reason, path, label: path.to_string(), should_ask: true }
    }
}

impl<'a> CommitFilter<'a> {
    pub fn new(ctx: &'a ActionContext<'a>, status: &'a [StatusEntry]) -> Self {
        let moves = MoveDetector::new(&ctx.workspace.repo, status);
        let unwanted = UnwantedFileClassifier::new(&ctx.workspace.repo, status, &moves);
        Self { ctx, status, unwanted, moves }
    }

    /// Returns whether the file may be either source or build output, which only the user can tell.
    pub fn is_maybe_generated(&self, entry: &StatusEntry) -> bool {
        matches!(self.unwanted.classify(entry), Some(UnwantedFile::MaybeGenerated(_)))
    }

    /// Returns the `wanted` changes that may be committed. `is_named` says whether the handoff's
    /// author listed that exact path, rather than a folder that contains it.
    pub fn select_files(
        &self,
        wanted: &dyn Fn(&StatusEntry) -> bool,
        is_named: &dyn Fn(&RepoPath) -> bool,
        policy: AskPolicy,
    ) -> Result<CommitFiles, PlanError> {
        // After `git rm --cached` a path has two entries. The first, the deletion, is intended.
        let entries = self.status.iter().filter(|entry| wanted(entry)).unique_by(|it| &it.path);
        let entries = entries.sorted_by_key(|entry| &entry.path).collect_vec();
        let mut files: CommitFiles =
            entries.iter().map(|it| (it.path.clone(), commit_source(it))).collect();

        let by_path = entries.iter().filter_map(|entry| self.check_path(entry, is_named));
        for path in self.confirm_exclusions(by_path, policy)? {
            files.remove(path);
        }
        let remaining = entries.iter().filter(|entry| files.contains_key(&entry.path));
        let unstaged = remaining.filter_map(|entry| self.check_staging(entry));
        for path in self.confirm_exclusions(unstaged, policy)? {
            // Keep the staged part of the change.
            if files.remove(path) == Some(CommitSource::Disk) {
                files.insert(path.clone(), CommitSource::Index);
            }
        }
        for path in self.confirm_exclusions(self.check_text(&entries, &files), policy)? {
            files.remove(path);
        }
        for path in self.confirm_exclusions(self.check_moves(&entries, &files), policy)? {
            files.remove(path);
        }
        Ok(files)
    }

    /// Excludes a file for what its path shows, such as being private or build output.
    fn check_path(
        &self,
        entry: &'a StatusEntry,
        is_named: &dyn Fn(&RepoPath) -> bool,
    ) -> Option<Exclusion<'a>> {
        let (workspace, path) = (self.ctx.workspace, &entry.path);
        let unwanted =
            self.unwanted.classify(entry).filter(|_| workspace.entry_for(path).is_none());
        let is_nested = workspace.repo.work_tree.listing.nested_repos.contains(path);
        let is_other_repository =
            (entry.is_dirty_submodule && entry.index == ' ') || (entry.is_untracked() && is_nested);
        let reason = match &unwanted {
            _ if is_other_repository => ExclusionReason::OtherRepository,
            Some(UnwantedFile::Private) => ExclusionReason::Private,
            Some(UnwantedFile::Scratch) => ExclusionReason::Scratch,
            Some(UnwantedFile::Generated(_) | UnwantedFile::MaybeGenerated(_)) => {
                ExclusionReason::BuildOutput
            }
            None => return None,
        };
        // A file that the author listed is shown by its own name instead of its folder's.
        let folder = unwanted.as_ref().and_then(UnwantedFile::folder).filter(|_| !is_named(path));
        let label = folder.map_or_else(|| path.to_string(), |folder| format!("{folder}/"));
        let is_listed = is_named(path) || folder.is_some_and(is_named);
        let should_ask = is_listed || matches!(unwanted, Some(UnwantedFile::MaybeGenerated(_)));
        Some(Exclusion { reason, path, label, should_ask })
    }

    /// Excludes the unstaged changes to a partly staged file. A handoff is always committed whole,
    /// because an action may add to it.
    fn check_staging(&self, entry: &'a StatusEntry) -> Option<Exclusion<'a>> {
        let is_partly_staged = "MAT".contains(entry.index) && "MTD".contains(entry.disk);
        let is_handoff = self.ctx.workspace.entry_for(&entry.path).is_some();
        (is_partly_staged && !entry.is_dirty_submodule && !is_handoff)
            .then(|| Exclusion::new(ExclusionReason::PartlyStaged, &entry.path))
    }

    /// If a moved file's new path is left out, excludes its deletion too, to avoid losing it.
    fn check_moves(&self, entries: &[&StatusEntry], files: &CommitFiles) -> Vec<Exclusion<'_>> {
        let left_out = entries.iter().filter(|it| it.is_new() && !files.contains_key(&it.path));
        left_out
            .filter(|entry| self.unwanted.classify(entry).is_none_or(|it| it.folder().is_none()))
            .filter_map(|entry| self.moves.find_origin(&entry.path))
            .filter(|origin| files.contains_key(*origin))
            .map(|origin| Exclusion::new(ExclusionReason::PartialMove, origin))
            .collect()
    }

    /// Excludes a file for what it contains, such as a credential or a conflict marker.
    fn check_text(&self, entries: &[&'a StatusEntry], files: &CommitFiles) -> Vec<Exclusion<'a>> {
        let deleted_text = LazyCell::new(|| self.moves.deleted_text());
        let mut exclusions = Vec::new();
        for entry in entries {
            let path = &entry.path;
            let Some(&source) = files.get(path) else { continue };
            for (reason, line) in content::scan(self.ctx.workspace, entry, source, &deleted_text) {
                let label = line.map_or_else(|| path.to_string(), |line| format!("{path}:{line}"));
                exclusions.push(Exclusion { reason, path, label, should_ask: true });
            }
        }
        exclusions
    }

    /// Asks one question per exclusion reason. Returns the files that stay out, and notes them.
    fn confirm_exclusions<'p>(
        &self,
        exclusions: impl IntoIterator<Item = Exclusion<'p>>,
        policy: AskPolicy,
    ) -> Result<Vec<&'p RepoPath>, PlanError> {
        let mut by_reason: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for exclusion in exclusions {
            by_reason.entry(exclusion.reason).or_default().push(exclusion);
        }
        let mut paths = Vec::new();
        for (reason, group) in by_reason {
            let (to_ask, mut excluded): (Vec<_>, Vec<_>) =
                group.into_iter().partition(|it| it.should_ask);
            if !self.ask_to_include(&to_ask, policy)? {
                excluded.extend(to_ask);
            }
            self.note_excluded(reason, &excluded);
            paths.extend(excluded.iter().map(|exclusion| exclusion.path));
        }
        Ok(paths)
    }

    /// Returns whether the user chooses to commit these files, which share one reason, anyway.
    fn ask_to_include(&self, files: &[Exclusion], policy: AskPolicy) -> Result<bool, PlanError> {
        let question = files.first().and_then(|first| first.reason.question(&join_labels(files)));
        let Some(question) = question else { return Ok(false) };
        let may_ask = match policy {
            AskPolicy::Always => true,
            AskPolicy::OnlyIfAnswered => self.ctx.answers.contains_key(&question.id),
            AskPolicy::Never => false,
        };
        Ok(may_ask && self.ctx.ask(question)? == INCLUDE_ANSWER)
    }

    fn note_excluded(&self, reason: ExclusionReason, files: &[Exclusion]) {
        if !files.is_empty() {
            self.ctx.note(format!("the commit leaves out {reason}: {}", join_labels(files)));
        }
    }

    /// Adds a note on the files and folders that git could not read. Returns whether there are any.
    pub fn note_unreadable(&self) -> bool {
        let unreadable = &self.ctx.workspace.repo.work_tree.listing.unreadable;
        let files =
            unreadable.iter().map(|(path, _)| Exclusion::new(ExclusionReason::Unreadable, path));
        self.note_excluded(ExclusionReason::Unreadable, &files.collect_vec());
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

fn join_labels(exclusions: &[Exclusion]) -> String {
    let labels = exclusions.iter().map(|exclusion| &exclusion.label).dedup().collect_vec();
    join_truncated(labels.into_iter(), MAX_LISTED_FILES)
}

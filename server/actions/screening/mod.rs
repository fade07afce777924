//! Decides which changes may go into a commit that an action makes.
//!
//! Ordinary work passes without a question. Anything else is left out and named in a note, unless
//! the user answers a question about it.

mod concern;
mod content;

use std::collections::BTreeMap;

use anyhow::{Result, bail};

use self::{
    concern::{Concern, INCLUDE},
    content::ContentCheck,
};
use super::{Situation, Stop};
use crate::{
    repo::{Clutter, ClutterFinder, CommitFiles, CommitSource, Gap, Moves, Repo, StatusEntry},
    text::{path::RepoPath, phrase::some_of},
};

/// How many files a question or a note names for one concern.
const MAX_NAMED: usize = 30;

/// Refuses where a commit could do harm, or where we cannot know what it would hold.
pub fn require_committable(repo: &Repo) -> Result<()> {
    if let Some(Gap::Unreadable(error)) = &repo.gap {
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
pub enum Asking {
    Always,
    /// An answer that was given is used, and no new question stops the action.
    OnlyIfAnswered,
    Never,
}

pub struct Screening<'a> {
    situation: &'a Situation<'a>,
    status: &'a [StatusEntry],
    clutter: ClutterFinder<'a>,
    moves: Moves<'a>,
}

/// A change on its way into the commit.
struct Candidate<'a> {
    entry: &'a StatusEntry,
    source: CommitSource,
}

/// A concern about one candidate, with the words that name it to the user.
struct Objection {
    path: RepoPath,
    label: String,
    /// Whether the user may well want it committed, so that a question is worth the interruption.
    is_worth_asking: bool,
}

type Objections = BTreeMap<Concern, Vec<Objection>>;

impl<'a> Screening<'a> {
    pub fn new(situation: &'a Situation<'a>, status: &'a [StatusEntry]) -> Self {
        let workspace = situation.workspace;
        let moves = Moves::new(&workspace.repo, status);
        Self {
            situation,
            status,
            clutter: ClutterFinder::new(&workspace.repo, status, &moves),
            moves,
        }
    }

    /// Whether the file may be either source or build output, which only the user can tell.
    pub fn is_doubtful_output(&self, entry: &StatusEntry) -> bool {
        matches!(self.clutter.classify(entry), Some(Clutter::MaybeGenerated(_)))
    }

    /// Returns those of the `wanted` changes that pass. `is_named` says whether the author has
    /// listed that very file or folder, and not merely a folder above it.
    pub fn screen(
        &self,
        wanted: &dyn Fn(&StatusEntry) -> bool,
        is_named: &dyn Fn(&RepoPath) -> bool,
        asking: Asking,
    ) -> Result<CommitFiles, Stop> {
        let mut candidates = BTreeMap::new();
        for entry in self.status.iter().filter(|entry| wanted(entry)) {
            // After `git rm --cached` the deletion comes first, and it is what the user meant.
            let candidate = Candidate { entry, source: source_of(entry) };
            candidates.entry(entry.path.clone()).or_insert(candidate);
        }
        let new_files: Vec<_> =
            candidates.values().map(|it| it.entry).filter(|it| it.is_new()).collect();
        for path in self.settle(self.objections_by_path(&candidates, is_named), asking)? {
            candidates.remove(&path);
        }
        for path in self.settle(self.partly_staged(&candidates), asking)? {
            match candidates.get_mut(&path) {
                Some(it) if it.source == CommitSource::Disk => it.source = CommitSource::Index,
                _ => drop(candidates.remove(&path)),
            }
        }
        for path in self.settle(self.objections_by_content(&candidates), asking)? {
            candidates.remove(&path);
        }
        for path in self.settle(self.half_moves(&new_files, &candidates), asking)? {
            candidates.remove(&path);
        }
        Ok(candidates.into_iter().map(|(path, candidate)| (path, candidate.source)).collect())
    }

    /// The deletions of moved files whose new paths were left out. Alone they would lose the files.
    fn half_moves(
        &self,
        new_files: &[&StatusEntry],
        candidates: &BTreeMap<RepoPath, Candidate>,
    ) -> Objections {
        let is_output =
            |entry| self.clutter.classify(entry).is_some_and(|it| it.folder().is_some());
        let left_out =
            new_files.iter().filter(|it| !candidates.contains_key(&it.path) && !is_output(it));
        let origins = left_out.filter_map(|entry| self.moves.origin(&entry.path));
        let objections = origins.filter(|path| candidates.contains_key(*path)).map(|path| {
            Objection { path: path.clone(), label: path.to_string(), is_worth_asking: false }
        });
        Objections::from([(Concern::HalfMoved, objections.collect())])
    }

    fn objections_by_path(
        &self,
        candidates: &BTreeMap<RepoPath, Candidate>,
        is_named: &dyn Fn(&RepoPath) -> bool,
    ) -> Objections {
        let repositories = &self.situation.workspace.repo.work_tree.listing.repositories;
        let mut objections = Objections::new();
        for (path, Candidate { entry, .. }) in candidates {
            let clutter = self
                .clutter
                .classify(entry)
                .filter(|_| self.situation.workspace.owner(path).is_none());
            let is_other_repository = entry.is_dirty_submodule && entry.index == ' '
                || entry.is_untracked() && repositories.contains(path);
            let concern = match &clutter {
                _ if is_other_repository => Concern::OtherRepository,
                Some(Clutter::Private) => Concern::Private,
                Some(Clutter::Scratch) => Concern::Scratch,
                Some(Clutter::Generated(_) | Clutter::MaybeGenerated(_)) => Concern::BuildOutput,
                None => continue,
            };
            let folder = clutter.as_ref().and_then(Clutter::folder);
            let is_worth_asking = matches!(clutter, Some(Clutter::MaybeGenerated(_)))
                || is_named(path)
                || folder.is_some_and(is_named);
            // A file that the author named is asked about by its own name.
            let folder = folder.filter(|_| !is_named(path));
            let label = folder.map_or_else(|| path.to_string(), |folder| format!("{folder}/"));
            objections.entry(concern).or_default().push(Objection {
                path: path.clone(),
                label,
                is_worth_asking,
            });
        }
        objections
    }

    /// A handoff is always taken whole, since an action may have to add to it.
    fn partly_staged(&self, candidates: &BTreeMap<RepoPath, Candidate>) -> Objections {
        let entries = candidates.values().map(|candidate| candidate.entry).filter(|entry| {
            "MAT".contains(entry.index)
                && "MTD".contains(entry.disk)
                && !entry.is_dirty_submodule
                && self.situation.workspace.owner(&entry.path).is_none()
        });
        let objections = entries.map(|entry| Objection {
            path: entry.path.clone(),
            label: entry.path.to_string(),
            is_worth_asking: true,
        });
        Objections::from([(Concern::PartlyStaged, objections.collect())])
    }

    fn objections_by_content(&self, candidates: &BTreeMap<RepoPath, Candidate>) -> Objections {
        let mut objections = Objections::new();
        let content = ContentCheck::new(self.situation.workspace, &self.moves);
        for (path, Candidate { entry, source }) in candidates {
            for (concern, line) in content.concerns(entry, *source) {
                let label = line.map_or_else(|| path.to_string(), |line| format!("{path}:{line}"));
                let objection = Objection { path: path.clone(), label, is_worth_asking: true };
                objections.entry(concern).or_default().push(objection);
            }
        }
        objections
    }

    /// Asks about each concern, notes what stays out, and returns the paths of that.
    fn settle(&self, objections: Objections, asking: Asking) -> Result<Vec<RepoPath>, Stop> {
        let mut left_out = Vec::new();
        for (concern, objections) in objections {
            let (mut asked, mut left): (Vec<_>, Vec<_>) =
                objections.into_iter().partition(|objection| objection.is_worth_asking);
            let question = concern.question(&labels(&asked)).filter(|question| match asking {
                Asking::Always => true,
                Asking::OnlyIfAnswered => {
                    self.situation.arguments.answers.contains_key(&question.id)
                }
                Asking::Never => false,
            });
            let question = question.filter(|_| !asked.is_empty());
            if question.map(|it| self.situation.ask(it)).transpose()?.as_deref() != Some(INCLUDE) {
                left.append(&mut asked);
            }
            if !left.is_empty() {
                self.note_left_out(concern, &labels(&left));
            }
            left_out.extend(left.into_iter().map(|objection| objection.path));
        }
        Ok(left_out)
    }

    fn note_left_out(&self, concern: Concern, files: &str) {
        self.situation.note(format!("the commit leaves out {}: {files}", concern.description()));
    }

    /// Names the files and folders that git could not look at. Returns whether there are any.
    pub fn note_unreadable(&self) -> bool {
        let unreadable = &self.situation.workspace.repo.work_tree.listing.unreadable;
        if !unreadable.is_empty() {
            let paths = unreadable.iter().map(|(path, _)| path);
            self.note_left_out(Concern::Unreadable, &some_of(paths, MAX_NAMED));
        }
        !unreadable.is_empty()
    }
}

fn source_of(entry: &StatusEntry) -> CommitSource {
    match (entry.index, entry.disk) {
        ('D', ' ' | 'D') => CommitSource::Deleted,
        _ if entry.is_unmerged() => CommitSource::Disk,
        (_, 'D') => CommitSource::Deleted,
        (_, ' ') => CommitSource::Index,
        _ => CommitSource::Disk,
    }
}

fn labels(objections: &[Objection]) -> String {
    let mut labels: Vec<_> = objections.iter().map(|objection| &objection.label).collect();
    labels.dedup();
    some_of(labels.into_iter(), MAX_NAMED)
}

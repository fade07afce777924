//! Works out when a mention was written, and which commits its author may have been describing.

use std::sync::Arc;

use anyhow::Result;
use itertools::chain;
use jiff::civil::Date;
use rustc_hash::FxHashMap;

use super::mention_age::{MatchBy, count_versions};
use crate::{
    git::{Commit, CommitId},
    model::{Handoff, Mention},
    repo::{History, Removal, Repo, Revision},
    workspace::Entry,
};

/// Returns the commit at which a handoff as a whole was written.
pub fn base_commit(handoff: Entry) -> Option<CommitId> {
    let repo = &handoff.workspace.repo;
    Versions::load(&handoff, repo, repo.history.as_ref()?).ok()?.handoff_origin().known_commit()
}

/// When a mention or a whole handoff was written.
pub struct Origin {
    /// The commit that added the mention, or `None` if it is uncommitted.
    pub commit: Option<Arc<Commit>>,
    /// Whether the mention was added to a handoff that had already been committed.
    pub is_appended: bool,
    /// The commit that the header cites, or else the last commit on the handoff's date.
    pub declared_commit: Option<CommitId>,
    /// The date in the handoff's header.
    pub date: Option<Date>,
    /// The commits whose code the author may have been describing, the most likely first.
    pub candidates: Vec<CommitId>,
}

impl Origin {
    /// Returns the commit that added the mention, or else the one that the header refers to.
    pub fn known_commit(&self) -> Option<CommitId> {
        self.commit.as_ref().map(|commit| commit.id).or(self.declared_commit)
    }

    /// Returns the commit at which the mention was written, or HEAD if that is unknown.
    pub fn base_commit(&self) -> CommitId {
        self.known_commit().unwrap_or(self.candidates[0])
    }

    /// Returns whether the mention and the removal are in one commit, or are both uncommitted.
    pub fn has_same_commit(&self, removal: &Removal) -> bool {
        self.commit.as_ref().map(|it| it.id) == removal.commit.as_ref().map(|it| it.id)
    }

    /// Returns whether the mention was written before `removal` happened.
    pub fn precedes(&self, removal: &Removal, history: &History) -> Result<bool> {
        if let Some(commit) = &self.commit
            && history.is_removed_after(removal, commit.id)?
        {
            return Ok(true);
        }
        // A removal on the same day as the handoff may have come before the handoff.
        let head = history.commit(history.head)?;
        let day = removal.commit.as_ref().unwrap_or(&head).commit_date;
        let may_be_later = self.date.map_or(!self.has_same_commit(removal), |date| day > date);
        match self.declared_commit {
            Some(declared) if may_be_later => history.is_removed_after(removal, declared),
            _ => Ok(false),
        }
    }
}

/// The commits that a handoff's header refers to.
#[derive(Clone, Copy, Default)]
pub struct HeaderCommits {
    /// The cited commit, if it is reachable from HEAD.
    pub cited: Option<CommitId>,
    /// The last commit before the handoff's date.
    pub day_start: Option<CommitId>,
    /// The last commit on or before the handoff's date.
    pub day_end: Option<CommitId>,
}

impl HeaderCommits {
    pub fn resolve(handoff: &Handoff, history: &History) -> Result<Self> {
        let cited = handoff.commit.as_ref().map_or(Ok(None), |id| history.resolve_ancestor(id))?;
        let bounds = handoff.date.map_or(Ok(None), |day| history.commits_around(day))?;
        let (day_start, day_end) = bounds.unzip();
        Ok(Self { cited, day_start, day_end })
    }
}

/// The committed versions of one handoff.
pub struct Versions<'a> {
    pub handoff: &'a Handoff,
    history: &'a History,
    /// The versions of each of the handoff's files, newest first.
    files: Vec<Arc<[Revision]>>,
    header: HeaderCommits,
}

impl<'a> Versions<'a> {
    pub fn load(handoff: &'a Handoff, repo: &Repo, history: &'a History) -> Result<Self> {
        let mut files = Vec::new();
        for document in &handoff.documents {
            files.push(repo.file_log(&document.path, &document.text)?);
        }
        Ok(Self { handoff, history, files, header: HeaderCommits::resolve(handoff, history)? })
    }

    /// Returns the origin of the handoff as a whole.
    pub fn handoff_origin(&self) -> Origin {
        self.build_origin(self.files[0].last(), false)
    }

    /// Returns the origin of each mention, keyed by the index that is passed with it. A mention
    /// keeps its origin when its line is edited or moved.
    pub fn trace(
        &self,
        mentions: impl IntoIterator<Item = (usize, &'a Mention)>,
        by: MatchBy,
    ) -> Result<FxHashMap<usize, Origin>> {
        let mentions = Vec::from_iter(mentions);
        let mut origins = FxHashMap::default();
        for (document, versions) in self.handoff.documents.iter().zip(&self.files) {
            let own = mentions.iter().filter(|(_, it)| it.location.path == document.path);
            let (indices, own): (Vec<_>, Vec<_>) = own.copied().unzip();
            let texts = versions.iter().map(|version| self.history.revision_text(version));
            for (index, age) in indices.into_iter().zip(count_versions(document, &own, texts, by)?)
            {
                origins
                    .insert(index, self.build_origin(versions[..age].last(), age < versions.len()));
            }
        }
        Ok(origins)
    }

    /// Builds the origin of a text that first appeared in the version `first`. The header's commits
    /// stay candidates once the handoff is committed, so that committing it changes no finding.
    fn build_origin(&self, first: Option<&Revision>, is_appended: bool) -> Origin {
        let commit = first.map(|version| version.commit.clone());
        let own = commit.as_ref().map_or(self.history.head, |commit| commit.id);
        let parent = commit.as_ref().and_then(|commit| commit.parents.first().copied());
        // The header's commit and date do not apply to a line that was added in a later version.
        let header = if is_appended { HeaderCommits::default() } else { self.header };
        let candidates =
            chain!([own], parent, header.cited, header.day_end, header.day_start).collect();
        let declared_commit = header.cited.or(header.day_end);
        Origin { commit, is_appended, declared_commit, date: self.handoff.date, candidates }
    }
}

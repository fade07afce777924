//! Lists the earlier versions of one file, following moves.

use std::sync::Arc;

use anyhow::Result;

use super::{History, Repo, Revision, cache::get_or_compute, renames::line_similarity};
use crate::{
    git::{Change, ContentSource, ObjectId},
    text::path::RepoPath,
};

impl Repo {
    /// Returns the revisions of the file at `path`, newest first. Its current `text` is used to
    /// find its old path if it was moved and the move is not yet committed.
    pub fn file_log(&self, path: &RepoPath, text: &str) -> Result<Arc<[Revision]>> {
        let Some(history) = &self.history else { return Ok(Arc::default()) };
        let log = history.log(path)?;
        if !log.is_empty() {
            return Ok(log);
        }
        match history.find_move_source(&self.uncommitted_changes()?, path, text)? {
            Some((old_path, _)) => history.log(&old_path),
            None => Ok(log),
        }
    }
}

impl History {
    pub fn revision_text(&self, revision: &Revision) -> Result<String> {
        self.blob_text(revision.blob)
    }

    fn log(&self, path: &RepoPath) -> Result<Arc<[Revision]>> {
        get_or_compute(&self.cache.file_logs, path.clone(), || {
            let mut commit = self.commit(self.head)?;
            let mut file = self.git.blob_id(commit.tree, path)?.map(|blob| (path.clone(), blob));
            let mut log = Vec::new();
            while let Some((path, blob)) = file.take() {
                let mut earlier = Vec::new();
                for parent in &commit.parents {
                    let parent = self.commit(*parent)?;
                    let old_blob = self.git.blob_id(parent.tree, &path)?;
                    earlier.extend(old_blob.map(|old_blob| (parent, old_blob)));
                }
                // A merge that took the file from one parent did not change it.
                let unchanged = earlier.iter().position(|(_, old_blob)| *old_blob == blob);
                if unchanged.is_none() {
                    log.push(Revision { commit: commit.clone(), blob });
                }
                if let Some((parent, old_blob)) = earlier.into_iter().nth(unchanged.unwrap_or(0)) {
                    (commit, file) = (parent, Some((path, old_blob)));
                } else if let Some(parent) = commit.parents.first() {
                    let changes = self.changes(&commit)?;
                    file = self.find_move_source(&changes, &path, &self.blob_text(blob)?)?;
                    commit = self.commit(*parent)?;
                }
            }
            Ok(log.into())
        })
    }

    /// Returns the file deleted in `changes` that `path`, which contains `text`, was moved from.
    fn find_move_source(
        &self,
        changes: &[Change],
        path: &RepoPath,
        text: &str,
    ) -> Result<Option<(RepoPath, ObjectId)>> {
        let mut best = None;
        let deleted = changes.iter().filter(|change| change.new.is_none());
        for change in deleted.filter(|change| change.path.extension() == path.extension()) {
            let Some(ContentSource::Blob(old)) = change.old else { continue };
            let similarity = line_similarity(text, &self.blob_text(old)?);
            let same_name = change.path.file_name() == path.file_name();
            if similarity >= if same_name { 30 } else { 70 } {
                best = best.max(Some((same_name, similarity, change.path.clone(), old)));
            }
        }
        Ok(best.map(|(.., path, blob)| (path, blob)))
    }
}

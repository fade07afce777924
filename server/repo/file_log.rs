//! The earlier versions of one file, followed through moves.

use std::sync::Arc;

use anyhow::Result;
use gix::ObjectId;

use super::{History, Repo, history::get_or_compute, renames::line_similarity};
use crate::{
    git::{Change, Commit, ContentSource},
    text::path::RepoPath,
};

/// A commit that changed a file, and what it left there.
#[derive(Clone, Debug)]
pub struct Revision {
    pub commit: Arc<Commit>,
    blob: ObjectId,
}

impl Repo {
    /// The revisions of the file that now holds `text`, newest first. None for a new file.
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
        get_or_compute(&self.file_logs, path.clone(), || {
            let mut commit = self.commit(self.head)?;
            let mut file = self.git.blob_id(commit.tree, path)?.map(|blob| (path.clone(), blob));
            let mut log = Vec::new();
            while let Some((path, blob)) = file.take() {
                let mut earlier = Vec::new();
                for parent in &commit.parents {
                    let parent = self.commit(*parent)?;
                    earlier.extend(
                        self.git.blob_id(parent.tree, &path)?.map(|theirs| (parent, theirs)),
                    );
                }
                // A merge that took the file from one side did not write it.
                let unchanged = earlier.iter().position(|(_, theirs)| *theirs == blob);
                if unchanged.is_none() {
                    log.push(Revision { commit: commit.clone(), blob });
                }
                if let Some((parent, theirs)) = earlier.into_iter().nth(unchanged.unwrap_or(0)) {
                    (commit, file) = (parent, Some((path, theirs)));
                } else if let Some(parent) = commit.parents.first() {
                    file = self.find_move_source(
                        &self.changes(&commit)?,
                        &path,
                        &self.blob_text(blob)?,
                    )?;
                    commit = self.commit(*parent)?;
                }
            }
            Ok(log.into())
        })
    }

    /// The file that these changes deleted and that `text` mostly comes from.
    fn find_move_source(
        &self,
        changes: &[Change],
        path: &RepoPath,
        text: &str,
    ) -> Result<Option<(RepoPath, ObjectId)>> {
        let mut best = None;
        for change in
            changes.iter().filter(|c| c.new.is_none() && c.path.extension() == path.extension())
        {
            let Some(ContentSource::Blob(old)) = change.old else { continue };
            let share = line_similarity(text, &self.blob_text(old)?);
            let same_name = change.path.file_name() == path.file_name();
            if share >= if same_name { 30 } else { 70 } {
                best = best.max(Some((same_name, share, change.path.clone(), old)));
            }
        }
        Ok(best.map(|(.., path, blob)| (path, blob)))
    }
}

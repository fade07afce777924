//! Lists the earlier versions of one file, following moves.

use std::sync::Arc;

use anyhow::{Context, Result};
use itertools::Itertools;

use super::{
    History, Repo, Revision, cache::get_or_compute, line_similarity, results::FolderStep,
    stored::Key,
};
use crate::{
    git::{Change, CommitId, ContentSource, ObjectId, StoredId},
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
        match history.find_move_source(&self.deleted_files()?, path, text)? {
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
            let head = self.commit(self.head)?;
            let Some(blob) = self.git.blob_id(head.tree, path)? else { return Ok(Arc::default()) };
            let log = match self.recall_log(path)? {
                Some((log, true)) => return Ok(log.into()),
                Some((log, false)) => log,
                None => self.follow(path.clone(), blob)?,
            };
            let ids = log.iter().map(|it| (StoredId(it.commit.id), StoredId(it.blob)));
            self.remember(&Key::FileLog(path), &ids.collect_vec());
            Ok(log.into())
        })
    }

    /// Returns the stored log, unless the file has changed since, and whether it was stored at HEAD.
    fn recall_log(&self, path: &RepoPath) -> Result<Option<(Vec<Revision>, bool)>> {
        let Some(stored) = self.recall::<Vec<(StoredId, StoredId)>>(&Key::FileLog(path)) else {
            return Ok(None);
        };
        for commit in stored.newer {
            if self.changes(commit)?.iter().any(|change| change.path == *path) {
                return Ok(None);
            }
        }
        let load = |(commit, blob): (StoredId, StoredId)| {
            Ok(Revision { commit: self.commit(commit.0)?, blob: blob.0 })
        };
        let log = stored.value.into_iter().map(load).collect::<Result<_>>()?;
        Ok(Some((log, stored.newer.is_empty())))
    }

    /// Follows the file that is `blob` in HEAD back to the commit that added it.
    fn follow(&self, mut path: RepoPath, mut blob: ObjectId) -> Result<Vec<Revision>> {
        let (mut log, mut id) = (Vec::new(), self.head);
        loop {
            // The files of a folder share these steps, because it may have a thousand handoffs.
            let (folder, name) = (path.parent(), path.file_name());
            let steps = self.cache.folder_steps.entry(folder.clone()).or_default().clone();
            let added_in = loop {
                let step = get_or_compute(&steps, id, || self.read_folder_step(id, &folder))?;
                // A merge that took the file from one parent did not change it.
                if let Some(parent) = step.changed.iter().position(|it| !it.contains_key(name)) {
                    id = step.commit.parents[parent];
                    continue;
                }
                log.push(Revision { commit: step.commit.clone(), blob });
                let mut earlier = step.commit.parents.iter().zip(&step.changed);
                match earlier.find_map(|(parent, changed)| Some((*parent, changed[name]?))) {
                    Some(version) => (id, blob) = version,
                    None => break step.commit.clone(),
                }
            };
            let changes = self.changes(&added_in)?;
            let has_deletion = changes.iter().any(|change| change.new.is_none());
            let text = if has_deletion { self.blob_text(blob)? } else { return Ok(log) };
            let Some(source) = self.find_move_source(&changes, &path, &text)? else {
                return Ok(log);
            };
            ((path, blob), id) = (source, added_in.parents[0]);
        }
    }

    fn read_folder_step(&self, id: CommitId, folder: &RepoPath) -> Result<Arc<FolderStep>> {
        let commit = self.commit(id)?;
        let new = self.git.folder_id(commit.tree, folder)?.context("a commit lacks a folder")?;
        let compare =
            |parent: &CommitId| match self.git.folder_id(self.commit(*parent)?.tree, folder)? {
                Some(old) if old == new => Ok(Default::default()),
                old => self.git.changed_in_folder(old, new),
            };
        let changed = commit.parents.iter().map(compare).collect::<Result<_>>()?;
        Ok(Arc::new(FolderStep { commit, changed }))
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

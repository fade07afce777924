//! Reports the uncommitted changes, and reads the old and the new text of the changed files.

#[cfg(test)]
#[cfg(unix)]
mod tests;

use anyhow::Result;

use super::Repo;
use crate::{
    code::{language::is_binary, name_matcher::decode_text},
    git::{CommitSource, StatusEntry, status},
    text::{limits::MAX_CODE_BYTES, path::RepoPath},
};

/// The content of a file as it would be committed.
pub enum PendingText {
    /// Empty for a deletion, a link, a submodule or a binary file.
    Text(String),
    /// A compiled program for Linux or macOS, which cannot be recognised by its name.
    Executable,
    TooLarge,
    Unreadable,
}

impl Repo {
    /// Returns the name of the git command in progress, such as `merge`.
    pub fn unfinished_operation(&self) -> Option<&'static str> {
        self.work_tree.git.as_ref()?.unfinished_operation()
    }

    /// Returns the status without running any program. A file with a clean filter, as with Git LFS,
    /// is therefore reported as modified as soon as it has been touched.
    pub fn status_without_filters(&self) -> Result<Vec<StatusEntry>> {
        status::without_filters(self.require_git()?)
    }

    /// Returns the status from the `git` program, or without filters if that fails. Git may run the
    /// repository's filters, so only actions may call this, never a check, a briefing or a hook.
    pub fn status(&self) -> Result<Vec<StatusEntry>> {
        if !self.is_in_git {
            return Ok(Vec::new());
        }
        status::with_filters(&self.root).or_else(|error| {
            tracing::debug!("using the status without filters: {error:#}");
            self.status_without_filters()
        })
    }

    /// Returns whether a file may differ from HEAD. An ignored file never does.
    pub fn is_uncommitted(&self, path: &RepoPath) -> bool {
        let (Some(file), Some(git)) = (self.work_tree.listing.get(path), &self.work_tree.git)
        else {
            return false;
        };
        let Some(history) = &self.history else { return true };
        let Ok(Some(committed)) = history.blob_at(history.head, path) else { return true };
        if file.index_blob != Some(committed) {
            return true;
        }
        // Computing a status starts threads, so the bytes are compared first.
        let tree = &self.work_tree;
        !file.matches_index
            && tree.blob(committed).is_none_or(|old| Some(old) != tree.bytes(path))
            && status::differs_from_index(git, path).unwrap_or(true)
    }

    pub fn pending_text(&self, path: &RepoPath, source: CommitSource) -> PendingText {
        let no_text = PendingText::Text(String::new());
        let file = match self.work_tree.listing.get(path) {
            _ if source == CommitSource::Deleted => return no_text,
            Some(file) if file.is_link() => return no_text,
            Some(file) => file,
            None => return PendingText::Unreadable,
        };
        if file.stamp.size > MAX_CODE_BYTES {
            return if is_binary(path) { no_text } else { PendingText::TooLarge };
        }
        let bytes = match source {
            CommitSource::Index => file.index_blob.and_then(|id| self.work_tree.blob(id)),
            _ => self.work_tree.bytes(path),
        };
        match bytes.as_deref() {
            None => PendingText::Unreadable,
            Some([0x7f, b'E', b'L', b'F', ..] | [0xcf, 0xfa, 0xed, 0xfe, ..]) => {
                PendingText::Executable
            }
            Some(bytes) => PendingText::Text(decode_text(bytes).into_owned()),
        }
    }

    pub(super) fn committed_bytes(&self, path: &RepoPath) -> Option<Vec<u8>> {
        let history = self.history.as_ref()?;
        self.work_tree.blob(history.blob_at(history.head, path).ok()??)
    }

    /// Returns the text in HEAD, or an empty string if the file is missing there or unreadable.
    pub fn committed_text(&self, path: &RepoPath) -> String {
        decode_text(&self.committed_bytes(path).unwrap_or_default()).into_owned()
    }
}

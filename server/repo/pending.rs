//! Reads the text of a file as it would be committed, and as it is in HEAD.

use super::Repo;
use crate::{
    code::{filter::is_binary, name_matcher::decode_text},
    git::CommitSource,
    text::{limits::MAX_CODE_BYTES, path::RepoPath},
};

/// The content of a file as it would be committed.
pub enum PendingText {
    /// The file's text. It is empty for a deleted file, a link, a submodule or a binary file.
    Text(String),
    /// A compiled program for Linux or macOS, which cannot be recognised by its name.
    Executable,
    TooLarge,
    Unreadable,
}

impl Repo {
    pub fn pending_text(&self, path: &RepoPath, source: CommitSource) -> PendingText {
        let no_text = PendingText::Text(String::new());
        let file = match self.work_tree.listing.get(path) {
            _ if source == CommitSource::Deleted => return no_text,
            Some(file) if file.is_link() => return no_text,
            Some(file) => file,
            None => return PendingText::Unreadable,
        };
        if file.stamp(&self.root).size > MAX_CODE_BYTES {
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

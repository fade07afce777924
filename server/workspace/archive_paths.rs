//! Says where an archived file was before it was moved.

use crate::text::{path::RepoPath, regex};

pub const ARCHIVE_FOLDER: &str = "archive";
/// The archive for files that git ignores, where it would not ignore them in `ARCHIVE_FOLDER`.
pub const PRIVATE_ARCHIVE_FOLDER: &str = ".archive";

pub fn is_archive_folder(folder: &RepoPath) -> bool {
    [ARCHIVE_FOLDER, PRIVATE_ARCHIVE_FOLDER].contains(&folder.file_name())
}

/// Returns the path outside the archive, without the date that `archive` adds to an undated name.
pub fn original_path(archived: &RepoPath) -> Option<RepoPath> {
    let folder = Some(archived.parent()).filter(is_archive_folder)?;
    let added_date = regex!(r"\.[0-9]{4}-[0-9]{2}-[0-9]{2}(?:_[0-9]+)?(\.\w+)$");
    Some(folder.parent().child(&added_date.replace(archived.file_name(), "$1")))
}

//! Writes to disk.

use std::{fs, io::Write, path::Path};

use anyhow::{Context, Result, ensure};

use crate::text::file::TextFile;

/// Starts the name of a file that is being written.
const DRAFT: &str = ".handoff-writing-";

/// Removes what a killed process was writing there.
pub(super) fn remove_drafts(folder: &Path) {
    let files = fs::read_dir(folder).into_iter().flatten().flatten();
    for draft in files.filter(|file| file.file_name().to_string_lossy().starts_with(DRAFT)) {
        fs::remove_file(draft.path()).ok();
    }
}

/// Replaces the text of a file under `root`, wholly or not at all, and keeps its encoding and
/// permissions. Refuses if the file no longer holds `old`.
pub fn replace_text(root: &Path, path: &Path, old: &str, new: &str) -> Result<()> {
    // Renaming over a symbolic link would cut it.
    let path = path.canonicalize().context(
        "it is not on disk; if a sparse checkout leaves it out, run `git sparse-checkout add`",
    )?;
    ensure!(
        path.starts_with(root.canonicalize()?),
        "it is a link to a file outside the repository"
    );
    let file = TextFile::read(&path)?;
    ensure!(file.text == old, "it changed while it was being checked; run the command again");
    let encoding = file.encoding.context("it holds bytes that are not UTF-8; save it as UTF-8")?;
    let permissions = fs::metadata(&path)?.permissions();
    ensure!(!permissions.readonly(), "it is read-only; make it writable");

    let mut draft =
        tempfile::Builder::new().prefix(DRAFT).tempfile_in(path.parent().unwrap_or(root))?;
    draft.write_all(&encoding.encode(new))?;
    draft.as_file().set_permissions(permissions)?;
    draft.as_file().sync_all()?;
    draft.persist(&path)?;
    Ok(())
}

/// Creates a file and its folders, wholly or not at all. Never overwrites.
pub fn create_file(path: &Path, text: &str) -> Result<()> {
    let folder = path.parent().context("it has no folder")?;
    fs::create_dir_all(folder)?;
    // Made like any other file, as a temporary one would be private to its owner.
    let mut draft = tempfile::Builder::new()
        .prefix(DRAFT)
        .make_in(folder, |path| fs::File::create_new(path))?;
    draft.write_all(text.as_bytes())?;
    draft.as_file().sync_all()?;
    draft.persist_noclobber(path)?;
    Ok(())
}

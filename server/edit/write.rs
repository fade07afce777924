//! Writes to disk.

use std::{
    fmt,
    fs::{self, File, Permissions},
    io::{self, Read, Seek, Write},
    path::Path,
    time::{Duration, SystemTime},
};

use anyhow::{Context, Result, ensure};

use super::other_writers;
use crate::text::file::TextFile;

/// Starts the name of a file that is being written.
const TEMP_PREFIX: &str = ".handoff-writing-";

/// Removes what a killed process was writing there.
pub(super) fn remove_temp_files(folder: &Path) {
    let files = fs::read_dir(folder).into_iter().flatten().flatten();
    for draft in files.filter(|file| file.file_name().to_string_lossy().starts_with(TEMP_PREFIX)) {
        fs::remove_file(draft.path()).ok();
    }
}

/// The file no longer holds the text that an edit was made for.
#[derive(Debug)]
pub struct FileChangedError;

impl fmt::Display for FileChangedError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("it changed while it was being checked; run the command again")
    }
}

/// What becomes of a file's modification time when its text is replaced.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ModifiedTime {
    Now,
    /// The file is to look as old as it is. Its time moves on just enough for editors to notice.
    Preserve,
}

/// Replaces the text of a file under `root`, wholly or not at all, and keeps its encoding and
/// permissions. Refuses if the file no longer holds `old`. What another program appends while the
/// file is being replaced is carried over.
pub fn replace_text(
    root: &Path,
    path: &Path,
    old: &str,
    new: &str,
    time: ModifiedTime,
) -> Result<()> {
    // Renaming over a symbolic link would cut it.
    let path = path.canonicalize().context(
        "it is not on disk; if a sparse checkout leaves it out, run `git sparse-checkout add`",
    )?;
    ensure!(
        path.starts_with(root.canonicalize()?),
        "it is a link to a file outside the repository"
    );
    let file = TextFile::read(&path)?;
    ensure!(file.text == old, FileChangedError);
    let encoding = file.encoding.context("it holds bytes that are not UTF-8; save it as UTF-8")?;
    let metadata = fs::metadata(&path)?;
    ensure!(!metadata.permissions().readonly(), "it is read-only; make it writable");
    ensure!(
        other_writers::wait_until_closed(&path),
        "another program has it open for writing, and would lose what it writes next"
    );

    let mut draft =
        tempfile::Builder::new().prefix(TEMP_PREFIX).tempfile_in(path.parent().unwrap_or(root))?;
    draft.write_all(&encoding.encode(new))?;
    draft.as_file().set_permissions(metadata.permissions())?;
    if time == ModifiedTime::Preserve {
        let just_after = metadata.modified()? + Duration::from_secs(1);
        draft.as_file().set_modified(just_after.min(SystemTime::now()))?;
    }
    draft.as_file().sync_all()?;

    // Syncing is slow, so the last look at the file comes after it.
    let (mut replaced, mut bytes) = (File::open(&path)?, Vec::new());
    replaced.read_to_end(&mut bytes)?;
    ensure!(bytes == encoding.encode(old), FileChangedError);
    draft.persist(&path)?;
    carry_over_appended(replaced, &path).context("what another program appended to it was lost")
}

/// A program that opened the file just before it was replaced writes to the old one. `replaced` is
/// that file, and has been read up to where it ended then.
fn carry_over_appended(mut replaced: File, path: &Path) -> io::Result<()> {
    other_writers::wait_until_closed(&other_writers::deleted_path(path));
    if replaced.metadata()?.len() > replaced.stream_position()? {
        let mut appended = Vec::new();
        replaced.read_to_end(&mut appended)?;
        File::options().append(true).open(path)?.write_all(&appended)?;
    }
    Ok(())
}

/// Creates a file and its folders, wholly or not at all. Never overwrites. `mode` holds the Unix
/// permission bits, where they are not to be the usual ones.
pub fn create_file(path: &Path, text: &str, mode: Option<u32>) -> Result<()> {
    let folder = path.parent().context("it has no folder")?;
    fs::create_dir_all(folder)?;
    // Made like any other file, as a temporary one would be private to its owner.
    let mut draft = tempfile::Builder::new()
        .prefix(TEMP_PREFIX)
        .make_in(folder, |path| File::create_new(path))?;
    if let Some(permissions) = mode.and_then(permissions_from_mode) {
        draft.as_file().set_permissions(permissions)?;
    }
    draft.write_all(text.as_bytes())?;
    draft.as_file().sync_all()?;
    draft.persist_noclobber(path)?;
    Ok(())
}

/// The Unix permission bits of a file that exists.
#[cfg(unix)]
pub(super) fn file_mode(path: &Path) -> Option<u32> {
    Some(std::os::unix::fs::PermissionsExt::mode(&path.metadata().ok()?.permissions()) & 0o777)
}

#[cfg(unix)]
fn permissions_from_mode(mode: u32) -> Option<Permissions> {
    Some(std::os::unix::fs::PermissionsExt::from_mode(mode))
}

#[cfg(not(unix))]
pub(super) fn file_mode(_path: &Path) -> Option<u32> {
    None
}

#[cfg(not(unix))]
fn permissions_from_mode(_mode: u32) -> Option<Permissions> {
    None
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;
    use crate::testing::Sandbox;

    #[test]
    fn a_line_written_to_the_replaced_file_is_carried_over() {
        let folder = Sandbox::without_git();
        folder.write("notes", "one\n");
        let path = folder.root.join("notes");
        let mut writer = File::options().append(true).open(&path).unwrap();
        let mut replaced = File::open(&path).unwrap();
        replaced.seek(io::SeekFrom::End(0)).unwrap();
        folder.write("draft", "ONE\n");
        fs::rename(folder.root.join("draft"), &path).unwrap();
        std::thread::scope(|scope| {
            scope.spawn(move || {
                std::thread::sleep(Duration::from_millis(50));
                writer.write_all(b"two\n").unwrap();
            });
            carry_over_appended(replaced, &path).unwrap();
        });
        assert_eq!(folder.read("notes"), "ONE\ntwo\n");
    }
}

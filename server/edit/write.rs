//! Creates and replaces files atomically.

#[cfg(unix)]
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::{
    fmt,
    fs::{self, File},
    io::{self, Read, Write},
    path::Path,
    time::{Duration, SystemTime},
};

use anyhow::{Context, Result, ensure};
use tempfile::NamedTempFile;

use super::{other_writers, resolve_links};
use crate::text::file::TextFile;

/// The prefix of the temporary files that are renamed into place.
const TEMP_PREFIX: &str = ".handoff-writing-";

const OWNER_ONLY: u32 = 0o600;
const EVERYONE: u32 = 0o666;
const EXECUTABLE: u32 = 0o755;

/// Removes the temporary files that a killed process left in `folder`.
pub(super) fn remove_temp_files(folder: &Path) {
    let files = fs::read_dir(folder).into_iter().flatten().flatten();
    for temp in files.filter(|file| file.file_name().to_string_lossy().starts_with(TEMP_PREFIX)) {
        fs::remove_file(temp.path()).ok();
    }
}

/// The error for a file that no longer holds the text that an edit was computed from.
#[derive(Debug)]
pub struct FileChangedError;

impl fmt::Display for FileChangedError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the file changed while the command was running; run the command again")
    }
}

/// What happens to a file's modification time when its text is replaced.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ModifiedTime {
    Now,
    /// Advances the old time by at most a second, just enough for editors to notice the change.
    Preserve,
}

/// Atomically replaces the text of a file under `root`, and keeps its encoding and permissions.
/// Fails if the file no longer holds `old`. Keeps what another program appends in the meantime.
pub fn replace_text(
    root: &Path,
    path: &Path,
    old: &str,
    new: &str,
    time: ModifiedTime,
) -> Result<()> {
    // Renaming over a symbolic link would replace the link instead of its target.
    let target = resolve_links(root, path).context(
        "the file is not on disk; if a sparse checkout omits it, run `git sparse-checkout add`",
    )?;
    let path = target.context("the file is a link that leaves the repository")?.to_path(root);
    let file = TextFile::read(&path)?;
    ensure!(file.text == old, FileChangedError);
    let encoding = file.encoding.context("the file is not valid UTF-8; save it as UTF-8")?;
    let metadata = fs::metadata(&path)?;
    ensure!(!metadata.permissions().readonly(), "the file is read-only; make it writable");
    ensure!(
        other_writers::wait_until_closed(&path),
        "another program has the file open for writing; try again when it has finished"
    );

    let temp = create_temp_file(path.parent().unwrap_or(root), OWNER_ONLY)?;
    temp.as_file().write_all(&encoding.encode(new))?;
    temp.as_file().set_permissions(metadata.permissions())?;
    if time == ModifiedTime::Preserve {
        let just_after = metadata.modified()? + Duration::from_secs(1);
        temp.as_file().set_modified(just_after.min(SystemTime::now()))?;
    }
    temp.as_file().sync_all()?;

    // Check again that the file is unchanged. This comes after `sync_all`, which can be slow.
    let (mut replaced, mut bytes) = (File::open(&path)?, Vec::new());
    replaced.read_to_end(&mut bytes)?;
    ensure!(bytes == encoding.encode(old), FileChangedError);
    // Windows cannot replace a file that any program has open, so nothing can be appended there.
    let replaced = cfg!(unix).then_some(replaced);
    temp.persist(&path).map_err(|failed| failed.error)?;
    replaced
        .map_or(Ok(()), |replaced| carry_over_appended(replaced, &path))
        .context("text that another program appended to the file was lost")
}

/// Copies to the end of `path` any text that another program appended to the old file after its
/// replacement. `replaced` is the old file, with its cursor at the end of the original text.
fn carry_over_appended(mut replaced: File, path: &Path) -> io::Result<()> {
    // `/proc` adds this suffix to the name of an open file that has been replaced.
    let mut deleted = path.as_os_str().to_owned();
    deleted.push(" (deleted)");
    other_writers::wait_until_closed(deleted.as_ref());
    let mut appended = Vec::new();
    if replaced.read_to_end(&mut appended)? > 0 {
        File::options().append(true).open(path)?.write_all(&appended)?;
    }
    Ok(())
}

/// Atomically creates a file, along with its folders, and never overwrites one. `mode` overrides
/// the default Unix permission bits.
#[cfg_attr(not(unix), allow(unused_variables))]
pub fn create_file(path: &Path, contents: impl AsRef<[u8]>, mode: Option<u32>) -> Result<()> {
    let folder = path.parent().context("the path has no parent folder")?;
    fs::create_dir_all(folder)?;
    let temp = create_temp_file(folder, mode.map_or(EVERYONE, |_| OWNER_ONLY))?;
    #[cfg(unix)]
    if let Some(mode) = mode {
        temp.as_file().set_permissions(fs::Permissions::from_mode(mode))?;
    }
    temp.as_file().write_all(contents.as_ref())?;
    temp.as_file().sync_all()?;
    temp.persist_noclobber(path).map_err(|failed| failed.error)?;
    Ok(())
}

/// Atomically writes a file of the program's own, whatever it held before.
pub fn overwrite_file(path: &Path, text: &str) -> Result<()> {
    overwrite(path, text.as_bytes(), EVERYONE)
}

/// Atomically writes an executable file, along with its folders.
pub fn install_program(path: &Path, contents: &[u8]) -> Result<()> {
    path.parent().map(fs::create_dir_all).transpose()?;
    overwrite(path, contents, EXECUTABLE)
}

fn overwrite(path: &Path, contents: &[u8], mode: u32) -> Result<()> {
    let folder = path.parent().context("the path has no parent folder")?;
    let temp = create_temp_file(folder, mode)?;
    temp.as_file().write_all(contents)?;
    temp.persist(path).map_err(|failed| failed.error)?;
    Ok(())
}

/// Creates a file that will be renamed into place. The umask applies to `mode`.
///
/// `tempfile` adds the temporary name to its errors, and that name means nothing to the user. So
/// the file is opened here, and callers write through `as_file` and unwrap a failure to persist.
#[cfg_attr(not(unix), allow(unused_variables))]
fn create_temp_file(folder: &Path, mode: u32) -> io::Result<NamedTempFile> {
    let mut options = File::options();
    options.write(true).create_new(true);
    #[cfg(unix)]
    options.mode(mode);
    tempfile::Builder::new().prefix(TEMP_PREFIX).make_in(folder, |path| options.open(path))
}

/// Creates a file without a name, for the input or the output of another program.
pub fn anonymous_file() -> Result<File> {
    tempfile::tempfile().map_err(|error| io::Error::from(error.kind())).with_context(|| {
        format!("cannot write in the temporary folder {}", std::env::temp_dir().display())
    })
}

pub(super) fn create_link(path: &Path, target: &Path) -> Result<()> {
    cfg_select! {
        unix => Ok(std::os::unix::fs::symlink(target, path)?),
        _ => Ok(std::os::windows::fs::symlink_file(target, path)?),
    }
}

/// Returns the Unix permission bits of a file, or `None` if it is missing or this is not Unix.
#[cfg_attr(not(unix), allow(unused_variables))]
pub(super) fn file_mode(path: &Path) -> Option<u32> {
    cfg_select! {
        unix => Some(path.metadata().ok()?.permissions().mode() & 0o777),
        _ => None,
    }
}

#[cfg(test)]
#[cfg(target_os = "linux")]
mod tests {
    use std::io::Seek;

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
        folder.write("temp", "ONE\n");
        fs::rename(folder.root.join("temp"), &path).unwrap();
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

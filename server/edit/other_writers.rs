//! Whether some program has a file open for writing.
//!
//! A file is replaced by renaming another over it, and a program that has it open goes on writing
//! to the old one. Only Linux shows the open files, in `/proc`. Elsewhere none is seen.

use std::{
    fs,
    path::{Path, PathBuf},
    thread,
    time::Duration,
};

/// Waits up to a second for the file to be closed. Returns whether it was.
pub(super) fn wait_until_closed(path: &Path) -> bool {
    (0..40).any(|attempt| {
        if attempt > 0 {
            thread::sleep(Duration::from_millis(25));
        }
        !is_open_for_writing(path)
    })
}

/// How `/proc` names a file that is still open after it was replaced.
pub(super) fn deleted_path(path: &Path) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(" (deleted)");
    name.into()
}

fn is_open_for_writing(path: &Path) -> bool {
    let entries = |folder: PathBuf| fs::read_dir(folder).into_iter().flatten().flatten();
    let mut descriptors =
        entries("/proc".into()).flat_map(|process| entries(process.path().join("fd")));
    // A descriptor's link is writable if the file was opened for writing.
    descriptors.any(|descriptor| {
        fs::read_link(descriptor.path()).is_ok_and(|target| target == path)
            && descriptor.metadata().is_ok_and(|link| !link.permissions().readonly())
    })
}

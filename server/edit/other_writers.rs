//! Detects whether another program has a file open for writing.
//!
//! A file is replaced by renaming another over it, so a program that has it open keeps writing to
//! the old file. Only Linux lists open files, in `/proc`. Elsewhere, no writer is detected.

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

fn is_open_for_writing(path: &Path) -> bool {
    let entries = |folder: PathBuf| fs::read_dir(folder).into_iter().flatten().flatten();
    let mut descriptors =
        entries("/proc".into()).flat_map(|process| entries(process.path().join("fd")));
    // The link `/proc/PID/fd/N` has write permission if the file was opened for writing.
    descriptors.any(|descriptor| {
        fs::read_link(descriptor.path()).is_ok_and(|target| target == path)
            && descriptor.metadata().is_ok_and(|link| !link.permissions().readonly())
    })
}

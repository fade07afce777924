//! Locks a folder against other commands, and says whom it is waiting for.

use std::{
    fs::{File, TryLockError},
    path::Path,
};

use anyhow::{Context, Result};

use crate::progress::{self, ActivityKind};

/// Waits for an exclusive lock, which lasts as long as the returned file. On Unix the folder itself
/// is locked, so that no lock file is left behind. Other systems need `lock_file`.
pub fn lock_folder(folder: &Path, lock_file: &Path) -> Result<File> {
    let lock = || {
        let file = open(folder, lock_file)?;
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => {
                let holder =
                    find_holder(&file).unwrap_or_else(|| "another handoff command".to_owned());
                let text =
                    format!("Waiting for {holder} to release its lock on {}", folder.display());
                let _activity = progress::begin(ActivityKind::Waiting, text);
                file.lock()?;
            }
            result => result.map_err(std::io::Error::from)?,
        }
        std::io::Result::Ok(file)
    };
    lock().context("cannot lock the repository")
}

/// Takes the lock if that needs no waiting.
pub fn try_lock_folder(folder: &Path, lock_file: &Path) -> Result<File, TryLockError> {
    let file = open(folder, lock_file).map_err(TryLockError::Error)?;
    file.try_lock().map(|()| file)
}

fn open(folder: &Path, lock_file: &Path) -> std::io::Result<File> {
    if cfg!(unix) { File::open(folder) } else { File::create(lock_file) }
}

/// Names the process that holds the lock. Its arguments are left out, because they may be private.
#[cfg(target_os = "linux")]
fn find_holder(file: &File) -> Option<String> {
    use std::{fs::read_to_string, os::unix::fs::MetadataExt};

    let inode = format!(":{}", file.metadata().ok()?.ino());
    let locks = read_to_string("/proc/locks").ok()?;
    let process =
        locks.lines().find_map(|line| match line.split_whitespace().collect::<Vec<_>>()[..] {
            [_, "FLOCK", _, _, process, locked, ..] if locked.ends_with(&inode) => Some(process),
            _ => None,
        })?;
    let name = read_to_string(format!("/proc/{process}/comm")).ok()?;
    Some(format!("{} (process {process})", name.trim()))
}

#[cfg(not(target_os = "linux"))]
fn find_holder(_: &File) -> Option<String> {
    None
}

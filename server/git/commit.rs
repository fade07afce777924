//! Commits and pushes through the `git` program, since only that runs the user's hooks and signs.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::Path,
    thread,
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use gix::state::InProgress;

use super::{Git, program::GitProgram};
use crate::text::path::RepoPath;

/// Which version of a file a commit takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CommitSource {
    Disk,
    /// What is staged. The file on disk is left as it is.
    Index,
    /// The commit removes the file. After `git rm --cached` it stays on the disk.
    Deleted,
}

pub type CommitFiles = BTreeMap<RepoPath, CommitSource>;

impl Git {
    /// The name of the git command that was started here and is not finished, if there is one.
    pub fn unfinished_operation(&self) -> Option<&'static str> {
        let has = |name: &str| self.git_dir().join(name).exists();
        Some(match self.shared.to_thread_local().state() {
            Some(InProgress::Merge) => "merge",
            Some(InProgress::Bisect) => "bisect",
            Some(InProgress::ApplyMailbox) => "am",
            Some(InProgress::CherryPick | InProgress::CherryPickSequence) => "cherry-pick",
            Some(InProgress::Revert | InProgress::RevertSequence) => "revert",
            Some(
                InProgress::Rebase | InProgress::RebaseInteractive | InProgress::ApplyMailboxRebase,
            ) => "rebase",
            // gix reports neither a squash nor a sequence that has paused between two commits.
            None if has("SQUASH_MSG") => "merge --squash",
            None if has("sequencer/todo") => "cherry-pick",
            None => return None,
        })
    }
}

/// Commits these files and no others.
///
/// The commit is put together in an index of its own. So whatever else is staged stays staged, and
/// a commit that a hook refuses leaves the user's index as it was.
pub fn commit(root: &Path, files: &CommitFiles, message: &str) -> Result<()> {
    let repository = Git::open(root)?;
    let folder = repository.git_dir();
    let lock = folder.join("index.lock");
    retry(|| {
        ensure!(!lock.exists(), "another git command is running, or left {}", lock.display());
        Ok(())
    })?;

    let index = tempfile::Builder::new().prefix("handoff-index-").tempfile_in(folder)?;
    let index = index.into_temp_path();
    let (git, staging) = (GitProgram::new(root), GitProgram::new(root).with_index(&index));
    copy_index(&folder.join("index"), &index)?;
    if repository.head()?.is_some() {
        staging.run(&["read-tree", "--reset", "-i", "HEAD"])?;
    } else {
        staging.run(&["read-tree", "--empty"])?;
    }

    let paths = |wanted: fn(CommitSource) -> bool| -> Vec<&str> {
        files.iter().filter(|(_, source)| wanted(**source)).map(|(path, _)| path.as_str()).collect()
    };
    let all = paths(|_| true);
    staging.run_with_input(&["update-index", "--force-remove", "-z", "--stdin"], &all)?;
    // A file from the disk starts from its staged entry too, which may hold a change of mode.
    let staged = git.run(&["ls-files", "--stage", "-z"])?;
    let staged: Vec<_> =
        staged.split(|byte| *byte == 0).filter(|it| is_included(it, files)).collect();
    staging.run_with_input(&["update-index", "-z", "--index-info"], &staged)?;
    let from_disk = paths(|source| source == CommitSource::Disk);
    staging.run_with_input(&["update-index", "--add", "--replace", "-z", "--stdin"], &from_disk)?;
    let staged_before = staged_paths(git)?;
    staging.run(&["commit", "--cleanup=whitespace", "--message", message])?;

    // A hook may have added files to the commit. The user's index has to follow those too.
    let staged_after = staged_paths(git).unwrap_or_default();
    let by_hook = staged_after.difference(&staged_before).map(Vec::as_slice);
    let committed = all.iter().map(|path| path.as_bytes()).chain(by_hook);
    // Not `--literal-pathspecs`, which hooks would inherit.
    let pathspecs: Vec<_> = committed.map(|path| [b":(literal)", path].concat()).collect();
    let reset = ["reset", "--quiet", "--pathspec-file-nul", "--pathspec-from-file=-"];
    retry(|| git.run_with_input(&reset, &pathspecs).map(drop))
        .context("the commit was made, but the index was not updated; `git reset` does that")
}

/// Where the index differs from HEAD.
fn staged_paths(git: GitProgram) -> Result<BTreeSet<Vec<u8>>> {
    let names = git.run(&["diff", "--cached", "--name-only", "--no-renames", "-z"])?;
    Ok(names.split(|byte| *byte == 0).filter(|it| !it.is_empty()).map(<[u8]>::to_vec).collect())
}

/// A branch that was never pushed goes to the default remote, under its own name.
pub fn push(root: &Path) -> Result<()> {
    GitProgram::new(root).run(&["-c", "push.autoSetupRemote=true", "push"]).map(drop)
}

/// Starting from a copy keeps the sparse-checkout flags, and saves git from reading every file.
fn copy_index(from: &Path, to: &Path) -> Result<()> {
    if !from.exists() {
        // Git takes a missing index for an empty one, and refuses an empty file.
        return Ok(fs::remove_file(to)?);
    }
    fs::copy(from, to)?;
    // Git compares this time with those of the files, to know which entries it can trust.
    Ok(fs::File::options().write(true).open(to)?.set_modified(from.metadata()?.modified()?)?)
}

/// Whether the commit takes this record of `git ls-files --stage`: `MODE ID STAGE<tab>PATH`.
fn is_included(record: &[u8], files: &CommitFiles) -> bool {
    let record = String::from_utf8_lossy(record);
    record.split_once('\t').is_some_and(|(entry, path)| {
        entry.ends_with(" 0") && files.get(path).is_some_and(|it| *it != CommitSource::Deleted)
    })
}

/// Editors run `git status` all the time, and each run holds the index's lock for a moment.
fn retry(attempt: impl Fn() -> Result<()>) -> Result<()> {
    for _ in 0..10 {
        if attempt().is_ok() {
            return Ok(());
        }
        thread::sleep(Duration::from_millis(100));
    }
    attempt()
}

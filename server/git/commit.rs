//! Commits and pushes through the `git` program, because gix neither runs hooks nor signs.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::Path,
    thread,
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use gix::state::InProgress;
use itertools::Itertools;

use super::{Git, program::GitProgram};
use crate::text::path::RepoPath;

/// The version of a file that goes into a commit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CommitSource {
    Disk,
    /// The staged version. The file on disk is left as it is.
    Index,
    /// The commit removes the file. After `git rm --cached` it stays on the disk.
    Deleted,
}

pub type CommitFiles = BTreeMap<RepoPath, CommitSource>;

impl Git {
    /// Returns the name of the git command in progress, such as `merge`.
    pub fn unfinished_operation(&self) -> Option<&'static str> {
        let has = |name: &str| self.git_dir().join(name).exists();
        Some(match self.new_handle().state() {
            Some(InProgress::Merge) => "merge",
            Some(InProgress::Bisect) => "bisect",
            Some(InProgress::ApplyMailbox) => "am",
            Some(InProgress::CherryPick | InProgress::CherryPickSequence) => "cherry-pick",
            Some(InProgress::Revert | InProgress::RevertSequence) => "revert",
            Some(
                InProgress::Rebase | InProgress::RebaseInteractive | InProgress::ApplyMailboxRebase,
            ) => "rebase",
            // gix detects neither a squash merge nor a cherry-pick paused between two commits.
            None if has("SQUASH_MSG") => "merge --squash",
            None if has("sequencer/todo") => "cherry-pick",
            None => return None,
        })
    }
}

/// Commits these files and no others.
///
/// The commit is built in a temporary index. Other staged changes therefore stay staged, and the
/// user's index is unchanged if a hook rejects the commit.
pub fn commit(root: &Path, files: &CommitFiles, message: &str) -> Result<()> {
    let repository = Git::open(root)?;
    let folder = repository.git_dir();
    let lock = folder.join("index.lock");
    retry(|| {
        ensure!(
            !lock.exists(),
            "another git command is running, or left its lock file {}",
            lock.display()
        );
        Ok(())
    })?;

    let index = tempfile::Builder::new()
        .prefix("handoff-index-")
        .make_in(folder, |path| fs::File::create_new(path))
        .with_context(|| format!("cannot write in {}", folder.display()))?;
    let index = index.into_temp_path();
    let (git, staging) = (GitProgram::new(root), GitProgram::new(root).with_index(&index));
    copy_index(&folder.join("index"), &index)?;
    if repository.head()?.is_some() {
        staging.run(&["read-tree", "--reset", "-i", "HEAD"])?;
    } else {
        staging.run(&["read-tree", "--empty"])?;
    }

    stage_files(git, staging, files)?;
    let staged_before = staged_paths(git)?;
    staging.run(&["commit", "--cleanup=whitespace", "--message", message])?;

    // A hook may have added files to the commit. The user's index must be updated for those too.
    let staged_after = staged_paths(git).unwrap_or_default();
    let by_hook = staged_after.difference(&staged_before).map(Vec::as_slice);
    let committed = files.keys().map(|path| path.as_str().as_bytes()).chain(by_hook);
    // `--literal-pathspecs` is not used, because hooks would inherit it.
    let pathspecs: Vec<_> = committed.map(|path| [b":(literal)", path].concat()).collect();
    let reset = ["reset", "--quiet", "--pathspec-file-nul", "--pathspec-from-file=-"];
    retry(|| git.run_with_input(&reset, &pathspecs).map(drop))
        .context("the commit was made, but the index was not updated; run `git reset` to update it")
}

/// Updates `files` in a temporary index. `staging` runs git on that index, `git` on the user's.
fn stage_files(git: GitProgram, staging: GitProgram, files: &CommitFiles) -> Result<()> {
    let all = files.keys().map(RepoPath::as_str).collect_vec();
    staging.run_with_input(&["update-index", "--force-remove", "-z", "--stdin"], &all)?;
    // Copy the staged entries even for files committed from disk, to keep a staged mode change.
    let staged = git.run(&["ls-files", "--stage", "-z"])?;
    let staged = records(&staged).filter(|record| is_included(record, files)).collect_vec();
    staging.run_with_input(&["update-index", "-z", "--index-info"], &staged)?;
    let from_disk = files.iter().filter(|(_, source)| **source == CommitSource::Disk);
    let from_disk = from_disk.map(|(path, _)| path.as_str()).collect_vec();
    staging.run_with_input(&["update-index", "--add", "--replace", "-z", "--stdin"], &from_disk)?;
    Ok(())
}

/// Returns the paths at which the index differs from HEAD.
fn staged_paths(git: GitProgram) -> Result<BTreeSet<Vec<u8>>> {
    let names = git.run(&["diff", "--cached", "--name-only", "--no-renames", "-z"])?;
    Ok(records(&names).map(<[u8]>::to_vec).collect())
}

fn records(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split(|byte| *byte == 0).filter(|record| !record.is_empty())
}

/// Pushes the current branch. A new branch goes to the default remote, under the same name.
pub fn push(root: &Path) -> Result<()> {
    GitProgram::new(root).run(&["-c", "push.autoSetupRemote=true", "push"]).map(drop)
}

/// Copies an index file. Unlike a new index, a copy has the sparse-checkout flags and the cached
/// file times, so git need not read every file.
fn copy_index(from: &Path, to: &Path) -> Result<()> {
    if !from.exists() {
        // Git treats a missing index as empty, but rejects an empty file.
        return Ok(fs::remove_file(to)?);
    }
    fs::copy(from, to)?;
    // Git trusts an entry's cached file time only if it is older than the index file itself.
    Ok(fs::File::options().write(true).open(to)?.set_modified(from.metadata()?.modified()?)?)
}

/// Returns whether the commit includes a `MODE ID STAGE<tab>PATH` record of `git ls-files --stage`.
fn is_included(record: &[u8], files: &CommitFiles) -> bool {
    let record = String::from_utf8_lossy(record);
    record.split_once('\t').is_some_and(|(entry, path)| {
        entry.ends_with(" 0") && files.get(path).is_some_and(|it| *it != CommitSource::Deleted)
    })
}

/// Retries for a second, because editors often run `git status`, which briefly locks the index.
fn retry(attempt: impl Fn() -> Result<()>) -> Result<()> {
    for _ in 0..10 {
        if attempt().is_ok() {
            return Ok(());
        }
        thread::sleep(Duration::from_millis(100));
    }
    attempt()
}

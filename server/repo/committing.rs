//! Commits and pushes through the `git` program, since only that runs the user's hooks and signs.

use std::{
    io::Write,
    path::Path,
    process::{Command, Stdio},
};

use anyhow::{Context, Result, ensure};

use crate::text::path::RepoPath;

/// Commits these files and no others, whatever else is staged.
pub fn commit(root: &Path, paths: &[RepoPath], message: &str) -> Result<()> {
    let is_there = |path: &&RepoPath| path.on_disk(root).symlink_metadata().is_ok();
    let existing: Vec<_> = paths.iter().filter(is_there).cloned().collect();
    // With no path at all, git would take every file.
    if !existing.is_empty() {
        on_paths(root, &["add", "--force"], &existing)?;
    }
    on_paths(root, &["commit", "--only", "--cleanup=whitespace", "--message", message], paths)
}

/// A branch that was never pushed goes to the default remote, under its own name.
pub fn push(root: &Path) -> Result<()> {
    run(root, "push", Command::new("git").args(["-c", "push.autoSetupRemote=true", "push"]))
}

fn on_paths(root: &Path, arguments: &[&str], paths: &[RepoPath]) -> Result<()> {
    let mut list = tempfile::NamedTempFile::new()?;
    // Not `--literal-pathspecs`, which hooks would inherit.
    paths.iter().try_for_each(|path| write!(list, ":(literal){path}\0"))?;
    let mut git = Command::new("git");
    git.args(arguments).args(["--pathspec-file-nul", "--pathspec-from-file"]).arg(list.path());
    run(root, arguments[0], &mut git)
}

fn run(root: &Path, name: &str, git: &mut Command) -> Result<()> {
    let output = git.current_dir(root).stdin(Stdio::null()).output().context("cannot run git")?;
    let said = [output.stdout, output.stderr].concat();
    ensure!(
        output.status.success(),
        "`git {name}` failed: {}",
        String::from_utf8_lossy(&said).trim()
    );
    Ok(())
}

//! Finds the project that a path belongs to.

use std::{
    io,
    path::{Component, Path, PathBuf},
};

use super::SETTINGS_FILE;
use crate::{
    edit::resolve_links,
    repo::Repo,
    text::path::{RepoPath, real_path},
};

/// Returns an absolute path without `..`. Symbolic links are kept where possible, because a folder
/// of handoffs that is linked into a repository describes that repository's code.
pub fn absolutize(path: &Path) -> io::Result<PathBuf> {
    let path = std::path::absolute(path)?;
    let last_step_up =
        path.ancestors().find(|p| p.components().next_back() == Some(Component::ParentDir));
    let path = match last_step_up.and_then(|start| Some((start, path.strip_prefix(start).ok()?))) {
        Some((start, rest)) => dunce::canonicalize(start)?.join(rest),
        None => path,
    };
    Ok(if Repo::find_root(&path).is_some() { path } else { real_path(&path) })
}

/// Returns a user's absolute path relative to `root`. Where the file system ignores letter case, the
/// result has the spelling on disk, which is the one that git and the handoffs know.
pub fn path_in_repo(root: &Path, path: &Path) -> Option<RepoPath> {
    let given = RepoPath::from_absolute(root, path)?;
    let real = resolve_links(root, path).ok().flatten();
    let is_same = |real: &RepoPath| real.as_str().to_lowercase() == given.as_str().to_lowercase();
    real.filter(is_same).or(Some(given))
}

/// Returns the first of these that contains `path`: a git work tree, a folder with a settings file,
/// `start`, or the path's own folder.
pub fn find_project_root(path: &Path, start: Option<&Path>) -> PathBuf {
    let folder = if path.is_dir() { path } else { path.parent().unwrap_or(path) };
    let with_settings = || folder.ancestors().find(|folder| folder.join(SETTINGS_FILE).is_file());
    let start = start.filter(|start| folder.starts_with(start));
    Repo::find_root(folder).or_else(with_settings).or(start).unwrap_or(folder).to_owned()
}

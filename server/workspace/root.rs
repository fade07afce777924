//! Which repository a path belongs to.

use std::{
    io,
    path::{Component, Path, PathBuf},
};

use super::SETTINGS_FILE;
use crate::repo::Repo;

/// An absolute path without `..`. Links stay unresolved where they can: a folder of handoffs that
/// is linked into a repository is about that repository's code.
pub fn absolutize(path: &Path) -> io::Result<PathBuf> {
    let path = std::path::absolute(path)?;
    let last_step_up =
        path.ancestors().find(|p| p.components().next_back() == Some(Component::ParentDir));
    let path = match last_step_up.and_then(|start| Some((start, path.strip_prefix(start).ok()?))) {
        Some((start, rest)) => start.canonicalize()?.join(rest),
        None => path,
    };
    Ok(if Repo::find_root(&path).is_some() { path } else { path.canonicalize().unwrap_or(path) })
}

/// The git work tree that holds `path`, else the nearest folder with settings, else `start` if
/// that holds it, else the path's own folder.
pub fn find_project_root(path: &Path, start: Option<&Path>) -> PathBuf {
    let folder = if path.is_dir() { path } else { path.parent().unwrap_or(path) };
    let with_settings = || folder.ancestors().find(|folder| folder.join(SETTINGS_FILE).is_file());
    let start = start.filter(|start| folder.starts_with(start));
    Repo::find_root(folder).or_else(with_settings).or(start).unwrap_or(folder).to_owned()
}

//! Decides whether a path stays inside the repository once symbolic links are followed.

use std::{io, path::Path};

use anyhow::{Result, ensure};

use crate::text::path::RepoPath;

/// Follows the links in a path that exists. Returns `None` if they lead out of the repository.
pub fn resolve_links(root: &Path, path: &Path) -> io::Result<Option<RepoPath>> {
    Ok(RepoPath::from_absolute(&root.canonicalize()?, &path.canonicalize()?))
}

/// Fails if `path` leads outside the repository or into `.git`, directly or through a link. The
/// file need not exist yet, so this is the test for a path that will be written.
pub fn ensure_inside_repo(root: &Path, path: &RepoPath) -> Result<()> {
    let on_disk = path.to_path(root);
    let existing = on_disk.ancestors().find(|path| path.symlink_metadata().is_ok()).unwrap_or(root);
    let is_allowed = |path: &RepoPath| {
        path.components().all(|name| name != ".." && !name.eq_ignore_ascii_case(".git"))
    };
    let is_inside = is_allowed(path)
        && resolve_links(root, existing).ok().flatten().is_some_and(|it| is_allowed(&it));
    ensure!(is_inside, "{path} leads outside the repository or into .git, so nothing was written");
    Ok(())
}

//! Describes, applies and undoes a change to one file.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{ModifiedTime, create_file, ensure_inside_repo, replace_text, write::create_link};
use crate::text::{file::TextFile, path::RepoPath, secret::redact};

/// A planned change to one file. It applies only if the file still has the text `old`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Change {
    Create { path: RepoPath, text: String },
    Edit { path: RepoPath, old: String, new: String },
    Delete { path: RepoPath, old: String },
    Move { from: RepoPath, to: RepoPath },
}

/// The raw contents of a deleted file, kept for undoing the deletion. The decoded text would lose
/// the encoding, any invalid bytes, and whether the file was a symbolic link.
#[derive(Default)]
pub(super) struct Deleted {
    bytes: Vec<u8>,
    link_target: Option<PathBuf>,
}

impl Change {
    /// Returns the path of the changed file, which for a move is the destination.
    pub fn path(&self) -> &RepoPath {
        match self {
            Self::Create { path, .. } | Self::Edit { path, .. } | Self::Delete { path, .. } => path,
            Self::Move { to, .. } => to,
        }
    }

    pub fn paths(&self) -> impl Iterator<Item = &RepoPath> {
        let from = if let Self::Move { from, .. } = self { Some(from) } else { None };
        from.into_iter().chain([self.path()])
    }

    pub fn new_text(&self) -> Option<&str> {
        match self {
            Self::Create { text, .. } | Self::Edit { new: text, .. } => Some(text),
            _ => None,
        }
    }

    pub fn verb(&self) -> &'static str {
        match self {
            Self::Create { .. } => "create",
            Self::Edit { .. } => "modify",
            Self::Delete { .. } => "delete",
            Self::Move { .. } => "move",
        }
    }

    pub(super) fn describe_failure(&self) -> String {
        format!("cannot {} {}", self.verb(), self.paths().join(" to "))
    }

    /// Returns the change as a unified diff, with secrets redacted.
    pub fn diff(&self) -> String {
        let (a, b) = (format!("a/{}", self.path()), format!("b/{}", self.path()));
        let (names, old, new) = match self {
            Self::Create { text, .. } => (("/dev/null", &*b), "", text.as_str()),
            Self::Edit { old, new, .. } => ((&*a, &*b), old.as_str(), new.as_str()),
            Self::Delete { old, .. } => ((&*a, "/dev/null"), old.as_str(), ""),
            Self::Move { from, to } => return format!("rename from {from}\nrename to {to}\n"),
        };
        // Redact before diffing, because a hunk may show too little of a secret to detect it.
        let (old, new) = (redact(old), redact(new));
        let diff = similar::TextDiff::from_lines(&*old, &*new);
        diff.unified_diff().header(names.0, names.1).to_string()
    }

    pub fn check_paths(&self, root: &Path) -> Result<()> {
        self.paths().try_for_each(|path| ensure_inside_repo(root, path))
    }

    /// Applies the change, unless the file is not in the expected state. A new file gets `mode`.
    /// Returns what [`Self::undo`] needs, which is empty except for a deletion.
    pub(super) fn apply(&self, root: &Path, mode: Option<u32>) -> Result<Deleted> {
        self.check_paths(root)?;
        let (target, mut deleted) = (self.path().to_path(root), Deleted::default());
        let result = match self {
            Self::Create { text, .. } => create_file(&target, text, mode),
            Self::Edit { old, new, .. } => replace_text(root, &target, old, new, ModifiedTime::Now),
            Self::Delete { old, .. } => TextFile::read(&target).and_then(|file| {
                ensure!(file.text == *old, "the file changed while the command was running");
                deleted =
                    Deleted { bytes: fs::read(&target)?, link_target: target.read_link().ok() };
                Ok(fs::remove_file(&target)?)
            }),
            Self::Move { from, .. } => move_file(&from.to_path(root), &target),
        };
        result.with_context(|| self.describe_failure())?;
        Ok(deleted)
    }

    pub(super) fn is_applied(&self, root: &Path) -> bool {
        let target = self.path().to_path(root);
        match self {
            Self::Create { text, .. } | Self::Edit { new: text, .. } => {
                TextFile::read(&target).is_ok_and(|file| file.text == *text)
            }
            Self::Delete { .. } => !target.exists(),
            Self::Move { .. } => target.exists(),
        }
    }

    /// Reverses the change. `deleted` is the result of [`Self::apply`].
    pub(super) fn undo(&self, root: &Path, mode: Option<u32>, deleted: &Deleted) -> Result<()> {
        let inverse = match self.clone() {
            Self::Create { path, text } => Self::Delete { path, old: text },
            Self::Edit { path, old, new } => Self::Edit { path, old: new, new: old },
            Self::Move { from, to } => Self::Move { from: to, to: from },
            Self::Delete { path, .. } => {
                self.check_paths(root)?;
                let restored = match &deleted.link_target {
                    Some(target) => create_link(&path.to_path(root), target),
                    None => create_file(&path.to_path(root), &deleted.bytes, mode),
                };
                return restored.with_context(|| format!("cannot restore {path}"));
            }
        };
        inverse.apply(root, mode).map(drop)
    }
}

fn move_file(from: &Path, to: &Path) -> Result<()> {
    ensure!(to.symlink_metadata().is_err(), "a file with that name already exists");
    fs::create_dir_all(to.parent().context("the path has no parent folder")?)?;
    Ok(fs::rename(from, to)?)
}

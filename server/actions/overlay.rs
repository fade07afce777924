//! Shows the files as they will be after the changes that have been planned so far.

use std::{cell::RefCell, collections::BTreeSet, fs, path::Path};

use anyhow::{Context, Result, ensure};

use super::context::require_saved;
use crate::{
    edit::{Change, ensure_inside_repo},
    text::{file::TextFile, path::RepoPath},
    workspace::Workspace,
};

pub struct FileOverlay<'a> {
    root: &'a Path,
    changes: Vec<Change>,
    read_paths: RefCell<BTreeSet<RepoPath>>,
}

/// Where the content of a path comes from, once the planned changes are applied.
enum Source<'a> {
    Planned(&'a str),
    Disk(RepoPath),
    Removed,
}

impl<'a> FileOverlay<'a> {
    pub fn new(workspace: &'a Workspace) -> Self {
        Self { root: &workspace.repo.root, changes: Vec::new(), read_paths: RefCell::default() }
    }

    fn source<'d>(&'d self, mut path: &'d RepoPath) -> Source<'d> {
        for change in self.changes.iter().rev() {
            match (change, change.new_text()) {
                (_, Some(text)) if change.path() == path => return Source::Planned(text),
                (Change::Move { from, to }, _) if to == path => path = from,
                _ if change.paths().any(|touched| touched == path) => return Source::Removed,
                _ => {}
            }
        }
        Source::Disk(path.clone())
    }

    pub fn exists(&self, path: &RepoPath) -> bool {
        match self.source(path) {
            Source::Planned(_) => true,
            Source::Disk(path) => path.to_path(self.root).symlink_metadata().is_ok(),
            Source::Removed => false,
        }
    }

    pub fn is_folder(&self, path: &RepoPath) -> bool {
        path.to_path(self.root).symlink_metadata().is_ok_and(|found| found.is_dir())
    }

    pub fn is_symlink(&self, path: &RepoPath) -> bool {
        path.to_path(self.root).is_symlink()
    }

    /// Returns the files and folders directly inside `folder`.
    pub fn list(&self, folder: &RepoPath) -> BTreeSet<RepoPath> {
        let entries = fs::read_dir(folder.to_path(self.root)).into_iter().flatten().flatten();
        let on_disk = entries.filter_map(|entry| RepoPath::from_absolute(self.root, &entry.path()));
        let planned = self.changes.iter().map(|change| change.path().clone());
        let all = on_disk.chain(planned);
        all.filter(|path| path.parent() == *folder && self.exists(path)).collect()
    }

    /// Returns the text of a file, or `None` if the file does not exist.
    pub fn read(&self, path: &RepoPath) -> Result<Option<String>> {
        match self.source(path) {
            Source::Planned(text) => Ok(Some(text.to_owned())),
            Source::Disk(source) if self.exists(path) => {
                ensure_inside_repo(self.root, &source)?;
                let file = TextFile::read(&source.to_path(self.root))
                    .with_context(|| format!("cannot read {source}"))?;
                ensure!(
                    file.encoding.is_some(),
                    "{source} is not valid UTF-8, so editing it would lose text; save it as UTF-8"
                );
                self.read_paths.borrow_mut().insert(source);
                Ok(Some(file.text))
            }
            Source::Disk(_) | Source::Removed => Ok(None),
        }
    }

    /// Plans to create or replace a file. Writing the same file again updates that planned change.
    pub fn write(&mut self, path: &RepoPath, new: String) -> Result<()> {
        let (old, path) = (self.read(path)?, path.clone());
        let last = self.changes.iter_mut().rfind(|change| change.paths().any(|own| *own == path));
        match (last, old) {
            (Some(Change::Create { text, .. } | Change::Edit { new: text, .. }), _) => *text = new,
            (_, Some(old)) if old == new => {}
            (_, Some(old)) => self.changes.push(Change::Edit { path, old, new }),
            (_, None) => self.changes.push(Change::Create { path, text: new }),
        }
        Ok(())
    }

    /// Moves a file to the first free path of `NAME.SUFFIX`, `NAME.SUFFIX2`, …, and returns that.
    pub fn move_to_backup(&mut self, path: &RepoPath, suffix: &str) -> RepoPath {
        let numbered = (2..).map(|number| format!("{path}.{suffix}{number}"));
        let mut names = [format!("{path}.{suffix}")].into_iter().chain(numbered);
        let to = names.find(|name| !self.exists(&RepoPath::new(name))).unwrap_or_default();
        self.changes.push(Change::Move { from: path.clone(), to: RepoPath::new(&to) });
        RepoPath::new(&to)
    }

    pub fn rename(&mut self, from: &RepoPath, to: &RepoPath) -> Result<()> {
        ensure!(
            !self.exists(to),
            "cannot move {from} to {to}, which already exists; remove one of them and try again"
        );
        self.changes.push(Change::Move { from: from.clone(), to: to.clone() });
        Ok(())
    }

    /// Returns the changes. Fails if a file that was read from disk has unsaved edits in an editor.
    pub fn into_changes(self, unsaved: &[RepoPath]) -> Result<Vec<Change>> {
        self.read_paths.borrow().iter().try_for_each(|path| require_saved(path, unsaved))?;
        Ok(self.changes)
    }
}

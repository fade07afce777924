//! Applies several changes completely or not at all, even if the process is killed.

use std::{
    collections::BTreeMap,
    fs::{self, File},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::{
    Change, create_file,
    write::{file_mode, remove_temp_files},
};
use crate::text::path::RepoPath;

const JOURNAL_FILE: &str = ".handoff-journal.json";

/// An exclusive lock for changing a repository's handoffs, which is released on drop.
pub struct Journal {
    root: PathBuf,
    path: PathBuf,
    _lock: File,
}

/// The contents of the journal file. Files written by earlier releases must stay readable.
#[derive(Serialize, Deserialize)]
struct Record {
    version: u32,
    changes: Vec<Change>,
    /// The Unix permission bits for each file that is created, or created again by a rollback.
    #[serde(default)]
    modes: BTreeMap<RepoPath, u32>,
}

impl Record {
    /// Records `changes`. A file that replaces another keeps that file's mode. Any other new file
    /// holds text from `source`, so it gets the mode of `source` and stays writable.
    fn new(root: &Path, changes: &[Change], source: Option<&RepoPath>) -> Self {
        let current_mode = |path: &RepoPath| file_mode(&path.to_path(root));
        let inherited = source.and_then(current_mode).map(|mode| mode | 0o200);
        let paths = changes.iter().map(Change::path);
        let modes =
            paths.filter_map(|path| Some((path.clone(), current_mode(path).or(inherited)?)));
        Self { version: 1, changes: changes.into(), modes: modes.collect() }
    }

    fn apply(&self, root: &Path, change: &Change) -> Result<()> {
        change.apply(root, self.modes.get(change.path()).copied())
    }
}

impl Journal {
    /// Waits for other actions to finish and takes the lock. The journal is kept in `state_dir`.
    pub fn lock(root: &Path, state_dir: &Path) -> Result<Self> {
        // Locking the folder itself leaves no file behind.
        let lock = if cfg!(unix) {
            File::open(root)
        } else {
            File::create(state_dir.join(".handoff-lock"))
        };
        let lock = lock
            .and_then(|file| file.lock().map(|()| file))
            .context("cannot lock the repository")?;
        Ok(Self { root: root.to_owned(), path: state_dir.join(JOURNAL_FILE), _lock: lock })
    }

    /// Returns whether an action is writing its changes, or was killed while doing so.
    pub fn is_pending(state_dir: &Path) -> bool {
        state_dir.join(JOURNAL_FILE).exists()
    }

    /// Applies the remaining changes of a killed process, and returns notes for the user. A file
    /// that has been edited since then is left unchanged.
    pub fn recover(&self) -> Result<Vec<String>> {
        let Ok(bytes) = fs::read(&self.path) else { return Ok(Vec::new()) };
        let record: Record = serde_json::from_slice(&bytes)
            .with_context(|| format!("cannot read {}; delete it to go on", self.path.display()))?;
        let mut notes = vec!["finished an earlier action that was interrupted".to_owned()];
        for change in record.changes.iter().filter(|change| !change.is_applied(&self.root)) {
            if change.check_paths(&self.root).is_ok() {
                remove_temp_files(&change.path().parent().to_path(&self.root));
            }
            notes.extend(record.apply(&self.root, change).err().map(|error| format!("{error:#}")));
        }
        fs::remove_file(&self.path)?;
        Ok(notes)
    }

    /// Applies `changes`, or undoes them if one fails. New files get the permissions of `source`,
    /// which is the file that their text comes from.
    pub fn commit(&self, changes: &[Change], source: Option<&RepoPath>) -> Result<()> {
        if changes.is_empty() {
            return Ok(());
        }
        let record = Record::new(&self.root, changes, source);
        // Only the owner may read the journal, because it holds text from files that may be
        // private.
        create_file(&self.path, &serde_json::to_string(&record)?, Some(0o600)).with_context(
            || format!("nothing was changed: cannot write {}", self.path.display()),
        )?;
        let failure = changes
            .iter()
            .enumerate()
            .find_map(|(applied, change)| Some((applied, record.apply(&self.root, change).err()?)));
        if let Some((applied, _)) = failure {
            changes[..applied]
                .iter()
                .rev()
                .try_for_each(|change| record.apply(&self.root, &change.inverse()))?;
        }
        fs::remove_file(&self.path)?;
        failure.map_or(Ok(()), |(_, error)| Err(error.context("nothing was changed")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::Sandbox;

    fn fixture() -> (Sandbox, Vec<Change>) {
        let repo = Sandbox::without_git();
        ["a", "b", "c"].iter().for_each(|name| repo.write(name, name));
        let [a, b, c, moved] = ["a", "b", "c", "old/a"].map(RepoPath::new);
        let changes = vec![
            Change::Move { from: a.clone(), to: moved },
            Change::Create { path: a, text: "new".into() },
            Change::Edit { path: b, old: "b".into(), new: "B".into() },
            Change::Delete { path: c, old: "c".into() },
        ];
        (repo, changes)
    }

    #[test]
    fn a_kill_at_any_point_is_finished_by_the_next_action() {
        for applied in 0..=4 {
            let (repo, changes) = fixture();
            repo.write(
                ".handoff-journal.json",
                serde_json::json!({"version": 1, "changes": changes}).to_string(),
            );
            if applied == 2 {
                repo.write(".handoff-writing-x", "B");
            }
            changes[..applied].iter().for_each(|change| change.apply(&repo.root, None).unwrap());
            assert_eq!(Journal::lock(&repo.root, &repo.root).unwrap().recover().unwrap().len(), 1);
            let files: Vec<_> =
                repo.files().into_iter().map(|(path, text)| format!("{path}={text}")).collect();
            assert_eq!(files, ["a=new", "b=B", "old/a=a"]);
        }
    }

    #[test]
    fn a_failure_undoes_the_earlier_changes() {
        let (repo, changes) = fixture();
        repo.write("c", "edited meanwhile");
        let files = repo.files();
        assert!(Journal::lock(&repo.root, &repo.root).unwrap().commit(&changes, None).is_err());
        assert_eq!(repo.files(), files);
    }
}

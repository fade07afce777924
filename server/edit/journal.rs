//! Makes several changes wholly or not at all, even if the process is killed.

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

/// The sole right to change a repository's handoffs, until it is dropped.
pub struct Journal {
    root: PathBuf,
    path: PathBuf,
    _lock: File,
}

#[derive(Serialize, Deserialize)]
struct Record {
    version: u32,
    changes: Vec<Change>,
    /// The Unix permission bits for each file that is created, or created again by a rollback.
    #[serde(default)]
    modes: BTreeMap<RepoPath, u32>,
}

impl Record {
    /// A file that takes another's place gets that one's mode. Any other new file gets the mode of
    /// `source`, since it holds words from there, and stays writable.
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
    /// Waits for any other action. `private` is where the record goes, out of the user's way.
    pub fn lock(root: &Path, private: &Path) -> Result<Self> {
        // Locking the folder itself leaves no file behind.
        let lock =
            if cfg!(unix) { File::open(root) } else { File::create(private.join(".handoff-lock")) };
        let lock = lock
            .and_then(|file| file.lock().map(|()| file))
            .context("cannot lock the repository")?;
        Ok(Self { root: root.to_owned(), path: private.join(JOURNAL_FILE), _lock: lock })
    }

    /// Whether an action is under way, or was killed.
    pub fn is_pending(private: &Path) -> bool {
        private.join(JOURNAL_FILE).exists()
    }

    /// Finishes what a killed process left, and says so. A file that was edited since is left
    /// alone.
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

    /// `source` is the file that the new files take their words from, and so their permissions.
    pub fn commit(&self, changes: &[Change], source: Option<&RepoPath>) -> Result<()> {
        if changes.is_empty() {
            return Ok(());
        }
        let record = Record::new(&self.root, changes, source);
        // It holds the text of files that may be private.
        create_file(&self.path, &serde_json::to_string(&record)?, Some(0o600)).with_context(
            || format!("nothing was changed: cannot write {}", self.path.display()),
        )?;
        let failure = changes
            .iter()
            .enumerate()
            .find_map(|(made, change)| Some((made, record.apply(&self.root, change).err()?)));
        if let Some((made, _)) = failure {
            changes[..made]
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
        for made in 0..=4 {
            let (repo, changes) = fixture();
            repo.write(
                ".handoff-journal.json",
                serde_json::json!({"version": 1, "changes": changes}).to_string(),
            );
            if made == 2 {
                repo.write(".handoff-writing-x", "B");
            }
            changes[..made].iter().for_each(|change| change.apply(&repo.root, None).unwrap());
            assert_eq!(Journal::lock(&repo.root, &repo.root).unwrap().recover().unwrap().len(), 1);
            let files: Vec<_> =
                repo.files().into_iter().map(|(path, text)| format!("{path}={text}")).collect();
            assert_eq!(files, ["a=new", "b=B", "old/a=a"]);
        }
    }

    #[test]
    fn a_failure_takes_back_what_came_before_it() {
        let (repo, changes) = fixture();
        repo.write("c", "edited meanwhile");
        let files = repo.files();
        assert!(Journal::lock(&repo.root, &repo.root).unwrap().commit(&changes, None).is_err());
        assert_eq!(repo.files(), files);
    }
}
